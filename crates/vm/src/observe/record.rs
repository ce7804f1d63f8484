//! Records the steps of the life cycle. While no trace is being made, each hook costs one load of a flag.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hashbrown::HashMap;
use parking_lot::Mutex;
use tenon_classfile::PoolIndex;
use tenon_link::{Class, Loader, LoaderId};
pub(crate) use tenon_trace::Step;
use tenon_trace::{Cause, ClassIndex, ClassRecord, Event, LoaderRecord, Place, Trace};

use crate::{Activation, ClassRef, Thread, vm};

/// The most events in a trace, which then takes about half a gigabyte.
const MAX_EVENTS: usize = 4_000_000;
/// How many frames are searched for the application's own.
const MAX_FRAMES: usize = 64;

static IS_ON: AtomicBool = AtomicBool::new(false);
static IS_COMPLETE: AtomicBool = AtomicBool::new(false);
static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

#[derive(Default)]
struct Recorder {
    trace: Trace,
    /// By the id of each class that is loaded.
    classes: Vec<Option<ClassIndex>>,
    loaders: HashMap<LoaderId, usize>,
    /// By the id of each thread's peer.
    threads: HashMap<u64, usize>,
}

/// What a thread is in the middle of.
enum Open {
    /// An event, unless the trace was full.
    Event(Option<usize>),
    /// A resolution in the JDK. Most lead to nothing, so it becomes an event only if it does, or fails.
    Pending(Option<PoolIndex>, ClassRef, Option<Activation>, Duration),
    /// The initialization of this class's supertypes.
    Supertypes(ClassRef),
}

thread_local! {
    static OPEN: RefCell<Vec<Open>> = const { RefCell::new(Vec::new()) };
}

/// Starts to record. Call it before the VM is made. Unless the trace is to be `complete`, it leaves out the resolutions
/// in the JDK's own classes that succeed and set nothing off, which are most of all steps.
pub fn start_trace(complete: bool) {
    IS_COMPLETE.store(complete, Relaxed);
    *RECORDER.lock() = Some(Recorder::default());
    IS_ON.store(true, Relaxed);
}

/// Whether steps are being recorded.
pub fn is_tracing() -> bool {
    IS_ON.load(Relaxed)
}

/// Ends the recording, and gives it.
pub fn take_trace() -> Option<Trace> {
    let Recorder { trace, .. } = RECORDER.lock().take()?;
    let end = if trace.events.is_empty() { trace.end } else { vm().started.elapsed() };
    Some(Trace { end, ..trace })
}

#[inline]
fn record(action: impl FnOnce(&mut Recorder, &mut Vec<Open>)) {
    if IS_ON.load(Relaxed) {
        std::hint::cold_path();
        OPEN.with_borrow_mut(|open| RECORDER.lock().as_mut().map(|recorder| action(recorder, open)));
    }
}

/// Begins a step of a class that exists. [`end`] must follow on the same thread.
#[inline]
pub(crate) fn begin(step: Step, class: &Class) {
    record(|recorder, open| {
        let cause = match (&step, open.last()) {
            (Step::Initialize, Some(Open::Supertypes(subclass))) => Cause::Supertype(subclass.name().into()),
            _ => Cause::Use,
        };
        let class = recorder.class(class);
        recorder.begin(open, step, class, cause);
    });
}

/// Begins to derive a class, or to ask the `initiating` loader for it. [`end`] or [`loaded`] must follow.
#[inline]
pub(crate) fn begin_loading(name: &[u8], initiating: Option<&Loader>, cause: tenon_link::Cause<'_>) {
    use tenon_link::Cause::{Interface, NestHost, Request, Resolution, Superclass, Verification};
    record(|recorder, open| {
        let cause = match cause {
            Request => None,
            Superclass(name) | Interface(name) => Some(Cause::Supertype(name.into())),
            Verification(class) => recorder.class(class).map(Cause::Verification),
            Resolution(class) => recorder.class(class).map(Cause::Resolution),
            NestHost(class) => recorder.class(class).map(Cause::NestHost),
        };
        let step = initiating.map_or(Step::Load(name.into()), |it| Step::Request(name.into(), recorder.loader(it)));
        recorder.begin(open, step, None, cause.unwrap_or(Cause::Use));
    });
}

