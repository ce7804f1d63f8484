//! What the library asks about the VM itself: its options, counters, and the features that it has.

use std::collections::BTreeSet;
use std::fs::canonicalize;
use std::os::unix::ffi::OsStrExt;

use crate::jni::buffer;
use crate::lang::caller::latest_user_loader;
use crate::machine::wall_clock_nanos;
use crate::prelude::*;
use crate::properties::{platform_string, vm_properties};

natives! {
    "jdk/internal/util/SystemProps$Raw" {
        vmProperties(t) => vm_properties(t);
    }
    "jdk/internal/misc/VM" {
        // It would register the natives below.
        initialize(_) => Ok(());
        latestUserDefinedLoader0(t) => Ok(latest_user_loader(t));
        getNanoTimeAdjustment(_, seconds: i64) => {
            let nanos = wall_clock_nanos() - i128::from(seconds) * 1_000_000_000;
            Ok(if (nanos / 1_000_000_000).abs() < 1 << 32 { nanos as i64 } else { -1 })
        };
        getRuntimeArguments(t) => runtime_arguments(t);
    }
    // There is no class-data archive. A boot image has set its fields and defined its modules before the JDK asks.
    "jdk/internal/misc/CDS" {
        isDumpingClassList0 | isDumpingArchive0 | isSharingEnabled0 | needsClassInitBarrier0(_) => Ok(false);
        getCDSConfigStatus(_) => Ok(0);
        getRandomSeedForDumping(_) => Ok(0i64);
        initializeFromArchive | defineArchivedModules | logLambdaFormInvoker(_) => Ok(());
    }
    // Without it the JDK maps the file itself, through channels and reflection that take 400 classes.
    "jdk/internal/jimage/NativeImageBuffer" {
        getNativeMap(t, path: String) => {
            let image = vm().jdk.image();
            let is_ours = canonicalize(path).is_ok_and(|path| canonicalize(image.path()).is_ok_and(|ours| ours == path));
            is_ours.then(|| buffer::wrap(t, image.bytes().as_ptr(), image.bytes().len() as i64)).transpose()
        };
    }
    "jdk/internal/misc/PreviewFeatures" {
        isPreviewEnabled(_) => Ok(settings().preview);
    }
    "jdk/internal/vm/ForeignLinkerSupport" {
        isSupported0(_) => Ok(true);
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        registerNatives(_) => Ok(());
        closeScope0(t) => Ok(await_scoped_accesses(t));
    }
    "java/util/concurrent/atomic/AtomicLong" {
        VMSupportsCS8(_) => Ok(true);
    }
    "jdk/internal/vm/vector/VectorSupport" {
        registerNatives(_) => Ok(0);
        // The Vector API then computes in plain Java.
        getMaxLaneCount(_) => Ok(-1);
        getCPUFeatures(t) => t.new_string("");
    }
    "jdk/internal/vm/VMSupport" {
        getVMTemporaryDirectory(t) => t.new_string("/tmp");
    }
    // Counters live in private memory; no tool can attach to read them.
    "jdk/internal/perf/Perf" {
        registerNatives(_) => Ok(());
        createLong(t, _: Handle, _: Handle, _: i32, _: i32, value: i64) => counter(t, value.to_ne_bytes().into());
        createByteArray(t, _: Handle, _: Handle, _: i32, _: i32, value: Handle, size: i32) => {
            let mut bytes = value.elements(t).to_vec();
            bytes.resize(size.max(0) as usize, 0);
            counter(t, bytes)
        };
        highResCounter(_) => Ok(vm().started.elapsed().as_nanos() as i64);
        highResFrequency(_) => Ok(1_000_000_000i64);
    }
}

pub(crate) fn runtime_arguments(t: &mut Thread) -> Result<Handle> {
    t.new_object_array(vm().known().string, &settings().options, |t, it| platform_string(t, it.as_bytes()).map(Some))
}

/// Waits until each other thread has been seen outside any access to a memory segment. An access that starts later
/// finds the segment closed.
fn await_scoped_accesses(t: &mut Thread) -> bool {
    let is_accessing =
        |thread: &Thread| thread.frames().any(|it| it.method.holder.name() == b"jdk/internal/misc/ScopedMemoryAccess");
    let mut passed = BTreeSet::from([t.peer.id()]);
    while !t.stop_world(|_, all| {
        passed.extend(
            all.iter().filter(|thread| !is_accessing(thread) || is_closing(thread)).map(|thread| thread.peer.id()),
        );
        all.iter().all(|thread| passed.contains(&thread.peer.id()))
    }) {
        t.blocking(std::thread::yield_now);
    }
    true
}

fn is_closing(thread: &Thread) -> bool {
    thread.frames().next().is_some_and(|top| top.method.name() == b"closeScope0")
}

fn counter(t: &mut Thread, bytes: Vec<u8>) -> Result<Handle> {
    let bytes = bytes.leak();
    buffer::wrap(t, bytes.as_mut_ptr(), bytes.len() as i64)
}
