//! The path of a `file:` URL, which has slashes and a slash before a drive, whatever the system.

use std::path::{MAIN_SEPARATOR, Path};

/// A path as a URL has it, before any escaping.
pub fn to_url_path(path: &Path) -> String {
    let text = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    if path.is_absolute() && !text.starts_with('/') { format!("/{text}") } else { text }
}

/// The file that a URL's path means, once it is unescaped.
pub fn from_url_path(text: &str) -> &Path {
    let has_drive = cfg!(windows) && text.starts_with('/') && text.get(2..3) == Some(":");
    Path::new(&text[usize::from(has_drive)..])
}
