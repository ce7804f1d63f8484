//! Why a class is missing, where the way that the application is started explains it.

use tenon_classfile::{dotted, package_of};

use crate::deployment::is_container_class;
use crate::{Application, Role};

/// Why the JDK, a module or a container keeps a class from being found.
#[derive(Clone, Debug)]
pub struct Absence {
    /// What is so.
    pub fact: String,
    /// What to change.
    pub help: String,
}

impl Application {
    /// The module, of the JDK or the module path, that has a class but is not in the boot layer.
    fn unresolved_module_of(&self, name: &[u8]) -> Option<&str> {
        let (image, file) = (self.jdk().image(), [name, b".class"].concat());
        let in_jdk = image.module_of_package(package_of(name));
        let in_jdk = in_jdk.filter(|module| self.layer.get(module).is_none() && image.contains(module, &file));
        in_jdk.or_else(|| self.layer.unresolved().find(|(_, source)| source.find(&file).is_some()).map(|it| it.0))
    }

    /// Why a class is missing, unless the reason lies among the jars. `user` names the jar whose code needs it.
    pub fn absence(&self, name: &[u8], user: &str) -> Option<Absence> {
        let (class, package, release) = (dotted(name), package_of(name), self.release());
        let stated = |fact: String, help: String| Some(Absence { fact, help });
        if let Some(module) = self.unresolved_module_of(name) {
            let fact = format!("the module {module} has {class}, but is not resolved");
            return stated(fact, format!("require {module}, or pass --add-modules {module}"));
        }
        let in_jdk = self.jdk_module_of(package);
        let owner = in_jdk.or_else(|| self.layer.owner_of(package)?.1.module.name());
        let holder = self.realms.iter().take(if in_jdk.is_some() { usize::MAX } else { 1 }).find_map(|realm| {
            let class_path = &realm.class_path;
            Some(class_path.sources()[class_path.winner(class_path.find_class(name)?).0].label())
        });
        if let (Some(jar), Some(owner)) = (holder, owner) {
            return stated(
                format!(
                    "{jar} has {class}, but the module {owner} owns its package, so no other jar is searched for it"
                ),
                format!("use a version of {jar} that does not add classes to {}", dotted(package)),
            );
        }
        if let Some(module) = in_jdk {
            let help = match self.jdk().image().contains(module, &[name, b".class"].concat()) {
                true => format!("compile with --release {release}"),
                false => {
                    format!("use a version of {user} made for Java {release}, or run on the Java that it was built for")
                }
            };
            return stated(format!("JDK {release} has no {class}"), help);
        }
        let is_web = self.realms.iter().any(|realm| matches!(realm.role, Role::Web(_)));
        let lacks_container = is_web && self.realms[0].class_path.sources().is_empty() && is_container_class(name);
        stated(format!("a servlet container has {class}"), "name the container's jars with --provided".into())
            .filter(|_| lacks_container)
    }
}
