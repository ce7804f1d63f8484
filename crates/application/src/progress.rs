//! A count of work done that another thread can watch.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many classes have been linked, of how many.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    /// The classes done and the classes in all.
    pub fn get(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    /// Adds to the classes in all.
    pub fn expect(&self, classes: usize) {
        self.total.fetch_add(classes, Relaxed);
    }

    /// Adds to the classes done.
    pub fn advance(&self, classes: usize) {
        self.done.fetch_add(classes, Relaxed);
    }
}
