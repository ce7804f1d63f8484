//! Continuations, on which virtual threads rest: frames that leave their stack for the heap, and come back on any thread.
//!
//! A suspended continuation's `StackChunk` holds an `Object[]`. Its first element is a `long[]` with the frames and their
//! registers; the others are the objects that those refer to. So the collector needs to know nothing about it. When
//! the frames come back, the top one runs its instruction again.

use tenon_heap::{Owner, Ref, Slot};

use super::monitor::Held;
use super::stack::each_reference;
use super::{Activation, Frame};
use crate::compiled::CompiledFrame;
use crate::{Handle, Result, Thread, Value, vm};

/// Why a continuation cannot leave its thread. The numbers are the JDK's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    /// Java code has pinned it.
    CriticalSection = 2,
    /// A native method, or the VM itself, has called Java within it; or its compiled frames are too many to move.
    Native = 3,
    /// It holds a monitor.
    Monitor = 4,
}

/// A continuation that is running.
pub(crate) struct Mounted {
    pub(super) object: Slot,
    /// The frame that stands for the Rust code that runs it.
    entry: *mut Frame,
    pub(super) is_virtual_thread: bool,
    pins: u32,
    /// How many of the thread's monitors are not the continuation's.
    outer_monitors: usize,
    /// The carrier's own monitors, which a virtual thread does not own.
    pub(super) set_aside: Vec<Held>,
}

/// What the instruction that suspended a continuation finds when it runs again.
#[derive(Clone, Copy)]
pub(crate) struct Resumed {
    pub note: u64,
    /// It was still in a wait set: nothing had notified it.
    pub was_waiting: bool,
}

/// The `long[]` of a suspended continuation: a note, the counts of frames and monitors, then three words for each
/// frame, one for each monitor, and the registers.
struct Saved<'a> {
    note: u64,
    frames: &'a [[u64; 3]],
    monitors: &'a [u64],
    registers: &'a [u64],
}

/// In the `Object[]`: the `long[]`, the object whose monitor it is queued for, and then the frames' references.
const WORDS: usize = 0;
const BLOCKER: usize = 1;
const REFERENCES: usize = 2;

impl<'a> Saved<'a> {
    fn read(t: &'a Thread, parts: Handle) -> Saved<'a> {
        let words = parts.element(t, WORDS).expect("`suspend` stored it").elements::<u64>(t);
        let (frames, rest) = words[3..].split_at(3 * words[1] as usize);
        let (monitors, registers) = rest.split_at(words[2] as usize);
        Saved { note: words[0], frames: frames.as_chunks().0, monitors, registers }
    }

    /// The frames, outermost first, with their registers from `base` on.
    fn frames(&self, base: *mut u64) -> impl DoubleEndedIterator<Item = Frame> {
        self.frames.iter().map(move |&[ip, offset, code]| Frame {
            ip: std::ptr::with_exposed_provenance(ip as usize),
            registers: base.wrapping_add(offset as usize),
            code: std::ptr::with_exposed_provenance(code as usize),
        })
    }
}

/// The `Object[]` of a continuation, if it is suspended.
fn parts(t: &Thread, continuation: Handle) -> Option<Handle> {
    let chunk = continuation.get_object(t, fields().tail)?;
    chunk.get_object(t, chunk.class().injected_offset())
}

struct Fields {
    tail: usize,
    chunk: crate::ClassRef,
    /// `StackChunk.bottom`, which differs from `sp` in a chunk that is not empty.
    bottom: usize,
}

static FIELDS: std::sync::OnceLock<Fields> = std::sync::OnceLock::new();

fn fields() -> &'static Fields {
    FIELDS.get().expect("a continuation has run")
}

