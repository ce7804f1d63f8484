//! A short cut for the built-in class loaders and `URLClassLoader`: the VM reads a class from the class path, or from the
//! JDK's image, without the JDK's URLs and streams.
//!
//! It is taken only where the JDK's own route is known to end in the same way. The search goes through the jars and folders
//! that the loader has opened, in its order. The JDK must already have defined a class of the same package from the same
//! place, and so have defined the package, checked its seal and made the protection domain. Anything else, and any
//! failure, is left to the JDK.

mod jar;
mod place;
mod state;

use std::sync::{Arc, LazyLock, OnceLock};

use tenon_classfile::{ClassFile, package_of};
use tenon_link::LoaderKind;
use tenon_vm::{ClassSource, Global, RuntimeLoader};

use self::place::{Contents, Place};
use self::state::Precedent;
use crate::boot::SYSTEM;
use crate::lang::caller::runs;
use crate::prelude::*;
use crate::{boot_path, service};

const BUILTIN: &[u8] = b"jdk/internal/loader/BuiltinClassLoader";
/// The JDK defines this many classes of a loader first, so that a small program does not pay for a second index of its jars.
const WARM_UP: usize = 8;
/// The members by which a subclass of `URLClassLoader` could take part in the JDK's route, or hide it.
const ROUTE: [&[u8]; 5] = [b"loadClass", b"findClass", b"getClassLoadingLock", b"definePackage", b"ucp"];

enum File {
    Bytes(Vec<u8>),
    Checked(Box<ClassFile>),
}

fn is_called_by(t: &Thread, depth: usize, class: &[u8], name: &[u8]) -> bool {
    t.frames().nth(depth).is_some_and(|it| runs(&it, class, name))
}

/// Follows fields by name. `None` if one is null, or this JDK lacks it.
fn follow(t: &Thread, object: Handle, names: &[&str]) -> Option<Handle> {
    names.iter().try_fold(object, |object, name| object.get_object(t, object.class().find_offset(name)?))
}

fn number(t: &Thread, object: Handle, name: &str) -> Option<i32> {
    object.class().find_field(name).map(|_| object.field(t, name).int())
}

/// Whether a `URLClassLoader` and its parents run only the JDK's code.
fn is_plain_loader(t: &Thread, loader: &RuntimeLoader) -> bool {
    let leaves_route = |class: &Arc<tenon_link::Class>| {
        class.loader().kind() == LoaderKind::Bootstrap
            || !class.methods().any(|it| ROUTE.contains(&it.name()))
                && !class.fields().any(|it| ROUTE.contains(&it.name()))
    };
    loader.parent().is_some_and(|parent| parent.kind() != LoaderKind::User)
        && loader.object(t).is_some_and(|object| object.class().lineage().all(leaves_route))
}

/// Notes a class that `ClassLoader.defineClass` has just defined.
pub(crate) fn note(t: &Thread, class: ClassRef, source: &str) -> Option<()> {
    let loader = &class.runtime_loader;
    let is_precedent = match (loader.kind(), class.module().name()) {
        (LoaderKind::User, None) => {
            is_called_by(t, 3, b"java/net/URLClassLoader", b"defineClass") && is_plain_loader(t, loader)
        }
        (LoaderKind::Application, None) => is_called_by(t, 4, BUILTIN, b"findClassOnClassPathOrNull"),
        (LoaderKind::Application | LoaderKind::Platform, module @ Some(_)) => {
            let is_original = source.strip_prefix("jrt:/") == module && settings().patches.is_empty();
            is_original && is_called_by(t, 4, BUILTIN, b"findClassInModuleOrNull")
        }
        _ => false,
    };
    let domain = class.protection_domain(t).filter(|_| is_precedent)?;
    let url = follow(t, domain, &["codesource", "location"])?;
    state::change(t, loader, |state| {
        state.defined_by_jdk += 1;
        let known = state.precedents.entry(class.package().into()).or_default();
        known.iter().all(|it| it.url.get(t) != Some(url)).then(|| {
            let (url, protection_domain) = (Global::weak(url), Global::weak(domain));
            known.push(Arc::new(Precedent { url, source: source.into(), protection_domain }));
        })
    })
}

