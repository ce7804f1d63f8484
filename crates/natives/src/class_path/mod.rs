//! A short cut for the built-in class loaders: the VM reads a class from the class path, or from the JDK's image, without
//! the JDK's URLs and streams.
//!
//! It is taken only where the JDK's own route is known to end in the same way. The search goes through the jars and folders
//! that the loader has opened, in its order. The JDK must already have defined a class of the same package from the same
//! place, and so have defined the package, checked its seal and made the protection domain. Anything else, and any
//! failure, is left to the JDK.

mod jar;
mod place;

use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tenon_classfile::{ClassFile, package_of};
use tenon_link::{LoaderId, LoaderKind};
use tenon_vm::{ClassSource, Global, RuntimeLoader};

use self::place::{Contents, Place};
use crate::boot::SYSTEM;
use crate::prelude::*;
use crate::{boot_path, service};

const BUILTIN: &[u8] = b"jdk/internal/loader/BuiltinClassLoader";
/// The JDK defines this many classes first, so that a small program does not pay for a second index of its jars.
const WARM_UP: usize = 8;

enum File {
    Bytes(Vec<u8>),
    Checked(Box<ClassFile>),
}

/// Where the JDK has defined a class from.
struct Precedent {
    loader: LoaderId,
    /// The `URL` of the jar, the folder or the module.
    url: Global,
    source: String,
    protection_domain: Global,
}

#[derive(Default)]
struct State {
    /// By package.
    precedents: HashMap<Box<[u8]>, Vec<Arc<Precedent>>>,
    defined_by_jdk: usize,
    /// The first loaders of the class path. `None` is one that is not understood, where every search gives up.
    places: Vec<Option<Arc<Place>>>,
    /// The classes that could not be defined here. Trying each once keeps a failure deep in a hierarchy cheap.
    failed: HashSet<Box<[u8]>>,
}

/// No collection happens while this is locked.
static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

/// Whether a built-in loader with classes of its own is in this method, so many frames up.
fn is_called_by(t: &Thread, loader: &RuntimeLoader, depth: usize, name: &[u8]) -> bool {
    matches!(loader.kind(), LoaderKind::Application | LoaderKind::Platform)
        && t.frames().nth(depth).is_some_and(|it| it.method.name() == name && it.method.holder.name() == BUILTIN)
}

/// Follows fields by name. `None` if one is null, or this JDK lacks it.
fn follow(t: &Thread, object: Handle, names: &[&str]) -> Option<Handle> {
    names.iter().try_fold(object, |object, name| object.get_object(t, object.class().find_offset(name)?))
}

/// Notes a class that `ClassLoader.defineClass` has just defined.
pub(crate) fn note(t: &Thread, class: ClassRef, source: &str) -> Option<()> {
    let route: &[u8] = match class.module().name() {
        None => b"findClassOnClassPathOrNull",
        Some(module) if source.strip_prefix("jrt:/") == Some(module) && settings().patches.is_empty() => {
            b"findClassInModuleOrNull"
        }
        Some(_) => return None,
    };
    is_called_by(t, &class.runtime_loader, 4, route).then_some(())?;
    let domain = class.protection_domain(t)?;
    let url = follow(t, domain, &["codesource", "location"])?;
    let state = &mut *STATE.lock();
    state.defined_by_jdk += 1;
    let known = state.precedents.entry(class.package().into()).or_default();
    if known.iter().all(|it| it.url.handle() != url) {
        let (url, protection_domain) = (Global::new(url), Global::new(domain));
        known.push(Arc::new(Precedent { loader: class.loader().id(), url, source: source.into(), protection_domain }));
    }
    Some(())
}

/// The place at a position of the class path, if the JDK has come that far.
fn place(t: &Thread, loader: Handle, position: usize) -> Option<Arc<Place>> {
    let places = &mut STATE.lock().places;
    if position == places.len() {
        let opened = follow(t, loader, &["ucp", "loaders", "elementData"]).filter(|all| position < all.length())?;
        places.push(Place::open(t, opened.element(t, position)?).map(Arc::new));
    }
    places.get(position)?.clone()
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

/// The first place of the class path that has a class, unless the JDK would find it before it came there.
fn search(t: &mut Thread, loader: &RuntimeLoader, name: &[u8], file: &str) -> Option<(Arc<Place>, File)> {
    let mut parents = std::iter::successors(loader.parent(), |loader| loader.parent());
    let is_free = parents.all(|it| it.find(name).is_none() && it.module_of_package(package_of(name)).name().is_none());
    (is_free && boot_path::is_empty()).then_some(())?;
    let object = loader.object(t)?;
    for position in 0.. {
        let place = place(t, object, position)?;
        if let Some(file) = t.blocking(|| place.read(file)).ok()? {
            return Some((place, file));
        }
    }
    None
}

/// Loads a class that `findLoadedClass0` has not found, if the loader is about to search for it and holds its lock.
pub(crate) fn load(t: &mut Thread, loader: &RuntimeLoader, name: &[u8]) -> Option<Handle> {
    is_called_by(t, loader, 2, b"loadClassOrNull").then_some(())?;
    let precedents: Vec<_> = {
        let state = STATE.lock();
        (state.defined_by_jdk >= WARM_UP && !state.failed.contains(name)).then_some(())?;
        state.precedents.get(package_of(name))?.iter().filter(|it| it.loader == loader.id()).cloned().collect()
    };
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_$-".contains(byte);
    (!precedents.is_empty() && name.iter().all(is_plain) && !name.starts_with(b"/") && !is_watched(t)).then_some(())?;
    let file = format!("{}.class", str::from_utf8(name).ok()?);
    if let Some(module) = loader.module_of_package(package_of(name)).name() {
        let bytes = vm().jdk.image().read(module, file.as_bytes()).ok()??;
        return define(t, loader, name, &precedents[0], ClassSource { bytes, ..Default::default() });
    }
    let (place, file) = search(t, loader, name, &file)?;
    let precedent = precedents.iter().find(|it| it.url.handle() == place.url.handle())?;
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
    let (protection_domain, source) = (Some(like.protection_domain.handle()), Some(&*like.source));
    let defined = t.define_class(loader, ClassSource { name: Some(name), protection_domain, source, ..file });
    defined.map_err(|thrown| (t.catch(thrown), STATE.lock().failed.insert(name.into()))).ok()
}
