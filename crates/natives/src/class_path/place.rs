//! One jar or folder that a class loader has opened, as the VM reads it.

use std::io::ErrorKind;
use std::path::PathBuf;

use tenon_archive::Source;
use tenon_vm::Global;

use super::jar::Jar;
use super::{File, follow, number};
use crate::prelude::*;

pub(super) enum Contents {
    Folder(PathBuf),
    Jar(std::sync::Arc<Jar>),
}

/// One of the loaders of the `URLClassPath`.
pub(super) struct Place {
    pub url: Global,
    pub contents: Contents,
}

impl Place {
    /// `None` if the JDK's loader may find something other than the VM would.
    pub fn open(t: &Thread, loader: Handle) -> Option<Place> {
        let (url, contents) = match loader.class().name().strip_prefix(b"jdk/internal/loader/URLClassPath$")? {
            b"FileLoader" => {
                // Other characters depend on the platform's encoding.
                let path = Some(t.text(follow(t, loader, &["dir", "path"])?)).filter(|path| path.is_ascii())?;
                (follow(t, loader, &["base"])?, Contents::Folder(path.into()))
            }
            b"JarLoader" => (follow(t, loader, &["csu"])?, Place::open_jar(t, loader)?),
            _ => return None,
        };
        Some(Place { url: Global::weak(url), contents })
    }

    fn open_jar(t: &Thread, loader: Handle) -> Option<Contents> {
        let jar = follow(t, loader, &["jar"]).filter(|jar| jar.class().name() == b"java/util/jar/JarFile")?;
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
        Some(Contents::Jar(Jar::new(source, is_signed)))
    }

    /// A class file, if it is here. `Err` leaves the class to the JDK.
    pub fn read(&self, file: &str) -> Result<Option<File>, ()> {
        match &self.contents {
            Contents::Folder(folder) => match std::fs::read(folder.join(file)) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                outcome => outcome.map(|bytes| Some(File::Bytes(bytes))).map_err(drop),
            },
            Contents::Jar(jar) => jar.read(file.as_bytes()),
        }
    }
}