/// Ends the thread's innermost step.
#[inline]
pub(crate) fn end(succeeded: bool) {
    record(|recorder, open| recorder.end(open, succeeded, None));
}

/// Ends what [`begin_loading`] began with the class, if there is one, and with its source, if it was defined just now.
#[inline]
pub(crate) fn loaded(class: Option<&Class>, source: Option<&str>) {
    record(|recorder, open| {
        let index = class.and_then(|class| recorder.class(class));
        if let Some((index, source)) = index.zip(source) {
            recorder.trace.classes[index.0 as usize].source = source.into();
        }
        recorder.end(open, class.is_some(), index);
    });
}

/// Runs a step of a class.
#[inline]
pub(crate) fn step<T, E>(step: Step, class: &Class, body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    begin(step, class);
    let outcome = body();
    end(outcome.is_ok());
    outcome
}

/// Runs the resolution of a constant, or of a call site.
#[inline]
pub(crate) fn resolution<T, E>(
    thread: &mut Thread,
    (class, constant): (ClassRef, Option<PoolIndex>),
    body: impl FnOnce(&mut Thread) -> Result<T, E>,
) -> Result<T, E> {
    if !IS_ON.load(Relaxed) || IS_COMPLETE.load(Relaxed) || !class.is_privileged() {
        return step(Step::Resolve(constant), class, || body(thread));
    }
    let pending = Open::Pending(constant, class, thread.frames().next(), vm().started.elapsed());
    OPEN.with_borrow_mut(|open| open.push(pending));
    let outcome = body(thread);
    if OPEN.with_borrow_mut(|open| open.pop_if(|it| outcome.is_ok() && matches!(it, Open::Pending(..))).is_none()) {
        end(outcome.is_ok());
    }
    outcome
}

/// Records a step that takes no time.
#[inline]
pub(crate) fn instant(step: Step, class: &Class) {
    begin(step, class);
    end(true);
}

/// Initializes a class's supertypes, which then have it as their cause.
#[inline]
pub(crate) fn for_subclass<T>(class: ClassRef, body: impl FnOnce() -> T) -> T {
    record(|_, open| open.push(Open::Supertypes(class)));
    let outcome = body();
    end(true);
    outcome
}

/// Notes that a class's id is free for another.
#[inline]
pub(crate) fn forget(class: &Class) {
    record(|recorder, _| _ = recorder.classes.get_mut(class.id().0 as usize).map(Option::take));
}

impl Recorder {
    fn begin(&mut self, open: &mut Vec<Open>, step: Step, class: Option<ClassIndex>, cause: Cause) {
        let is_of_array = class.is_none() && !matches!(step, Step::Load(_) | Step::Request(..));
        let event = current().filter(|_| !is_of_array).and_then(|thread| {
            self.settle(open);
            let frames = culprits(thread, &step);
            self.add(open, step, class, cause, frames, vm().started.elapsed())
        });
        open.push(Open::Event(event));
    }

    /// Makes events of the resolutions that are pending.
    fn settle(&mut self, open: &mut [Open]) {
        for position in 0..open.len() {
            if let Open::Pending(constant, class, frame, start) = open[position] {
                let (step, class) = (Step::Resolve(constant), self.class(class));
                open[position] =
                    Open::Event(self.add(&open[..position], step, class, Cause::Use, [frame, None], start));
            }
        }
    }

