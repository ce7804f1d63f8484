//! What can go wrong at a site, and what makes two such things one root cause.

use std::sync::Arc;

use tenon_classfile::{FormatErrorKind, dotted, text};
use tenon_link::{Class, ConstraintUse, Fault, LinkError, NestFault, Phase, Selection};

/// An exception that an instruction is sure to throw.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// Loading, linking, resolution or selection fails.
    Link(LinkError),
    /// `Class.forName` or `loadClass` is given the internal name of a class that is not there.
    NotFoundByName(Arc<[u8]>),
    /// `ServiceLoader` meets a provider that it cannot use.
    Provider(Arc<BadProvider>),
}

/// What is wrong with a service's provider, and what to change.
#[derive(Debug)]
pub(crate) struct BadProvider {
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) missing: Option<Arc<[u8]>>,
}

impl From<LinkError> for Failure {
    fn from(error: LinkError) -> Self {
        Self::Link(error)
    }
}

impl From<tenon_application::Failure> for Failure {
    fn from(failure: tenon_application::Failure) -> Self {
        Self::Provider(Arc::new(BadProvider { message: failure.message, help: failure.help, missing: None }))
    }
}

impl Failure {
    /// What to change, where the failure itself knows.
    pub(crate) fn help(&self) -> Option<&str> {
        if let Self::Provider(provider) = self { Some(&provider.help) } else { None }
    }

    pub(crate) fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Link(error) => Some(error.fault()),
            _ => None,
        }
    }

    pub(crate) fn java_class(&self) -> &'static str {
        match self {
            Self::Link(error) => error.fault().java_class(),
            Self::NotFoundByName(..) => "java.lang.ClassNotFoundException",
            Self::Provider(_) => "java.util.ServiceConfigurationError",
        }
    }

    pub(crate) fn message(&self, release: u16) -> String {
        match self {
            Self::Link(error) => error.fault().message(release),
            Self::NotFoundByName(name) => dotted(name),
            Self::Provider(provider) => provider.message.clone(),
        }
    }

    pub(crate) fn phase(&self) -> Phase {
        self.fault().map_or(Phase::Load, Fault::phase)
    }

    /// Whether it is a class file's format that is refused, in this way.
    pub(crate) fn is_format(&self, kind: FormatErrorKind) -> bool {
        matches!(self.fault(), Some(Fault::Format { error, .. }) if error.kind() == kind)
    }

    /// The class that is not there, if that is the cause.
    pub(crate) fn missing_class(&self) -> Option<&[u8]> {
        match self {
            Self::NotFoundByName(name) => Some(name),
            Self::Provider(provider) => provider.missing.as_deref(),
            Self::Link(error) => match error.fault() {
                Fault::NotFound { name, .. } => Some(name),
                _ => None,
            },
        }
    }

    /// Why the host of a nest does not load, if that is what keeps its members from each other.
    pub(crate) fn of_nest_host(&self) -> Option<Self> {
        let (Fault::MethodDenied { from, .. } | Fault::FieldDenied { from, .. }) = self.fault()? else { return None };
        let NestFault::Unresolved { error, .. } = from.nest_fault()? else { return None };
        Some(error).filter(|it| it.needs().next().is_some()).map(Self::from)
    }

    /// The class that lacks a member, or whose member is not as its user expects.
    pub(crate) fn culprit(&self) -> Option<&Class> {
        use Fault::*;
        Some(match self.fault()? {
            NoSuchField { named, .. } | NoSuchMethod { named, .. } | AbstractCall { named, .. } => named,
            MethodDenied { method, .. } | StaticMismatch { method, .. } => &method.class,
            FieldDenied { field, .. } | FinalUpdate { field, .. } => &field.class,
            ClassDenied { class, .. } | NotInstantiable(class) => class,
            _ => return None,
        })
    }

    /// Names the root cause, without the site, a position in code, a jar or the JDK's wording.
    pub(crate) fn cause(&self) -> String {
        let subject = match self.fault() {
            None => self.message(0),
            Some(fault) => subject(fault),
        };
        format!("{} {subject}", self.java_class())
    }
}

fn subject(fault: &Fault) -> String {
    use Fault::*;
    match fault {
        NotFound { name, .. } | Format { name, .. } => text(name).into_owned(),
        Verify { class, .. } | ClassDenied { class, .. } => class.binary_name(),
        SupertypeDenied { parent, .. } | FinalSuperclass { parent, .. } | Sealed { parent, .. } => parent.binary_name(),
        WrongSupertypeKind { parent: class, .. } | WrongClassKind { named: class, .. } => class.binary_name(),
        FinalOverridden { overridden: method, .. } | MethodDenied { method, .. } | StaticMismatch { method, .. } => {
            method.to_string()
        }
        NoSuchField { named, name, descriptor } | NoSuchMethod { named, name, descriptor, .. } => {
            format!("{named}.{}:{}", text(name), text(descriptor))
        }
        FieldDenied { field, .. } | FieldKindMismatch { field, .. } | FinalUpdate { field, .. } => field.to_string(),
        Constraint { name, usage } => {
            let mut loaders = match usage {
                ConstraintUse::Field { from, field } => [from, &field.class],
                ConstraintUse::Call { from, method, .. } => [from, &method.class],
                ConstraintUse::Override { method, overridden, .. } => [&method.class, &overridden.class],
            }
            .map(|class| class.loader().label());
            loaders.sort_unstable();
            format!("{} {}", text(name), loaders.join(" "))
        }
        Unselectable { receiver, resolved, selection: Selection::Abstract(_) } => {
            format!("{receiver} {}{}", text(resolved.name()), text(resolved.descriptor()))
        }
        _ => fault.message(u16::MAX),
    }
}
