//! Finds the C function of a native method, and calls it.

use std::ffi::{CStr, CString, c_void};
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::OnceLock;

use tenon_classfile::descriptor::{Kind, MethodType};
use tenon_classfile::utf16;
use tenon_vm::Native;

use super::ENVIRONMENT;
use super::abi::Call;
use super::function::{Object, value_of};
use crate::prelude::*;

/// The handle of the JDK's `libjava`.
static CORE: OnceLock<usize> = OnceLock::new();

/// Opens a shared library.
pub(super) fn open(path: &CStr) -> std::result::Result<*mut c_void, String> {
    // SAFETY: the path is a C string, and so is the error.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
        if library.is_null() { Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into()) } else { Ok(library) }
    }
}

/// Opens one of a JDK's libraries.
pub(super) fn open_own(home: &Path, file: &str) -> std::result::Result<*mut c_void, String> {
    open(&CString::new(home.join("lib").join(file).into_os_string().into_vec()).map_err(|error| error.to_string())?)
}

/// Opens `libjava`, which the library needs before it can load any itself.
pub(crate) fn open_core(home: &Path) -> std::result::Result<(), String> {
    let library = open_own(home, "libjava.so").map_err(|cause| format!("Unable to load native library: {cause}"))?;
    CORE.get_or_init(|| library.expose_provenance());
    Ok(())
}

pub(crate) fn core_symbol(name: &CStr) -> Option<usize> {
    // SAFETY: the library is open, and the name is a C string.
    let symbol = unsafe { libc::dlsym(std::ptr::with_exposed_provenance_mut(*CORE.get()?), name.as_ptr()) };
    Some(symbol.expose_provenance()).filter(|&address| address != 0)
}

/// A part of a C function's name, as the JNI specification spells it.
fn mangle(name: &[u8]) -> String {
    utf16(name).fold(String::new(), |mut text, unit| {
        match u8::try_from(unit).unwrap_or(0) {
            b'/' => text.push('_'),
            b'_' => text.push_str("_1"),
            b';' => text.push_str("_2"),
            b'[' => text.push_str("_3"),
            byte if byte.is_ascii_alphanumeric() => text.push(byte.into()),
            _ => _ = write!(text, "_0{unit:04x}"),
        }
        text
    })
}

/// Finds a native method in the libraries of its class's loader.
pub(crate) fn bind(t: &mut Thread, method: MethodRef) -> Result<Native> {
    let short = format!("Java_{}_{}", mangle(method.holder.name()), mangle(method.name()));
    let parameters: String = MethodType(method.descriptor()).parameters().map(|it| mangle(it.0)).collect();
    let names = [short.clone(), format!("{short}__{parameters}")];
    let in_core = |name: &String| core_symbol(&CString::new(name.as_bytes()).ok()?);
    if let Some(function) = names.iter().filter(|_| method.holder.loader().parent().is_none()).find_map(in_core) {
        return Ok(wrap(method, function));
    }
    for name in &names {
        match t.scope(|t| find_in_loader(t, method, name))? {
            0 => {}
            function => return Ok(wrap(method, function as usize)),
        }
    }
    Err(t.throw_new("java/lang/UnsatisfiedLinkError", format!("'{method}'")))
}

fn find_in_loader(t: &mut Thread, method: MethodRef, name: &str) -> Result<i64> {
    let (loader, name) = (method.holder.runtime_loader.object(t).into(), t.new_string(name)?.into());
    let (parameters, arguments) = match vm().release() {
        ..24 => ("Ljava/lang/String;", vec![loader, name]),
        24.. => (
            "Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;",
            vec![loader, t.mirror(method.holder)?.into(), name, t.new_string_modified_utf8(method.name())?.into()],
        ),
    };
    let descriptor = format!("(Ljava/lang/ClassLoader;{parameters})J");
    t.call_static("java/lang/ClassLoader", "findNative", &descriptor, &arguments).map(Value::long)
}

/// The code of a native method whose C function is at this address.
pub(super) fn wrap(method: MethodRef, function: usize) -> Native {
    let kinds: Box<[Kind]> = MethodType(method.descriptor()).parameters().map(|it| it.kind()).collect();
    Native::raw(move |t, mut arguments| {
        let mut call = Call::default();
        call.integer(super::environment().expose_provenance() as u64);
        let receiver =
            if method.is_static() { Some(t.mirror(method.holder)?) } else { arguments.take(Kind::Reference).object() };
        call.integer(Object::of(receiver).bits());
        for &kind in &kinds {
            match arguments.take(kind) {
                Value::Object(object) => call.integer(Object::of(object).bits()),
                value @ (Value::Float(_) | Value::Double(_)) => call.float(value.bits()),
                value => call.integer(value.bits()),
            }
        }
        // SAFETY: whoever named or registered the function vouches that it suits the method.
        unsafe { invoke(t, function, &call, method.result) }
    })
}

/// Calls a C function that may use JNI, whose result has a descriptor that starts with `letter`.
///
/// # Safety
/// The function takes these arguments, and gives such a result.
pub(crate) unsafe fn invoke(t: &mut Thread, function: usize, call: &Call, letter: u8) -> Result<Value> {
    let frames = ENVIRONMENT.with(|it| it.frames.borrow().len());
    // SAFETY: the caller's promise.
    let ([integer, _], [float, _]) = t.blocking(|| unsafe { call.make(function) });
    ENVIRONMENT.with(|it| it.frames.borrow_mut().truncate(frames));
    if t.has_exception() {
        return Err(tenon_vm::Thrown);
    }
    Ok(value_of(letter, if matches!(letter, b'F' | b'D') { float } else { integer }))
}
