//! Classes that several jars hold in different forms, grouped by the jar that wins and the one that loses.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::prelude::*;
use tenon_application::{Application, ClassEntry};
use tenon_archive::{EntryId, Source};
use tenon_classfile::{ClassFile, FieldFlags, MethodFlags, Rules, dotted};
use tenon_link::Phase;

use crate::eval::Level;
use crate::program::Program;
use crate::reach::{Reach, Subject};
use crate::{Finding, Reason, Severity, site};

const NAME: &str = "duplicate-classes";

/// A jar or folder: the index of its realm, and its own there.
type SourceIndex = (usize, usize);

/// A class, and a copy of it that is not the same and is not loaded.
struct Rival {
    winner: ClassEntry,
    loser: SourceIndex,
    file: EntryId,
}

/// The classes that differ between two sources.
struct Overlap(Vec<Rival>);

/// Finds every pair of sources with different copies of a class. It reads no class that has a checksum.
fn overlaps(application: &Application) -> Vec<Overlap> {
    let mut rivals = Vec::new();
    for (realm, own) in application.realms().iter().enumerate() {
        let class_path = &own.class_path;
        for slot in class_path.duplicated() {
            let winner = ClassEntry { realm, slot };
            rivals.extend(class_path.shadowed(slot).map(|(source, file)| Rival {
                winner,
                loser: (realm, source),
                file,
            }));
        }
        // A copy that a parent hides is lost. One that hides a parent's is what child-first loading is for.
        for slot in class_path.slots().filter(|_| own.parent.is_some()) {
            let name = class_path.class_name(slot);
            let find = |realm: usize| {
                Some(ClassEntry { realm, slot: application.realms()[realm].class_path.find_class(name)? })
            };
            let ancestors = || std::iter::successors(own.parent, |&parent| application.realms()[parent].parent);
            let first = ancestors()
                .find_map(find)
                .and_then(|_| application.search_order_for(realm, name).into_iter().find_map(find));
            if let Some(winner) = first.filter(|winner| winner.realm != realm) {
                let (source, file) = class_path.winner(slot);
                rivals.push(Rival { winner, loser: (realm, source), file });
            }
        }
    }
    let differing: Vec<_> = rivals.into_par_iter().filter(|rival| rival.differs(application)).collect();
    let mut pairs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for rival in differing {
        let ClassEntry { realm, slot } = rival.winner;
        let winner = (realm, application.realms()[realm].class_path.winner(slot).0);
        pairs.entry((winner, rival.loser)).or_default().push(rival);
    }
    pairs.into_values().map(Overlap).collect()
}

/// One finding for each overlap: a warning if a class in use lacks a member of its hidden copy, else a note.
pub(crate) fn findings(program: &Program<'_>, reach: &Reach) -> Vec<Finding> {
    let application = program.application;
    let is_used = |rival: &Rival| {
        let class = application.load_entry(rival.winner).ok();
        class.and_then(|it| reach.node(Subject::Initialization(it.id()))).is_some_and(|node| node.level < Level::Guess)
    };
    let mut seen = HashMap::new();
    let findings = overlaps(application).into_iter().map(|Overlap(rivals)| {
        let grave = rivals.iter().find(|rival| is_used(rival) && rival.hides_members(application));
        let example = grave.unwrap_or(&rivals[0]);
        let [winner, loser] = example.copies(application).map(|(source, _)| source.label());
        let cause = format!("{NAME} {} {}", unversioned(winner), unversioned(loser));
        let repeats: &mut usize = seen.entry(cause.clone()).or_default();
        *repeats += 1;
        let message = match rivals.len() {
            1 => format!("1 class differs between {winner} and {loser}"),
            count => format!("{count} classes differ between {winner} and {loser}"),
        };
        let severity = if grave.is_some() { Severity::Warning } else { Severity::Note };
        let mut finding =
            Finding::new(&format!("{cause} {repeats}"), (severity, Reason::Hazard), NAME, message, Phase::Load);
        let others = rivals.iter().filter(|rival| rival.winner != example.winner);
        finding.sites =
            [example].into_iter().chain(others).map(|rival| site::whole(application, rival.winner)).collect();
        let class = dotted(application.name_of(example.winner));
        let loss = grave.map(|_| format!(", though its {class} lacks members that the other copy has"));
        finding.diagnosis.explanation.push(format!("{winner} is searched first and wins{}", loss.unwrap_or_default()));
        (finding.diagnosis.winner, finding.diagnosis.shadowed) = (Some(winner.into()), vec![loser.into()]);
        finding.diagnosis.help = format!("keep only one of {winner} and {loser}, so that their order does not matter");

        finding
    });
    findings.collect()
}

impl Rival {
    /// The copy that is loaded, and the one that is not.
    fn copies<'a>(&self, application: &'a Application) -> [(&'a Source, EntryId); 2] {
        let ((realm, source), (winner, file)) = (self.loser, application.locate(self.winner));
        [(winner, file), (&application.realms()[realm].class_path.sources()[source], self.file)]
    }

    fn differs(&self, application: &Application) -> bool {
        let copies = self.copies(application);
        match copies.map(|(source, file)| source.crc(file)) {
            [Some(first), Some(second)] => first != second,
            _ => read(copies[0]) != read(copies[1]),
        }
    }

    fn hides_members(&self, application: &Application) -> bool {
        let parse = |copy| ClassFile::parse(read(copy)?, None, Rules::STRUCTURE).ok();
        let (Some(hidden), Ok(class)) = (parse(self.copies(application)[1]), application.load_entry(self.winner))
        else {
            return false;
        };
        let is_api = |flags: MethodFlags| {
            flags.intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED) && !flags.contains(MethodFlags::SYNTHETIC)
        };
        let methods = hidden.methods().iter().filter(|method| is_api(method.flags));
        let fields =
            hidden.fields().iter().filter(|field| field.flags.intersects(FieldFlags::PUBLIC | FieldFlags::PROTECTED));
        methods.map(|method| hidden.method_signature(method)).any(|method| class.lookup_method(method).is_none())
            || fields.map(|field| hidden.field_signature(field)).any(|field| class.lookup_field(field).is_none())
    }
}

fn read((source, file): (&Source, EntryId)) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    source.read(file, &mut bytes).ok().map(|()| bytes)
}

/// A jar's name up to its version: `lib` for `lib-1.2.jar`.
pub(crate) fn unversioned(label: &str) -> &str {
    let is_version = |at: &usize| label[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    label.match_indices('-').map(|(at, _)| at).find(is_version).map_or(label, |at| &label[..at])
}
