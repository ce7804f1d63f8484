//! The Java Native Interface: the table of functions that C code calls, and calls into C.
//!
//! C code runs outside Java, so collections need not wait for it. A `jobject` is the address of a handle's slot.

#[macro_use]
pub(crate) mod abi;
#[macro_use]
mod function;

mod array;
pub(crate) mod buffer;
mod class;
pub(crate) mod exports;
mod field;
pub(crate) mod invocation;
pub(crate) mod library;
mod method;
mod reference;
mod string;

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::LazyLock;

pub(crate) use function::value_of;
pub(crate) use library::{bind, invoke};

const FUNCTIONS: usize = 236;
type Table = [usize; FUNCTIONS];

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = [0; FUNCTIONS];
    let parts = [array::fill, buffer::fill, class::fill, field::fill, method::fill, reference::fill, string::fill];
    parts.iter().for_each(|fill| fill(&mut table));
    method::fill_variadic(&mut table);
    debug_assert!(!table[4..].contains(&0));
    table
});

/// What a `JNIEnv*` points to.
#[repr(C)]
struct Environment {
    table: &'static Table,
    /// The handle mark at each `PushLocalFrame` that is open.
    frames: RefCell<smallvec::SmallVec<[usize; 4]>>,
}

thread_local! {
    /// It has no destructor, since C code may use JNI from destructors of its own.
    static ENVIRONMENT: std::mem::ManuallyDrop<Environment> =
        std::mem::ManuallyDrop::new(Environment { table: &TABLE, frames: RefCell::default() });
}

/// The calling thread's `JNIEnv*`.
pub(crate) fn environment() -> *const c_void {
    ENVIRONMENT.with(|environment| std::ptr::from_ref(environment).cast())
}

/// The newest version of JNI that the JDK knows.
fn version() -> i32 {
    match tenon_vm::vm().release() {
        ..19 => 10 << 16,
        release @ 19..=21 => i32::from(release) << 16,
        22..24 => 21 << 16,
        24.. => 24 << 16,
    }
}

fn is_supported(wanted: i32) -> bool {
    matches!(wanted, 0x1_0001 | 0x1_0002 | 0x1_0004 | 0x1_0006 | 0x1_0008)
        || [9, 10, 19, 20, 21, 24].iter().any(|release| wanted == release << 16 && wanted <= version())
}
