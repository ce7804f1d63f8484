//! Why a class failed verification.

use std::fmt;

use tenon_classfile::Pc;

/// A class that cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection<E> {
    /// The bytecode is wrong.
    Invalid(Box<VerifyError>),
    /// The verifier needed a class that did not load.
    Load {
        /// The loader's error.
        error: E,
        /// The method that needed the class, as a position in `ClassFile::methods`.
        method: u16,
        /// The instruction that needed the class.
        pc: Pc,
    },
}

/// The Java error that a fault in bytecode becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VerifyErrorKind {
    /// `VerifyError`.
    Verify,
    /// `ClassFormatError`: a table of the `Code` attribute does not fit the code.
    ClassFormat,
    /// `LinkageError`: the code verifies, but HotSpot cannot tell where it keeps references.
    Linkage,
}

/// A fault in a method's bytecode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    /// The Java error that this becomes.
    pub kind: VerifyErrorKind,
    /// HotSpot's whole message, with its "Exception Details".
    pub message: String,
    /// The method, as a position in `ClassFile::methods`.
    pub method: Option<u16>,
    /// Where in the method.
    pub pc: Option<Pc>,
    /// The mnemonic of the instruction at `pc`.
    pub instruction: Option<String>,
    /// What is wrong there, in a sentence.
    pub reason: Option<String>,
    /// The types that the locals and the stack hold.
    pub found: Option<FrameView>,
    /// The types that the `StackMapTable` wants them to hold.
    pub expected: Option<FrameView>,
    /// The classes that a failed assignability test named: the one found, then the one expected.
    pub classes: Vec<Vec<u8>>,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}

/// The types in a frame, one per slot, as HotSpot writes them: `integer`, `'java/lang/String'`, `top`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameView {
    /// The local variables.
    pub locals: Vec<String>,
    /// The operand stack, deepest first.
    pub stack: Vec<String>,
}
