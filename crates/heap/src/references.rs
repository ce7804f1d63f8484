//! Soft, weak, final and phantom references: which are cleared, and the list that Java's reference handler takes.

use crate::{Reachability, Ref, ReferenceFields, Slot};

/// A `Reference` whose referent was not traced.
#[derive(Clone, Copy)]
pub(crate) struct Discovered {
    pub reference: Ref,
    pub reachability: Reachability,
    pub fields: ReferenceFields,
}

impl Discovered {
    /// Considers a live `Reference`. `None` means that its referent is to be traced like any field.
    ///
    /// # Safety
    /// `reference` is an object with these fields.
    pub unsafe fn of(
        reference: Ref,
        reachability: Reachability,
        fields: ReferenceFields,
        clear_soft: bool,
    ) -> Option<Self> {
        let weak = match reachability {
            Reachability::Soft => clear_soft,
            // SAFETY: the caller's promise.
            Reachability::Final => unsafe { reference.get_ref(fields.next.into()) }.is_null(),
            Reachability::Weak | Reachability::Phantom => true,
        };
        weak.then_some(Discovered { reference, reachability, fields })
    }

    fn field<'a>(&self, offset: u16) -> &'a Slot {
        // SAFETY: promised to `of`; a live object does not move again while references are processed.
        unsafe { self.reference.slot(offset.into()) }
    }
}

/// What reference processing needs of either collector.
pub(crate) trait Tracer {
    /// Whether `object`, which may be null, is known to survive.
    fn survives(&self, object: Ref) -> bool;
    /// Makes the object in a field of a survivor survive, and all that it reaches.
    fn keep(&mut self, field: &Slot);
    /// Takes the references that tracing has met since the last call.
    fn take_discovered(&mut self) -> Vec<Discovered>;
}

/// Decides the fate of every discovered reference, and adds those with dead referents to the list at `pending`.
pub(crate) fn process(tracer: &mut impl Tracer, pending: &Slot) {
    let enqueue = |found: &Discovered| {
        found.field(found.fields.discovered).set(pending.get());
        found.reference.remember(found.fields.discovered.into());
        pending.set(found.reference);
    };
    let settle = |tracer: &mut dyn Tracer, found: &Discovered| {
        let referent = found.field(found.fields.referent);
        if tracer.survives(referent.get()) {
            tracer.keep(referent);
        } else {
            referent.set(Ref::NULL);
            enqueue(found);
        }
    };
    let mut phantoms = vec![];
    // Keeping an object for its finalizer may uncover more references.
    while let batch = tracer.take_discovered()
        && !batch.is_empty()
    {
        let mut finals = vec![];
        for found in batch {
            match found.reachability {
                Reachability::Soft | Reachability::Weak => settle(tracer, &found),
                Reachability::Final => finals.push((found, tracer.survives(found.field(found.fields.referent).get()))),
                Reachability::Phantom => phantoms.push(found),
            }
        }
        for (found, reachable) in finals {
            tracer.keep(found.field(found.fields.referent));
            if !reachable {
                found.field(found.fields.next).set(found.reference);
                enqueue(&found);
            }
        }
    }
    phantoms.iter().for_each(|found| settle(tracer, found));
}
