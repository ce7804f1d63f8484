//! Loading classes: the VM's answers to the linker (JVMS 5.3.1, 5.3.2).

use std::borrow::Cow;
use std::sync::Arc;

use tenon_classfile::package_of;
use tenon_heap::Owner;
use tenon_link::{Cause, Class, Definition, Event, Fault, Host, LinkError, Linking, Loader, LoaderKind, Module};

use crate::observe::record::{self, Step};
use crate::{ClassRef, Handle, Loading, Result, RuntimeClass, RuntimeLoader, Thread, vm};

/// Marks the definition that [`Birth`] describes, among those that it sets off.
pub(super) const REQUESTED: u64 = 1;

/// What the class being defined gets, beyond its file.
#[derive(Clone, Copy, Default)]
pub(super) struct Birth {
    pub own_owner: Option<Owner>,
    pub objects: [Option<Handle>; 2],
}

struct VmHost {
    thread: *mut Thread,
    birth: Birth,
}

/// The bytes that the VM adds to the instances of a class of the bootstrap loader.
fn injected_bytes(name: &[u8]) -> u32 {
    match name {
        b"java/lang/ClassLoader" | b"jdk/internal/vm/StackChunk" => 4,
        b"java/lang/Class" | b"java/lang/Module" | b"java/lang/invoke/ResolvedMethodName" => 8,
        b"java/lang/invoke/MemberName" => 16,
        _ => 0,
    }
}

/// Defines a class, and tells the trace and the log.
pub(super) fn traced_define(
    linking: Linking<'_>,
    loader: &Arc<Loader>,
    definition: Definition<'_>,
    cause: Cause<'_>,
    source: &str,
) -> tenon_link::Result<Arc<Class>> {
    record::begin_loading(definition.name.unwrap_or_default(), None, cause);
    let defined = linking.define(loader, definition);
    record::loaded(defined.as_deref().ok(), Some(source));
    if let Some(class) = defined.as_ref().ok().filter(|_| vm().options.log.load) {
        vm().log("class,load", format_args!("{class} source: {source}"));
    }
    defined
}

