//! `[[suppress]]`: findings that a team accepts, and why.

use serde::Deserialize;
use toml::Spanned;

use crate::{Document, Error};

/// Accepts the findings that meet all its conditions. In each, `*` stands for any text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    /// Why they are acceptable.
    pub reason: String,
    /// The finding's id.
    pub id: Option<String>,
    /// The error's class, with or without its package.
    pub error: Option<String>,
    /// The error's message.
    pub message: Option<String>,
    /// The class that holds a site.
    pub class: Option<String>,
    /// The jar or folder that holds a site.
    pub jar: Option<String>,
    /// Where it is written, as `file:line`.
    #[serde(skip)]
    pub place: String,
}

impl Suppression {
    pub(crate) fn checked(table: Spanned<Self>, document: &Document) -> Result<Self, Error> {
        let (at, rule) = (table.span().start, table.into_inner());
        if rule.reason.trim().is_empty() {
            return Err(document.error(at, "a suppression needs a `reason`"));
        }
        if [&rule.id, &rule.error, &rule.message, &rule.class, &rule.jar].iter().all(|condition| condition.is_none()) {
            return Err(document.error(at, "a suppression needs one of `id`, `error`, `message`, `class` and `jar`"));
        }
        Ok(Self { place: document.place(at), ..rule })
    }
}
