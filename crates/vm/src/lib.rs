//! The core of the JVM: run-time classes, objects, threads, monitors, the interpreter and the frames of compiled code.
//!
//! A process has one [`Vm`]. Nearly every operation is a method of the current [`Thread`]:
//!
//! - A method that takes `&mut Thread` may run Java code or collect garbage; one that takes `&Thread` does neither.
//! - Objects are named by [`Handle`]s, which the collector updates. A local handle lasts until the native method or
//!   the [`Thread::scope`] that made it ends; a [`Global`] lasts until it is dropped.
//! - A thread that waits for anything, or runs foreign code, does so inside [`Thread::blocking`].
//! - [`Thrown`] says that an exception is pending in the thread.
#![cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]

mod call;
mod class;
pub mod compiled;
mod exception;
mod fault;
mod interpreter;
mod intrinsics;
mod invoke;
mod native;
mod object;
mod observe;
mod thread;
mod vm;

pub use class::{
    ClassRef, ClassSource, HiddenClass, InitState, Loading, MethodRef, RuntimeClass, RuntimeLoader, RuntimeMethod, Type,
};
pub use exception::{Result, Thrown};
pub use native::{Arguments, FromArgument, IntoNative, Native, Natives};
pub use object::{Global, Handle, Value};
pub use observe::{Observer, is_tracing, observe, observer, start_trace, take_trace};
pub use tenon_heap::{ARRAY_BASE, Config as HeapConfig, Plain, Usage};
pub use thread::{Activation, Peer, Pinned, Status, Thread};
pub use vm::{Known, Logging, Options, Vm, vm};
