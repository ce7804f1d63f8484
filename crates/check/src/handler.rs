//! Tells whether a `catch` takes an error and recovers from it.

use hashbrown::HashSet;
use tenon_classfile::{Code, Flow, Handler, Instruction, Instructions, Opcode, Operand, Pc};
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

/// What is on top of the stack on a handler's way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    Unknown,
    Exception,
    /// Whether the exception is of some class.
    Answer(bool),
}

impl Program<'_> {
    /// Whether a handler takes exceptions of a class.
    pub(crate) fn takes(&self, body: &Body, handler: &Handler, thrown: &Class) -> bool {
        handler.catch_type.is_none_or(|index| extends(thrown, body.file.pool().name(index)))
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
                && self.goes_on(&body, place.method.index, handler.target, Some(thrown), 0)
            {
                return match name {
                    b"java/lang/Throwable" | b"java/lang/Error" if hands_on(&body, &code, handler.target) => {
                        Catch::None
                    }
                    b"java/lang/Throwable" | b"java/lang/Error" => Catch::All,
                    _ => Catch::Specific,
                };
            }
            pc = handler.target;
            passed.push(pc);
        }
        Catch::None
    }

    /// Whether the handler that takes an exception at `place` makes another to throw in its stead.
    pub(crate) fn wraps_at(&self, place: Place, thrown: &Class) -> bool {
        let Some(body) = self.body(place.method.class) else { return false };
        let Some(code) = body.code(place.method.index) else { return false };
        let handler =
            code.handlers().find(|it| it.covers(place.pc) && it.catch_type.is_some() && self.takes(&body, it, thrown));
        handler.is_some_and(|handler| {
            let mut straight =
                Instructions::new(code.bytes, handler.target).take_while(|it| it.opcode.flow() == Flow::Next);
            straight.any(|it| {
                it.opcode == Opcode::New
                    && it.pool_index().is_some_and(|class| body.file.pool().name(class).ends_with(b"Exception"))
            })
        })
    }

    /// Whether a handler around an instruction takes some kind of `Exception` too.
    pub(crate) fn takes_unchecked(&self, place: Place) -> bool {
        let Some(body) = self.body(place.method.class) else { return false };
        let handlers = body.code(place.method.index).into_iter().flat_map(|code| code.handlers());
        let mut names =
            handlers.filter(|it| it.covers(place.pc)).filter_map(|it| Some(body.file.pool().name(it.catch_type?)));
        names.any(|name| !name.ends_with(b"Error"))
    }

    /// Whether any handler around an instruction goes on, whatever it takes.
    pub(crate) fn recovers_from_any(&self, place: Place) -> bool {
        let Some(body) = self.body(place.method.class) else { return false };
        let mut handlers = body.code(place.method.index).into_iter().flat_map(|code| code.handlers());
        handlers.any(|it| {
            it.covers(place.pc)
                && it.catch_type.is_some()
                && self.goes_on(&body, place.method.index, it.target, None, 0)
        })
    }

    /// Whether some path from `start` returns or loops, rather than throwing or ending the program.
    fn goes_on(&self, body: &Body, method: u16, start: Pc, thrown: Option<&Class>, depth: usize) -> bool {
        let Some(code) = body.code(method) else { return true };
        let (mut pending, mut seen) = (vec![start], HashSet::<Pc>::from([start]));
        // The local variables that hold the exception.
        let mut holders = Vec::new();
        while let Some(pc) = pending.pop() {
            let mut top = if pc == start && depth == 0 { Top::Exception } else { Top::Unknown };
            for instruction in Instructions::new(code.bytes, pc) {
                if self.ends(body, method, &instruction, thrown, depth) {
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
                top = self.top_after(body, &instruction, top, thrown, &mut holders);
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
        body: &Body,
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
            (Operand::Pool(index), Some(thrown)) if instruction.opcode == Opcode::Instanceof => {
                let name = body.file.pool().name(index);
                let is_throwable = name.ends_with(b"Error") || name.ends_with(b"Exception");
                if is_throwable { Top::Answer(extends(thrown, name)) } else { Top::Unknown }
            }
            _ => Top::Unknown,
        }
    }

    /// Whether an instruction is a call after which the failed work cannot be said to go on.
    fn ends(
        &self,
        body: &Body,
        user: u16,
        instruction: &Instruction<'_>,
        thrown: Option<&Class>,
        depth: usize,
    ) -> bool {
        let target =
            instruction.pool_index().and_then(|index| body.target(self.linking, user, instruction.opcode, index).ok());
        let Some(Target::Method { method, .. }) = target.as_deref() else { return false };
        if is_exit(method.class.name(), method.name()) || PASSING_ON.contains(&method.name()) {
            return true;
        }
        let is_bound = !method.is_virtual() || instruction.opcode == Opcode::Invokespecial;
        let callee = self.body(self.id(&method.class)).filter(|_| is_bound && depth < CALL_DEPTH);
        callee.is_some_and(|callee| !self.goes_on(&callee, method.index, 0, thrown, depth + 1))
    }
}

/// Whether a catch-all starts by leaving the exception to someone else: to an interface that is no logger, or to a
/// collection in a method that throws later.
fn hands_on(body: &Body, code: &Code<'_>, handler: Pc) -> bool {
    let straight: Vec<_> =
        Instructions::new(code.bytes, handler).take_while(|it| it.opcode.flow() == Flow::Next).collect();
    let local = |instruction: &Instruction<'_>| {
        if let Operand::Local(local) = instruction.operand { Some(local) } else { None }
    };
    let holder = straight.first().and_then(local);
    let calls = straight.windows(2).filter(|pair| {
        pair[0].opcode.is_load() && local(&pair[0]) == holder && pair[1].opcode == Opcode::Invokeinterface
    });
    calls.filter_map(|pair| body.file.pool().member_ref(pair[1].pool_index()?)).any(|callee| {
        match callee.class_name.starts_with(b"java/util/") {
            true => Instructions::new(code.bytes, handler).any(|it| it.opcode == Opcode::Athrow),
            false => !callee.class_name.windows(3).any(|it| it == b"Log"),
        }
    })
}

fn extends(class: &Class, name: &[u8]) -> bool {
    std::iter::successors(Some(class), |class| class.super_class().map(|parent| &**parent)).any(|it| it.name() == name)
}

/// Whether a method ends the process.
pub(crate) fn is_exit(class: &[u8], name: &[u8]) -> bool {
    matches!((class, name), (b"java/lang/System" | b"java/lang/Runtime", b"exit" | b"halt"))
}
