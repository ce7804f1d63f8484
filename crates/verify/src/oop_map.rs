//! HotSpot's second look at a method with `jsr`, which it takes after verification to map the method's references.
//!
//! It tells only references, return addresses and other values apart, so it passes whatever type inference has seen.
//! But its `ret` also comes back to each `jsr` that inference never reached, and the code after that can be faulty.

use std::collections::{BTreeMap, BTreeSet};

use tenon_classfile::descriptor::{FieldType, Kind, MethodType};
use tenon_classfile::{Code, Flow, Instruction, Opcode, Operand, Pc, PoolIndex};

use crate::Body;
use crate::environment::Environment;
use crate::fault::{Cause, Checked, Fault};
use crate::types::Type;

/// What a slot holds on every path to an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cell {
    Reference,
    Value,
    /// The subroutine that it returns from, if that is always the same.
    Address(Option<i32>),
    Mixed,
}

#[derive(Clone, PartialEq, Eq)]
struct State {
    stack: Vec<Cell>,
    /// The locals that hold a return address. A load of any other passes.
    returns: BTreeMap<u16, i32>,
    /// How many monitors are held; `None` once entries and exits do not pair up.
    monitors: Option<u16>,
}

struct Analysis<'m, 'a> {
    env: &'m mut Environment<'a>,
    code: &'m Code<'a>,
    /// For each subroutine, the positions after its calls.
    continuations: BTreeMap<i32, Vec<i32>>,
    states: BTreeMap<i32, State>,
    changed: BTreeSet<i32>,
}

/// Analyses one method of a class that has been verified.
pub(crate) fn analyse(Body { env, code, .. }: Body<'_, '_>) -> Checked {
    let mut analysis =
        Analysis { env, code, continuations: BTreeMap::new(), states: BTreeMap::new(), changed: BTreeSet::new() };
    analysis.find_calls()?;
    if !analysis.continuations.is_empty() {
        analysis.merge_into(0, State { stack: Vec::new(), returns: BTreeMap::new(), monitors: Some(0) })?;
    }
    while let Some(pc) = analysis.changed.pop_first() {
        analysis.visit(pc).map_err(|fault| fault.at(pc as Pc))?;
    }
    Ok(())
}

#[cold]
fn refusal(reason: &str) -> Box<Fault> {
    let mut fault = Fault::new(Cause::OopMap, "Illegal class file encountered. Try running with -Xverify:all");
    fault.reason = Some(format!("{reason}, in or after code that follows a jsr which is never reached"));
    fault
}

fn require(condition: bool, reason: &str) -> Checked {
    if condition { Ok(()) } else { Err(refusal(reason)) }
}

fn cells(kind: Kind) -> impl Iterator<Item = Cell> {
    std::iter::repeat_n(if kind == Kind::Reference { Cell::Reference } else { Cell::Value }, kind.slots())
}

/// Whether HotSpot follows an instruction to the handlers that cover it.
fn can_throw(opcode: Opcode, monitors: Option<u16>) -> bool {
    use Opcode::*;
    if opcode == Monitorexit || opcode.flow() == Flow::Return {
        return monitors.is_none_or(|held| (held == 0) == (opcode == Monitorexit));
    }
    let accesses_array = (Iaload..=Saload).contains(&opcode) || (Iastore..=Sastore).contains(&opcode);
    let uses_object = (Getstatic..=Multianewarray).contains(&opcode);
    accesses_array || uses_object || matches!(opcode, Ldc | LdcW | Ldc2W | Idiv | Ldiv | Irem | Lrem)
}

