//! What the collector is told about a class.

use tenon_heap::{Kind, Reachability, ReferenceFields, Shape, Statics};

use crate::{RuntimeClass, vm};

impl RuntimeClass {
    /// Tells the collector about the class, before it has an instance or a `Class` object.
    #[inline]
    pub(crate) fn describe(&self) {
        self.described.call_once(|| vm().heap.define_shape(self.number, self.shape()));
    }

    pub(crate) fn shape(&self) -> Shape {
        let (layout, known) = (self.layout(), vm().known());
        let kind = match self.element_shift {
            Some(_) if self.component_class.is_some() => Kind::ReferenceArray,
            Some(shift) => Kind::PrimitiveArray { shift },
            None if self == known.class => Kind::Mirror { class: self.injected_offset() as u16 },
            None if self.is_subtype(known.class_loader) => {
                Kind::Loader { owner: known.class_loader.injected_offset() as u16 }
            }
            None => self.reachability().map_or(Kind::Instance, |reachability| {
                let [referent, next, discovered] =
                    ["referent", "next", "discovered"].map(|name| known.reference.offset(name) as u16);
                Kind::Reference(reachability, ReferenceFields { referent, next, discovered })
            }),
        };
        let is_strong =
            |offset: &u32| !matches!(kind, Kind::Reference(_, fields) if u32::from(fields.referent) == *offset);
        // The VM adds a reference to the frames that a chunk holds.
        let injected = layout.injected_offset().filter(|_| self.name() == b"jdk/internal/vm/StackChunk");
        let statics = layout.static_references().iter().map(|offset| offset + known.statics_base as u32);
        Shape {
            kind,
            size: layout.instance_size(),
            references: layout.instance_references().iter().copied().filter(is_strong).chain(injected).collect(),
            statics: Statics { size: layout.static_size(), references: statics.collect() },
            owner: self.owner,
        }
    }

    fn reachability(&self) -> Option<Reachability> {
        self.is_subtype(vm().known().reference).then_some(())?;
        self.lineage().find_map(|class| match class.name() {
            b"java/lang/ref/SoftReference" => Some(Reachability::Soft),
            b"java/lang/ref/WeakReference" => Some(Reachability::Weak),
            b"java/lang/ref/FinalReference" => Some(Reachability::Final),
            b"java/lang/ref/PhantomReference" => Some(Reachability::Phantom),
            _ => None,
        })
    }
}
