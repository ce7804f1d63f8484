//! Finds the class files that an argument names, as `javap` does, and whole jars, folders and modules too.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use percent_encoding::percent_decode_str;
use tenon_archive::{ClassPathBuilder, Jdk, Source, from_url_path, sorted_jars};
use tenon_classfile::package_of;

use crate::located::{Located, Place};

/// The last release that sees no versioned file of a multi-release jar.
const BASE_RELEASE: u16 = 8;

/// Why there is nothing to show.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The argument names no class.
    #[error("class not found: {0}")]
    NotFound(String),
    /// The module to look in is nowhere.
    #[error("module {0} not found in the JDK or on the module path")]
    NoModule(String),
    /// The argument names a jar, a folder or a module without classes.
    #[error("{0} holds no class file")]
    Empty(String),
    /// A class file would give too much text.
    #[error("{0}: too large to show: its long constants are referred to too many times")]
    TooLarge(String),
    /// A file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] tenon_archive::Error),
}

/// Where classes are looked for by name: in the JDK, then in `modules`, then on the class path.
#[derive(Default)]
pub struct Search {
    /// The modules of the module path, each with its name.
    pub modules: Vec<(String, Arc<Source>)>,
    /// The class path; by default `CLASSPATH`, else the current folder.
    pub class_path: Option<OsString>,
    /// The one module to look in, of the JDK or of `modules`.
    pub module: Option<String>,
    /// The release for which multi-release jars are read; by default they show no versioned file.
    pub multi_release: Option<u16>,
}

/// Finds class files.
pub struct Finder {
    jdk: Jdk,
    search: Search,
    class_path: OnceLock<Vec<Arc<Source>>>,
    /// The jar of the last URL, which the next is likely to name again.
    last_jar: Mutex<Option<Arc<Source>>>,
}

impl Finder {
    /// Opens nothing until it is needed.
    pub fn new(jdk: Jdk, search: Search) -> Self {
        Self { jdk, search, class_path: OnceLock::new(), last_jar: Mutex::default() }
    }

    fn release(&self) -> u16 {
        self.search.multi_release.unwrap_or(BASE_RELEASE)
    }

