//! Files on disk: listing a folder, and reading a file whole.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, malformed, within_limit};
use crate::listing::Listing;
use crate::zip::open_file;

/// The most files and folders that one walk visits. Links can make a small tree endless in effect.
const MAX_FILES: usize = 1_000_000;

/// How far into a subfolder of [`Extent::Surroundings`] a class is looked for.
const MAX_BARREN: usize = 2_000;

/// How much of a folder is listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// It is where a jar happens to lie, which may be a home folder or the root. Subfolders that cannot be read, cannot be
    /// packages or start with no class are passed over.
    Surroundings,
}

/// Lists the files below `root`, sorted folder by folder, with the first thing that kept the list from being whole.
pub(crate) fn walk(root: &Path, extent: Extent) -> (Listing, Option<Error>) {
    let (mut names, mut fault) = (Vec::new(), None);
    let is_whole = extent == Extent::Whole;
    // What has been seen of the current subfolder of the root, until that has a class.
    let mut barren = Some(0);
    let is_wanted = |entry: &DirEntry| {
        let (name, is_folder) = (entry.file_name().as_encoded_bytes(), entry.file_type().is_dir());
        barren = match barren {
            _ if entry.depth() == 1 => Some(0),
            Some(MAX_BARREN) => return is_whole,
            seen => seen.filter(|_| !name.ends_with(b".class")).map(|seen| seen + 1),
        };
        is_whole || !(is_folder && name.contains(&b'.'))
    };
    let entries = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    for (count, found) in entries.into_iter().filter_entry(is_wanted).enumerate() {
        if count == MAX_FILES {
            let message = format!("too large: the folder holds more than {MAX_FILES} files");
            fault = Some(Error::new(root.display(), malformed(message)));
            break;
        }
        match found {
            Ok(entry) if entry.file_type().is_file() => names.extend(entry_name(root, entry.path())),
            Ok(_) => {}
            Err(_) if !is_whole => {}
            Err(error) => {
                let path = error.path().unwrap_or(root);
                // A link that leads nowhere, or back up the tree, hides no file.
                if let Some(cause) = error.io_error().filter(|_| path == root || !path.is_symlink() || path.exists()) {
                    fault.get_or_insert_with(|| {
                        Error::new(path.display(), io::Error::new(cause.kind(), cause.to_string()))
                    });
                }
            }
        }
    }
    (Listing::of_names(names.iter().map(String::as_bytes)), fault)
}

/// The name of a file as a jar would have it. Java cannot ask for a name that is not Unicode.
fn entry_name(root: &Path, file: &Path) -> Option<String> {
    let parts: Option<Vec<_>> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_str()).collect();
    Some(parts?.join("/"))
}

/// The file that `name` means below `root`, unless it would lie outside.
pub(crate) fn resolve(root: &Path, name: &[u8]) -> Option<PathBuf> {
    let relative = Path::new(str::from_utf8(name).ok()?);
    relative.components().all(|part| matches!(part, Component::Normal(_))).then(|| root.join(relative))
}

/// The `.jar` files directly in `folder`, in the order of the file system, as `folder/*` means to `java`.
pub(crate) fn jars_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let names: io::Result<Vec<_>> =
        fs::read_dir(listed).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names = names.map_err(|cause| Error::new(listed.display(), cause))?;
    names.retain(|name| [b".jar", b".JAR"].iter().any(|suffix| name.as_encoded_bytes().ends_with(*suffix)));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// The `.jar` files directly in a folder, by name.
pub fn sorted_jars(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut jars = jars_in(folder)?;
    jars.sort();
    Ok(jars)
}

/// Describes a file, refusing a pipe or a device, which could block or never end.
pub(crate) fn regular_file(path: &Path) -> io::Result<Metadata> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() { Ok(metadata) } else { Err(malformed("not a regular file")) }
}

/// Replaces the contents of `out` by the file's.
pub(crate) fn read_file(path: &Path, out: &mut Vec<u8>) -> Result<(), Error> {
    let mut read = || {
        out.resize(within_limit(regular_file(path)?.len())?, 0);
        open_file(path)?.read_exact(out)
    };
    read().map_err(|cause| Error::new(path.display(), cause))
}
