//! What a method does that bears on linking.

use std::rc::Rc;
use std::sync::Arc;

use tenon_classfile::{Pc, Signature};
use tenon_link::ClassId;

use super::Value;
use crate::failure::Failure;
use crate::program::{MethodId, Place};

/// The arguments of a call by slot, the receiver first.
pub(crate) type Arguments = Vec<Value>;

/// The frames between an instruction and what it leads to. Few have any, so the `Vec` keeps the pointer to one word.
pub(crate) type Through = Arc<Vec<Place>>;

/// How sure it is that code can run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Level {
    /// Calls lead to it.
    #[default]
    Firm,
    /// Only under some setting or platform, or if the JDK calls back: what an optional feature looks like.
    Optional,
    /// Only through a probe or reflection that could not be followed.
    Guess,
}

bitflags::bitflags! {
    /// How an instruction stands within its method.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Manner: u8 {
        /// The method can complete without it.
        const CONDITIONAL = 1;
        /// It runs only for some result of a probe that could not be worked out.
        const PROBED = 2;
        /// Whatever it throws arrives wrapped by reflection.
        const WRAPPED = 4;
        /// It is not a call on this thread's stack, so no handler around it applies.
        const DETACHED = 8;
        /// The caller does not name the method that runs.
        const INDIRECT = 16;
        /// It needs an object of the class that it fails to load, so some earlier failure must have been survived.
        const SECONDARY = 32;
        /// It is reflection on constants, which a caller that passed them takes as its own doing.
        const REFLECTED = 64;
        /// It runs after its method has returned, so only the handlers of callers apply.
        const LAZY = 128;
    }
}

/// An object that `LambdaMetafactory` makes.
#[derive(Debug)]
pub(crate) struct Lambda {
    pub(crate) interface: ClassId,
    /// The name of the method that it implements, then its descriptor and those of its bridges, each after a zero.
    pub(crate) signatures: Box<[u8]>,
    /// What calling that method does.
    pub(crate) body: Vec<Act>,
}

impl Lambda {
    pub(crate) fn name(&self) -> &[u8] {
        self.signatures.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub(crate) fn implements(&self, signature: Signature<'_>) -> bool {
        self.name() == signature.name
            && self.signatures.split(|&byte| byte == 0).skip(1).any(|it| it == signature.descriptor)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Act {
    /// Runs a known method. Missing arguments are unknown.
    Call(MethodId, Arguments),
    /// Calls a method on any instance of a class.
    Dispatch(ClassId, MethodId),
    Initialize(ClassId),
    Instantiate(ClassId),
    Lambda(Rc<Lambda>),
    Fail(Failure),
    /// Names a class by a literal or a string, as code does that hands it to a framework.
    Mention(ClassId),
    /// Hands out a constant of an enum, by its position among the fields, or any of them.
    Supply(ClassId, Option<u16>),
    /// Makes constants of an enum that is not known.
    SupplyAny,
    /// Uses reflection on something that is not known.
    Unfollowed,
}

#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub(crate) act: Act,
    pub(crate) pc: Pc,
    pub(crate) level: Level,
    pub(crate) manner: Manner,
    /// For reflection in a callee, the calls from here down to it.
    pub(crate) through: Option<Through>,
}
