//! Explains a class that is there, but is not what its user was built against.

use std::sync::Arc;

use tenon_archive::Source;
use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{ClassFile, ClassFlags, FormatErrorKind, MethodFlags, Signature, dotted, text};
use tenon_link::{Class, ClassDenial, Fault, Loader, Selection};

use super::Referrer;
use crate::catalog::Catalog;
use crate::program::is_jdk;
use crate::{Diagnosis, site};

/// How many supertypes up a shadowed copy is searched for a member.
const MAX_INHERITANCE: usize = 8;

struct Case<'a, 'c> {
    catalog: &'c Catalog<'a>,
    user: &'c str,
}

pub(super) fn explain(catalog: &Catalog<'_>, fault: &Fault, referrer: Option<Referrer<'_>>) -> Diagnosis {
    use Fault::*;
    let case = Case { catalog, user: referrer.map_or("its user", |referrer| referrer.source.label()) };
    let is_public = |bits: u16| bits & MethodFlags::PUBLIC.bits() != 0;
    let is_static = |bits: u16| bits & MethodFlags::STATIC.bits() != 0;
    let staticness = |is_static: bool| if is_static { "where it is static" } else { "where it is not static" };
    match fault {
        NoSuchMethod { named, name, descriptor, .. } | NoSuchField { named, name, descriptor } => {
            let signature = Signature::new(name, descriptor);
            case.member(named, signature, &instead(named, signature), |_| true)
        }
        MethodDenied { method, .. } => {
            case.member(&method.class, method.signature(), &visibility(method.flags().bits()), is_public)
        }
        FieldDenied { field, .. } => {
            case.member(&field.class, field.signature(), &visibility(field.flags().bits()), is_public)
        }
        StaticMismatch { method, .. } => {
            case.member(&method.class, method.signature(), staticness(method.is_static()), |bits| {
                is_static(bits) != method.is_static()
            })
        }
        FieldKindMismatch { field, .. } => {
            case.member(&field.class, field.signature(), staticness(field.is_static()), |bits| {
                is_static(bits) != field.is_static()
            })
        }
        FinalUpdate { field, .. } => case.member(&field.class, field.signature(), "where it is final", is_not_final),
        FinalOverridden { overridden, .. } => {
            case.member(&overridden.class, overridden.signature(), "where it is final", is_not_final)
        }
        AbstractCall { method, .. } => {
            case.member(&method.class, method.signature(), "where it is abstract", is_concrete)
        }
        Unselectable { receiver, resolved, selection: Selection::Abstract(_) } => {
            let (implementer, owner) = (case.label(receiver), case.label(&resolved.class));
            let fact = format!("which was built before {} in {owner} had this method", resolved.class);
            let mut diagnosis = case.member(receiver, resolved.signature(), &fact, is_concrete);
            if diagnosis.shadowed.is_empty() {
                diagnosis.help = format!("use a version of {implementer} built for {owner}");
            }
            diagnosis
        }
        Unselectable { receiver, selection: Selection::Conflict(methods), .. } => Diagnosis {
            explanation: methods
                .iter()
                .map(|it| format!("{} comes from {}, and has a default for it", it.class, case.label(&it.class)))
                .collect(),
            help: format!(
                "override the method in {receiver}, or use the versions that {} was built against",
                case.label(receiver)
            ),
            ..Diagnosis::default()
        },
        WrongClassKind { named: class, .. } | WrongSupertypeKind { parent: class, .. } => {
            let fact = if class.is_interface() { "where it is an interface" } else { "where it is a class" };
            case.class(class, fact, |file| file.flags().contains(ClassFlags::INTERFACE) != class.is_interface())
        }
        NotInstantiable(class) => {
            case.class(class, "where it is abstract", |file| !file.flags().contains(ClassFlags::ABSTRACT))
        }
        FinalSuperclass { parent, .. } => {
            case.class(parent, "where it is final", |file| !file.flags().contains(ClassFlags::FINAL))
        }
        Sealed { parent, .. } => case.class(parent, "where it is sealed", |file| file.permitted_subclasses().is_none()),
        NotImplemented { receiver, interface } => {
            case.class(receiver, &format!("where it does not implement {interface}"), |file| {
                file.interface_names().any(|name| name == interface.name())
            })
        }
        ClassDenied { from, class, why } | SupertypeDenied { class: from, parent: class, why } => {
            case.denied(from, class, *why)
        }
        Verify { class, error } => {
            case.unverifiable(class, error.message.lines().next().unwrap_or_default(), &error.classes)
        }
        Format { name, loader, error } => case.unloadable(name, loader, error.kind()),
        Security { name, loader, message } => {
            let jar = catalog.source_in(loader, name).map_or("its jar", |source| source.label());
            let help = match message.starts_with("Prohibited") {
                true => format!("only the JDK may define classes under java.*: drop {jar}, or relocate them"),
                false => format!(
                    "{jar} was changed after it was signed: remove its META-INF/*.SF, *.RSA, *.DSA and *.EC, or sign it again"
                ),
            };
            Diagnosis { help, winner: Some(jar.into()), ..Diagnosis::default() }
        }
        Constraint { name, .. } => {
            let jars: Vec<_> = catalog.copies(name).map(|(source, _)| source.location()).collect();
            Diagnosis {
                explanation: vec![format!(
                    "{} is in {}, which different loaders search",
                    dotted(name),
                    jars.join(" and ")
                )],
                help: "keep one copy, in the loader that both sides see; in a WAR, give it the scope 'provided'".into(),
                ..Diagnosis::default()
            }
        }
        _ => Diagnosis {
            help: format!("rebuild {} against the libraries that it runs with", case.user),
            ..Diagnosis::default()
        },
    }
}

