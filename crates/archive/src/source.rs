//! One place that classes come from: a jar, a part of a jar, a folder or a single file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs, io};

use crate::Modified;
use crate::class_path::class_name_of;
use crate::error::{Error, Result, changed, malformed};
use crate::folder;
use crate::listing::{EntryId, Item, Listing, VersionedEntry};
use crate::manifest::{MANIFEST_NAME, Manifest};
use crate::signature::{Signatures, Signing};
use crate::zip::Zip;

/// Jars may lie this deep in other jars.
const MAX_NESTING: usize = 8;

enum Contents {
    Jar { zip: Arc<Zip>, prefix: Vec<u8>, listing: Listing, depth: usize },
    Folder(OnceLock<(Listing, Option<Error>)>),
    Single(Listing),
}

/// Files by name. Names are as in a jar, such as `a/b/C.class`.
pub struct Source {
    path: PathBuf,
    label: String,
    location: String,
    release: u16,
    contents: Contents,
    /// Of a folder.
    pub(crate) extent: folder::Extent,
    manifest: Option<Manifest>,
    signatures: OnceLock<Result<Signatures>>,
}

impl Source {
    /// Opens a folder or a jar. A multi-release jar shows what Java `release` sees in it.
    ///
    /// A jar with a malformed manifest is an error, since the JDK loads no packaged class from it.
    pub fn open(path: impl AsRef<Path>, release: u16) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            let mut source = Self::on_disk(path, release, Contents::Folder(OnceLock::new()));
            // The JDK ignores a folder's manifest, so a malformed one does no harm.
            source.manifest = source.read_manifest(MANIFEST_NAME).ok().flatten();
            return Ok(source);
        }
        let contents = Zip::open(path).map(|zip| Contents::jar(Arc::new(zip), Vec::new(), 0));
        let contents = contents.map_err(|cause| Error::new(path.display(), cause))?;
        Self::on_disk(path, release, contents).with_manifest()
    }

    /// A source whose only entry is the file at `path`, under `entry_name`.
    pub fn single(path: impl AsRef<Path>, entry_name: &[u8]) -> Result<Self> {
        let path = path.as_ref();
        folder::regular_file(path).map_err(|cause| Error::new(path.display(), cause))?;
        Ok(Self::on_disk(path, 0, Contents::Single(Listing::of_names([entry_name]))))
    }

    /// A folder that lists only these files, so that it is never walked.
    pub fn listed<'a>(folder: impl AsRef<Path>, names: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::on_disk(folder.as_ref(), 0, Contents::Folder((Listing::of_names(names), None).into()))
    }

    fn on_disk(path: &Path, release: u16, contents: Contents) -> Self {
        let location = path.display().to_string();
        let label = path.file_name().map_or_else(|| location.clone(), |name| name.display().to_string());
        Self {
            path: path.to_owned(),
            label,
            location,
            release,
            contents,
            extent: folder::Extent::Whole,
            manifest: None,
            signatures: OnceLock::new(),
        }
    }

    /// Opens the jar that is the entry `entry_name` of this source.
    pub fn nested(&self, entry_name: &[u8]) -> Result<Self> {
        let Contents::Jar { zip, listing, depth, .. } = &self.contents else {
            return Self::open(self.file_below(entry_name)?, self.release);
        };
        let id = listing.find(entry_name).ok_or_else(|| self.no_such_entry(entry_name))?;
        let contents = if *depth < MAX_NESTING {
            zip.nested(listing.record(id)).map(|zip| Contents::jar(Arc::new(zip), Vec::new(), depth + 1))
        } else {
            Err(malformed(format!("jars are nested more than {MAX_NESTING} deep")))
        };
        let contents = contents.map_err(|cause| self.error(entry_name, cause))?;
        let name = String::from_utf8_lossy(entry_name);
        self.part(name.rsplit('/').next().unwrap_or_default().to_owned(), &name, contents)
    }

    /// The files below `prefix`, such as `BOOT-INF/classes/`, named without it. There may be none.
    pub fn under(&self, prefix: &[u8]) -> Result<Self> {
        let folder = prefix.strip_suffix(b"/").unwrap_or(prefix);
        let Contents::Jar { zip, prefix: outer, depth, .. } = &self.contents else {
            let path = self.file_below(folder)?;
            if path.is_dir() {
                return Self::open(path, self.release);
            }
            return Ok(Self::listed(&path, []));
        };
        let contents = Contents::jar(Arc::clone(zip), [outer, folder, b"/"].concat(), *depth);
        let name = String::from_utf8_lossy(folder);
        self.part(format!("{}!/{name}", self.label), &name, contents)
    }

    /// The same source, listing only the files whose names `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(&[u8]) -> bool) -> Result<Self> {
        let listing = self.listing().filtered(keep);
        let contents = match &self.contents {
            Contents::Jar { zip, prefix, depth, .. } => {
                Contents::Jar { zip: Arc::clone(zip), prefix: prefix.clone(), listing, depth: *depth }
            }
            Contents::Folder(_) => Contents::Folder((listing, self.entry_count().err()).into()),
            Contents::Single(_) => Contents::Single(listing),
        };
        self.derived(self.label.clone(), self.location.clone(), contents)
    }

    fn part(&self, label: String, name: &str, contents: Contents) -> Result<Self> {
        self.derived(label, format!("{}!/{name}", self.location), contents)
    }

    fn derived(&self, label: String, location: String, contents: Contents) -> Result<Self> {
        Self {
            path: self.path.clone(),
            label,
            location,
            release: self.release,
            contents,
            extent: self.extent,
            manifest: None,
            signatures: OnceLock::new(),
        }
        .with_manifest()
    }

    fn with_manifest(mut self) -> Result<Self> {
        let name = self.entries().map(|(_, name)| name).filter(|name| name.eq_ignore_ascii_case(MANIFEST_NAME)).last();
        self.manifest = name.map_or(Ok(None), |name| self.read_manifest(name))?;
        if let (true, Contents::Jar { listing, .. }) = (self.is_multi_release(), &mut self.contents) {
            listing.select_release(self.release);
        }
        Ok(self)
    }

    fn read_manifest(&self, name: &[u8]) -> Result<Option<Manifest>> {
        let mut bytes = Vec::new();
        if !self.read_named(name, &mut bytes)? {
            return Ok(None);
        }
        Manifest::parse(&bytes).map(Some).map_err(|fault| self.error(name, malformed(fault.to_string())))
    }

    /// The file or folder on disk. For a part of a jar, that is the outermost jar.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A short name, such as `lib-1.2.jar`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The full name, such as `dir/app.jar!/BOOT-INF/lib/lib-1.2.jar`.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// The Java release that it was opened for.
    pub fn release(&self) -> u16 {
        self.release
    }

    /// Whether this is a jar or a part of one.
    pub fn is_jar(&self) -> bool {
        matches!(self.contents, Contents::Jar { .. })
    }

    /// Whether this is a jar whose manifest says `Multi-Release: true`.
    pub fn is_multi_release(&self) -> bool {
        self.is_jar() && self.manifest.as_ref().is_some_and(|manifest| manifest.main().is_true("Multi-Release"))
    }

    /// `META-INF/MANIFEST.MF`, if there is one.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// Whether this is a jar whose manifest seals a package, which is named as in `a/b`.
    pub fn seals(&self, package: &[u8]) -> bool {
        let Some(manifest) = self.manifest().filter(|_| self.is_jar() && !package.is_empty()) else { return false };
        let own = manifest.section(&format!("{}/", String::from_utf8_lossy(package)));
        own.filter(|section| section.get("Sealed").is_some()).unwrap_or(manifest.main()).is_true("Sealed")
    }

    /// Whether the JDK checks signatures in this source. If not, [`Self::signing`] accepts every entry as unsigned.
    pub fn is_signed(&self) -> Result<bool> {
        Ok(self.signatures()?.any())
    }

    /// What the JDK's class loaders make of a file's signatures. A signed file is read and hashed for this.
    pub fn signing(&self, id: EntryId) -> Result<Signing> {
        self.signatures()?.judge(self, id)
    }

    fn signatures(&self) -> Result<&Signatures> {
        self.signatures.get_or_init(|| Signatures::read(self)).as_ref().map_err(Error::clone)
    }

    /// The name of every stored file, repeats included.
    pub(crate) fn stored_names(&self) -> impl Iterator<Item = &[u8]> {
        self.listing().stored_names()
    }

    fn listing(&self) -> &Listing {
        match &self.contents {
            Contents::Jar { listing, .. } | Contents::Single(listing) => listing,
            Contents::Folder(walked) => &walked.get_or_init(|| folder::walk(&self.path, self.extent)).0,
        }
    }

    /// The number of files. Fails if a part of a folder cannot be listed, which [`Self::entries`] leaves out silently.
    pub fn entry_count(&self) -> Result<usize> {
        let count = self.listing().len();
        match &self.contents {
            Contents::Folder(walked) if let Some((_, Some(fault))) = walked.get() => Err(fault.clone()),
            _ => Ok(count),
        }
    }

    /// The files, in archive order, each name once. A selected versioned file stands under its base name.
    pub fn entries(&self) -> impl Iterator<Item = (EntryId, &[u8])> {
        self.listing().entries()
    }

    /// Whether any of its files is a class, as a [`crate::ClassPath`] counts them.
    pub fn has_classes(&self) -> bool {
        self.entries().any(|(_, name)| class_name_of(name).is_some())
    }

    /// The files under `META-INF/versions/` that stand in for nothing: they are too new, superseded, or the jar is
    /// not multi-release.
    pub fn unselected_versions(&self) -> impl Iterator<Item = VersionedEntry<'_>> {
        self.listing().unselected_versions()
    }

    /// The file of that name. A folder is walked for this, once; [`Self::read_named`] avoids that.
    pub fn find(&self, name: &[u8]) -> Option<EntryId> {
        self.listing().find(name)
    }

    /// The name under which a file is found.
    pub fn name(&self, id: EntryId) -> &[u8] {
        self.listing().name(id)
    }

    /// The name under which a file is stored, which differs from [`Self::name`] for a selected versioned file.
    pub fn real_name(&self, id: EntryId) -> &[u8] {
        self.listing().real_name(id)
    }

    /// Whether a file is a selected versioned one that has no counterpart outside `META-INF/versions/`.
    pub fn is_only_versioned(&self, id: EntryId) -> bool {
        self.listing().is_only_versioned(id)
    }

    /// Replaces the contents of `out` by the file's, up to [`crate::MAX_ENTRY_SIZE`].
    ///
    /// A file gives the same bytes each time, or an error. A buffer that is reused without being cleared is the cheapest.
    pub fn read(&self, id: EntryId, out: &mut Vec<u8>) -> Result<()> {
        match &self.contents {
            Contents::Jar { zip, listing, .. } => {
                zip.read(listing.record(id), out).map_err(|cause| self.error(listing.real_name(id), cause))
            }
            _ => folder::read_file(&self.file_of(id)?, out),
        }?;
        if self.listing().is_as_before(id, out) { Ok(()) } else { Err(self.error(self.real_name(id), changed())) }
    }

    /// Reads the file of that name and tells whether there is one, without walking a folder.
    pub fn read_named(&self, name: &[u8], out: &mut Vec<u8>) -> Result<bool> {
        let outcome = match self.contents {
            Contents::Folder(_) => folder::resolve(&self.path, name)
                .filter(|path| path.is_file())
                .map(|path| folder::read_file(&path, out)),
            _ => self.find(name).map(|id| self.read(id, out)),
        };
        Ok(outcome.transpose()?.is_some())
    }

    /// A file's size once inflated, as far as that is known without reading it; else zero.
    pub fn size(&self, id: EntryId) -> u64 {
        match &self.contents {
            Contents::Jar { zip, listing, .. } => zip.record(listing.record(id)).map_or(0, |record| record.size),
            _ => self.file_of(id).ok().and_then(|path| fs::metadata(path).ok()).map_or(0, |metadata| metadata.len()),
        }
    }

    /// Whether a file is in a jar, and deflated there.
    pub fn is_compressed(&self, id: EntryId) -> bool {
        let Contents::Jar { zip, listing, .. } = &self.contents else { return false };
        zip.record(listing.record(id)).is_ok_and(|record| record.deflated)
    }

    /// The CRC-32 that a jar states for a file.
    pub fn crc(&self, id: EntryId) -> Option<u32> {
        let Contents::Jar { zip, listing, .. } = &self.contents else { return None };
        zip.record(listing.record(id)).ok().map(|record| record.crc)
    }

    /// When a jar says that a file was last changed.
    pub fn modified(&self, id: EntryId) -> Option<Modified> {
        let Contents::Jar { zip, listing, .. } = &self.contents else { return None };
        zip.record(listing.record(id)).ok().map(|record| record.modified(zip.directory()))
    }

    fn file_of(&self, id: EntryId) -> Result<PathBuf> {
        match self.contents {
            Contents::Single(_) => Ok(self.path.clone()),
            _ => self.file_below(self.name(id)),
        }
    }

    fn file_below(&self, name: &[u8]) -> Result<PathBuf> {
        folder::resolve(&self.path, name).ok_or_else(|| self.no_such_entry(name))
    }

    fn no_such_entry(&self, name: &[u8]) -> Error {
        self.error(name, io::Error::new(io::ErrorKind::NotFound, "no such entry"))
    }

    pub(crate) fn error(&self, entry_name: &[u8], cause: io::Error) -> Error {
        Error::new(&self.location, cause).in_entry(entry_name)
    }
}

impl Contents {
    fn jar(zip: Arc<Zip>, prefix: Vec<u8>, depth: usize) -> Self {
        let directory = zip.directory();
        let mut items = Vec::new();
        for (at, record) in zip.records() {
            let name = &directory[record.name.clone()];
            if name.starts_with(&prefix) && !name.ends_with(b"/") {
                items.push(Item::new(record.name.start + prefix.len()..record.name.end, at));
            }
        }
        let listing = Listing::new(Arc::clone(directory), items);
        Self::Jar { zip, prefix, listing, depth }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.location).finish()
    }
}
