//! `Throwable` and `StackTraceElement`: recording a stack cheaply, and describing it when asked.
//!
//! A backtrace is a `long[]` with a packed [`Site`] for each frame. If some of their classes could be unloaded, it
//! is an `Object[]` of that array and those classes.

use std::fmt;

use tenon_classfile::{MethodFlags, Pc, text};
use tenon_link::LoaderKind;
use tenon_vm::Activation;

use super::class::name_of;
use crate::declare::since;
use crate::prelude::*;

/// Follows the frames if the innermost one was hidden, and so left out. No class has the id 0.
const HIDDEN_TOP: u64 = 0;

natives! {
    "java/lang/Throwable" {
        fillInStackTrace(t, this: Handle) => fill_in(t, this).map(|()| this);
    }
    "java/lang/StackTraceElement" {
        initStackTraceElements(t, elements: Handle, backtrace: Handle) if since(19) => {
            describe_all(t, elements, backtrace)
        };
        initStackTraceElements(t, elements: Handle, throwable: Handle) => {
            get!(t, throwable, backtrace).object().map_or(Ok(()), |backtrace| describe_all(t, elements, backtrace))
        };
        initStackTraceElement(t, element: Handle, frame: Handle) => {
            super::stack_walker::site_of(t, frame).describe(t, element)
        };
    }
}

/// An instruction of a method.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) method: MethodRef,
    pub(crate) pc: Pc,
}

impl From<Activation> for Site {
    fn from(frame: Activation) -> Site {
        Site { method: frame.method, pc: frame.pc }
    }
}

impl Site {
    fn pack(&self) -> u64 {
        u64::from(self.method.holder.id().0) << 32 | u64::from(self.method.index) << 16 | u64::from(self.pc)
    }

    fn unpack(bits: u64) -> Option<Site> {
        let method = RuntimeClass::by_id((bits >> 32) as u32)?.runtime_method((bits >> 16) as u16).current();
        Some(Site { method, pc: bits as Pc })
    }

    fn line(&self) -> i32 {
        let unknown = if self.method.flags().contains(MethodFlags::NATIVE) { -2 } else { -1 };
        self.method.line_at(self.pc).map_or(unknown, i32::from)
    }

    /// Fills in a `StackTraceElement`.
    fn describe(&self, t: &mut Thread, element: Handle) -> Result {
        let class = self.method.holder;
        let mirror = t.mirror(class)?;
        let name = get!(t, mirror, name).object().map_or_else(|| name_of(t, class.into()), Ok)?;
        let file = self.method.file().source_file().map(|file| t.intern_modified_utf8(file)).transpose()?;
        set!(element, declaringClassObject: mirror, declaringClass: name, fileName: file, lineNumber: self.line());
        set!(element, methodName: t.intern_modified_utf8(self.method.name())?);
        if let Some(loader) = class.runtime_loader.object(t) {
            set!(element, classLoaderName: get!(t, loader, name));
        }
        if let Some(module) = get!(t, mirror, module).object() {
            let descriptor = get!(t, module, descriptor).object();
            let version = descriptor.and_then(|descriptor| get!(t, descriptor, version).object());
            let version = version.and_then(|version| get!(t, version, version).object());
            set!(element, moduleName: get!(t, module, name), moduleVersion: version);
        }
        Ok(())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}(", self.method.holder, text(self.method.name()))?;
        if let Some(module) = self.method.holder.module().name() {
            write!(f, "{module}/")?;
        }
        match (self.method.file().source_file(), self.line()) {
            (_, -2) => write!(f, "Native Method)"),
            (None, _) => write!(f, "Unknown Source)"),
            (Some(file), -1) => write!(f, "{})", text(file)),
            (Some(file), line) => write!(f, "{}:{line})", text(file)),
        }
    }
}

fn is_shown(frame: &Activation) -> bool {
    !frame.method.is_hidden() || settings().shows_hidden_frames
}

/// A stack as it was at one moment. It keeps its classes alive until the current handle scope ends.
pub(crate) struct Snapshot {
    pub(crate) sites: Vec<Site>,
    keepers: Vec<Handle>,
}

