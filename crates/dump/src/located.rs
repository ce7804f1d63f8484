//! A class file that was found: its bytes, its address and its date.

use std::path::PathBuf;
use std::sync::Arc;

use chrono::{DateTime, Local, NaiveDate};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use tenon_archive::{EntryId, Jdk, Modified, Source, to_url_path};

use crate::Error;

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

/// A class file that was found.
pub struct Located<'a> {
    pub(crate) place: Place<'a>,
    /// Whether a URL named it. For that `javap` gives the date of the whole jar, and none for the JDK's image.
    pub(crate) by_url: bool,
}

pub(crate) enum Place<'a> {
    Entry(Arc<Source>, EntryId),
    Image { jdk: &'a Jdk, module: String, name: Vec<u8> },
}

impl<'a> Located<'a> {
    pub(crate) fn at(place: Place<'a>) -> Self {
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
