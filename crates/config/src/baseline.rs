//! A baseline: the findings that an application had when a team began to check it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Document, Error};

/// The version of the format.
const VERSION: i64 = 1;

/// Findings that do not fail a check.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: i64,
    #[serde(default, rename = "finding", skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Known>,
}

/// A finding of a baseline. The id identifies it; the error and the message are for readers.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Known {
    /// The finding's id.
    pub id: String,
    /// The gravest severity at which it is accepted.
    pub severity: Accepted,
    /// The error's class.
    pub error: String,
    /// The first line of its message.
    pub message: String,
}

/// A severity that can fail a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Accepted {
    /// An error, or anything milder.
    Error,
    /// A warning. If the finding becomes an error, it counts as new.
    Warning,
}

impl Baseline {
    /// A baseline of these findings, sorted.
    pub fn new(mut findings: Vec<Known>) -> Self {
        findings.sort_by(|a, b| (&a.error, &a.message, &a.id).cmp(&(&b.error, &b.message, &b.id)));
        Self { version: VERSION, findings }
    }

    /// Its findings.
    pub fn findings(&self) -> &[Known] {
        &self.findings
    }

    /// Reads a baseline's file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Document::read(path)?.parse(VERSION)
    }

    /// Writes the file whole, or leaves what was there.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let text = toml::to_string(self).map_err(|cause| Error::in_file(path, cause))?;
        replace(path, text.as_bytes()).map_err(|cause| Error::in_file(path, format_args!("cannot write: {cause}")))
    }
}

/// Writes a draft beside the file, and renames it. A link is followed, and the file's permissions are kept.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let earlier = path.metadata().ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return Err(io::Error::other("not a regular file"));
    }
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let mut file = File::create_new(&draft)?;
    let written = file.write_all(contents).and_then(|()| file.sync_all());
    let permitted =
        written.and_then(|()| earlier.map_or(Ok(()), |earlier| file.set_permissions(earlier.permissions())));
    drop(file);
    permitted.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}
