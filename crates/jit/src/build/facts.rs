//! What is known of values where a block dominates: conditions, classes, and computations that have been made.

use cranelift_codegen::ir::condcodes::IntCC;
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use tenon_classfile::descriptor::FieldType;
use tenon_vm::ClassRef;

use super::Builder;
use crate::flow::BlockId;
use crate::graph::{Access, Condition, Inputs, Op, Test, Type, Value, class_by_id};

/// The class of a reference, unless that is null.
#[derive(Clone, Copy, PartialEq)]
pub struct Bound {
    pub class: ClassRef,
    /// It is that class, and not a subtype.
    pub is_exact: bool,
}

/// Whether the verifier makes sure of a value that is declared to have this class.
fn is_verified(class: ClassRef) -> bool {
    !class.is_interface() && class.component_class.is_none_or(is_verified)
}

type From<T> = SmallVec<[(BlockId, T); 1]>;

#[derive(Default)]
pub struct Facts {
    /// For each block but the first, its dominator, which is older.
    dominators: Vec<BlockId>,
    computed: HashMap<(Op, Type, Inputs), From<Value>>,
    conditions: HashMap<Condition, From<()>>,
    bounds: HashMap<Value, From<Bound>>,
    /// The constant arrays whose elements are `@Stable`.
    pub stable: HashSet<Value>,
}

impl Facts {
    fn above(&self, block: BlockId) -> BlockId {
        self.dominators[block - 1]
    }

    fn dominates(&self, above: BlockId, mut block: BlockId) -> bool {
        while block > above {
            block = self.above(block);
        }
        block == above
    }

    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if a > b { a = self.above(a) } else { b = self.above(b) }
        }
        a
    }

    /// The entries that hold in `block`, the latest first.
    fn within<'a, T: Copy>(&'a self, entries: Option<&'a From<T>>, block: BlockId) -> impl Iterator<Item = T> + 'a {
        entries.into_iter().flatten().rev().filter(move |(from, _)| self.dominates(*from, block)).map(|&(_, fact)| fact)
    }

    pub fn holds_in(&self, condition: Condition, block: BlockId) -> bool {
        self.within(self.conditions.get(&condition), block).next().is_some()
    }
}

impl Builder<'_, '_> {
    pub(super) fn new_block(&mut self, dominator: BlockId, frequency: f32) -> BlockId {
        self.facts.dominators.push(dominator);
        self.graph.new_block(frequency)
    }

    /// The value of an operation that has no effect, which is computed unless it has been.
    pub(super) fn pure(&mut self, op: Op, kind: Type, inputs: &[Value]) -> Value {
        let (key, block) = ((op, kind, Inputs::from(inputs)), self.path.block);
        let computed = self.facts.within(self.facts.computed.get(&key), block).next();
        computed.or_else(|| self.graph.fold(op, kind, inputs)).unwrap_or_else(|| {
            let value = self.append(op, kind, inputs);
            self.facts.computed.entry(key).or_default().push((block, value));
            value
        })
    }

    /// One of two values, by a condition.
    pub(super) fn select(&mut self, condition: Condition, kind: Type, [yes, no]: [Value; 2]) -> Value {
        let condition @ Condition { test, values: [left, right] } = self.graph.plainest(condition);
        match self.decide(condition) {
            Some(holds) => [no, yes][usize::from(holds)],
            None => self.pure(Op::Select(test), kind, &[left, right, yes, no]),
        }
    }

    /// 1 if a condition holds, and else 0.
    pub(super) fn truth(&mut self, condition: Condition) -> Value {
        let one = self.graph.int(1);
        self.select(condition, Type::Int, [one, Value::ZERO])
    }

    pub(super) fn bound_in(&self, value: Value, block: BlockId) -> Option<Bound> {
        let exact = self.graph.exact_class(value).map(|class| Bound { class, is_exact: true });
        exact.or_else(|| self.facts.within(self.facts.bounds.get(&value), block).next())
    }

    pub(super) fn bound(&self, value: Value) -> Option<Bound> {
        self.bound_in(value, self.path.block)
    }

    pub(super) fn is_set_in(&self, value: Value, block: BlockId) -> bool {
        self.graph.exact_class(value).is_some() || self.facts.holds_in(Condition::is_set(value), block)
    }

    /// Whether a condition holds here, if that is known.
    pub(super) fn decide(&self, condition: Condition) -> Option<bool> {
        let holds = |condition| self.facts.holds_in(condition, self.path.block);
        let known = || [true, false].into_iter().find(|&it| holds(if it { condition } else { condition.negated() }));
        self.graph.decide(condition).or_else(known).or_else(|| {
            let Condition { test: Test::Instance { class, is, null, .. }, values: [value, _] } = condition else {
                return None;
            };
            let (class, bound) = (class_by_id(class), self.bound(value)?);
            let is_plain = |class: ClassRef| !class.is_interface() && !class.is_array();
            let is_apart = bound.is_exact || is_plain(class) && is_plain(bound.class) && !class.is_subtype(bound.class);
            let answer = bound.class.is_subtype(class);
            let null_agrees = null.is_none_or(|null| null == answer) || self.is_set_in(value, self.path.block);
            ((answer || is_apart) && null_agrees).then_some(answer == is)
        })
    }

    /// Notes that a condition holds from here on.
    pub(super) fn assume(&mut self, condition: Condition) {
        self.facts.conditions.entry(condition).or_default().push((self.path.block, ()));
        let Condition { test, values: [left, right] } = condition;
        match test {
            Test::Instance { class, is: true, null, .. } => {
                self.assume_bound(left, Bound { class: class_by_id(class), is_exact: false });
                if null == Some(false) {
                    self.assume(Condition::is_set(left));
                }
            }
            Test::Int(IntCC::Equal) if self.graph[left].op == Op::Load(Access::CLASS) => {
                if let Some(id) = self.graph.as_number(right) {
                    self.assume_bound(
                        self.graph[left].inputs[0],
                        Bound { class: class_by_id(id as u32), is_exact: true },
                    );
                }
            }
            // An index that is within its array.
            Test::Int(IntCC::UnsignedLessThan) if self.graph.range(right).0 >= 0 => {
                self.assume(Condition::int(IntCC::SignedLessThan, left, right));
                self.assume(Condition::int(IntCC::SignedGreaterThanOrEqual, left, Value::ZERO));
            }
            _ => {}
        }
    }

    pub(super) fn assume_bound(&mut self, value: Value, new: Bound) {
        let new = Bound { is_exact: new.is_exact || new.class.is_leaf(), ..new };
        let says_more = |old: Bound| {
            let is_known = old.is_exact || old.class.is_subtype(new.class) && !new.is_exact;
            // A class serves better than an interface.
            !is_known && (!new.class.is_interface() || old.class.is_interface() || old.class.depth() == 0)
        };
        if !self.graph[value].is_constant() && self.bound(value).is_none_or(says_more) {
            self.facts.bounds.entry(value).or_default().push((self.path.block, new));
        }
    }

    /// Notes that a reference is declared to be of a class.
    pub(super) fn assume_class(&mut self, value: Value, class: ClassRef) {
        if is_verified(class) {
            self.assume_bound(value, Bound { class, is_exact: false });
        }
    }

    /// Notes that a descriptor of `from` gives a value its type.
    pub(super) fn declare(&mut self, value: Value, declared: FieldType<'_>, from: ClassRef) {
        if let Some(class) = self.vm.loaded_class(from, declared) {
            self.assume_class(value, class);
        }
    }
}
