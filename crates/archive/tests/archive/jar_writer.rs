//! Writes jars byte by byte, the odd ones included.

use std::path::{Path, PathBuf};

use libdeflater::{CompressionLvl, Compressor};

#[derive(Clone, Default)]
pub struct Jar {
    entries: Vec<(String, Vec<u8>)>,
    stored: bool,
    zip64: bool,
    local_padding: u16,
    comment: Vec<u8>,
}

impl Jar {
    pub fn with(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.entries.push((name.to_owned(), contents.as_ref().to_vec()));
        self
    }

    pub fn manifest(self, contents: impl AsRef<[u8]>) -> Self {
        self.with("META-INF/MANIFEST.MF", contents)
    }

    pub fn stored(self) -> Self {
        Self { stored: true, ..self }
    }

    pub fn zip64(self) -> Self {
        Self { zip64: true, ..self }
    }

    /// Gives local headers an extra field that the central directory does not have.
    pub fn padded(self, local_padding: u16) -> Self {
        Self { local_padding, ..self }
    }

    pub fn comment(self, comment: &[u8]) -> Self {
        Self { comment: comment.to_vec(), ..self }
    }

    /// Every CRC is wrong, which the JDK's class loading does not mind.
    pub fn bytes(&self) -> Vec<u8> {
        let (mut out, mut directory) = (Vec::new(), Vec::new());
        let narrow = |value: usize| if self.zip64 { usize::MAX } else { value };
        for (name, contents) in &self.entries {
            let data = if self.stored { contents.clone() } else { deflate(contents) };
            let method = if self.stored { 0 } else { 8 };
            let shared =
                [(20, 2), (0, 2), (method, 2), (0, 4), (7, 4), (narrow(data.len()), 4), (narrow(contents.len()), 4)];
            let shared = [fields(&shared), fields(&[(name.len(), 2)])].concat();
            let wide = fields(&[(1, 2), (24, 2), (contents.len(), 8), (data.len(), 8), (out.len(), 8)]);
            let extra = if self.zip64 { &wide[..] } else { &[] };
            let rest = fields(&[(extra.len(), 2), (0, 6), (0, 4), (narrow(out.len()), 4)]);
            directory.extend([b"PK\x01\x02\x14\0", &shared[..], &rest, name.as_bytes(), extra].concat());
            let padding = vec![0; self.local_padding.into()];
            out.extend(
                [b"PK\x03\x04", &shared[..], &fields(&[(padding.len(), 2)]), name.as_bytes(), &padding, &data].concat(),
            );
        }
        let (count, len, offset) = (self.entries.len(), directory.len(), out.len());
        out.extend(directory);
        if self.zip64 {
            let end = fields(&[(44, 8), (45, 2), (45, 2), (0, 8), (count, 8), (count, 8), (len, 8), (offset, 8)]);
            out.extend(
                [b"PK\x06\x06", &end[..], b"PK\x06\x07", &fields(&[(0, 4), (offset + len, 8), (1, 4)])].concat(),
            );
        }
        let end = [(0, 4), (count, 2), (count, 2), (len, 4), (narrow(offset), 4), (self.comment.len(), 2)];
        [&out[..], b"PK\x05\x06", &fields(&end), &self.comment].concat()
    }

    pub fn save(&self, folder: &Path, name: &str) -> PathBuf {
        save(folder, name, self.bytes())
    }
}

pub fn save(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}

/// Little-endian numbers, each with its width.
fn fields(values: &[(usize, usize)]) -> Vec<u8> {
    values.iter().flat_map(|&(value, width)| (value as u64).to_le_bytes().into_iter().take(width)).collect()
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut compressor = Compressor::new(CompressionLvl::fastest());
    let mut out = vec![0; compressor.deflate_compress_bound(bytes.len())];
    let len = compressor.deflate_compress(bytes, &mut out).unwrap();
    out.truncate(len);
    out
}
