//! Zip archives as `java.util.zip.ZipFile` reads them.
//!
//! No zip library is used, because which files count as archives, and where their entries lie, must be the JDK's
//! answer, and because the central directory must stay one buffer. As in the JDK's class loading, CRCs are not checked.

mod end;
mod file;
mod proportion;
mod record;
mod window;

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::sync::Arc;

use libdeflater::Decompressor;

pub use self::file::close_idle_files;
pub(crate) use self::file::open_file;
use self::proportion::{ALLOWANCE, Tally};
pub use self::record::Modified;
pub(crate) use self::record::Record;
use self::window::Window;
use crate::error::{changed, malformed, within_limit};

const LOCAL_SIGNATURE: &[u8; 4] = b"PK\x03\x04";
const LOCAL_LEN: usize = 30;
/// A local header's extra field may be longer than the directory's. Reading this much more saves a second read.
const EXTRA_SLACK: usize = 32;
/// Deflate cannot shrink data by more than this factor.
const MAX_RATIO: u64 = 1032;
/// A thread keeps its input buffer between reads up to this size.
const MAX_KEPT_INPUT: usize = 1 << 20;

thread_local! {
    static INFLATER: RefCell<(Decompressor, Vec<u8>)> = RefCell::new((Decompressor::new(), Vec::new()));
}

/// Where a record starts in the central directory.
#[derive(Clone, Copy, Default)]
pub(crate) struct RecordOffset(u32);

/// An open archive.
pub(crate) struct Zip {
    window: Window,
    base: u64,
    directory: Arc<Vec<u8>>,
    /// What each jar in it may inflate to beyond its proportion.
    nested_allowance: u64,
}

impl Zip {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let window = Window::of_file(path)?;
        Self::in_window(window.len(), window, ALLOWANCE)
    }

    /// Reads and checks the central directory of an archive that takes `stored` bytes of its file.
    fn in_window(stored: u64, window: Window, allowance: u64) -> io::Result<Self> {
        let range = end::locate(&window)?;
        let mut directory = vec![0; within_limit(range.len)?];
        window.read_at(&mut directory, range.start)?;
        let mut tally = Tally::default();
        for record in records(&directory) {
            let (_, record) = record?;
            record.check(&directory)?;
            tally.add(&directory[record.name], record.size);
        }
        let nested_allowance = tally.judge(stored, allowance)?;
        Ok(Self { window, base: range.base, directory: Arc::new(directory), nested_allowance })
    }

    /// Opens an entry as an archive: in place if it is stored, else from memory.
    pub(crate) fn nested(&self, at: RecordOffset) -> io::Result<Self> {
        let record = self.record(at)?;
        let window = if record.deflated {
            let mut bytes = Vec::new();
            self.read(at, &mut bytes)?;
            Window::of_bytes(bytes)
        } else {
            self.stored_data(&record)?
        };
        Self::in_window(record.stored_size, window, self.nested_allowance)
    }

    /// The central directory, in which [`Record::name`] is a range.
    pub(crate) fn directory(&self) -> &Arc<Vec<u8>> {
        &self.directory
    }

    pub(crate) fn record(&self, at: RecordOffset) -> io::Result<Record> {
        Record::parse(&self.directory, at.0 as usize)
    }

    /// Every record. They were checked when the archive was opened.
    pub(crate) fn records(&self) -> impl Iterator<Item = (RecordOffset, Record)> {
        records(&self.directory).map_while(Result::ok)
    }

    /// Replaces the contents of `out` by the entry's.
    pub(crate) fn read(&self, at: RecordOffset, out: &mut Vec<u8>) -> io::Result<()> {
        self.decode(at, out).map_err(|error| if self.window.has_changed() { changed() } else { error })
    }

    fn decode(&self, at: RecordOffset, out: &mut Vec<u8>) -> io::Result<()> {
        let record = self.record(at)?;
        let size = within_limit(record.size)?;
        if !record.deflated {
            let data = self.stored_data(&record)?;
            data.require(0, record.size)?;
            out.resize(size, 0);
            return data.read_at(out, 0);
        }
        let undecodable = || malformed("damaged entry: its data does not inflate to the size that the jar states");
        if record.size / MAX_RATIO > record.stored_size {
            return Err(undecodable());
        }
        INFLATER.with_borrow_mut(|(inflater, input)| {
            let deflated = self.deflated_data(&record, input)?;
            out.resize(size, 0);
            let inflated = inflater.deflate_decompress(deflated, out);
            if input.len() > MAX_KEPT_INPUT {
                *input = Vec::new();
            }
            if inflated == Ok(size) { Ok(()) } else { Err(undecodable()) }
        })
    }

    fn stored_data(&self, record: &Record) -> io::Result<Window> {
        let header = self.base.saturating_add(record.header_offset);
        let header_len = local_header_len(&self.window.array_at::<LOCAL_LEN>(header)?)?;
        self.window.narrow(header + header_len as u64, record.stored_size)
    }

    /// Reads the local header and the data, nearly always in one system call.
    fn deflated_data<'a>(&self, record: &Record, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        let header = self.base.saturating_add(record.header_offset);
        let data_len = within_limit(record.stored_size)?;
        self.window.require(header, (LOCAL_LEN + data_len) as u64)?;
        let mut fill = |len: usize| {
            if buffer.len() < len {
                buffer.resize(len, 0);
            }
            self.window.read_at(&mut buffer[..len], header)?;
            local_header_len(buffer)
        };
        let guess = LOCAL_LEN + record.name.len() + record.extra_len + EXTRA_SLACK + data_len;
        let guess = (guess as u64).min(self.window.len() - header) as usize;
        let header_len = fill(guess)?;
        if header_len + data_len > guess {
            fill(header_len + data_len)?;
        }
        Ok(&buffer[header_len..][..data_len])
    }
}

/// The records up to the first malformed one. The end record's count is ignored: some tools let it wrap at 65,536.
fn records(directory: &[u8]) -> impl Iterator<Item = io::Result<(RecordOffset, Record)>> {
    let parse =
        |at: usize| (at < directory.len()).then(|| Ok((RecordOffset(at as u32), Record::parse(directory, at)?)));
    std::iter::successors(parse(0), move |previous| parse(previous.as_ref().ok()?.1.end))
}

fn local_header_len(header: &[u8]) -> io::Result<usize> {
    if !header.starts_with(LOCAL_SIGNATURE) {
        return Err(malformed("damaged entry: its local header is not where the central directory says"));
    }
    Ok(LOCAL_LEN + usize::from(u16_at(header, 26)) + usize::from(u16_at(header, 28)))
}

fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from(u16_at(bytes, at)) | u32::from(u16_at(bytes, at + 2)) << 16
}

fn u64_at(bytes: &[u8], at: usize) -> u64 {
    u64::from(u32_at(bytes, at)) | u64::from(u32_at(bytes, at + 4)) << 32
}
