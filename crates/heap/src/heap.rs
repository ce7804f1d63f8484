//! The heap's front door: allocation, roots, and the choice of collection.

use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::memory::{self, ADDRESS_LIMIT};
use crate::policy::Policy;
use crate::roots::Roots;
use crate::shape::Shapes;
use crate::spaces::Spaces;
use crate::{Owner, Ref, Root, Shape, Slot, Strength, Visitor, major, minor};

const BUFFER_SIZE: usize = 32 << 10;
/// From this size on, the heap has large pages.
const LARGE_HEAP: usize = 128 << 20;
/// In stress mode, one collection in this many is a major one.
const STRESS_MAJOR_PERIOD: u64 = 64;
/// What stress mode overwrites dead memory with, so that a stale reference fails at once.
const POISON: u8 = 0xBD;

/// The sizes of a heap, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// `-Xms`: how far the heap grows before it collects in earnest.
    pub initial: usize,
    /// `-Xmx`: from [`Config::SMALLEST`] to [`Config::LARGEST`].
    pub max: usize,
    /// Collect after this many allocations, and poison what is freed.
    pub stress: Option<u32>,
}

impl Config {
    /// The smallest maximum.
    pub const SMALLEST: usize = 2 << 20;
    /// The largest maximum, which leaves addresses for the young generation.
    pub const LARGEST: usize = ADDRESS_LIMIT - (1 << 30);
}

/// A thread's private piece of eden. Every collection invalidates it, so its thread then starts an empty one.
#[derive(Default)]
pub struct Buffer {
    top: usize,
    end: usize,
}

impl Buffer {
    /// The offset of the address of its next object.
    pub const TOP: usize = std::mem::offset_of!(Buffer, top);
    /// The offset of the address at which it ends.
    pub const END: usize = std::mem::offset_of!(Buffer, end);

    /// Takes `size` zeroed bytes, a multiple of 8, if the buffer has them.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Option<Ref> {
        let start = self.top;
        (start + size <= self.end).then(|| {
            self.top = start + size;
            Ref::at(start)
        })
    }
}

/// What a collection is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Room for an object of this many bytes, with as little work as will do.
    Allocate(usize),
    /// Everything unreachable, as for `System.gc`.
    Full,
}

/// What a collection did.
#[derive(Debug, Default)]
pub struct Collected {
    /// The goal cannot be met: the caller throws `OutOfMemoryError`.
    pub exhausted: bool,
    /// The old generation was collected too.
    pub major: bool,
    /// The owners that died. Their roots are gone, and no object of their classes is left.
    pub unloaded: Vec<Owner>,
}

/// The heap's size and history.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Bytes in objects, live or not.
    pub used: usize,
    /// Bytes that the heap will fill before it collects everything.
    pub capacity: usize,
    /// The most that `capacity` can be.
    pub max: usize,
    /// Minor collections so far.
    pub minor_collections: u64,
    /// Major collections so far.
    pub major_collections: u64,
    /// The time spent in both.
    pub paused: Duration,
}

/// Reports the roots of all threads. A collection may call it several times.
pub(crate) type ThreadRoots<'a> = &'a mut dyn FnMut(&mut dyn Visitor);

pub(crate) struct State {
    pub spaces: Spaces,
    pub shapes: Shapes,
    pub roots: Roots,
    /// The head of the list of references that Java has yet to enqueue.
    pub pending: Slot,
    policy: Policy,
    history: Usage,
    stress: Option<u32>,
    allocations: u32,
    is_large: bool,
}

/// A Java heap.
pub struct Heap(Mutex<State>);

impl Heap {
    /// Reserves the addresses of a heap.
    pub fn new(config: Config) -> io::Result<Heap> {
        if !(Config::SMALLEST..=Config::LARGEST).contains(&config.max) {
            return Err(io::Error::other("the maximum heap size must be from 2 MB to 31 GB"));
        }
        let policy = Policy::new(config.initial, config.max);
        Ok(Heap(Mutex::new(State {
            spaces: Spaces::new(policy.max, policy.max_eden)?,
            shapes: Shapes::default(),
            roots: Roots::new(),
            pending: Slot::default(),
            policy,
            history: Usage::default(),
            stress: config.stress,
            allocations: 0,
            is_large: false,
        })))
    }

    /// Describes the instances of the class with id `class`, before the first is made.
    pub fn define_shape(&self, class: u32, shape: Shape) {
        self.0.lock().shapes.define(class, shape);
    }

    /// Takes `size` zeroed bytes, a multiple of 8, refilling `buffer` if need be. `None` calls for a collection.
    ///
    /// The caller writes the header before the next collection.
    pub fn allocate(&self, buffer: &mut Buffer, size: usize) -> Option<Ref> {
        if let Some(object) = buffer.allocate(size) {
            return Some(object);
        }
        let mut state = self.0.lock();
        let State { spaces, policy, stress, allocations, .. } = &mut *state;
        *allocations = allocations.saturating_add(1);
        let room = policy.ceiling.saturating_sub(spaces.used());
        if size > room
            || stress.is_some_and(|period| *allocations > period)
            || policy.too_much_metadata(spaces.old.used())
        {
            return None;
        }
        if policy.belongs_in_old(size) {
            let object = (spaces.old.used() + size <= policy.old_limit).then(|| spaces.allocate_old(size))?;
            let stale = spaces.stale_part(object, size);
            drop(state);
            // SAFETY: the range is part of the new object.
            unsafe { memory::fill(stale, 0) };
            return Some(object);
        }
        let room = room.min(policy.eden.saturating_sub(spaces.eden.used())) & !7;
        if size > room {
            return None;
        }
        let alone = stress.is_some() || size > BUFFER_SIZE / 4;
        let taken = if alone { size } else { BUFFER_SIZE.min(room) };
        let object = spaces.eden.bump(taken);
        drop(state);
        let start = object.address();
        // SAFETY: the range was just taken from eden.
        unsafe { memory::fill(start..start + taken, 0) };
        if !alone {
            *buffer = Buffer { top: start + size, end: start + taken };
        }
        Some(object)
    }

