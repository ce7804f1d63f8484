//! Holds back the code behind a test for an enum's constant, until some code hands that constant out.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tenon_classfile::{FieldFlags, Instruction, Opcode, Operand, Pc};
use tenon_link::ClassId;

use super::{NodeId, Search};
use crate::body::{Code, Traits, arms};
use crate::eval::{Action, Level, is_equals};
use crate::program::{FieldId, MethodId, Program};

/// The constant for each key of a `switch`.
type Keys = HashMap<i32, FieldId>;

/// What a method does only for constants that nothing hands out yet.
struct Held {
    node: NodeId,
    method: MethodId,
    actions: Vec<Action>,
}

/// The enums whose constants may come from anywhere.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Openness {
    #[default]
    None,
    /// The application's own, which a framework fills in by reflection.
    Own,
    All,
}

#[derive(Default)]
pub(super) struct Cases {
    /// The constants that code hands out: one of an enum's, or all.
    supplied: HashSet<(ClassId, Option<u16>)>,
    openness: Openness,
    /// The least that the openness is, because of code that makes constants of enums that are not known.
    reflected: Openness,
    /// Each until it is taken up again.
    held: Vec<Option<Held>>,
    /// For each enum, the positions of what is held for its constants.
    waiting: HashMap<ClassId, Vec<usize>>,
    /// The positions of what is worth another look.
    ready: Vec<usize>,
    /// For each class that holds them, the compiler's tables from ordinals to keys.
    tables: HashMap<ClassId, HashMap<FieldId, Keys>>,
}

impl Cases {
    pub(super) fn supply(&mut self, class: ClassId, constant: Option<u16>) {
        if self.supplied.insert((class, constant)) {
            self.ready.extend(self.waiting.remove(&class).into_iter().flatten());
        }
    }

    fn is_supplied(&self, program: &Program<'_>, constant: FieldId) -> bool {
        self.openness == Openness::All
            || [None, Some(constant.index)].iter().any(|&it| self.supplied.contains(&(constant.class, it)))
            || self.openness == Openness::Own && program.is_own_class(constant.class)
    }

    /// The successors of a block that only constants lead to, each with one of those.
    fn arms(&mut self, program: &Program<'_>, code: Code<'_>, block: &[Instruction<'_>]) -> Vec<(Pc, FieldId)> {
        let [before @ .., last] = block else { return Vec::new() };
        let Operand::Switch(switch) = last.operand else {
            let operand = |operands: &[Instruction<'_>]| match operands {
                [.., first, second] if second.opcode.is_load() => constant(program, code, first),
                _ => constant(program, code, operands.last()?),
            };
            let arm = match (before, last.opcode, arms(last)) {
                (_, Opcode::IfAcmpeq | Opcode::IfAcmpne, Some((same, _))) => Some(same).zip(operand(before)),
                ([operands @ .., call], Opcode::Ifeq | Opcode::Ifne, Some((_, equal)))
                    if is_equals(program, code, call) =>
                {
                    Some(equal).zip(operand(operands))
                }
                _ => None,
            };
            return arm.into_iter().collect();
        };
        let ordinal = |call| code.callee(call).filter(|it| it.is(Traits::ENUM)).map(|it| it.named);
        let by_ordinal;
        let keys = match before {
            [.., call] if let Some(class) = ordinal(call) => {
                by_ordinal = ordinals(program, class);
                Some(&by_ordinal)
            }
            [selector @ .., call, load] if ordinal(call).is_some() && load.opcode == Opcode::Iaload => {
                let table =
                    selector.iter().rev().filter_map(|it| static_read(code, it)).find(|&it| is_table(program, it));
                table.and_then(|it| self.tables.entry(it.class).or_insert_with(|| tables(program, it.class)).get(&it))
            }
            _ => None,
        };
        let Some(keys) = keys else { return Vec::new() };
        let others = switch.cases().filter(|case| !keys.contains_key(&case.0)).map(|case| case.1);
        let shared: HashSet<_> = others.chain([switch.default()]).collect();
        let cases = switch.cases().filter(|case| !shared.contains(&case.1));
        cases.map(|(key, target)| (target as Pc, keys[&key])).collect()
    }
}

impl Search<'_> {
    /// Performs the actions of a method that tests for constants, or holds them back.
    pub(super) fn perform_cases(&mut self, node: NodeId, method: MethodId, actions: Vec<Action>) {
        let (program, cases, mut awaited) = (self.program, &mut self.cases, HashSet::new());
        let Some(code) = program.code(method) else { return };
        let passable = code.passable(|block| {
            let (open, mut shut): (Vec<_>, Vec<_>) =
                cases.arms(program, code, block).into_iter().partition(|arm| cases.is_supplied(program, arm.1));
            let open: HashSet<_> = open.into_iter().map(|arm| arm.0).collect();
            shut.retain(|arm| !open.contains(&arm.0));
            awaited.extend(shut.iter().map(|arm| arm.1.class));
            shut.into_iter().map(|arm| arm.0).collect::<SmallVec<[_; 4]>>()
        });
        let (now, actions): (Vec<_>, Vec<_>) = actions.into_iter().partition(|it| passable.contains(it.pc));
        if !actions.is_empty() {
            awaited.into_iter().for_each(|class| cases.waiting.entry(class).or_default().push(cases.held.len()));
            cases.held.push(Some(Held { node, method, actions }));
        }
        now.into_iter().for_each(|action| self.perform(node, action));
    }

