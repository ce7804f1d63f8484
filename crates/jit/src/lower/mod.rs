//! Turns a graph into Cranelift's instructions, and has Cranelift make machine code of them.
//!
//! Nothing stays in a machine register across a Java call. Before one, each live value goes to a word of the frame that is
//! its own, and it is loaded from there when it is next used. So the VM can read and update any frame that is at a call.

mod conditions;
mod edges;
mod liveness;
mod memory;
mod nodes;
mod sites;
mod target;
mod values;
mod vectors;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, StackSlotData, StackSlotKind, types};
use cranelift_codegen::isa::CallConv;
use edges::Edge;
use hashbrown::HashMap;
use liveness::Liveness;
use sites::Tables;
use tenon_vm::compiled::runtime::REGISTER_SLOTS;
use tenon_vm::compiled::{Compilation, Product};
use values::Whereabouts;

use crate::flow::{BlockId, Flow};
use crate::graph::{Graph, Value};

/// The convention in which the callee keeps no register.
const JAVA: CallConv = CallConv::Winch;

struct Lowering<'a, 't> {
    graph: &'a Graph,
    flow: &'a Flow,
    live: &'a Liveness,
    vm: &'a mut Compilation<'t>,
    cursor: FuncCursor<'a>,
    /// Where the values are, at the cursor.
    now: Whereabouts,
    /// The machine registers that the unit is entered with.
    parameters: Vec<ir::Value>,
    /// For each block, the edges that wait to go to it.
    incoming: Vec<Vec<Edge>>,
    /// The headers of the loops that have been entered.
    headers: HashMap<BlockId, ir::Block>,
    /// The frame's words, how many there are, and whose they are.
    frame: ir::StackSlot,
    words: u16,
    homes: HashMap<Value, u16>,
    /// Each reference that has been loaded, as the load left it: filled with zeros to 64 bits.
    widened: HashMap<ir::Value, ir::Value>,
    signatures: HashMap<ir::Signature, ir::SigRef>,
    tables: Tables,
}

fn signature(
    convention: CallConv,
    parameters: impl IntoIterator<Item = ir::Type>,
    result: Option<ir::Type>,
) -> ir::Signature {
    let (params, returns) =
        (parameters.into_iter().map(AbiParam::new).collect(), result.map(AbiParam::new).into_iter().collect());
    ir::Signature { params, returns, call_conv: convention }
}

pub fn lower(graph: &Graph, vm: &mut Compilation<'_>) -> Result<Product, String> {
    let flow = graph.flow();
    let mut function = ir::Function::new();
    function.signature = signature(JAVA, [types::I64; 1 + REGISTER_SLOTS], Some(types::I64));
    let frame = function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3));
    let mut lowering = Lowering {
        live: &Liveness::of(graph, &flow),
        flow: &flow,
        cursor: FuncCursor::new(&mut function),
        now: Whereabouts::new(graph),
        parameters: vec![],
        incoming: graph.blocks.iter().map(|_| vec![]).collect(),
        headers: HashMap::new(),
        words: 0,
        homes: HashMap::new(),
        widened: HashMap::new(),
        signatures: HashMap::new(),
        tables: Tables::default(),
        graph,
        vm,
        frame,
    };
    let entry = lowering.new_block(false);
    lowering.cursor.goto_bottom(entry);
    lowering.parameters =
        (0..=REGISTER_SLOTS).map(|_| lowering.cursor.func.dfg.append_block_param(entry, types::I64)).collect();
    flow.order.iter().for_each(|&block| lowering.block(block));

    let Lowering { words, tables, .. } = lowering;
    function.sized_stack_slots[frame].size = 8 * u32::from(words);
    let is_worth_more = !flow.loops.is_empty() || tables.divides_by_constant;
    vm.apart(|| target::compile(function, is_worth_more, |code| tables.finish(code, frame)))
}

impl Lowering<'_, '_> {
    fn new_block(&mut self, is_cold: bool) -> ir::Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    fn block(&mut self, block: BlockId) {
        if block != 0 {
            self.enter(block);
        }
        let mut live_after_calls = self.live.after_calls(self.graph, block);
        for &value in &self.graph.blocks[block].nodes {
            self.node(value, &mut live_after_calls);
        }
        self.leave(block);
    }

    fn word(&mut self, number: usize) -> ir::Value {
        self.cursor.ins().iconst(types::I64, number as i64)
    }

    fn thread(&mut self) -> ir::Value {
        self.cursor.ins().get_pinned_reg(types::I64)
    }

    /// Calls the code at an address.
    fn call(
        &mut self,
        convention: CallConv,
        address: ir::Value,
        arguments: &[ir::Value],
        result: Option<ir::Type>,
    ) -> Option<ir::Value> {
        let function = &mut *self.cursor.func;
        let signature =
            signature(convention, arguments.iter().map(|&argument| function.dfg.value_type(argument)), result);
        let signature =
            *self.signatures.entry(signature).or_insert_with_key(|it| function.import_signature(it.clone()));
        let call = self.cursor.ins().call_indirect(signature, address, arguments);
        self.cursor.func.dfg.inst_results(call).first().copied()
    }
}