impl<'a> Analysis<'_, 'a> {
    fn decode(&self, pc: i32) -> Option<Instruction<'a>> {
        Instruction::decode(self.code.bytes, pc.try_into().ok()?).ok()
    }

    /// Finds the calls that count: those that follow the entry or any handler, if every subroutine returned.
    fn find_calls(&mut self) -> Checked {
        let mut pending: Vec<_> = self.code.handlers().map(|handler| handler.target.into()).chain([0]).collect();
        let mut seen = BTreeSet::new();
        while let Some(pc) = pending.pop() {
            self.env.spend(16)?;
            let Some(instruction) = self.decode(pc).filter(|_| seen.insert(pc)) else { continue };
            let (flow, next) = (instruction.opcode.flow(), instruction.next_pc().into());
            pending.extend(instruction.targets());
            pending.extend(matches!(flow, Flow::Next | Flow::Branch | Flow::Subroutine).then_some(next));
            if let (Flow::Subroutine, Operand::Target(entry)) = (flow, instruction.operand) {
                self.continuations.entry(entry).or_default().push(next);
            }
        }
        Ok(())
    }

    fn visit(&mut self, pc: i32) -> Checked {
        let instruction = self.decode(pc).ok_or_else(|| refusal("Control falls off the end"))?;
        let mut state = self.states[&pc].clone();
        self.env.spend(16 + self.code.handlers().len())?;
        if can_throw(instruction.opcode, state.monitors) {
            for handler in self.code.handlers().filter(|handler| handler.covers(instruction.pc)) {
                self.merge_into(handler.target.into(), State { stack: vec![Cell::Reference], ..state.clone() })?;
                if handler.catch_type.is_none() {
                    break;
                }
            }
        }
        self.execute(&instruction, &mut state)?;
        // HotSpot gives every method one slot more than it asks for.
        require(state.stack.len() <= usize::from(self.code.max_stack) + 1, "The stack overflows")?;
        let mut successors: Vec<_> = instruction.targets().collect();
        match (instruction.opcode.flow(), instruction.operand) {
            (Flow::Next | Flow::Branch, _) => successors.push(instruction.next_pc().into()),
            (Flow::Ret, Operand::Local(local)) => {
                let entry = state.returns.get(&local).ok_or_else(|| refusal("A ret has no one return address"))?;
                successors.extend(self.continuations.get(entry).into_iter().flatten());
            }
            _ => {}
        }
        successors.into_iter().try_for_each(|successor| self.merge_into(successor, state.clone()))
    }

    fn execute(&mut self, instruction: &Instruction<'_>, State { stack, returns, monitors }: &mut State) -> Checked {
        let opcode = instruction.opcode;
        let mut pop = |count| {
            let rest = stack.len().checked_sub(count).ok_or_else(|| refusal("The stack underflows"))?;
            Checked::Ok(stack.split_off(rest))
        };
        let pushed = if let Opcode::Monitorenter | Opcode::Monitorexit = opcode {
            require(pop(1)? == [Cell::Reference] || monitors.is_none(), "An operand has the wrong type")?;
            *monitors =
                monitors.and_then(|held| held.checked_add_signed(if opcode == Opcode::Monitorenter { 1 } else { -1 }));
            Vec::new()
        } else if let Some((count, order)) = opcode.shuffle() {
            let taken = pop(count)?;
            order.iter().map(|&slot| taken[usize::from(slot)]).collect()
        } else if let (Flow::Subroutine, Operand::Target(entry)) = (opcode.flow(), instruction.operand) {
            vec![Cell::Address(Some(entry))]
        } else {
            let (operands, result) = self.effect(instruction);
            let expected: Vec<_> = operands.into_iter().flat_map(cells).collect();
            let found = pop(expected.len())?;
            let is_address = opcode.is_store() && expected == [Cell::Reference] && matches!(found[0], Cell::Address(_));
            require(found == expected || is_address, "An operand has the wrong type")?;
            if let (true, Operand::Local(first)) = (opcode.is_store(), instruction.operand) {
                for (local, cell) in (first..=u16::MAX).zip(found) {
                    _ = if let Cell::Address(Some(entry)) = cell {
                        returns.insert(local, entry)
                    } else {
                        returns.remove(&local)
                    };
                }
            }
            result.into_iter().flat_map(cells).collect()
        };
        stack.extend(pushed);
        Ok(())
    }

    /// What an instruction pops, deepest first, and what it pushes.
    fn effect(&mut self, instruction: &Instruction<'_>) -> (Vec<Kind>, Option<Kind>) {
        use Opcode::*;
        let (opcode, index) = (instruction.opcode, instruction.pool_index().unwrap_or(PoolIndex(0)));
        let descriptor = self.env.pool.utf8(self.env.member(index).2);
        let field = FieldType(descriptor).kind();
        match (opcode, instruction.operand) {
            (Athrow, _) => (Vec::new(), None),
            (Ldc | LdcW | Ldc2W, _) => (Vec::new(), self.env.constant(opcode, index).map(Type::kind)),
            (Getstatic, _) => (Vec::new(), Some(field)),
            (Putstatic, _) => (vec![field], None),
            (Getfield, _) => (vec![Kind::Reference], Some(field)),
            (Putfield, _) => (vec![Kind::Reference, field], None),
            (Invokevirtual | Invokespecial | Invokestatic | Invokeinterface, _) => {
                let (receiver, types) = ((opcode != Invokestatic).then_some(Kind::Reference), MethodType(descriptor));
                let parameters = receiver.into_iter().chain(types.parameters().map(FieldType::kind));
                (parameters.collect(), types.result().map(FieldType::kind))
            }
            (_, Operand::Dimensions(_, count)) => (vec![Kind::Int; count.into()], Some(Kind::Reference)),
            _ => opcode.effect().map(|effect| (effect.pops().to_vec(), effect.push)).unwrap_or_default(),
        }
    }

    fn merge_into(&mut self, pc: i32, mut state: State) -> Checked {
        let size = 32 + 3 * state.stack.len() + 4 * state.returns.len();
        match self.states.get(&pc) {
            None => self.env.keep(size)?,
            Some(old) => {
                self.env.spend(size)?;
                require(old.stack.len() == state.stack.len(), "Two paths leave stacks of different heights")?;
                for (cell, &old) in state.stack.iter_mut().zip(&old.stack) {
                    *cell = match (*cell, old) {
                        (new, old) if new == old => old,
                        (Cell::Address(_), Cell::Address(_)) => Cell::Address(None),
                        _ => Cell::Mixed,
                    };
                }
                state.returns.retain(|local, entry| old.returns.get(local) == Some(entry));
                state.monitors = state.monitors.filter(|_| state.monitors == old.monitors);
                if state == *old {
                    return Ok(());
                }
            }
        }
        self.states.insert(pc, state);
        self.changed.insert(pc);
        Ok(())
    }
}
