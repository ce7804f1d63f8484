//! Positioned reads from any number of files, through a small, fixed number of descriptors.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::error::changed;
use crate::folder::regular_file;

/// Far below any usual limit. It also keeps Linux from growing the descriptor table past its first 64 slots, which
/// stalls a process with threads for milliseconds.
const MAX_OPEN: usize = 32;

/// The files that hold a descriptor, oldest first.
static OPEN: Mutex<VecDeque<Weak<PooledFile>>> = Mutex::new(VecDeque::new());

/// A file that is closed when others need its descriptor, and opened again on demand.
pub(super) struct PooledFile {
    path: PathBuf,
    first_seen: Metadata,
    handle: Mutex<Option<Arc<File>>>,
}

impl PooledFile {
    pub(super) fn new(path: &Path) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { path: path.to_owned(), first_seen: regular_file(path)?, handle: Mutex::new(None) }))
    }

    pub(super) fn len(&self) -> u64 {
        self.first_seen.len()
    }

    pub(super) fn read_at(self: &Arc<Self>, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let held = self.handle.lock().clone();
        let file = held.map_or_else(|| self.reopen(), Ok)?;
        read_exact_at(&file, buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => changed(),
            _ => error,
        })
    }

    pub(super) fn has_changed(&self) -> bool {
        self.path.metadata().is_ok_and(|now| self.differs_from(&now))
    }

    fn differs_from(&self, now: &Metadata) -> bool {
        now.len() != self.len() || now.modified().ok() != self.first_seen.modified().ok()
    }

    fn reopen(self: &Arc<Self>) -> io::Result<Arc<File>> {
        let file = Arc::new(open_file(&self.path)?);
        if self.differs_from(&file.metadata()?) {
            return Err(changed());
        }
        let mut open = OPEN.lock();
        close_oldest(&mut open, MAX_OPEN - 1);
        *self.handle.lock() = Some(Arc::clone(&file));
        open.push_back(Arc::downgrade(self));
        Ok(file)
    }
}

/// Opens a file, giving up the pool's descriptors if the process has run out.
pub(crate) fn open_file(path: &Path) -> io::Result<File> {
    File::open(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            return Err(error);
        }
        let mut open = OPEN.lock();
        close_oldest(&mut open, 0);
        File::open(path)
    })
}

/// Closes the descriptors of all jars. Each is opened again when it is next read.
pub fn close_idle_files() {
    close_oldest(&mut OPEN.lock(), 0);
}

fn close_oldest(open: &mut VecDeque<Weak<PooledFile>>, keep: usize) {
    for file in open.drain(..open.len().saturating_sub(keep)).filter_map(|file| file.upgrade()) {
        *file.handle.lock() = None;
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let count = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[count..];
        offset += count as u64;
    }
    Ok(())
}
