//! Links a class (JVMS 5.4, 5.4.1): its supertypes first, then its bytecode, then the constraints of preparation.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tenon_classfile::Signature;
use tenon_verify::{Hierarchy, Rejection, Verifier};

use crate::{Cause, Class, Event, Fault, LinkError, Linking, Need, Result};

thread_local! {
    /// Idle verifiers, kept for their buffers. A loader that the verifier calls may link other classes.
    static VERIFIERS: RefCell<Vec<Verifier>> = const { RefCell::new(Vec::new()) };
}

impl Linking<'_> {
    /// Links a class, unless it is linked. Threads that race each do the work, and agree on the outcome.
    #[inline]
    pub fn link(self, class: &Arc<Class>) -> Result {
        if class.is_linked() { Ok(()) } else { self.link_now(class) }
    }

    fn link_now(self, class: &Arc<Class>) -> Result {
        if let Some(error) = &class.state.lock().link_failure {
            return Err(error.clone());
        }
        let outcome = (class.super_class().into_iter().chain(class.interfaces()))
            .try_for_each(|parent| {
                self.link(parent).map_err(|error| error.needed_for(Need::LinkedSupertype(class.clone())))
            })
            .and_then(|()| self.verify(class))
            .and_then(|()| self.constrain_overrides(class));
        match &outcome {
            Ok(()) => class.is_linked.store(true, Ordering::Release),
            Err(error) if self.linker.config().fixed_loaders => class.state.lock().link_failure = Some(error.clone()),
            Err(_) => {}
        }
        outcome
    }

    fn verify(self, class: &Arc<Class>) -> Result {
        if !class.traits.needs_verification {
            return Ok(());
        }
        self.host.observe(Event::Verifying(class));
        let outcome = self.required_file(class).and_then(|file| self.verify_file(class, &file));
        self.host.observe(Event::Verified(class, &outcome));
        outcome
    }

    /// Verifies a file as the code of `class`: its own, or what an agent offers in its place.
    pub fn verify_file(self, class: &Arc<Class>, file: &tenon_classfile::ClassFile) -> Result {
        let mut verifier = VERIFIERS.with_borrow_mut(Vec::pop).unwrap_or_default();
        let outcome = verifier.verify(file, self.linker.config().release, &mut self.hierarchy(class));
        VERIFIERS.with_borrow_mut(|idle| idle.push(verifier));
        outcome.map_err(|rejection| match rejection {
            Rejection::Invalid(error) => Fault::Verify { class: class.clone(), error }.into(),
            Rejection::Load { error, method, pc } => {
                error.needed_for(Need::Verification { method: class.method(method), pc })
            }
        })
    }

    /// The other classes, as the verifier of `class` sees them.
    pub fn hierarchy(self, class: &Arc<Class>) -> impl Hierarchy<Class = Arc<Class>, Error = LinkError> {
        Surroundings { linking: self, class }
    }
}

struct Surroundings<'a, 'c> {
    linking: Linking<'a>,
    class: &'c Arc<Class>,
}

impl Hierarchy for Surroundings<'_, '_> {
    type Class = Arc<Class>;
    type Error = LinkError;

    fn current(&self) -> Arc<Class> {
        self.class.clone()
    }

    fn load(&mut self, name: &[u8]) -> Result<Arc<Class>> {
        if name == self.class.declared_name() {
            return Ok(self.current());
        }
        self.linking.load(self.class.loader(), name, Cause::Verification(self.class))
    }

    fn name<'a>(&self, class: &'a Arc<Class>) -> &'a [u8] {
        class.declared_name()
    }

    fn is_interface(&self, class: &Arc<Class>) -> bool {
        class.is_interface()
    }

    fn super_class(&self, class: &Arc<Class>) -> Option<Arc<Class>> {
        class.super_class().cloned()
    }

    fn is_subclass(&self, sub: &Arc<Class>, sup: &Arc<Class>) -> bool {
        sub.is_subclass_of(sup)
    }

    fn superclass_named(&self, name: &[u8]) -> Option<Arc<Class>> {
        self.class.lineage().skip(1).find(|class| class.name() == name).cloned()
    }

    fn in_current_package(&self, class: &Arc<Class>) -> bool {
        self.class.shares_package_with(class)
    }

    fn find_member(&self, class: &Arc<Class>, is_field: bool, signature: Signature<'_>) -> Option<(Arc<Class>, u16)> {
        if is_field {
            class
                .lookup_field(signature)
                .map(|field| (field.flags().bits(), field.class))
                .map(|(bits, class)| (class, bits))
        } else {
            class
                .lookup_in_classes(signature)
                .map(|method| (method.flags().bits(), method.class))
                .map(|(bits, class)| (class, bits))
        }
    }
}
