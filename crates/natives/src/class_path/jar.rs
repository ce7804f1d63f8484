//! A jar of the class path, and the thread that inflates and checks the classes that are likely to be asked for next.
//!
//! That thread loads nothing. It leaves checked files with their jar, where a search that comes to the jar may find them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tenon_archive::{EntryId, Source};
use tenon_classfile::{ClassFile, Rules, Tag, package_of};
use tenon_link::Loader;

use super::File;
use crate::machine::processors;

/// The most bytes of files that wait to be asked for. Wrong guesses stay, so a program that defies guessing ends it.
const BUDGET: usize = 16 << 20;
/// After this many wrong guesses in a row, a program seems to be going through a package by name.
const SURPRISES: usize = 12;

/// After this long with no class, the jars' descriptors are closed, so that closing a loader leaves none behind.
const IDLE: Duration = Duration::from_millis(100);

static WAITING_BYTES: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Jar {
    source: Source,
    /// If so, only the JDK may read its classes.
    is_signed: bool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The entries that either thread has begun, each with its file while that waits.
    begun: HashMap<EntryId, Option<Box<ClassFile>>>,
    /// The package of the last class that had not been begun, and how many such have come from it in a row.
    surprises: (Vec<u8>, usize),
}

struct Job {
    jar: Arc<Jar>,
    /// A class that has just been loaded from it.
    file: Arc<ClassFile>,
    loader: Arc<Loader>,
    rules: Rules,
    takes_package: bool,
}

/// A job of `None` only says that a jar has been read.
static JOBS: LazyLock<Option<Sender<Option<Job>>>> = LazyLock::new(|| {
    let (sender, jobs) = channel::<Option<Job>>();
    let work = move || {
        while let Ok(first) = jobs.recv() {
            let rest = std::iter::from_fn(|| jobs.recv_timeout(IDLE).ok());
            std::iter::once(first).chain(rest).flatten().for_each(Job::run);
            tenon_archive::close_idle_files();
        }
    };
    std::thread::Builder::new().name("Class Reader".into()).spawn(work).ok().map(|_| sender)
});

fn send(job: Option<Job>) {
    // Without the thread, each class is read when it is asked for.
    let _ = JOBS.as_ref().map(|jobs| jobs.send(job));
}

impl Drop for Jar {
    fn drop(&mut self) {
        let waiting = self.progress.get_mut().begun.values().flatten();
        WAITING_BYTES.fetch_sub(waiting.map(|file| file.bytes().len()).sum(), Relaxed);
    }
}

impl Jar {
    pub fn new(source: Source, is_signed: bool) -> Arc<Jar> {
        send(None);
        Arc::new(Jar { source, is_signed, progress: Mutex::default() })
    }

    fn inflate(&self, entry: EntryId) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.source.read(entry, &mut bytes).ok().map(|()| bytes)
    }

    pub fn read(&self, name: &[u8]) -> Result<Option<File>, ()> {
        let Some(entry) = self.source.find(name) else { return Ok(None) };
        if self.is_signed {
            return Err(());
        }
        let mut progress = self.progress.lock();
        match (progress.begun.insert(entry, None), &mut progress.surprises) {
            (Some(Some(file)), (_, count)) => {
                *count = 0;
                WAITING_BYTES.fetch_sub(file.bytes().len(), Relaxed);
                return Ok(Some(File::Checked(file)));
            }
            (_, (package, count)) if package == package_of(name) => *count += 1,
            (_, surprises) => *surprises = (package_of(name).to_vec(), 1),
        }
        drop(progress);
        self.inflate(entry).map(|bytes| Some(File::Bytes(bytes))).ok_or(())
    }

    /// Has the classes read that may follow this one, which `loader` has just defined under `rules`.
    pub fn read_after(self: &Arc<Self>, file: Arc<ClassFile>, loader: &Arc<Loader>, rules: Rules) {
        let takes_package = self.progress.lock().surprises.1 == SURPRISES;
        let is_wanted = processors() > 1 && WAITING_BYTES.load(Relaxed) < BUDGET;
        send(is_wanted.then(|| Job { jar: self.clone(), file, loader: loader.clone(), rules, takes_package }));
    }
}

impl Job {
    fn run(self) {
        let (source, pool) = (&self.jar.source, self.file.pool());
        if self.takes_package {
            let entries = source.entries().filter(|(_, name)| package_of(name) == package_of(self.file.name()));
            entries.for_each(|(entry, _)| _ = self.prepare(entry));
        }
        for name in pool.indexes().filter(|&index| pool.tag(index) == Tag::Class).map(|index| pool.name(index)) {
            source.find(&[name, b".class"].concat()).and_then(|entry| self.prepare(entry));
        }
    }

    fn prepare(&self, entry: EntryId) -> Option<()> {
        let Jar { source, progress, .. } = &*self.jar;
        let name = source.name(entry).strip_suffix(b".class")?;
        let fits = source.size(entry) <= BUDGET.saturating_sub(WAITING_BYTES.load(Relaxed)) as u64;
        (fits && !progress.lock().begun.contains_key(&entry) && self.loader.find(name).is_none()).then_some(())?;
        let file = self.jar.inflate(entry).and_then(|bytes| ClassFile::parse(bytes, Some(name), self.rules).ok());
        progress.lock().begun.entry(entry).or_insert_with(|| {
            file.inspect(|file| _ = WAITING_BYTES.fetch_add(file.bytes().len(), Relaxed)).map(Box::new)
        });
        Some(())
    }
}
