//! A short cut for the application class loader: the VM reads a class from the class path without the JDK's URLs and streams.
//!
//! It is taken only where the JDK's own route is known to end in the same way. The search goes through the jars and folders
//! that the loader has opened, in its order. The JDK must already have defined a class of the same package from the same
//! place, and so have defined the package, checked its seal and made the protection domain. Anything else, and any
//! failure, is left to the JDK.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tenon_archive::Source;
use tenon_classfile::package_of;
use tenon_link::LoaderKind;
use tenon_vm::{ClassSource, Global, RuntimeLoader};

use crate::boot::SYSTEM;
use crate::prelude::*;
use crate::{boot_path, service};

const BUILTIN: &[u8] = b"jdk/internal/loader/BuiltinClassLoader";
/// The JDK defines this many classes first, so that a small program does not pay for a second index of its jars.
const WARM_UP: usize = 8;

/// Where the JDK has defined a class from.
struct Precedent {
    /// The `URL` of the jar or folder.
    url: Global,
    source: String,
    protection_domain: Global,
}

enum Contents {
    Folder(PathBuf),
    /// With whether it is signed, so that only the JDK may read its classes.
    Jar(Box<Source>, bool),
}

/// One of the loaders of the `URLClassPath`.
struct Place {
    url: Global,
    contents: Contents,
}

#[derive(Default)]
struct State {
    precedents: HashMap<Box<[u8]>, Vec<Arc<Precedent>>>,
    defined_by_jdk: usize,
    /// The first loaders. `None` is one that is not understood, where every search gives up.
    places: Vec<Option<Arc<Place>>>,
    /// The classes that could not be defined here. Trying each once keeps a failure deep in a hierarchy cheap.
    failed: HashSet<Box<[u8]>>,
}

/// No collection happens while this is locked.
static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

fn is_called_by(t: &Thread, depth: usize, name: &[u8]) -> bool {
    t.frames().nth(depth).is_some_and(|it| it.method.name() == name && it.method.holder.name() == BUILTIN)
}

/// Follows fields by name. `None` if one is null, or this JDK lacks it.
fn follow(t: &Thread, object: Handle, names: &[&str]) -> Option<Handle> {
    names.iter().try_fold(object, |object, name| object.get_object(t, object.class().find_offset(name)?))
}

fn number(t: &Thread, object: Handle, name: &str) -> Option<i32> {
    object.class().find_field(name).map(|_| object.field(t, name).int())
}

/// Notes a class that `ClassLoader.defineClass1` has just defined.
pub(super) fn note(t: &Thread, class: ClassRef, source: Option<&str>) -> Option<()> {
    (class.loader().kind() == LoaderKind::Application && is_called_by(t, 4, b"findClassOnClassPathOrNull"))
        .then_some(())?;
    let domain = class.protection_domain(t)?;
    let url = follow(t, domain, &["codesource", "location"])?;
    let state = &mut *STATE.lock();
    state.defined_by_jdk += 1;
    let known = state.precedents.entry(class.package().into()).or_default();
    if known.iter().all(|it| it.url.handle() != url) {
        let (url, protection_domain) = (Global::new(url), Global::new(domain));
        known.push(Arc::new(Precedent { url, source: source?.into(), protection_domain }));
    }
    Some(())
}

impl Place {
    fn open(t: &Thread, loader: Handle) -> Option<Place> {
        let (url, contents) = match loader.class().name().strip_prefix(b"jdk/internal/loader/URLClassPath$")? {
            b"FileLoader" => {
                // Other characters depend on the platform's encoding.
                let path = Some(t.text(follow(t, loader, &["dir", "path"])?)).filter(|path| path.is_ascii())?;
                (follow(t, loader, &["base"])?, Contents::Folder(path.into()))
            }
            b"JarLoader" => (follow(t, loader, &["csu"])?, Place::open_jar(t, loader)?),
            _ => return None,
        };
        Some(Place { url: Global::new(url), contents })
    }

