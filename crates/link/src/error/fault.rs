//! Every way in which linking can fail, and the Java error that each becomes.

use std::sync::Arc;

use tenon_classfile::{FormatError, FormatErrorKind, Opcode};
use tenon_verify::{VerifyError, VerifyErrorKind};

use crate::{Class, Field, LinkError, Loader, Method, Selection, Thrown};

/// A root cause. In the variants, `from` is the class that holds a reference, and `named` the class that the reference
/// names, in which the search for a member starts.
#[derive(Debug)]
#[allow(missing_docs, reason = "the fields are explained once, above")]
pub enum Fault {
    /// The loader has no class of this name.
    NotFound { name: Box<[u8]>, loader: Arc<Loader>, thrown: Option<Thrown> },
    /// A loader threw an exception. A fatal one is a `VirtualMachineError`, which nothing swallows.
    Thrown { thrown: Thrown, is_fatal: bool },
    /// The host could not read a class that exists.
    Refused(String),
    /// The loader refuses to define the class, as it does for a prohibited package, a sealed one or a stale signature.
    Security { name: Box<[u8]>, loader: Arc<Loader>, message: String },
    /// The file fails a format check.
    Format { name: Box<[u8]>, loader: Arc<Loader>, error: FormatError },
    /// The class with this name is its own supertype.
    Circular(Box<[u8]>),
    /// The chain of supertypes is longer than [`MAX_HIERARCHY_DEPTH`](crate::MAX_HIERARCHY_DEPTH).
    TooDeep,
    /// The array class with this name would have more than 255 dimensions.
    TooManyDimensions(Box<[u8]>),
    /// The loader already has a class of this name.
    Duplicate { loader: Arc<Loader>, earlier: Arc<Class> },
    /// The superclass is an interface, or a superinterface is a class.
    WrongSupertypeKind { class: Box<[u8]>, parent: Arc<Class> },
    /// The superclass is final.
    FinalSuperclass { class: Arc<Class>, parent: Arc<Class> },
    /// A sealed supertype does not permit the class.
    Sealed { class: Arc<Class>, parent: Arc<Class>, why: SealFault },
    /// A supertype is not accessible.
    SupertypeDenied { class: Arc<Class>, parent: Arc<Class>, why: ClassDenial },
    /// A method overrides a final one.
    FinalOverridden { method: Method, overridden: Method },
    /// The bytecode does not verify.
    Verify { class: Arc<Class>, error: Box<VerifyError> },
    /// A loader gives one class for a name, and is constrained to agree with a loader that gave another.
    ConstraintOnLoad { loader: Arc<Loader>, class: Arc<Class>, earlier: Arc<Class> },
    /// Two loaders must agree on a name, and have already given different classes for it.
    Constraint { name: Box<[u8]>, usage: ConstraintUse },
    /// The class is not accessible.
    ClassDenied { from: Arc<Class>, class: Arc<Class>, why: ClassDenial },
    /// `new` names an abstract class or an interface.
    NotInstantiable(Arc<Class>),
    /// There is no such field.
    NoSuchField { named: Arc<Class>, name: Box<[u8]>, descriptor: Box<[u8]> },
    /// The field is not accessible.
    FieldDenied { from: Arc<Class>, field: Field },
    /// The field is static and the instruction is not, or the reverse.
    FieldKindMismatch { named: Arc<Class>, field: Field },
    /// `user` writes a final field that it does not initialize.
    FinalUpdate { named: Arc<Class>, field: Field, user: Method },
    /// A method reference names an interface as a class, or the reverse.
    WrongClassKind { named: Arc<Class>, name: Box<[u8]>, descriptor: Box<[u8]>, opcode: Opcode },
    /// There is no such method. `inherited` is set for a constructor that only a superclass has.
    NoSuchMethod { named: Arc<Class>, name: Box<[u8]>, descriptor: Box<[u8]>, inherited: bool },
    /// The method is not accessible.
    MethodDenied { from: Arc<Class>, method: Method },
    /// The method is static and the instruction is not, or the reverse.
    StaticMismatch { method: Method, opcode: Opcode },
    /// `invokespecial` names an interface that is not a direct superinterface.
    IndirectSuperinterface { from: Arc<Class>, named: Arc<Class>, method: Method },
    /// `invokespecial` reaches an abstract method.
    AbstractCall { named: Arc<Class>, method: Method },
    /// The receiver of `invokeinterface` does not implement the interface.
    NotImplemented { receiver: Arc<Class>, interface: Arc<Class> },
    /// The receiver's class has no method to run for a call.
    Unselectable { receiver: Arc<Class>, resolved: Method, selection: Selection },
}

/// Why a class may not be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassDenial {
    /// It is package-private, in another run-time package.
    NotPublic,
    /// Its module is not read.
    NotRead,
    /// Its module does not export its package.
    NotExported,
}

/// Why a sealed class does not permit a subclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SealFault {
    /// The subclass is in another module.
    OtherModule,
    /// The subclass is not public, and is in another package.
    OtherPackage,
    /// The subclass is not in `PermittedSubclasses`.
    NotListed,
}

/// Why a class is not in the nest that it claims.
#[derive(Clone, Debug)]
pub enum NestFault {
    /// The host cannot be resolved.
    Unresolved {
        /// The host's name.
        host: Box<[u8]>,
        /// Why not.
        error: LinkError,
    },
    /// This host is in another run-time package.
    OtherPackage(Arc<Class>),
    /// This host does not list the class.
    NotListed(Arc<Class>),
}