/// A class file of the bootstrap loader, with its module and source.
type BootFile = (Cow<'static, [u8]>, Arc<Module>, String);

fn find_boot_file(name: &[u8]) -> tenon_link::Result<Option<BootFile>> {
    let (vm, package) = (vm(), package_of(name));
    let module = match vm.jdk.image().module_of_package(package) {
        Some("java.base") => vm.java_base.clone(),
        _ => vm.linker.bootstrap().module_of_package(package),
    };
    if let Some((bytes, source)) = vm.natives.boot_class(module.name(), name) {
        return Ok(Some((bytes.into(), module, source)));
    }
    let Some(module_name) = module.name() else { return Ok(None) };
    let bytes = vm
        .jdk
        .image()
        .read(module_name, &[name, b".class"].concat())
        .map_err(|error| Fault::Refused(error.to_string()))?;
    Ok(bytes.map(|bytes| (bytes, module.clone(), format!("jrt:/{module_name}"))))
}

fn load_boot_class(
    t: &mut Thread,
    linking: Linking<'_>,
    name: &[u8],
    cause: Cause<'_>,
) -> tenon_link::Result<Arc<Class>> {
    let loader = &*vm().loaders.bootstrap;
    let (mut bytes, module, source) = find_boot_file(name)?.ok_or_else(|| LinkError::not_found(name, loader, None))?;
    if vm().natives.transforms() {
        let loading = Loading { loader, module: &module, name, protection_domain: None };
        t.scope(|t| vm().natives.transform(t, &loading, bytes.to_mut()));
    }
    let definition = Definition {
        bytes,
        name: Some(name),
        module: Some(module),
        injected_bytes: injected_bytes(name),
        ..Definition::default()
    };
    traced_define(linking, loader, definition, cause, &source).or_else(|error| match error.fault() {
        Fault::Duplicate { earlier, .. } => Ok(earlier.clone()),
        _ => Err(error),
    })
}

impl Host for VmHost {
    fn load(
        &self,
        linking: Linking<'_>,
        loader: &Arc<Loader>,
        name: &[u8],
        cause: Cause<'_>,
    ) -> tenon_link::Result<Arc<Class>> {
        // SAFETY: the host lives within `Thread::linking_for`, which has the thread borrowed and does not use it.
        let thread = unsafe { &mut *self.thread };
        if loader.kind() == LoaderKind::Bootstrap {
            return load_boot_class(thread, linking, name, cause);
        }
        record::begin_loading(name, Some(loader), cause);
        let loaded = thread.scope(|t| match t.call_load_class(&RuntimeLoader::of(loader), name) {
            Ok(Some(class)) => Ok((**class).clone()),
            Ok(None) => Err(LinkError::not_found(name, loader, None)),
            Err(thrown) => {
                let exception = t.catch(thrown);
                let is = |name| exception.class().extends(name);
                let thrown = Thread::carry(exception);
                Err(match is(b"java/lang/ClassNotFoundException") {
                    true => LinkError::not_found(name, loader, Some(thrown)),
                    false => Fault::Thrown { thrown, is_fatal: is(b"java/lang/VirtualMachineError") }.into(),
                })
            }
        });
        record::loaded(loaded.as_deref().ok(), None);
        loaded
    }

    fn observe(&self, event: Event<'_>) {
        match event {
            Event::Created(class) => {
                let loader = RuntimeLoader::of(class.loader());
                let birth =
                    if class.origin() == REQUESTED && !class.is_array() { self.birth } else { Birth::default() };
                let element = class.element().filter(|_| class.is_array()).map(RuntimeClass::of);
                let owner = birth.own_owner.or(element.map(|element| element.owner)).unwrap_or(loader.owner);
                if owner != loader.owner {
                    vm().loaders.add_hidden(owner, class);
                }
                RuntimeClass::create(class, loader, owner, birth.objects);
            }
            Event::Discarded(class) => RuntimeClass::destroy(class),
            Event::Verifying(class) => record::begin(Step::Verify, class),
            Event::Verified(_, outcome) => record::end(outcome.is_ok()),
        }
    }
}

impl Thread {
    pub(super) fn linking_for<T>(&mut self, birth: Birth, operation: impl FnOnce(Linking<'_>) -> T) -> T {
        operation(vm().linker.with(&VmHost { thread: self, birth }))
    }

    /// Runs an operation of the linker, which may call class loaders, and leaves any failure to the caller.
    pub fn try_linking<T>(&mut self, operation: impl FnOnce(Linking<'_>) -> T) -> T {
        self.linking_for(Birth::default(), operation)
    }

    /// Runs an operation of the linker, and throws its failure.
    pub fn linking<T>(&mut self, operation: impl FnOnce(Linking<'_>) -> tenon_link::Result<T>) -> Result<T> {
        self.try_linking(operation).map_err(|error| self.throw_link_error(&error))
    }

    fn call_load_class(&mut self, loader: &RuntimeLoader, name: &[u8]) -> Result<Option<ClassRef>> {
        let object = loader.object(self).expect("only the bootstrap loader has no object");
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let argument = self.new_string_modified_utf8(&dotted)?.into();
        let is_serial = object.get_object(self, vm().known().class_loader.offset("parallelLockMap")).is_none();
        if is_serial {
            self.monitor_enter(object);
        }
        let result = self.call_method(object, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &[argument]);
        if is_serial {
            self.monitor_exit(object)?;
        }
        Ok(result?.object().and_then(|mirror| mirror.mirrored().class()).inspect(|class| loader.depend_on(class)))
    }

    /// Loads a class or an array class through a loader, or throws `NoClassDefFoundError`.
    pub fn load_class(&mut self, loader: &RuntimeLoader, name: &[u8]) -> Result<ClassRef> {
        Ok(RuntimeClass::of(&*self.linking(|linking| linking.load(loader, name, Cause::Request))?))
    }

    /// Loads a class of the bootstrap loader.
    pub fn system_class(&mut self, name: &str) -> Result<ClassRef> {
        self.load_class(&vm().loaders.bootstrap, name.as_bytes())
    }

    /// Loads a class of the bootstrap loader if that can be done, and throws nothing.
    pub fn peek_system_class(&mut self, name: &str) -> Option<ClassRef> {
        let class = self.try_linking(|linking| linking.load(&vm().loaders.bootstrap, name.as_bytes(), Cause::Request));
        class.ok().map(|class| RuntimeClass::of(&class))
    }

    /// Loads a class as `Class.forName` does. A loader's `ClassNotFoundException` is thrown as it is; `None` means that
    /// there is no such class and nothing was thrown.
    pub fn find_class(&mut self, loader: &RuntimeLoader, name: &[u8]) -> Result<Option<ClassRef>> {
        let error = match self.try_linking(|linking| linking.load(loader, name, Cause::Request)) {
            Ok(class) => return Ok(Some(RuntimeClass::of(&class))),
            Err(error) => error,
        };
        match error.fault() {
            Fault::NotFound { thrown, .. } if error.needs().next().is_none() => match thrown.clone() {
                Some(thrown) => Err(self.throw_link_error(&Fault::Thrown { thrown, is_fatal: false }.into())),
                None => Ok(None),
            },
            _ => Err(self.throw_link_error(&error)),
        }
    }
}
