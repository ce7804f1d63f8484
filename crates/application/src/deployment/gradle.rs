//! What Gradle's `installDist` and `distZip` make: a folder of jars, and a script that has their order.

use hashbrown::HashSet;
use tenon_archive::Source;
use tenon_classfile::is_identifier;

use super::limit_parts;
use crate::Result;

/// A larger file is some other program.
const MOST_BYTES: u64 = 1 << 20;

/// What a start script says.
pub(super) struct StartScript {
    /// The entries of its class path, by their names in the distribution.
    class_path: Vec<String>,
    pub(super) main_class: Option<String>,
}

impl StartScript {
    /// The first script of a distribution, in its `bin` or in that of the one folder that it holds.
    pub(super) fn of(source: &Source) -> Option<Self> {
        if source.is_jar() && !source.label().ends_with(".zip") {
            return None;
        }
        source.entries().find_map(|(id, name)| {
            let (folder, _) = str::from_utf8(name).ok()?.rsplit_once('/')?;
            let home = folder.strip_suffix("bin").filter(|home| home.find('/') == home.len().checked_sub(1))?;
            let mut bytes = Vec::new();
            (source.size(id) < MOST_BYTES).then(|| source.read(id, &mut bytes))?.ok()?;
            Self::parse(&String::from_utf8_lossy(&bytes), home)
        })
    }

    fn parse(text: &str, home: &str) -> Option<Self> {
        let entries = text.lines().find_map(|line| line.strip_prefix("CLASSPATH=$APP_HOME/"))?.split(":$APP_HOME/");
        let code = text.lines().filter(|line| !line.starts_with('#'));
        let words = code.flat_map(str::split_whitespace).filter(|&word| word != "\\");
        let main_class = words.skip_while(|&word| word != "-classpath").nth(2);
        Some(Self {
            class_path: entries.map(|entry| format!("{home}{}", entry.trim_end())).collect(),
            main_class: main_class.filter(|name| name.split('.').all(is_identifier)).map(String::from),
        })
    }

    /// Opens the class path. As for `java`, an entry that is not there holds nothing.
    pub(super) fn open(&self, distribution: &Source) -> Result<Vec<Source>> {
        let mut seen = HashSet::new();
        let is_no_file = |name: &[u8]| distribution.find(name).is_none();
        let mut names: Vec<_> = self.class_path.iter().map(String::as_bytes).collect();
        names.retain(|&name| seen.insert(name) && !(name.ends_with(b".jar") && is_no_file(name)));
        limit_parts(distribution, names.iter().filter(|name| is_no_file(name)).count(), "folders on its class path")?;
        let open = |name| if is_no_file(name) { distribution.under(name) } else { distribution.nested(name) };
        Ok(names.into_iter().map(open).collect::<tenon_archive::Result<_>>()?)
    }
}
