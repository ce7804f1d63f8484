//! `tenon verify`: loads and links every class, and runs none.

use rayon::prelude::*;
use tenon_classfile::dotted;
use tenon_link::{Cause, Fault, LinkError, Need, Phase};
use tenon_verify::VerifyError;

use crate::{Application, ClassEntry, Error, Result};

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
        let is_listed = |entry: &ClassEntry| {
            let class_path = &self.realms()[entry.realm].class_path;
            let (source, id) = class_path.winner(entry.slot);
            class_path.is_named(source) && !class_path.sources()[source].is_only_versioned(id)
                || class_path.shadowed(entry.slot).any(|(source, _)| class_path.is_named(source))
        };
        let entries: Vec<_> = self.entries().filter(is_listed).collect();
        let verdicts = self.run(|| {
            let mut verdicts = self.map_entries(&entries, |entry| Some(self.judge(entry)));
            match verdicts.iter().all(|verdict| verdict.name.is_ascii()) {
                true => verdicts.par_sort_by(|a, b| a.name.cmp(&b.name)),
                false => verdicts.par_sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16())),
            }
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

    fn judge(&self, entry: ClassEntry) -> Verdict {
        let name = dotted(self.name_of(entry));
        let loaded = match self.name_of(entry).contains(&b'.') {
            // No loader looks for a class in a folder with a dot in its name.
            true => self.linking().load(
                &self.realms()[entry.realm].loader,
                name.replace('.', "/").as_bytes(),
                Cause::Request,
            ),
            false => self.load_entry(entry),
        };
        let linked = loaded.and_then(|class| {
            let outcome = self.linking().link(&class);
            if ClassEntry::of(&class).is_some() {
                class.release_file();
            }
            outcome
        });
        let rejection = linked.err().map(|error| Box::new(self.rejection(entry, &name, &error)));
        Verdict { name, rejection }
    }

    fn rejection(&self, entry: ClassEntry, name: &str, error: &LinkError) -> Rejection {
        let fault = error.fault();
        let is_itself_missing = matches!(fault, Fault::NotFound { .. }) && error.needs().next().is_none();
        let mut needs: Vec<String> = error.needs().map(Need::to_string).collect();
        if is_itself_missing {
            needs.extend(self.missing_class_help(self.name_of(entry)));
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
