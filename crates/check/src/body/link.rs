//! What a constant resolves to, with all that evaluation needs to know of it, in 16 bytes.

use std::sync::Arc;

use smallvec::SmallVec;
use tenon_classfile::descriptor::{FieldType, Kind, MethodType};
use tenon_classfile::{ClassFlags, FieldFlags, MethodFlags, Opcode, ReferenceKind, Signature};
use tenon_link::{Class, ClassId, Field, Method};

use super::Span;
use crate::eval::{Value, is_verdict};
use crate::program::{FieldId, MethodId, Program, is_jdk};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Link {
    /// A constant whose value is of no interest.
    #[default]
    Plain,
    Int(i32),
    /// A `float` or a `double`, by its bits as a `float`.
    Real(u32),
    Text(Span),
    Class(ClassId),
    Field(FieldLink),
    Method(Callee),
    /// A method handle, a call site or a dynamic constant, by its position among the body's.
    Dynamic(Effect, u32),
    /// By its position among the body's unresolved instructions.
    Unresolved {
        effect: Effect,
        is_constructor: bool,
        position: u32,
    },
}

/// The slots that an instruction pops, and what it pushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub(crate) inputs: u8,
    pub(crate) output: Option<Kind>,
}

impl Effect {
    #[inline]
    pub(crate) fn of_field(opcode: Opcode, kind: Kind) -> Self {
        let (inputs, output) = match opcode {
            Opcode::Getstatic => (0, Some(kind)),
            Opcode::Getfield => (1, Some(kind)),
            Opcode::Putstatic => (kind.slots() as u8, None),
            _ => (1 + kind.slots() as u8, None),
        };
        Self { inputs, output }
    }

    /// The effect of a call, and the type that it returns.
    pub(super) fn of_call(descriptor: &[u8], has_receiver: bool) -> (Self, Option<FieldType<'_>>) {
        let mut parameters = MethodType(descriptor).parameters();
        let slots: usize = parameters.by_ref().map(|parameter| parameter.kind().slots()).sum();
        let (inputs, result) = (u8::try_from(slots + usize::from(has_receiver)), parameters.result());
        (Self { inputs: inputs.unwrap_or(u8::MAX), output: result.map(FieldType::kind) }, result)
    }
}

bitflags::bitflags! {
    /// What holds of a field or a method.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u8 {
        const JDK = 1;
        const STATIC = 2;
        /// Of a method, that a call of it needs no selection.
        const FINAL = 4;
        const CONSTRUCTOR = 8;
        const VIRTUAL = 16;
        const ABSTRACT = 32;
        /// A field that may hold a constant or a probe's answer.
        const TELLING = 64;
        /// A static field of an enum that is not the JDK's, or the method `ordinal`.
        const ENUM = 128;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FieldLink {
    pub(crate) id: FieldId,
    pub(crate) kind: Kind,
    pub(crate) traits: Traits,
}

impl FieldLink {
    pub(super) fn new(program: &Program<'_>, field: &Field, descriptor: &[u8]) -> Self {
        let (kind, flags) = (FieldType(descriptor).kind(), field.flags());
        let (is_final, is_static) = (flags.contains(FieldFlags::FINAL), flags.contains(FieldFlags::STATIC));
        let is_telling = match kind {
            Kind::Reference | Kind::Int => is_final || is_static || is_verdict(Value::UNKNOWN, descriptor),
            Kind::Float | Kind::Double => is_final && is_static,
            Kind::Long => false,
        };
        let mut traits = Traits::empty();
        traits.set(Traits::JDK, is_jdk(&field.class));
        traits.set(Traits::STATIC, is_static);
        traits.set(Traits::FINAL, is_final);
        traits.set(Traits::TELLING, is_telling);
        let class = program.id(&field.class);
        traits.set(Traits::ENUM, is_static && program.known(class).is_enum);
        Self { id: FieldId { class, index: field.index }, kind, traits }
    }
}

/// The sorts of result that evaluation tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Returns {
    Nothing,
    Boolean,
    /// Another type that a probe may answer with.
    Answer,
    Text,
    Other,
}

/// A resolved method, and the class through which it was named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Callee {
    pub(crate) named: ClassId,
    pub(crate) class: ClassId,
    index: u16,
    pub(crate) effect: Effect,
    pub(crate) traits: Traits,
    pub(crate) returns: Returns,
}

impl Callee {
    /// A method as its own class names it.
    pub(crate) fn of(program: &Program<'_>, method: &Method) -> Self {
        Self::new(program, &method.class, method, method.signature())
    }

    /// `signature` is that of the reference, which differs from the method's if that is signature polymorphic.
    pub(super) fn new(program: &Program<'_>, named: &Arc<Class>, method: &Method, signature: Signature<'_>) -> Self {
        let flags = method.flags();
        let (effect, result) = Effect::of_call(signature.descriptor, !flags.contains(MethodFlags::STATIC));
        let returns = match result.map(|result| result.0) {
            None => Returns::Nothing,
            Some(b"Z") => Returns::Boolean,
            Some(b"I" | b"F" | b"D" | b"Ljava/lang/ClassLoader;") => Returns::Answer,
            Some(b"Ljava/lang/String;") => Returns::Text,
            Some(other) if is_verdict(Value::UNKNOWN, other) => Returns::Answer,
            Some(_) => Returns::Other,
        };
        let is_final = flags.intersects(MethodFlags::PRIVATE | MethodFlags::FINAL)
            || method.class.flags().contains(ClassFlags::FINAL)
            || named.component().is_some();
        let is_direct = flags.intersects(MethodFlags::STATIC | MethodFlags::PRIVATE) || signature.is_constructor();
        let mut traits = Traits::empty();
        traits.set(Traits::JDK, is_jdk(&method.class));
        traits.set(Traits::STATIC, flags.contains(MethodFlags::STATIC));
        traits.set(Traits::FINAL, is_final);
        traits.set(Traits::CONSTRUCTOR, signature.is_constructor());
        traits.set(Traits::VIRTUAL, !is_direct);
        traits.set(Traits::ABSTRACT, flags.contains(MethodFlags::ABSTRACT));
        traits.set(Traits::ENUM, signature.name == b"ordinal" && method.class.name() == b"java/lang/Enum");
        let (named, class) = (program.id(named), program.id(&method.class));
        Self { named, class, index: method.index, effect, traits, returns }
    }

    #[inline]
    pub(crate) fn method(self) -> MethodId {
        MethodId { class: self.class, index: self.index }
    }

    #[inline]
    pub(crate) fn is(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}

/// A method handle that runs code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Handle {
    /// It reads or writes a static of this class.
    Static(ClassId),
    Method(ReferenceKind, Callee),
}

#[derive(Debug)]
pub(crate) enum Dynamic {
    Handle(Option<Handle>),
    /// A call site of `LambdaMetafactory`. `signatures` are the name of its method, then its descriptors.
    Lambda {
        interface: Option<ClassId>,
        signatures: SmallVec<[Span; 2]>,
        body: Option<Handle>,
    },
    /// A call site of `StringConcatFactory`, with its recipe if it starts with a reference.
    Concatenation(Option<Span>),
    /// Any other bootstrap method: the handles that it gets, its own first.
    Bootstrap {
        is_jdk: bool,
        handles: Box<[Handle]>,
    },
}

const _: () = assert!(size_of::<Link>() == 16);
