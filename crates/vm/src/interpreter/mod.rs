//! The interpreter.

use crate::{MethodRef, Native, Result, RuntimeMethod, Thread, Value};

#[derive(Default)]
pub(crate) struct Constants;
#[derive(Default)]
pub(crate) struct Entry;
pub(crate) struct Instruction;
pub(crate) struct Code {
    pub method: MethodRef,
}

impl Code {
    pub fn references(&self, _: *const Instruction) -> impl Iterator<Item = usize> {
        std::iter::empty()
    }
    pub fn pc(&self, _: *const Instruction) -> u16 {
        0
    }
}

impl RuntimeMethod {
    /// Binds a native method to code, or with `None` makes it look for code again, as JNI's `RegisterNatives` does.
    pub fn set_native(&self, _: Option<Native>) {
        unimplemented!("the interpreter")
    }
}

impl Thread {
    /// Calls exactly `method`, whose class the caller has initialized. A receiver is the first argument.
    pub fn call(&mut self, _method: MethodRef, _arguments: &[Value]) -> Result<Value> {
        unimplemented!("the interpreter")
    }
}
