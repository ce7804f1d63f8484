//! Tenon's own files: `tenon.toml` ([`Config`]), a [`Baseline`], and the [`Origins`] of jars.
//!
//! Each is versioned TOML. Whatever is wrong with one is an [`Error`] that names the line.
#![forbid(unsafe_code)]

mod baseline;
mod document;
mod entry_point;
mod loader;
mod origins;
mod suppression;

use std::path::Path;

pub use baseline::{Accepted, Baseline, Known};
pub use document::{Document, Error};
pub use entry_point::EntryPoint;
pub use loader::{Delegation, Loader, Parent};
pub use origins::{Origin, Origins, Request};
use serde::Deserialize;
pub use suppression::Suppression;
use toml::Spanned;

/// The name of the file that is looked for in the current folder.
pub const FILE_NAME: &str = "tenon.toml";

/// The version of the format.
const VERSION: i64 = 1;

/// What a configuration file says. The default is that of an empty one.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The loaders, each after its parent.
    pub loaders: Vec<Loader>,
    /// The findings that are accepted.
    pub suppressions: Vec<Suppression>,
    /// The rules that name more entry points.
    pub entry_points: Vec<EntryPoint>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Tables {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    loader: Vec<loader::Table>,
    #[serde(default)]
    suppress: Vec<Spanned<Suppression>>,
    #[serde(default)]
    entry_point: Vec<EntryPoint>,
}

impl Config {
    /// Reads `explicit`, else [`FILE_NAME`] if the current folder has one.
    pub fn find(explicit: Option<&Path>) -> Result<Self, Error> {
        let usual = Some(Path::new(FILE_NAME)).filter(|path| path.symlink_metadata().is_ok());
        explicit.or(usual).map_or_else(|| Ok(Self::default()), |path| Self::parse(&Document::read(path)?))
    }

    /// Reads a document. Paths in it are relative to its folder.
    pub fn parse(document: &Document) -> Result<Self, Error> {
        let tables: Tables = document.parse(VERSION)?;
        let suppressions = tables.suppress.into_iter().map(|table| Suppression::checked(table, document));
        Ok(Self {
            loaders: loader::tree(tables.loader, document)?,
            suppressions: suppressions.collect::<Result<_, _>>()?,
            entry_points: tables.entry_point,
        })
    }
}
