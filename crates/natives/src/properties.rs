//! The system properties that come from the VM, and strings in the platform's encoding.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::jni::{self, abi::Call};
use crate::prelude::*;

/// `java.home`: the JDK's folder, with no link left in its path.
pub(crate) fn java_home() -> PathBuf {
    vm().jdk.home().canonicalize().unwrap_or_else(|_| vm().jdk.home().to_owned())
}

/// Names and values in turn, as `SystemProps` reads them. Of two values for one name, the later holds.
pub(crate) fn vm_properties(t: &mut Thread) -> Result<Handle> {
    let (home, settings) = (java_home(), settings());
    let (libraries, release) = (home.join("lib"), vm().release().to_string());
    let mut search = std::env::var_os("LD_LIBRARY_PATH").map_or(Vec::new(), |path| [path.as_bytes(), b":"].concat());
    search.extend(system_library_path().bytes());
    let appended = std::env::join_paths(&settings.boot_class_path).unwrap_or_default();
    let version = format!("{}+tenon-{}", vm().jdk.version(), env!("CARGO_PKG_VERSION"));
    let defaults: [(&str, &[u8]); 17] = [
        ("java.vm.specification.name", b"Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", b"Oracle Corporation"),
        ("java.vm.specification.version", release.as_bytes()),
        ("java.vm.name", b"Tenon 64-Bit VM"),
        ("java.vm.vendor", b"Tenon"),
        ("java.vm.version", version.as_bytes()),
        ("java.vm.info", if settings.interprets_only { b"interpreted mode" } else { b"mixed mode" }),
        ("java.vm.compressedOopsMode", b"Zero based"),
        ("sun.management.compiler", if settings.interprets_only { b"" } else { b"Tenon Compiler" }),
        ("jdk.debug", b"release"),
        ("java.home", home.as_os_str().as_bytes()),
        ("sun.boot.library.path", libraries.as_os_str().as_bytes()),
        ("java.library.path", &search),
        ("java.class.path", b""),
        ("jdk.boot.class.path.append", appended.as_bytes()),
        ("sun.java.launcher", b"SUN_STANDARD"),
        ("sun.nio.MaxDirectMemorySize", b"-1"),
    ];
    let defaults = defaults.into_iter().filter(|(name, value)| !value.is_empty() || *name == "java.class.path");
    let given = settings.properties.iter().flat_map(|(name, value)| [name.as_slice(), value]);
    let texts: Vec<_> = defaults.flat_map(|(name, value)| [name.as_bytes(), value]).chain(given).collect();
    t.new_object_array(vm().known().string, texts, |t, text| platform_string(t, text).map(Some))
}

/// Where native libraries are looked for by default. Debian's JDKs add the folders of its packages.
fn system_library_path() -> &'static str {
    match java_home().join("lib/jvm.cfg-default").exists() || java_home().join("lib/jvm-amd64.cfg-default").exists() {
        true => {
            "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/usr/lib/jni:/lib:/usr/lib"
        }
        false => "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib",
    }
}

/// Decodes an argument, a path or a property as the JDK's own library does.
pub(crate) fn platform_string(t: &mut Thread, bytes: &[u8]) -> Result<Handle> {
    let Some(terminated) = CString::new(bytes).ok().filter(|_| !bytes.is_ascii()) else {
        return t.new_string_modified_utf8(bytes);
    };
    let decode = jni::library::core_symbol(c"JNU_NewStringPlatform").expect("every JDK has it");
    let mut call = Call::default();
    call.integer(jni::environment().addr() as u64);
    call.integer(terminated.as_ptr().expose_provenance() as u64);
    // SAFETY: the function takes an environment and a C string, and returns a string.
    let string = unsafe { jni::invoke(t, decode, &call, b'L') }?;
    t.non_null(string.object())
}