fn is_not_final(bits: u16) -> bool {
    bits & MethodFlags::FINAL.bits() == 0
}

fn is_concrete(bits: u16) -> bool {
    bits & MethodFlags::ABSTRACT.bits() == 0
}

fn visibility(bits: u16) -> String {
    let flags = MethodFlags::from_bits_retain(bits);
    let names = [(MethodFlags::PRIVATE, "private"), (MethodFlags::PROTECTED, "protected")];
    format!("where it is {}", names.iter().find(|name| flags.contains(name.0)).map_or("package-private", |name| name.1))
}

/// What a class has by the name of a member that it lacks.
fn instead(class: &Arc<Class>, wanted: Signature<'_>) -> String {
    let is_method = wanted.descriptor.starts_with(b"(");
    let searched =
        class.lineage().chain(class.all_interfaces()).take(if wanted.is_constructor() { 1 } else { usize::MAX });
    let mut others: Vec<(usize, String)> = Vec::new();
    for class in searched {
        let name = text(wanted.name);
        let methods = (0..class.method_count()).take_while(|_| is_method).map(|index| class.method_signature(index));
        for method in methods.filter(|it| it.name == wanted.name) {
            let (found, wanted) = (MethodType(method.descriptor), MethodType(wanted.descriptor));
            let distance = found.parameters().zip(wanted.parameters()).filter(|(a, b)| a != b).count()
                + found.parameters().count().abs_diff(wanted.parameters().count());
            others.push((distance, format!("'{} {name}({})'", found.source_result(), found.source_parameters())));
        }
        for field in class.fields().take_while(|_| !is_method).filter(|it| it.name() == wanted.name) {
            others.push((0, format!("'{} {name}'", FieldType(field.descriptor()).source_name())));
        }
    }
    match others.into_iter().min_by_key(|other| other.0) {
        Some((_, closest)) => format!("which has {closest} instead"),
        None => format!("which has no such {}", if is_method { "method" } else { "field" }),
    }
}

impl Case<'_, '_> {
    fn label(&self, class: &Class) -> String {
        site::label(self.catalog.application, class)
    }

    /// `class` is not as its user expects; `rivals` hold a copy that is, and `has` says what they have.
    fn verdict(&self, class: &Class, fact: &str, rivals: &[&Arc<Source>], has: &str) -> Diagnosis {
        let (winner, user) = (self.label(class), self.user);
        let help = match rivals.first() {
            _ if is_jdk(class) => format!(
                "use a version of {user} made for Java {}, or run on the Java that it was built for",
                self.catalog.application.release()
            ),
            Some(rival) => format!("{} has {has}, but is shadowed: put it first, or drop {winner}", rival.label()),
            None if winner == user => format!("{winner} disagrees with itself: rebuild it from clean sources"),
            None => format!("use the version of {winner} that {user} was built against, or rebuild {user}"),
        };
        Diagnosis {
            explanation: vec![format!("{class} comes from {winner}, {fact}")],
            help,
            winner: Some(winner),
            shadowed: rivals.iter().map(|source| source.label().to_owned()).collect(),
            library: None,
        }
    }

    fn class(&self, class: &Class, fact: &str, works: impl Fn(&ClassFile) -> bool) -> Diagnosis {
        self.verdict(class, fact, &self.catalog.rivals(class, |_, file| works(file)), "the class as it is needed")
    }

