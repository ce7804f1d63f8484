//! The ends of blocks, and the agreement on where values are between the edges that meet.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, JumpTableData, types};

use super::Lowering;
use super::liveness::members;
use super::values::{Form, Whereabouts, machine_type};
use crate::flow::{BlockId, Loop};
use crate::graph::{End, Op, Type, Value};

/// A block that runs in a smaller share of its branch's runs is put out of the way.
const COLD_SHARE: f32 = 0.01;

/// A way into a block, which ends in a machine block that is still open.
pub struct Edge {
    from: BlockId,
    open: ir::Block,
    whereabouts: Whereabouts,
}

impl Lowering<'_, '_> {
    /// Goes on at the end of an edge, and gives the block that it comes from.
    fn resume(&mut self, edge: Edge) -> BlockId {
        self.cursor.goto_bottom(edge.open);
        self.now = edge.whereabouts;
        edge.from
    }

    fn jump(&mut self, from: BlockId, to: BlockId, target: ir::Block) {
        let graph = self.graph;
        let arguments: Vec<_> =
            graph.passed(from, to).map(|(phi, input)| BlockArg::Value(self.get(input, graph[phi].kind))).collect();
        self.cursor.ins().jump(target, &arguments);
    }

    /// Starts the code of a block where the edges to it meet.
    pub(super) fn enter(&mut self, block: BlockId) {
        let (mut edges, live) = (std::mem::take(&mut self.incoming[block]), self.live.at_start(block));
        let (graph, found) = (self.graph, self.flow.loop_at(block));
        if edges.len() == 1 && found.is_none() && graph.blocks[block].phis.is_empty() {
            self.resume(edges.remove(0));
            return self.now.held.retain(|&(value, _), _| live.contains(value.index()) || graph[value].is_constant());
        }
        let target = self.new_block(false);
        let all = || edges.iter().map(|edge| &edge.whereabouts);
        let mut common = edges[0].whereabouts.clone();
        common.held.retain(|key, held| all().all(|other| other.held.get(key) == Some(held)));
        common.exit = common.exit.filter(|&exit| all().all(|other| other.exit == Some(exit)));
        all().for_each(|other| common.saved.intersect_with(&other.saved));
        let loose: Vec<Value> =
            members(live).filter(|&value| !common.held.contains_key(&(value, Form::Plain))).collect();
        common.saved.extend(loose.iter().map(|value| value.index()));
        for edge in edges {
            let from = self.resume(edge);
            loose.iter().for_each(|&value| self.save(value));
            let ready = found.map(|found| self.prepare_loop(found));
            self.jump(from, block, target);
            common = ready.unwrap_or(common);
        }
        self.headers.extend(found.map(|_| (block, target)));
        self.cursor.goto_bottom(target);
        self.now = common;
        for &phi in &graph.blocks[block].phis {
            let parameter = self.cursor.func.dfg.append_block_param(target, machine_type(graph[phi].kind));
            self.define(phi, parameter);
        }
    }

    /// Gives the whereabouts that hold at a loop's header in every round. What it uses is in machine registers unless it
    /// calls, and all else is in the frame, where it costs the loop nothing.
    fn prepare_loop(&mut self, of: &Loop) -> Whereabouts {
        let (graph, flow) = (self.graph, self.flow);
        let inner = flow.loops_within(of);
        let calls = of
            .blocks
            .ones()
            .flat_map(|block| &graph.blocks[block].nodes)
            .any(|&it| matches!(graph[it].op, Op::Call(_)));
        let mut used: Vec<(Value, Form)> = vec![];
        for block in of.blocks.ones().filter(|&block| !calls && inner.iter().all(|inner| !inner.blocks.contains(block)))
        {
            for node in graph.blocks[block].nodes.iter().map(|&value| &graph[value]) {
                let base = match node.op {
                    Op::Load(_) | Op::Atomic(..) => 0,
                    Op::Store(_) => 1,
                    _ => usize::MAX,
                };
                let form = |index, input: Value| {
                    if index == base && graph[input].kind == Type::Ref { Form::Address } else { Form::Plain }
                };
                used.extend(node.inputs.iter().enumerate().map(|(index, &input)| (input, form(index, input))));
            }
            used.extend(graph.blocks[block].end.inputs().iter().map(|&input| (input, Form::Plain)));
        }
        used.retain(|&(value, _)| !of.blocks.contains(graph[value].block) && graph.as_number(value).is_none());
        used.sort_unstable();
        used.dedup();
        for value in members(self.live.at_start(of.header)) {
            if !inner.is_empty() || !used.contains(&(value, Form::Plain)) {
                self.save(value);
            }
        }
        let hold = |(value, form)| {
            ((value, form), if form == Form::Plain { self.get_plain(value) } else { self.address(value) })
        };
        Whereabouts { held: used.into_iter().map(hold).collect(), saved: self.now.saved.clone(), exit: None }
    }

