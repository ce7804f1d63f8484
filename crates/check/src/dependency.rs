//! What a jar says about a library that it refers to: that it needs it, or can do without.

use std::sync::Arc;

use hashbrown::HashMap;
use tenon_application::Descriptor;
use tenon_archive::Source;
use tenon_classfile::dotted;

/// Words that tell nothing about which library a name belongs to.
const GENERIC: &[&str] =
    &["org", "com", "net", "io", "api", "core", "java", "javax", "jakarta", "github", "apache", "lib", "all", "jdk"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stance {
    Optional,
    /// The jar does not say.
    Silent,
    /// Only its `Import-Package` says so.
    Imported,
    Required,
}

/// A dependency that a jar's metadata names.
#[derive(Clone, Debug)]
pub(crate) struct Dependency {
    /// Maven coordinates, or a module's name.
    pub(crate) name: String,
    is_optional: bool,
}

#[derive(Default)]
struct Metadata {
    /// OSGi's `Import-Package`: each package, and whether it is optional.
    imports: HashMap<String, bool>,
    dependencies: Vec<Dependency>,
    /// The dependency that each package asked about seems to belong to.
    closest: HashMap<String, Option<usize>>,
}

/// The metadata of the jars asked about so far, by the address of their source.
#[derive(Default)]
pub(crate) struct Declarations(HashMap<usize, Metadata>);

impl Declarations {
    /// How a jar treats the library that has a package, and what it calls that library.
    pub(crate) fn stance(&mut self, source: &Arc<Source>, package: &[u8]) -> (Stance, Option<String>) {
        let metadata = self.0.entry(Arc::as_ptr(source).addr()).or_insert_with(|| Metadata::of(source));
        let package = dotted(package);
        let closest = metadata.closest.entry_ref(&package).or_insert_with(|| {
            let scores =
                metadata.dependencies.iter().map(|it| (likeness(&it.name, &package), it.is_optional)).enumerate();
            scores.filter(|(_, score)| score.0 > 0).max_by_key(|&(_, score)| score).map(|(at, _)| at)
        });
        let named = closest.map(|at| &metadata.dependencies[at]);
        let stance = match (metadata.imports.get(&package), named) {
            (Some(true), _) | (_, Some(Dependency { is_optional: true, .. })) => Stance::Optional,
            (_, Some(_)) => Stance::Required,
            (Some(false), None) => Stance::Imported,
            // It lists what it needs, and this is not among that.
            _ if !metadata.imports.is_empty() => Stance::Optional,
            _ => Stance::Silent,
        };
        (stance, named.map(|dependency| dependency.name.clone()))
    }
}

/// How many telling words of a package's name occur in a dependency's, less a little for each that does not.
fn likeness(dependency: &str, package: &str) -> i32 {
    let words = |name: &str| {
        let mut words: Vec<String> = name.split(['.', ':', '-', '_']).map(str::to_lowercase).collect();
        words.retain(|word| !GENERIC.contains(&word.as_str()));
        words.sort();
        words.dedup();
        words
    };
    let in_package = words(package);
    words(dependency).iter().map(|word| if in_package.contains(word) { 8 } else { -1 }).sum()
}

impl Metadata {
    fn of(source: &Source) -> Self {
        let read = |id| {
            let mut bytes = Vec::new();
            source.read(id, &mut bytes).ok().map(|()| bytes)
        };
        let poms =
            source.entries().filter(|(_, name)| name.starts_with(b"META-INF/maven/") && name.ends_with(b"/pom.xml"));
        let mut dependencies: Vec<_> = poms.filter_map(|(id, _)| pom_dependencies(&read(id)?)).flatten().collect();
        dependencies.extend(module_dependencies(source));
        let header = source.manifest().and_then(|manifest| manifest.get("Import-Package"));
        Self { imports: header.map(imported_packages).unwrap_or_default(), dependencies, closest: HashMap::new() }
    }
}

fn pom_dependencies(pom: &[u8]) -> Option<Vec<Dependency>> {
    let pom = String::from_utf8_lossy(pom);
    let document = roxmltree::Document::parse(&pom).ok()?;
    let is_declared = |node: &roxmltree::Node<'_, '_>| {
        let owner = node.ancestors().nth(2);
        node.has_tag_name("dependency")
            && owner.is_some_and(|it| it.has_tag_name("project") || it.has_tag_name("profile"))
    };
    let dependencies = document.descendants().filter(is_declared).filter_map(|node| {
        let field = |name: &str| node.children().find(|it| it.has_tag_name(name))?.text().map(str::trim);
        let is_optional = field("optional") == Some("true") || matches!(field("scope"), Some("provided" | "system"));
        let name = format!("{}:{}", field("groupId")?, field("artifactId")?);
        (field("scope") != Some("test")).then_some(Dependency { name, is_optional })
    });
    Some(dependencies.collect())
}

fn module_dependencies(source: &Source) -> impl Iterator<Item = Dependency> {
    let requires = Descriptor::of(source).into_iter().flat_map(|descriptor| descriptor.requires);
    let libraries = requires.filter(|it| !it.module.starts_with("jdk.") && it.module != "java.base");
    libraries.map(|it| Dependency { name: it.module, is_optional: it.is_static })
}

/// Parses `Import-Package`: clauses apart by commas outside quotes, each of packages and then parameters.
fn imported_packages(header: &str) -> HashMap<String, bool> {
    let mut is_quoted = false;
    let clauses = header.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let mut imports = HashMap::new();
    for clause in clauses {
        let is_optional = clause.replace(['"', ' '], "").contains("resolution:=optional");
        let packages = clause.split(';').take_while(|part| !part.contains('='));
        imports.extend(packages.map(|package| (package.trim().to_owned(), is_optional)));
    }
    imports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn import_package_clauses() {
        let imports = imported_packages(r#"a.b;version="[1,2)",c;d;resolution:=optional, e;resolution:="optional""#);
        let mut imports: Vec<_> = imports.iter().map(|(name, optional)| (name.as_str(), *optional)).collect();
        imports.sort_unstable();
        assert_eq!(imports, [("a.b", false), ("c", true), ("d", true), ("e", true)]);
    }

    #[test]
    fn the_closest_name_wins() {
        let package = "org.apache.commons.io.input";
        assert!(likeness("commons-io:commons-io", package) > likeness("org.apache.commons:commons-math3", package));
        assert!(likeness("org.tukaani:xz", package) <= 0);
    }
}
