//! Reads what a jar says of its dependencies: its POMs, `module-info`, `Import-Package` and rules for shrinkers.

use hashbrown::HashMap;
use roxmltree::Node;
use tenon_application::Descriptor;
use tenon_archive::{EntryId, Source};
use tenon_classfile::dotted;

use crate::catalog::{is_jar_of, library_of};

/// Fewer classes than this beside its own may be a project's other packages.
const MERGED_CLASSES: usize = 200;

/// A dependency that a jar's metadata names.
#[derive(Clone, Debug)]
pub(crate) struct Dependency {
    /// Maven coordinates, or a module's name.
    pub(crate) name: String,
    pub(crate) is_optional: bool,
}

pub(crate) struct Metadata {
    /// OSGi's `Import-Package`: each package, and whether it is optional.
    pub(crate) imports: HashMap<String, bool>,
    pub(crate) dependencies: Vec<Dependency>,
    /// The classes that may be missing, or may refer to what is, by its rules for ProGuard and R8.
    excused: Vec<String>,
}

impl Metadata {
    /// Whether its rules for shrinkers name a class.
    pub(crate) fn excuses(&self, class: &[u8]) -> bool {
        self.excused.iter().any(|pattern| is_match(pattern, &dotted(class)))
    }

    pub(crate) fn of(source: &Source) -> Self {
        let read = |id| {
            let mut bytes = Vec::new();
            source.read(id, &mut bytes).ok().map(|()| bytes)
        };
        let (parts, mut dependencies) = (poms(source).collect::<Vec<_>>(), Vec::new());
        for &(id, artifact) in &parts {
            // What the parts of a merged jar require was merged into it too, or left out on purpose.
            let is_whole = parts.len() == 1 || is_jar_of(source, artifact);
            let is_part = |it: &Dependency| parts.iter().any(|part| it.name.rsplit(':').next() == Some(part.1));
            let declared = read(id).and_then(|pom| pom_dependencies(&pom)).unwrap_or_default();
            dependencies.extend(declared.into_iter().filter(|it| it.is_optional || is_whole && !is_part(it)));
        }
        dependencies.extend(module_dependencies(source));
        let header = source.manifest().and_then(|manifest| manifest.get("Import-Package"));
        let rules =
            source.entries().filter(|(_, name)| name.starts_with(b"META-INF/proguard/")).filter_map(|(id, _)| read(id));
        let excused = rules.flat_map(|rules| excused_classes(&String::from_utf8_lossy(&rules))).collect();
        Self { excused, imports: header.map(imported_packages).unwrap_or_default(), dependencies }
    }
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|it| it.has_tag_name(name))
}

fn pom_dependencies(pom: &[u8]) -> Option<Vec<Dependency>> {
    let pom = String::from_utf8_lossy(pom);
    let document = roxmltree::Document::parse(&pom).ok()?;
    let is_declared = |node: &Node<'_, '_>| {
        let owner = node.ancestors().nth(2);
        node.has_tag_name("dependency")
            && owner.is_some_and(|it| it.has_tag_name("project") || it.has_tag_name("profile"))
    };
    let project = document.root_element();
    let group = child(project, "groupId").or_else(|| child(child(project, "parent")?, "groupId"));
    let dependencies = document.descendants().filter(is_declared).filter_map(|node| {
        let field = |name: &str| {
            let text = child(node, name)?.text()?.trim();
            let value = match text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
                Some("project.groupId") => group,
                property => property.and_then(|name| child(child(project, "properties")?, name)),
            };
            Some(value.and_then(|value| value.text()).map_or(text, str::trim))
        };
        // A scope that stays a property is set by whoever builds it.
        let is_optional =
            field("optional") == Some("true") || !matches!(field("scope"), None | Some("compile" | "runtime"));
        let name = format!("{}:{}", field("groupId")?, field("artifactId")?);
        (field("scope") != Some("test")).then_some(Dependency { name, is_optional })
    });
    Some(dependencies.collect())
}

fn module_dependencies(source: &Source) -> impl Iterator<Item = Dependency> {
    let requires = Descriptor::of(source).into_iter().flat_map(|descriptor| descriptor.requires);
    let libraries =
        requires.filter(|it| !it.module.starts_with("jdk.") && (it.is_static || !it.module.starts_with("java.")));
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

/// Whether a class has the name in a rule, which may end in wildcards.
fn is_match(pattern: &str, class: &str) -> bool {
    let stem = pattern.trim_end_matches('*');
    class.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || stem.len() < pattern.len())
}

/// The names after each `-dontwarn`.
fn excused_classes(rules: &str) -> Vec<String> {
    let names = rules.lines().filter_map(|line| line.split('#').next()?.trim().strip_prefix("-dontwarn "));
    names.flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect()
}

/// Each POM in a jar, with its artifact.
fn poms(source: &Source) -> impl Iterator<Item = (EntryId, &str)> {
    source.entries().filter_map(|(id, name)| {
        let coordinates = name.strip_prefix(b"META-INF/maven/")?.strip_suffix(b"/pom.xml")?;
        Some((id, str::from_utf8(coordinates).ok()?.rsplit('/').next()?))
    })
}

/// Whether a jar was merged from several: it has several POMs, or far more classes under some domain's name than under
/// its main class's root.
pub(crate) fn is_merged(source: &Source, own_roots: &[Vec<u8>]) -> bool {
    let classes = || source.entries().map(|(_, name)| name).filter(|name| name.ends_with(b".class"));
    let own = classes().filter(|name| own_roots.iter().any(|root| name.starts_with(root))).count();
    poms(source).nth(1).is_some()
        || classes().filter(|name| library_of(name).contains(&b'/')).count() > 2 * own + MERGED_CLASSES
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
    fn rules_for_shrinkers() {
        assert_eq!(excused_classes("# -dontwarn a\r\n -dontwarn b.**, c.D # why\n-keep e"), ["b.**", "c.D"]);
        assert!(is_match("b.**", "b.c.D") && is_match("c.D", "c.D") && !is_match("c.D", "c.Do"));
    }

    #[test]
    fn a_pom_has_properties() {
        let pom = "<project><parent><groupId>g</groupId></parent><properties><s>provided</s></properties><dependencies>\
            <dependency><groupId>${project.groupId}</groupId><artifactId>a</artifactId></dependency>\
            <dependency><groupId>h</groupId><artifactId>b</artifactId><scope>${s}</scope></dependency>\
            </dependencies></project>";
        let dependencies = pom_dependencies(pom.as_bytes()).unwrap();
        let found: Vec<_> = dependencies.iter().map(|it| (it.name.as_str(), it.is_optional)).collect();
        assert_eq!(found, [("g:a", false), ("h:b", true)]);
    }
}
