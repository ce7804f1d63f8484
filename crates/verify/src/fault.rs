//! A fault as a verifier meets it, and its wording as HotSpot's error.

use std::fmt::Write;

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{ClassFile, Opcode, Pc, dotted, text};

use crate::names::Names;
use crate::types::Type;
use crate::{FrameView, VerifyError, VerifyErrorKind, listing};

/// Boxed, so that success travels in a register.
pub(crate) type Checked<T = ()> = Result<T, Box<Fault>>;

/// Who found a fault, which decides its Java error, its wording and whether version 50 gets a second chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// Type checking refused the code.
    Checking,
    /// Type checking found that a table does not fit the code.
    Misfit,
    /// The `StackMapTable` cannot be read.
    BrokenTable,
    /// Type inference refused the code or its exception table.
    Inference,
    /// Dead code has no map of references.
    OopMap,
    /// The class takes more work than is allowed.
    TooComplex,
    /// A class did not load.
    NotLoaded,
}

/// A frame at the time of a fault.
pub(crate) struct Snapshot {
    pub pc: Pc,
    pub this_is_uninitialized: bool,
    pub view: FrameView,
}

impl FrameView {
    pub(crate) fn of(names: &Names, locals: &[Type], stack: &[Type]) -> Self {
        let show = |types: &[Type]| types.iter().map(|&slot| names.show(slot)).collect();
        Self { locals: show(locals), stack: show(stack) }
    }
}

pub(crate) struct Fault {
    pub cause: Cause,
    pub kind: VerifyErrorKind,
    pub text: String,
    pub method: u16,
    pub pc: Option<Pc>,
    pub reason: Option<String>,
    pub found: Option<Snapshot>,
    pub expected: Option<Snapshot>,
    /// The frame before the instruction, for where HotSpot's message shows none.
    pub context: Option<FrameView>,
    pub classes: Vec<Vec<u8>>,
}

impl Fault {
    #[cold]
    pub fn new(cause: Cause, text: impl ToString) -> Box<Self> {
        let (text, classes) = (text.to_string(), Vec::new());
        let kind = match cause {
            Cause::Misfit | Cause::BrokenTable => VerifyErrorKind::ClassFormat,
            Cause::OopMap => VerifyErrorKind::Linkage,
            _ => VerifyErrorKind::Verify,
        };
        Box::new(Self {
            cause,
            kind,
            text,
            method: 0,
            pc: None,
            reason: None,
            found: None,
            expected: None,
            context: None,
            classes,
        })
    }

    #[cold]
    pub fn too_complex() -> Box<Self> {
        Self::new(Cause::TooComplex, "Class is too large or too complex for Tenon to verify")
    }

    #[cold]
    pub fn not_loaded() -> Box<Self> {
        Self::new(Cause::NotLoaded, "")
    }

    /// Gives the fault a place, unless it has one.
    pub fn at(mut self: Box<Self>, pc: Pc) -> Box<Self> {
        self.pc.get_or_insert(pc);
        self
    }

    /// Records the classes of a failed assignability test.
    pub fn between(mut self: Box<Self>, names: &Names, found: Type, expected: Type) -> Box<Self> {
        self.classes = names.name(found).zip(names.name(expected)).map_or_else(Vec::new, |(a, b)| vec![a, b]);
        self
    }

    pub fn into_error(self, file: &ClassFile) -> VerifyError {
        VerifyError {
            kind: self.kind,
            message: self.message(file),
            method: Some(self.method),
            pc: self.pc,
            instruction: self.opcode(file).and_then(Opcode::from_byte).map(|opcode| opcode.mnemonic().into()),
            reason: self.reason.or(Some(self.text)),
            found: self.found.map(|frame| frame.view).or(self.context),
            expected: self.expected.map(|frame| frame.view),
            classes: self.classes,
        }
    }

    fn opcode(&self, file: &ClassFile) -> Option<u8> {
        file.code(&file.methods()[usize::from(self.method)])?.bytes.get(usize::from(self.pc?)).copied()
    }

    fn message(&self, file: &ClassFile) -> String {
        let method = &file.methods()[usize::from(self.method)];
        let signature = file.method_signature(method);
        let (class, name, descriptor) = (text(file.name()), text(signature.name), text(signature.descriptor));
        let mut message = self.text.clone();
        match self.cause {
            Cause::BrokenTable | Cause::NotLoaded => {}
            Cause::OopMap => _ = write!(message, " in method {name}"),
            Cause::Misfit | Cause::TooComplex => {
                let types = MethodType(signature.descriptor);
                let (result, class, parameters) =
                    (types.source_result(), dotted(file.name()), types.source_parameters());
                _ = write!(message, " in method '{result} {class}.{name}({parameters})'");
            }
            Cause::Inference => {
                message = format!("(class: {class}, method: {name} signature: {descriptor}) {message}");
                message.truncate(message.floor_char_boundary(class.len() + 1023));
            }
            Cause::Checking => {
                let mnemonic = self
                    .opcode(file)
                    .map_or("<invalid>", |byte| Opcode::from_byte(byte).map_or("<illegal>", Opcode::mnemonic));
                let pc = self.pc.unwrap_or(0);
                message += "\nException Details:\n";
                section(&mut message, "Location", [format!("{class}.{name}{descriptor} @{pc}: {mnemonic}")]);
                section(&mut message, "Reason", self.reason.clone());
                section(&mut message, "Current Frame", self.found.iter().flat_map(listing::frame));
                section(&mut message, "Stackmap Frame", self.expected.iter().flat_map(listing::frame));
                if let Some(code) = file.code(method) {
                    section(&mut message, "Bytecode", listing::bytecode(&code));
                    section(&mut message, "Exception Handler Table", listing::handlers(&code));
                    section(&mut message, "Stackmap Table", listing::stack_map(&code));
                }
            }
        }
        message
    }
}

/// Adds a part of the "Exception Details", unless it has no lines.
fn section(message: &mut String, title: &str, lines: impl IntoIterator<Item = String>) {
    for (number, line) in lines.into_iter().enumerate() {
        if number == 0 {
            _ = writeln!(message, "  {title}:");
        }
        _ = writeln!(message, "    {line}");
    }
}
