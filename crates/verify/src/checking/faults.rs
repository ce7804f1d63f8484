//! Describes what type checking refuses, in HotSpot's words. Nothing here runs for a class that verifies.

use std::fmt::Display;

use tenon_classfile::{Opcode, PoolIndex, dotted};

use super::Checker;
use super::stack_map::MapFrame;
use crate::FrameView;
use crate::fault::{Cause, Fault, Snapshot};
use crate::types::Type;

/// How control reaches a frame of the table.
#[derive(Clone, Copy)]
pub(super) enum Edge {
    FallThrough,
    Branch,
    Handler { caught: Type, this_is_uninitialized: bool },
}

/// The first difference that keeps one frame from standing for another.
pub(super) enum Mismatch {
    Depth,
    Local(usize),
    Stack(usize),
    Flags,
}

/// A type in a message, and where it comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// The slot that was popped last.
    Popped,
    Local(usize),
    Pool(PoolIndex, Type),
    Result,
    Implied(Type),
    /// No one type, but a sort of them.
    Described(&'static str),
}

impl Checker<'_, '_> {
    fn fault(&self, text: impl Display, reason: impl Display) -> Box<Fault> {
        let mut fault = Fault::new(Cause::Checking, text);
        fault.reason = Some(reason.to_string());
        fault
    }

    fn snapshot(&self, stack: &[Type], this_is_uninitialized: bool) -> Option<Snapshot> {
        Some(Snapshot { pc: self.pc, this_is_uninitialized, view: FrameView::of(self.env.names, self.locals, stack) })
    }

    fn map_snapshot(&self, frame: &MapFrame) -> Option<Snapshot> {
        let view = FrameView::of(self.env.names, self.map.locals(frame), self.map.stack(frame));
        Some(Snapshot { pc: frame.pc, this_is_uninitialized: frame.this_is_uninitialized, view })
    }

    fn with_frame(&self, mut fault: Box<Fault>) -> Box<Fault> {
        fault.found = self.snapshot(&self.stack[..self.depth_before], self.this_is_uninitialized);
        fault
    }

    #[cold]
    pub(super) fn with_context(&self, mut fault: Box<Fault>) -> Box<Fault> {
        fault.context = Some(FrameView::of(self.env.names, self.locals, &self.stack[..self.depth_before]));
        fault
    }

    #[cold]
    pub(super) fn bad_code(&self, text: impl Display) -> Box<Fault> {
        self.fault(text, "Error exists in the bytecode")
    }

    #[cold]
    pub(super) fn overflow(&self) -> Box<Fault> {
        self.with_frame(self.fault("Operand stack overflow", "Exceeded max stack size."))
    }

    #[cold]
    pub(super) fn underflow(&self) -> Box<Fault> {
        self.with_frame(self.fault("Operand stack underflow", "Attempt to pop empty stack."))
    }

    #[cold]
    pub(super) fn bad_constant(&self, index: PoolIndex) -> Box<Fault> {
        let in_range = (1..self.env.pool.count()).contains(&index.into());
        let what = if in_range { "Illegal type at constant pool entry" } else { "Illegal constant pool index" };
        let class = dotted(self.env.file.name());
        self.fault(
            format_args!("{what} {index} in class {class}"),
            format_args!("Constant pool index {index} is invalid"),
        )
    }

    #[cold]
    pub(super) fn bad_local_index(&self, index: usize, text: &str) -> Box<Fault> {
        self.fault(text, format_args!("Local index {index} is invalid"))
    }

    #[cold]
    pub(super) fn bad_local(&self, index: usize, expected: Origin) -> Box<Fault> {
        if index >= self.code.max_locals.into() {
            return self.bad_local_index(index, "Local variable table overflow");
        }
        self.bad_type("Bad local variable type", Origin::Local(index), Some(expected))
    }

    #[cold]
    pub(super) fn bad_operand(&self, expected: Origin) -> Box<Fault> {
        self.bad_type("Bad type on operand stack", Origin::Popped, Some(expected))
    }

    #[cold]
    pub(super) fn bad_operand_in(&self, opcode: Opcode, expected: Option<Origin>) -> Box<Fault> {
        self.bad_type(format_args!("Bad type on operand stack in {}", opcode.mnemonic()), Origin::Popped, expected)
    }

