//! A versioned TOML file, and errors that point into it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

/// The largest file that is read, in bytes.
const MAX_SIZE: u64 = 64 << 20;

/// Why a file cannot be used. Displays as `file:line: cause`.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    place: String,
    cause: String,
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl ToString) -> Self {
        Self { place: path.display().to_string(), cause: cause.to_string() }
    }
}

/// The text of a TOML file that opens with `version = N`.
#[derive(Debug)]
pub struct Document {
    path: PathBuf,
    text: String,
    /// Where each line starts.
    lines: Vec<usize>,
}

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<i64>>,
}

impl Document {
    /// Reads a file, which must be UTF-8.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut text = String::new();
        let size = File::open(path).and_then(|file| file.take(MAX_SIZE + 1).read_to_string(&mut text));
        if size.map_err(|cause| Error::in_file(path, cause))? as u64 > MAX_SIZE {
            return Err(Error::in_file(path, format_args!("too large: the limit is {} MiB", MAX_SIZE >> 20)));
        }
        Ok(Self::new(path, text))
    }

    /// Takes `text` as the contents of the file at `path`.
    pub fn new(path: &Path, text: String) -> Self {
        let lines = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.to_owned(), text, lines }
    }

    /// Decodes the file, if it has this version. The version is judged first: a newer file may have other keys.
    pub fn parse<T: DeserializeOwned>(&self, version: i64) -> Result<T, Error> {
        match self.decode::<Header>()?.version {
            None => Err(self.error(0, format!("the file must open with `version = {version}`"))),
            Some(found) if *found.get_ref() != version => {
                let cause = format!("this Tenon reads version {version} of the format, not {}", found.get_ref());
                Err(self.error(found.span().start, cause))
            }
            Some(_) => self.decode(),
        }
    }

    fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(&self.text).map_err(|error| self.error(error.span().map_or(0, |it| it.start), error.message()))
    }

    /// `file:line` for an offset in the text.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.lines.partition_point(|&start| start <= offset))
    }

    /// An error about the text at an offset.
    pub fn error(&self, offset: usize, cause: impl Into<String>) -> Error {
        Error { place: self.place(offset), cause: cause.into() }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}
