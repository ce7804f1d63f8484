//! The hand-written machine code between Rust and compiled code.
//!
//! Compiled code has its thread in `r15` and keeps no other register across a call. A call has the method in `rdi`, and
//! the first five slots of its arguments in `rsi`, `rdx`, `rcx`, `r8` and `r9`. The result comes back in `rax`.

use std::arch::naked_asm;
use std::mem::offset_of;

use super::runtime::{ARGUMENTS, MACHINE_ENTRY};
use super::{deoptimize, runtime, transition};
use crate::class::{CLASS_TABLE, Selected, Selections, Tables};
use crate::{RuntimeClass, Thread};

/// Calls compiled code with `first` in place of the method, and five slots from `arguments`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn enter(thread: *mut Thread, first: usize, code: usize, arguments: *const u64) -> u64 {
    naked_asm!(
        "push rbp; mov rbp, rsp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov r15, rdi; mov rdi, rsi; mov rax, rdx",
        "mov rsi, [rcx]; mov rdx, [rcx + 8]; mov r8, [rcx + 24]; mov r9, [rcx + 32]; mov rcx, [rcx + 16]",
        "call rax",
        "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
    )
}

/// Defines a stub that calls `$target` with the thread, `rdi` and its own frame, and then returns as that says.
macro_rules! call_out {
    ($(#[$doc:meta])* $name:ident => $target:path $(, $before:literal)* $(; $($operand:tt)*)?) => {
        $(#[$doc])*
        #[unsafe(naked)]
        pub(crate) unsafe extern "C" fn $name() {
            naked_asm!(
                $($before,)*
                "push rbp; mov rbp, rsp; mov rsi, rdi; mov rdi, r15; mov rdx, rbp",
                "call {target}",
                "mov rsp, rdx; pop rbp; ret",
                target = sym $target,
                $($($operand)*)?
            )
        }
    };
}

/// The same for a Java call, all of whose slots it leaves in the thread.
macro_rules! take_call {
    ($(#[$doc:meta])* $name:ident => $target:path) => {
        call_out! {
            $(#[$doc])* $name => $target,
            "mov [r15 + {slots}], rsi; mov [r15 + {slots} + 8], rdx; mov [r15 + {slots} + 16], rcx",
            "mov [r15 + {slots} + 24], r8; mov [r15 + {slots} + 32], r9";
            slots = const ARGUMENTS
        }
    };
}

take_call! {
    /// The machine entry of a method that has no compiled code. Without a method, it has the call made again.
    call_interpreter => transition::interpret
}

take_call! {
    /// `linkToNative`.
    call_foreign => transition::call_foreign
}
call_out! {
    /// What an exit calls. It does not return there.
    exit => deoptimize::exit
}
call_out! {
    /// Where a call goes that returns into code which is no longer right.
    return_diverted => deoptimize::diverted,
    "sub qword ptr [rsp], {diversion}; mov rdi, rax";
    diversion = const super::space::DIVERSION
}

/// Defines a stub that selects a method in the receiver's class, which `$search` finds in `rax`, by the number in `edi`.
macro_rules! dispatch {
    ($(#[$doc:meta])* $name:ident, $($search:literal),*; $($operand:tt)*) => {
        $(#[$doc])*
        #[unsafe(naked)]
        pub(super) unsafe extern "C" fn $name() {
            naked_asm!(
                "mov eax, esi; mov eax, [8 * rax]; lea r10, [rip + {classes}]; mov rax, [r10 + 8 * rax]",
                $($search,)*
                "jmp [rdi + {entry}]",
                "9: xor edi, edi; jmp {missing}",
                classes = sym CLASS_TABLE,
                entry = const MACHINE_ENTRY,
                missing = sym call_interpreter,
                $($operand)*
            )
        }
    };
}

dispatch! {
    /// Calls by a slot of the virtual table.
    call_virtual,
    "mov rax, [rax + {slots}]; test rax, rax; jz 9f",
    "mov rdi, [rax + 8 * rdi]; test rdi, rdi; jz 9f";
    slots = const offset_of!(RuntimeClass, tables) + offset_of!(Tables, slots)
}
dispatch! {
    /// Calls by a selector, as `Selections::probe` finds it.
    call_interface,
    "mov rax, [rax + {selections}]; test rax, rax; jz 9f; mov r10d, edi",
    "2: and r10, [rax + {mask}]; imul r11, r10, {size}; add r11, [rax + {first}]",
    "mov ebx, [r11 + {selector}]; cmp ebx, edi; je 3f",
    "inc r10; test ebx, ebx; jnz 2b; jmp 9f",
    "3: mov rdi, [r11 + {method}]";
    selections = const offset_of!(RuntimeClass, tables) + offset_of!(Tables, selections),
    mask = const offset_of!(Selections, mask),
    first = const offset_of!(Selections, first),
    size = const size_of::<Selected>(),
    selector = const offset_of!(Selected, selector),
    method = const offset_of!(Selected, method)
}

/// Calls [`runtime::refill`] with the size in `rdi`, and keeps every register.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn refill() {
    naked_asm!(
        "push rax; push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11; sub rsp, 256",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups [rsp + 16 * \\n], xmm\\n; .endr",
        "mov rsi, rdi; mov rdi, r15; call {refill}",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups xmm\\n, [rsp + 16 * \\n]; .endr",
        "add rsp, 256; pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax; ret",
        refill = sym runtime::refill,
    )
}
