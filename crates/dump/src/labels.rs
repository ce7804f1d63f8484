//! Shows a file byte by byte, with the name and meaning of each item.

use std::fmt::Write;

use tenon_classfile::{ClassFile, PoolIndex};

use crate::structure::{Node, Value, each_leaf};
use crate::{Located, constant_text, instruction_text};

/// The bytes on one line.
pub(crate) const ROW: usize = 8;

pub(crate) fn write(file: &ClassFile, located: &Located<'_>, tree: &[Node<'_>]) -> String {
    let mut labeller = Labeller::new(file);
    labeller.out.reserve(32 * file.bytes().len());
    labeller.out.extend(["Classfile ", &located.address(), "\n"]);
    each_leaf(tree, &mut String::new(), &mut |path, node| labeller.rows(path, node, usize::MAX));
    labeller.out
}

/// Writes the lines of one file. There is one for nearly every other byte, so it avoids `format!` for them.
pub(crate) struct Labeller<'a> {
    file: &'a ClassFile,
    /// The text of each constant that has been shown.
    constants: Vec<Option<String>>,
    pub(crate) out: String,
}

impl<'a> Labeller<'a> {
    pub(crate) fn new(file: &'a ClassFile) -> Self {
        Self { file, constants: vec![None; file.pool().count()], out: String::new() }
    }

    /// Writes an item's first `limit` lines.
    pub(crate) fn rows(&mut self, path: &str, node: &Node<'_>, limit: usize) {
        let mut rows = self.file.bytes()[node.range.clone()].chunks(ROW);
        let first = rows.next().unwrap_or_default();
        self.bytes(node.range.start, first);
        self.out.push_str(&"                          "[3 * first.len()..]);
        self.out.push_str(path);
        self.meaning(node);
        self.out.push('\n');
        for (number, row) in (1..limit).zip(rows) {
            self.bytes(node.range.start + number * ROW, row);
            self.out.push('\n');
        }
    }

    fn bytes(&mut self, offset: usize, bytes: &[u8]) {
        let digit = |value: usize| char::from(b"0123456789abcdef"[value & 15]);
        let width = (offset | 1).ilog2() / 4 + 1;
        (0..width.max(6)).rev().for_each(|place| self.out.push(digit(offset >> (4 * place))));
        self.out.push(' ');
        for byte in bytes.iter().copied().map(usize::from) {
            self.out.push(' ');
            self.out.push(digit(byte >> 4));
            self.out.push(digit(byte));
        }
    }

    fn meaning(&mut self, node: &Node<'_>) {
        let before = self.out.len();
        self.out.push_str(" = ");
        match node.value {
            Value::Number(number) if node.name == "magic" => _ = write!(self.out, "{number:#X}"),
            Value::Number(number) => self.number("", number, ""),
            Value::Tag(number, name) => {
                self.number("", number, " ");
                self.out.push_str(name);
            }
            Value::Index(PoolIndex(0)) => self.out.push_str("#0"),
            Value::Index(index) => {
                self.number("#", index.0, " ");
                self.constant(index);
            }
            Value::Flags(bits, holder) => _ = write!(self.out, "{bits:#06x} {}", holder.names(bits).join(" ")),
            Value::Constant(index) => self.constant(index),
            Value::Instruction(instruction) => self.out.push_str(&instruction_text(self.file, &instruction)),
            Value::Bytes(_) | Value::Structure(_) | Value::Table(_) => return self.out.truncate(before),
        }
        self.out.truncate(self.out.trim_end().len());
    }

    fn number(&mut self, before: &str, number: impl itoa::Integer, after: &str) {
        self.out.extend([before, itoa::Buffer::new().format(number), after]);
    }

    fn constant(&mut self, index: PoolIndex) {
        let spell = || constant_text(self.file, index);
        match self.constants.get_mut(usize::from(index)) {
            Some(known) => self.out.push_str(known.get_or_insert_with(spell)),
            None => self.out.push_str(&spell()),
        }
    }
}
