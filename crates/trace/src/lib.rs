//! What a running VM records of the life of its classes. The VM fills these types in, and `tenon-report` writes them.
#![forbid(unsafe_code)]

mod findings;
mod wording;

use std::ops::Index;
use std::sync::Arc;
use std::time::Duration;

pub use findings::{Definition, Leak, Waiter};
use tenon_classfile::{ClassFile, Pc, PoolIndex};
pub use wording::write_place;

/// Every step that was recorded, each after those that its thread began before it.
#[derive(Debug, Default)]
pub struct Trace {
    /// The loaders, each after its parent.
    pub loaders: Vec<LoaderRecord>,
    /// The classes, without array classes.
    pub classes: Vec<ClassRecord>,
    /// The names of the threads.
    pub threads: Vec<String>,
    /// The steps.
    pub events: Vec<Event>,
    /// How many more there were, past the limit of a trace.
    pub dropped: usize,
    /// When the recording ended, from the start of the VM.
    pub end: Duration,
}

/// A position in [`Trace::classes`]. Unlike the VM's numbers, it is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassIndex(pub u32);

impl Index<ClassIndex> for Trace {
    type Output = ClassRecord;

    fn index(&self, index: ClassIndex) -> &ClassRecord {
        &self.classes[index.0 as usize]
    }
}

/// A class loader.
#[derive(Debug)]
pub struct LoaderRecord {
    /// What messages call it.
    pub label: String,
    /// Its parent among [`Trace::loaders`].
    pub parent: Option<usize>,
}

/// A class.
#[derive(Debug)]
pub struct ClassRecord {
    /// Its binary name.
    pub name: String,
    /// Its defining loader among [`Trace::loaders`].
    pub loader: usize,
    /// Where its file came from.
    pub source: String,
    /// Its file, from which members and lines are named when the trace is written.
    pub file: Arc<ClassFile>,
}

/// One step in the life of a class.
#[derive(Debug)]
pub struct Event {
    /// What happened.
    pub step: Step,
    /// To which class; `None` if loading it failed.
    pub class: Option<ClassIndex>,
    /// Why.
    pub cause: Cause,
    /// The thread among [`Trace::threads`].
    pub thread: usize,
    /// The event that it is a part of.
    pub parent: Option<usize>,
    /// When it began, from the start of the VM.
    pub start: Duration,
    /// How long it took; `None` if it had not ended.
    pub duration: Option<Duration>,
    /// Whether it ended in an exception.
    pub failed: bool,
    /// The instruction that set it off, outside the class loaders.
    pub place: Option<Place>,
    /// The application's innermost call, if `place` is in the JDK.
    pub caller: Option<Place>,
}

/// A kind of step.
#[derive(Debug)]
pub enum Step {
    /// The VM asks an initiating loader, among [`Trace::loaders`], for the class with an internal name.
    Request(Box<[u8]>, usize),
    /// A class is derived from its file; the name is the one asked for.
    Load(Box<[u8]>),
    /// Its bytecode is verified.
    Verify,
    /// Its `Class` object and its statics are made.
    Prepare,
    /// One of its constants is resolved, or else a call site is linked.
    Resolve(Option<PoolIndex>),
    /// Its initializer runs, after those of its supertypes.
    Initialize,
    /// The thread waits while another initializes it.
    Wait,
    /// It is unloaded.
    Unload,
}

/// Why a step is taken.
#[derive(Debug)]
pub enum Cause {
    /// Running code, or the VM itself, needs it.
    Use,
    /// It is a supertype of the class with this internal name.
    Supertype(Box<[u8]>),
    /// The verifier compares types in this class.
    Verification(ClassIndex),
    /// This class refers to it.
    Resolution(ClassIndex),
    /// It is this class's nest host.
    NestHost(ClassIndex),
}

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The class.
    pub class: ClassIndex,
    /// The method's position in its file.
    pub method: u16,
    /// The position in its code.
    pub pc: Pc,
}
