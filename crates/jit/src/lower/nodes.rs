//! The code for each kind of node.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, Opcode, types};
use cranelift_codegen::isa::CallConv;
use fixedbitset::FixedBitSet;
use tenon_vm::compiled::SiteKind;
use tenon_vm::compiled::runtime::{self, REGISTER_SLOTS, Routine};

use super::conditions::Question;
use super::liveness::members;
use super::values::{TRUSTED, machine_type};
use super::{JAVA, Lowering};
use crate::graph::{Node, Op, Type, Value, class_by_id};

impl Lowering<'_, '_> {
    pub(super) fn node(&mut self, value: Value, live_after_calls: &mut Vec<FixedBitSet>) {
        let node @ Node { op, kind, inputs, .. } = &self.graph[value];
        let (kind, to) = (*kind, machine_type(*kind));
        let result = match *op {
            Op::Parameter(slot) => self.parameter(slot.into(), to),
            Op::Thread => self.thread(),
            Op::Unary(Opcode::Bitcast, from) => {
                let input = self.get(inputs[0], from);
                self.convert(input, to)
            }
            Op::Unary(opcode, from) => {
                let input = self.get(inputs[0], from);
                let (instruction, dfg) = self.cursor.ins().Unary(opcode, to, input);
                dfg.first_result(instruction)
            }
            Op::Narrow(letter) => self.narrow(inputs[0], letter),
            Op::Binary(opcode) => self.binary(opcode, kind, inputs[0], inputs[1]),
            Op::MultiplyAdd => {
                let [x, y, z] = [0, 1, 2].map(|index| self.get(inputs[index], kind));
                self.cursor.ins().fma(x, y, z)
            }
            Op::Select(_) => self.select(node.condition().expect("it selects"), [inputs[2], inputs[3]], kind),
            Op::Load(access) => self.load(access, inputs),
            Op::Store(access) => return self.store(access, inputs[0], &inputs[1..]),
            Op::Atomic(access, operation) => self.atomic(access, operation, inputs),
            Op::Fence(is_full) => return self.fence(is_full),
            Op::Guard(_) | Op::Poll | Op::CheckStack => return self.guard(node),
            Op::New(class) => self.allocate(value, class_by_id(class)),
            Op::NewMultiArray(class) => {
                self.pass_in_memory(inputs, 0);
                let arguments =
                    [std::ptr::from_ref(class_by_id(class)).expose_provenance(), inputs.len()].map(|it| self.word(it));
                self.call_routine(Routine::NewMultiArray, &arguments, to)
            }
            Op::Call(routine) => self.java_call(node, routine, &live_after_calls.pop().expect("each call has its set")),
            Op::Routine(routine, _) => {
                let kind = if matches!(kind, Type::Float | Type::Double) { Some(kind) } else { None };
                let arguments: Vec<_> =
                    inputs.iter().map(|&it| self.get(it, kind.unwrap_or(self.graph[it].kind))).collect();
                self.call_routine(routine, &arguments, to)
            }
            Op::Intrinsic(code, _) => {
                self.pass_in_memory(inputs, 0);
                let code = self.word(code);
                self.call_routine(Routine::Intrinsic, &[code], to)
            }
            Op::Vectors(index) => {
                let Some(reduced) = self.vector_loop(&self.graph.vector_loops[index], inputs, kind) else { return };
                reduced
            }
            Op::IntrinsicResult => self.thread_word(runtime::RESULT, to),
            Op::Number(_) | Op::Object(_) | Op::Phi | Op::LoopEntry(..) => unreachable!("{op:?} has no code"),
        };
        self.define(value, result);
    }

    pub(super) fn thread_word(&mut self, offset: usize, kind: ir::Type) -> ir::Value {
        let thread = self.thread();
        self.cursor.ins().load(kind, TRUSTED, thread, offset as i32)
    }

    /// A word of the thread's that other threads write.
    fn shared_word(&mut self, offset: usize) -> ir::Value {
        let thread = self.thread();
        let address = self.cursor.ins().iadd_imm_u(thread, offset as i64);
        self.cursor.ins().atomic_load(types::I64, TRUSTED, address)
    }

    fn parameter(&mut self, slot: usize, to: ir::Type) -> ir::Value {
        match self.parameters.get(1 + slot) {
            _ if self.graph.is_loop => self.cursor.ins().load(to, TRUSTED, self.parameters[0], 8 * slot as i32),
            Some(&register) => self.convert(register, to),
            None => self.thread_word(runtime::ARGUMENTS + 8 * slot, to),
        }
    }

    fn narrow(&mut self, value: Value, letter: u8) -> ir::Value {
        let value = self.get(value, Type::Int);
        if letter == b'Z' {
            return self.cursor.ins().band_imm_u(value, 1);
        }
        let part = self.convert(value, if letter == b'B' { types::I8 } else { types::I16 });
        if letter == b'C' { self.convert(part, types::I32) } else { self.cursor.ins().sextend(types::I32, part) }
    }

