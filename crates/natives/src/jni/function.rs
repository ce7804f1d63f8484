//! How a JNI function is declared, and the types that cross between C and the VM.

use std::ffi::{CStr, c_char};

use tenon_classfile::descriptor::Kind;
use tenon_heap::Slot;

use super::abi::Scalar;
use crate::prelude::*;

/// Declares functions with their places in JNI's table, and `fill`, which puts them there. A body runs inside Java,
/// in a handle scope of its own. If it throws, C gets zero, or the value after `else`.
macro_rules! functions {
    ($($($places:expr),+ => $name:ident($t:tt $(, $parameter:tt: $type:ty)*) $(else $failure:literal)? $body:block)*) => {
        $(
            #[allow(non_snake_case, reason = "JNI names it")]
            pub(super) unsafe extern "C" fn $name(_: *const std::ffi::c_void $(, $parameter: $type)*) -> super::abi::Scalar {
                super::function::enter(0 $(+ $failure)?, |$t: &mut Thread| -> Result<_> { $body })
            }
        )*

        pub(super) fn fill(table: &mut super::Table) {
            $($(for place in super::function::Places::each($places) {
                table[place] = $name as *const () as usize;
            })+)*
        }
    };
}

/// One place in the table, or several.
pub(super) trait Places {
    fn each(self) -> impl Iterator<Item = usize>;
}

impl Places for usize {
    fn each(self) -> impl Iterator<Item = usize> {
        self..=self
    }
}

impl Places for std::ops::RangeInclusive<usize> {
    fn each(self) -> impl Iterator<Item = usize> {
        self
    }
}

impl Places for std::iter::StepBy<std::ops::Range<usize>> {
    fn each(self) -> impl Iterator<Item = usize> {
        self
    }
}

/// Runs the body of a JNI function. An object that it returns becomes a local reference of the caller.
#[inline]
pub(super) fn enter<T: Into<Value>>(failure: i32, body: impl FnOnce(&mut Thread) -> Result<T>) -> Scalar {
    // SAFETY: JNI is used only by attached threads, whose `Thread` waits in the call that went out to C.
    let t = unsafe { Thread::current().as_mut() }.expect("JNI is used by a thread that is not attached");
    t.enter_java();
    let mark = t.handle_mark();
    let value = body(t).map_or(Value::Long(failure.into()), Into::into);
    let bits = match value {
        Value::Object(object) => {
            let object = Handle::raw_or_null(object);
            t.release_handles(mark);
            Object::of(t.handle(object)).bits()
        }
        _ => {
            t.release_handles(mark);
            if let Value::Int(int) = value { int as u64 } else { value.bits() }
        }
    };
    t.leave_java();
    Scalar { integer: bits, float: f64::from_bits(bits) }
}

/// The Java value whose descriptor starts with `letter`, from a register of which C has set only the low bits.
pub(crate) fn value_of(letter: u8, bits: u64) -> Value {
    match letter {
        b'V' => Value::Void,
        b'Z' => (bits as u8 != 0).into(),
        b'B' => (bits as i8).into(),
        b'C' => (bits as u16).into(),
        b'S' => (bits as i16).into(),
        b'L' | b'[' => Object(std::ptr::with_exposed_provenance(bits as usize)).get().into(),
        _ => Value::primitive(Kind::of(letter), bits),
    }
}

/// A pointer as the result of a JNI function.
pub(super) fn pointer<T>(pointer: *const T) -> Result<i64> {
    Ok(pointer.expose_provenance() as i64)
}

/// A `jobject`, which C code vouches for.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Object(pub(super) *const Slot);

impl Object {
    pub(super) fn of(object: Option<Handle>) -> Object {
        Object(object.map_or(std::ptr::null(), |object| object.slot()))
    }

    pub(super) fn bits(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    pub(super) fn get(self) -> Option<Handle> {
        // SAFETY: the type's contract.
        unsafe { Handle::from_slot(self.0) }
    }

    pub(super) fn non_null(self, t: &mut Thread) -> Result<Handle> {
        t.non_null(self.get())
    }

    /// What a `jclass` stands for.
    pub(super) fn mirrored(self, t: &mut Thread) -> Result<Type> {
        self.non_null(t).map(Handle::mirrored)
    }

    pub(super) fn class(self, t: &mut Thread) -> Result<ClassRef> {
        self.mirrored(t)?.class().ok_or_else(|| t.throw_new(ILLEGAL_ARGUMENT, "a primitive type is not a class"))
    }
}

/// A C string or null, which C code vouches for.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Text(pub(super) *const c_char);

impl Text {
    pub(super) fn get(&self) -> Option<&[u8]> {
        // SAFETY: the type's contract.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.get().unwrap_or_default()
    }
}

/// A `jboolean*` or null, through which C code asks whether it got a copy.
#[repr(transparent)]
pub(super) struct IsCopy(*mut u8);

impl IsCopy {
    pub(super) fn set(self, is_copy: bool) {
        // SAFETY: the type's contract.
        unsafe { self.0.as_mut() }.into_iter().for_each(|flag| *flag = is_copy.into());
    }
}

/// Copies bytes, and two zeros after them, into memory that C code will hand back to [`libc::free`].
pub(super) fn copy_out(t: &mut Thread, bytes: *const [u8], is_copy: IsCopy) -> Result<i64> {
    // SAFETY: the call takes no pointer.
    let copy = unsafe { libc::malloc(bytes.len() + 2) }.cast::<u8>();
    if copy.is_null() {
        return Err(t.throw_out_of_memory("Native memory for a JNI copy"));
    }
    // SAFETY: the callers' bytes are valid, and the copy has room.
    unsafe {
        copy.copy_from_nonoverlapping(bytes.cast(), bytes.len());
        copy.add(bytes.len()).write_bytes(0, 2);
    }
    is_copy.set(true);
    pointer(copy)
}