    /// Adds an event that is a part of the innermost of `outer`, unless the trace is full.
    fn add(
        &mut self,
        outer: &[Open],
        step: Step,
        class: Option<ClassIndex>,
        cause: Cause,
        frames: [Option<Activation>; 2],
        start: Duration,
    ) -> Option<usize> {
        if self.trace.events.len() == MAX_EVENTS {
            self.trace.dropped += 1;
            return None;
        }
        let parent = outer.iter().rev().find_map(|open| if let Open::Event(index) = open { *index } else { None });
        let ([place, caller], thread) = (frames.map(|frame| self.place(frame?)), self.thread(current()?));
        let event = Event { step, class, cause, thread, parent, start, duration: None, failed: false, place, caller };
        self.trace.events.push(event);
        Some(self.trace.events.len() - 1)
    }

    fn end(&mut self, open: &mut Vec<Open>, succeeded: bool, class: Option<ClassIndex>) {
        if !succeeded {
            self.settle(open);
        }
        if let Some(Open::Event(Some(index))) = open.pop() {
            let event = &mut self.trace.events[index];
            event.duration = Some(vm().started.elapsed() - event.start);
            (event.failed, event.class) = (!succeeded, event.class.or(class));
        }
    }

    fn place(&mut self, frame: Activation) -> Option<Place> {
        Some(Place { class: self.class(frame.method.holder)?, method: frame.method.index, pc: frame.pc })
    }

    fn thread(&mut self, thread: &Thread) -> usize {
        let names = &mut self.trace.threads;
        let index = *self.threads.entry(thread.peer.id()).or_insert(names.len());
        names.resize(names.len().max(index + 1), String::new());
        // The first thread loads classes before it has a name.
        if names[index].is_empty() {
            names[index] = thread.name();
        }
        index
    }

    /// An array class has no record.
    fn class(&mut self, class: &Class) -> Option<ClassIndex> {
        let id = class.id().0 as usize;
        self.classes.resize(self.classes.len().max(id + 1), None);
        if self.classes[id].is_none() {
            let (file, loader) = (class.file()?, self.loader(class.loader()));
            self.classes[id] = Some(ClassIndex(self.trace.classes.len() as u32));
            self.trace.classes.push(ClassRecord { name: class.binary_name(), loader, source: String::new(), file });
        }
        self.classes[id]
    }

    fn loader(&mut self, loader: &Loader) -> usize {
        if let Some(&index) = self.loaders.get(&loader.id()) {
            return index;
        }
        let parent = loader.parent().map(|parent| self.loader(parent));
        self.loaders.insert(loader.id(), self.trace.loaders.len());
        self.trace.loaders.push(LoaderRecord { label: loader.label().into(), parent });
        self.trace.loaders.len() - 1
    }
}

fn current<'a>() -> Option<&'a Thread> {
    // SAFETY: the thread is the calling one, which is in the VM, and it is only read before the hook returns.
    unsafe { Thread::current().as_ref() }
}

/// The frame that set a step off and, if that is the JDK's, the application's innermost.
fn culprits(thread: &Thread, step: &Step) -> [Option<Activation>; 2] {
    let mut frames = thread.frames().take(MAX_FRAMES);
    let place = match step {
        Step::Unload => return [None, None],
        Step::Resolve(_) | Step::Prepare => return [frames.next(), None],
        Step::Load(_) if is_defining(thread) => frames.find(|frame| !is_loading(frame)),
        _ => frames.next(),
    };
    let is_own = |frame: &Activation| !frame.method.holder.is_privileged();
    [place, place.filter(|place| !is_own(place)).and_then(|_| frames.find(is_own))]
}

fn is_defining(thread: &Thread) -> bool {
    thread.frames().next().is_some_and(|frame| frame.method.name().starts_with(b"defineClass"))
}

/// Whether a frame is a class loader's, or of the JDK's code that those run through.
fn is_loading(frame: &Activation) -> bool {
    let class = frame.method.holder;
    let helpers = [&b"java/net/URLClassLoader$"[..], b"java/security/AccessController", b"java/lang/System$"];
    let is_lookup = class.is_privileged() || frame.method.name().ends_with(b"Class");
    is_lookup && class.is_subtype(vm().known().class_loader)
        || helpers.iter().any(|prefix| class.name().starts_with(prefix))
}
