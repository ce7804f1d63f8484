//! Explains a class that is not there.

use tenon_application::Absence;
use tenon_classfile::{dotted, package_of};

use super::Referrer;
use crate::Diagnosis;
use crate::catalog::{Catalog, library_of};
use crate::stance::{Declarations, Stance};

const ANNOTATIONS: &str = "jakarta.annotation:jakarta.annotation-api:1.3.5";

/// The packages that left the JDK in 11 (JEP 320) and 15 (JEP 372), and the artifacts that have them now.
const LEFT_THE_JDK: &[(&str, &str)] = &[
    ("javax/xml/bind/", "jakarta.xml.bind:jakarta.xml.bind-api:2.3.3"),
    ("javax/xml/ws/", "jakarta.xml.ws:jakarta.xml.ws-api:2.3.3"),
    ("javax/xml/soap/", "jakarta.xml.soap:jakarta.xml.soap-api:1.4.2"),
    ("javax/jws/", "jakarta.jws:jakarta.jws-api:2.1.0"),
    ("javax/activation/", "jakarta.activation:jakarta.activation-api:1.2.2"),
    ("javax/annotation/Generated", ANNOTATIONS),
    ("javax/annotation/PostConstruct", ANNOTATIONS),
    ("javax/annotation/PreDestroy", ANNOTATIONS),
    ("javax/annotation/Resource", ANNOTATIONS),
    ("org/omg/", "org.glassfish.corba:glassfish-corba-omgapi"),
    ("jdk/nashorn/", "org.openjdk.nashorn:nashorn-core"),
];

pub(super) fn explain(
    catalog: &Catalog<'_>,
    declarations: &mut Declarations,
    name: &[u8],
    referrer: Option<Referrer<'_>>,
) -> Diagnosis {
    let (application, package, class) = (catalog.application, package_of(name), dotted(name));
    let user = referrer.map_or("the code that uses it", |referrer| referrer.source.label());
    let stated = |fact: String, help: String| Diagnosis { explanation: vec![fact], help, ..Diagnosis::default() };
    let holder = catalog.copies(name).next().map(|(source, _)| source.label());

    if let Some(Absence { fact, help }) = application.absence(name, user) {
        let library = catalog.is_absent_library(name).then(|| dotted(library_of(name)));
        return Diagnosis { library, ..stated(fact, help) };
    }
    if let Some(jar) = holder {
        return stated(
            format!("{jar} has {class}, but the loader of {user} does not search it"),
            format!("put {jar} and {user} in the same loader, or {jar} in a parent of that of {user}"),
        );
    }
    if let Some(owner) =
        catalog.owner(package).filter(|_| !catalog.is_absent_library(name)).map(|source| source.label())
    {
        let named = if package.is_empty() { "unnamed package".into() } else { format!("package {}", dotted(package)) };
        let fact = format!("the {named} comes from {owner}, which has no {class}");
        let help = match owner == user {
            true => format!("{owner} is incomplete: rebuild it, or add the jar that has the rest of the package"),
            false => format!("use the version of {owner} that {user} was built against"),
        };
        return Diagnosis { winner: Some(owner.into()), ..stated(fact, help) };
    }

    let library = dotted(library_of(name));
    let renamed = [("javax/", "jakarta/"), ("jakarta/", "javax/")].into_iter().find_map(|(old, new)| {
        let other = [new.as_bytes(), name.strip_prefix(old.as_bytes())?].concat();
        catalog.copies(&other).next().map(|(source, _)| (source.label(), dotted(&other), new.trim_end_matches('/')))
    });
    let removed = LEFT_THE_JDK.iter().find(|(prefix, _)| name.starts_with(prefix.as_bytes()));
    let declared = referrer.map(|referrer| declarations.stance(catalog, referrer.source, name));
    let fact = match catalog.owner(package) {
        Some(_) => format!("no jar has {class}"),
        None => format!("no jar has the package {}", dotted(package)),
    };
    let diagnosis = match (renamed, removed, declared) {
        (Some((jar, other, namespace)), ..) => stated(
            format!("{fact}; {jar} has {other} instead"),
            format!("use a version of {user} made for the {namespace} namespace"),
        ),
        (_, Some((_, artifact)), _) => {
            stated(format!("{fact}, which is no longer part of the JDK"), format!("add {artifact}"))
        }
        (.., Some((Stance::Optional, dependency))) => stated(
            format!("{fact}, which {user} treats as optional"),
            format!(
                "add {} if this feature is used",
                dependency.unwrap_or_else(|| format!("the jar that has {class}"))
            ),
        ),
        (.., Some((_, Some(dependency)))) => stated(fact, format!("add {dependency}, which {user} depends on")),
        _ => stated(fact, format!("add the jar that has {class}")),
    };
    Diagnosis { library: Some(library), ..diagnosis }
}