    /// Notes code that makes constants of any enum. The application's own is written for the enums that it uses.
    pub(super) fn supply_any(&mut self, from: NodeId) {
        let is_own = self.reach.place(from, 0).is_some_and(|it| self.program.is_own_class(it.method.class));
        self.cases.reflected = self.cases.reflected.max(if is_own { Openness::All } else { Openness::Own });
    }

    /// Performs what was held back for constants that can be had by now, and tells whether there was any.
    pub(super) fn release_cases(&mut self) -> bool {
        let cases = &mut self.cases;
        let reflected =
            cases.reflected.max(if self.reach.unfollowed.is_empty() { Openness::None } else { Openness::Own });
        let openness = match self.level {
            Level::Guess => Openness::All,
            // Through reflection, a setting picks any constant of a library's.
            Level::Optional if reflected != Openness::None => Openness::All,
            _ => reflected,
        };
        if std::mem::replace(&mut cases.openness, openness) != openness {
            cases.ready.extend(0..cases.held.len());
        }
        let ready: Vec<_> = cases.ready.drain(..).filter_map(|at| cases.held[at].take()).collect();
        let has_any = !ready.is_empty();
        ready.into_iter().for_each(|held| self.perform_cases(held.node, held.method, held.actions));
        has_any
    }
}

fn static_read(code: Code<'_>, instruction: &Instruction<'_>) -> Option<FieldId> {
    code.field(instruction).filter(|_| instruction.opcode == Opcode::Getstatic)
}

/// The constant of an enum, not the JDK's, that an instruction reads.
fn constant(program: &Program<'_>, code: Code<'_>, instruction: &Instruction<'_>) -> Option<FieldId> {
    static_read(code, instruction)
        .filter(|it| program.known(it.class).is_enum && program.field(*it).flags().contains(FieldFlags::ENUM))
}

fn is_table(program: &Program<'_>, field: FieldId) -> bool {
    let field = program.field(field);
    field.descriptor() == b"[I" && field.flags().contains(FieldFlags::SYNTHETIC)
}

fn ordinals(program: &Program<'_>, class: ClassId) -> Keys {
    let constants = program.class(class).fields().filter(|it| it.flags().contains(FieldFlags::ENUM));
    let constants = constants.filter(|_| program.known(class).is_enum);
    (0..).zip(constants.map(|field| FieldId { class, index: field.index })).collect()
}

/// The tables that a class's initializer fills. Java's compiler stores into the field, and Kotlin's assigns it after.
fn tables(program: &Program<'_>, class: ClassId) -> HashMap<FieldId, Keys> {
    let code = program.known(class).initializer.and_then(|index| program.code(MethodId { class, index }));
    let (mut tables, mut unassigned) = (HashMap::<_, Keys>::new(), Keys::new());
    let Some(code) = code else { return tables };
    for window in code.instructions().collect::<Vec<_>>().windows(5) {
        match (window[3].operand, window[4].opcode) {
            (Operand::Int(key), Opcode::Iastore) if let Some(constant) = constant(program, code, &window[1]) => {
                let keys = static_read(code, &window[0]).map_or(&mut unassigned, |it| tables.entry(it).or_default());
                keys.insert(key, constant);
            }
            (_, Opcode::Putstatic) if let Some(field) = code.field(&window[4]) => {
                tables.entry(field).or_default().extend(unassigned.drain());
            }
            _ => {}
        }
    }
    tables
}
