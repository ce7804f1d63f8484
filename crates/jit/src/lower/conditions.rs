//! Conditions, which are computed where they are branched on.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, types};
use tenon_vm::compiled::runtime::{self, Routine};

use super::Lowering;
use super::values::{TRUSTED, machine_type};
use crate::graph::{Condition, Test, Type, Value, class_by_id};

/// A condition whose values are in machine registers.
#[derive(Clone, Copy)]
pub enum Question {
    /// Whether this is not 0.
    Flag(ir::Value),
    /// A [`Test::Instance`] of a reference, which has this address.
    Instance(Test, ir::Value, ir::Value),
}

impl Lowering<'_, '_> {
    pub(super) fn question(&mut self, Condition { test, values }: Condition) -> Question {
        let mut get = |kind| values.map(|value| self.get(value, kind));
        Question::Flag(match test {
            Test::Int(code) | Test::Long(code) => {
                let [left, right] = get(if let Test::Int(_) = test { Type::Int } else { Type::Long });
                self.cursor.ins().icmp(code, left, right)
            }
            Test::Float(code) | Test::Double(code) => {
                let [left, right] = get(if let Test::Float(_) = test { Type::Float } else { Type::Double });
                self.cursor.ins().fcmp(code, left, right)
            }
            Test::Instance { .. } => {
                return Question::Instance(test, self.get(values[0], Type::Ref), self.address(values[0]));
            }
        })
    }

    /// Goes to `target` if `flag` is set, and else goes on in a new block.
    pub(super) fn leave_if(&mut self, flag: ir::Value, target: ir::Block) {
        let rest = self.new_block(false);
        self.cursor.ins().brif(flag, target, &[], rest, &[]);
        self.cursor.goto_bottom(rest);
    }

    pub(super) fn branch(&mut self, question: Question, [yes, no]: [ir::Block; 2]) {
        let (flag, [yes, no]) = match question {
            Question::Instance(Test::Instance { class, is, null, likely }, object, address) => {
                let side = |is_instance: bool| if is_instance == is { yes } else { no };
                if let Some(answer) = null {
                    let is_null = self.cursor.ins().icmp_imm_u(IntCC::Equal, object, 0);
                    self.leave_if(is_null, side(answer));
                }
                (self.is_instance(object, address, class, likely, side), [side(true), side(false)])
            }
            Question::Flag(flag) | Question::Instance(_, flag, _) => (flag, [yes, no]),
        };
        self.cursor.ins().brif(flag, yes, &[], no, &[]);
    }

    /// Whether an object is an instance of a class, unless it has the `likely` class, which goes to its `side` at once.
    fn is_instance(
        &mut self,
        object: ir::Value,
        address: ir::Value,
        class: u32,
        likely: Option<u32>,
        side: impl Fn(bool) -> ir::Block,
    ) -> ir::Value {
        let (id, class) = (self.cursor.ins().load(types::I32, TRUSTED, address, 0), class_by_id(class));
        if let Some(likely) = likely {
            let is_likely = self.cursor.ins().icmp_imm_u(IntCC::Equal, id, i64::from(likely));
            if class.is_leaf() {
                return is_likely;
            }
            self.leave_if(is_likely, side(class_by_id(likely).is_subtype(class)));
        }
        let table = self.word(runtime::class_table());
        let slot = self.indexed(table, id, 3);
        let (own, wanted) = (self.cursor.ins().load(types::I64, TRUSTED, slot, 0), i64::from(class.id().0));
        if let Some(entry) = runtime::display_entry(class) {
            let ancestor = self.cursor.ins().load(types::I32, TRUSTED, own, entry as i32);
            return self.cursor.ins().icmp_imm_u(IntCC::Equal, ancestor, wanted);
        }
        let kept = self.cursor.ins().load(types::I32, TRUSTED, own, runtime::answer_entry(class) as i32);
        for answer in [true, false] {
            let (is_kept, rest) = (
                self.cursor.ins().icmp_imm_u(IntCC::Equal, kept, 2 * wanted + i64::from(answer)),
                self.new_block(!answer),
            );
            self.cursor.ins().brif(is_kept, side(answer), &[], rest, &[]);
            self.cursor.goto_bottom(rest);
        }
        let class = self.word(std::ptr::from_ref(class).expose_provenance());
        self.call_routine(Routine::IsInstance, &[object, class], types::I32)
    }

    pub(super) fn select(&mut self, condition: Condition, choices: [Value; 2], kind: Type) -> ir::Value {
        let is_truth = choices.map(|choice| self.graph.as_number(choice)) == [Some(1), Some(0)] && kind == Type::Int;
        let [yes, no] = choices.map(|choice| self.get(choice, kind));
        match self.question(condition) {
            Question::Flag(flag) if is_truth => self.cursor.ins().uextend(types::I32, flag),
            Question::Flag(flag) => self.cursor.ins().select(flag, yes, no),
            question => {
                let (sides, rest) = ([(); 2].map(|()| self.new_block(false)), self.new_block(false));
                self.branch(question, sides);
                for (side, choice) in sides.into_iter().zip([yes, no]) {
                    self.cursor.goto_bottom(side);
                    self.cursor.ins().jump(rest, &[BlockArg::Value(choice)]);
                }
                self.cursor.goto_bottom(rest);
                self.cursor.func.dfg.append_block_param(rest, machine_type(kind))
            }
        }
    }
}
