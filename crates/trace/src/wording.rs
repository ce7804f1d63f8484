//! Puts the events of a trace into words. Each function appends to a buffer, since a trace has very many.

use std::fmt::Write;

use tenon_classfile::{ClassFile, Constant, Pc, Pool, PoolIndex, text};

use crate::{Cause, Event, Place, Step, Trace};

/// An instruction as a stack trace shows it: `a.B.run(B.java:7)`.
pub fn write_place(out: &mut String, class: &str, file: &ClassFile, method: u16, pc: Pc) {
    let method = &file.methods()[usize::from(method)];
    out.extend([class, ".", &text(file.pool().utf8(method.name)), "("]);
    match (file.code(method), file.source_file()) {
        (None, _) => out.push_str("Native Method"),
        (_, None) => out.push_str("Unknown Source"),
        (Some(code), Some(source)) => {
            out.push_str(&text(source));
            let _infallible = code.line_at(pc).map(|line| write!(out, ":{line}"));
        }
    }
    out.push(')');
}

impl Step {
    /// The names of the kinds of step, by [`Self::number`].
    pub const NAMES: [&str; 8] = ["request", "load", "verify", "prepare", "resolve", "initialize", "wait", "unload"];

    /// The kind's position in the life cycle.
    pub fn number(&self) -> usize {
        match self {
            Self::Request(..) => 0,
            Self::Load(_) => 1,
            Self::Verify => 2,
            Self::Prepare => 3,
            Self::Resolve(_) => 4,
            Self::Initialize => 5,
            Self::Wait => 6,
            Self::Unload => 7,
        }
    }
}

impl Trace {
    /// Appends an instruction's place.
    pub fn write_place(&self, out: &mut String, place: Place) {
        write_place(out, &self[place.class].name, &self[place.class].file, place.method, place.pc);
    }

    /// Appends what an event is about: a class, or the constant that is resolved.
    pub fn write_subject(&self, out: &mut String, event: &Event) {
        match (&event.step, event.class) {
            (Step::Resolve(Some(index)), Some(class)) => write_constant(out, self[class].file.pool(), *index),
            (Step::Resolve(None), _) => out.push_str("a call site"),
            (Step::Request(name, loader), _) => write_name(out, name).extend([" from ", &self.loaders[*loader].label]),
            (Step::Load(name), None) => _ = write_name(out, name),
            (_, class) => out.extend(class.map(|class| &*self[class].name)),
        }
    }

    /// Appends why an event happened.
    pub fn write_cause(&self, out: &mut String, event: &Event) {
        // A loader that defines the class that it was asked for does so for the reason that it was asked.
        let request = event.parent.map(|parent| &self.events[parent]).filter(|parent| {
            matches!((&parent.step, &event.step), (Step::Request(asked, _), Step::Load(name)) if asked == name)
        });
        match (&request.unwrap_or(event).cause, &event.step) {
            (Cause::Supertype(name), _) => {
                out.push_str("a supertype of ");
                write_name(out, name);
            }
            (&Cause::Verification(class), _) => out.extend(["the verifier compares types in ", &self[class].name]),
            (&Cause::Resolution(class), _) => out.extend([&self[class].name, " refers to it"]),
            (&Cause::NestHost(class), _) => out.extend(["the nest host of ", &self[class].name]),
            (Cause::Use, Step::Unload) => out.push_str("nothing can reach it"),
            (Cause::Use, Step::Wait) => out.push_str("another thread is initializing it"),
            (Cause::Use, _) if event.place.is_none() => out.push_str("the VM needs it"),
            (Cause::Use, Step::Request(..) | Step::Load(_)) => out.push_str("asked for by name"),
            (Cause::Use, _) => out.push_str("first use"),
        }
    }
}

fn write_constant(out: &mut String, pool: Pool<'_>, index: PoolIndex) {
    match (pool.member_ref(index), pool.get(index)) {
        (Some(member), _) => write_name(out, member.class_name).extend([".", &text(member.signature.name)]),
        (_, Constant::Class { name }) => _ = write_name(out, pool.utf8(name)),
        (_, Constant::MethodHandle { reference, .. }) => write_constant(out, pool, reference),
        _ => {
            let _infallible = write!(out, "{:?} #{index}", pool.tag(index));
        }
    }
}

/// Appends an internal name with dots.
fn write_name<'a>(out: &'a mut String, name: &[u8]) -> &'a mut String {
    out.extend(text(name).chars().map(|character| if character == '/' { '.' } else { character }));
    out
}
