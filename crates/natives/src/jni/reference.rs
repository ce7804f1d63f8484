//! JNI: local, global and weak references; exceptions; monitors.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use tenon_classfile::text;
use tenon_vm::Global;

use super::ENVIRONMENT;
use super::function::{Object, Text, pointer};
use crate::prelude::*;

/// The most local references that can be promised at once, as on HotSpot.
const MAX_CAPACITY: i32 = 65536;

functions! {
    4 => GetVersion(_) { Ok(super::version()) }
    219 => GetJavaVM(_, out: *mut *const std::ffi::c_void) {
        // SAFETY: C code vouches for the pointer.
        unsafe { out.write(super::invocation::java_vm()) };
        Ok(0)
    }

    13 => Throw(t, exception: Object) else -1 { exception.non_null(t).map(|it| t.throw(it)).map(|_| 0) }
    14 => ThrowNew(t, class: Object, message: Text) else -1 {
        t.take_exception();
        let class = class.class(t)?;
        let message = message.get().map(|message| t.new_string_modified_utf8(message)).transpose()?;
        t.new_exception(class, message, None).map(|it| t.throw(it)).map(|_| 0)
    }
    15 => ExceptionOccurred(t) { Ok(t.exception()) }
    228 => ExceptionCheck(t) { Ok(t.has_exception()) }
    17 => ExceptionClear(t) { Ok(_ = t.take_exception()) }
    16 => ExceptionDescribe(t) {
        if let Some(exception) = t.take_exception() {
            eprint!("Exception in thread \"{}\" ", t.name());
            let _ = t.call_method(exception, "printStackTrace", "()V", &[]);
        }
        Ok(_ = t.take_exception())
    }
    18 => FatalError(t, message: Text) {
        println!("FATAL ERROR in native method: {}", text(message.bytes()));
        t.frames().for_each(|frame| println!("\tat {}", crate::lang::backtrace::Site::from(frame)));
        Ok(t.blocking::<()>(|| std::process::abort()))
    }

    26 => EnsureLocalCapacity(_, capacity: i32) { Ok(if (0..=MAX_CAPACITY).contains(&capacity) { 0 } else { -1 }) }
    19 => PushLocalFrame(t, capacity: i32) {
        let fits = (0..=MAX_CAPACITY).contains(&capacity);
        ENVIRONMENT.with(|it| it.frames.borrow_mut().extend(fits.then(|| t.handle_mark())));
        Ok(if fits { 0 } else { -1 })
    }
    20 => PopLocalFrame(t, result: Object) {
        let result = Handle::raw_or_null(result.get());
        if let Some(mark) = ENVIRONMENT.with(|it| it.frames.borrow_mut().pop()) {
            t.release_handles(mark);
        }
        Ok(t.handle(result))
    }
    25 => NewLocalRef(_, object: Object) { Ok(object.get()) }
    23 => DeleteLocalRef(t, object: Object) { Ok(t.delete_local(object.0)) }
    21 => NewGlobalRef(_, object: Object) {
        object.get().map_or(Ok(0), |it| pointer(Global::new(it).into_raw().as_ptr()))
    }
    226 => NewWeakGlobalRef(_, object: Object) {
        object.get().map_or(Ok(0), |it| pointer(Global::weak(it).into_raw().as_ptr()))
    }
    22, 227 => DeleteGlobalRef(t, object: Object) {
        Ok(global(t, object).map(ManuallyDrop::into_inner).into_iter().for_each(drop))
    }
    232 => GetObjectRefType(t, object: Object) {
        Ok(global(t, object).map_or(i32::from(!object.0.is_null()), |global| if global.is_weak() { 3 } else { 2 }))
    }
    24 => IsSameObject(_, first: Object, second: Object) { Ok(first.get() == second.get()) }

    217 => MonitorEnter(t, object: Object) else -1 { object.non_null(t).map(|it| t.monitor_enter(it)).map(|()| 0) }
    218 => MonitorExit(t, object: Object) else -1 { object.non_null(t).and_then(|it| t.monitor_exit(it)).map(|()| 0) }
    234 => IsVirtualThread(_, object: Object) {
        Ok(object.get().is_some_and(|it| it.class().extends(b"java/lang/BaseVirtualThread")))
    }
}

fn global(t: &Thread, object: Object) -> Option<ManuallyDrop<Global>> {
    let slot = NonNull::new(object.0.cast_mut()).filter(|_| !t.is_local(object.0))?;
    // SAFETY: a reference that is not local came from `NewGlobalRef` or `NewWeakGlobalRef`.
    Some(ManuallyDrop::new(unsafe { Global::from_raw(slot) }))
}
