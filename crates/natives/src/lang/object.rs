//! `Object`, `String`, the bits of floating-point numbers, and references.

use std::time::Duration;

use crate::prelude::*;

natives! {
    "java/lang/Object" {
        getClass(t, this: Handle) => t.mirror(this.class());
        hashCode(t, this: Handle) => Ok(t.identity_hash(this));
        clone(t, this: Handle) => t.clone_object(this);
        notify(t, this: Handle) => t.notify(this, false);
        notifyAll(t, this: Handle) => t.notify(this, true);
        wait | wait0(t, this: Handle, millis: i64) => {
            let timeout = timeout(t, millis, Duration::from_millis)?;
            t.wait(this, Some(timeout).filter(|it| !it.is_zero()))
        };
    }
    "java/lang/String" {
        intern(t, this: Handle) => Ok(t.intern(this));
    }
    "java/lang/StringUTF16" {
        isBigEndian(_) => Ok(cfg!(target_endian = "big"));
    }
    "java/lang/Float" {
        floatToRawIntBits(_, value: f32) => Ok(value.to_bits() as i32);
        intBitsToFloat(_, bits: i32) => Ok(f32::from_bits(bits as u32));
    }
    "java/lang/Double" {
        doubleToRawLongBits(_, value: f64) => Ok(value.to_bits() as i64);
        longBitsToDouble(_, bits: i64) => Ok(f64::from_bits(bits as u64));
    }
    "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" {
        refersTo0(t, this: Handle, object: Option<Handle>) => Ok(get!(t, this, referent).object() == object);
        clear0(_, this: Handle) => Ok(set!(this, referent: Value::NULL));
        hasReferencePendingList(_) => Ok(vm().heap.has_pending_references());
        waitForReferencePendingList(t) => Ok(t.await_pending_references());
        getAndClearReferencePendingList(t) => Ok(t.take_pending_references());
    }
    "java/lang/ref/Finalizer" {
        isFinalizationEnabled(_) => Ok(settings().finalizes);
        // Only flight recording counts finalizers.
        reportComplete(_) => Ok(());
    }
}

/// A timeout in some unit, which must not be negative.
pub(super) fn timeout(t: &mut Thread, count: i64, unit: fn(u64) -> Duration) -> Result<Duration> {
    u64::try_from(count).map(unit).map_err(|_| t.throw_new(ILLEGAL_ARGUMENT, "timeout value is negative"))
}