    fn binary(&mut self, opcode: Opcode, kind: Type, left: Value, right: Value) -> ir::Value {
        use Opcode::{Ishl, Rotl, Rotr, Sdiv, Srem, Sshr, Ushr};
        let second = if matches!(opcode, Ishl | Sshr | Ushr | Rotl | Rotr) { Type::Int } else { kind };
        let (x, y, to) = (self.get(left, kind), self.get(right, second), machine_type(kind));
        let constant = self.graph.as_int(right);
        self.tables.divides_by_constant |= matches!(opcode, Sdiv | Srem) && constant.is_some();
        if opcode == Sdiv && constant.is_none_or(|divisor| divisor == -1) {
            // The processor faults on the least number divided by -1.
            let (negates, one) = (self.cursor.ins().icmp_imm_s(IntCC::Equal, y, -1), self.cursor.ins().iconst(to, 1));
            let negated = self.cursor.ins().ineg(x);
            let [x, y] =
                [(negated, x), (one, y)].map(|(special, usual)| self.cursor.ins().select(negates, special, usual));
            return self.cursor.ins().sdiv(x, y);
        }
        self.combine(opcode, x, y)
    }

    /// An instruction whose result has the type of its first operand.
    pub(super) fn combine(&mut self, opcode: Opcode, x: ir::Value, y: ir::Value) -> ir::Value {
        let to = self.cursor.func.dfg.value_type(x);
        let (instruction, dfg) = self.cursor.ins().Binary(opcode, to, x, y);
        dfg.first_result(instruction)
    }

    /// Cranelift moves no access across an atomic one, and a locked addition is quicker than `mfence`.
    fn fence(&mut self, is_full: bool) {
        if !is_full {
            self.shared_word(runtime::POLL);
            return;
        }
        let (thread, zero) = (self.thread(), self.word(0));
        let address = self.cursor.ins().iadd_imm_u(thread, runtime::RESULT as i64);
        self.cursor.ins().atomic_rmw(types::I64, TRUSTED, AtomicRmwOp::Add, address, zero);
    }

    fn guard(&mut self, node: &Node) {
        let question = match node.condition() {
            Some(condition) => self.question(condition),
            None if node.op == Op::Poll => Question::Flag(self.shared_word(runtime::POLL)),
            None => {
                let (limit, here) = (
                    self.thread_word(runtime::STACK_LIMIT, types::I64),
                    self.cursor.ins().get_stack_pointer(types::I64),
                );
                Question::Flag(self.cursor.ins().icmp(IntCC::UnsignedGreaterThan, here, limit))
            }
        };
        let (exit, rest) = (self.exit_block(node.state.expect("a guard has a state")), self.new_block(false));
        self.branch(question, [rest, exit]);
        self.cursor.goto_bottom(rest);
    }

    pub(super) fn call_routine(&mut self, routine: Routine, arguments: &[ir::Value], result: ir::Type) -> ir::Value {
        let (arguments, address) = ([&[self.thread()], arguments].concat(), self.word(routine.address()));
        self.call(CallConv::SystemV, address, &arguments, Some(result)).expect("it has a result")
    }

    fn pass_in_memory(&mut self, slots: &[Value], first: usize) {
        for (slot, &value) in slots.iter().enumerate().skip(first) {
            let (value, thread) = (self.get_plain(value), self.thread());
            self.cursor.ins().store(TRUSTED, value, thread, (runtime::ARGUMENTS + 8 * slot) as i32);
        }
    }

    fn java_call(&mut self, node: &Node, routine: Option<Routine>, live: &FixedBitSet) -> ir::Value {
        members(live).for_each(|value| self.save(value));
        self.pass_in_memory(&node.inputs[1..], REGISTER_SLOTS);
        let arguments: Vec<_> =
            node.inputs.iter().take(1 + REGISTER_SLOTS).map(|&input| self.get(input, Type::Bits)).collect();
        let address = match routine {
            Some(routine) => self.word(routine.address()),
            None => self.cursor.ins().load(types::I64, TRUSTED, arguments[0], runtime::MACHINE_ENTRY as i32),
        };
        let references = members(live).filter(|&value| self.graph[value].kind == Type::Ref).collect();
        self.site(SiteKind::Call(node.inputs.len() as u16 - 1), node.state.expect("a call has a state"), references);
        let result = self.call(JAVA, address, &arguments, Some(types::I64)).expect("it has a result");
        self.cursor.set_srcloc(ir::SourceLoc::default());
        self.now.held.clear();
        self.now.exit = None;
        self.convert(result, machine_type(node.kind))
    }
}