    /// The files that an argument names.
    pub fn find(&self, argument: &OsStr) -> Result<Vec<Located<'_>>, Error> {
        let (path, word) = (Path::new(argument), argument.to_string_lossy());
        let found = if let Some(rest) = word.strip_prefix("jrt:/") {
            match rest.split_once('/').filter(|(_, name)| !name.is_empty()) {
                Some((module, name)) => self.in_module(module, name.as_bytes()),
                None => return whole(&word, self.module_classes(rest.trim_end_matches('/'))),
            }
        } else if let Some((jar, name)) = word.strip_prefix("jar:file:").and_then(|rest| rest.split_once("!/")) {
            self.in_jar(&url_path(jar), &percent_decode_str(name).collect::<Vec<_>>())?
        } else if let Some(rest) = word.strip_prefix("file:") {
            Some(single(&url_path(rest))?)
        } else if word.ends_with(".class") && path.is_file() {
            Some(single(path)?)
        } else {
            match if path.is_file() && path.extension().is_some() { None } else { self.by_name(&word)? } {
                None if path.exists() => return whole(&word, self.source_classes(path)?),
                found => found,
            }
        };
        let by_url = word.contains(":/");
        found.map(|located| vec![Located { by_url, ..located }]).ok_or_else(|| Error::NotFound(word.into_owned()))
    }

    /// `a.b.C.D` is tried as `a/b/C/D`, `a/b/C$D`, `a/b$C$D` and so on.
    fn by_name(&self, name: &str) -> Result<Option<Located<'_>>, Error> {
        let mut file = format!("{}.class", name.replace('.', "/")).into_bytes();
        loop {
            if let Some(found) = self.file_named(&file)? {
                return Ok(Some(found));
            }
            let Some(slash) = file.iter().rposition(|&byte| byte == b'/') else { return Ok(None) };
            file[slash] = b'$';
        }
    }

    fn file_named(&self, file: &[u8]) -> Result<Option<Located<'_>>, Error> {
        let in_source = |source: &Arc<Source>| in_source(source, file);
        let (image, mut modules) = (self.jdk.image(), self.search.modules.iter());
        if let Some(wanted) = &self.search.module {
            if image.modules().any(|module| module == wanted) {
                return Ok(self.in_module(wanted, file));
            }
            let module = modules.find(|(name, _)| name == wanted).ok_or_else(|| Error::NoModule(wanted.clone()))?;
            return Ok(in_source(&module.1));
        }
        let in_jdk = image.module_of_package(package_of(file)).and_then(|module| self.in_module(module, file));
        match in_jdk.or_else(|| modules.find_map(|(_, source)| in_source(source))) {
            None => Ok(self.class_path()?.iter().find_map(in_source)),
            found => Ok(found),
        }
    }

    fn class_path(&self) -> Result<&[Arc<Source>], Error> {
        if let Some(opened) = self.class_path.get() {
            return Ok(opened);
        }
        let value = self.search.class_path.clone().or_else(|| std::env::var_os("CLASSPATH")).unwrap_or(".".into());
        let opened = ClassPathBuilder::new(self.release()).class_path(value)?.sources()?;
        Ok(self.class_path.get_or_init(|| opened))
    }

    fn in_module(&self, module: &str, name: &[u8]) -> Option<Located<'_>> {
        let place = || Place::Image { jdk: &self.jdk, module: module.into(), name: name.into() };
        self.jdk.image().contains(module, name).then(place).map(Located::at)
    }

    fn in_jar(&self, path: &Path, name: &[u8]) -> Result<Option<Located<'_>>, Error> {
        let mut last = self.last_jar.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let jar = match last.take().filter(|jar| jar.path() == path) {
            Some(jar) => jar,
            None => Arc::new(Source::open(path, self.release())?),
        };
        *last = Some(jar.clone());
        Ok(jar.find(name).map(|entry| Located::at(Place::Entry(jar, entry))))
    }

    fn module_classes(&self, module: &str) -> Vec<Located<'_>> {
        let names = self.jdk.image().entries(module);
        names.iter().filter(|name| name.ends_with(b".class")).filter_map(|name| self.in_module(module, name)).collect()
    }

    /// The classes of a jar, or of a folder and the jars directly in it.
    fn source_classes(&self, path: &Path) -> Result<Vec<Located<'_>>, Error> {
        let jars = if path.is_dir() { sorted_jars(path)? } else { Vec::new() };
        let mut found = Vec::new();
        for path in [path.to_owned()].into_iter().chain(jars) {
            let source = Arc::new(Source::open(path, self.release())?);
            source.entry_count()?;
            let classes = source.entries().filter(|(_, name)| name.ends_with(b".class"));
            found.extend(classes.map(|(entry, _)| Located::at(Place::Entry(source.clone(), entry))));
        }
        Ok(found)
    }
}

/// A folder is not walked: by default it is the current one, which may be a whole disk.
fn in_source(source: &Arc<Source>, file: &[u8]) -> Option<Located<'static>> {
    let source = match source.is_jar() {
        true => source.clone(),
        // A file that cannot be read is found, so that the reason is given.
        false if source.read_named(file, &mut Vec::new()).unwrap_or(true) => {
            Source::listed(source.path(), [file]).into()
        }
        false => return None,
    };
    source.find(file).map(|entry| Located::at(Place::Entry(source, entry)))
}

fn whole<'a>(argument: &str, classes: Vec<Located<'a>>) -> Result<Vec<Located<'a>>, Error> {
    if classes.is_empty() { Err(Error::Empty(argument.into())) } else { Ok(classes) }
}

fn single(path: &Path) -> Result<Located<'static>, Error> {
    let source = Source::single(path, b"")?;
    let entry = source.find(b"").ok_or_else(|| Error::NotFound(path.display().to_string()))?;
    Ok(Located::at(Place::Entry(Arc::new(source), entry)))
}

fn url_path(encoded: &str) -> PathBuf {
    from_url_path(&percent_decode_str(encoded.strip_prefix("//").unwrap_or(encoded)).decode_utf8_lossy()).into()
}
