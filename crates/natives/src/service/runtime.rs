//! The management beans for the run time, class loading and the VM's flags.

use std::sync::atomic::Ordering::Relaxed;

use crate::internal::vm::runtime_arguments;
use crate::lang::thread_life::{CENSUS, LIVING};
use crate::machine::{processors, wall_clock_nanos};
use crate::prelude::*;

natives! {
    "sun/management/VMManagementImpl" {
        getVersion0(t) => t.new_string(if vm().release() >= 21 { "4.0" } else { "3.0" });
        initOptionalSupportFields(t) => {
            let class = t.system_class("sun/management/VMManagementImpl")?;
            let statics = t.mirror(class)?;
            let supported = ["currentThreadCpuTime", "otherThreadCpuTime", "objectMonitorUsage", "synchronizerUsage", "compTimeMonitoring"];
            Ok(supported.iter().for_each(|name| statics.set(class.offset(&format!("{name}Support")), 1u8)))
        };
        isThreadContentionMonitoringEnabled | isThreadAllocatedMemoryEnabled(_) => Ok(false);
        isThreadCpuTimeEnabled(_) => Ok(super::threads::MEASURES_TIME.load(Relaxed));
        getTotalClassCount(t) => Ok(loaded_classes(t) + vm().unloaded_classes.load(Relaxed) as i64);
        getUnloadedClassCount(_) => Ok(vm().unloaded_classes.load(Relaxed) as i64);
        getTotalCompileTime(_) => Ok(tenon_vm::compiled::time_spent().as_millis() as i64);
        getVerboseClass(_) => Ok(settings().log.load);
        getVerboseGC(_) => Ok(settings().log.gc);
        getProcessId(_) => Ok(std::process::id() as i32);
        getVmArguments0(t) => runtime_arguments(t);
        getStartupTime(_) => {
            static STARTED: std::sync::OnceLock<i128> = std::sync::OnceLock::new();
            let nanos = STARTED.get_or_init(|| wall_clock_nanos() - vm().started.elapsed().as_nanos() as i128);
            Ok((nanos / 1_000_000) as i64)
        };
        getUptime0(_) => Ok(vm().started.elapsed().as_millis() as i64);
        getAvailableProcessors(_) => Ok(processors());
        getTotalThreadCount(_) => Ok(CENSUS.lock().started as i64);
        getLiveThreadCount(_) => Ok(LIVING.read().len() as i32);
        getPeakThreadCount(_) => Ok(CENSUS.lock().peak as i32);
        getDaemonThreadCount(_) => Ok(LIVING.read().values().filter(|living| living.is_daemon).count() as i32);
    }
    "com/sun/management/internal/Flag" {
        initialize(_) => Ok(());
        getInternalFlagCount(_) => Ok(flags().len() as i32);
        getAllFlagNames(t) => {
            t.new_object_array(vm().known().string, flags(), |t, flag| t.new_string(flag.0).map(Some))
        };
        getFlags(t, names: Option<Handle>, found: Handle) => {
            let names =
                names.map(|all| (0..all.length()).filter_map(|at| Some(t.text(all.element(t, at)?))).collect::<Vec<_>>());
            let wanted =
                flags().into_iter().filter(|flag| names.as_ref().is_none_or(|names| names.iter().any(|it| it == flag.0)));
            let mut count = 0;
            for flag in wanted.take(found.length()) {
                found.set_element(count, Some(describe(t, flag)?));
                count += 1;
            }
            Ok(count as i32)
        };
    }
}

fn loaded_classes(t: &Thread) -> i64 {
    super::agent::defined_classes(t).iter().filter(|class| !class.is_array()).count() as i64
}

/// Those of HotSpot's flags that mean the same here. Libraries read them to estimate the size of objects.
fn flags() -> [(&'static str, u8, Value); 5] {
    [
        ("UseCompressedOops", b'Z', true.into()),
        ("UseCompressedClassPointers", b'Z', true.into()),
        ("UseCompactObjectHeaders", b'Z', true.into()),
        ("ObjectAlignmentInBytes", b'J', 8i64.into()),
        ("MaxHeapSize", b'J', (settings().max_heap as i64).into()),
    ]
}

fn describe(t: &mut Thread, (name, letter, value): (&str, u8, Value)) -> Result<Handle> {
    const ORIGIN: &str = "com/sun/management/VMOption$Origin";
    let default = t.new_string("DEFAULT")?.into();
    let origin = t.call_static(ORIGIN, "valueOf", &format!("(Ljava/lang/String;)L{ORIGIN};"), &[default])?;
    let arguments = [t.new_string(name)?.into(), t.boxed(letter, value)?.into(), false.into(), true.into(), origin];
    let class = t.system_class("com/sun/management/internal/Flag")?;
    t.construct(class, &format!("(Ljava/lang/String;Ljava/lang/Object;ZZL{ORIGIN};)V"), &arguments)
}
