//! The JDK's `lib/modules`, mapped into memory.

mod compression;
mod index;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use self::index::{Index, Layout, word, words};
use crate::error::{Error, Result, malformed};
use crate::folder::regular_file;

/// The classes and resources of a JDK, by module and name.
#[derive(Debug)]
pub struct Image {
    path: PathBuf,
    map: Mmap,
    layout: Layout,
}

impl Image {
    /// Maps an image file. Only its header is read.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let mapped = map(&path).and_then(|map| Ok((Layout::parse(&map)?, map)));
        let (layout, map) = mapped.map_err(|cause| Error::new(path.display(), cause))?;
        let image = Self { path, map, layout };
        // The tree of folders is stored last, so this also notices a file that was cut short.
        if image.folder(b"packages", b"java.lang").is_none() || image.folder(b"", b"/modules").is_none() {
            return Err(Error::new(image.path.display(), malformed("truncated or damaged JDK image")));
        }
        Ok(image)
    }

    /// The image file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    fn index(&self) -> Index<'_> {
        Index { bytes: &self.map, layout: &self.layout }
    }

    /// The record of a folder in the trees `/modules` and `/packages`, which describe the image.
    fn folder(&self, tree: &[u8], name: &[u8]) -> Option<&[u8]> {
        self.index().stored(&self.index().find(tree, name)?)
    }

    /// The names of the modules.
    pub fn modules(&self) -> impl Iterator<Item = &str> {
        let children = words(self.folder(b"", b"/modules").unwrap_or_default());
        children.filter_map(|child| str::from_utf8(self.index().location(child)?.base).ok())
    }

    /// The module that has files in a package, which is named as in `java/lang`.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&str> {
        if package.contains(&b'.') {
            return None;
        }
        let dotted: Vec<u8> = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        // Pairs of words: whether the module has only subpackages there, and its name.
        let owner = self.folder(b"packages", &dotted)?.chunks_exact(8).find(|pair| word(pair, 0) == Some(0))?;
        str::from_utf8(self.index().string(word(owner, 1)?)?).ok()
    }

    /// Whether a module has a file of that name.
    pub fn contains(&self, module: &str, name: &[u8]) -> bool {
        self.index().find(module.as_bytes(), name).is_some()
    }

    /// A file of a module, such as `java/lang/Object.class`. It is borrowed unless the image is compressed.
    pub fn read(&self, module: &str, name: &[u8]) -> Result<Option<Cow<'_, [u8]>>> {
        let index = self.index();
        let Some(location) = index.find(module.as_bytes(), name) else { return Ok(None) };
        let bytes = match index.stored(&location) {
            Some(stored) if location.is_compressed() => compression::decompress(index, stored),
            Some(stored) => Ok(Cow::Borrowed(stored)),
            None => Err(malformed("truncated JDK image: the resource lies beyond the end of the file")),
        };
        let entry = || [module.as_bytes(), b"/", name].concat();
        bytes.map(Some).map_err(|cause| Error::new(self.path.display(), cause).in_entry(&entry()))
    }

    /// The names of a module's files, sorted. This scans the whole index.
    pub fn entries(&self, module: &str) -> Vec<Vec<u8>> {
        let locations = self.index().locations().filter(|location| location.module == module.as_bytes());
        let mut names: Vec<_> = locations.map(|location| location.name_parts().concat()).collect();
        names.sort_unstable();
        names
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<Mmap> {
    regular_file(path)?;
    let file = File::open(path)?;
    // SAFETY: the file must not change while it is mapped. Installers replace a JDK's image and never rewrite it in
    // place, because every running JVM maps it too.
    unsafe { Mmap::map(&file) }
}
