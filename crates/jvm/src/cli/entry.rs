//! The arguments that say where the search for reachable code starts.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use tenon_check::Options;
use tenon_config::Config;

#[derive(Args)]
pub(super) struct EntryArguments {
    /// A main class to start from [default: the deployment's own entry points, else all the code of the first path entry]
    #[arg(long, alias = "main-class", value_name = "CLASS")]
    main: Vec<String>,

    /// The output of java -verbose:class, or a class name on each line: these classes are entry points too
    #[arg(long, value_name = "FILE")]
    class_list: Vec<PathBuf>,
}

impl EntryArguments {
    pub(super) fn options(&self, config: &Config) -> anyhow::Result<Options> {
        let mut loaded_classes = Vec::new();
        for path in &self.class_list {
            let bytes =
                super::input::read(path).with_context(|| format!("cannot read the class list {}", path.display()))?;
            let before = loaded_classes.len();
            loaded_classes
                .extend(String::from_utf8_lossy(&bytes).split(['\n', '\r']).filter_map(loaded_class).map(String::from));
            ensure!(loaded_classes.len() > before, "{}: no line names a class; is it in UTF-8?", path.display());
        }
        Ok(Options { main_classes: self.main.clone(), entry_points: config.entry_points.clone(), loaded_classes })
    }
}

/// The class on a line of a log, which may hold the program's own output too.
fn loaded_class(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let name = match line.strip_prefix("[Loaded ") {
        Some(rest) => rest.split(' ').next()?,
        None => line.split_once(" source: ").map_or(Some(line), |(head, _)| head.rsplit([' ', ']']).next())?,
    };
    (!name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "._$/-".contains(it))).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::loaded_class;

    #[test]
    fn lines_of_each_kind_of_log() {
        assert_eq!(loaded_class("[0.031s][info][class,load] app.Main$1 source: file:/a b/app.jar"), Some("app.Main$1"));
        assert_eq!(loaded_class("[Loaded app.Main from file:/app.jar]"), Some("app.Main"));
        assert_eq!(loaded_class("\u{feff}app/Main "), Some("app/Main"));
        assert_eq!(loaded_class("Hello, world"), None);
    }
}
