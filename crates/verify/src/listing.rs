//! The listings in a `VerifyError`'s "Exception Details", a line at a time.

use tenon_classfile::Code;
use tenon_classfile::stack_map::{Entries, FrameKind, Item};

use crate::fault::Snapshot;

pub(crate) fn frame(frame: &Snapshot) -> [String; 4] {
    let list = |types: &[String]| if types.is_empty() { "{ }".into() } else { format!("{{ {} }}", types.join(", ")) };
    [
        format!("bci: @{}", frame.pc),
        format!("flags: {{{} }}", if frame.this_is_uninitialized { " flagThisUninit" } else { "" }),
        format!("locals: {}", list(&frame.view.locals)),
        format!("stack: {}", list(&frame.view.stack)),
    ]
}

pub(crate) fn bytecode<'a>(code: &Code<'a>) -> impl Iterator<Item = String> + use<'a> {
    let empty_row = code.bytes.len().is_multiple_of(16).then_some(&[][..]);
    code.bytes.chunks(16).chain(empty_row).enumerate().map(|(row, bytes)| {
        let pairs = bytes.chunks(2).map(|pair| pair.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        format!("{:07x}: {:39}", row * 16, pairs.collect::<Vec<_>>().join(" "))
    })
}

pub(crate) fn handlers<'a>(code: &Code<'a>) -> impl Iterator<Item = String> + use<'a> {
    code.handlers().map(|handler| format!("bci [{}, {}] => handler: {}", handler.start, handler.end, handler.target))
}

/// The frames of the `StackMapTable`, as far as it can be read.
pub(crate) fn stack_map(code: &Code<'_>) -> Vec<String> {
    let Some(Ok((count, mut entries))) = code.stack_map.map(Entries::new) else { return Vec::new() };
    (0..count).map_while(|_| entry(&mut entries)).collect()
}

fn entry(entries: &mut Entries<'_>) -> Option<String> {
    let (pc, kind) = entries.frame().ok()?;
    Some(match kind {
        FrameKind::Same { extended: false } => format!("same_frame(@{pc})"),
        FrameKind::Same { extended: true } => format!("same_frame_extended(@{pc})"),
        FrameKind::OneItem { extended: false } => {
            format!("same_locals_1_stack_item_frame(@{pc},{})", items(entries, 1)?)
        }
        FrameKind::OneItem { extended: true } => {
            format!("same_locals_1_stack_item_extended(@{pc},{})", items(entries, 1)?)
        }
        FrameKind::Chop(count) => format!("chop_frame(@{pc},{count})"),
        FrameKind::Append(count) => format!("append_frame(@{pc},{})", items(entries, count.into())?),
        FrameKind::Full => {
            let mut counted = || entries.count().ok().and_then(|count| items(entries, count));
            format!("full_frame(@{pc},{{{}}},{{{}}})", counted()?, counted()?)
        }
    })
}

fn items(entries: &mut Entries<'_>, count: u16) -> Option<String> {
    let show = |item| match item {
        Item::Object(index) => format!("Object[#{index}]"),
        Item::Uninitialized(pc) => format!("Uninitialized[#{pc}]"),
        simple => format!("{simple:?}"),
    };
    Some((0..count).map(|_| entries.item().ok().map(show)).collect::<Option<Vec<_>>>()?.join(","))
}
