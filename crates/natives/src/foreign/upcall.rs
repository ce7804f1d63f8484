//! Calls from a foreign function to Java. Each stub is a page that holds a jump, and the address of its plan.

use std::arch::naked_asm;
use std::ffi::c_void;

use tenon_vm::Global;

use super::{ARGUMENT_REGISTERS, Storage};
use crate::jni::{invocation, value_of};
use crate::prelude::*;

const PAGE: usize = 4096;
/// Where the address of the plan lies in a stub.
const PLAN_OFFSET: usize = 2;

struct Plan {
    handle: Global,
    arguments: Vec<Storage>,
    results: Vec<Storage>,
}

/// What [`entry`] leaves on the stack.
#[repr(C)]
struct Registers {
    integers: [u64; 6],
    floats: [u64; 8],
    results: [u64; 4],
}

natives! {
    "jdk/internal/foreign/abi/UpcallLinker" | "jdk/internal/foreign/abi/UpcallStubs" {
        registerNatives(_) => Ok(());
        makeUpcallStub(t, handle: Handle, _: Handle, places: Handle) => {
            let [arguments, results] = [get!(t, places, argRegs), get!(t, places, retRegs)]
                .map(|array| t.non_null(array.object()).and_then(|array| Storage::all(t, array)));
            Ok(make_stub(Plan { handle: Global::new(handle), arguments: arguments?, results: results? }) as i64)
        };
        freeUpcallStub0(_, stub: i64) => {
            let stub = std::ptr::with_exposed_provenance_mut::<c_void>(stub as usize);
            // SAFETY: the stub came from `make_stub`, and its arena has closed.
            unsafe {
                drop(Box::from_raw(stub.byte_add(PLAN_OFFSET).cast::<*mut Plan>().read_unaligned()));
                Ok(libc::munmap(stub, PAGE) == 0)
            }
        };
    }
}

/// The address of a new stub, or 0 if there is no memory for one.
fn make_stub(plan: Plan) -> usize {
    let [plan, entry] =
        [Box::into_raw(Box::new(plan)).expose_provenance(), entry as *const () as usize].map(usize::to_ne_bytes);
    // mov r10, plan; mov r11, entry; jmp r11
    let code = [&[0x49, 0xBA][..], &plan, &[0x49, 0xBB], &entry, &[0x41, 0xFF, 0xE3]].concat();
    // SAFETY: the page is new, and is written before it is made executable.
    unsafe {
        let page =
            libc::mmap(std::ptr::null_mut(), PAGE, libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        if page == libc::MAP_FAILED {
            return 0;
        }
        page.copy_from(code.as_ptr().cast(), code.len());
        if libc::mprotect(page, PAGE, libc::PROT_READ | libc::PROT_EXEC) == 0 { page.expose_provenance() } else { 0 }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn entry() {
    naked_asm!(
        "sub rsp, 152",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx; mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        "movq [rsp + 48], xmm0; movq [rsp + 56], xmm1; movq [rsp + 64], xmm2; movq [rsp + 72], xmm3",
        "movq [rsp + 80], xmm4; movq [rsp + 88], xmm5; movq [rsp + 96], xmm6; movq [rsp + 104], xmm7",
        "mov rdi, r10; mov rsi, rsp; lea rdx, [rsp + 160]",
        "call {arrive}",
        "mov rax, [rsp + 112]; mov rdx, [rsp + 120]; movq xmm0, [rsp + 128]; movq xmm1, [rsp + 136]",
        "add rsp, 152",
        "ret",
        arrive = sym arrive,
    )
}

/// A thread that C code started is in the VM for the length of the call.
unsafe extern "C" fn arrive(plan: &Plan, registers: &mut Registers, stack: *const u64) {
    let is_foreign = Thread::current().is_null();
    assert!(!is_foreign || invocation::join(None, None, true), "a foreign thread cannot be attached");
    // SAFETY: the thread is in C code, so nothing else has it borrowed.
    let t = unsafe { &mut *Thread::current() };
    t.enter_java();
    // SAFETY: the JDK's plan says what the caller has put on the stack.
    if let Err(thrown) = t.scope(|t| run(t, plan, registers, |offset| unsafe { stack.byte_add(offset).read() })) {
        eprintln!(
            "Unrecoverable uncaught exception in an upcall: {}",
            crate::lang::backtrace::report(t, t.catch(thrown))
        );
        crate::boot::halt(1);
    }
    t.leave_java();
    if is_foreign {
        // SAFETY: the call has ended.
        unsafe { invocation::detach() };
    }
}

fn run(t: &mut Thread, plan: &Plan, registers: &mut Registers, stack: impl Fn(usize) -> u64) -> Result {
    let handle = plan.handle.handle();
    let (form, method_type) =
        (t.non_null(get!(t, handle, form).object())?, t.non_null(get!(t, handle, type).object())?);
    let (entry, types) =
        (t.non_null(get!(t, form, vmentry).object())?, t.non_null(get!(t, method_type, ptypes).object())?);
    let (mut values, mut buffer) = (vec![Value::from(handle)], [0u64; 4]);
    for (index, &storage) in plan.arguments.iter().enumerate() {
        let bits = match storage {
            Storage::ReturnBuffer => buffer.as_mut_ptr().expose_provenance() as u64,
            Storage::Integer(number) => {
                ARGUMENT_REGISTERS.iter().position(|&it| it == number).map_or(0, |at| registers.integers[at])
            }
            Storage::Vector(number) => registers.floats[number],
            Storage::Stack(offset) => stack(offset),
            Storage::Target | Storage::CapturedState | Storage::Offset => unreachable!("only downcalls have these"),
        };
        values.push(value_of(t.non_null(types.element(t, index))?.mirrored().letter(), bits));
    }
    let result = t.call(entry.member_method().expect("the JDK has prepared the form"), &values)?;
    let is_buffered = plan.arguments.contains(&Storage::ReturnBuffer);
    for (register, offset) in Storage::buffered(&plan.results) {
        registers.results[register] = if is_buffered { buffer[offset] } else { result.bits() };
    }
    Ok(())
}
