//! Tenon as a library: link a Java application without running it.

pub use tenon_application::{Application, Error, Input, Options, Purpose, Verification};
pub use {
    tenon_application as application, tenon_archive as archive, tenon_classfile as classfile, tenon_config as config,
    tenon_link as link, tenon_report as report,
};
