//! Builds a unit's graph by running its instructions on values that are not yet known.
//!
//! Only what has run is built: any other way is a guard, or an exit. A guard goes back to the state after the last
//! effect, so that many share one exit. The interpreter then finds out for itself what was different, and notes it.

mod arithmetic;
mod call;
mod control;
mod expand;
mod facts;
mod inline;
mod instruction;
mod memory;
mod objects;
mod throw;

use std::rc::Rc;

use facts::Facts;
use hashbrown::HashMap;
use memory::Remembered;
use tenon_classfile::descriptor::MethodType;
use tenon_translate::Register;
use tenon_vm::compiled::{Code, Compilation, MAX_REGISTERS};
use throw::Caught;

use crate::body::{Body, CallShape, Registers};
use crate::flow::BlockId;
use crate::graph::{Condition, End, Graph, Op, State, StateId, Type, Value};

/// The most instructions that a unit may have run. Beyond that, Cranelift would take seconds.
const MAX_SIZE: usize = 8000;

/// The path has ended in an exit, or gone on in another block.
struct Ended;

type Step<T = ()> = Result<T, Ended>;

/// What is known at the end of a block that is still open.
#[derive(Clone, Default)]
struct Path {
    block: BlockId,
    /// Those of the innermost method.
    registers: Vec<Option<Value>>,
    memory: Vec<Remembered>,
    /// A state since which nothing has happened that the interpreter could not do again, and the first node after it.
    state: Option<(StateId, Value)>,
}

/// A method that is being built: the unit's own, or an inlined one.
#[derive(Clone)]
struct Scope {
    body: Rc<Body>,
    /// The instruction that it is at.
    index: u32,
    caller: Option<StateId>,
    /// How often it is entered for one entry of the unit.
    frequency: f32,
    /// How many callers it has that the JDK does not ask to be inlined.
    depth: usize,
}

struct Builder<'a, 't> {
    vm: &'a mut Compilation<'t>,
    graph: Graph,
    facts: Facts,
    path: Path,
    scope: Scope,
    /// The methods that the scope is inlined in, outermost first.
    callers: Vec<Rc<Body>>,
    /// The paths that are on their way to a handler.
    caught: Vec<Caught>,
    bodies: HashMap<*const Code, Rc<Body>>,
    /// The frequency of the hottest block of the unit's own method.
    peak: f32,
}

/// Builds a method, or the loop that is entered at `entry`.
pub fn build(vm: &mut Compilation<'_>, code: &'static Code, entry: Option<u32>) -> Result<Graph, String> {
    if code.bytecode.is_empty() || code.shows_locals() {
        return Err("the VM itself runs it".into());
    }
    let body = Rc::new(Body::new(code, code.read(), entry));
    if body.size() > MAX_SIZE || code.translation.registers > MAX_REGISTERS / 2 {
        return Err("it is too large".into());
    }
    vm.relies_on(code, &body.reading);
    let mut builder = Builder {
        graph: Graph::new(entry.is_some(), Type::of(code.method.result)),
        facts: Facts::default(),
        path: Path { registers: vec![None; code.translation.registers], ..Path::default() },
        scope: Scope { body: body.clone(), index: body.entry, caller: None, frequency: 1.0, depth: 0 },
        callers: vec![],
        caught: vec![],
        bodies: HashMap::new(),
        peak: body.frequencies.iter().copied().fold(1.0, f32::max),
        vm,
    };
    if entry.is_some() {
        builder.take_registers()
    } else {
        builder.take_arguments()
    }
    for (path, result) in builder.run_blocks() {
        builder.graph.end(path.block, End::Return(result));
    }
    Ok(builder.graph)
}

impl Builder<'_, '_> {
    fn take_arguments(&mut self) {
        let method = self.scope.body.code.method;
        let shape = CallShape { has_receiver: !method.is_static(), descriptor: MethodType(method.descriptor()) };
        for (slot, declared) in shape.arguments() {
            let value = self.append(Op::Parameter(slot as u16), Type::of(declared.letter()), &[]);
            self.declare(value, declared, method.holder);
            self.set(slot as Register, value);
        }
        if let (Some(receiver), true) = (self.path.registers[0], shape.has_receiver) {
            self.assume(Condition::is_set(receiver));
            self.assume_class(receiver, method.holder);
        }
        self.append_with_state(Op::CheckStack, Type::Void, &[]);
    }

