//! Executable memory, and the way from an address in it to its code.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use tenon_heap::Mapping;

use super::machine_code::MachineCode;
use super::stubs;

/// The most compiled code that there can be. Beyond it, methods stay interpreted.
const SIZE: usize = 256 << 20;
/// Code takes whole granules.
const GRANULE: usize = 128;
/// The bytes of the `call` that [`divert`] writes.
pub(super) const DIVERSION: usize = 5;

struct Space {
    code: Mapping,
    /// For each granule, the code that lies in it.
    owners: Mapping,
}

static SPACE: OnceLock<Option<Space>> = OnceLock::new();

impl Space {
    fn new() -> Option<Space> {
        let (code, owners) = (Mapping::new(SIZE).ok()?, Mapping::new(SIZE / GRANULE * size_of::<usize>()).ok()?);
        // The first granule has a jump that any diverted site can reach: `jmp [rip]`, and the address.
        let jump =
            [&[0xFF, 0x25, 0, 0, 0, 0][..], &(stubs::return_diverted as *const ()).addr().to_le_bytes()].concat();
        // SAFETY: the mapping is new, and larger than the jump.
        unsafe {
            code.pointer::<u8>().copy_from_nonoverlapping(jump.as_ptr(), jump.len());
            let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
            (libc::mprotect(code.pointer(), SIZE, access) == 0).then_some(Space { code, owners })
        }
    }

    #[inline]
    fn owner(&self, address: usize) -> Option<&AtomicPtr<MachineCode>> {
        let offset = Some(address.wrapping_sub(self.code.start())).filter(|&offset| offset < SIZE)?;
        // SAFETY: the table has an entry for each granule.
        Some(unsafe { &*self.owners.pointer::<AtomicPtr<MachineCode>>().add(offset / GRANULE) })
    }
}

/// The code that has a frame which returns to `address`, if that is compiled code.
#[inline]
pub(super) fn code_at(address: usize) -> Option<&'static MachineCode> {
    // SAFETY: code is freed only when no frame runs it.
    unsafe { SPACE.get()?.as_ref()?.owner(address)?.load(Acquire).as_ref() }
}

/// Makes the call that returns to `address` go on in the interpreter instead.
///
/// # Safety
/// The world is stopped, and the code at `address` never runs again.
pub(super) unsafe fn divert(address: usize) {
    let start = SPACE.get().and_then(Option::as_ref).expect("there is code").code.start();
    let [a, b, c, d] = (start.wrapping_sub(address + DIVERSION) as u32).to_le_bytes();
    // SAFETY: the caller's promise. `Allocator::place` leaves room after the last call.
    unsafe { std::ptr::with_exposed_provenance_mut::<[u8; DIVERSION]>(address).write([0xE8, a, b, c, d]) }
}

/// The parts of the space that are free.
#[derive(Default)]
pub(super) struct Allocator {
    /// How far the space has been used.
    used: usize,
    /// The ends of the holes below that, by their starts.
    holes: BTreeMap<usize, usize>,
}

impl Allocator {
    /// Copies code into the space, if the system allows executable memory and there is room.
    pub fn place(&mut self, bytes: &[u8]) -> Option<Range<usize>> {
        let base = SPACE.get_or_init(Space::new).as_ref()?.code.start();
        let size = (bytes.len() + DIVERSION).next_multiple_of(GRANULE);
        let start = match self.holes.iter().find(|&(start, end)| end - start >= size) {
            Some((&start, &end)) => {
                self.holes.remove(&start);
                self.holes.extend((start + size < end).then_some((start + size, end)));
                start
            }
            None if GRANULE + self.used + size > SIZE => return None,
            None => {
                self.used += size;
                base + GRANULE + self.used - size
            }
        };
        // SAFETY: the range is within the space, and nothing else has it.
        unsafe { std::ptr::with_exposed_provenance_mut::<u8>(start).copy_from(bytes.as_ptr(), bytes.len()) };
        Some(start..start + size)
    }

    /// Makes [`code_at`] find `code`, which lies where [`Allocator::place`] put it.
    pub fn publish(&mut self, code: &MachineCode) {
        let owners = code.memory.clone().step_by(GRANULE).filter_map(|address| SPACE.get()?.as_ref()?.owner(address));
        owners.for_each(|owner| owner.store(std::ptr::from_ref(code).cast_mut(), Release));
    }

    pub fn free(&mut self, Range { start, end }: Range<usize>) {
        let end = self.holes.remove(&end).unwrap_or(end);
        let before = self.holes.range(..start).next_back().filter(|&(_, &end)| end == start);
        self.holes.insert(before.map_or(start, |(&start, _)| start), end);
    }
}
