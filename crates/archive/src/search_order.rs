//! From a command line to sources, in the order in which `java` searches them.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use crate::class_path::ClassPath;
use crate::error::{Error, Result, malformed};
use crate::file_url::from_url_path;
use crate::folder::{Extent, jars_in, sorted_jars};
use crate::manifest::MANIFEST_NAME;
use crate::source::Source;

/// Fewer jars than this open sooner than a pool of threads starts.
const PARALLEL_FROM: usize = 8;
/// The URL schemes that the JDK has a handler for.
const PROTOCOLS: [&str; 8] = ["file", "ftp", "http", "https", "jar", "jmod", "jrt", "mailto"];

enum Element {
    Path(PathBuf),
    Open { source: Arc<Source>, is_named: bool },
}

/// The folder whose jars an element of a class path stands for, if it is `dir/*`.
fn wildcard_folder(path: &Path) -> Option<&Path> {
    path.parent().filter(|_| path.file_name() == Some(OsStr::new("*")) && !path.exists())
}

/// A class path with the jars in place of each `dir/*` that has any, as `java` puts it in `java.class.path`.
pub fn expand_wildcards(value: &OsStr) -> OsString {
    let paths = env::split_paths(value).flat_map(|path| {
        let jars = wildcard_folder(&path).and_then(|folder| jars_in(folder).ok());
        jars.filter(|jars| !jars.is_empty()).unwrap_or_else(|| vec![path])
    });
    env::join_paths(paths).unwrap_or_else(|_| value.to_owned())
}

/// Collects the elements of a [`ClassPath`], in order.
pub struct ClassPathBuilder {
    release: u16,
    elements: Vec<Element>,
}

impl ClassPathBuilder {
    /// An empty class path, whose multi-release jars will show what Java `release` sees.
    pub fn new(release: u16) -> Self {
        Self { release, elements: Vec::new() }
    }

    /// The Java release that it is for.
    pub fn release(&self) -> u16 {
        self.release
    }

    /// Appends the value of `-cp`. An empty element is the current folder, and `dir/*` is the jars in `dir`, in the
    /// order of the file system.
    pub fn class_path(mut self, value: impl AsRef<OsStr>) -> Result<Self> {
        for path in env::split_paths(&value) {
            match wildcard_folder(&path) {
                Some(folder) => self.elements.extend(jars_in(folder)?.into_iter().map(Element::Path)),
                _ if path.as_os_str().is_empty() => self.elements.push(Element::Path(".".into())),
                _ => self.elements.push(Element::Path(path)),
            }
        }
        Ok(self)
    }

    /// Appends a jar, a folder of classes, or a folder of jars, sorted by name. A folder with both gives both.
    pub fn path(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            self.elements.push(Element::Path(path.to_owned()));
            return Ok(self);
        }
        let jars = sorted_jars(path)?;
        let folder = Source::open(path, self.release)?;
        if jars.is_empty() || folder.has_classes() {
            self = self.source(folder);
        }
        self.elements.extend(jars.into_iter().map(Element::Path));
        Ok(self)
    }

    /// Appends a source that is open already. Its manifest's `Class-Path` is not followed.
    pub fn source(mut self, source: impl Into<Arc<Source>>) -> Self {
        self.elements.push(Element::Open { source: source.into(), is_named: true });
        self
    }

    /// As [`Self::source`], for a source that only serves look-ups: it is not [named](ClassPath::is_named).
    pub fn supporting(mut self, source: impl Into<Arc<Source>>) -> Self {
        self.elements.push(Element::Open { source: source.into(), is_named: false });
        self
    }

    /// Opens every element, and after each jar what its manifest's `Class-Path` names. A file counts once, where it
    /// first appears.
    pub fn open(self) -> Result<ClassPath> {
        let order = self.search_order()?;
        let (sources, named) = order.placed.into_iter().unzip();
        ClassPath::new(sources, named, order.skipped)
    }

    /// The sources of [`Self::open`] without the index of their classes, for which every folder would be walked.
    pub fn sources(self) -> Result<Vec<Arc<Source>>> {
        Ok(self.search_order()?.placed.into_iter().map(|(source, _)| source).collect())
    }

    fn search_order(self) -> Result<SearchOrder> {
        let open = |element: &Element| match element {
            Element::Open { source, .. } => Ok((Arc::clone(source), None)),
            Element::Path(path) => Ok((Arc::new(open_element(path, self.release)?), Some(real_path(path)?))),
        };
        let opened: Vec<Result<_>> = if self.elements.len() < PARALLEL_FROM {
            self.elements.iter().map(open).collect()
        } else {
            self.elements.par_iter().map(open).collect()
        };
        let opened = opened.into_iter().collect::<Result<Vec<_>>>()?;

        let mut order = SearchOrder { release: self.release, ..SearchOrder::default() };
        for (source, real) in &opened {
            if let Some(real) = real {
                order.files.entry(real.clone()).or_insert_with(|| File::new(Arc::clone(source), true));
            }
        }
        for ((source, real), element) in opened.into_iter().zip(&self.elements) {
            match real {
                Some(real) => order.visit(real),
                None => order.placed.push((source, matches!(element, Element::Open { is_named: true, .. }))),
            }
        }
        Ok(order)
    }
}