    fn take_registers(&mut self) {
        let Body { code, entry, .. } = *self.scope.body;
        let (live, references) = (self.live().clone(), code.translation.references(entry as usize).collect::<Vec<_>>());
        for register in (0..code.translation.registers as Register).filter(|&register| live.contains(register)) {
            let kind = if references.contains(&register.into()) { Type::Ref } else { Type::Bits };
            let value = self.append(Op::Parameter(register), kind, &[]);
            self.set(register, value);
        }
    }

    /// The methods that the current instruction is within, innermost first.
    fn frames(&self) -> impl Iterator<Item = &'static Code> {
        [&self.scope.body].into_iter().chain(self.callers.iter().rev()).map(|body| body.code)
    }

    /// The frames that the current one is inlined in, innermost first.
    fn calling_frames(&self) -> impl Iterator<Item = &State> {
        self.scope.caller.into_iter().flat_map(|caller| self.graph.frames(caller))
    }

    /// The registers that matter before the current instruction.
    fn live(&self) -> &Registers {
        self.scope.body.liveness().before(self.scope.index)
    }

    /// The value in a register, which is used as `kind`.
    fn get(&mut self, register: Register, kind: Type) -> Value {
        let value = self.path.registers[usize::from(register)].unwrap_or(Value::ZERO);
        if self.graph[value].kind == Type::Bits && !self.graph[value].is_constant() {
            self.graph[value].kind = kind;
        }
        value
    }

    fn set(&mut self, register: Register, value: Value) {
        self.path.registers[usize::from(register)] = Some(value);
    }

    fn append(&mut self, op: Op, kind: Type, inputs: &[Value]) -> Value {
        if op.changes_all() {
            self.forget_memory();
        }
        self.graph.append(self.path.block, op, kind, inputs)
    }

    /// Adds a node that the interpreter must not do again.
    fn effect(&mut self, op: Op, kind: Type, inputs: &[Value]) -> Value {
        self.path.state = None;
        self.append(op, kind, inputs)
    }

    /// Adds a node that may exit.
    fn append_with_state(&mut self, op: Op, kind: Type, inputs: &[Value]) -> Value {
        let (state, value) = (self.shared_state(), self.append(op, kind, inputs));
        self.graph[value].state = Some(state);
        value
    }

    /// The current frame with the registers that are `live`.
    fn frame(&self, live: &Registers) -> State {
        let values = (0..).zip(&self.path.registers).filter(|&(register, _)| live.contains(register));
        State {
            code: self.scope.body.code,
            index: self.scope.index,
            registers: values.filter_map(|(register, value)| Some((register, (*value)?))).collect(),
            caller: self.scope.caller,
            objects: vec![],
            blame: None,
        }
    }

    fn shared_state(&mut self) -> StateId {
        if self.path.state.is_none() {
            let state = self.graph.new_state(self.frame(self.live()));
            self.path.state = Some((state, Value(self.graph.nodes.len() as u32)));
        }
        self.path.state.expect("it was just set").0
    }

    /// The state before the current instruction, for an exit that is held against that instruction.
    fn blamed_state(&mut self) -> StateId {
        let blame = Some(tenon_vm::compiled::Blame(self.scope.body.code, self.scope.index));
        self.graph.new_state(State { blame, ..self.frame(self.live()) })
    }

    /// Leaves the current instruction to the interpreter.
    fn exit(&mut self) -> Ended {
        let state = self.graph.new_state(self.frame(self.live()));
        self.graph.end(self.path.block, End::Exit(state));
        Ended
    }

    /// Goes on only if a condition holds.
    fn guard(&mut self, condition: Condition) -> Step {
        let condition = self.graph.plainest(condition);
        match self.decide(condition) {
            Some(true) => {}
            Some(false) => return Err(self.exit()),
            None => {
                self.append_with_state(Op::Guard(condition.test), Type::Void, &condition.values);
                self.assume(condition);
            }
        }
        Ok(())
    }

    /// How often the current block runs, beside the hottest of the unit's own.
    fn weight(&self) -> f32 {
        self.graph.blocks[self.path.block].frequency / self.peak
    }
}
