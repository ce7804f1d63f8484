//! Loads, stores with the collector's barrier, and allocation.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use tenon_heap::{ARRAY_BASE, LENGTH, array_size, cards};
use tenon_vm::ClassRef;
use tenon_vm::compiled::runtime::{self, Routine};

use super::Lowering;
use super::values::{Form, TRUSTED, machine_type};
use crate::graph::{Access, Place, Type, Value};

/// Accesses that may be unaligned.
pub const LOOSE: MemFlagsData = MemFlagsData::new().with_notrap();
/// No larger object is made in the old generation.
const ALWAYS_YOUNG: usize = 4096;

/// The integer type that has a value with this letter in memory.
fn stored_type(letter: u8) -> ir::Type {
    ir::Type::int(8 << Access::element(letter).shift).expect("it has 8 to 64 bits")
}

impl Lowering<'_, '_> {
    pub(super) fn indexed(&mut self, base: ir::Value, index: ir::Value, shift: u8) -> ir::Value {
        let index = self.convert(index, types::I64);
        let distance = if shift == 0 { index } else { self.cursor.ins().ishl_imm_u(index, i64::from(shift)) };
        self.cursor.ins().iadd(base, distance)
    }

    /// The address of a base and perhaps an index, short of the access's offset.
    pub(super) fn locate(&mut self, access: Access, inputs: &[Value]) -> ir::Value {
        let base = self.address(inputs[0]);
        inputs.get(1).map_or(base, |&index| {
            let index = self.get(index, if access.place == Place::Any { Type::Long } else { Type::Int });
            self.indexed(base, index, access.shift)
        })
    }

    pub(super) fn load(&mut self, access: Access, inputs: &[Value]) -> ir::Value {
        let address = self.locate(access, inputs);
        self.load_at(access, address)
    }

    pub(super) fn load_at(&mut self, access: Access, address: ir::Value) -> ir::Value {
        let (offset, to) = (access.offset as i32, machine_type(Type::of(access.letter)));
        if access.is_volatile {
            let address = self.cursor.ins().iadd_imm_u(address, i64::from(offset));
            let bits = self.cursor.ins().atomic_load(stored_type(access.letter), TRUSTED, address);
            return if b"BS".contains(&access.letter) {
                self.cursor.ins().sextend(to, bits)
            } else {
                self.convert(bits, to)
            };
        }
        let instructions = self.cursor.ins();
        match access.letter {
            b'L' => {
                let wide = instructions.uload32(LOOSE, address, offset);
                let reference = self.convert(wide, to);
                self.widened.insert(reference, wide);
                reference
            }
            b'Z' => instructions.uload8(to, LOOSE, address, offset),
            b'B' => instructions.sload8(to, LOOSE, address, offset),
            b'C' => instructions.uload16(to, LOOSE, address, offset),
            b'S' => instructions.sload16(to, LOOSE, address, offset),
            _ => instructions.load(to, LOOSE, address, offset),
        }
    }

    pub(super) fn store(&mut self, access: Access, value: Value, inputs: &[Value]) {
        let (bits, address) = (self.get(value, Type::of(access.letter)), self.locate(access, inputs));
        let (offset, stored) = (access.offset as i32, stored_type(access.letter));
        if access.is_volatile {
            let (address, bits) =
                (self.cursor.ins().iadd_imm_u(address, i64::from(offset)), self.convert(bits, stored));
            self.cursor.ins().atomic_rmw(stored, TRUSTED, AtomicRmwOp::Xchg, address, bits);
        } else {
            let bits = if stored.bits() < 32 { self.convert(bits, stored) } else { bits };
            self.cursor.ins().store(LOOSE, bits, address, offset);
        }
        self.remember(access, value, inputs[0], address);
    }