    /// Counts memory outside the heap that only unloading frees, so that enough of it brings on a major collection.
    pub fn note_metadata(&self, bytes: usize) {
        self.0.lock().policy.metadata += bytes;
    }

    /// Collects garbage. `threads` reports the roots of all threads, the same ones each time that it is called.
    ///
    /// # Safety
    /// No other thread touches an object meanwhile. Afterwards, no [`Buffer`] from before is used, and no reference
    /// but those in roots and in the slots that `threads` reported.
    pub unsafe fn collect(&self, goal: Goal, threads: &mut dyn FnMut(&mut dyn Visitor)) -> Collected {
        let state = &mut *self.0.lock();
        let started = Instant::now();
        let mut collected = Collected::default();
        let need = if let Goal::Allocate(size) = goal { size } else { 0 };
        let has_room = |state: &State| state.policy.has_room(state.spaces.used(), need);
        let stressed = state.stress.is_some() && state.history.minor_collections.is_multiple_of(STRESS_MAJOR_PERIOD);
        if goal != Goal::Full {
            // SAFETY: the caller's promise.
            unsafe { minor::collect(state, state.policy.eden / 2, threads) };
            state.empty_young(false);
            state.history.minor_collections += 1;
            if state.stress.is_none() {
                state.policy.after_minor(started.elapsed());
            }
        }
        let old = state.spaces.old.used() + if state.policy.belongs_in_old(need) { need } else { 0 };
        let crowded =
            old > state.policy.old_limit || state.policy.too_much_metadata(state.spaces.old.used()) || !has_room(state);
        collected.major = goal == Goal::Full || stressed || crowded;
        for clear_soft in [false, true] {
            if collected.major && !(clear_soft && has_room(state)) {
                // SAFETY: the caller's promise.
                collected.unloaded.extend(unsafe { major::collect(state, clear_soft, threads) });
                state.empty_young(true);
                state.history.major_collections += 1;
                let live = state.spaces.used();
                state.policy.after_major(live, if has_room(state) { need } else { 0 });
                // Memory that will soon be filled again is cheaper to clear than to take from the system.
                state.spaces.trim_old(if goal == Goal::Full { 0 } else { state.policy.old_limit });
            }
        }
        if !has_room(state) {
            collected.exhausted = goal != Goal::Full;
            state.policy.after_exhaustion(state.spaces.used());
        }
        if state.policy.eden + state.spaces.old.used() >= LARGE_HEAP && !std::mem::replace(&mut state.is_large, true) {
            memory::prefer_large_pages(state.spaces.extent());
        }
        state.allocations = 0;
        state.history.paused += started.elapsed();
        collected
    }

    /// Makes a root that holds `object`.
    pub fn add_root(&self, object: Ref, strength: Strength) -> Root {
        let state = &mut *self.0.lock();
        state.roots.add(object, strength, state.spaces.is_young(object))
    }

    /// Removes a strong or weak root.
    pub fn remove_root(&self, root: Root) {
        self.0.lock().roots.remove(root);
    }

    /// How `root` holds its object, or `None` once it is removed.
    pub fn strength(&self, root: Root) -> Option<Strength> {
        self.0.lock().roots.strength(root)
    }

    /// What each root holds, and how.
    pub fn roots(&self) -> Vec<(Ref, Strength)> {
        self.0.lock().roots.all().map(|(root, strength)| (root.get(), strength)).collect()
    }

    /// Makes a unit of unloading. Something must keep it alive by the next major collection.
    pub fn new_owner(&self) -> Owner {
        self.0.lock().roots.new_owner()
    }

    /// Whether any reference waits to be enqueued.
    pub fn has_pending_references(&self) -> bool {
        !self.0.lock().pending.get().is_null()
    }

    /// Takes the list of references that wait to be enqueued, linked through `discovered`.
    pub fn take_pending_references(&self) -> Ref {
        std::mem::take(&mut self.0.lock().pending).get()
    }

    /// The heap's size and history.
    pub fn usage(&self) -> Usage {
        let State { spaces, policy, history, .. } = &*self.0.lock();
        let capacity = (policy.old_limit + policy.eden).max(spaces.used()).min(policy.max);
        Usage { used: spaces.used(), capacity, max: policy.max, ..*history }
    }
}

impl State {
    /// Discards what a collection has moved out of eden, and out of one or both survivor spaces.
    fn empty_young(&mut self, survivors_too: bool) {
        let Spaces { eden, spare, survivors, young, .. } = &mut self.spaces;
        // In stress mode eden creeps forward, so that poison stays in place for a while.
        let creeps = self.stress.is_some() && eden.top - young.start + self.policy.eden <= self.policy.max_eden;
        let next = if creeps { eden.top.next_multiple_of(512) } else { young.start };
        for space in [&mut *eden, spare].into_iter().chain(survivors_too.then_some(survivors)) {
            if self.stress.is_some() {
                // SAFETY: nothing lives there any more.
                unsafe { memory::fill(space.range(), POISON) };
            }
            space.top = space.start;
        }
        (eden.start, eden.top) = (next, next);
    }
}
