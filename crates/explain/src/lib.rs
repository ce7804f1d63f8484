//! Takes one class through the life cycle without running it, and records what the real loader, verifier, linker and
//! translator do. Each module is one phase; what they record serializes to the JSON of `tenon explain`.
#![forbid(unsafe_code)]

mod code;
mod initialize;
mod load;
mod prepare;
mod subject;
mod verify;

use std::sync::Arc;

pub use code::{Frame, MethodWalk, Reference, Step};
pub use initialize::{Initialization, Initializer};
pub use load::{ClassCopy, Loading, Search, Supertype};
pub use prepare::{FieldSlot, InterfaceTable, MethodSlot, Preparation};
use serde::Serialize;
use tenon_application::Application;
use tenon_check::References;
use tenon_link::{Cause, Class, LinkError};
pub use verify::{Stage, Verdict, Verification, VerifierLoad};

use crate::subject::Subject;

/// One class's way through the life cycle. The phases after one that fails are absent.
#[derive(Debug, Serialize)]
pub struct Explanation {
    /// The binary name of the class.
    pub class: String,
    /// The member that was asked about, if any.
    pub member: Option<String>,
    /// The JDK's version.
    pub jdk: String,
    /// How the class is found.
    pub loading: Loading,
    /// The four stages of verification.
    pub verification: Verification,
    /// Its fields and method tables.
    pub preparation: Option<Preparation>,
    /// What initializing it takes.
    pub initialization: Option<Initialization>,
    /// Why it, or the member, is reachable; absent if there is only the JDK.
    pub usage: Option<Usage>,
    /// The code of each method that was asked about.
    pub methods: Vec<MethodWalk>,
}

impl Explanation {
    /// Whether the class loads and links.
    pub fn links(&self) -> bool {
        self.initialization.is_some()
    }
}

/// How the application comes to use the class or method.
#[derive(Debug, Serialize)]
pub struct Usage {
    /// Where the search started, in words.
    pub entry_points: Vec<String>,
    /// `reachable`, `conditional`, `reflection` or `unreachable`.
    pub reason: &'static str,
    /// The shortest chain of calls to the first use.
    pub path: Vec<Call>,
}

/// An instruction on the way to a use.
#[derive(Debug, Serialize)]
pub struct Call {
    /// The class and method.
    pub method: String,
    /// The source line.
    pub line: Option<u16>,
    /// The jar or folder.
    pub source: String,
}

/// An error that HotSpot would throw, with `check`'s diagnosis.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// The error's class.
    pub error: &'static str,
    /// Its message.
    pub message: String,
    /// The facts behind it.
    pub explanation: Vec<String>,
    /// What to change.
    pub help: String,
}

impl Problem {
    fn new(application: &Application, error: &LinkError, user: Option<&Class>) -> Self {
        let diagnosis = tenon_check::diagnose(application, error, user.and_then(|user| application.source_of(user)));
        let (error, message) = (error.fault().java_class(), error.fault().message(application.release()));
        Self { error, message, explanation: diagnosis.explanation, help: diagnosis.help }
    }
}

/// Why there is no explanation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The application could not be read.
    #[error(transparent)]
    Application(#[from] tenon_application::Error),
    /// Its entry points could not be found.
    #[error(transparent)]
    Check(#[from] tenon_check::Error),
    /// Neither the JDK nor an input has the class.
    #[error("cannot find the class {name}{}", .similar.as_ref().map(|it| format!("; did you mean {it}?")).unwrap_or_default())]
    NoSuchClass {
        /// What was asked for.
        name: String,
        /// A class of that name in another package.
        similar: Option<String>,
    },
    /// The class declares no such member.
    #[error("{class} declares no member {member}; it has {declared}")]
    NoSuchMember {
        /// The class.
        class: String,
        /// The member asked for.
        member: String,
        /// Those that it declares.
        declared: String,
    },
}

/// Explains `CLASS` or `CLASS.MEMBER` in an application that has loaded nothing yet, so that the order of loading shows.
pub fn explain(application: &Application, options: &tenon_check::Options, name: &str) -> Result<Explanation, Error> {
    let subject = Subject::find(application, name)?;
    let (mut explanation, class) = application.run(|| phases(application, &subject))??;
    if let Some(class) = class.filter(|_| application.class_count() > 0) {
        let methods: Vec<_> = subject.methods(&class).map(|method| method.index).collect();
        let usage = tenon_check::reachability(application, options, &class, &methods)?;
        let call = |site: tenon_check::Site| Call { method: site.to_string(), line: site.line, source: site.source };
        let path = usage.path.into_iter().map(call).collect();
        explanation.usage = Some(Usage { entry_points: usage.entry_points, reason: usage.reason.code(), path });
    }
    Ok(explanation)
}

fn phases(application: &Application, subject: &Subject) -> Result<(Explanation, Option<Arc<Class>>), Error> {
    let linking = application.linking();
    let loaded = linking.load(&application.realms()[subject.realm].loader, &subject.class, Cause::Request);
    let loading = load::describe(application, subject, &loaded);
    let class = loaded.as_ref().ok();
    class.map_or(Ok(()), |class| subject.check_member(class))?;
    let references = class.and_then(|class| Some(References::new(class.clone(), linking.file(class)?)));
    let verification = verify::run(application, &loaded, references.as_ref());
    let linked = references.as_ref().filter(|references| references.class.is_linked());
    let targets = linked.map(|references| initialize::initializer_targets(linking, references)).unwrap_or_default();
    let walks = references.iter().flat_map(|it| subject.methods(&it.class).map(|m| code::walk(application, it, &m)));
    let explanation = Explanation {
        class: tenon_classfile::dotted(&subject.class),
        member: subject.member.clone(),
        jdk: application.jdk().version().into(),
        preparation: linked.map(|references| prepare::describe(references, &targets)),
        initialization: linked.map(|references| initialize::describe(&references.class, &targets)),
        usage: None,
        methods: walks.collect(),
        loading,
        verification,
    };
    Ok((explanation, class.cloned()))
}
