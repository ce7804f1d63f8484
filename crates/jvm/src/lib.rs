//! Tenon as a library: link a Java application without running it.
//!
//! [`Application::open`] finds the JDK and opens the jars. [`Application::verify`] then gives a verdict on each class, as
//! `tenon verify` does, and [`check::check`] the findings of `tenon check`. [`report`] writes either as the commands do.
//!
//! ```no_run
//! use tenon_jvm::check::{self, Severity};
//! use tenon_jvm::{Application, Options};
//!
//! let application = Application::open(&Options::paths(["app.jar", "lib"]))?;
//! for (class, rejection) in application.verify()?.rejections() {
//!     println!("{class}: {}: {}", rejection.error, rejection.message);
//! }
//!
//! let options = check::Options { main_classes: vec!["app.Main".into()], ..Default::default() };
//! for finding in check::check(&application, &options)?.with_severity(Severity::Error) {
//!     println!("{}: {}; {}", finding.error, finding.message, finding.diagnosis.help);
//! }
//! # Ok::<(), check::Error>(())
//! ```
//!
//! The layers below are here too: [`archive`] reads jars and the JDK, [`classfile`] parses classes, and [`link`] loads,
//! links and resolves them.
#![forbid(unsafe_code)]

pub use tenon_application::{Application, Error, Input, Options, Purpose, Verification};
pub use {
    tenon_application as application, tenon_archive as archive, tenon_check as check, tenon_classfile as classfile,
    tenon_config as config, tenon_link as link, tenon_report as report,
};
