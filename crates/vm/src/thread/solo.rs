//! Lets a thread that is the only one running change objects' headers without atomic instructions.
//!
//! Any other thread takes that right away before it runs. It pays for the handshake, with `membarrier`, so that the
//! soloist needs no fence.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence};
use std::sync::{Once, OnceLock};

use parking_lot::Mutex;

use crate::{Thread, vm};

/// How many monitors a thread enters with atomic instructions before it first looks whether it is alone.
pub(super) const FIRST_LOOK: u32 = 200_000;
/// And between later looks. That many cost much more than a handshake.
const NEXT_LOOK: u32 = 10_000;

const NOBODY: usize = 0;
const REVOKING: usize = 1;

/// The address of the thread that has the right.
static SOLOIST: AtomicUsize = AtomicUsize::new(NOBODY);
/// Whether it is in the midst of a change.
static IS_BUSY: AtomicBool = AtomicBool::new(false);
/// Held while the right is given or taken.
static CHANGING: Mutex<()> = Mutex::new(());

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes no memory.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Whether the process is registered for `membarrier`. That takes milliseconds, which no Java thread waits for.
fn has_barrier() -> bool {
    static ASKED: Once = Once::new();
    static ANSWER: OnceLock<bool> = OnceLock::new();
    let register = || ANSWER.set(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED));
    ASKED.call_once(|| drop(std::thread::Builder::new().spawn(register)));
    ANSWER.get() == Some(&true)
}

#[cold]
fn revoke() {
    let _changing = CHANGING.lock();
    if SOLOIST.load(Relaxed) != NOBODY {
        SOLOIST.store(REVOKING, SeqCst);
        assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "the process has registered for the barrier");
        while IS_BUSY.load(Acquire) {
            std::thread::yield_now();
        }
        SOLOIST.store(NOBODY, SeqCst);
    }
}

impl Thread {
    #[inline(always)]
    fn is_soloist(&self) -> bool {
        SOLOIST.load(Relaxed) == std::ptr::from_ref(self).addr()
    }

    /// Runs `change` while no other thread can run, or not at all.
    #[inline(always)]
    pub(super) fn alone<T>(&self, change: impl FnOnce() -> T) -> Option<T> {
        self.is_soloist().then_some(())?;
        IS_BUSY.store(true, Relaxed);
        compiler_fence(SeqCst);
        let result = self.is_soloist().then(change);
        IS_BUSY.store(false, Release);
        result
    }

    /// Takes the right from any other thread. This one has just said that it is running.
    #[inline]
    pub(super) fn end_others_solo(&self) {
        if SOLOIST.load(SeqCst) != NOBODY && !self.is_soloist() {
            revoke();
        }
    }

    /// Counts a change that was made atomically.
    #[inline(always)]
    pub(super) fn count_atomic_change(&self) {
        match self.until_solo.get() {
            0 => self.try_solo(),
            left => self.until_solo.set(left - 1),
        }
    }

    #[cold]
    fn try_solo(&self) {
        self.until_solo.set(NEXT_LOOK);
        let Some(_changing) = CHANGING.try_lock().filter(|_| has_barrier()) else { return };
        // A thread that starts to run either is seen here, or sees this and waits for the lock.
        SOLOIST.store(std::ptr::from_ref(self).addr(), SeqCst);
        if !vm().world.runs_only(self) {
            SOLOIST.store(NOBODY, SeqCst);
        }
    }
}