/// Whether an agent or a security manager may take part in the JDK's route.
fn is_watched(t: &Thread) -> bool {
    static SECURITY_MANAGER: LazyLock<Option<(ClassRef, usize)>> = LazyLock::new(|| {
        let system = RuntimeClass::of(&*vm().linker.bootstrap().find(SYSTEM.as_bytes())?);
        Some((system, system.find_offset("security")?))
    });
    let manager = SECURITY_MANAGER.and_then(|(system, offset)| system.existing_mirror()?.get_object(t, offset));
    manager.is_some() || service::transform::is_wanted()
}

/// The first place of a loader's class path that has a file, or `Some(None)` if none has it.
fn search(t: &mut Thread, loader: &RuntimeLoader, file: &str) -> Option<Option<(Arc<Place>, File)>> {
    let path = follow(t, loader.object(t)?, &["ucp"]).filter(|&path| number(t, path, "closed") == Some(0))?;
    for position in 0.. {
        let Some(place) = state::place(t, loader, path, position)? else { break };
        if let Some(file) = t.blocking(|| place.read(file)).ok()? {
            return Some(Some((place, file)));
        }
    }
    Some(None)
}

/// Whether the built-in loaders that `loader` asks first are sure not to have a class.
fn parents_lack(t: &mut Thread, loader: &RuntimeLoader, name: &[u8], file: &str) -> Option<()> {
    static APPLICATION: OnceLock<Option<Arc<RuntimeLoader>>> = OnceLock::new();
    // Listing the loaders runs no Java code and does not block.
    let application =
        APPLICATION.get_or_init(|| t.loaders().into_iter().find(|it| it.kind() == LoaderKind::Application));
    let application = application.as_ref()?;
    let mut built_in = std::iter::successors(Some(&***application), |loader| loader.parent());
    let is_free = built_in.all(|it| it.find(name).is_none() && it.module_of_package(package_of(name)).name().is_none());
    (is_free && boot_path::is_empty()).then_some(())?;
    (loader.parent()?.kind() != LoaderKind::Application || search(t, application, file)?.is_none()).then_some(())
}

/// Loads a class that `findLoadedClass0` has not found, if the loader is about to search for it and holds its lock.
pub(crate) fn load(t: &mut Thread, loader: &RuntimeLoader, name: &[u8]) -> Option<Handle> {
    let precedents = state::peek(loader, |state| {
        (state.defined_by_jdk >= WARM_UP && !state.failed.contains(name)).then_some(())?;
        state.precedents.get(package_of(name)).cloned()
    })?;
    let is_searching = match loader.kind() {
        LoaderKind::User => is_called_by(t, 2, b"java/lang/ClassLoader", b"loadClass"),
        _ => is_called_by(t, 2, BUILTIN, b"loadClassOrNull"),
    };
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_$-".contains(byte);
    (is_searching && name.iter().all(is_plain) && !name.starts_with(b"/") && !is_watched(t)).then_some(())?;
    let file = format!("{}.class", str::from_utf8(name).ok()?);
    if let Some(module) = loader.module_of_package(package_of(name)).name() {
        (precedents[0].source.strip_prefix("jrt:/") == Some(module) && loader.kind() != LoaderKind::User)
            .then_some(())?;
        let bytes = vm().jdk.image().read(module, file.as_bytes()).ok()??;
        return define(t, loader, name, &precedents[0], ClassSource { bytes, ..Default::default() });
    }
    parents_lack(t, loader, name, &file)?;
    let (place, file) = search(t, loader, &file)??;
    let precedent = precedents.iter().find(|it| it.url.get(t) == place.url.get(t))?;
    let source = match file {
        File::Bytes(bytes) => ClassSource { bytes: bytes.into(), ..Default::default() },
        File::Checked(file) => ClassSource { checked: Some(file), ..Default::default() },
    };
    let mirror = define(t, loader, name, precedent, source)?;
    if let Contents::Jar(jar) = &place.contents {
        let rules = t.try_linking(|linking| linking.rules(loader, false));
        jar.read_after(mirror.mirrored().class()?.class_file.clone()?, loader, rules);
    }
    Some(mirror)
}

fn define(
    t: &mut Thread,
    loader: &RuntimeLoader,
    name: &[u8],
    like: &Precedent,
    file: ClassSource<'_>,
) -> Option<Handle> {
    let (protection_domain, source) = (Some(like.protection_domain.get(t)?), Some(&*like.source));
    let defined = t.define_class(loader, ClassSource { name: Some(name), protection_domain, source, ..file });
    defined.map_err(|thrown| (t.catch(thrown), state::change(t, loader, |it| Some(it.failed.insert(name.into()))))).ok()
}
