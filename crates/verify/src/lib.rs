//! Bytecode verification (JVMS 4.10), with HotSpot's verdicts, messages and order of loading.
#![forbid(unsafe_code)]

mod error;
mod hierarchy;

use tenon_classfile::ClassFile;

pub use error::{FrameView, Rejection, VerifyError, VerifyErrorKind};
pub use hierarchy::Hierarchy;

/// Verifies classes, one at a time, and reuses its buffers from one to the next.
#[derive(Default)]
pub struct Verifier {}

impl Verifier {
    /// Verifies every method of `file`, as the HotSpot of Java `release` does.
    pub fn verify<H: Hierarchy>(
        &mut self,
        _file: &ClassFile,
        _release: u16,
        _hierarchy: &mut H,
    ) -> Result<(), Rejection<H::Error>> {
        Err(Rejection::Invalid(Box::new(VerifyError {
            kind: VerifyErrorKind::Verify,
            message: "bytecode verification is not implemented".into(),
            method: None,
            pc: None,
            instruction: None,
            reason: None,
            found: None,
            expected: None,
            classes: Vec::new(),
        })))
    }
}
