//! Finds the class files that an argument names, as `javap` does, and whole jars, folders and modules too.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use chrono::{DateTime, Local, NaiveDate};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use tenon_archive::{ClassPath, ClassPathBuilder, EntryId, Jdk, Modified, Source, from_url_path, to_url_path};

/// What the path of a `java.net.URI` escapes.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// The last release that sees no versioned file of a multi-release jar.
const BASE_RELEASE: u16 = 8;

/// Why there is nothing to show.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The argument names no class.
    #[error("class not found: {0}")]
    NotFound(String),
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

/// The places in which classes are looked for by name.
pub struct Finder {
    jdk: Jdk,
    module: Option<String>,
    release: u16,
    class_path: OsString,
    opened: OnceLock<ClassPath>,
    /// The jar of the last URL, which the next is likely to name again.
    last_jar: Mutex<Option<Arc<Source>>>,
}

/// A class file that was found.
pub struct Located<'a> {
    place: Place<'a>,
    /// Whether a URL named it. For that `javap` gives the date of the whole jar, and none for the JDK's image.
    by_url: bool,
}

enum Place<'a> {
    Entry(Arc<Source>, EntryId),
    Image { jdk: &'a Jdk, module: String, name: Vec<u8> },
}

impl Finder {
    /// Looks in `module` alone, or else in the JDK and then on the class path: by default `CLASSPATH` or `.`.
    pub fn new(jdk: Jdk, class_path: Option<OsString>, module: Option<String>, multi_release: Option<u16>) -> Self {
        let class_path = class_path.or_else(|| std::env::var_os("CLASSPATH")).unwrap_or_else(|| ".".into());
        let release = multi_release.unwrap_or(BASE_RELEASE);
        Self { jdk, module, release, class_path, opened: OnceLock::new(), last_jar: Mutex::default() }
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
            let slash = file.iter().rposition(|&byte| byte == b'/');
            let home = self.module.as_deref().or_else(|| self.jdk.image().module_of_package(&file[..slash?]));
            if let Some(found) = home.and_then(|module| self.in_module(module, &file)) {
                return Ok(Some(found));
            }
            if self.module.is_none() {
                let class_path = self.class_path()?;
                if let Some((source, entry)) = class_path.resources(&file).next() {
                    return Ok(Some(Located::at(Place::Entry(class_path.sources()[source].clone(), entry))));
                }
            }
            let Some(slash) = slash else { return Ok(None) };
            file[slash] = b'$';
        }
    }

    fn class_path(&self) -> Result<&ClassPath, Error> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let opened = ClassPathBuilder::new(self.release).class_path(&self.class_path)?.open()?;
        Ok(self.opened.get_or_init(|| opened))
    }

    fn in_module(&self, module: &str, name: &[u8]) -> Option<Located<'_>> {
        let place = || Place::Image { jdk: &self.jdk, module: module.into(), name: name.into() };
        self.jdk.image().contains(module, name).then(place).map(Located::at)
    }

    fn in_jar(&self, path: &Path, name: &[u8]) -> Result<Option<Located<'_>>, Error> {
        let mut last = self.last_jar.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let jar = match last.take().filter(|jar| jar.path() == path) {
            Some(jar) => jar,
            None => Arc::new(Source::open(path, self.release)?),
        };
        *last = Some(jar.clone());
        Ok(jar.find(name).map(|entry| Located::at(Place::Entry(jar, entry))))
    }

    fn module_classes(&self, module: &str) -> Vec<Located<'_>> {
        let names = self.jdk.image().entries(module);
        names.iter().filter(|name| name.ends_with(b".class")).filter_map(|name| self.in_module(module, name)).collect()
    }

    fn source_classes(&self, path: &Path) -> Result<Vec<Located<'_>>, Error> {
        let source = Arc::new(Source::open(path, self.release)?);
        source.entry_count()?;
        let classes = source.entries().filter(|(_, name)| name.ends_with(b".class"));
        Ok(classes.map(|(entry, _)| Located::at(Place::Entry(source.clone(), entry))).collect())
    }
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

impl<'a> Located<'a> {
    fn at(place: Place<'a>) -> Self {
        Self { place, by_url: false }
    }

    pub(crate) fn read(&self) -> Result<Vec<u8>, Error> {
        match &self.place {
            Place::Entry(source, entry) => {
                let mut bytes = Vec::new();
                source.read(*entry, &mut bytes)?;
                Ok(bytes)
            }
            Place::Image { jdk, module, name } => {
                Ok(jdk.image().read(module, name)?.ok_or_else(|| Error::NotFound(self.address()))?.into_owned())
            }
        }
    }

    /// Its size, if that is known without reading it; else zero.
    pub fn size(&self) -> u64 {
        match &self.place {
            Place::Entry(source, entry) => source.size(*entry),
            Place::Image { .. } => 0,
        }
    }

    /// The file on disk that is or holds the class file.
    fn disk_path(&self) -> PathBuf {
        match &self.place {
            Place::Entry(source, entry) if !source.is_jar() && !source.name(*entry).is_empty() => {
                source.path().join(&*String::from_utf8_lossy(source.name(*entry)))
            }
            Place::Entry(source, _) => source.path().into(),
            Place::Image { jdk, .. } => jdk.image().path().into(),
        }
    }

    /// An absolute path, or a `jar:` or `jrt:` URL.
    pub fn address(&self) -> String {
        let absolute = || std::path::absolute(self.disk_path()).unwrap_or_else(|_| self.disk_path());
        match &self.place {
            Place::Entry(source, entry) if source.is_jar() => {
                let jar = to_url_path(&absolute());
                let jar = percent_encode(jar.as_bytes(), ESCAPED);
                format!("jar:file://{jar}!/{}", percent_encode(source.real_name(*entry), ESCAPED))
            }
            Place::Entry(..) => absolute().display().to_string(),
            Place::Image { module, name, .. } => format!("jrt:/{module}/{}", String::from_utf8_lossy(name)),
        }
    }

    /// The local date of the last change.
    pub(crate) fn modified(&self) -> Option<NaiveDate> {
        let time: DateTime<Local> = match &self.place {
            Place::Entry(source, entry) if source.is_jar() && !self.by_url => match source.modified(*entry)? {
                Modified::Unix(seconds) => DateTime::from_timestamp(seconds.into(), 0)?.into(),
                Modified::Date { year, month, day } => {
                    // Java counts a month or day that does not exist on from the start of the year.
                    let months = i32::from(year) * 12 + i32::from(month) - 1;
                    let first = NaiveDate::from_ymd_opt(months / 12, months as u32 % 12 + 1, 1)?;
                    return first.checked_add_signed(chrono::TimeDelta::days(i64::from(day) - 1));
                }
            },
            Place::Image { .. } if self.by_url => DateTime::UNIX_EPOCH.into(),
            _ => self.disk_path().metadata().ok()?.modified().ok()?.into(),
        };
        Some(time.date_naive())
    }
}
