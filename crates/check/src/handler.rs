//! Tells whether a `catch` takes an error and recovers from it.

use hashbrown::HashSet;
use tenon_classfile::{Code, Flow, Handler, Instruction, Instructions, Opcode, Pc};
use tenon_link::Class;

use crate::program::{Body, Place, Program};
use crate::references::Target;

/// How far into the methods that a handler calls we look for one that never returns.
const CALL_DEPTH: usize = 2;

/// Methods that hand an exception to whoever waits for the result, which is to throw it again.
const PASSING_ON: &[&[u8]] = &[
    b"completeExceptionally",
    b"setException",
    b"setFailure",
    b"tryFailure",
    b"uncaughtException",
    b"onError",
    b"sneakyThrow",
    b"throwException",
];

/// What the handlers around an instruction make of an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Catch {
    /// Nothing takes it, or it is thrown again or wrapped.
    None,
    /// A handler of `Throwable` or `Error` takes it and goes on.
    All,
    /// A handler that names its kind takes it and goes on.
    Specific,
}

impl Program<'_> {
    /// Whether a handler takes exceptions of a class.
    pub(crate) fn takes(&self, body: &Body, handler: &Handler, thrown: &Class) -> bool {
        let Some(name) = handler.catch_type.map(|index| body.file.pool().name(index)) else { return true };
        std::iter::successors(Some(thrown), |class| class.super_class().map(|parent| &**parent))
            .any(|class| class.name() == name)
    }

    /// What becomes of an exception that the instruction at `place` throws.
    pub(crate) fn catch_at(&self, place: Place, thrown: &Class) -> Catch {
        let Some(body) = self.body(place.method.class) else { return Catch::None };
        let Some(code) = body.code(place.method.index).filter(|code| code.handlers().len() > 0) else {
            return Catch::None;
        };
        let (mut pc, mut passed) = (place.pc, Vec::new());
        // A handler that throws it again stands within the `try` blocks that enclose its own.
        while let Some(handler) =
            code.handlers().find(|it| it.covers(pc) && !passed.contains(&it.target) && self.takes(&body, it, thrown))
        {
            if let Some(name) = handler.catch_type.map(|index| body.file.pool().name(index))
                && self.goes_on(&body, place.method.index, &code, handler.target, 0)
            {
                return if matches!(name, b"java/lang/Throwable" | b"java/lang/Error") {
                    Catch::All
                } else {
                    Catch::Specific
                };
            }
            pc = handler.target;
            passed.push(pc);
        }
        Catch::None
    }

    /// Whether some path from `start` returns or loops, rather than throwing or ending the program.
    fn goes_on(&self, body: &Body, method: u16, code: &Code<'_>, start: Pc, depth: usize) -> bool {
        let (mut pending, mut seen) = (vec![start], HashSet::<Pc>::from([start]));
        while let Some(pc) = pending.pop() {
            for instruction in Instructions::new(code.bytes, pc) {
                if self.ends(body, method, &instruction, depth) {
                    break;
                }
                for target in instruction.targets().filter_map(|target| Pc::try_from(target).ok()) {
                    if target < start {
                        return true;
                    }
                    pending.extend(seen.insert(target).then_some(target));
                }
                match instruction.opcode.flow() {
                    Flow::Return => return true,
                    Flow::Next | Flow::Branch | Flow::Subroutine if seen.insert(instruction.next_pc()) => {}
                    _ => break,
                }
            }
        }
        false
    }

    /// Whether an instruction is a call after which the failed work cannot be said to go on.
    fn ends(&self, body: &Body, user: u16, instruction: &Instruction<'_>, depth: usize) -> bool {
        let target =
            instruction.pool_index().and_then(|index| body.target(self.linking, user, instruction.opcode, index).ok());
        let Some(Target::Method { method, .. }) = target.as_deref() else { return false };
        if is_exit(method.class.name(), method.name()) || PASSING_ON.contains(&method.name()) {
            return true;
        }
        let is_bound = !method.is_virtual() || instruction.opcode == Opcode::Invokespecial;
        let callee = self.body(self.id(&method.class)).filter(|_| is_bound && depth < CALL_DEPTH);
        callee.is_some_and(|callee| {
            callee.code(method.index).is_some_and(|code| !self.goes_on(&callee, method.index, &code, 0, depth + 1))
        })
    }
}

/// Whether a method ends the process.
pub(crate) fn is_exit(class: &[u8], name: &[u8]) -> bool {
    matches!((class, name), (b"java/lang/System" | b"java/lang/Runtime", b"exit" | b"halt"))
}
