//! Loading and defining classes: the VM's answers to the linker (JVMS 5.3.1, 5.3.2).

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tenon_classfile::{ClassFile, Rules, package_of};
use tenon_heap::{Owner, Strength};
use tenon_link::{
    Cause, Class, Definition, Event, Fault, Hidden, Host, LinkError, Linking, Loader, LoaderKind, Module,
};

use crate::observe::record::{self, Step};
use crate::{ClassRef, Handle, Result, RuntimeClass, RuntimeLoader, Thread, vm};

/// A class file to define, and what comes with it.
#[derive(Default)]
pub struct ClassSource<'a> {
    /// The file.
    pub bytes: Cow<'static, [u8]>,
    /// In place of `bytes`: a file that has passed this loader's format checks under this name.
    pub checked: Option<Box<ClassFile>>,
    /// The internal name that the class must have, if one was given.
    pub name: Option<&'a [u8]>,
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Handle>,
    /// Where it came from, for the log.
    pub source: Option<&'a str>,
    /// Set for a hidden class.
    pub hidden: Option<HiddenClass>,
    /// Whether the VM wrote it, so that it is not verified.
    pub trusted: bool,
}

/// A class that is about to be defined, as an agent is told of it.
pub struct Loading<'a> {
    /// Its defining loader.
    pub loader: &'a RuntimeLoader,
    /// Its module.
    pub module: &'a Arc<Module>,
    /// Its internal name.
    pub name: &'a [u8],
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Handle>,
}

/// The options of a hidden class.
#[derive(Clone, Copy, Default)]
pub struct HiddenClass {
    /// The host of the nest that it joins.
    pub nest_host: Option<ClassRef>,
    /// Whether it stays as long as its loader does.
    pub strong: bool,
    /// What `MethodHandles.classData` gives.
    pub class_data: Option<Handle>,
}

/// Marks the definition that [`Birth`] describes, among those that it sets off.
const REQUESTED: u64 = 1;
/// Roughly how much memory a class takes for each byte of its file, and besides.
const METADATA: (usize, usize) = (3, 2048);

/// What the class being defined gets, beyond its file.
#[derive(Clone, Copy, Default)]
struct Birth {
    own_owner: Option<Owner>,
    objects: [Option<Handle>; 2],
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

/// The name in a class file; empty if the file is broken, which defining it will report.
fn declared_name(bytes: &[u8]) -> Vec<u8> {
    ClassFile::parse(bytes.to_vec(), None, Rules::STRUCTURE).map(|file| file.name().to_vec()).unwrap_or_default()
}

/// Defines a class, and tells the trace and the log.
fn traced_define(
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
                let is = |name: &[u8]| exception.class().lineage().any(|class| class.name() == name);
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
    fn linking_for<T>(&mut self, birth: Birth, operation: impl FnOnce(Linking<'_>) -> T) -> T {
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

    /// Defines a class, and gives its `Class` object.
    pub fn define_class(&mut self, loader: &RuntimeLoader, source: ClassSource<'_>) -> Result<Handle> {
        let own_owner = source.hidden.filter(|hidden| !hidden.strong).map(|_| vm().heap.new_owner());
        if own_owner.is_some() || loader.kind() == LoaderKind::User {
            vm().heap.note_metadata(
                METADATA.0 * source.checked.as_ref().map_or(source.bytes.len(), |file| file.bytes().len()) + METADATA.1,
            );
        }
        // Until the class has a `Class` object, nothing else keeps its owner alive.
        self.new_owners.extend(own_owner);
        let mirror = self.escape(|t| t.define_owned(loader, source, own_owner));
        self.new_owners.truncate(self.new_owners.len() - usize::from(own_owner.is_some()));
        mirror
    }

    fn define_owned(
        &mut self,
        loader: &RuntimeLoader,
        source: ClassSource<'_>,
        own_owner: Option<Owner>,
    ) -> Result<Handle> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let ClassSource { mut bytes, mut checked, name, protection_domain, source, hidden, trusted } = source;
        if hidden.is_none() && vm().natives.transforms() {
            bytes = checked.take().map_or(bytes, |file| file.into_bytes().into());
            let name = name.map_or_else(|| declared_name(&bytes), <[u8]>::to_vec);
            let module = &loader.module_of_package(package_of(&name));
            vm().natives.transform(self, &Loading { loader, module, name: &name, protection_domain }, bytes.to_mut());
        }
        let nest_host = hidden.and_then(|hidden| hidden.nest_host);
        if let Some(owner) = own_owner {
            for needed in
                [loader.object(self), nest_host.map(|host| self.mirror(host)).transpose()?].into_iter().flatten()
            {
                vm().heap.add_root(needed.raw(), Strength::Owned(owner));
            }
        }
        let birth = Birth { own_owner, objects: [protection_domain, hidden.and_then(|hidden| hidden.class_data)] };
        let hidden = hidden.map(|_| {
            let mut name = name.map_or_else(|| declared_name(&bytes), <[u8]>::to_vec);
            name.extend(format!("+0x{:016x}", SERIAL.fetch_add(1, Relaxed) << 10).bytes());
            Hidden { name, nest_host: nest_host.map(|host| (**host).clone()) }
        });
        let in_base = |name: &&[u8]| vm().jdk.image().module_of_package(package_of(name)) == Some("java.base");
        let module =
            name.filter(|_| loader.kind() == LoaderKind::Bootstrap).filter(in_base).map(|_| vm().java_base.clone());
        let definition =
            Definition { bytes, checked, name, module, hidden, trusted, origin: REQUESTED, ..Definition::default() };
        let source = source.unwrap_or("__JVM_DefineClass__");
        let defined =
            self.linking_for(birth, |linking| traced_define(linking, loader, definition, Cause::Request, source));
        let class = RuntimeClass::of(&*defined.map_err(|error| self.throw_link_error(&error))?);
        self.mirror(class)
    }
}
