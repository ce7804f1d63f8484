//! `System`, `Runtime` and `Shutdown`.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::boot::{SYSTEM, exit};
use crate::machine::{monotonic_nanos, processors, wall_clock_nanos};
use crate::prelude::*;

/// When `System.gc` last ran.
static COLLECTED: Mutex<Option<Instant>> = Mutex::new(None);

natives! {
    "java/lang/System" {
        registerNatives(_) => Ok(());
        setIn0(t, stream: Option<Handle>) => set_stream(t, "in", stream);
        setOut0(t, stream: Option<Handle>) => set_stream(t, "out", stream);
        setErr0(t, stream: Option<Handle>) => set_stream(t, "err", stream);
        currentTimeMillis(_) => Ok((wall_clock_nanos() / 1_000_000) as i64);
        nanoTime(_) => Ok(monotonic_nanos());
        identityHashCode(t, object: Option<Handle>) => Ok(object.map_or(0, |object| t.identity_hash(object)));

    }
    "java/lang/Runtime" {
        availableProcessors(_) => Ok(processors());
        freeMemory(_) => {
            let usage = vm().heap.usage();
            Ok(usage.capacity.saturating_sub(usage.used) as i64)
        };
        totalMemory(_) => Ok(vm().heap.usage().capacity as i64);
        maxMemory(_) => Ok(vm().heap.usage().max as i64);
        gc(t) => {
            if !settings().ignores_explicit_gc {
                t.collect_garbage();
                *COLLECTED.lock() = Some(Instant::now());
            }
            Ok(())
        };
    }
    "java/lang/Shutdown" {
        beforeHalt(_) => Ok(());
        halt0(t, status: i32) => t.scope::<Result>(|t| exit(t, status));
    }
}

pub(crate) fn since_explicit_collection() -> Duration {
    COLLECTED.lock().unwrap_or(vm().started).elapsed()
}

fn set_stream(t: &mut Thread, name: &str, stream: Option<Handle>) -> Result {
    let system = t.system_class(SYSTEM)?;
    t.mirror(system)?.set_object(system.offset(name), stream);
    Ok(())
}
