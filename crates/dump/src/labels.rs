//! Shows a file byte by byte with the name and meaning of each item, and points at the item that is broken.

use std::fmt::Write;

use tenon_classfile::{ClassFile, FormatError, Tag};

use crate::structure::{self, Node, Value, each_leaf};
use crate::{Fault, Located, constant_text, instruction_text};

const ROW: usize = 8;
/// How many items an excerpt shows before the broken one.
const CONTEXT: usize = 3;

pub(crate) fn write(file: &ClassFile, located: &Located<'_>, tree: &[Node<'_>]) -> String {
    let mut out = format!("Classfile {}\n", located.address());
    each_leaf(tree, &mut String::new(), &mut |path, node| rows(&mut out, file, path, node, usize::MAX));
    out
}

fn rows(out: &mut String, file: &ClassFile, path: &str, node: &Node<'_>, limit: usize) {
    let bytes = &file.bytes()[node.range.clone()];
    for row in 0..bytes.len().div_ceil(ROW).clamp(1, limit) {
        let digits: String = bytes.iter().skip(row * ROW).take(ROW).map(|byte| format!(" {byte:02x}")).collect();
        let _ = write!(out, "{:06x} {digits}", node.range.start + row * ROW);
        if row == 0 {
            let _ = write!(out, "{:1$}  {path}", "", 3 * ROW - digits.len());
            if let Some(meaning) = meaning(file, node) {
                let _ = write!(out, " = {}", meaning.replace('\n', " ").trim_end());
            }
        }
        out.push('\n');
    }
}

fn meaning(file: &ClassFile, node: &Node<'_>) -> Option<String> {
    Some(match node.value {
        Value::Number(number) if node.name == "magic" => format!("{number:#X}"),
        Value::Number(number) => number.to_string(),
        Value::Tag(number, name) => format!("{number} {name}"),
        Value::Index(index) if index.0 == 0 => "#0".into(),
        Value::Index(index) => format!("#{index} {}", constant_text(file, index)),
        Value::Flags(bits, holder) => format!("{bits:#06x} {}", holder.names(bits).join(" ")),
        Value::Constant(index) => constant_text(file, index),
        Value::Instruction(instruction) => instruction_text(file, &instruction),
        Value::Bytes(_) | Value::Structure(_) | Value::Table(_) => return None,
    })
}

/// Finds the item that an error is about: the index that it names, else the last item read or the one cut off.
pub(crate) fn point_at(file: &ClassFile, error: &FormatError) -> Fault {
    let (tree, _) = structure::class_file(file);
    let mut read = Vec::new();
    each_leaf(&tree, &mut String::new(), &mut |path, node| {
        let is_cut_off = node.range.is_empty() && error.is_truncation();
        if node.range.start < error.offset() + usize::from(is_cut_off) {
            read.push((path.to_owned(), node));
        }
    });
    let named = read.iter().rposition(|(path, node)| is_named_index(file, error, path, node));
    read.truncate(named.map_or(usize::MAX, |position| position + 1));
    let mut excerpt = String::new();
    read[read.len().saturating_sub(CONTEXT + 1)..]
        .iter()
        .for_each(|(path, node)| rows(&mut excerpt, file, path, node, 1));
    let (item, range) = read.pop().map(|(path, node)| (path, node.range.clone())).unwrap_or_default();
    let _ = writeln!(excerpt, "{:8}{}", "", "^".repeat(3 * range.len().clamp(1, ROW) - 1));
    Fault { message: error.message().into(), offset: range.start, item, excerpt }
}

/// The parser checks an index some way past it, and those in the pool only at the pool's end.
fn is_named_index(file: &ClassFile, error: &FormatError, path: &str, node: &Node<'_>) -> bool {
    let Value::Index(index) = node.value else { return false };
    let expected = match node.name {
        "class_index" => Tag::Class,
        "name_and_type_index" => Tag::NameAndType,
        _ => Tag::Utf8,
    };
    error.message().contains(&format!("index {index} "))
        && (!path.starts_with("constant_pool") || file.pool().tag(index) != expected)
}
