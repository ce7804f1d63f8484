//! The management beans for memory: the heap is one pool, with one collector.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tenon_vm::Global;

use crate::prelude::*;

/// The most that the heap has been seen to hold.
static PEAK: AtomicUsize = AtomicUsize::new(0);

natives! {
    "sun/management/MemoryImpl" | "sun/management/MemoryPoolImpl" | "sun/management/MemoryManagerImpl" {
        getMemoryPools0(t) => {
            static POOLS: OnceLock<Global> = OnceLock::new();
            let arguments = [t.new_string("Tenon Heap")?.into(), true.into(), (-1i64).into(), (-1i64).into()];
            only_bean(t, &POOLS, "MemoryPoolMXBean", "sun/management/MemoryPoolImpl", "ZJJ", &arguments)
        };
        getMemoryManagers0(t) => {
            static MANAGERS: OnceLock<Global> = OnceLock::new();
            let is_extended =
                vm().linker.bootstrap().module_of_package(b"com/sun/management/internal").name().is_some();
            let class = match is_extended {
                true => "com/sun/management/internal/GarbageCollectorExtImpl",
                false => "sun/management/GarbageCollectorImpl",
            };
            let name = t.new_string("Tenon Generational")?.into();
            only_bean(t, &MANAGERS, "MemoryManagerMXBean", class, "", &[name])
        };
        getMemoryUsage0(t, _: Handle, is_heap: bool) => {
            if is_heap { heap_usage(t, 0) } else { usage(t, [-1, 0, 0, -1]) }
        };
        getUsage0(t) => heap_usage(t, 0);
        getPeakUsage0(t) => heap_usage(t, PEAK.load(Relaxed));
        resetPeakUsage0(_) => Ok(PEAK.store(0, Relaxed));
        // Null says that the pool does not record this.
        getCollectionUsage0(_) => Ok(Value::NULL);
    }
    "sun/management/GarbageCollectorImpl" {
        getCollectionCount(_) => Ok((vm().heap.usage().minor_collections + vm().heap.usage().major_collections) as i64);
        getCollectionTime(_) => Ok(vm().heap.usage().paused.as_millis() as i64);
    }
    // The record of the last collection is optional, and no notification is sent.
    "com/sun/management/internal/GcInfoBuilder" {
        getNumGcExtAttributes(_) => Ok(0);
        fillGcAttributeInfo(_) => Ok(());
        getLastGcInfo0(_) => Ok(Value::NULL);
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        setNotificationEnabled(_) => Ok(());
    }
}

/// An array of the one bean of a kind, whose constructor takes a name and then `rest`.
fn only_bean(
    t: &mut Thread,
    cell: &OnceLock<Global>,
    kind: &str,
    class: &str,
    rest: &str,
    arguments: &[Value],
) -> Result<Handle> {
    if cell.get().is_none() {
        let class = t.system_class(class)?;
        let bean = t.construct(class, &format!("(Ljava/lang/String;{rest})V"), arguments)?;
        cell.get_or_init(|| Global::new(bean));
    }
    let kind = t.system_class(&format!("java/lang/management/{kind}"))?;
    t.new_object_array(kind, cell.get(), |t, bean| Ok(bean.get(t)))
}

fn heap_usage(t: &mut Thread, at_least: usize) -> Result<Handle> {
    let heap = vm().heap.usage();
    PEAK.fetch_max(heap.used, Relaxed);
    let used = heap.used.max(at_least);
    let committed = heap.capacity.max(used);
    usage(t, [settings().initial_heap as usize, used, committed, heap.max.max(committed)].map(|bytes| bytes as i64))
}

fn usage(t: &mut Thread, sizes: [i64; 4]) -> Result<Handle> {
    let class = t.system_class("java/lang/management/MemoryUsage")?;
    t.construct(class, "(JJJJ)V", &sizes.map(Value::from))
}
