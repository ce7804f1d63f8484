//! Tells why a class is reachable.

use std::sync::Arc;

use tenon_application::Application;
use tenon_link::Class;

use crate::entry::Entries;
use crate::eval::Level;
use crate::exposure::expose;
use crate::path::chain;
use crate::program::Program;
use crate::reach::{self, Subject};
use crate::site::Sites;
use crate::{Error, Options, Reason, Site};

/// How an application comes to use a class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Usage {
    /// Where the search started, in words.
    pub entry_points: Vec<String>,
    /// How sure it is that the class is used: `Reachable`, `Conditional`, `Reflection` or `Unreachable`.
    pub reason: Reason,
    /// The shortest chain of instructions to its first use; empty if it is unreachable or is itself an entry point.
    pub path: Vec<Site>,
}

/// Finds the shortest way to a use of a class, or if any are given, of one of these methods, by position in its file.
pub fn reachability(
    application: &Application,
    options: &Options,
    class: &Arc<Class>,
    methods: &[u16],
) -> Result<Usage, Error> {
    application.run(|| {
        let program = Program::new(application, &options.main_classes);
        let catalog = crate::catalog::Catalog::new(application);
        let Entries { actions, descriptions, .. } = Entries::find(&program, &catalog, options)?;
        let reach = reach::search(&program, actions);
        let is_use = |subject| match (subject, methods) {
            (Subject::Method(used), _) => {
                used.class == class.id() && (methods.is_empty() || methods.contains(&used.index))
            }
            (Subject::Initialization(used) | Subject::Instance(used) | Subject::Dispatch(used, _), []) => {
                program.class(used).is_subtype_of(class)
            }
            _ => false,
        };
        let exposure = expose(&program, &reach, None);
        let mut usage = Usage { entry_points: descriptions, reason: Reason::Unreachable, path: Vec::new() };

        if let Some(step) = exposure.steps.iter().find(|step| is_use(reach.nodes[step.node.index()].subject)) {
            let mut sites = Sites::new(application);
            let places = chain(&reach, &exposure, step).into_iter();
            usage.path = places.map(|it| sites.at(program.class(it.method.class), it.method.index, it.pc)).collect();
            usage.reason = match step.level {
                Level::Firm => Reason::Reachable,
                Level::Optional => Reason::Conditional,
                Level::Guess => Reason::Reflection,
            };
        }
        Ok(usage)
    })?
}
