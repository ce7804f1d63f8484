//! Finds the handler of an exception, and pops the frames that have none (JVMS 2.10).

use tenon_classfile::MethodFlags;
use tenon_heap::Ref;

use super::driver::Stop;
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
            if code.method.flags().contains(MethodFlags::SYNCHRONIZED) {
                self.try_unlock(registers.get(monitor));
            }
            self.pop();
        }
        Err(self.throw(exception))
    }

    /// The first handler that catches `exception`, which a failure to resolve a handler's class replaces.
    fn find_handler(&mut self, Stop { ip, registers, code }: Stop, exception: &mut Handle) -> Option<u32> {
        let mut covering = code.handlers_at(code.index(ip.0) as u32).peekable();
        covering.peek()?;
        // A callee may have overwritten its arguments, which this frame's map still names.
        let operands = code.references(ip.0).filter(|&register| register > code.translation.monitor.into());
        operands.for_each(|register| registers.set(register, Ref::NULL));
        let handler = covering.find(|row| {
            row.catch_type.is_none_or(|index| match self.resolve_class(code.method.holder, index) {
                Ok(class) => exception.is_instance_of(class),
                Err(thrown) => {
                    *exception = self.catch(thrown);
                    false
                }
            })
        });
        handler.map(|row| row.target)
    }
}
