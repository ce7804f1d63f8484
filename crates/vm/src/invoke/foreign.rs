//! Takes the arguments of `MethodHandle.linkToNative` to the layer that calls foreign functions.

use smallvec::SmallVec;
use tenon_classfile::PoolIndex;
use tenon_classfile::descriptor::{Kind, MethodType};

use crate::interpreter::Registers;
use crate::{Result, RuntimeClass, Thread, Value, vm};

impl Thread {
    /// Makes the call whose instruction has `operand`, and gives its result, which is primitive.
    pub(crate) fn call_foreign(&mut self, operand: u64, mut registers: Registers) -> Result<u64> {
        let caller = RuntimeClass::by_id(operand as u32).expect("its code is running");
        let descriptor = MethodType(caller.signature_at(PoolIndex((operand >> 32) as u16)).descriptor);
        self.scope(|t| {
            let mut arguments = SmallVec::<[Value; 16]>::new();
            for kind in descriptor.parameters().map(|parameter| parameter.kind()) {
                arguments.push(match kind {
                    Kind::Reference => t.handle(registers.get(0)).into(),
                    _ => Value::primitive(kind, registers.get(0)),
                });
                registers = registers.from(kind.slots());
            }
            vm().natives.call_foreign(t, &arguments).map(Value::bits)
        })
    }
}
