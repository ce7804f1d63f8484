//! `tenon verify`: loads and links every class, and runs none.

use std::cell::RefCell;
use std::sync::Arc;

use tenon_classfile::{ClassFlags, dotted};
use tenon_link::{Cause, Class, Fault, LinkError, Need, Phase};
use tenon_verify::VerifyError;

use crate::{Application, ClassEntry, Error, Result};

thread_local! {
    /// While this thread judges a class, the classes that it has defined and not yet linked.
    static DEFINED: RefCell<Option<Vec<Arc<Class>>>> = const { RefCell::new(None) };
}

pub(crate) fn note_defined(class: &Arc<Class>) {
    DEFINED.with_borrow_mut(|defined| defined.iter_mut().for_each(|defined| defined.push(class.clone())));
}

/// The verdicts on an application's classes.
#[derive(Debug)]
pub struct Verification {
    /// The JDK's version.
    pub jdk: String,
    /// The number of jars and folders.
    pub sources: usize,
    /// One for each class of the named inputs, sorted by name as Java sorts strings.
    pub verdicts: Vec<Verdict>,
}

impl Verification {
    /// The classes that were rejected, each with the reason.
    pub fn rejections(&self) -> impl Iterator<Item = (&str, &Rejection)> {
        self.verdicts.iter().filter_map(|verdict| Some((&*verdict.name, verdict.rejection.as_deref()?)))
    }
}

/// Whether one class loads and links.
#[derive(Debug)]
pub struct Verdict {
    /// Its binary name.
    pub name: String,
    /// Why it does not; `None` if it does.
    pub rejection: Option<Box<Rejection>>,
}

/// Why a class does not load or link.
#[derive(Debug)]
pub struct Rejection {
    /// The jar or folder that holds it.
    pub source: String,
    /// The error that HotSpot throws.
    pub error: &'static str,
    /// HotSpot's message.
    pub message: String,
    /// The step that fails.
    pub phase: Phase,
    /// How the class comes to need what fails, as sentences; empty if the fault is its own.
    pub needs: Vec<String>,
    /// The instruction and the frames, if bytecode was rejected.
    pub bytecode: Option<VerifyError>,
}

impl Application {
    /// Loads and links every class of the named inputs.
    pub fn verify(&self) -> Result<Verification> {
        if let Some(failure) = self.launch_failures().first() {
            return Err(Error::WouldNotStart(Box::new(failure.clone())));
        }
        let entries: Vec<_> = self.entries().filter(|&entry| self.is_listed(entry)).collect();
        let verdicts = self.run(|| {
            let mut verdicts = sorted(self.map_entries(&entries, |entry| Some(self.judge(entry))));

            // Of a name that several loaders have, a rejected copy is the one to show.
            verdicts.dedup_by(|later, kept| {
                let is_same = later.name == kept.name;
                if is_same && kept.rejection.is_none() {
                    kept.rejection = later.rejection.take();
                }
                is_same
            });
            verdicts
        })?;
        Ok(Verification { jdk: self.jdk().version().into(), sources: self.sources().count(), verdicts })
    }

    fn is_listed(&self, entry: ClassEntry) -> bool {
        let class_path = &self.realms()[entry.realm].class_path;
        let (source, id) = class_path.winner(entry.slot);
        class_path.is_named(source) && !class_path.sources()[source].is_only_versioned(id)
            || class_path.shadowed(entry.slot).any(|(source, _)| class_path.is_named(source))
    }

    fn link_and_release(&self, class: &Arc<Class>) {
        // A rejection names members, and an abstract class or an interface is about to have subtypes.
        let is_done_with = self.linking().link(class).is_ok() && !class.flags().contains(ClassFlags::ABSTRACT);
        if is_done_with { class.forget_file() } else { _ = class.release_file() }
    }

    fn judge(&self, entry: ClassEntry) -> Verdict {
        let name = dotted(self.name_of(entry));
        DEFINED.set(Some(Vec::new()));
        let loaded = match self.name_of(entry).contains(&b'.') {
            // No loader looks for a class in a folder with a dot in its name.
            true => self.linking().load(
                &self.realms()[entry.realm].loader,
                name.replace('.', "/").as_bytes(),
                Cause::Request,
            ),
            false => self.load_entry(entry),
        };
        let linked = loaded.and_then(|class| self.linking().link(&class));
        // A file is cheapest to verify while it is in the processor's cache, and need not be kept after that.
        while let Some(class) = DEFINED.with_borrow_mut(|defined| defined.as_mut()?.pop()) {
            if ClassEntry::of(&class).is_some_and(|entry| self.is_listed(entry)) {
                self.link_and_release(&class);
            }
        }
        DEFINED.set(None);
        let rejection = linked.err().map(|error| Box::new(self.rejection(entry, &name, &error)));
        Verdict { name, rejection }
    }

    fn rejection(&self, entry: ClassEntry, name: &str, error: &LinkError) -> Rejection {
        let fault = error.fault();
        let is_itself_missing = matches!(fault, Fault::NotFound { .. }) && error.needs().next().is_none();
        let mut needs: Vec<String> = error.needs().map(Need::to_string).collect();
        if is_itself_missing {
            let absence = self.absence(self.name_of(entry), self.locate(entry).0.label());
            needs.extend(absence.map(|it| format!("{}: {}", it.fact, it.help)));
        }
        Rejection {
            source: self.locate(entry).0.label().into(),
            error: if is_itself_missing { "java.lang.ClassNotFoundException" } else { fault.java_class() },
            message: if is_itself_missing { name.into() } else { fault.message(self.release()) },
            phase: fault.phase(),
            needs,
            bytecode: match fault {
                Fault::Verify { error, .. } => Some((**error).clone()),
                _ => None,
            },
        }
    }
}

/// Sorts by name, as Java sorts strings.
fn sorted(verdicts: Vec<Verdict>) -> Vec<Verdict> {
    let mut order: Vec<_> = (0..verdicts.len()).map(|position| (0, position)).collect();
    sort_from(0, &mut order, &verdicts);
    let mut verdicts: Vec<_> = verdicts.into_iter().map(Some).collect();
    order.iter().filter_map(|&(_, position)| verdicts[position].take()).collect()
}

/// Orders the positions of verdicts whose names agree up to `start`. Names share long prefixes and lie scattered in
/// memory, so the next eight bytes of each are copied into a key.
fn sort_from(start: usize, order: &mut [(u64, usize)], verdicts: &[Verdict]) {
    // In UTF-16, the characters from U+E000 to U+FFFF come after the pairs of surrogates.
    let rank = |byte: u8| if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { byte };
    let rest = |position: usize| verdicts[position].name.as_bytes().get(start..).unwrap_or_default();
    if order.len() < 4 || start > 256 {
        let ranks = |position| rest(position).iter().copied().map(rank);
        return order.sort_by(|a, b| ranks(a.1).cmp(ranks(b.1)));
    }
    for (key, position) in &mut *order {
        let rest = rest(*position);
        let bytes =
            rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0)));
        *key = u64::from_be_bytes(bytes.map(rank));
    }
    order.sort_by_key(|entry| entry.0);
    order.chunk_by_mut(|a, b| a.0 == b.0).for_each(|run| sort_from(start + 8, run, verdicts));
}
