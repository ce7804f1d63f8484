//! Points at the item of a file that is broken.

use tenon_classfile::{ClassFile, FormatError, Tag};

use crate::labels::{Labeller, ROW};
use crate::structure::{self, Node, Value, each_leaf};

/// How many items an excerpt shows before the broken one.
const CONTEXT: usize = 3;

/// Where a class file is broken.
pub struct Fault {
    /// What is wrong.
    pub message: String,
    /// The position of the item that is wrong or cut off.
    pub offset: usize,
    /// That item, such as `methods[2].name_index`.
    pub item: String,
    /// The bytes around it, with a line that points at it.
    pub excerpt: String,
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
    let mut labeller = Labeller::new(file);
    read[read.len().saturating_sub(CONTEXT + 1)..].iter().for_each(|(path, node)| labeller.rows(path, node, 1));
    let (item, range) = read.pop().map(|(path, node)| (path, node.range.clone())).unwrap_or_default();
    let excerpt = format!("{}{:8}{}\n", labeller.out, "", "^".repeat(3 * range.len().clamp(1, ROW) - 1));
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
