//! Frames that are cheap to keep for every instruction: they share their locals and the lower part of their stacks.

use super::subroutines::Subroutine;
use crate::types::Type;

/// A range of the [`Store`]'s locals. The variables beyond it are unusable.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Locals {
    pub start: u32,
    pub count: u32,
}

/// An operand stack: the place of its top value in the [`Store`]. The default is the empty stack.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stack(u32);

/// The place in the [`Store`] of a list of active subroutines, outermost first. The default is the empty list.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Calls(u32);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Frame {
    pub locals: Locals,
    pub stack: Stack,
    pub calls: Calls,
    /// On some path, this constructor has not yet called another.
    pub this_is_uninitialized: bool,
    /// On some path, the call of the other constructor has thrown.
    pub must_throw: bool,
}

/// A value on a stack. A `long` or `double` is one value of two slots.
#[derive(Clone, Copy, Default)]
struct Node {
    value: Type,
    below: Stack,
    depth: u32,
}

/// Holds the parts of all the frames of a method. Nothing in it changes once a frame refers to it.
#[derive(Default)]
pub(super) struct Store {
    pub locals: Vec<Type>,
    nodes: Vec<Node>,
    calls: Vec<Vec<Subroutine>>,
}

impl Store {
    pub fn clear(&mut self) {
        self.locals.clear();
        self.nodes.clear();
        self.nodes.push(Node::default());
        self.calls.clear();
        self.calls.push(Vec::new());
    }

    #[inline]
    pub fn slots(&self, locals: Locals) -> &[Type] {
        &self.locals[locals.start as usize..][..locals.count as usize]
    }

    #[inline]
    pub fn local(&self, locals: Locals, index: usize) -> Type {
        self.slots(locals).get(index).copied().unwrap_or(Type::TOP)
    }

    /// A copy of at least `count` slots, and those slots for changing.
    #[inline]
    pub fn copy(&mut self, locals: Locals, count: u32) -> (Locals, &mut [Type]) {
        let (start, count) = (self.locals.len(), count.max(locals.count));
        self.locals.extend_from_within(locals.start as usize..(locals.start + locals.count) as usize);
        self.locals.resize(start + count as usize, Type::TOP);
        (Locals { start: start as u32, count }, &mut self.locals[start..])
    }

    /// The slots that a stack takes.
    #[inline]
    pub fn depth(&self, stack: Stack) -> u32 {
        self.nodes[stack.0 as usize].depth
    }

    #[inline]
    pub fn push(&mut self, below: Stack, value: Type) -> Stack {
        self.nodes.push(Node { value, below, depth: self.depth(below) + 1 + u32::from(value.is_wide()) });
        Stack(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub fn pop(&self, stack: Stack) -> Option<(Type, Stack)> {
        let node = self.nodes[stack.0 as usize];
        (stack != Stack::default()).then_some((node.value, node.below))
    }

    /// A stack's values, topmost first.
    pub fn values(&self, stack: Stack) -> impl Iterator<Item = Type> {
        std::iter::successors(self.pop(stack), |&(_, below)| self.pop(below)).map(|(value, _)| value)
    }

    /// The stack that holds these values, topmost first.
    pub fn stack_of(&mut self, values: &[Type]) -> Stack {
        values.iter().rev().fold(Stack::default(), |stack, &value| self.push(stack, value))
    }

    pub fn subroutines(&self, calls: Calls) -> &[Subroutine] {
        &self.calls[calls.0 as usize]
    }

    pub fn calls_of(&mut self, subroutines: Vec<Subroutine>) -> Calls {
        if subroutines.is_empty() {
            return Calls::default();
        }
        self.calls.push(subroutines);
        Calls(self.calls.len() as u32 - 1)
    }
}