    /// A machine block for the edge from a branch or a switch.
    fn side(&mut self, from: BlockId, to: BlockId) -> ir::Block {
        let open = self.new_block(self.graph.blocks[to].frequency < COLD_SHARE * self.graph.blocks[from].frequency);
        self.incoming[to].push(Edge { from, open, whereabouts: self.now.clone() });
        open
    }

    /// Ends the code of a block.
    pub(super) fn leave(&mut self, block: BlockId) {
        match self.graph.blocks[block].end {
            End::Jump(next) if self.flow.goes_back(block, next) => self.jump(block, next, self.headers[&next]),
            End::Jump(next) => {
                let open = self.cursor.current_block().expect("the cursor is in a block");
                self.incoming[next].push(Edge { from: block, open, whereabouts: self.now.clone() });
            }
            End::Branch(condition, targets) => {
                let question = self.question(condition);
                let sides = targets.map(|target| self.side(block, target));
                self.branch(question, sides);
            }
            End::Switch(key, ref cases, default) => {
                let key = self.get(key, Type::Int);
                let sides: Vec<_> = self.graph.blocks[block]
                    .end
                    .successors()
                    .into_iter()
                    .map(|to| (to, self.side(block, to)))
                    .collect();
                let side = |target| sides.iter().find(|(to, _)| *to == target).expect("it is a successor").1;
                self.switch(
                    key,
                    &cases.iter().map(|&(key, target)| (key, side(target))).collect::<Vec<_>>(),
                    side(default),
                );
            }
            End::Return(result) => {
                let result = self.get(result.unwrap_or(Value::ZERO), self.graph.result);
                let result = self.convert(result, types::I64);
                self.cursor.ins().return_(&[result]);
            }
            End::Exit(state) => self.exit_here(state),
            End::Open => unreachable!("every path ends"),
        }
    }

    /// Jumps through a table where the sorted keys are dense, and else by halves.
    fn switch(&mut self, key: ir::Value, cases: &[(i32, ir::Block)], default: ir::Block) {
        let (Some(&(least, first)), Some(&(greatest, _))) = (cases.first(), cases.last()) else {
            self.cursor.ins().jump(default, &[]);
            return;
        };
        let span = greatest.abs_diff(least) as usize + 1;
        if cases.len() >= 4 && span <= 8 * cases.len() + 16 {
            let mut targets = vec![default; span];
            cases.iter().for_each(|&(key, target)| targets[key.abs_diff(least) as usize] = target);
            let dfg = &mut self.cursor.func.dfg;
            let calls: Vec<_> =
                [default].into_iter().chain(targets).map(|target| dfg.block_call(target, &[])).collect();
            let table = self.cursor.func.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
            let index = self.cursor.ins().iadd_imm_s(key, i64::from(least.wrapping_neg()));
            self.cursor.ins().br_table(index, table);
            return;
        }
        let is_split = cases.len() > 3;
        let (low, high) = cases.split_at(if is_split { cases.len() / 2 } else { 1 });
        let (code, pivot) = if is_split { (IntCC::SignedLessThan, high[0].0) } else { (IntCC::Equal, least) };
        let (yes, no) = (if is_split { self.new_block(false) } else { first }, self.new_block(false));
        let holds = self.cursor.ins().icmp_imm_s(code, key, i64::from(pivot));
        self.cursor.ins().brif(holds, yes, &[], no, &[]);
        for (block, cases) in [(no, high)].into_iter().chain(is_split.then_some((yes, low))) {
            self.cursor.goto_bottom(block);
            self.switch(key, cases, default);
        }
    }
}
