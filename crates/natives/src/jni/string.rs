//! JNI: strings.

use std::ffi::c_void;

use super::function::{IsCopy, Object, Text, copy_out};
use crate::prelude::*;

functions! {
    163 => NewString(t, units: *const u16, length: i32) {
        // SAFETY: C code vouches for the buffer, which may be null if it is empty.
        t.new_string_utf16(if length > 0 { unsafe { std::slice::from_raw_parts(units, length as usize) } } else { &[] })
    }
    167 => NewStringUTF(t, text: Text) { text.get().map(|bytes| t.new_string_modified_utf8(bytes)).transpose() }
    164 => GetStringLength(t, string: Object) { string.non_null(t).map(|it| t.string_length(it) as i32) }
    168, 235 => GetStringUTFLength(t, string: Object) { string.non_null(t).map(|it| t.modified_utf8(it).len() as i64) }
    165, 224 => GetStringChars(t, string: Object, is_copy: IsCopy) {
        let units = string.non_null(t).map(|it| t.utf16(it))?;
        copy_out(t, std::ptr::slice_from_raw_parts(units.as_ptr().cast(), 2 * units.len()), is_copy)
    }
    169 => GetStringUTFChars(t, string: Object, is_copy: IsCopy) {
        string.get().map(|it| t.modified_utf8(it)).map_or(Ok(0), |bytes| copy_out(t, &bytes[..], is_copy))
    }
    // SAFETY: the copy came from one of the functions above.
    166, 170, 225 => ReleaseStringChars(_, _string: Object, copy: *mut c_void) { Ok(unsafe { libc::free(copy) }) }
    220 => GetStringRegion(t, string: Object, start: i32, count: i32, buffer: *mut u16) {
        // SAFETY: C code vouches for the buffer.
        part(t, string, start, count).map(|units| unsafe { buffer.copy_from(units.as_ptr(), units.len()) })
    }
    221 => GetStringUTFRegion(t, string: Object, start: i32, count: i32, buffer: *mut u8) {
        let mut bytes = Thread::encode_modified_utf8(&part(t, string, start, count)?);
        bytes.extend((!buffer.is_null()).then_some(0));
        // SAFETY: C code vouches for the buffer.
        Ok(unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) })
    }
}

fn part(t: &mut Thread, string: Object, start: i32, count: i32) -> Result<Vec<u16>> {
    let units = string.non_null(t).map(|it| t.utf16(it))?;
    let range = usize::try_from(start).ok().zip(usize::try_from(count).ok()).map(|(start, count)| start..start + count);
    let part = range.and_then(|range| units.get(range));
    part.map(<[u16]>::to_vec).ok_or_else(|| t.throw_bare("java/lang/StringIndexOutOfBoundsException"))
}
