//! Finds the handler of an exception, and pops the frames that have none (JVMS 2.10).

use tenon_classfile::MethodFlags;
use tenon_heap::Ref;

use super::driver::Stop;
use crate::thread::ILLEGAL_MONITOR_STATE;
use crate::{Handle, Result, Thread, Thrown};

impl Thread {
    /// Continues at the handler of the pending exception, or fails with it at a frame that stands for Rust.
    #[cold]
    pub(super) fn unwind(&mut self, thrown: Thrown) -> Result {
        let mut exception = self.catch(thrown);
        while let Some(stop @ Stop { registers, code, .. }) = self.stop() {
            let monitor = usize::from(code.translation.monitor);
            if let Some(target) = self.find_handler(stop, &mut exception) {
                registers.set(monitor + 1, exception.raw());
                self.top().ip = code.start().wrapping_add(target as usize);
                self.poll();
                return Ok(());
            }
            self.leave_monitors(stop, &mut exception);
            self.pop();
        }
        Err(self.throw(exception))
    }

    /// The first handler that catches `exception`, which a failure to resolve a handler's class replaces.
    fn find_handler(&mut self, stop @ Stop { ip, code, .. }: Stop, exception: &mut Handle) -> Option<u32> {
        let mut covering = code.handlers_at(code.index(ip.0) as u32).peekable();
        covering.peek()?;
        stop.clear_operands();
        let (number, row) = covering.find(|(_, row)| {
            row.catch_type.is_none_or(|index| match self.resolve_class(code.method.holder, index) {
                Ok(class) => exception.is_instance_of(class),
                Err(thrown) => {
                    *exception = self.catch(thrown);
                    false
                }
            })
        })?;
        code.note_catch(number);
        Some(row.target)
    }

    /// Leaves the monitors of a frame that is ending. Any that its code should have left replace the exception.
    fn leave_monitors(&mut self, stop @ Stop { registers, code, .. }: Stop, exception: &mut Handle) {
        if let Some(count @ 1..) = code.translation.entries.map(|entries| registers.get::<u32>(entries.into())) {
            self.exit_innermost_monitors(count as usize);
            stop.clear_operands();
            let thrown = self.throw_bare(ILLEGAL_MONITOR_STATE);
            *exception = self.catch(thrown);
        }
        if code.method.flags().contains(MethodFlags::SYNCHRONIZED) {
            self.try_unlock(registers.get(code.translation.monitor.into()));
        }
    }
}

impl Stop {
    /// Readies the frame for a collection: a callee may have overwritten its arguments, which the frame's map still names.
    fn clear_operands(self) {
        let operands =
            self.code.references(self.ip.0).filter(|&register| register > self.code.translation.monitor.into());
        operands.for_each(|register| self.registers.set(register, Ref::NULL));
    }
}
