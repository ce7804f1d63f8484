//! JNI: direct buffers.

use super::function::Object;
use crate::prelude::*;

functions! {
    229 => NewDirectByteBuffer(t, address: *mut u8, capacity: i64) { wrap(t, address, capacity) }
    230 => GetDirectBufferAddress(t, buffer: Object) { Ok(direct(buffer).map_or(0, |it| get!(t, it, address).long())) }
    231 => GetDirectBufferCapacity(t, buffer: Object) {
        Ok(direct(buffer).map_or(-1, |it| get!(t, it, capacity).int()))
    }
}

fn direct(buffer: Object) -> Option<Handle> {
    buffer.get().filter(|it| it.class().all_interfaces().iter().any(|class| class.name() == b"sun/nio/ch/DirectBuffer"))
}

/// Makes a `ByteBuffer` over memory that somebody else owns.
pub(crate) fn wrap(t: &mut Thread, address: *const u8, capacity: i64) -> Result<Handle> {
    let (class, address) = (t.system_class("java/nio/DirectByteBuffer")?, (address.expose_provenance() as i64).into());
    match vm().release() {
        21.. => t.construct(class, "(JJ)V", &[address, capacity.into()]),
        _ => t.construct(class, "(JI)V", &[address, (capacity as i32).into()]),
    }
}
