//! Refuses a file whose dump would be out of all proportion to it, because it names long constants over and over.

use tenon_classfile::{ClassFile, Constant, Pool, PoolIndex, Tag};

use crate::structure::{self, Value, each_leaf};

/// The text of the constants that a file refers to may come to this many bytes, and [`PER_BYTE`] for each of its own.
const ALLOWANCE: usize = 8 << 20;
const PER_BYTE: usize = 128;
const MOST: usize = 256 << 20;
/// A method handle leads to text through so many entries.
const DEPTH: u8 = 3;

pub(crate) fn is_excessive(file: &ClassFile) -> bool {
    let (bytes, pool) = (file.bytes(), file.pool());
    let limit = (ALLOWANCE + PER_BYTE * bytes.len()).min(MOST);
    // A reference takes two bytes outside the texts, and leads to at most three of them.
    let texts = pool.indexes().filter(|&index| pool.tag(index) == Tag::Utf8).map(|index| pool.utf8(index).len());
    let (all, longest) = texts.fold((0, 0), |(all, longest), length| (all + length, length.max(longest)));
    if ((bytes.len() - all) / 2).saturating_mul(3 * longest) <= limit {
        return false;
    }
    let lengths: Vec<_> = (0..pool.count()).map(|index| text_length(pool, PoolIndex(index as u16), DEPTH)).collect();
    let length = |index: u16| lengths.get(usize::from(index)).copied().unwrap_or(0);
    // Taking every byte for the start of an index settles it for nearly all others, without decoding them.
    let short_or_long = |pair: &[u8]| length(pair[1].into()) + length(u16::from_be_bytes([pair[0], pair[1]]));
    if bytes.windows(2).map(short_or_long).sum::<usize>() <= limit {
        return false;
    }
    let mut total = 0;
    each_leaf(&structure::class_file(file).0, &mut String::new(), &mut |_, node| match node.value {
        Value::Index(index) => total += length(index.0),
        Value::Instruction(instruction) => total += instruction.pool_index().map_or(0, |index| length(index.0)),
        _ => {}
    });
    total > limit
}

fn text_length(pool: Pool<'_>, index: PoolIndex, depth: u8) -> usize {
    let of = |index| depth.checked_sub(1).map_or(0, |depth| text_length(pool, index, depth));
    match pool.get(index) {
        Constant::Utf8(bytes) => bytes.len(),
        Constant::Class { name } | Constant::Module { name } | Constant::Package { name } => of(name),
        Constant::String { value: text } | Constant::MethodType { descriptor: text } => of(text),
        Constant::NameAndType { name, descriptor } => of(name) + of(descriptor),
        Constant::Fieldref { class, name_and_type }
        | Constant::Methodref { class, name_and_type }
        | Constant::InterfaceMethodref { class, name_and_type } => of(class) + of(name_and_type),
        Constant::MethodHandle { reference, .. } => of(reference),
        Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => of(name_and_type),
        _ => 0,
    }
}