impl Thread {
    /// Runs a continuation until it ends or is suspended: from its start, or with `resumes` from where it left off.
    pub fn enter_continuation(&mut self, continuation: Handle, resumes: bool, is_virtual_thread: bool) -> Result {
        const CONTINUATION: &str = "jdk/internal/vm/Continuation";
        if FIELDS.get().is_none() {
            let (class, chunk) = (self.system_class(CONTINUATION)?, self.system_class("jdk/internal/vm/StackChunk")?);
            FIELDS.get_or_init(|| Fields { tail: class.offset("tail"), bottom: chunk.offset("bottom"), chunk });
        }
        let set_aside = if is_virtual_thread { std::mem::take(&mut self.held) } else { vec![] };
        let (object, entry, outer_monitors) =
            (Slot::new(continuation.raw()), self.stack.top.wrapping_add(1), self.held.len());
        self.mounted.push(Mounted { object, entry, is_virtual_thread, pins: 0, outer_monitors, set_aside });
        let outcome = match parts(self, continuation).filter(|_| resumes) {
            Some(parts) => self.resume_continuation(continuation, parts),
            None => {
                let arguments = [continuation.into(), Value::from(false)];
                self.call_static(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V", &arguments).map(drop)
            }
        };
        let mounted = self.mounted.pop().expect("it was pushed above");
        self.held.splice(..0, mounted.set_aside);
        outcome
    }

    fn resume_continuation(&mut self, continuation: Handle, parts: Handle) -> Result {
        self.poll();
        let own = self.free_registers();
        let base = own.0.wrapping_add(1);
        if base.addr() + 8 * Saved::read(self, parts).registers.len() > self.stack.limit() {
            return Err(self.throw_stack_overflow());
        }
        self.push(Frame::for_rust(own));
        let saved = Saved::read(self, parts);
        let (note, count) = (saved.note, saved.frames.len());
        let mut objects = (REFERENCES..).map(|index| Handle::raw_or_null(parts.element(self, index)));
        // SAFETY: the stack has room for the registers, and so for the frames.
        let frames = unsafe {
            base.copy_from_nonoverlapping(saved.registers.as_ptr(), saved.registers.len());
            saved.frames(base).enumerate().for_each(|(index, frame)| self.stack.top.add(1 + index).write(frame));
            std::slice::from_raw_parts(self.stack.top.add(1), count)
        };
        each_reference(frames, |slot| slot.set(objects.next().unwrap_or_default()));
        let monitors = saved.monitors.iter().zip(objects);
        let held: Vec<_> = monitors
            .map(|(&outermost, object)| Held { object: Slot::new(object), outermost: outermost != 0 })
            .collect();
        self.held.extend(held);
        self.stack.top = self.stack.top.wrapping_add(count);

        let was_waiting = parts.element(self, BLOCKER).is_some_and(|blocker| self.leave_queue(blocker));
        self.resumed = Some(Resumed { note, was_waiting }).filter(|_| note != 0);
        if let Some(chunk) = continuation.get_object(self, fields().tail) {
            chunk.set_object(chunk.class().injected_offset(), None);
            chunk.set(fields().bottom, 0i32);
        }
        self.run_frames(Ok(()))
    }

    /// The frames of the innermost continuation, outermost first.
    fn continuation_frames(&self) -> &[Frame] {
        // SAFETY: a running continuation's frames lie above its entry.
        let above = |mounted: &Mounted| unsafe {
            std::slice::from_raw_parts(mounted.entry.add(1), self.stack.top.offset_from_unsigned(mounted.entry))
        };
        self.mounted.last().map_or(&[], above)
    }

    /// Where the frames of the running virtual thread start, which hide its carrier's.
    pub(super) fn virtual_thread_entry(&self) -> Option<*const Frame> {
        self.mounted.iter().find(|mounted| mounted.is_virtual_thread).map(|mounted| mounted.entry.cast_const())
    }

    /// What keeps the innermost continuation on this thread, if anything does.
    pub fn pinned(&self) -> Option<Pinned> {
        let mounted = self.mounted.last()?;
        let takes_monitors = mounted.is_virtual_thread && vm().release() >= 24;
        match () {
            () if mounted.pins > 0 => Some(Pinned::CriticalSection),
            () if self.held.len() > mounted.outer_monitors && !takes_monitors => Some(Pinned::Monitor),
            () if !self.could_resume() => Some(Pinned::Native),
            () => self
                .continuation_frames()
                .iter()
                .any(|frame| frame.code.is_null() && !frame.is_anchor())
                .then_some(Pinned::Native),
        }
    }

    /// Whether a Java stack has room for the innermost continuation's frames, once the compiled ones are interpreted.
    fn could_resume(&self) -> bool {
        let compiled = self.continuation_frames().iter().flat_map(Frame::compiled_frames);
        let bytes: usize = compiled.map(CompiledFrame::interpreted_bytes).sum();
        // SAFETY: the stack always has a frame.
        let top = unsafe { &*self.stack.top };
        bytes == 0 || top.registers.addr() + top.code().map_or(0, |code| code.frame_bytes) + bytes < self.stack.limit()
    }

    /// `Continuation.pin`, or with -1, `unpin`.
    pub fn pin_continuation(&mut self, change: i32) -> Result {
        let Some(mounted) = self.mounted.last_mut() else { return Ok(()) };
        match mounted.pins.checked_add_signed(change) {
            Some(pins) => mounted.pins = pins,
            None => return Err(self.throw_new("java/lang/IllegalStateException", "Not pinned")),
        }
        Ok(())
    }

    /// `Continuation.doYield`, as the native method at the top of the stack.
    pub fn yield_continuation(&mut self) -> Result<Option<Pinned>> {
        match self.resumed.take() {
            None if self.pinned().is_none() => self.suspend(1, None).map(|()| None),
            None => Ok(self.pinned()),
            Some(_) => Ok(None),
        }
    }

    /// Moves the innermost continuation, which is not pinned, to the heap, and leaves its entry as the top frame. Unless
    /// `note` is 0, the instruction gets it back when it runs again.
    pub(super) fn suspend(&mut self, note: u64, blocker: Option<Handle>) -> Result {
        let Some(&Mounted { entry, outer_monitors, .. }) = self.mounted.last() else { return Ok(()) };
        let frames = self.continuation_frames().to_vec();
        let (frames, registers) = self.interpreted_copy(&frames)?;
        let base = frames[0].registers;
        let mut objects = Vec::with_capacity(4 * frames.len());
        objects.extend([None, blocker]);
        each_reference(&frames, |slot| objects.push(self.handle(slot.get())));
        let held = &self.held[outer_monitors..];
        objects.extend(held.iter().map(|held| self.handle(held.object.get())));
        let classes = frames.iter().filter_map(Frame::code).map(|code| code.method.holder);
        let mut classes: Vec<_> = classes.filter(|class| class.owner != Owner::PERMANENT).collect();
        classes.dedup_by_key(|class| class.owner);
        objects.extend(classes.iter().map(|class| class.existing_mirror()));

        let offset = |frame: &Frame| (frame.registers.addr() - base.addr()) / 8;
        let mut words = Vec::with_capacity(3 + 3 * frames.len() + held.len() + registers.len());
        words.extend([note, frames.len() as u64, held.len() as u64]);
        words.extend(frames.iter().flat_map(|it| {
            [it.ip.expose_provenance(), offset(it), it.code.expose_provenance()].map(|word| word as u64)
        }));
        words.extend(held.iter().map(|held| u64::from(held.outermost)));
        words.extend(registers);
        objects[WORDS] = Some(self.new_primitive_array(b'J', &words)?);
        let parts = self.new_object_array(vm().known().object, objects, |_, object| Ok(object))?;
        let continuation =
            self.handle(self.mounted.last().map_or(Ref::NULL, |mounted| mounted.object.get())).expect("it is mounted");
        let chunk = continuation.get_object(self, fields().tail).map_or_else(|| self.allocate(fields().chunk), Ok)?;
        chunk.set_object(chunk.class().injected_offset(), Some(parts));
        chunk.set(fields().bottom, 1i32);
        continuation.set_object(fields().tail, Some(chunk));
        self.held.truncate(outer_monitors);
        self.stack.top = entry;
        Ok(())
    }

    /// The methods of a suspended continuation, innermost first.
    pub fn suspended_frames(&self, continuation: Handle) -> Vec<Activation> {
        let Some(parts) = FIELDS.get().and_then(|_| parts(self, continuation)) else { return vec![] };
        Saved::read(self, parts).frames(std::ptr::null_mut()).rev().filter_map(|frame| frame.activation()).collect()
    }
}
