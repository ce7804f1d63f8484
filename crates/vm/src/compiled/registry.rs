//! The life of compiled code: it is installed, retired when it is outdated or wrong, and freed when no frame runs it.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use hashbrown::HashSet;
use parking_lot::Mutex;
use tenon_heap::Owner;

use super::hotness::Stage;
use super::machine_code::{Blame, MachineCode, Product, SiteKind, Unit};
use super::space::{self, Allocator};
use super::{Compilation, hierarchy, queue};
use crate::Thread;

/// Code first asks whether its profile has grown after this many exits, and after twice as many for each earlier time
/// that its method was compiled.
const EXITS_BEFORE_REVIEW: u32 = 32;

#[derive(Default)]
struct Registry {
    allocator: Allocator,
    #[allow(clippy::vec_box, reason = "frames point into the boxes")]
    installed: Vec<Box<MachineCode>>,
    has_retired: bool,
}

// SAFETY: code is shared between threads, and leaves the registry before its classes are freed.
unsafe impl Send for Registry {}

/// Its holder does not stop at a safepoint.
static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);
/// How often classes have been redefined.
pub(super) static REDEFINITIONS: AtomicU32 = AtomicU32::new(0);

impl Registry {
    /// Keeps new calls out of `code`. Frames that run it go on.
    fn retire(&mut self, code: &MachineCode) {
        if code.retired.swap(true, Relaxed) {
            return;
        }
        self.has_retired = true;
        let Unit { method, code: source, entry } = code.unit;
        let mut history = source.hotness.history.lock();
        if history.stage(entry) == Some(Stage::Compiled(code.memory.start)) {
            history.set_stage(entry, None);
            if entry.is_none() {
                method.entry.set_machine(None);
            }
        }
    }

    /// Retires code, and sends its frames to the interpreter when their calls return. The world is stopped.
    fn invalidate(&mut self, code: &MachineCode) {
        queue::log(code.unit, format_args!("is invalidated"));
        self.retire(code);
        for site in code.sites.sites.iter().filter(|site| matches!(site.kind, SiteKind::Call(_))) {
            // SAFETY: each frame of a stopped thread is at a site, and only a call's is returned to.
            unsafe { space::divert(code.memory.start + site.offset as usize) };
        }
    }
}

/// Lets calls or the interpreter's loop enter new code, unless something that it assumes has changed meanwhile.
pub(super) fn install(unit: Unit, product: Product, compilation: &mut Compilation<'_>) {
    let mut registry = REGISTRY.lock();
    let calls: Vec<_> = product.sites.sites.iter().filter(|site| matches!(site.kind, SiteKind::Call(_))).collect();
    let can_divert = calls.windows(2).all(|pair| (pair[1].offset - pair[0].offset) as usize >= space::DIVERSION);
    let Some(memory) = can_divert.then(|| registry.allocator.place(&product.bytes)).flatten() else {
        return refuse(unit);
    };
    let is_current = compilation.redefinitions == REDEFINITIONS.load(Relaxed)
        && (unit.entry.is_some() || unit.method.entry.code().is_some_and(|code| std::ptr::eq(code, unit.code)));
    let (exits, retired) = (AtomicU32::new(0), AtomicBool::new(false));
    let (sites, dependencies) = (product.sites, std::mem::take(&mut compilation.dependencies));
    let code = Box::new(MachineCode { memory, unit, sites, dependencies, exits, retired });
    let start = code.memory.start;
    registry.allocator.publish(&code);
    let is_right = hierarchy::register(&code) && is_current;

    let mut history = unit.code.hotness.history.lock();
    let replaced = history.stage(unit.entry);
    history.set_stage(unit.entry, Some(Stage::Compiled(start)));
    history.compilations += 1;
    drop(history);
    if let Some(Stage::Compiled(address)) = replaced {
        registry.retire(space::code_at(address).expect("it is installed"));
    }
    match unit.entry {
        _ if !is_right => registry.retire(&code),
        Some(entry) => unit.code.arm_loop(entry),
        None => {
            unit.method.entry.set_machine(Some(start));
            unit.code.hotness.countdown.store(0, Relaxed);
        }
    }
    registry.installed.push(code);
}

/// Leaves a unit to the interpreter for good, or with the code that it has.
pub(super) fn refuse(unit: Unit) {
    let mut history = unit.code.hotness.history.lock();
    if history.stage(unit.entry) == Some(Stage::Queued) {
        history.set_stage(unit.entry, Some(Stage::Refused));
    }
}

/// Counts an exit from `code`, and has it compiled again if that would now give something else. This is a safepoint.
pub(super) fn note_exit(t: &mut Thread, code: &MachineCode, blame: Option<Blame>) {
    let (unit, exits) = (code.unit, code.exits.fetch_add(1, Relaxed).wrapping_add(1));
    if code.retired.load(Relaxed) {
        return;
    }
    unit.code.hotness.warm(8);
    if let Some(Blame(source, index)) = blame {
        queue::log(
            unit,
            format_args!("assumed too much of {} at {}", source.method, source.translation.pc(index as usize)),
        );
        source.hotness.history.lock().blamed.push(index);
        return REGISTRY.lock().retire(code);
    }
    let first = EXITS_BEFORE_REVIEW.min(queue::policy().map_or(1, |policy| policy.threshold.next_power_of_two()));
    if (exits.is_power_of_two() || exits.is_multiple_of(1 << 14))
        && exits >= first << unit.code.hotness.history.lock().compilations.saturating_sub(1).min(16)
        && code.dependencies.has_learnt()
    {
        t.request(unit);
    }
}

/// Invalidates the code at each address that `find` gives. The world is stopped.
pub(super) fn invalidate(find: impl FnOnce() -> Vec<usize>) {
    let mut registry = REGISTRY.lock();
    find().into_iter().filter_map(space::code_at).for_each(|code| registry.invalidate(code));
}

/// Invalidates all code, since an agent has replaced methods. The world is stopped.
pub(crate) fn invalidate_all() {
    REDEFINITIONS.fetch_add(1, Relaxed);
    let all = REGISTRY.lock().installed.iter().map(|code| code.memory.start).collect();
    invalidate(|| all);
}

/// Frees the code that is retired or needs the `unloaded` owners' classes, unless one of `threads` runs it. The world is
/// stopped, and the classes are still there.
pub(crate) fn after_collection<'a>(unloaded: &[Owner], threads: impl Iterator<Item = &'a Thread>) {
    let registry = &mut *REGISTRY.lock();
    if unloaded.is_empty() && !registry.has_retired {
        return;
    }
    let dead: HashSet<Owner> = unloaded.iter().copied().collect();
    queue::forget(|owner| dead.contains(&owner));
    let frames = threads.flat_map(|thread| thread.stack.compiled_frames());
    let running: HashSet<usize> = frames.map(|frame| frame.code.memory.start).collect();
    let mut installed = std::mem::take(&mut registry.installed);
    installed.retain_mut(|code| {
        if code.dependencies.owners.iter().any(|owner| dead.contains(owner)) {
            code.dependencies.roots.retain(|(_, owner)| !dead.contains(owner));
            registry.retire(code);
        }
        let stays = !code.retired.load(Relaxed) || running.contains(&code.memory.start);
        if !stays {
            hierarchy::unregister(code);
            registry.allocator.free(code.memory.clone());
        }
        stays
    });
    registry.has_retired = installed.iter().any(|code| code.retired.load(Relaxed));
    registry.installed = installed;
}
