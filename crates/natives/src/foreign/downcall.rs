//! Calls from Java to a foreign function.

use super::{ARGUMENT_REGISTERS, Storage};
use crate::jni::abi::Call;
use crate::prelude::*;

/// What the JDK calls a downcall stub.
struct Plan {
    arguments: Vec<Storage>,
    results: Vec<Storage>,
    /// Whether the function may block or call back. One that does neither may be given memory in the heap.
    leaves_java: bool,
}

natives! {
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        registerNatives(_) => Ok(());
        makeDowncallStub(t, _: Handle, _: Handle, arguments: Handle, results: Handle, _: bool, _: i32,
            leaves_java: bool) => {
            let plan = Plan { arguments: Storage::all(t, arguments)?, results: Storage::all(t, results)?, leaves_java };
            Ok(Box::into_raw(Box::new(plan)).expose_provenance() as i64)
        };
        freeDowncallStub0(_, plan: i64) => {
            // SAFETY: the address came from above, and its entry point is unreachable.
            drop(unsafe { Box::from_raw(std::ptr::with_exposed_provenance_mut::<Plan>(plan as usize)) });
            Ok(true)
        };
    }
}

/// `MethodHandle.linkToNative`, whose last argument is a `NativeEntryPoint`.
pub(crate) fn call(t: &mut Thread, arguments: &[Value]) -> Result<Value> {
    let entry = t.non_null(arguments.last().and_then(|last| last.object()))?;
    // SAFETY: the plan lives as long as its entry point.
    let plan =
        unsafe { &*std::ptr::with_exposed_provenance::<Plan>(get!(t, entry, downcallStubAddress).long() as usize) };
    let (mut call, mut function, mut buffer, mut state) = (Call::default(), 0, 0, 0);
    for (index, (&storage, value)) in plan.arguments.iter().zip(arguments).enumerate() {
        let bits = match *value {
            Value::Object(base) => Handle::raw_or_null(base).address() as u64 + arguments[index + 1].bits(),
            Value::Int(int) => int as u64,
            _ => value.bits(),
        };
        match storage {
            Storage::Target => function = bits as usize,
            Storage::ReturnBuffer => buffer = bits as usize,
            Storage::CapturedState => state = bits as usize,
            // `rax` is not among these: the call sets it as a variadic function needs.
            Storage::Integer(number) => {
                ARGUMENT_REGISTERS
                    .iter()
                    .zip(&mut call.integers)
                    .filter(|it| *it.0 == number)
                    .for_each(|it| *it.1 = bits);
            }
            Storage::Vector(number) => call.floats[number] = bits,
            Storage::Stack(offset) => {
                call.stack.resize(call.stack.len().max(offset / 8 + 1), 0);
                call.stack[offset / 8] = bits;
            }
            Storage::Offset => {}
        }
    }
    // SAFETY: the program vouches for the function, and the JDK for the two buffers.
    let make = || unsafe {
        let (integers, floats) = call.make(function);
        let registers = [integers[0], integers[1], floats[0], floats[1]];
        if state != 0 {
            std::ptr::with_exposed_provenance_mut::<i32>(state).write_unaligned(*libc::__errno_location());
        }
        for (register, offset) in Storage::buffered(&plan.results).filter(|_| buffer != 0) {
            std::ptr::with_exposed_provenance_mut::<u64>(buffer).add(offset).write_unaligned(registers[register]);
        }
        registers
    };
    let registers = if plan.leaves_java { t.blocking(make) } else { make() };
    let method_type = t.non_null(get!(t, entry, methodType).object())?;
    let letter = t.non_null(get!(t, method_type, rtype).object())?.mirrored().letter();
    Ok(match plan.results[..] {
        [only] if buffer == 0 => crate::jni::value_of(letter, registers[only.result_index()]),
        _ => Value::Void,
    })
}
