//! What compiled code may read and call: offsets in the VM's structures, and the addresses of its routines.

use std::mem::offset_of;

use tenon_heap::{Buffer, Ref};

use super::{Code, Transfer, stubs};
use crate::class::Initialization;
use crate::interpreter::{Entry, Registers};
use crate::{MethodRef, RuntimeClass, RuntimeMethod, Thread};

/// How many slots of a call's arguments go in machine registers.
pub const REGISTER_SLOTS: usize = 5;

/// In a thread: a word for each slot of a call's arguments. Only the later slots, and an intrinsic's, are passed there.
pub const ARGUMENTS: usize = offset_of!(Thread, transfer) + offset_of!(Transfer, arguments);
/// In a thread: what [`Routine::Refill`] or [`Routine::Intrinsic`] gave.
pub const RESULT: usize = offset_of!(Thread, transfer) + offset_of!(Transfer, result);
/// In a thread: a word that is 0 when it is asked to stop.
pub const POLL: usize = offset_of!(Thread, limit);
/// In a thread: the lowest stack pointer with which a method may call, which none satisfies when it is asked to stop.
pub const STACK_LIMIT: usize = offset_of!(Thread, machine_limit);
/// In a thread: the address of its next object.
pub const BUFFER_TOP: usize = offset_of!(Thread, buffer) + Buffer::TOP;
/// In a thread: where its room for objects ends.
pub const BUFFER_END: usize = offset_of!(Thread, buffer) + Buffer::END;
/// In a thread: the virtual thread that it carries, or null.
pub const VIRTUAL_THREAD: usize = offset_of!(Thread, virtual_thread);
/// In a thread: the address of the place that has its own `java.lang.Thread`.
pub const OWN_THREAD: usize = offset_of!(Thread, own_object);
/// In a method: the address to call.
pub const MACHINE_ENTRY: usize = offset_of!(RuntimeMethod, entry) + offset_of!(Entry, machine);

/// In a class: a byte that is 1 if it has a finalizer.
pub const HAS_FINALIZER: usize = offset_of!(RuntimeClass, has_finalizer);
/// In a class: the address of the thread that is initializing it, or 0.
pub const INITIALIZER: usize = offset_of!(RuntimeClass, initialization) + offset_of!(Initialization, initializer);
/// In a class: the bits that `bastore` keeps.
pub const BYTE_MASK: usize = offset_of!(RuntimeClass, byte_mask);
/// In a class: the address of a place that has its `Class` object, or null until the interpreter has asked for that.
pub const MIRROR_ROOT: usize = offset_of!(RuntimeClass, shown_mirror);

/// The address of the table that has the address of each class, by its id.
pub fn class_table() -> usize {
    crate::class::CLASS_TABLE.as_ptr().expose_provenance()
}

/// The offset in each subclass of `class` that has `class`'s id, unless being its subtype takes more to decide.
pub fn display_entry(class: &RuntimeClass) -> Option<usize> {
    let index = usize::from(class.display_index);
    (index < class.display.len()).then_some(offset_of!(RuntimeClass, display) + 4 * index)
}

/// The offset in any class that may have twice the id of `class`, and one more if it is a subtype of that.
pub fn answer_entry(class: &RuntimeClass) -> usize {
    offset_of!(RuntimeClass, answers) + 4 * (class.number as usize % class.answers.len())
}

