//! `Continuation` and `VirtualThread`.

use crate::prelude::*;

natives! {
    "jdk/internal/vm/ContinuationSupport" {
        isSupported0(_) => Ok(true);
    }
    "jdk/internal/vm/Continuation" {
        registerNatives(_) => Ok(());
        enterSpecial(t, continuation: Handle, resumes: bool, is_virtual_thread: bool) => {
            t.enter_continuation(continuation, resumes, is_virtual_thread)
        };
        doYield(t) => Ok(t.yield_continuation()?.map_or(0, |reason| reason as i32));
        isPinned0(t) => Ok(t.pinned().map_or(0, |reason| reason as i32));
        pin(t) => t.pin_continuation(1);
        unpin(t) => t.pin_continuation(-1);
    }
    "java/lang/VirtualThread" {
        takeVirtualThreadListToUnblock(t) => Ok(t.take_unblocked_threads());
        // Only debuggers and flight recording listen to these.
        registerNatives | postPinnedEvent | notifyJvmtiStart | notifyJvmtiEnd | notifyJvmtiMount | notifyJvmtiUnmount
            | notifyJvmtiHideFrames | notifyJvmtiDisableSuspend(_) => Ok(());
    }
}
