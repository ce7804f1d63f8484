//! The translator's model of the operand stack, and the writing of instructions with their reference maps.

use tenon_classfile::descriptor::{Kind, MethodType};
use tenon_classfile::{
    self as classfile, ClassFile, Code, MethodFlags, MethodInfo, Opcode, Operand, Pc, Pool, Signature,
};

use crate::blocks::{BlockId, Blocks, Context};
use crate::state::State;
use crate::{Case, Error, Instruction, Op, Position, Register, Translation};

/// Where the value of a slot of the operand stack is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// In this register: the slot's own, a local variable, or a slot further down.
    Register(Register),
    Number(u64),
    Null,
    /// The slot is the unused half of a `long` or `double`.
    Upper,
}

/// A value taken from the operand stack.
#[derive(Clone, Copy)]
pub(crate) struct Taken {
    pub source: Source,
    /// The register of the slot that it was in.
    pub home: Register,
}

pub(crate) struct Emitted {
    pub instruction: Instruction,
    pub position: Position,
    pub target: Option<BlockId>,
}

pub(crate) struct Translator<'a> {
    pub pool: Pool<'a>,
    pub code: Option<Code<'a>>,
    pub descriptor: MethodType<'a>,
    pub synchronized: bool,
    pub monitor: Register,
    pub entries: Option<Register>,
    pub registers: usize,
    pub blocks: Blocks,
    pub emitted: Vec<Emitted>,
    pub maps: Vec<u64>,
    /// Until assembly, a case's jump is the block that it goes to.
    pub switches: Vec<Case>,
    pub state: State,
    pub stack: Vec<Source>,
    pub context: Context,
    /// The bytecode instruction being translated, and the first that has not been.
    pub pc: Pc,
    pub next: Pc,
    /// Where the current block's instructions start. Only these may be fused with later ones.
    block_start: usize,
    /// The slots from the top of the stack up to this one have been popped, but still count as references.
    popped: usize,
    /// A local variable has changed since the handlers were last told.
    locals_changed: bool,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) fn is_object_constructor(class: &[u8], signature: Signature<'_>) -> bool {
    signature == Signature::new(b"<init>", b"()V") && class == b"java/lang/Object"
}