struct File {
    source: Arc<Source>,
    is_named: bool,
    is_placed: bool,
    /// The real folders from which its `Class-Path` has been followed. Links can give a jar several.
    followed_from: HashSet<PathBuf>,
}

impl File {
    fn new(source: Arc<Source>, is_named: bool) -> Self {
        Self { source, is_named, is_placed: false, followed_from: HashSet::default() }
    }
}

/// A depth-first walk over manifests.
#[derive(Default)]
struct SearchOrder {
    release: u16,
    /// By real path.
    files: HashMap<PathBuf, File>,
    seen: HashSet<Reference>,
    placed: Vec<(Arc<Source>, bool)>,
    skipped: Vec<Error>,
}

/// An entry of `Class-Path`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Reference {
    path: PathBuf,
    /// Its URL ends in a slash.
    is_folder: bool,
}

impl SearchOrder {
    /// Places a named file. The JDK resolves the links in its path, but not in a path from a manifest.
    fn visit(&mut self, real: PathBuf) {
        let mut pending = self.place(&real, &real);
        while let Some((reference, is_named)) = pending.pop() {
            if self.seen.insert(reference.clone()) {
                match self.open(&reference, is_named) {
                    Ok(real) => pending.extend(self.place(&real, &reference.path)),
                    Err(error) => self.skipped.push(error),
                }
            }
        }
    }

    fn open(&mut self, Reference { path, is_folder }: &Reference, is_named: bool) -> Result<PathBuf> {
        let real = real_path(path)?;
        if real.is_dir() != *is_folder {
            return Err(Error::new(
                path.display(),
                malformed("in Class-Path, a folder ends in a slash and a jar does not"),
            ));
        }
        if !self.files.contains_key(&real) {
            let mut source = open_element(path, self.release)?;
            if *is_folder && self.files.keys().any(|file| file.starts_with(&real)) {
                source.extent = Extent::Surroundings;
            }
            self.files.insert(real.clone(), File::new(Arc::new(source), is_named));
        }
        Ok(real)
    }

    /// Appends a file unless it has its place, and returns what its manifest names, last first, and whether that counts as named.
    fn place(&mut self, real: &Path, reached_as: &Path) -> Vec<(Reference, bool)> {
        let Some(file) = self.files.get_mut(real) else { return Vec::new() };
        if !std::mem::replace(&mut file.is_placed, true) {
            self.placed.push((Arc::clone(&file.source), file.is_named));
        }
        let mut urls = class_path_urls(&file.source).rev().peekable();
        match reached_as.parent() {
            Some(folder)
                if urls.peek().is_some() && file.followed_from.insert(real_path(folder).unwrap_or_default()) =>
            {
                let is_named = file.is_named && !file.source.has_classes();
                urls.filter_map(|url| Some((Reference::resolve(folder, url)?, is_named))).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Reference {
    /// Resolves a URL against the folder of its jar. Only local files count.
    fn resolve(folder: &Path, url: &str) -> Option<Self> {
        let url = url.split('#').next()?;
        let url = match split_scheme(url) {
            Some((scheme, rest)) => scheme.eq_ignore_ascii_case("file").then_some(rest)?,
            None => url,
        };
        let url = match url.strip_prefix("//") {
            Some(rest) => Some(rest.strip_prefix("localhost").unwrap_or(rest)).filter(|it| it.starts_with('/'))?,
            None => url,
        };
        let decoded = percent_decode_str(url).decode_utf8().ok().filter(|it| !it.is_empty())?;
        let mut path = PathBuf::new();
        for part in folder.join(from_url_path(&decoded)).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                _ => path.push(part),
            }
        }
        Some(Self { path, is_folder: matches!(url.rsplit('/').next(), Some("" | "." | "..")) })
    }
}

fn real_path(path: &Path) -> Result<PathBuf> {
    fs::canonicalize(path).map_err(|cause| Error::new(path.display(), cause))
}

/// Opens a jar or a folder, unless `java` would drop it for a `Class-Path` that is no list of URLs.
fn open_element(path: &Path, release: u16) -> Result<Source> {
    let source = Source::open(path, release)?;
    let is_known = |(scheme, _): (&str, _)| PROTOCOLS.iter().any(|known| known.eq_ignore_ascii_case(scheme));
    if let Some(url) = class_path_urls(&source).find(|url| !split_scheme(url).is_none_or(is_known)) {
        let message = format!("Java ignores this jar: {url:?} in its Class-Path is a URL with an unknown protocol");
        return Err(source.error(MANIFEST_NAME, malformed(message)));
    }
    Ok(source)
}

fn class_path_urls(source: &Source) -> impl DoubleEndedIterator<Item = &str> {
    let manifest = source.manifest().filter(|_| source.is_jar());
    manifest.and_then(|it| it.get("Class-Path")).unwrap_or_default().split_ascii_whitespace()
}

fn split_scheme(url: &str) -> Option<(&str, &str)> {
    let is_allowed = |c: char| c.is_alphanumeric() || "+-.".contains(c);
    url.split_once(':').filter(|(scheme, _)| scheme.starts_with(char::is_alphabetic) && scheme.chars().all(is_allowed))
}
