//! Java class files (JVMS chapter 4): bytes to a checked, indexed view that copies nothing.
//!
//! [`ClassFile::parse`] makes the format checks of JVMS 4.8 in HotSpot's order and with its messages. After that, no
//! accessor fails on an index that the file's own structure holds. Indexes inside bytecode are the verifier's concern.
//!
//! Names and descriptors are `&[u8]` in modified UTF-8, as in the file; [`text`] turns them into a string.
#![forbid(unsafe_code)]

pub mod annotation;
mod attribute;
mod class;
mod code;
pub mod descriptor;
mod error;
mod flags;
mod format;
mod identifier;
mod instruction;
mod member;
pub mod module;
mod opcode;
mod pool;
mod reader;
pub mod stack_map;
mod utf8;

pub use attribute::{
    Attribute, Attributes, BootstrapMethod, EnclosingMethod, InnerClass, LocalVariable, RecordComponent,
};
pub use class::{ClassFile, Version};
pub use code::{Code, Handler};
pub use error::{FormatError, FormatErrorKind};
pub use flags::{ClassFlags, FieldFlags, MethodFlags};
pub use format::{Checks, Rules};
pub use identifier::{is_identifier, is_identifier_part, is_identifier_start};
pub use instruction::{DecodeError, Instruction, Instructions, Operand, Pc, Switch};
pub use member::{FieldInfo, MethodInfo, Signature, SignatureIndex};
pub use opcode::{Effect, Flow, Layout, Opcode};
pub use pool::{Constant, MemberRef, Pool, PoolIndex, ReferenceKind, Tag};
pub use reader::Reader;
pub use utf8::{dotted, encode, package_of, text, utf16};
