//! The folder of boot images: private to its user, written atomically, and bounded.

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{BuildHasher, Hash};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tenon_archive::Jdk;

/// The most files that the folder keeps.
const MAX_FILES: usize = 16;
/// The most bytes of one file.
const MAX_SIZE: u64 = 2 << 20;
const PREFIX: &str = "boot-";

/// The place of the image for this build of Tenon, one JDK and one choice of modules.
pub(super) struct Entry {
    folder: PathBuf,
    key: u64,
}

fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// What tells a file from any other, and from itself before it was changed.
fn stamp(path: &Path) -> io::Result<impl Hash + use<>> {
    fs::metadata(path).map(|it| (it.dev(), it.ino(), it.len(), it.modified().ok(), it.ctime(), it.ctime_nsec()))
}

fn is_mine(file: &Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw()
}

fn require_private(file: &Metadata) -> io::Result<()> {
    match is_mine(file) && file.mode() & 0o022 == 0 {
        true => Ok(()),
        false => Err(io::Error::other("another user could write to it")),
    }
}

impl Entry {
    pub(super) fn of(jdk: &Jdk, options: &impl Hash) -> io::Result<Entry> {
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let folder = absolute("TENON_CACHE")
            .or_else(|| Some(absolute("XDG_CACHE_HOME")?.join("tenon")))
            .or_else(|| Some(absolute("HOME")?.join(".cache/tenon")))
            .ok_or_else(|| io::Error::other("none of TENON_CACHE, XDG_CACHE_HOME and HOME is an absolute path"))?;
        let key = digest((stamp(Path::new("/proc/self/exe"))?, stamp(jdk.image().path())?, jdk.version(), options));
        Ok(Entry { folder, key })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.join(format!("{PREFIX}{:016x}", self.key))
    }

    /// The contents, if they are whole and were written for this key by this user.
    pub(super) fn read(&self) -> io::Result<Vec<u8>> {
        let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(self.path())?;
        let metadata = file.metadata()?;
        require_private(&metadata)?;
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_SIZE) as usize + 1);
        file.take(MAX_SIZE).read_to_end(&mut bytes)?;
        match bytes.split_last_chunk() {
            Some((body, &seal)) if seal == self.seal(body) => bytes.truncate(body.len()),
            _ => return Err(io::Error::other("it is damaged")),
        }
        Ok(bytes)
    }

    fn seal(&self, body: &[u8]) -> [u8; 8] {
        digest((self.key, body)).to_le_bytes()
    }

    /// Makes the folder if need be, and checks that it is this user's alone.
    pub(super) fn prepare(&self) -> io::Result<()> {
        // Under `sudo`, the home may be another user's, who could not remove what root makes there.
        let nearest = self.folder.ancestors().find_map(|folder| fs::metadata(folder).ok());
        if !nearest.is_some_and(|folder| is_mine(&folder) || folder.mode() & libc::S_ISVTX != 0) {
            return Err(io::Error::other("its folder is another user's"));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        require_private(&fs::metadata(&self.folder)?)
    }

    /// Puts the contents in place at one stroke, and drops the oldest files beyond the bound.
    pub(super) fn write(&self, body: &[u8]) -> io::Result<()> {
        if body.len() as u64 + 8 > MAX_SIZE {
            return Err(io::Error::other("it would be too large"));
        }
        let mut draft = tempfile::Builder::new().prefix(PREFIX).tempfile_in(&self.folder)?;
        draft.write_all(&[body, &self.seal(body)].concat())?;
        draft.persist(self.path())?;
        let ours = fs::read_dir(&self.folder)?.flatten();
        let ours = ours.filter(|file| file.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()));
        let mut files: Vec<_> = ours.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it.path()))).collect();
        files.sort_unstable();
        // Another process may be removing the same ones.
        files.iter().rev().skip(MAX_FILES).for_each(|(_, path)| _ = fs::remove_file(path));
        Ok(())
    }
}
