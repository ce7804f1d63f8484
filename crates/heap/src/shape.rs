//! What the collector knows of a class: how large its instances are and where their references lie.

use std::ops::Range;

use crate::{ARRAY_BASE, Owner, Ref, Slot, array_size};

/// The layout of the instances of one class.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// What sort of object an instance is.
    pub kind: Kind,
    /// An instance's size in bytes, a multiple of 8. Unused for arrays.
    pub size: u32,
    /// The offsets of the strong reference fields, inherited ones included.
    pub references: Box<[u32]>,
    /// The static fields, which lie at the end of this class's `Class` object.
    pub statics: Statics,
    /// What an instance, or the `Class` object, keeps from being unloaded.
    pub owner: Owner,
}

/// The part of a `Class` object that holds static fields.
#[derive(Clone, Debug, Default)]
pub struct Statics {
    /// How many bytes they add, a multiple of 8.
    pub size: u32,
    /// The offsets of the references among them, from the start of the object.
    pub references: Box<[u32]>,
}

/// The sorts of object that the collector tells apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// An ordinary instance.
    #[default]
    Instance,
    /// An array of primitives, each `1 << shift` bytes.
    PrimitiveArray {
        /// The logarithm of an element's size.
        shift: u8,
    },
    /// An array of references.
    ReferenceArray,
    /// A `java.lang.ref.Reference`.
    Reference(Reachability, ReferenceFields),
    /// A `java.lang.Class`.
    Mirror {
        /// The offset of a `u32`: one more than the id of the class that it stands for, or 0 for a primitive type.
        class: u16,
    },
    /// A `java.lang.ClassLoader`.
    Loader {
        /// The offset of a `u32`: the [`Owner`] of the classes that it defines.
        owner: u16,
    },
}

/// How firmly a `Reference` holds its referent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reachability {
    /// Until memory is short.
    Soft,
    /// Not at all.
    Weak,
    /// Until the referent's finalizer has run.
    Final,
    /// Not at all, but it is cleared only after finalization.
    Phantom,
}

/// The offsets of the fields of `java.lang.ref.Reference`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReferenceFields {
    /// `referent`, which [`Shape::references`] leaves out.
    pub referent: u16,
    /// `next`, which is not null once a final reference has been found dead.
    pub next: u16,
    /// `discovered`, which links the pending list.
    pub discovered: u16,
}

/// Every class's shape, by class id. The `unsafe` methods need an object with an intact header.
#[derive(Default)]
pub(crate) struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn define(&mut self, class: u32, shape: Shape) {
        if self.0.len() <= class as usize {
            self.0.resize_with(class as usize + 1, Shape::default);
        }
        self.0[class as usize] = shape;
    }

    #[inline(always)]
    pub unsafe fn of(&self, object: Ref) -> &Shape {
        // SAFETY: the caller's promise.
        &self.0[unsafe { object.class() } as usize]
    }

    /// The shape of the class that a `Class` object stands for.
    pub unsafe fn represented(&self, mirror: Ref, class: u16) -> Option<&Shape> {
        // SAFETY: the caller's promise, and the offset is from the mirror's shape.
        unsafe { mirror.get::<u32>(class.into()) }.checked_sub(1).map(|id| &self.0[id as usize])
    }

    #[inline(always)]
    pub unsafe fn size(&self, object: Ref) -> usize {
        // SAFETY: the caller's promise, and the shape says what the object holds.
        unsafe {
            let shape = self.of(object);
            match shape.kind {
                Kind::PrimitiveArray { shift } => array_size(object.length(), shift.into()),
                Kind::ReferenceArray => array_size(object.length(), 2),
                Kind::Mirror { class } => {
                    (shape.size + self.represented(object, class).map_or(0, |of| of.statics.size)) as usize
                }
                _ => shape.size as usize,
            }
        }
    }

    /// Visits the strong references of `object`. Of an array, only those within the addresses `window`.
    #[inline(always)]
    pub unsafe fn each_strong(&self, object: Ref, window: Range<usize>, mut visit: impl FnMut(&Slot)) {
        // SAFETY: the caller's promise, and the shape says what the object holds.
        unsafe {
            let shape = self.of(object);
            for &offset in &shape.references {
                visit(object.slot(offset as usize));
            }
            match shape.kind {
                Kind::ReferenceArray => {
                    let start = window.start.saturating_sub(object.address()).max(ARRAY_BASE);
                    let end = (window.end - object.address()).min(ARRAY_BASE + 4 * object.length() as usize);
                    (start / 4..end / 4).for_each(|index| visit(object.slot(4 * index)));
                }
                Kind::Mirror { class } => {
                    for &offset in self.represented(object, class).iter().flat_map(|of| &of.statics.references) {
                        visit(object.slot(offset as usize));
                    }
                }
                _ => {}
            }
        }
    }

    /// Like [`Shapes::each_strong`], and visits a `Reference`'s referent too.
    #[inline(always)]
    pub unsafe fn each_reference(&self, object: Ref, window: Range<usize>, mut visit: impl FnMut(&Slot)) {
        // SAFETY: the caller's promise, and the shape says what the object holds.
        unsafe {
            if let Kind::Reference(_, fields) = self.of(object).kind {
                visit(object.slot(fields.referent.into()));
            }
            self.each_strong(object, window, visit);
        }
    }
}

/// The window that takes in a whole array.
pub(crate) const WHOLE: Range<usize> = 0..usize::MAX;
