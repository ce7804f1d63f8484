//! What a build tool knows of each jar: its coordinates, what brought it, and which other versions lost.

use std::path::Path;

use serde::Deserialize;

use crate::{Document, Error};

/// The version of the format.
const VERSION: i64 = 1;

/// The origins of an application's jars.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origins {
    #[serde(rename = "version")]
    _version: i64,
    /// One for each jar.
    #[serde(default, rename = "jar")]
    pub jars: Vec<Origin>,
}

/// Why a jar is there.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// Its file's name, without the folder.
    pub file: String,
    /// `group:artifact:version`.
    pub coordinates: String,
    /// The coordinates of the dependencies that lead to it, the project's own first; none if the project names it.
    #[serde(default)]
    pub via: Vec<String>,
    /// The requests for other versions of it.
    #[serde(default)]
    pub lost: Vec<Request>,
}

/// A request for a version that the build tool did not choose.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The version.
    pub version: String,
    /// As [`Origin::via`]: the last is the one that asked.
    #[serde(default)]
    pub via: Vec<String>,
}

impl Origins {
    /// Reads the file that a build tool wrote.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Document::read(path)?.parse(VERSION)
    }
}