impl Snapshot {
    /// Records frames of `viewer` itself, or of a thread that it has stopped.
    fn new(viewer: &Thread, frames: impl Iterator<Item = Activation>, depth: usize) -> Snapshot {
        let sites: Vec<Site> = frames.filter(is_shown).take(depth).map(Site::from).collect();
        let mut keepers = Vec::new();
        for class in sites.iter().map(|site| site.method.holder) {
            let keeper = match class.loader().kind() {
                _ if class.is_hidden() => class.existing_mirror(),
                LoaderKind::User => class.runtime_loader.object(viewer),
                _ => None,
            };
            keepers.extend(keeper.filter(|keeper| keepers.last() != Some(keeper)).map(|keeper| viewer.local(keeper)));
        }
        Snapshot { sites, keepers }
    }

    pub(crate) fn of(viewer: &Thread, thread: &Thread, depth: usize) -> Snapshot {
        Snapshot::new(viewer, thread.frames(), depth)
    }

    /// Makes a `StackTraceElement[]`.
    pub(crate) fn elements(&self, t: &mut Thread) -> Result<Handle> {
        let class = t.system_class("java/lang/StackTraceElement")?;
        t.new_object_array(class, &self.sites, |t, site| {
            let element = t.new_instance(class)?;
            site.describe(t, element).map(|()| Some(element))
        })
    }
}

fn fill_in(t: &mut Thread, throwable: Handle) -> Result {
    let is_own =
        |frame: &Activation, name: &[u8]| frame.method.name() == name && throwable.is_instance_of(frame.method.holder);
    let frames = t.frames().skip_while(|it| is_own(it, b"fillInStackTrace"));
    let mut frames = frames.skip_while(|it| is_own(it, b"<init>")).peekable();
    let marker = frames.peek().filter(|top| !is_shown(top)).map(|_| HIDDEN_TOP);
    let Snapshot { sites, keepers } = Snapshot::new(t, frames, settings().trace_depth);
    let mut backtrace = t.new_primitive_array(b'J', &sites.iter().map(Site::pack).chain(marker).collect::<Vec<_>>())?;
    if !keepers.is_empty() {
        let parts = [&[backtrace], &keepers[..]].concat();
        backtrace = t.array_of(vm().known().object, &parts)?;
    }
    set!(throwable, backtrace: backtrace, depth: sites.len() as i32);
    Ok(())
}

fn packed(t: &Thread, backtrace: Handle) -> Vec<u64> {
    let array = if backtrace.class().component_class.is_some() { backtrace.element(t, 0) } else { Some(backtrace) };
    array.map_or(Vec::new(), |array| array.elements(t).to_vec())
}

fn describe_all(t: &mut Thread, elements: Handle, backtrace: Handle) -> Result {
    for (index, site) in (0..elements.length()).zip(packed(t, backtrace).into_iter().filter_map(Site::unpack)) {
        t.scope(|t| t.non_null(elements.element(t, index)).and_then(|element| site.describe(t, element)))?;
    }
    Ok(())
}

/// Where an exception was made, unless that was in a hidden frame.
pub(super) fn origin(t: &Thread, throwable: Handle) -> Option<Site> {
    let frames = packed(t, get!(t, throwable, backtrace).object()?);
    Site::unpack(*frames.first().filter(|_| frames.last() != Some(&HIDDEN_TOP))?)
}

/// An exception with its stack and causes, made without running Java code, for when the library cannot print it.
pub(crate) fn report(t: &Thread, throwable: Handle) -> String {
    let cause = |it: &Handle| get!(t, *it, cause).object().filter(|cause| cause != it);
    let describe = |throwable: Handle| {
        let message = get!(t, throwable, detailMessage).object().map(|message| format!(": {}", t.text(message)));
        let frames = get!(t, throwable, backtrace).object().map_or(Vec::new(), |backtrace| packed(t, backtrace));
        let frames: String = frames.into_iter().filter_map(Site::unpack).map(|site| format!("\n\tat {site}")).collect();
        format!("{}{}{frames}", throwable.class(), message.unwrap_or_default())
    };
    std::iter::successors(Some(throwable), cause).take(16).map(describe).collect::<Vec<_>>().join("\nCaused by: ")
}
