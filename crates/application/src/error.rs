//! Why an application could not be examined, and failures that belong to no one class.

/// Something that stops the work. A fault in a class is no such thing: it is a result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, or the JDK, could not be read.
    #[error(transparent)]
    Unreadable(#[from] tenon_archive::Error),
    /// A file was read, but is not what it should be.
    #[error("{file}: {cause}")]
    Invalid {
        /// The file.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The inputs hold no class. This names them, and perhaps what to name instead.
    #[error("no class files in {0}")]
    NoClasses(String),
    /// An option's value makes no sense.
    #[error("{0}")]
    BadOption(String),
    /// No class can be judged, because the JVM would not start.
    #[error("the JVM would not start: {}: {}; {}", .0.error, .0.message, .0.help)]
    WouldNotStart(Box<Failure>),
    /// The threads could not be started.
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    pub(crate) fn invalid(file: impl ToString, cause: impl ToString) -> Self {
        Self::Invalid { file: file.to_string(), cause: cause.to_string() }
    }
}

/// The outcome of opening or examining an application.
pub type Result<T> = std::result::Result<T, Error>;

/// What Java throws because of a module or a service file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    /// The binary name of the exception's class.
    pub error: &'static str,
    /// HotSpot's message.
    pub message: String,
    /// The jar or folder at fault.
    pub source: String,
    /// What to change.
    pub help: String,
}
