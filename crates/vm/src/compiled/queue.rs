//! The units that wait to be compiled, and the threads that compile them, hottest first.

use std::sync::OnceLock;

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tenon_heap::Owner;

use super::hotness::Stage;
use super::machine_code::Unit;
use super::{Compilation, Compiler, registry};
use crate::{Thread, vm};

/// How often the heat that a waiting unit has gained is halved.
const HALF_LIFE: Duration = Duration::from_millis(25);
/// Another thread is started for each so many waiting units.
const BACKLOG: usize = 8;
const STACK: usize = 8 << 20;

/// When code is compiled.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// `-XX:CompileThreshold`: about how often a method is called before it is compiled.
    pub threshold: u32,
    /// `-Xbatch`: the thread that finds a method hot compiles it.
    pub waits: bool,
    /// Finds out how many threads may compile in the background.
    pub threads: fn() -> usize,
    /// `-XX:+PrintCompilation`.
    pub logs: bool,
}

struct Waiting {
    unit: Unit,
    /// Its heat at the last look, and what it has gained lately.
    heat: u32,
    gain: u32,
}

struct Queue {
    waiting: Vec<Waiting>,
    threads: usize,
    cooled: Option<Instant>,
}

// SAFETY: code is shared between threads, and `forget` takes it out before it is freed.
unsafe impl Send for Queue {}

static COMPILER: OnceLock<(&dyn Compiler, Policy)> = OnceLock::new();
static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: vec![], threads: 0, cooled: None });
static ARRIVED: Condvar = Condvar::new();
static TIME_SPENT: Mutex<Duration> = Mutex::new(Duration::ZERO);

/// Gives the VM of this process its compiler, before it is made. Without one, all code is interpreted.
pub fn use_compiler(compiler: &'static dyn Compiler, policy: Policy) {
    COMPILER.get_or_init(|| (compiler, policy));
}

#[inline]
pub(super) fn policy() -> Option<&'static Policy> {
    COMPILER.get().map(|(_, policy)| policy)
}

/// How long all threads together have been compiling.
pub fn time_spent() -> Duration {
    *TIME_SPENT.lock()
}

/// Writes a line of `-XX:+PrintCompilation`.
pub(super) fn log(unit: Unit, event: std::fmt::Arguments<'_>) {
    if policy().is_some_and(|policy| policy.logs) {
        let at = unit.entry.map(|entry| format!(" @ {}", unit.code.translation.pc(entry as usize))).unwrap_or_default();
        vm().log(
            "jit",
            format_args!("{}::{}{at} {event}", unit.method.holder, tenon_classfile::text(unit.method.name())),
        );
    }
}

/// Drops the units of classes that are being unloaded.
pub(super) fn forget(dead: impl Fn(Owner) -> bool) {
    QUEUE.lock().waiting.retain(|waiting| !dead(waiting.unit.method.holder.owner));
}

impl Queue {
    fn take_hottest(&mut self) -> Option<Unit> {
        let cools = self.cooled.is_none_or(|cooled| cooled.elapsed() > HALF_LIFE);
        self.cooled = if cools { Some(Instant::now()) } else { self.cooled };
        for waiting in &mut self.waiting {
            let heat = waiting.unit.code.hotness.heat.load(Relaxed);
            let gained = heat.saturating_sub(std::mem::replace(&mut waiting.heat, heat));
            waiting.gain = (waiting.gain >> u32::from(cools)).saturating_add(gained);
        }
        let (index, _) = self.waiting.iter().enumerate().max_by_key(|(_, waiting)| waiting.gain)?;
        Some(self.waiting.swap_remove(index).unit)
    }
}

impl Thread {
    /// Has a unit compiled, or compiled again. This is a safepoint.
    pub(super) fn request(&mut self, unit: Unit) {
        let Some(policy) = policy() else { return };
        let mut history = unit.code.hotness.history.lock();
        if history.stage(unit.entry).is_none() {
            history.set_stage(unit.entry, Some(Stage::Queued));
        }
        drop(history);
        if policy.waits {
            return self.compile(unit);
        }
        let mut queue = QUEUE.lock();
        if !queue.waiting.iter().any(|it| std::ptr::eq(it.unit.code, unit.code) && it.unit.entry == unit.entry) {
            queue.waiting.push(Waiting { unit, heat: unit.code.hotness.heat.load(Relaxed), gain: 1 });
        }
        static MOST: OnceLock<usize> = OnceLock::new();
        let is_short =
            queue.threads <= queue.waiting.len() / BACKLOG && queue.threads < *MOST.get_or_init(policy.threads);
        if !ARRIVED.notify_one() && is_short {
            queue.threads += 1;
            // Without the thread, the program is only slower.
            let _ = std::thread::Builder::new().name("compiler".into()).stack_size(STACK).spawn(serve);
        }
    }

    fn compile(&mut self, unit: Unit) {
        let (compiler, _) = COMPILER.get().expect("it has a policy");
        let started = Instant::now();
        let mut compilation = Compilation::new(self, unit);
        let product = compiler.compile(&mut compilation, unit.code, unit.entry);

        *TIME_SPENT.lock() += started.elapsed();
        match product {
            Ok(product) => {
                log(
                    unit,
                    format_args!("compiled to {} bytes in {} us", product.bytes.len(), started.elapsed().as_micros()),
                );
                registry::install(unit, product, &mut compilation);
            }
            Err(reason) => {
                log(unit, format_args!("is not compiled: {reason}"));
                registry::refuse(unit);
            }
        }
    }
}

fn serve() {
    let Ok(t) = Thread::attach() else { return };
    loop {
        t.poll();
        let unit = QUEUE.lock().take_hottest();
        match unit {
            Some(unit) => t.compile(unit),
            None => t.blocking(|| ARRIVED.wait_while(&mut QUEUE.lock(), |queue| queue.waiting.is_empty())),
        }
    }
}
