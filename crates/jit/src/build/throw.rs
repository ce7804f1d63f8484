//! Builds a `throw` as a jump, where a handler of the same unit has caught something before (JVMS 2.10).

use std::rc::Rc;

use tenon_translate::Register;

use super::{Builder, Ended, Path, Step};
use crate::body::Body;
use crate::graph::{Condition, State, Type, Value};

/// A path that goes on at a handler, with the registers of the handler's method.
pub(super) struct Caught {
    path: Path,
    handler: u32,
    /// How many callers that method is inlined in.
    depth: usize,
}

impl Builder<'_, '_> {
    /// Searches the handlers of each frame in turn. The interpreter does the rest, and leaves any monitor.
    pub(super) fn throw(&mut self, register: Register) -> Step {
        let exception = self.get(register, Type::Ref);
        let states = [self.frame(self.live())].into_iter().chain(self.calling_frames().cloned());
        let bodies = [&self.scope.body].into_iter().chain(self.callers.iter().rev()).cloned();
        let frames: Vec<(State, Rc<Body>)> = states.zip(bodies).collect();
        let has_caught = |(state, body): &(State, Rc<Body>)| {
            body.code.handlers_at(state.index).any(|(row, _)| body.reading.catches[row] != 0)
        };
        let searched = frames.iter().rposition(has_caught).map_or(0, |outermost| outermost + 1);
        for (depth, (state, body)) in (0..frames.len()).rev().zip(&frames[..searched]) {
            self.search(exception, state, body, depth)?;
            if body.code.monitor_registers().next().is_some() {
                break;
            }
        }
        Err(self.exit())
    }

    /// Goes on where none of one frame's handlers catches the exception.
    fn search(&mut self, exception: Value, state: &State, body: &Body, depth: usize) -> Step {
        self.guard(Condition::is_set(exception))?;
        for (row, handler) in body.code.handlers_at(state.index) {
            let fits = match handler.catch_type.map(|index| body.code.method.holder.resolved_class(index)) {
                None => Condition::is_set(exception),
                Some(Some(class)) => self.is_instance(exception, class, false, None),
                Some(None) => return Err(self.exit()),
            };
            if body.reading.catches[row] == 0 || self.decide(fits) == Some(false) {
                self.guard(fits.negated())?;
                continue;
            }
            let others = self.decide(fits).is_none().then(|| self.fork(fits, 0.9));
            let mut registers = vec![None; body.code.translation.registers];
            state.registers.iter().for_each(|&(register, value)| registers[usize::from(register)] = Some(value));
            registers[usize::from(body.code.translation.monitor) + 1] = Some(exception);
            let path = Path { registers, ..std::mem::take(&mut self.path) };
            self.caught.push(Caught { path, handler: handler.target, depth });
            self.path = others.ok_or(Ended)?;
        }
        Ok(())
    }

    /// The paths that handlers of the current method have caught, each with the handler's first instruction.
    pub(super) fn take_caught(&mut self) -> Vec<(Path, u32)> {
        let own = self.caught.extract_if(.., |caught| caught.depth == self.callers.len());
        own.map(|caught| (caught.path, caught.handler)).collect()
    }
}