    /// The write barrier, after `value` has been stored at `address` and the access's offset.
    fn remember(&mut self, access: Access, value: Value, base: Value, mut address: ir::Value) {
        if access.letter != b'L' || value == Value::ZERO || self.now.held.contains_key(&(base, Form::Young)) {
            return;
        }
        // The collector looks at all the fields of an instance that has any part on a marked card.
        if !matches!(access.place, Place::Field { .. }) {
            address = self.cursor.ins().iadd_imm_u(address, i64::from(access.offset));
        }
        let (table, number) = (self.word(cards::table()), self.cursor.ins().ushr_imm_u(address, cards::SHIFT as i64));
        let (card, one) = (self.cursor.ins().iadd(table, number), self.cursor.ins().iconst(types::I8, 1));
        self.cursor.ins().store(TRUSTED, one, card, 0);
    }

    pub(super) fn atomic(&mut self, access: Access, operation: Option<AtomicRmwOp>, inputs: &[Value]) -> ir::Value {
        let kind = Type::of(access.letter);
        let (address, operand) = (self.locate(access, &inputs[..2]), self.get(inputs[2], kind));
        let old = match operation {
            Some(operation) => self.cursor.ins().atomic_rmw(machine_type(kind), TRUSTED, operation, address, operand),
            None => {
                let expected = self.get(inputs[3], kind);
                self.cursor.ins().atomic_cas(TRUSTED, address, expected, operand)
            }
        };
        self.remember(access, inputs[2], inputs[0], address);
        old
    }

    /// Takes memory from the thread's buffer. If the heap has none without a collection, the interpreter makes the object.
    pub(super) fn allocate(&mut self, value: Value, class: ClassRef) -> ir::Value {
        let (node, shift) = (&self.graph[value], class.element_size().map_or(0, usize::trailing_zeros));
        let length = node.inputs.first().map(|&length| self.get(length, Type::Int));
        let known = match node.inputs.first() {
            Some(&length) => self.graph.as_int(length).map(|length| array_size(length as u32, shift)),
            None => Some(class.layout().instance_size() as usize),
        };
        let size = match (known, length) {
            (None, Some(length)) => {
                let header = self.word(ARRAY_BASE + 7);
                let end = self.indexed(header, length, shift as u8);
                self.cursor.ins().band_imm_s(end, -8)
            }
            _ => self.word(known.unwrap_or_default()),
        };
        let exit = self.exit_block(node.state.expect("an allocation has a state"));
        let [slow, done] = [true, false].map(|is_cold| self.new_block(is_cold));
        let thread = self.thread();
        let [top, end] = [runtime::BUFFER_TOP, runtime::BUFFER_END]
            .map(|at| self.cursor.ins().load(types::I64, TRUSTED, thread, at as i32));
        let next = self.cursor.ins().iadd(top, size);
        let is_full = self.cursor.ins().icmp(IntCC::UnsignedGreaterThan, next, end);
        self.leave_if(is_full, slow);
        self.cursor.ins().store(TRUSTED, next, thread, runtime::BUFFER_TOP as i32);
        self.cursor.ins().jump(done, &[BlockArg::Value(top)]);

        self.cursor.goto_bottom(slow);
        let (refill, size) = (self.word(Routine::Refill.address()), known.map_or(size, |size| self.word(size)));
        self.call(CallConv::PreserveAll, refill, &[size], None);
        let taken = self.thread_word(runtime::RESULT, types::I64);
        self.cursor.ins().brif(taken, done, &[BlockArg::Value(taken)], exit, &[]);

        self.cursor.goto_bottom(done);
        let address = self.cursor.func.dfg.append_block_param(done, types::I64);
        let id = self.cursor.ins().iconst(types::I32, i64::from(class.id().0));
        self.cursor.ins().store(TRUSTED, id, address, 0);
        length.inspect(|&length| _ = self.cursor.ins().store(TRUSTED, length, address, LENGTH as i32));
        self.now.held.insert((value, Form::Address), address);
        self.now.held.extend(known.filter(|&size| size <= ALWAYS_YOUNG).map(|_| ((value, Form::Young), address)));
        let reference = self.cursor.ins().ushr_imm_u(address, 3);
        self.convert(reference, types::I32)
    }
}
