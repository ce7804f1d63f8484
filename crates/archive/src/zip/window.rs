//! The bytes of one archive: a range of a file, or of a buffer.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::file::PooledFile;
use crate::error::malformed;

#[derive(Clone)]
enum Storage {
    File(Arc<PooledFile>),
    Memory(Arc<Vec<u8>>),
}

/// A range of bytes that is read by position.
pub(super) struct Window {
    storage: Storage,
    start: u64,
    len: u64,
}

impl Window {
    pub(super) fn of_file(path: &Path) -> io::Result<Self> {
        let file = PooledFile::new(path)?;
        Ok(Self { start: 0, len: file.len(), storage: Storage::File(file) })
    }

    pub(super) fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { start: 0, len: bytes.len() as u64, storage: Storage::Memory(Arc::new(bytes)) }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    /// Whether the file has been written to since it was opened.
    pub(super) fn has_changed(&self) -> bool {
        matches!(&self.storage, Storage::File(file) if file.has_changed())
    }

    /// Fails unless `len` bytes exist at `offset`.
    pub(super) fn require(&self, offset: u64, len: u64) -> io::Result<()> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(()),
            _ => Err(malformed("damaged jar: data lies beyond the end of the file")),
        }
    }

    pub(super) fn narrow(&self, offset: u64, len: u64) -> io::Result<Self> {
        self.require(offset, len)?;
        Ok(Self { storage: self.storage.clone(), start: self.start + offset, len })
    }

    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.require(offset, buffer.len() as u64)?;
        let start = self.start + offset;
        match &self.storage {
            Storage::File(file) => file.read_at(buffer, start),
            Storage::Memory(bytes) => {
                buffer.copy_from_slice(&bytes[start as usize..][..buffer.len()]);
                Ok(())
            }
        }
    }

    pub(super) fn array_at<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_at(&mut bytes, offset).map(|()| bytes)
    }
}