/// Cuts down a frame that is declared far larger than its code can use, as some generators do.
fn tightened(mut code: Code<'_>) -> Code<'_> {
    if code.max_locals.max(code.max_stack) > 256 {
        let ends = code.instructions().filter_map(|instruction| match instruction.operand {
            Operand::Local(local) | Operand::Increment(local, _) => Some(local.saturating_add(2)),
            _ => None,
        });
        code.max_locals = code.max_locals.min(ends.max().unwrap_or(0));
        code.max_stack = code.max_stack.min(u16::try_from(2 * code.bytes.len()).unwrap_or(u16::MAX));
    }
    code
}

fn has_monitor_instruction(code: Code<'_>) -> bool {
    const BOTH: [Opcode; 2] = [Opcode::Monitorenter, Opcode::Monitorexit];
    // Few methods have even the bytes.
    BOTH.iter().any(|&opcode| code.bytes.contains(&(opcode as u8)))
        && code.instructions().any(|instruction| BOTH.contains(&instruction.opcode))
}

impl<'a> Translator<'a> {
    pub fn new(file: &'a ClassFile, method: &MethodInfo) -> Result<Self> {
        let (code, descriptor) = (file.code(method).map(tightened), MethodType(file.pool().utf8(method.descriptor)));
        let receiver = (!method.flags.contains(MethodFlags::STATIC)).then_some(Kind::Reference);
        let arguments = descriptor.parameter_slots() + usize::from(receiver.is_some());
        let declared = code.map_or(0, |code| code.max_locals.into()).max(arguments);
        let entries = code.is_some_and(has_monitor_instruction).then_some(declared as Register);
        let locals = declared + usize::from(entries.is_some());
        // Beyond the operand stack is room for a linked call's extra argument, and for `swap`.
        let registers = locals + 1 + code.map_or(1, |code| usize::from(code.max_stack)) + 2;
        if registers > usize::from(Register::MAX) {
            return Err(Error::FrameTooLarge);
        }
        let (mut state, mut register) = (State::new(registers), 0);
        for kind in receiver.into_iter().chain(descriptor.parameters().map(|parameter| parameter.kind())) {
            state.set(register, kind == Kind::Reference);
            register += kind.slots() as Register;
        }
        Ok(Translator {
            pool: file.pool(),
            synchronized: method.flags.contains(MethodFlags::SYNCHRONIZED),
            monitor: locals as Register,
            blocks: code.as_ref().map(Blocks::new).unwrap_or_default(),
            emitted: Vec::with_capacity(code.map_or(0, |code| code.bytes.len() / 2) + 4),
            maps: vec![],
            switches: vec![],
            stack: Vec::with_capacity(registers - locals),
            context: Context::default(),
            pc: 0,
            next: 0,
            block_start: 0,
            popped: 0,
            locals_changed: false,
            code,
            descriptor,
            entries,
            registers,
            state,
        })
    }

    pub fn run(mut self, file: &ClassFile, method: &MethodInfo, intrinsic: bool) -> Result<Translation> {
        if intrinsic {
            self.emit(Op::Intrinsic, [0; 3], 0);
        }
        if let Some(entries) = self.entries {
            self.emit(Op::Const, [entries, 0, 0], 0);
        }
        if is_object_constructor(file.name(), file.method_signature(method)) {
            self.emit(Op::RegisterFinalizer, [0; 3], 0);
        }
        if self.synchronized {
            let op = if method.flags.contains(MethodFlags::STATIC) { Op::Holder } else { Op::Move };
            self.emit(op, [self.monitor, 0, 0], 0);
            self.state.set(self.monitor, true);
            self.emit(Op::MonitorEnter, [self.monitor, 0, 0], 0);
        }
        let Some(code) = self.code else {
            let result = self.home(0);
            self.emit(Op::Native, [result, 0, 0], 0);
            self.state.set(result, self.descriptor.result().is_some_and(|result| result.kind() == Kind::Reference));
            self.leave(if self.descriptor.result().is_some() { Op::Return } else { Op::ReturnVoid }, result, 0);
            let end = self.emitted.len();
            return Ok(self.assemble(end));
        };
        let prologue = self.emitted.len();
        self.blocks.reach(self.context, 0, &self.state)?;
        while let Some(id) = self.blocks.next_pending() {
            self.block(id, code)?;
        }
        Ok(self.assemble(prologue))
    }

    fn block(&mut self, id: BlockId, code: Code<'a>) -> Result {
        let block = &self.blocks.all[id as usize];
        (self.context, self.next, self.state) = (block.context, block.pc, block.entry.clone());
        let first = self.home(0);
        self.stack.clear();
        self.stack.extend((first..first + self.state.depth).map(Source::Register));
        (self.block_start, self.popped, self.locals_changed) = (self.emitted.len(), 0, true);
        loop {
            self.pc = self.next;
            if std::mem::take(&mut self.locals_changed) && code.handlers().len() > 0 {
                self.reach_handlers(id, code)?;
            }
            let instruction = classfile::Instruction::decode(code.bytes, self.pc).map_err(|_| self.malformed())?;
            self.next = instruction.next_pc();
            if !self.instruction(&instruction)? {
                break;
            }
            self.forget_popped();
            if self.stack.len() > usize::from(code.max_stack) {
                return Err(self.malformed());
            }
            if self.blocks.is_leader(self.next) {
                self.flush();
                self.branch(Op::Goto, [0; 3], 0, self.next.into())?;
                break;
            }
        }
        self.blocks.all[id as usize].emitted = self.block_start..self.emitted.len();
        Ok(())
    }

    fn reach_handlers(&mut self, id: BlockId, code: Code<'a>) -> Result {
        let mut state = self.state.clone();
        (0..self.stack.len()).for_each(|slot| state.set(self.home(slot), false));
        state.set(self.home(0), true);
        state.depth = 1;
        let (pc, context) = (self.pc, self.context);
        let rows = code.handlers().filter(|row| row.covers(pc));
        let handlers = rows.map(|row| {
            // A handler that also covers the call of a subroutine lies outside that subroutine.
            let covers = |pc: Pc| code.handlers().any(|other| other.target == row.target && other.covers(pc));
            let mut context = context;
            while let Some(call) = self.blocks.call(context).filter(|call| covers(call.return_to - 1)) {
                context = call.caller;
            }
            Ok((row.catch_type, self.blocks.reach(context, row.target, &state)?))
        });
        self.blocks.all[id as usize].handlers = handlers.collect::<Result<_>>()?;
        Ok(())
    }

    pub fn malformed(&self) -> Error {
        Error::Malformed(self.pc)
    }

    /// The register of a slot of the operand stack.
    pub fn home(&self, slot: usize) -> Register {
        self.monitor + 1 + slot as Register
    }

    /// The instruction that follows, if nothing but this one leads to it.
    pub fn peek(&self) -> Option<classfile::Instruction<'a>> {
        classfile::Instruction::decode(self.code?.bytes, self.next).ok().filter(|_| !self.blocks.is_leader(self.next))
    }

    /// The last instruction of this block so far.
    pub fn last(&mut self) -> Option<&mut Instruction> {
        self.emitted[self.block_start..].last_mut().map(|emitted| &mut emitted.instruction)
    }

    pub fn emit(&mut self, op: Op, registers: [Register; 3], operand: u64) {
        let words = &self.state.references[..];
        if !self.maps.ends_with(words) {
            self.maps.extend_from_slice(words);
        }
        let position = Position { pc: self.pc, map: (self.maps.len() - words.len()) as u32 };
        self.emitted.push(Emitted { instruction: Instruction::new(op, registers, operand), position, target: None });
    }

    /// Copies a value to a register, as part of the previous instruction if that is a copy too.
    pub fn copy(&mut self, to: Register, source: Source) {
        let (op, from, operand) = match source {
            Source::Register(from) if from == to => return,
            Source::Upper => return self.state.set(to, false),
            Source::Register(from) => (Op::Move, from, 0),
            Source::Number(bits) => (Op::Const, 0, bits),
            Source::Null => (Op::Const, 0, 0),
        };
        match (self.last(), op) {
            (Some(last @ Instruction { op: Op::Move, .. }), Op::Move) => {
                (last.op, last.c, last.operand) = (Op::Move2, to, from.into())
            }
            (Some(last @ Instruction { op: Op::Move, .. }), _) => {
                (last.op, last.c, last.operand) = (Op::MoveConst, to, operand)
            }
            (Some(last @ Instruction { op: Op::Move2, .. }), Op::Move) => {
                last.op = Op::Move3;
                last.operand |= u64::from(to) << 16 | u64::from(from) << 32;
            }
            _ => self.emit(op, [to, from, 0], operand),
        }
        if op == Op::Move { self.state.copy(to, from) } else { self.state.set(to, source == Source::Null) }
    }

    /// Puts the value of a slot in the slot's own register.
    pub fn materialize(&mut self, slot: usize) {
        let (home, source) = (self.home(slot), self.stack[slot]);
        if source != Source::Upper {
            self.copy(home, source);
            self.stack[slot] = Source::Register(home);
        }
    }

    /// Materializes the whole stack, as the start of a block expects it.
    pub fn flush(&mut self) {
        (0..self.stack.len()).for_each(|slot| self.materialize(slot));
    }

    pub fn truncate(&mut self, depth: usize) {
        self.popped = self.popped.max(self.stack.len());
        self.stack.truncate(depth);
    }

    /// Drops the popped slots from the map. Until then they stay in it, for an instruction may collect before it reads.
    pub fn forget_popped(&mut self) {
        for slot in self.stack.len()..std::mem::take(&mut self.popped) {
            self.state.set(self.home(slot), false);
        }
    }

    /// The depth of the stack without its top `slots` slots.
    pub fn below(&self, slots: usize) -> Result<usize> {
        self.stack.len().checked_sub(slots).ok_or(self.malformed())
    }

    pub fn take(&mut self, kind: Kind) -> Result<Taken> {
        let slot = self.below(kind.slots())?;
        let taken = Taken { source: self.stack[slot], home: self.home(slot) };
        self.truncate(slot);
        Ok(taken)
    }

    /// A register that holds a value that was taken.
    pub fn in_register(&mut self, taken: Taken) -> Register {
        if let Source::Register(register) = taken.source {
            return register;
        }
        self.copy(taken.home, taken.source);
        taken.home
    }

    pub fn pop(&mut self, kind: Kind) -> Result<Register> {
        self.take(kind).map(|taken| self.in_register(taken))
    }

    pub fn push(&mut self, kind: Kind, source: Source) {
        self.stack.push(source);
        if kind.slots() == 2 {
            self.stack.push(Source::Upper);
        }
    }

    /// Checks that a local variable of this kind can be at `local`.
    pub fn check_local(&self, local: Register, kind: Kind) -> Result<Register> {
        if usize::from(local) + kind.slots() <= usize::from(self.monitor) { Ok(local) } else { Err(self.malformed()) }
    }

    /// Saves the values on the stack that are still in a local variable, before it is written.
    pub fn release_local(&mut self, local: Register, kind: Kind) {
        for slot in 0..self.stack.len() {
            if matches!(self.stack[slot], Source::Register(from) if (local..local + kind.slots() as Register).contains(&from))
            {
                self.materialize(slot);
            }
        }
    }

    pub fn wrote_local(&mut self, local: Register, kind: Kind) {
        if kind.slots() == 2 {
            self.state.set(local + 1, false);
        }
        self.locals_changed = true;
    }

    /// Emits an instruction that gives a value: straight into a local variable, if the next bytecode stores it there.
    pub fn produce(&mut self, kind: Kind, op: Op, [b, c]: [Register; 2], operand: u64) -> Result {
        if let Some(store @ classfile::Instruction { operand: Operand::Local(local), .. }) = self.peek()
            && store.opcode.is_store()
        {
            self.release_local(self.check_local(local, kind)?, kind);
            self.emit(op, [local, b, c], operand);
            self.state.set(local, kind == Kind::Reference);
            self.wrote_local(local, kind);
            self.next = store.next_pc();
        } else {
            let home = self.home(self.stack.len());
            self.emit(op, [home, b, c], operand);
            self.forget_popped();
            self.state.set(home, kind == Kind::Reference);
            self.push(kind, Source::Register(home));
        }
        Ok(())
    }

    /// Emits a return, after leaving the method's monitor.
    pub fn leave(&mut self, op: Op, result: Register, operand: u64) {
        if let Some(entries) = self.entries {
            self.emit(Op::CheckExited, [entries, 0, 0], 0);
        }
        if self.synchronized {
            self.emit(Op::MonitorExit, [self.monitor, 0, 0], 0);
        }
        self.emit(op, [result, 0, 0], operand);
    }
}
