//! The foreign function API of JDK 21 and later. The JDK decides where each argument goes; the VM puts it there.

pub(crate) mod downcall;
mod upcall;

use crate::prelude::*;

pub(crate) const TABLES: &[crate::declare::Table] = &[downcall::natives, upcall::natives];

/// A `VMStorage` of x86-64.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    /// By the processor's numbering.
    Integer(usize),
    Vector(usize),
    /// An offset in bytes.
    Stack(usize),
    /// The address of the function.
    Target,
    /// The address at which a result of two registers is kept.
    ReturnBuffer,
    /// The address at which `errno` is to be saved.
    CapturedState,
    /// The second half of a pair of an object and an offset.
    Offset,
}

const RAX: Storage = Storage::Integer(0);
const RDX: Storage = Storage::Integer(2);
/// The numbers of `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const ARGUMENT_REGISTERS: [usize; 6] = [7, 6, 2, 1, 8, 9];
/// The registers that a result can be in.
const RESULTS: [Storage; 4] = [RAX, RDX, Storage::Vector(0), Storage::Vector(1)];

impl Storage {
    fn all(t: &mut Thread, array: Handle) -> Result<Vec<Storage>> {
        let decode = |index| {
            let Some(storage) = array.element(t, index) else { return Some(Storage::Offset) };
            let number = get!(t, storage, indexOrOffset).int() as usize;
            match get!(t, storage, type).int() {
                0 => Some(Storage::Integer(number)),
                1 => Some(Storage::Vector(number)),
                3 => Some(Storage::Stack(number)),
                4 => [Storage::Target, Storage::ReturnBuffer, Storage::CapturedState].get(number).copied(),
                _ => None,
            }
        };
        let all: Option<_> = (0..array.length()).map(decode).collect();
        all.ok_or_else(|| t.throw_new(UNSUPPORTED, "Tenon does not pass values in x87 registers"))
    }

    fn result_index(self) -> usize {
        RESULTS.iter().position(|&result| result == self).expect("results are in these registers")
    }

    /// Each result's register, with its offset in words in a return buffer, where a vector takes two.
    fn buffered(results: &[Storage]) -> impl Iterator<Item = (usize, usize)> {
        results.iter().scan(0, |end, &storage| {
            let offset = *end;
            *end += if matches!(storage, Storage::Vector(_)) { 2 } else { 1 };
            Some((storage.result_index(), offset))
        })
    }
}