/// What imposed a loader constraint.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are those of `Fault`")]
pub enum ConstraintUse {
    /// Resolving a field.
    Field { from: Arc<Class>, field: Field },
    /// Resolving a method.
    Call { from: Arc<Class>, named: Arc<Class>, method: Method },
    /// Preparing `class`, in which `method` overrides another.
    Override { class: Arc<Class>, method: Method, overridden: Method },
}

/// The step of the life cycle that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Finding and defining the class.
    Load,
    /// Verification, stage 1: the file's format.
    Format,
    /// Verification, stage 2: the class against its supertypes.
    Metadata,
    /// Verification, stage 3: the bytecode.
    Bytecode,
    /// Building method tables.
    Prepare,
    /// Verification, stage 4: resolving a symbolic reference.
    Resolve,
    /// Running a class's initializer.
    Initialize,
    /// Selecting the method for a call.
    Invoke,
}

impl Phase {
    /// The phase of the life cycle that it belongs to: `load`, `verify`, `prepare`, `resolve`, `initialize` or `use`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Format | Self::Metadata | Self::Bytecode => "verify",
            Self::Prepare => "prepare",
            Self::Resolve => "resolve",
            Self::Initialize => "initialize",
            Self::Invoke => "use",
        }
    }

    /// The number and name of the stage of verification, if it is one of the four.
    pub fn stage(self) -> Option<(u8, &'static str)> {
        match self {
            Self::Format => Some((1, "format")),
            Self::Metadata => Some((2, "metadata")),
            Self::Bytecode => Some((3, "bytecode")),
            Self::Resolve => Some((4, "references")),
            Self::Load | Self::Prepare | Self::Initialize | Self::Invoke => None,
        }
    }
}

impl Fault {
    /// The binary name of the error that HotSpot throws.
    pub fn java_class(&self) -> &'static str {
        use Fault::*;
        match self {
            NotFound { .. } | Refused(_) | TooManyDimensions(_) => "java.lang.NoClassDefFoundError",
            Thrown { .. } => "java.lang.Throwable",
            Security { .. } => "java.lang.SecurityException",
            Format { error, .. } => match error.kind() {
                FormatErrorKind::Malformed => "java.lang.ClassFormatError",
                FormatErrorKind::UnsupportedVersion => "java.lang.UnsupportedClassVersionError",
                FormatErrorKind::WrongName | FormatErrorKind::NotAClass => "java.lang.NoClassDefFoundError",
            },
            Circular(_) => "java.lang.ClassCircularityError",
            TooDeep => "java.lang.StackOverflowError",
            Duplicate { .. } | ConstraintOnLoad { .. } | Constraint { .. } => "java.lang.LinkageError",
            Verify { error, .. } if error.kind == VerifyErrorKind::ClassFormat => "java.lang.ClassFormatError",
            Verify { error, .. } if error.kind == VerifyErrorKind::Linkage => "java.lang.LinkageError",
            Verify { .. } => "java.lang.VerifyError",
            NotInstantiable(_) => "java.lang.InstantiationError",
            NoSuchField { .. } => "java.lang.NoSuchFieldError",
            NoSuchMethod { .. } => "java.lang.NoSuchMethodError",
            AbstractCall { .. } | Unselectable { selection: Selection::Abstract(_), .. } => {
                "java.lang.AbstractMethodError"
            }
            SupertypeDenied { .. }
            | ClassDenied { .. }
            | FieldDenied { .. }
            | FinalUpdate { .. }
            | MethodDenied { .. }
            | Unselectable { selection: Selection::NotPublic(_), .. } => "java.lang.IllegalAccessError",
            WrongSupertypeKind { .. }
            | FinalSuperclass { .. }
            | Sealed { .. }
            | FinalOverridden { .. }
            | FieldKindMismatch { .. }
            | WrongClassKind { .. }
            | StaticMismatch { .. }
            | IndirectSuperinterface { .. }
            | NotImplemented { .. }
            | Unselectable { .. } => "java.lang.IncompatibleClassChangeError",
        }
    }

    /// The step of the life cycle in which it arises.
    pub fn phase(&self) -> Phase {
        use Fault::*;
        match self {
            NotFound { .. } | Thrown { .. } | Refused(_) | Security { .. } | Circular(_) | TooDeep => Phase::Load,
            TooManyDimensions(_) | Duplicate { .. } | ConstraintOnLoad { .. } => Phase::Load,
            Format { error, .. } if error.kind() == FormatErrorKind::WrongName => Phase::Load,
            Format { error, .. } if error.is_metadata() => Phase::Metadata,
            Format { .. } => Phase::Format,
            WrongSupertypeKind { .. } | FinalSuperclass { .. } | Sealed { .. } => Phase::Metadata,
            SupertypeDenied { .. } | FinalOverridden { .. } => Phase::Metadata,
            Verify { .. } => Phase::Bytecode,
            Constraint { usage: ConstraintUse::Override { .. }, .. } => Phase::Prepare,
            NotImplemented { .. } | Unselectable { .. } => Phase::Invoke,
            _ => Phase::Resolve,
        }
    }
}