/// Code of the VM's that compiled code calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// Takes no argument, and leaves the frame to the interpreter.
    Exit,
    /// A Java call, with a slot of the virtual table in place of the method.
    CallVirtual,
    /// A Java call, with a selector in place of the method.
    CallInterface,
    /// A Java call, with the operand of `LinkToNative` in place of the method.
    CallForeign,
    /// Takes a size, keeps every register, and leaves the address of as many zeroed bytes in [`RESULT`], or 0.
    Refill,
    /// This and the rest are C functions that take the thread first, and never collect. It tells whether it entered a
    /// monitor.
    Lock,
    /// Tells whether it left a monitor.
    Unlock,
    /// Tells whether an object is an instance of the class at an address.
    IsInstance,
    /// Tells whether an array can hold a value.
    CanStore,
    /// Tells whether the intrinsic of the code at an address has taken [`ARGUMENTS`] and left a [`RESULT`].
    Intrinsic,
    /// Gives the address of the method that an object selects for the one at an address, or 0 if that is not known yet.
    Select,
    /// Gives an array of the class at an address, with so many lengths in [`ARGUMENTS`], or null.
    NewMultiArray,
    /// `frem`.
    FloatRemainder,
    /// `drem`.
    DoubleRemainder,
}

impl Routine {
    /// Its address.
    pub fn address(self) -> usize {
        let address = match self {
            Routine::Exit => stubs::exit as *const (),
            Routine::CallVirtual => stubs::call_virtual as _,
            Routine::CallInterface => stubs::call_interface as _,
            Routine::CallForeign => stubs::call_foreign as _,
            Routine::Refill => stubs::refill as _,
            Routine::Lock => lock as _,
            Routine::Unlock => unlock as _,
            Routine::IsInstance => is_instance as _,
            Routine::CanStore => can_store as _,
            Routine::Intrinsic => intrinsic as _,
            Routine::Select => select as _,
            Routine::NewMultiArray => new_multi_array as _,
            Routine::FloatRemainder => float_remainder as _,
            Routine::DoubleRemainder => double_remainder as _,
        };
        address.expose_provenance()
    }
}

pub(super) extern "C" fn refill(t: &mut Thread, size: usize) {
    t.transfer.result = t.try_allocate_bytes(size).unwrap_or_default().address() as u64;
}

#[inline(never)]
pub(crate) extern "C" fn lock(t: &mut Thread, object: Ref) -> u32 {
    (t.try_lock(object) || t.lock_soon(object)).into()
}

#[inline(never)]
pub(crate) extern "C" fn unlock(t: &mut Thread, object: Ref) -> u32 {
    t.try_unlock(object).into()
}

extern "C" fn is_instance(_: &Thread, object: Ref, class: &RuntimeClass) -> u32 {
    // SAFETY: compiled code passes a current object that is not null.
    unsafe { RuntimeClass::of_object(object) }.is_subtype(class).into()
}

extern "C" fn can_store(_: &Thread, array: Ref, value: Ref) -> u32 {
    // SAFETY: compiled code passes a current array of references, and a current value.
    unsafe { RuntimeClass::can_store(array, value) }.into()
}

extern "C" fn intrinsic(t: &mut Thread, code: &Code) -> u32 {
    let arguments = Registers(t.transfer.arguments.as_mut_ptr());
    code.try_intrinsic(t, arguments).map(|result| t.transfer.result = result).is_some().into()
}

extern "C" fn select(_: &Thread, receiver: Ref, method: MethodRef) -> Option<MethodRef> {
    // SAFETY: compiled code passes a current object that is not null.
    unsafe { RuntimeClass::of_object(receiver) }.tables.find(*method.dispatch.get()?, method)
}

extern "C" fn new_multi_array(t: &mut Thread, class: &RuntimeClass, count: usize) -> Ref {
    let lengths = Registers(t.transfer.arguments.as_mut_ptr());
    t.try_new_multi_array(class, lengths, count).unwrap_or_default()
}

extern "C" fn float_remainder(_: &Thread, x: f32, y: f32) -> f32 {
    x % y
}

extern "C" fn double_remainder(_: &Thread, x: f64, y: f64) -> f64 {
    let (size, divisor) = (x.abs(), y.abs());
    let quotient = size / divisor;
    if !(1.0..1e15).contains(&quotient) {
        return x % y;
    }
    // Both steps are exact. The second is for a quotient that was rounded up to a whole number.
    let rest = (-(quotient as i64 as f64)).mul_add(divisor, size);
    (if rest < 0.0 { rest + divisor } else { rest }).copysign(x)
}
