//! JNI's invocation interface, through which threads that C code started join the VM.

use std::ffi::c_void;

use tenon_classfile::text;

use super::function::{Object, Text};
use crate::lang::thread_life;
use crate::prelude::*;

const OK: i32 = 0;
const FAILED: i32 = -1;
const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;

type Out = *mut *const c_void;

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct Attachment {
    version: i32,
    name: Text,
    group: Object,
}

#[repr(C)]
struct Interface {
    reserved: [usize; 3],
    destroy: extern "C" fn() -> i32,
    attach: unsafe extern "C" fn(usize, Out, Option<&Attachment>) -> i32,
    detach: unsafe extern "C" fn() -> i32,
    get_environment: unsafe extern "C" fn(usize, Out, i32) -> i32,
    attach_as_daemon: unsafe extern "C" fn(usize, Out, Option<&Attachment>) -> i32,
}

static JAVA_VM: &Interface = &Interface {
    reserved: [0; 3],
    destroy,
    attach: attach::<false>,
    detach,
    get_environment,
    attach_as_daemon: attach::<true>,
};

/// The `JavaVM*`.
pub(super) fn java_vm() -> *const c_void {
    (&raw const JAVA_VM).cast()
}

/// Only the launcher, which made the VM, ends it.
extern "C" fn destroy() -> i32 {
    FAILED
}

unsafe extern "C" fn get_environment(_: usize, out: Out, version: i32) -> i32 {
    let status = match Thread::current().is_null() {
        true => DETACHED,
        false if super::is_supported(version) => OK,
        false => BAD_VERSION,
    };
    // SAFETY: C code vouches for the pointer.
    unsafe { out.write(if status == OK { super::environment() } else { std::ptr::null() }) };
    status
}

unsafe extern "C" fn attach<const IS_DAEMON: bool>(_: usize, out: Out, attachment: Option<&Attachment>) -> i32 {
    let attachment = attachment.filter(|it| super::is_supported(it.version));
    let (name, group) = (attachment.and_then(|it| it.name.get()).map(text), attachment.map(|it| it.group));
    if Thread::current().is_null() && !join(name.as_deref(), group, IS_DAEMON) {
        return FAILED;
    }
    // SAFETY: C code vouches for the pointer.
    unsafe { out.write(super::environment()) };
    OK
}

/// Attaches the calling thread, which stays outside Java, and tells whether that worked.
pub(crate) fn join(name: Option<&str>, group: Option<Object>, is_daemon: bool) -> bool {
    let Ok(t) = Thread::attach() else { return false };
    let has_joined = t.scope(|t| thread_life::adopt(t, group.and_then(Object::get), name, is_daemon)).is_ok();
    match has_joined {
        true => t.leave_java(),
        // SAFETY: the thread has run nothing else.
        false => unsafe { t.detach() },
    }
    has_joined
}

pub(crate) unsafe extern "C" fn detach() -> i32 {
    // SAFETY: the thread is in C code, so nothing else has it borrowed.
    let Some(t) = (unsafe { Thread::current().as_mut() }) else { return OK };
    t.enter_java();
    if t.frames().next().is_some() {
        t.leave_java();
        return FAILED;
    }
    thread_life::exit(t);
    // SAFETY: it has no frames, and C code must attach again to use JNI.
    unsafe { t.detach() };
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetCreatedJavaVMs(out: Out, room: i32, count: Option<&mut i32>) -> i32 {
    if room > 0 {
        // SAFETY: C code vouches for the room.
        unsafe { out.write(java_vm()) };
    }
    count.into_iter().for_each(|count| *count = 1);
    OK
}
