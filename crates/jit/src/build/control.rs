//! Blocks, branches and loops, and the merging of the paths that meet.

use std::rc::Rc;

use tenon_translate::{Case, Register};

use super::{Builder, Ended, Path, Step};
use crate::body::{Body, Control};
use crate::flow::{BlockId, Loop};
use crate::graph::{Condition, End, Inputs, Op, Type, Value};

/// A path that has reached the end of a method or of a choice, with the value that it gives.
pub(super) type Arm = (Path, Option<Value>);

/// The paths of one method that wait to go on.
struct Paths {
    body: Rc<Body>,
    /// For each of the method's blocks, those that lead to it.
    incoming: Vec<Vec<Path>>,
    /// For each loop that has been entered: its block in the method, its header in the graph, and its phis' registers.
    headers: Vec<(BlockId, BlockId, Vec<Register>)>,
    returned: Vec<Arm>,
    /// The method's block that is being built.
    block: BlockId,
}

impl Builder<'_, '_> {
    /// Builds the current scope from the current path, and gives the paths that return.
    pub(super) fn run_blocks(&mut self) -> Vec<Arm> {
        let body = self.scope.body.clone();
        let incoming = vec![vec![]; body.frequencies.len()];
        let mut paths = Paths { body: body.clone(), incoming, headers: vec![], returned: vec![], block: 0 };
        paths.incoming[body.flow.order[0]].push(std::mem::take(&mut self.path));
        for &block in &body.flow.order {
            let (incoming, mut indexes) = (std::mem::take(&mut paths.incoming[block]), body.instructions_of(block));
            (paths.block, self.scope.index) = (block, indexes.start);
            let live = self.live().clone();
            if self.merge(incoming.into_iter().map(|path| (path, None)).collect(), |it| live.contains(it)).is_err() {
                continue;
            }
            if let Some(found) = body.flow.loop_at(block) {
                self.enter_loop(found, &mut paths);
            }
            let ran = indexes.try_for_each(|index| {
                self.scope.index = index;
                let outcome = self.step(&mut paths);
                for (path, handler) in self.take_caught() {
                    let main = std::mem::replace(&mut self.path, path);
                    self.go_to(handler, &mut paths);
                    self.path = main;
                }
                outcome
            });
            if ran.is_ok() {
                self.go_to(indexes.end, &mut paths);
            }
        }
        paths.returned
    }

    fn step(&mut self, paths: &mut Paths) -> Step {
        let (body, index) = (paths.body.clone(), self.scope.index);
        let instruction = body.instruction(index);
        match body.control(index) {
            Control::Next if instruction.op == tenon_translate::Op::Intrinsic => {
                paths.returned.push(self.try_own_intrinsic()?);
                return Ok(());
            }
            Control::Next => return self.instruction(instruction),
            Control::Jump(target) => {
                self.count_round(instruction);
                self.go_to(target, paths);
            }
            Control::Branch(target) => {
                let condition = self.condition(instruction)?;
                self.branch(condition, [target, index + 1], instruction.profile, paths)?;
            }
            Control::Switch(cases) => {
                let key = self.get(instruction.a, Type::Int);
                self.switch(key, cases, paths)?;
            }
            Control::End if instruction.op == tenon_translate::Op::Throw => return self.throw(instruction.a),
            Control::End => {
                let result = self.result(instruction)?;
                paths.returned.push((std::mem::take(&mut self.path), result));
            }
        }
        Err(Ended)
    }

