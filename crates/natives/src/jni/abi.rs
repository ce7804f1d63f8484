//! The C calling convention of x86-64 (System V): calls with any arguments, and functions that take `...`.

use std::arch::asm;
use std::ffi::c_void;

use smallvec::SmallVec;

/// The arguments of a call, where the callee expects them.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Call {
    /// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
    pub(crate) integers: [u64; 6],
    /// The low halves of `xmm0` to `xmm7`.
    pub(crate) floats: [u64; 8],
    pub(crate) stack: SmallVec<[u64; 8]>,
    used: (usize, usize),
}

/// The registers that a C function returns in. A function of this type suits callers that expect any scalar.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Scalar {
    pub(crate) integer: u64,
    pub(crate) float: f64,
}

impl Call {
    pub(crate) fn integer(&mut self, bits: u64) {
        match self.integers.get_mut(self.used.0) {
            Some(register) => (*register, self.used.0) = (bits, self.used.0 + 1),
            None => self.stack.push(bits),
        }
    }

    pub(crate) fn float(&mut self, bits: u64) {
        match self.floats.get_mut(self.used.1) {
            Some(register) => (*register, self.used.1) = (bits, self.used.1 + 1),
            None => self.stack.push(bits),
        }
    }

    /// Makes the call, and gives `rax` and `rdx`, then `xmm0` and `xmm1`.
    ///
    /// # Safety
    /// `function` is a C function that takes these arguments.
    pub(crate) unsafe fn make(&self, function: usize) -> ([u64; 2], [u64; 2]) {
        let (rax, rdx, xmm0, xmm1): (u64, u64, u64, u64);
        let ([rdi, rsi, third, rcx, r8, r9], floats) = (self.integers, self.floats);
        // SAFETY: the stack stays aligned and is restored from r12, which the callee saves. The rest is the caller's.
        unsafe {
            asm!(
                "mov r12, rsp",
                "lea rax, [r13 * 8 + 15]",
                "and rax, -16",
                "sub rsp, rax",
                "jmp 3f",
                "2:",
                "mov rax, [r10 + r13 * 8]",
                "mov [rsp + r13 * 8], rax",
                "3:",
                "sub r13, 1",
                "jnc 2b",
                // A variadic callee reads here how many vector registers may be in use.
                "mov eax, 8",
                "call r11",
                "mov rsp, r12",
                in("rdi") rdi, in("rsi") rsi, inout("rdx") third => rdx, in("rcx") rcx, in("r8") r8, in("r9") r9,
                inout("xmm0") floats[0] => xmm0, inout("xmm1") floats[1] => xmm1, in("xmm2") floats[2],
                in("xmm3") floats[3], in("xmm4") floats[4], in("xmm5") floats[5], in("xmm6") floats[6],
                in("xmm7") floats[7],
                in("r10") self.stack.as_ptr(), in("r11") function, inout("r13") self.stack.len() => _,
                out("r12") _, out("rax") rax,
                clobber_abi("C"),
            );
        }
        ([rax, rdx], [xmm0, xmm1])
    }
}

/// What a C `va_list` points to.
#[repr(C)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const c_void,
}

impl VaList {
    /// Takes the next argument, which C has promoted to 64 bits or to `double`.
    ///
    /// # Safety
    /// There is one, of that class.
    pub(crate) unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, end, step) =
            if is_float { (&mut self.float_offset, 176, 16) } else { (&mut self.integer_offset, 48, 8) };
        // SAFETY: the caller's promise.
        unsafe {
            if *offset < end {
                *offset += step;
                return self.registers.byte_add((*offset - step) as usize).cast::<u64>().read();
            }
            self.stack = self.stack.add(1);
            self.stack.sub(1).read()
        }
    }
}

/// Defines a function with `$fixed` integer parameters and then `...`, which stable Rust cannot. It calls `$target`
/// with the same parameters and a `va_list`, which goes in `$register`.
macro_rules! variadic {
    ($(#[$attribute:meta])* $name:ident, $fixed:literal, $register:literal, $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "sub rsp, 216",
                "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
                "movaps [rsp + 48], xmm0; movaps [rsp + 64], xmm1; movaps [rsp + 80], xmm2; movaps [rsp + 96], xmm3",
                "movaps [rsp + 112], xmm4; movaps [rsp + 128], xmm5; movaps [rsp + 144], xmm6; movaps [rsp + 160], xmm7",
                "mov dword ptr [rsp + 176], {integer_offset}",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rsp + 224]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $register, ", [rsp + 176]"),
                "call {target}",
                "add rsp, 216",
                "ret",
                integer_offset = const 8 * $fixed,
                target = sym $target,
            )
        }
    };
}
