//! Tells whether a `catch` takes an error and recovers from it.

use hashbrown::HashSet;
use tenon_classfile::{Flow, Instruction, Instructions, Opcode, Operand, Pc};
use tenon_link::{Class, ClassId};

use crate::body::{Code, Handler, Link, Traits};
use crate::program::{Place, Program};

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

/// What is on top of the stack on a handler's way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    Unknown,
    Exception,
    /// Whether the exception is of some class.
    Answer(bool),
}

impl Code<'_> {
    /// Whether a handler takes exceptions of a class.
    pub(crate) fn takes(&self, handler: &Handler, thrown: &Class) -> bool {
        self.caught(handler).is_none_or(|name| extends(thrown, name))
    }
}

impl Program<'_> {
    /// What becomes of an exception that the instruction at `place` throws.
    pub(crate) fn catch_at(&self, place: Place, thrown: &Class) -> Catch {
        let Some(code) = self.code(place.method) else { return Catch::None };
        let (mut pc, mut passed) = (place.pc, Vec::new());
        // A handler that throws it again stands within the `try` blocks that enclose its own.
        while let Some(handler) = code.handlers_at(pc).find(|it| !passed.contains(&it.target) && code.takes(it, thrown))
        {
            if let Some(name) = code.caught(handler)
                && self.goes_on(code, handler.target, Some(thrown), 0)
            {
                return match name {
                    b"java/lang/Throwable" | b"java/lang/Error" if self.hands_on(code, handler.target) => Catch::None,
                    b"java/lang/Throwable" | b"java/lang/Error" => Catch::All,
                    _ => Catch::Specific,
                };
            }
            pc = handler.target;
            passed.push(pc);
        }
        Catch::None
    }

    /// The exception that the handler which takes another at `place` makes, to throw in its stead.
    pub(crate) fn wrapper_at(&self, place: Place, thrown: &Class) -> Option<ClassId> {
        let code = self.code(place.method)?;
        let handler = code.handlers_at(place.pc).find(|it| it.catch_type.is_some() && code.takes(it, thrown))?;
        let mut made =
            straight(code, handler.target).filter(|it| it.opcode == Opcode::New).filter_map(|it| named_by(code, &it));
        made.find(|&class| extends(self.class(class), b"java/lang/Exception"))
    }

    /// Whether a handler around an instruction takes some kind of `Exception` too.
    pub(crate) fn takes_unchecked(&self, place: Place) -> bool {
        let Some(code) = self.code(place.method) else { return false };
        code.handlers_at(place.pc).filter_map(|it| code.caught(it)).any(|name| !name.ends_with(b"Error"))
    }

    /// Whether a handler around an instruction names the very class of an exception.
    pub(crate) fn is_named_at(&self, place: Place, thrown: &Class) -> bool {
        self.code(place.method)
            .is_some_and(|code| code.handlers_at(place.pc).any(|it| code.caught(it) == Some(thrown.name())))
    }

    /// Whether any handler around an instruction goes on, whatever it takes.
    pub(crate) fn recovers_from_any(&self, place: Place) -> bool {
        let Some(code) = self.code(place.method) else { return false };
        code.handlers_at(place.pc).any(|it| it.catch_type.is_some() && self.goes_on(code, it.target, None, 0))
    }

    /// Whether some path from `start` returns or loops, rather than throwing or ending the program.
    fn goes_on(&self, code: Code<'_>, start: Pc, thrown: Option<&Class>, depth: usize) -> bool {
        let (mut pending, mut seen) = (vec![start], HashSet::<Pc>::from([start]));
        // The local variables that hold the exception.
        let mut holders = Vec::new();
        while let Some(pc) = pending.pop() {
            let mut top = if pc == start && depth == 0 { Top::Exception } else { Top::Unknown };
            for instruction in Instructions::new(code.bytes, pc) {
                if self.ends(code, &instruction, thrown, depth) {
                    break;
                }
                let is_taken = match (instruction.opcode, top) {
                    (Opcode::Ifnull | Opcode::Ifnonnull, Top::Exception) => {
                        Some(instruction.opcode == Opcode::Ifnonnull)
                    }
                    (Opcode::Ifeq | Opcode::Ifne, Top::Answer(holds)) => {
                        Some(holds == (instruction.opcode == Opcode::Ifne))
                    }
                    _ => None,
                };
                top = self.top_after(code, &instruction, top, thrown, &mut holders);
                for target in
                    instruction.targets().filter(|_| is_taken != Some(false)).filter_map(|it| Pc::try_from(it).ok())
                {
                    if target < start {
                        return true;
                    }
                    pending.extend(seen.insert(target).then_some(target));
                }
                match instruction.opcode.flow() {
                    Flow::Return => return true,
                    Flow::Next | Flow::Branch | Flow::Subroutine
                        if is_taken != Some(true) && seen.insert(instruction.next_pc()) => {}
                    _ => break,
                }
            }
        }
        false
    }

    fn top_after(
        &self,
        code: Code<'_>,
        instruction: &Instruction<'_>,
        top: Top,
        thrown: Option<&Class>,
        holders: &mut Vec<u16>,
    ) -> Top {
        match (instruction.operand, thrown) {
            (Operand::Local(local), _) if instruction.opcode.is_store() => {
                holders.retain(|&holder| holder != local);
                holders.extend((top == Top::Exception).then_some(local));
                Top::Unknown
            }
            (Operand::Local(local), _) if holders.contains(&local) => Top::Exception,
            // Code on a handler's way that tests for a kind of exception is testing this one.
            (_, Some(thrown)) if instruction.opcode == Opcode::Instanceof => {
                let name = named_by(code, instruction).map_or(&[][..], |class| self.class(class).name());
                let is_throwable = name.ends_with(b"Error") || name.ends_with(b"Exception");
                if is_throwable { Top::Answer(extends(thrown, name)) } else { Top::Unknown }
            }
            _ => Top::Unknown,
        }
    }

    /// Whether an instruction is a call after which the failed work cannot be said to go on.
    fn ends(&self, code: Code<'_>, instruction: &Instruction<'_>, thrown: Option<&Class>, depth: usize) -> bool {
        let Some(callee) = code.callee(instruction) else { return false };
        let name = self.signature(callee.method()).name;
        if is_exit(self.class(callee.class).name(), name) || PASSING_ON.contains(&name) {
            return true;
        }
        let is_bound = !callee.is(Traits::VIRTUAL) || instruction.opcode == Opcode::Invokespecial;
        is_bound
            && depth < CALL_DEPTH
            && self.code(callee.method()).is_some_and(|it| !self.goes_on(it, 0, thrown, depth + 1))
    }

    /// Whether a catch-all starts by leaving the exception to someone else: to an interface that is no logger, or to a
    /// collection in a method that throws later.
    fn hands_on(&self, code: Code<'_>, handler: Pc) -> bool {
        let straight: Vec<_> = straight(code, handler).collect();
        let local = |instruction: &Instruction<'_>| {
            if let Operand::Local(local) = instruction.operand { Some(local) } else { None }
        };
        let holder = straight.first().and_then(local);
        let calls = straight.windows(2).filter(|pair| {
            pair[0].opcode.is_load() && local(&pair[0]) == holder && pair[1].opcode == Opcode::Invokeinterface
        });
        let mut interfaces = calls.filter_map(|pair| Some(self.class(code.callee(&pair[1])?.named).name()));
        interfaces.any(|name| match name.starts_with(b"java/util/") {
            true => Instructions::new(code.bytes, handler).any(|it| it.opcode == Opcode::Athrow),
            false => !name.windows(3).any(|it| it == b"Log"),
        })
    }
}

/// The instructions from `start` up to the first that transfers control.
pub(crate) fn straight(code: Code<'_>, start: Pc) -> impl Iterator<Item = Instruction<'_>> {
    Instructions::new(code.bytes, start).take_while(|it| it.opcode.flow() == Flow::Next)
}

/// The class that an instruction resolves.
fn named_by(code: Code<'_>, instruction: &Instruction<'_>) -> Option<ClassId> {
    if let Link::Class(class) = code.link(instruction)? { Some(class) } else { None }
}

fn extends(class: &Class, name: &[u8]) -> bool {
    std::iter::successors(Some(class), |class| class.super_class().map(|parent| &**parent)).any(|it| it.name() == name)
}

/// Whether a method ends the process.
pub(crate) fn is_exit(class: &[u8], name: &[u8]) -> bool {
    matches!((class, name), (b"java/lang/System" | b"java/lang/Runtime", b"exit" | b"halt"))
}