    fn member(
        &self,
        class: &Arc<Class>,
        signature: Signature<'_>,
        fact: &str,
        suits: impl Fn(u16) -> bool,
    ) -> Diagnosis {
        let has = if signature.descriptor.starts_with(b"(") { "this method" } else { "this field" };
        let subject = if signature.is_constructor() { "the constructor".into() } else { text(signature.name) };
        let fact = &fact.replacen("where it ", &format!("where {subject} "), 1);
        // The copy that is out of date may be that of a supertype.
        for candidate in class.lineage().chain(class.all_interfaces()) {
            let rivals = self
                .catalog
                .rivals(candidate, |source, file| self.flags_in(source, file, signature, 0).is_some_and(&suits));
            if !rivals.is_empty() {
                return self.verdict(candidate, fact, &rivals, has);
            }
        }
        self.verdict(class, fact, &[], has)
    }

    /// The flags of a member in a source's copy of a class, or in its copy of a supertype.
    fn flags_in(&self, source: &Source, file: &ClassFile, signature: Signature<'_>, depth: usize) -> Option<u16> {
        let method =
            || file.methods().iter().find(|it| file.method_signature(it) == signature).map(|it| it.flags.bits());
        let field = || file.fields().iter().find(|it| file.field_signature(it) == signature).map(|it| it.flags.bits());
        method().or_else(field).or_else(|| {
            let inherits = depth < MAX_INHERITANCE && !signature.is_constructor();
            let direct = file.interface_names().filter(|_| depth < 2);
            let mut parents = file.super_name().into_iter().chain(direct).filter(|_| inherits);
            parents.find_map(|name| self.flags_in(source, &self.catalog.read(source, name)?, signature, depth + 1))
        })
    }

    fn denied(&self, from: &Class, class: &Class, why: ClassDenial) -> Diagnosis {
        let class = class.element().unwrap_or(class);
        let (owner, user) =
            (class.module().name().unwrap_or("ALL-UNNAMED"), from.module().name().unwrap_or("ALL-UNNAMED"));
        let option = match why {
            ClassDenial::NotPublic => {
                return self.class(class, "where it is not public", |file| file.flags().contains(ClassFlags::PUBLIC));
            }
            ClassDenial::NotRead => format!("--add-reads {user}={owner}"),
            ClassDenial::NotExported => format!("--add-exports {owner}/{}={user}", dotted(class.package())),
        };
        Diagnosis {
            explanation: vec![format!("{class} comes from {}, and is closed to {}", self.label(class), self.user)],
            help: format!("use a version of {} that does without it, or run with {option}", self.user),
            winner: Some(self.label(class)),
            ..Diagnosis::default()
        }
    }

    /// `compared` are the classes of a failed assignment, the value's first.
    fn unverifiable(&self, class: &Arc<Class>, reason: &str, compared: &[Vec<u8>]) -> Diagnosis {
        if reason.contains("protected")
            && let Some(parent) = class.super_class()
        {
            return self.verdict(
                parent,
                &format!("where a member that {class} uses on another object is protected"),
                &[],
                "",
            );
        }
        let value = compared.first().and_then(|name| class.loader().find(name));
        if let (Some(value), Some(expected)) = (value.filter(|it| self.label(it) != self.label(class)), compared.get(1))
        {
            let parent = value.super_class().map(|parent| parent.name());
            return self.class(&value, &format!("where it does not extend {}", dotted(expected)), |file| {
                file.super_name() != parent
            });
        }
        let jar = self.label(class);
        Diagnosis {
            explanation: vec![format!("{class} comes from {jar}")],
            help: format!(
                "rebuild {jar} from source; if a tool rewrites its bytecode, update that tool and let it compute frames"
            ),
            winner: Some(jar),
            ..Diagnosis::default()
        }
    }

    fn unloadable(&self, name: &[u8], loader: &Loader, kind: FormatErrorKind) -> Diagnosis {
        let winner = self.catalog.source_in(loader, name);
        let jar = winner.map_or("its jar", |source| source.label());
        let rivals = self.catalog.rivals_by_name(name, winner, |_, _| true);
        let help = match (rivals.first(), kind) {
            (Some(rival), _) => {
                format!("{} has a copy that loads, but is shadowed: put it first, or drop {jar}", rival.label())
            }
            (_, FormatErrorKind::UnsupportedVersion) => {
                format!(
                    "use a version of {jar} built for Java {} or older, or run on a newer Java",
                    self.catalog.application.release()
                )
            }
            (_, FormatErrorKind::WrongName) if winner.is_some_and(|it| !it.is_jar()) => {
                format!("{jar} is not the root of the class's package: name the folder that is")
            }
            (_, FormatErrorKind::WrongName) => format!(
                "the file was moved without renaming the class in it: repackage {jar} with a tool that relocates classes"
            ),
            _ => format!("the file is damaged: download or build {jar} again, and suspect any tool that rewrites it"),
        };
        Diagnosis {
            explanation: vec![format!("{} comes from {jar}", dotted(name))],
            help,
            winner: Some(jar.into()),
            shadowed: rivals.iter().map(|source| source.label().to_owned()).collect(),
            library: None,
        }
    }
}
