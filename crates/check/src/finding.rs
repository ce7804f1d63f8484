//! What a check finds.

use std::fmt;

use tenon_link::Phase;
use tenon_verify::VerifyError;

/// The outcome of a check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The JDK's version, such as `17.0.15`.
    pub jdk: String,
    /// The Java release that was checked for.
    pub release: u16,
    /// The number of the application's classes.
    pub classes: usize,
    /// The names of its jars and folders, in search order.
    pub sources: Vec<String>,
    /// Where the search for reachable code started, in words.
    pub entry_points: Vec<String>,
    /// The number of the application's methods that can run.
    pub methods_reached: usize,
    /// The number of reachable uses of reflection whose target could not be worked out.
    pub unfollowed_reflection: usize,
    /// One for each root cause, gravest first.
    pub findings: Vec<Finding>,
    /// The suppressions and the entries of a baseline that fit no finding, as sentences.
    pub stale: Vec<String>,
}

impl Report {
    pub(crate) fn sort(&mut self) {
        self.findings.sort_by(|a, b| {
            (a.severity, a.reason, a.error, &a.message).cmp(&(b.severity, b.reason, b.error, &b.message))
        });
    }

    /// The number of findings that a suppression or a baseline has made notes.
    pub fn accepted(&self) -> usize {
        self.findings.iter().filter(|finding| matches!(finding.reason, Reason::Suppressed | Reason::Baseline)).count()
    }

    /// The findings of one severity.
    pub fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Reachable from an entry point, and nothing guards it.
    Error,
    /// Reachable only through something that cannot be decided; or a hazard.
    Warning,
    /// Guarded or unreachable.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// Why a finding has its severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// Calls lead to it, and nothing guards it.
    Reachable,
    /// It is reached only for some input, by code whose jar treats the missing library as optional.
    OptionalDependency,
    /// It is reached only under some setting or platform, or if the JDK calls back.
    Conditional,
    /// Only reflection that could not be followed may lead to it.
    Reflection,
    /// It is no failure, but may lead to one.
    Hazard,
    /// A suppression accepts it.
    Suppressed,
    /// The baseline accepts it.
    Baseline,
    /// A probe, a test of the JDK's version or a handler guards it.
    Guarded,
    /// No entry point leads to it.
    Unreachable,
}

impl Reason {
    /// Its name in machine-readable output.
    pub fn code(self) -> &'static str {
        match self {
            Self::Reachable => "reachable",
            Self::OptionalDependency => "optional-dependency",
            Self::Conditional => "conditional",
            Self::Reflection => "reflection",
            Self::Hazard => "hazard",
            Self::Suppressed => "suppressed",
            Self::Baseline => "baseline",
            Self::Guarded => "guarded",
            Self::Unreachable => "unreachable",
        }
    }
}

/// One root cause, with every place where it shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The same across runs, line numbers and versions of jars.
    pub id: String,
    /// How much it matters.
    pub severity: Severity,
    /// Why.
    pub reason: Reason,
    /// The exception that HotSpot would throw, or the name of a hazard.
    pub error: &'static str,
    /// That exception's message.
    pub message: String,
    /// The step of the life cycle that fails.
    pub phase: Phase,
    /// The places, gravest first.
    pub sites: Vec<Site>,
    /// The shortest chain of calls from an entry point to the first site; empty if none leads there.
    pub path: Vec<Site>,
    /// The cause, and what to change.
    pub diagnosis: Diagnosis,
    /// The instruction and the frames, if the verifier rejected bytecode.
    pub bytecode: Option<Box<VerifyError>>,
}

impl Finding {
    /// What stops the JVM before it loads the main class.
    pub(crate) fn at_launch(failure: &tenon_application::Failure) -> Self {
        let (cause, grade) = (format!("{} {}", failure.error, failure.message), (Severity::Error, Reason::Reachable));
        let mut finding = Self::new(&cause, grade, failure.error, failure.message.clone(), Phase::Load);
        let (class, source) = ("module-info".into(), failure.source.clone());
        finding.sites.push(Site { class, method: None, pc: None, line: None, file: None, source });
        finding.diagnosis.help = failure.help.clone();
        finding
    }

    /// A finding with no sites yet. Its id is made from `cause`, which must name neither a line nor a jar's version.
    pub(crate) fn new(
        cause: &str,
        (severity, reason): (Severity, Reason),
        error: &'static str,
        message: String,
        phase: Phase,
    ) -> Self {
        Self {
            id: format!("{:016x}", twox_hash::XxHash64::oneshot(0, cause.as_bytes())),
            severity,
            reason,
            error,
            message,
            phase,
            sites: Vec::new(),
            path: Vec::new(),
            diagnosis: Diagnosis::default(),
            bytecode: None,
        }
    }
}

/// A place in the application.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// The binary name of the class.
    pub class: String,
    /// The method's name and descriptor; `None` where the class as a whole fails.
    pub method: Option<String>,
    /// The instruction.
    pub pc: Option<u16>,
    /// Its line in the source file.
    pub line: Option<u16>,
    /// The name of the source file.
    pub file: Option<String>,
    /// The jar or folder that holds the class.
    pub source: String,
}

impl fmt::Display for Site {
    /// `app.Main.main`, or the class alone.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method.as_deref().and_then(|method| method.split('(').next()) {
            Some(name) => write!(f, "{}.{name}", self.class),
            None => f.write_str(&self.class),
        }
    }
}

/// Why something fails, and what to change.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The facts, as sentences.
    pub explanation: Vec<String>,
    /// What to change.
    pub help: String,
    /// The jar whose copy of the class at fault is the one loaded.
    pub winner: Option<String>,
    /// The jars with a shadowed copy that would have worked.
    pub shadowed: Vec<String>,
    /// The root package of a library that is missing altogether. Findings that share it share their remedy.
    pub library: Option<String>,
}
