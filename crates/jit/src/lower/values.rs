//! Where each value is: in a machine register, in its word of the frame, or both.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::Lowering;
use crate::graph::{Graph, Op, StateId, Type, Value};

/// Accesses that cannot fault.
pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// A way to hold a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    Plain,
    /// The address of a reference's object.
    Address,
    /// The same, of an object that is certain to be young.
    Young,
}

#[derive(Clone)]
pub struct Whereabouts {
    pub held: HashMap<(Value, Form), ir::Value>,
    /// The values that are in their words.
    pub saved: FixedBitSet,
    /// The last exit, which later guards with its state share.
    pub exit: Option<(StateId, ir::Block)>,
}

impl Whereabouts {
    pub fn new(graph: &Graph) -> Whereabouts {
        Whereabouts { held: HashMap::new(), saved: FixedBitSet::with_capacity(graph.nodes.len()), exit: None }
    }
}

pub fn machine_type(kind: Type) -> ir::Type {
    match kind {
        Type::Int | Type::Ref => types::I32,
        Type::Float => types::F32,
        Type::Double => types::F64,
        Type::Long | Type::Bits | Type::Void => types::I64,
    }
}

impl Lowering<'_, '_> {
    /// The same bits as another type: cut short, or filled with zeros.
    pub(super) fn convert(&mut self, mut value: ir::Value, to: ir::Type) -> ir::Value {
        let from = self.cursor.func.dfg.value_type(value);
        if let (types::I64, Some(&wide)) = (to, self.widened.get(&value)) {
            return wide;
        }
        if from != to && from.is_float() {
            value = self.cursor.ins().bitcast(from.as_int(), MemFlagsData::new(), value);
        }
        if from.bits() < to.bits() {
            value = self.cursor.ins().uextend(to.as_int(), value);
        } else if from.bits() > to.bits() {
            value = self.cursor.ins().ireduce(to.as_int(), value);
        }
        if from != to && to.is_float() { self.cursor.ins().bitcast(to, MemFlagsData::new(), value) } else { value }
    }

    /// A value in a machine register, as `kind`.
    pub(super) fn get(&mut self, value: Value, kind: Type) -> ir::Value {
        let to = machine_type(kind);
        let own = match (self.graph[value].op, self.now.held.get(&(value, Form::Plain))) {
            (Op::Number(bits), _) => match to {
                types::F32 => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
                types::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
                types::I32 => self.cursor.ins().iconst(to, i64::from(bits as u32)),
                _ => self.cursor.ins().iconst(to, bits as i64),
            },
            (_, Some(&held)) => held,
            (Op::Object(index), None) => {
                let (_, root) = self.root(index);
                let root = self.word(std::ptr::from_ref(root).expose_provenance());
                let loaded = self.cursor.ins().load(types::I32, TRUSTED, root, 0);
                self.define(value, loaded)
            }
            (_, None) => {
                assert!(self.now.saved.contains(value.index()), "{value:?} is nowhere");
                let (own, offset) = (machine_type(self.graph[value].kind), 8 * i32::from(self.homes[&value]));
                let loaded = self.cursor.ins().stack_load(types::I64, own, self.frame, offset);
                self.define(value, loaded)
            }
        };
        self.convert(own, to)
    }

    /// A value as its own type.
    pub(super) fn get_plain(&mut self, value: Value) -> ir::Value {
        self.get(value, self.graph[value].kind)
    }

    /// The address that a reference or a `long` stands for.
    pub(super) fn address(&mut self, value: Value) -> ir::Value {
        if self.graph[value].kind != Type::Ref {
            return self.get(value, Type::Long);
        }
        self.now.held.get(&(value, Form::Address)).copied().unwrap_or_else(|| {
            let wide = self.get(value, Type::Long);
            // Cranelift would do a shift again at each access, where the index needs the processor's scaling.
            let address = self.cursor.ins().rotl_imm_u(wide, 3);
            *self.now.held.entry((value, Form::Address)).or_insert(address)
        })
    }

    pub(super) fn define(&mut self, value: Value, held: ir::Value) -> ir::Value {
        self.now.held.insert((value, Form::Plain), held);
        held
    }

    pub(super) fn new_word(&mut self) -> u16 {
        self.words += 1;
        self.words - 1
    }

    pub(super) fn put_in_word(&mut self, value: Value, word: u16) {
        let held = self.get_plain(value);
        self.cursor.ins().stack_store(types::I64, held, self.frame, 8 * i32::from(word));
    }

    /// Puts a value in its own word, unless it is there.
    pub(super) fn save(&mut self, value: Value) {
        if !self.now.saved.contains(value.index()) {
            let home = self.homes.get(&value).copied().unwrap_or_else(|| self.new_word());
            self.homes.insert(value, home);
            self.put_in_word(value, home);
            self.now.saved.insert(value.index());
        }
    }
}