    /// Sends the current path on to an instruction that starts a block.
    fn go_to(&mut self, target: u32, paths: &mut Paths) {
        let (flow, block) = (&paths.body.flow, paths.body.block_at(target));
        let is_built = paths.body.has_edge(paths.block, block);
        if is_built && !flow.goes_back(paths.block, block) {
            return paths.incoming[block].push(std::mem::take(&mut self.path));
        }
        // A loop with two ways in is left to the interpreter at the second.
        let header = paths.headers.iter().find(|(start, ..)| *start == block && flow.dominates(block, paths.block));
        let Some((_, header, registers)) = header.filter(|_| is_built) else {
            let here = std::mem::replace(&mut self.scope.index, target);
            self.exit();
            self.scope.index = here;
            return;
        };
        for (index, &register) in registers.iter().enumerate() {
            let (phi, value) = (self.graph.blocks[*header].phis[index], self.get(register, Type::Bits));
            self.graph[phi].inputs.push(value);
        }
        self.graph.end(self.path.block, End::Jump(*header));
    }

    fn enter_loop(&mut self, found: &Loop, paths: &mut Paths) {
        let (before, blames) = (self.path.block, paths.body.code.blames(self.scope.index).min(u8::MAX.into()) as u8);
        let entry = self.append(Op::LoopEntry(blames, paths.body.code.has_hot_loop(self.scope.index)), Type::Void, &[]);
        self.graph[entry].state = Some(self.blamed_state());
        let frequency = self.scope.frequency * paths.body.frequencies[paths.block];
        self.path.block = self.new_block(before, frequency.max(self.graph.blocks[before].frequency));
        self.graph.end(before, End::Jump(self.path.block));

        let (written, live) = (paths.body.written_in(found), self.live().clone());
        let mut registers = vec![];
        for register in (0..self.path.registers.len() as Register).filter(|&register| written.contains(register)) {
            if let Some(first) = self.path.registers[usize::from(register)].take().filter(|_| live.contains(register)) {
                let phi = self.append(Op::Phi, Type::Bits, &[first]);
                self.set(register, phi);
                registers.push(register);
            }
        }
        paths.headers.push((paths.block, self.path.block, registers));
        self.forget_memory_at_loop();
        self.path.state = None;
        self.append_with_state(Op::Poll, Type::Void, &[]);
    }

    /// Goes on where a condition holds, which has the share `chance`, and gives the path where it does not.
    pub(super) fn fork(&mut self, condition: Condition, chance: f32) -> Path {
        let (from, frequency) = (self.path.block, self.graph.blocks[self.path.block].frequency);
        let blocks = [chance, 1.0 - chance].map(|share| self.new_block(from, frequency * share));
        self.graph.end(from, End::Branch(condition, blocks));
        for (block, condition) in [(blocks[1], condition.negated()), (blocks[0], condition)] {
            self.path.block = block;
            self.assume(condition);
        }
        Path { block: blocks[1], ..self.path.clone() }
    }

    fn branch(&mut self, condition: Condition, [yes, no]: [u32; 2], counts: [u32; 2], paths: &mut Paths) -> Step {
        let condition = self.graph.plainest(condition);
        match (self.decide(condition), counts) {
            (Some(holds), _) => self.go_to(if holds { yes } else { no }, paths),
            (None, [0, 0]) => return Err(self.exit()),
            (None, [_, 0]) => self.guard(condition).map(|()| self.go_to(yes, paths))?,
            (None, [0, _]) => self.guard(condition.negated()).map(|()| self.go_to(no, paths))?,
            (None, [taken, fallen]) => {
                let other = self.fork(condition, taken as f32 / (taken as f32 + fallen as f32));
                self.go_to(yes, paths);
                self.path = other;
                self.go_to(no, paths);
            }
        }
        Ok(())
    }

