//! Which calls are inlined, and the building of a callee within its caller.

use std::rc::Rc;

use smallvec::SmallVec;
use tenon_vm::MethodRef;
use tenon_vm::compiled::{Blame, Code, MAX_REGISTERS};

use super::call::Call;
use super::control::Arm;
use super::{Builder, Scope, Step};
use crate::body::Body;
use crate::graph::{Condition, Op, State, StateId, Type, Value};

/// How many of a callee's instructions may have run, by the least weight of the call. The first is no more than a call.
const SIZES: [(f32, usize); 3] = [(0.0, 6), (0.02, 25), (0.2, 100)];
/// A callee that has compiled to more bytes than this is as well called.
const MAX_COMPILED: usize = 1500;
/// Once the graph has this many nodes, only the smallest callees are inlined, and those that the JDK asks for.
const BUDGET: usize = 1000;
/// And none beyond this many.
const MAX_NODES: usize = 6000;
const MAX_DEPTH: usize = 12;
/// The same, counting the methods that the JDK asks to be inlined.
const MAX_FRAMES: usize = 100;

impl Builder<'_, '_> {
    fn body_of(&mut self, code: &'static Code) -> Rc<Body> {
        self.bodies.entry(code).or_insert_with(|| Rc::new(Body::new(code, code.read(), None))).clone()
    }

    /// The body of a method, if a call of it from here is to be inlined.
    pub(super) fn body_to_inline(&mut self, method: MethodRef) -> Option<Rc<Body>> {
        let code = self.vm.code_of(method).filter(|code| !code.bytecode.is_empty() && !code.shows_locals())?;
        let frames: SmallVec<[&Code; 16]> = self.frames().chain([code]).collect();
        let (nodes, registers) =
            (self.graph.nodes.len(), frames.iter().map(|it| it.translation.registers).sum::<usize>());
        if method.inlining() == Some(false)
            || nodes > MAX_NODES
            || frames.len() > MAX_FRAMES
            || registers > MAX_REGISTERS
        {
            return None;
        }
        if method.inlining() == Some(true) {
            return Some(self.body_of(code));
        }
        let is_open = nodes < BUDGET && self.vm.compiled_size(method).is_none_or(|size| size < MAX_COMPILED);
        let (_, allowed) = SIZES.into_iter().rfind(|&(least, _)| is_open && self.weight() >= least).unwrap_or(SIZES[0]);
        let recursions = frames.iter().filter(|&&other| std::ptr::eq(other, code)).count();
        let fits = self.scope.depth < MAX_DEPTH && recursions <= 2 && code.size() <= 8 * allowed;
        fits.then(|| self.body_of(code)).filter(|body| body.size() <= allowed)
    }

    /// Whether knowing that a call runs `method` does away with the call.
    pub(super) fn saves_call(&mut self, method: MethodRef) -> bool {
        self.vm.code_of(method).is_some_and(Code::has_intrinsic) || self.body_to_inline(method).is_some()
    }

    pub(super) fn inline(&mut self, body: Rc<Body>, call: &Call) -> Step<Option<Value>> {
        self.vm.relies_on(body.code, &body.reading);
        let mut registers = vec![None; body.code.translation.registers];
        let arguments = call.slots.iter().take(body.code.method.argument_slots.into());
        registers.iter_mut().zip(arguments).for_each(|(register, &value)| *register = Some(value));
        let scope = Scope {
            index: 0,
            caller: Some(self.calling_state()),
            frequency: self.graph.blocks[self.path.block].frequency,
            depth: self.scope.depth + usize::from(body.code.method.inlining().is_none()),
            body,
        };
        self.callers.push(self.scope.body.clone());
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::replace(&mut self.path.registers, registers));
        let returned = self.run_blocks();
        let result = self.merge(returned, |_| false);
        let frequency = self.scope.frequency;
        (self.scope, self.path.registers) = outer;
        self.callers.pop();
        // The callee's profile is of all its callers, and its loops only estimate how often they end.
        result
            .inspect(|_| self.graph.blocks[self.path.block].frequency = frequency)
            .map(|result| result.filter(|_| call.result != Type::Void))
    }

    /// Runs the VM's own code for a method, and tells whether that took the call.
    fn try_intrinsic(&mut self, code: &'static Code, slots: &[Value]) -> Condition {
        let op = Op::Intrinsic(std::ptr::from_ref(code).expose_provenance(), code.intrinsic_writes());
        Condition::is_set(self.append(op, Type::Int, slots))
    }

    fn intrinsic_result(&mut self, code: &Code) -> Option<Value> {
        if code.intrinsic_writes() {
            self.path.state = None;
        }
        let kind = Type::of(code.method.result);
        (kind != Type::Void).then(|| self.append(Op::IntrinsicResult, kind, &[]))
    }

    pub(super) fn call_intrinsic(
        &mut self,
        method: MethodRef,
        code: &'static Code,
        call: &Call,
    ) -> Step<Option<Value>> {
        let (reading, took) = (code.read(), self.try_intrinsic(code, &call.slots));
        if !reading.declined {
            self.vm.relies_on(code, &reading);
            return self.guard(took).map(|()| self.intrinsic_result(code));
        }
        let declined = self.fork(took, 0.99);
        let first = self.intrinsic_result(code);
        let taken = std::mem::replace(&mut self.path, declined);
        let second = self.call_directly(method, call);
        let arms = vec![(taken, first), (std::mem::take(&mut self.path), second)];
        self.merge(arms, |_| true)
    }

    /// Starts a method that has an intrinsic: gives the path where that took the call, and goes on where it did not.
    pub(super) fn try_own_intrinsic(&mut self) -> Step<Arm> {
        let code = self.scope.body.code;
        let slots: Vec<_> = (0..code.method.argument_slots).map(|slot| self.get(slot, Type::Bits)).collect();
        let took = self.try_intrinsic(code, &slots);
        let declined = self.fork(took, 0.5);
        let result = self.intrinsic_result(code);
        Ok((std::mem::replace(&mut self.path, declined), result))
    }

    /// The innermost instruction that is not in the JDK's code for method handles, which many call sites share.
    fn own_instruction(&self) -> Blame {
        let here = Blame(self.scope.body.code, self.scope.index);
        let mut all = [here].into_iter().chain(self.calling_frames().map(|state| Blame(state.code, state.index)));
        all.find(|Blame(code, _)| code.method.holder.package() != b"java/lang/invoke").unwrap_or(here)
    }

    /// How often code has failed for the target that it assumed of the current call site.
    pub(super) fn retargets(&self) -> usize {
        let Blame(code, index) = self.own_instruction();
        code.blames(index)
    }

    /// The state for a guard of that target.
    pub(super) fn retarget_state(&mut self) -> StateId {
        self.graph.new_state(State { blame: Some(self.own_instruction()), ..self.frame(self.live()) })
    }
}
