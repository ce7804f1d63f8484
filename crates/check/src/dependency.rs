//! What a jar says about a library that it refers to: that it needs it, or can do without.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use roxmltree::Node;
use tenon_application::Descriptor;
use tenon_archive::{EntryId, Source};
use tenon_classfile::{dotted, package_of};

use crate::catalog::{Catalog, is_jar_of, library_of};

/// Fewer classes than this beside its own may be a project's other packages.
const MERGED_CLASSES: usize = 200;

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
    /// The classes that may be missing, or may refer to what is, by its rules for ProGuard and R8.
    excused: Vec<String>,
    /// The answer for each package asked about.
    stances: HashMap<String, (Stance, Option<String>)>,
}

/// The metadata of the jars asked about so far, by the address of their source.
#[derive(Default)]
pub(crate) struct Declarations(HashMap<usize, Metadata>);

impl Declarations {
    /// How a jar treats a class that its class `user` misses.
    pub(crate) fn stance_in(
        &mut self,
        catalog: &Catalog<'_>,
        source: &Arc<Source>,
        user: Option<&[u8]>,
        class: &[u8],
    ) -> Stance {
        let (stance, _) = self.stance(catalog, source, class);
        let is_named = |pattern: &String| user.into_iter().chain([class]).any(|it| is_match(pattern, &dotted(it)));
        let is_excused = || self.0[&Arc::as_ptr(source).addr()].excused.iter().any(is_named);
        if stance == Stance::Silent && is_excused() { Stance::Optional } else { stance }
    }

    /// How a jar treats the library that has a missing class, and what it calls that library.
    pub(crate) fn stance(
        &mut self,
        catalog: &Catalog<'_>,
        source: &Arc<Source>,
        class: &[u8],
    ) -> (Stance, Option<String>) {
        let metadata = self.0.entry(Arc::as_ptr(source).addr()).or_insert_with(|| Metadata::of(source));
        let package = dotted(package_of(class));
        if let Some(known) = metadata.stances.get(&package) {
            return known.clone();
        }
        // A dependency that is there is not the one that is missing, unless it is so plainly that its package has moved.
        let is_elsewhere = |it: &Dependency| {
            it.name.split_once(':').is_some_and(|(_, artifact)| {
                !words(artifact).is_subset(&words(&package)) && catalog.has_other_artifact(artifact, library_of(class))
            })
        };
        let scored = metadata.dependencies.iter().map(|it| (likeness(&it.name, &package), it));
        let alike: Vec<_> = scored
            .filter(|(score, it)| *score > 0 && (it.is_optional || !is_add_on(&it.name, &package)) && !is_elsewhere(it))
            .collect();
        let closest = |it: &&(i32, &Dependency)| (it.0 + shared_root(&it.1.name, &package), it.1.is_optional);
        let named = alike.iter().max_by_key(closest).map(|it| it.1);
        let in_pom = alike.iter().filter(|it| it.1.name.contains(':')).max_by_key(closest).map(|it| it.1);
        let (stance, named) = match (metadata.imports.get(&package), named) {
            // `requires static` is also written for a library whose module has had several names.
            (Some(false), _) if in_pom.is_some_and(|it| !it.is_optional) => (Stance::Required, in_pom),
            (Some(true), _) | (_, Some(Dependency { is_optional: true, .. })) => (Stance::Optional, named),
            (_, Some(_)) => (Stance::Required, named),
            (Some(false), None) => (Stance::Imported, None),
            // It lists what it needs, and this is not among that.
            _ if !metadata.imports.is_empty() => (Stance::Optional, None),
            _ => (Stance::Silent, None),
        };
        metadata.stances.entry(package).or_insert((stance, named.map(|it| it.name.clone()))).clone()
    }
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

/// Whether a jar was merged from several: it has several POMs, or far more classes than lie under its main class's root.
pub(crate) fn is_merged(source: &Source, own_roots: &[Vec<u8>]) -> bool {
    let classes = || source.entries().map(|(_, name)| name).filter(|name| name.ends_with(b".class"));
    let own = classes().filter(|name| own_roots.iter().any(|root| name.starts_with(root))).count();
    poms(source).nth(1).is_some() || classes().count() > 2 * own + MERGED_CLASSES
}

/// The telling words of a name.
fn words(name: &str) -> HashSet<String> {
    name.split(['.', ':', '-', '_']).map(str::to_lowercase).filter(|word| !GENERIC.contains(&word.as_str())).collect()
}

/// Whether only the tail of an artifact's name is like a package, as that of `ikonli-javafx` is like `javafx.scene`.
fn is_add_on(dependency: &str, package: &str) -> bool {
    let Some((group, artifact)) = dependency.split_once(':') else { return false };
    let head = artifact.split('-').map(words).find(|words| !words.is_empty()).unwrap_or_default();
    head.is_disjoint(&words(package)) && words(group).is_disjoint(&words(package))
}

/// How many telling words of a package's name occur in a dependency's, less a little for each that does not.
fn likeness(dependency: &str, package: &str) -> i32 {
    let in_package = words(package);
    words(dependency).iter().map(|word| if in_package.contains(word) { 8 } else { -1 }).sum()
}

/// A little for each part of a dependency's group, if a package lies under that.
fn shared_root(dependency: &str, package: &str) -> i32 {
    let group = dependency.split(':').next().unwrap_or_default();
    let is_root = package.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if is_root { 2 * group.split('.').count() as i32 } else { 0 }
}

impl Metadata {
    fn of(source: &Source) -> Self {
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
        Self {
            excused,
            imports: header.map(imported_packages).unwrap_or_default(),
            dependencies,
            stances: HashMap::new(),
        }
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
    fn the_longer_group_wins() {
        let score = |name| likeness(name, "io.cloud.crt.checksums") + shared_root(name, "io.cloud.crt.checksums");
        assert!(score("io.cloud.crt:native-crt") > score("io.cloud:checksums"));
    }

    #[test]
    fn rules_for_shrinkers() {
        assert_eq!(excused_classes("# -dontwarn a\r\n -dontwarn b.**, c.D # why\n-keep e"), ["b.**", "c.D"]);
        assert!(is_match("b.**", "b.c.D") && is_match("c.D", "c.D") && !is_match("c.D", "c.Do"));
    }

    #[test]
    fn an_add_on_is_not_the_library() {
        assert!(is_add_on("org.kordamp.ikonli:ikonli-javafx", "javafx.scene"));
        assert!(!is_add_on("com.google.guava:guava", "com.google.common.collect"));
        assert!(!is_add_on("org.jetbrains.kotlin:kotlin-stdlib", "kotlin.collections"));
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

    #[test]
    fn the_closest_name_wins() {
        let package = "org.apache.commons.io.input";
        assert!(likeness("commons-io:commons-io", package) > likeness("org.apache.commons:commons-math3", package));
        assert!(likeness("org.tukaani:xz", package) <= 0);
    }
}