    fn switch(&mut self, key: Value, cases: &[Case], paths: &mut Paths) -> Step {
        let index = self.scope.index;
        let target = |case: &Case| index.wrapping_add_signed(case.jump);
        if let Some(key) = self.graph.as_int(key) {
            self.go_to(target(cases[1..].iter().find(|case| case.key == key).unwrap_or(&cases[0])), paths);
            return Ok(());
        }
        let mut counts: Vec<(Option<u32>, f32)> = vec![];
        for case in cases.iter().filter(|case| case.count != 0) {
            match counts.iter_mut().find(|(other, _)| *other == Some(target(case))) {
                Some((_, count)) => *count += case.count as f32,
                None => counts.push((Some(target(case)), case.count as f32)),
            }
        }
        let (from, total) = (self.path.block, counts.iter().map(|(_, count)| count).sum::<f32>());
        let arm =
            |case: &Case| counts.iter().position(|(other, _)| *other == Some(target(case))).unwrap_or(counts.len());
        let arms: Vec<usize> = cases.iter().map(arm).collect();
        counts.extend(arms.contains(&counts.len()).then_some((None, 0.0)));
        let share = self.graph.blocks[from].frequency / total.max(1.0);
        let blocks: Vec<_> = counts.iter().map(|(_, count)| self.new_block(from, count * share)).collect();
        let keyed = cases.iter().zip(&arms).filter(|&(_, &arm)| arm != arms[0]);
        self.graph
            .end(from, End::Switch(key, keyed.map(|(case, &arm)| (case.key, blocks[arm])).collect(), blocks[arms[0]]));
        let start = std::mem::take(&mut self.path);
        for (&(target, _), block) in counts.iter().zip(blocks) {
            self.path = Path { block, ..start.clone() };
            match target {
                Some(target) => self.go_to(target, paths),
                None => _ = self.exit(),
            }
        }
        Ok(())
    }

    /// Goes on where paths meet, with the registers that are `live`, and gives what stands for their values.
    pub(super) fn merge(&mut self, mut arms: Vec<Arm>, live: impl Fn(Register) -> bool) -> Step<Option<Value>> {
        if arms.len() <= 1 {
            let (path, result) = arms.pop().ok_or(Ended)?;
            self.path = path;
            return Ok(result);
        }
        let from: Vec<BlockId> = arms.iter().map(|(path, _)| path.block).collect();
        let dominator = from.iter().copied().reduce(|a, b| self.facts.common_dominator(a, b)).expect("there are two");
        let block = self.new_block(dominator, from.iter().map(|&block| self.graph.blocks[block].frequency).sum());
        from.iter().for_each(|&from| self.graph.end(from, End::Jump(block)));

        let paths = || arms.iter().map(|(path, _)| path);
        let first = &arms[0].0;
        let memory =
            first.memory.iter().filter(|known| paths().all(|path| path.memory.contains(known))).copied().collect();
        let state = first.state.filter(|_| paths().all(|path| path.state == first.state));
        self.path = Path { block, registers: vec![None; first.registers.len()], memory, state };
        for register in (0..first.registers.len()).filter(|&register| live(register as Register)) {
            self.path.registers[register] = self.join(paths().map(|path| path.registers[register]), &from);
        }
        Ok(self.join(arms.iter().map(|&(_, result)| result), &from))
    }

    /// What stands for a value from each of the blocks that lead here, if each has one.
    fn join(&mut self, values: impl Iterator<Item = Option<Value>>, from: &[BlockId]) -> Option<Value> {
        let values: Inputs = values.collect::<Option<_>>()?;
        let is_same = values.iter().all(|&value| value == values[0]);
        let joined = if is_same { values[0] } else { self.append(Op::Phi, Type::Bits, &values) };
        if values.iter().any(|&value| self.graph[value].kind == Type::Ref) && !self.graph[joined].is_constant() {
            self.graph[joined].kind = Type::Ref;
            let arms = || values.iter().copied().zip(from.iter().copied());
            let mut bounds =
                arms().filter(|&(value, _)| value != Value::ZERO).map(|(value, at)| self.bound_in(value, at));
            let bound = bounds.next().flatten().filter(|&first| bounds.all(|other| other == Some(first)));
            if arms().all(|(value, at)| self.is_set_in(value, at)) && !self.is_set_in(joined, self.path.block) {
                self.assume(Condition::is_set(joined));
            }
            bound.inspect(|&bound| self.assume_bound(joined, bound));
        }
        Some(joined)
    }
}
