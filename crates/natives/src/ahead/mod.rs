//! Has a second core load the classes, and translate the methods, that every start needs.
//!
//! Neither step runs Java code, so a program cannot tell which thread took it. The lists beside this file are only hints:
//! a line is a class of `java.base` and its methods, as `-XX:+PrintTouchedMethodsAtExit` prints them.

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{Signature, text};
use tenon_link::{Method, Verification};

use crate::machine::processors;
use crate::prelude::*;

fn list() -> &'static str {
    match vm().release() {
        ..=18 => include_str!("17.txt"),
        19..=22 => include_str!("21.txt"),
        23.. => include_str!("25.txt"),
    }
}

/// Whether there is a core to spare, and nothing that would see a class come early.
pub(crate) fn is_wanted() -> bool {
    let settings = settings();
    let is_watched = settings.log.load || settings.prints_touched_methods || tenon_vm::is_tracing();
    let is_changed = !settings.agents.is_empty() || !settings.patches.is_empty();
    !is_watched && !is_changed && settings.verification != Verification::All && processors() > 1
}

/// The first letter of each parameter, which tells most overloads apart.
fn letters(descriptor: &[u8]) -> impl Iterator<Item = u8> {
    MethodType(descriptor).parameters().map(|parameter| parameter.letter())
}

/// Works through the list on the calling thread, which is not attached.
pub(crate) fn work() {
    let Ok(t) = Thread::attach() else { return };
    for line in list().lines() {
        let mut words = line.split(' ');
        let Some(class) = words.next().and_then(|name| t.peek_system_class(name)) else { continue };
        let Some(file) = &class.class_file else { continue };
        let wanted: Vec<_> = words.filter_map(|word| word.split_once(':')).collect();
        for (method, index) in file.methods().iter().zip(0..) {
            let Signature { name, descriptor } = file.method_signature(method);
            if wanted.iter().any(|it| it.0.as_bytes() == name && letters(descriptor).eq(it.1.bytes())) {
                t.translate_ahead(class.runtime_method(index));
            }
        }
        t.poll();
    }
    // SAFETY: the thread has no frames, and is not used again.
    unsafe { t.detach() };
}

/// Prints this run's list, in the order of loading.
pub(crate) fn print_touched_methods() {
    let mut classes = vm().linker.bootstrap().classes();
    classes.retain(|class| !class.is_array() && !class.is_hidden() && class.module().name() == Some("java.base"));
    classes.sort_unstable_by_key(|class| class.id());
    for class in classes.iter().map(|class| RuntimeClass::of(class)) {
        let touched = class.methods().filter(|method| class.runtime_method(method.index).is_translated());
        let word = |method: Method| {
            format!(" {}:{}", text(method.name()), text(&letters(method.descriptor()).collect::<Vec<_>>()))
        };
        eprintln!("{}{}", text(class.name()), touched.map(word).collect::<String>());
    }
}