    fn open_jar(t: &Thread, loader: Handle) -> Option<Contents> {
        let jar = follow(t, loader, &["jar"])?;
        // On JDK 17 an index may send the search to other jars.
        if let Some(indexed) = follow(t, loader, &["index", "jarFiles"]) {
            let only = (indexed.length() == 1).then(|| indexed.element(t, 0))??;
            (t.text(follow(t, jar, &["name"])?).rsplit('/').next()? == t.text(only)).then_some(())?;
        }
        // The JDK's own descriptor names the same file even if the jar has been replaced since.
        let zip = follow(t, jar, &["res", "zsrc"])?;
        let path = format!("/proc/self/fd/{}", number(t, follow(t, zip, &["zfile", "fd"])?, "fd")?);
        let source = Source::open(path, vm().release()).ok()?;
        let versions = (number(t, jar, "isMultiRelease")? != 0, number(t, jar, "versionFeature")?);
        (versions == (source.is_multi_release(), vm().release().into())).then_some(())?;
        let is_signed = zip.get_object(t, zip.class().find_offset("signatureMetaNames")?).is_some();
        Some(Contents::Jar(Box::new(source), is_signed))
    }

    /// The bytes of a file, if it is here. `Err` leaves the class to the JDK.
    fn read(&self, file: &str) -> Result<Option<Vec<u8>>, ()> {
        match &self.contents {
            Contents::Folder(folder) => match std::fs::read(folder.join(file)) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                outcome => outcome.map(Some).map_err(drop),
            },
            Contents::Jar(source, is_signed) => {
                let Some(entry) = source.find(file.as_bytes()) else { return Ok(None) };
                let mut bytes = Vec::new();
                if !is_signed && source.read(entry, &mut bytes).is_ok() { Ok(Some(bytes)) } else { Err(()) }
            }
        }
    }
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

/// Whether the JDK would come to the class path for this class, with nobody watching its route.
fn reaches_class_path(t: &mut Thread, loader: &RuntimeLoader, name: &[u8]) -> bool {
    static SECURITY_MANAGER: LazyLock<Option<(ClassRef, usize)>> = LazyLock::new(|| {
        let system = RuntimeClass::of(&*vm().linker.bootstrap().find(SYSTEM.as_bytes())?);
        Some((system, system.find_offset("security")?))
    });
    let is_guarded =
        SECURITY_MANAGER.and_then(|(system, offset)| system.existing_mirror()?.get_object(t, offset)).is_some();
    let mut lineage = std::iter::successors(Some(&**loader), |loader| loader.parent());
    !is_guarded
        && !service::transform::is_wanted()
        && boot_path::is_empty()
        && lineage.all(|it| it.find(name).is_none() && it.module_of_package(package_of(name)).name().is_none())
}

/// Loads a class that `findLoadedClass0` has not found, if the loader is about to search for it and holds its lock.
pub(super) fn load(t: &mut Thread, loader: &RuntimeLoader, name: &[u8]) -> Option<Handle> {
    (loader.kind() == LoaderKind::Application && is_called_by(t, 2, b"loadClassOrNull")).then_some(())?;
    let precedents = {
        let state = STATE.lock();
        (state.defined_by_jdk >= WARM_UP && !state.failed.contains(name)).then_some(())?;
        state.precedents.get(package_of(name))?.clone()
    };
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_$-".contains(byte);
    (name.iter().all(is_plain) && !name.starts_with(b"/") && reaches_class_path(t, loader, name)).then_some(())?;
    let (object, file) = (loader.object(t)?, format!("{}.class", str::from_utf8(name).ok()?));
    let mut position = 0;
    let (place, bytes) = loop {
        let place = place(t, object, position)?;
        match t.blocking(|| place.read(&file)).ok()? {
            Some(bytes) => break (place, bytes),
            None => position += 1,
        }
    };
    let precedent = precedents.iter().find(|it| it.url.handle() == place.url.handle())?;
    let (protection_domain, source) = (Some(precedent.protection_domain.handle()), Some(&*precedent.source));
    let defined = t
        .define_class(loader, ClassSource { bytes, name: Some(name), protection_domain, source, ..Default::default() });
    defined.map_err(|thrown| (t.catch(thrown), STATE.lock().failed.insert(name.into()))).ok()
}
