//! Why a class is missing, where the way that the application is started explains it.

use tenon_classfile::{dotted, package_of};

use crate::deployment::is_container_class;
use crate::{Application, Role};

impl Application {
    /// The module, of the JDK or the module path, that has a class but is not in the boot layer.
    pub fn unresolved_module_of(&self, name: &[u8]) -> Option<&str> {
        let (image, file) = (self.jdk().image(), [name, b".class"].concat());
        let in_jdk = image.module_of_package(package_of(name));
        let in_jdk = in_jdk.filter(|module| self.layer.get(module).is_none() && image.contains(module, &file));
        in_jdk.or_else(|| self.layer.unresolved().find(|(_, source)| source.find(&file).is_some()).map(|it| it.0))
    }

    /// What to change about a missing class, if an option, a module or a container is the reason that it is missing.
    pub fn missing_class_help(&self, name: &[u8]) -> Option<String> {
        if let Some(module) = self.unresolved_module_of(name) {
            return Some(format!(
                "the module {module} has this class, but is not resolved: require it, or pass --add-modules {module}"
            ));
        }
        let package = package_of(name);
        let in_jdk = self.jdk_module_of(package);
        if self.older.is_some() && in_jdk.is_some_and(|it| self.jdk().image().contains(it, &[name, b".class"].concat()))
        {
            let release = self.release();
            return Some(format!("Java {release} does not have this class: compile with --release {release}"));
        }
        let class_path = &self.realms[0].class_path;
        let owner = in_jdk.or_else(|| self.layer.owner_of(package)?.1.module.name());
        if let (Some(slot), Some(owner)) = (class_path.find_class(name), owner) {
            let (package, jar) = (dotted(package), class_path.sources()[class_path.winner(slot).0].label());
            return Some(format!(
                "{jar} has this class, but the module {owner} owns the package {package}, so no other jar is searched for it: use a version that keeps out of {package}"
            ));
        }
        let is_web = self.realms.iter().any(|realm| matches!(realm.role, Role::Web(_)));
        (is_web && class_path.sources().is_empty() && is_container_class(name))
            .then(|| "a servlet container has this class: name its jars with --provided".into())
    }
}
