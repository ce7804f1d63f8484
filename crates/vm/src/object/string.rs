//! `java.lang.String`: making one, reading one, and the table of interned ones.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use parking_lot::Mutex;
use tenon_heap::{ARRAY_BASE, Ref, Root, Strength};

use crate::{Handle, Result, Thread, vm};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;
/// Roughly what an interned string takes outside the heap, until a major collection finds it dead.
const INTERNED_BYTES: usize = 48;

/// The interned strings, held weakly, each with the hash of its contents.
#[derive(Default)]
pub(crate) struct Interned {
    hasher: DefaultHashBuilder,
    table: Mutex<HashTable<(u64, Root)>>,
}

impl Interned {
    /// Drops the entries whose strings have been collected.
    pub fn sweep(&self) {
        self.table.lock().retain(|&mut (_, root)| {
            let dead = root.get().is_null();
            if dead {
                vm().heap.remove_root(root);
            }
            !dead
        });
    }
}

/// The coder and the bytes of a string.
///
/// # Safety
/// `string` is a current string, and does not move while the bytes are in use.
#[inline(always)]
pub(crate) unsafe fn string_contents<'a>(string: Ref) -> (u8, &'a [u8]) {
    let known = vm().known();
    // SAFETY: the caller's promise.
    unsafe {
        let value = string.get_ref(known.string_value);
        // `Unsafe` can make a string that has no array.
        let length = if value.is_null() { 0 } else { value.length() as usize };
        (string.get(known.string_coder), std::slice::from_raw_parts(value.pointer(ARRAY_BASE), length))
    }
}

impl Thread {
    fn contents(&self, string: Ref) -> (u8, &[u8]) {
        // SAFETY: callers pass a current string, and nothing moves while the thread is borrowed.
        unsafe { string_contents(string) }
    }

    fn string_of_bytes(&mut self, coder: u8, bytes: &[u8]) -> Result<Handle> {
        let known = vm().known();
        self.escape(|t| {
            let value = t.new_array(known.byte_array, bytes.len())?;
            value.elements_mut(t).copy_from_slice(bytes);
            let string = t.allocate(known.string)?;
            string.set_object(known.string_value, Some(value));
            string.set(known.string_coder, coder);
            Ok(string)
        })
    }

    /// Makes a string.
    pub fn new_string(&mut self, text: &str) -> Result<Handle> {
        match text.is_ascii() {
            true => self.string_of_bytes(LATIN1, text.as_bytes()),
            false => self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>()),
        }
    }

    /// Makes a string of UTF-16 code units.
    pub fn new_string_utf16(&mut self, units: &[u16]) -> Result<Handle> {
        match units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<u8>>>() {
            Some(bytes) => self.string_of_bytes(LATIN1, &bytes),
            None => self.string_of_bytes(UTF16, &units.iter().flat_map(|unit| unit.to_ne_bytes()).collect::<Vec<_>>()),
        }
    }

    /// Makes a string from modified UTF-8. Lone surrogates, which no Rust string can hold, are kept.
    pub fn new_string_modified_utf8(&mut self, bytes: &[u8]) -> Result<Handle> {
        match bytes.is_ascii() {
            true => self.string_of_bytes(LATIN1, bytes),
            false => self.new_string_utf16(&tenon_classfile::utf16(bytes).collect::<Vec<_>>()),
        }
    }

    /// The number of code units in a string.
    pub fn string_length(&self, string: Handle) -> usize {
        let (coder, bytes) = self.contents(string.raw());
        bytes.len() >> coder
    }

    /// The code units of a string.
    pub fn utf16(&self, string: Handle) -> Vec<u16> {
        match self.contents(string.raw()) {
            (LATIN1, bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            (_, bytes) => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        }
    }

    /// The text of a string; a lone surrogate becomes U+FFFD.
    pub fn text(&self, string: Handle) -> String {
        String::from_utf16_lossy(&self.utf16(string))
    }

    /// A string in modified UTF-8, as class files and JNI have it.
    pub fn modified_utf8(&self, string: Handle) -> Vec<u8> {
        Thread::encode_modified_utf8(&self.utf16(string))
    }

    /// Code units in modified UTF-8 (JVMS 4.4.7).
    pub fn encode_modified_utf8(units: &[u16]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(units.len());
        for &unit in units {
            let tail = |shift: u16| 0x80 | (unit >> shift) as u8 & 0x3F;
            match unit {
                1..0x80 => bytes.push(unit as u8),
                0 | 0x80..0x800 => bytes.extend([0xC0 | (unit >> 6) as u8, tail(0)]),
                _ => bytes.extend([0xE0 | (unit >> 12) as u8, tail(6), tail(0)]),
            }
        }
        bytes
    }

    /// The canonical string with these contents, as `String.intern` gives it.
    pub fn intern(&self, string: Handle) -> Handle {
        let (interned, contents) = (&vm().interned, self.contents(string.raw()));
        let hash = interned.hasher.hash_one(contents);
        let same = |&(other, root): &(u64, Root)| {
            other == hash && !root.get().is_null() && self.contents(root.get()) == contents
        };
        let mut table = interned.table.lock();
        let entry = table.entry(hash, same, |entry| entry.0);
        let root = entry
            .or_insert_with(|| {
                vm().heap.note_metadata(INTERNED_BYTES);
                (hash, vm().heap.add_root(string.raw(), Strength::Weak))
            })
            .get()
            .1;
        self.local(Handle::of_root(root))
    }

    /// The canonical string for modified UTF-8.
    pub fn intern_modified_utf8(&mut self, bytes: &[u8]) -> Result<Handle> {
        self.escape(|t| t.new_string_modified_utf8(bytes).map(|string| t.intern(string)))
    }
}
