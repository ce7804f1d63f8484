//! `[[loader]]`: a tree of class loaders.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use crate::{Document, Error};

/// The most loaders between a loader and the JDK's.
const MAX_DEPTH: usize = 100;

/// Where a loader looks first. Either way, a class that the JDK has comes from the JDK.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delegation {
    /// In its parent, as loaders do by default.
    #[default]
    ParentFirst,
    /// In its own sources, as a web application's loader does.
    ChildFirst,
}

/// The loader that another delegates to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Parent {
    /// The platform loader, which has only the JDK's classes.
    Platform,
    /// The loader of the class path and the module path.
    #[default]
    Application,
    /// An earlier loader of the list.
    Described(usize),
}

/// A class loader.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    /// What messages call it.
    pub name: String,
    /// The loader that it delegates to.
    pub parent: Parent,
    /// Its jars, folders of classes, folders of jars and `dir/*`, in search order.
    pub path: Vec<PathBuf>,
    /// Where it looks first.
    pub delegation: Delegation,
    /// The packages, such as `a.b`, for which, subpackages included, even a child-first loader asks its parent first.
    pub parent_first: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Table {
    name: Spanned<String>,
    parent: Option<Spanned<String>>,
    path: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    delegation: Delegation,
    #[serde(default)]
    parent_first: Vec<Spanned<String>>,
}

pub(crate) fn tree(tables: Vec<Table>, document: &Document) -> Result<Vec<Loader>, Error> {
    let builtin = [("platform", Parent::Platform), ("app", Parent::Application)];
    let mut known: HashMap<String, _> = builtin.into_iter().map(|(name, it)| (name.to_owned(), (it, 0))).collect();
    let mut loaders = Vec::new();
    for table in tables {
        let (at, name) = (table.name.span().start, table.name.into_inner());
        let (parent, depth) = match &table.parent {
            None => (Parent::Application, 0),
            Some(parent) => *known.get(parent.get_ref()).ok_or_else(|| {
                let cause = format!("the parent `{}` is not `app`, `platform` or a loader above", parent.get_ref());
                document.error(parent.span().start, cause)
            })?,
        };
        if depth == MAX_DEPTH {
            return Err(document.error(at, format!("loaders are nested more than {MAX_DEPTH} deep")));
        }
        if known.insert(name.clone(), (Parent::Described(loaders.len()), depth + 1)).is_some() {
            return Err(document.error(at, format!("there is a loader named `{name}` already")));
        }
        let path = table.path.iter().map(|path| existing(path, document)).collect::<Result<_, _>>()?;
        let parent_first = table.parent_first.iter().map(|name| package(name, document)).collect::<Result<_, _>>()?;
        loaders.push(Loader { name, parent, path, delegation: table.delegation, parent_first });
    }
    Ok(loaders)
}

/// Resolves a path against the file's folder. `dir/*` stays as it is, once `dir` is known to exist.
fn existing(path: &Spanned<PathBuf>, document: &Document) -> Result<PathBuf, Error> {
    let full = document.folder().join(path.get_ref());
    let probed = if full.ends_with("*") { full.with_file_name(".") } else { full.clone() };
    match probed.metadata() {
        Ok(_) => Ok(full),
        Err(cause) => Err(document.error(path.span().start, format!("{}: {cause}", full.display()))),
    }
}

fn package(name: &Spanned<String>, document: &Document) -> Result<String, Error> {
    let package = name.get_ref().trim_end_matches(['.', '*']);
    if package.is_empty() || package.contains(|c: char| c.is_whitespace() || "/*,;".contains(c)) {
        let cause = format!("`{}` is not a package name, such as `org.slf4j`", name.get_ref());
        return Err(document.error(name.span().start, cause));
    }
    Ok(package.to_owned())
}
