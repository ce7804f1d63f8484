//! When to collect, and how large the generations are.

use std::time::{Duration, Instant};

const MB: usize = 1 << 20;
/// About what it costs to take a megabyte from the system, and to miss the cache on it for a while.
const FIRST_TOUCH: Duration = Duration::from_millis(1);

/// The sizes in force. All are in bytes.
pub(crate) struct Policy {
    pub max: usize,
    pub max_eden: usize,
    pub eden: usize,
    /// The old generation's size that calls for a major collection.
    pub old_limit: usize,
    /// How much of the heap may be in use: less than `max`, so that a handler of `OutOfMemoryError` has room to run.
    pub ceiling: usize,
    /// Class metadata made since the last major collection, which only such a collection can free.
    pub metadata: usize,
    initial: usize,

    last_minor: Instant,
    /// The pauses that came too soon after the last, since eden grew.
    overspent: Duration,
}

impl Policy {
    pub fn new(initial: usize, max: usize) -> Policy {
        let max_eden = (max / 4).min(256 * MB) & !0xFFF;
        let eden = (initial / 4).max(4 * MB).min(max_eden) & !0xFFF;
        let last_minor = Instant::now();
        let mut policy = Policy {
            max,
            max_eden,
            eden,
            old_limit: 0,
            ceiling: 0,
            metadata: 0,
            initial,

            overspent: Duration::ZERO,
            last_minor,
        };
        policy.after_major(0, 0);
        policy
    }

    /// The free space below which the heap counts as exhausted, so that it fails rather than thrashes.
    fn slack(&self) -> usize {
        (self.max / 32).min(4 * MB)
    }

    pub fn has_room(&self, used: usize, need: usize) -> bool {
        used + need + self.slack() <= self.max
    }

    pub fn belongs_in_old(&self, size: usize) -> bool {
        size > self.eden / 2
    }

    /// Whether it outweighs the `old` bytes that a major collection would have to go through.
    pub fn too_much_metadata(&self, old: usize) -> bool {
        self.metadata > (2 * old).max(16 * MB)
    }

    /// Grows eden while minor collections take more than a few percent of the time, once they have cost as much as that.
    pub fn after_minor(&mut self, pause: Duration) {
        // The larger it is, the less it gains.
        let percent = (self.eden / (4 * MB)).clamp(4, 20) as u32;
        if pause * 100 > self.last_minor.elapsed() * percent {
            self.overspent += pause;
        }
        if self.overspent > FIRST_TOUCH * (self.eden / MB) as u32 {
            (self.eden, self.overspent) = ((self.eden * 2).min(self.max_eden), Duration::ZERO);
        }
        self.last_minor = Instant::now();
    }

    pub fn after_major(&mut self, live: usize, need: usize) {
        let base = live.saturating_add(need).min(self.max);
        let growth = base.max(24 * MB).max(self.eden).max(self.initial.saturating_sub(base));
        self.old_limit = base + growth.min((self.max - base) / 4 * 3);
        self.ceiling = self.max - self.slack() / 2;
        self.metadata = 0;
    }

    /// Opens half of what is left of the reserve, after an allocation has failed for good.
    pub fn after_exhaustion(&mut self, used: usize) {
        self.ceiling = self.ceiling.max(used + (self.max - used) / 2);
    }
}