    fn describe(&self, origin: Origin) -> (Type, String) {
        let (described, place) = match origin {
            Origin::Popped => (self.stack[self.depth], format!(" (current frame, stack[{}])", self.depth)),
            Origin::Local(index) => (self.local(index), format!(" (current frame, locals[{index}])")),
            Origin::Pool(index, class) => (class, format!(" (constant pool {index})")),
            Origin::Result => (self.result, " (from method signature)".into()),
            Origin::Implied(implied) => (implied, String::new()),
            Origin::Described(words) => return (Type::TOP, words.into()),
        };
        (described, self.env.names.show(described) + &place)
    }

    fn not_assignable(&self, text: impl Display, found: (Type, String), expected: (Type, String)) -> Box<Fault> {
        let reason = format_args!("Type {} is not assignable to {}", found.1, expected.1);
        self.fault(text, reason).between(self.env.names, found.0, expected.0)
    }

    #[cold]
    pub(super) fn bad_type(&self, text: impl Display, found: Origin, expected: Option<Origin>) -> Box<Fault> {
        let fault = match expected {
            Some(expected) => self.not_assignable(text, self.describe(found), self.describe(expected)),
            None => self.fault(text, format_args!("Invalid type: {}", self.describe(found).1)),
        };
        if matches!(found, Origin::Popped | Origin::Local(_)) { self.with_frame(fault) } else { fault }
    }

    #[cold]
    pub(super) fn missing_frame(&self) -> Box<Fault> {
        let has_later = self.map.frames.last().is_some_and(|frame| frame.pc > self.pc);
        let text = "Expecting a stack map frame";
        if has_later { self.fault(text, "Expected stackmap frame at this location.") } else { self.bad_code(text) }
    }

    #[cold]
    pub(super) fn missing_target_frame(&self, target: i32) -> Box<Fault> {
        let offset = i64::from(target) - i64::from(self.pc);
        if self.env.release >= 21 && offset.abs() > 65535 {
            let text = format_args!("Illegal target of jump or branch (bci {} + offset {offset})", self.pc);
            return self.with_frame(self.fault(text, "Invalid stackmap specification."));
        }
        let text = format_args!("Expecting a stackmap frame at branch target {target}");
        self.fault(text, "Expected stackmap frame at this location.")
    }

    #[cold]
    pub(super) fn bad_frame_offset(&self, frame: &MapFrame) -> Box<Fault> {
        let mut fault = self.fault("StackMapTable error: bad offset", "Invalid stackmap specification.");
        fault.found = self.map_snapshot(frame);
        fault
    }

    #[cold]
    pub(super) fn frames_differ(&self, frame: &MapFrame, edge: Edge, mismatch: Mismatch) -> Box<Fault> {
        let (mut stack, mut this_is_uninitialized) = (&self.stack[..self.depth], self.this_is_uninitialized);
        let mut shown = &self.stack[..self.depth_before];
        let text = match &edge {
            Edge::FallThrough => "Instruction type does not match stack map".into(),
            Edge::Branch => format!("Inconsistent stackmap frames at branch target {}", frame.pc),
            Edge::Handler { caught, this_is_uninitialized: flag } => {
                (stack, this_is_uninitialized) = (std::slice::from_ref(caught), *flag);
                shown = stack;
                format!("Stack map does not match the one at exception handler {}", frame.pc)
            }
        };
        let slots = |part: &str, slot: usize, found: Type, expected: Type| {
            let side = |of, whose| (of, format!("{} ({whose}, {part}[{slot}])", self.env.names.show(of)));
            self.not_assignable(&text, side(found, "current frame"), side(expected, "stack map")).at(frame.pc)
        };
        let mut fault = match mismatch {
            Mismatch::Depth => self.fault(&text, "Current frame's stack size doesn't match stackmap."),
            Mismatch::Local(slot) => slots("locals", slot, self.local(slot), self.map.locals(frame)[slot]),
            Mismatch::Stack(slot) => slots("stack", slot, stack[slot], self.map.stack(frame)[slot]),
            Mismatch::Flags => {
                self.fault(&text, "Current frame's flags are not assignable to stack map frame's.").at(frame.pc)
            }
        };
        (fault.found, fault.expected) = (self.snapshot(shown, this_is_uninitialized), self.map_snapshot(frame));
        fault
    }
}
