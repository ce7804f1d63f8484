//! A graph of the bootstrap loader's objects in a form that outlives the run, and its making from that form.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use tenon_classfile::descriptor::Kind;
use tenon_vm::ARRAY_BASE;

use crate::prelude::*;

/// A position in [`Graph::nodes`] plus one, or 0 for `null`.
pub(super) type NodeIndex = u32;

/// One object. A `class` is a position in [`Graph::classes`].
#[derive(Serialize, Deserialize)]
pub(super) enum Node<'a> {
    Instance {
        class: usize,
    },
    /// An array of references.
    Array {
        class: usize,
        length: usize,
    },
    /// A `byte[]`.
    Bytes(#[serde(borrow)] Cow<'a, [u8]>),
    /// A string, in modified UTF-8. It comes back interned.
    Text(#[serde(borrow)] Cow<'a, [u8]>),
    /// The value of a `static final` field. It is not copied: each run has its own, such as an enum's constant.
    Constant {
        class: usize,
        field: u16,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Graph<'a> {
    #[serde(borrow)]
    pub classes: Vec<Name<'a>>,
    #[serde(borrow)]
    pub nodes: Vec<Node<'a>>,
    /// The identity hashes that had been drawn, on which the places in hash tables rest.
    pub hashes: Vec<(NodeIndex, u32)>,
    /// The fields and elements of each node in turn: a primitive's bits, or a [`NodeIndex`].
    pub values: Vec<u64>,
}

/// The internal name of a class or a package.
#[derive(Serialize, Deserialize)]
pub(crate) struct Name<'a>(#[serde(borrow)] pub Cow<'a, [u8]>);

/// The fields that an instance has, inherited ones included.
pub(super) fn instance_fields(class: ClassRef) -> impl Iterator<Item = tenon_link::Field> {
    class.lineage().flat_map(|class| class.fields()).filter(|field| !field.is_static())
}

impl Graph<'_> {
    /// Makes the objects, in the order of the nodes. `None` means that a constant has another hash in this run.
    pub(super) fn build(&self, t: &mut Thread) -> Result<Option<Vec<Handle>>> {
        let bootstrap = t.loader(None);
        let classes: Vec<_> =
            self.classes.iter().map(|name| t.load_class(&bootstrap, &name.0)).collect::<Result<_>>()?;
        let mut objects = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            objects.push(match *node {
                Node::Instance { class } => t.allocate(classes[class])?,
                Node::Array { class, length } => t.new_array(classes[class], length)?,
                Node::Bytes(ref bytes) => t.new_primitive_array(b'B', bytes)?,
                Node::Text(ref text) => t.intern_modified_utf8(text)?,
                Node::Constant { class, field } => {
                    t.initialize(classes[class])?;
                    let offset = RuntimeClass::offset_of(&classes[class].field(field));
                    let value = t.mirror(classes[class])?.get_object(t, offset);
                    t.non_null(value)?
                }
            });
        }
        let object = |index: NodeIndex| Some(objects[index.checked_sub(1)? as usize]);
        // SAFETY: a handle's reference is current and not null.
        let claim = |&(index, hash): &_| object(index).is_some_and(|it| unsafe { it.raw().claim_hash(hash) });
        if !self.hashes.iter().all(claim) {
            return Ok(None);
        }
        let place = |field: tenon_link::Field| (RuntimeClass::offset_of(&field), field.descriptor()[0]);
        let layouts: Vec<Vec<_>> = classes.iter().map(|class| instance_fields(class).map(place).collect()).collect();
        let mut values = self.values.iter();
        let mut fill = |target: Handle, (offset, letter): (usize, u8)| match (values.next(), Kind::of(letter)) {
            (None | Some(0), _) => {}
            (Some(&index), Kind::Reference) => target.set_object(offset, object(index as NodeIndex)),
            (Some(&bits), kind) => target.set_value(offset, letter, Value::primitive(kind, bits)),
        };
        for (node, &target) in self.nodes.iter().zip(&objects) {
            match *node {
                Node::Instance { class } => layouts[class].iter().for_each(|&field| fill(target, field)),
                Node::Array { length, .. } => (0..length).for_each(|at| fill(target, (ARRAY_BASE + 4 * at, b'L'))),
                Node::Bytes(_) | Node::Text(_) | Node::Constant { .. } => {}
            }
        }
        Ok(Some(objects))
    }
}
