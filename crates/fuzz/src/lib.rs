//! Fuzz targets. Each takes any bytes, and panics if Tenon does or if its answers contradict each other.
#![forbid(unsafe_code)]

mod application;
mod archive;
mod class;

use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;

/// Feeds one input to a part of Tenon.
pub type Target = fn(&[u8]);

/// The target of a name.
pub fn target(name: &str) -> Option<Target> {
    Some(match name {
        "application" => application::analyze,
        "dump" => class::dump,
        "image" => archive::image,
        "jar" => archive::jar,
        "text" => archive::text,
        "verify" => class::verify,
        _ => return None,
    })
}

/// Puts an input where code that takes a path can read it.
fn save(name: &str, data: &[u8]) -> PathBuf {
    static SCRATCH: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    let path = SCRATCH.path().join(name);
    std::fs::write(&path, data).unwrap();
    path
}
