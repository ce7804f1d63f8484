//! `[[entry-point]]`: code that a framework calls.

use serde::Deserialize;

/// A rule that names entry points.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct EntryPoint {}
