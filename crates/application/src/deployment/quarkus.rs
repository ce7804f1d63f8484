//! Quarkus's `quarkus-app` folder: a launcher, and an index of the jars that its loader searches.

use std::path::Path;

use memchr::memmem;
use tenon_archive::Source;
use tenon_classfile::{Reader, text};

use super::{Plan, attribute, open_parts};
use crate::{Error, Result, Role};

const LAUNCHER: &str = "io.quarkus.bootstrap.runner.QuarkusEntryPoint";
const INDEX: &str = "quarkus/quarkus-application.dat";
const MAGIC: u32 = 0xF031_5432;

pub(super) fn is_launcher(source: &Source) -> bool {
    source.is_jar() && attribute(source, "Main-Class").is_some_and(|class| class == LAUNCHER)
}

/// The launcher's loader. The index changes its format between releases, so only this is relied on: it opens with the
/// main class, and it spells out the path of each jar in order.
pub(super) fn plan(launcher: &Source) -> Result<Plan> {
    let home = launcher.path().parent().filter(|home| *home != Path::new("")).unwrap_or(Path::new("."));
    let (folder, mut index) = (Source::open(home, launcher.release())?, Vec::new());
    if !folder.read_named(INDEX.as_bytes(), &mut index)? {
        return Err(Error::invalid(launcher.location(), format_args!("Quarkus's launcher needs {INDEX} beside it")));
    }
    let main_class =
        main_class(&index).ok_or_else(|| Error::invalid(home.join(INDEX).display(), "not Quarkus's index"))?;
    // The launcher's own jars are in the index too, but the application class loader is asked first for them.
    let jars =
        folder.entries().map(|(_, name)| name).filter(|it| it.ends_with(b".jar") && !it.starts_with(b"lib/boot/"));
    let mut listed: Vec<_> = jars.filter_map(|name| Some((memmem::find(&index, name)?, name))).collect();
    listed.sort_unstable();
    let jars: Vec<_> = listed.into_iter().map(|(_, name)| name).collect();
    let label = "io.quarkus.bootstrap.runner.RunnerClassLoader @?".into();
    Ok(Plan {
        own: (0..jars.len()).filter(|&position| jars[position].starts_with(b"app/")).collect(),
        main_class: Some(main_class),
        ..Plan::new(label, Role::Quarkus, open_parts(&folder, &jars)?)
    })
}

fn main_class(index: &[u8]) -> Option<String> {
    let mut reader = Reader::new(index);
    let (magic, _version, length) = (reader.u4().ok()?, reader.u4().ok()?, reader.u2().ok()?);
    reader.take(length.into()).ok().filter(|_| magic == MAGIC).map(|name| text(name).into_owned())
}
