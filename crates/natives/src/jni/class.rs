//! JNI: classes, and the registering of their native methods.

use std::sync::Arc;

use tenon_classfile::{MethodFlags, Signature, text};
use tenon_vm::{ClassSource, RuntimeLoader, RuntimeMethod};

use super::function::{Object, Text};
use super::library;

use crate::prelude::*;

/// A `JNINativeMethod`.
#[repr(C)]
pub(super) struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

functions! {
    5 => DefineClass(t, name: Text, loader: Object, bytes: *const u8, length: i32) {
        // SAFETY: C code vouches for the buffer.
        let bytes = unsafe { std::slice::from_raw_parts(bytes, length.max(0) as usize) }.to_vec();
        t.define_class(&t.loader(loader.get()), ClassSource { bytes: bytes.into(), name: name.get(), ..Default::default() })
    }
    6 => FindClass(t, name: Text) {
        let name = name.get().ok_or_else(|| t.throw_new("java/lang/NoClassDefFoundError", "No class name given"))?;
        let name = name.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(name);
        let loader = caller_loader(t)?;
        let class = t.load_class(&loader, name)?;
        t.initialize(class).and_then(|()| t.mirror(class))
    }
    10 => GetSuperclass(t, class: Object) {
        let parent = class.mirrored(t)?.class().filter(|class| !class.is_interface()).and_then(|class| class.parent());
        parent.map(|parent| t.mirror(parent)).transpose()
    }
    11 => IsAssignableFrom(t, from: Object, to: Object) { Ok(from.mirrored(t)?.is_subtype( to.mirrored(t)?)) }
    31 => GetObjectClass(t, object: Object) { object.non_null(t).and_then(|object| t.mirror(object.class())) }
    32 => IsInstanceOf(t, object: Object, class: Object) {
        class.mirrored(t).map(|class| object.get().is_none_or(|object| Type::Class(object.class()).is_subtype(class)))
    }
    233 => GetModule(t, class: Object) { class.non_null(t).map(|class| get!(t, class, module)) }
    215 => RegisterNatives(t, class: Object, methods: *const Registration, count: i32) else -1 {
        let class = class.class(t)?;
        for index in 0..count.max(0) as usize {
            // SAFETY: C code vouches for the array.
            register(t, class, unsafe { &*methods.add(index) })?;
        }
        Ok(0)
    }
    216 => UnregisterNatives(t, class: Object) else -1 {
        let natives = class.class(t)?.methods().filter(|method| method.flags().contains(MethodFlags::NATIVE));
        natives.for_each(|method| RuntimeMethod::of(&method).set_native(None));
        Ok(0)
    }
}

/// The loader of the native method that is running, or of the class whose library is being loaded.
fn caller_loader(t: &mut Thread) -> Result<Arc<RuntimeLoader>> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    let caller = t.frames().next().map(|frame| frame.method.holder);
    let object = match caller {
        Some(class) if class.name() != LIBRARIES.as_bytes() => return Ok(class.runtime_loader.clone()),
        Some(_) => {
            let class = t.call_static(LIBRARIES, "getFromClass", "()Ljava/lang/Class;", &[])?.object();
            class.and_then(|class| get!(t, class, classLoader).object())
        }
        None => {
            t.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?.object()
        }
    };
    Ok(t.loader(object))
}

fn register(t: &mut Thread, class: ClassRef, registration: &Registration) -> Result {
    let signature = Signature::new(registration.name.bytes(), registration.descriptor.bytes());
    let problem = match class.lookup_in_classes(signature).map(|method| RuntimeMethod::of(&method)) {
        Some(method) if method.flags().contains(MethodFlags::NATIVE) => {
            method.set_native((registration.function != 0).then(|| library::wrap(method, registration.function)));
            return Ok(());
        }
        Some(method) => format!("Method '{method}' is not declared as native"),
        None => format!(
            "Method '{class}.{}{}' name or signature does not match",
            text(signature.name),
            text(signature.descriptor)
        ),
    };
    Err(t.throw_new("java/lang/NoSuchMethodError", problem))
}
