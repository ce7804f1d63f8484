//! Labels each byte of a class file with the item of JVMS chapter 4 that it belongs to. It checks nothing.

mod grammar;

use std::ops::Range;

use tenon_classfile::{ClassFile, FormatError, Instruction, Pc, Pool, PoolIndex, Reader};

use crate::flags::Holder;
pub(crate) use grammar::{OLD_FRAME, STACK_MAP_FRAME, TYPE_ANNOTATION_TARGET};

/// How deeply items may nest; each level of an annotation takes up to two.
const MAX_DEPTH: usize = 100;
/// How many structures and elements of tables a file may have. The largest real classes have a tenth as many.
const MAX_ITEMS: usize = 3_000_000;

/// One item of the file.
pub(crate) struct Node<'a> {
    /// Its name in the specification; empty for an element of a table.
    pub(crate) name: &'static str,
    pub(crate) range: Range<usize>,
    pub(crate) value: Value<'a>,
}

pub(crate) enum Value<'a> {
    Number(u32),
    /// A number that picks one of several forms, with the form's name.
    Tag(u8, &'static str),
    Index(PoolIndex),
    Flags(u16, Holder),
    /// The contents of this entry of the pool.
    Constant(PoolIndex),
    Instruction(Instruction<'a>),
    Bytes(&'a [u8]),
    Structure(Vec<Node<'a>>),
    /// Each element with its position.
    Table(Vec<(usize, Node<'a>)>),
}

/// A rule of the grammar.
pub(crate) enum Item {
    U1(&'static str),
    U2(&'static str),
    U4(&'static str),
    Index(&'static str),
    Flags(&'static str, Holder),
    /// A count, and a table whose elements have the given items.
    Table(&'static Item, &'static str, &'static [Item]),
    /// Items that depend on what has been read.
    Variable(fn(&mut Walk<'_>) -> Result),
}

/// The name and the items that a tag stands for.
type Form = Option<(&'static str, &'static [Item])>;

type Result<T = ()> = std::result::Result<T, FormatError>;

/// The state of a walk through a file.
pub(crate) struct Walk<'a> {
    file: &'a ClassFile,
    reader: Reader<'a>,
    /// The items read so far of the innermost structure.
    nodes: Vec<Node<'a>>,
    depth: usize,
    count: usize,
    /// The first attribute whose contents do not fit its length.
    fault: Option<FormatError>,
}

/// The items of a file, as far as they can be told apart, and the first reason why some cannot.
pub(crate) fn class_file(file: &ClassFile) -> (Vec<Node<'_>>, Option<FormatError>) {
    let mut walk = Walk::new(file, Reader::new(file.bytes()));
    let outcome = walk.items(grammar::CLASS_FILE);
    walk.remainder("unread");
    (walk.nodes, walk.fault.or(outcome.err()))
}

/// Reads one structure at a reader's position.
pub(crate) fn read<'a>(file: &'a ClassFile, reader: &mut Reader<'a>, items: &[Item]) -> Result<Vec<Node<'a>>> {
    let mut walk = Walk::new(file, reader.clone());
    walk.items(items)?;
    *reader = walk.reader;
    Ok(walk.nodes)
}

/// A reader of a part of the file, whose offsets count from the file's start.
pub(crate) fn window(file: &ClassFile, start: usize, length: usize) -> Reader<'_> {
    Reader::at(&file.bytes()[..file.bytes().len().min(start + length)], start)
}

/// Calls `visit` with the path, such as `methods[2].name_index`, of each item that holds no others.
pub(crate) fn each_leaf<'a>(nodes: &'a [Node<'a>], path: &mut String, visit: &mut impl FnMut(&str, &'a Node<'a>)) {
    for node in nodes {
        let length = path.len();
        path.extend([if length == 0 || node.name.is_empty() { "" } else { "." }, node.name]);
        match &node.value {
            Value::Structure(items) => each_leaf(items, path, visit),
            Value::Table(elements) => {
                let length = path.len();
                for (position, element) in elements {
                    path.extend(["[", itoa::Buffer::new().format(*position), "]"]);
                    each_leaf(std::slice::from_ref(element), path, visit);
                    path.truncate(length);
                }
            }
            _ => visit(path, node),
        }
        path.truncate(length);
    }
}

impl<'a> Walk<'a> {
    fn new(file: &'a ClassFile, reader: Reader<'a>) -> Self {
        Self { file, reader, nodes: Vec::new(), depth: 0, count: 0, fault: None }
    }

    fn pool(&self) -> Pool<'a> {
        self.file.pool()
    }

    fn items(&mut self, items: &[Item]) -> Result {
        items.iter().try_for_each(|item| self.item(item).map(drop))
    }

    /// Reads an item, and gives its value if that is a number.
    fn item(&mut self, item: &Item) -> Result<u32> {
        match *item {
            Item::U1(name) => self.number(name, 1, Value::Number),
            Item::U2(name) => self.number(name, 2, Value::Number),
            Item::U4(name) => self.number(name, 4, Value::Number),
            Item::Index(name) => self.number(name, 2, |number| Value::Index(PoolIndex(number as u16))),
            Item::Flags(name, holder) => self.number(name, 2, |bits| Value::Flags(bits as u16, holder)),
            Item::Table(count, name, items) => {
                let count = self.item(count)?;
                self.table(name, 0..count as usize, |walk, _| walk.items(items).map(|()| 1)).map(|()| 0)
            }
            Item::Variable(read) => read(self).map(|()| 0),
        }
    }

    /// Takes an item's bytes. One that is cut off is labelled all the same.
    fn leaf(&mut self, name: &'static str, size: usize, value: impl FnOnce(&'a [u8]) -> Value<'a>) -> Result<&'a [u8]> {
        let (start, rest) = (self.reader.offset(), self.reader.rest());
        let taken = self.reader.take(size);
        let value = match taken {
            Ok(bytes) => value(bytes),
            Err(_) => Value::Bytes(self.reader.take(rest.len())?),
        };
        self.nodes.push(Node { name, range: start..self.reader.offset(), value });
        taken
    }

    fn number(&mut self, name: &'static str, size: usize, value: impl FnOnce(u32) -> Value<'a>) -> Result<u32> {
        let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte));
        self.leaf(name, size, |bytes| value(number(bytes))).map(number)
    }

    /// Reads a byte that picks a form, then the items of that form.
    fn union(&mut self, name: &'static str, form: fn(u8) -> Form) -> Result<u8> {
        let label = |tag| form(tag as u8).map_or(Value::Number(tag), |(label, _)| Value::Tag(tag as u8, label));
        let tag = self.number(name, 1, label)? as u8;
        let unknown = || FormatError::malformed(format!("Unknown {name} {tag}"), self.reader.offset());
        self.items(form(tag).ok_or_else(unknown)?.1).map(|()| tag)
    }

    /// Runs `read`, and gives what it read apart from the enclosing structure, even if it fails.
    fn nested<T>(&mut self, name: &'static str, read: impl FnOnce(&mut Self) -> Result<T>) -> (Node<'a>, Result<T>) {
        let (start, outer) = (self.reader.offset(), std::mem::take(&mut self.nodes));
        self.depth += 1;
        self.count += 1;
        let outcome = match (self.depth, self.count) {
            (MAX_DEPTH.., _) => Err(FormatError::malformed(format!("Items nested {MAX_DEPTH} deep"), start)),
            (_, MAX_ITEMS..) => Err(FormatError::malformed(format!("Too large: {MAX_ITEMS} items"), start)),
            _ => read(self),
        };
        self.depth -= 1;
        let mut items = std::mem::replace(&mut self.nodes, outer);
        let value = match items.len() == 1 && items[0].name.is_empty() {
            true => items.remove(0).value,
            false => Value::Structure(items),
        };
        (Node { name, range: start..self.reader.offset(), value }, outcome)
    }

    fn structure(&mut self, name: &'static str, items: &[Item]) -> Result {
        let (node, outcome) = self.nested(name, |walk| walk.items(items));
        self.nodes.push(node);
        outcome
    }

    /// Reads elements at `positions`; `element` tells how many positions each takes.
    fn table(
        &mut self,
        name: &'static str,
        mut positions: Range<usize>,
        mut element: impl FnMut(&mut Self, usize) -> Result<usize>,
    ) -> Result {
        let (start, mut elements, mut outcome) = (self.reader.offset(), Vec::new(), Ok(()));
        while outcome.is_ok() && !positions.is_empty() {
            let (node, width) = self.nested("", |walk| element(walk, positions.start));
            elements.push((positions.start, node));
            outcome = width.map(|width| positions.start += width);
        }
        self.nodes.push(Node { name, range: start..self.reader.offset(), value: Value::Table(elements) });
        outcome
    }

    /// Reads within the next `length` bytes. A fault in there is noted, and the walk goes on after them.
    fn within(&mut self, length: usize, read: impl FnOnce(&mut Self) -> Result) -> Result {
        let inner = window(self.file, self.reader.offset(), length.min(self.reader.rest().len()));
        let mut outer = std::mem::replace(&mut self.reader, inner);
        let outcome = read(self);
        self.remainder("unread");
        if outer.take(length).is_err() {
            return Err(outcome.err().unwrap_or_else(|| overrun(self.reader.offset())));
        }
        self.fault = self.fault.take().or(outcome.err().map(inside_attribute));
        self.reader = outer;
        Ok(())
    }

    fn remainder(&mut self, name: &'static str) {
        if !self.reader.rest().is_empty() {
            let _whole = self.leaf(name, self.reader.rest().len(), Value::Bytes);
        }
    }

    fn instructions(&mut self, length: usize) -> Result {
        self.within(length, |walk| {
            let code = walk.reader.rest();
            walk.table("code", 0..length.min(Pc::MAX.into()), |walk, pc| {
                let instruction = decode(code, pc as Pc, walk.reader.offset())?;
                walk.leaf("", instruction.length.into(), |_| Value::Instruction(instruction)).map(<[u8]>::len)
            })
        })
    }
}

/// The instruction at `pc`, which stands at `offset` in the file.
pub(crate) fn decode(code: &[u8], pc: Pc, offset: usize) -> Result<Instruction<'_>> {
    Instruction::decode(code, pc).map_err(|_| FormatError::malformed(format!("Bad instruction at {pc}"), offset + 1))
}

pub(crate) fn overrun(offset: usize) -> FormatError {
    FormatError::malformed("An attribute is too short for its contents", offset)
}

/// Rewords running out of bytes, for a reader that ends before the file does.
pub(crate) fn inside_attribute(error: FormatError) -> FormatError {
    if error.is_truncation() { overrun(error.offset()) } else { error }
}
