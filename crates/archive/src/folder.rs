//! Files on disk: listing a folder, and reading a file whole.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, malformed, within_limit};
use crate::listing::Listing;
use crate::zip::open_file;

/// The most files and folders that one walk visits. Links can make a small tree endless in effect.
const MAX_FILES: usize = 1_000_000;

/// Lists the files below `root`, sorted folder by folder, with the first thing that kept the list from being whole.
pub(crate) fn walk(root: &Path) -> (Listing, Option<Error>) {
    let mut names = Vec::new();
    let mut fault = None;
    for (count, found) in WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter().enumerate()
    {
        if count == MAX_FILES {
            let message = format!("too large: the folder holds more than {MAX_FILES} files");
            fault = Some(Error::new(root.display(), malformed(message)));
            break;
        }
        match found {
            Ok(entry) if entry.file_type().is_file() => names.extend(entry_name(root, entry.path())),
            Ok(_) => {}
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
