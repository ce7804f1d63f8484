//! The natives that ask who is calling: `Reflection`, `AccessController` and their kin.

use tenon_vm::Activation;

use super::class::{mirrors, protection_domain};
use crate::prelude::*;

natives! {
    "jdk/internal/reflect/Reflection" {
        // The first two frames are this native and the method that asks.
        getCallerClass(t) => {
            let caller = t.frames().skip(2).find(|frame| !frame.method.is_reflective());
            caller.map(|frame| t.mirror(frame.method.holder)).transpose()
        };
        getClassAccessFlags(_, class: Type) => Ok(class.file_flags().bits());
        areNestMates(t, first: ClassRef, second: ClassRef) => t.linking(|linking| linking.are_nestmates(first, second));
    }
    "java/lang/SecurityManager" {
        getClassContext(t) => {
            let methods = t.frames().map(|frame| frame.method)
                .filter(|it| !it.is_reflective() && it.bytecode().is_some());
            let classes = methods.map(|method| method.holder).collect();
            mirrors(t, classes)
        };
    }
    "java/security/AccessController" {
        getProtectionDomain(t, class: Type) => Ok(protection_domain(t, class));
        // Passing an argument here is what keeps it in its frame.
        ensureMaterializedForStackWalk(_) => Ok(());
        getStackAccessControlContext(t) => stack_context(t);
        getInheritedAccessControlContext(t) => {
            Ok(t.object().and_then(|thread| get!(t, thread, inheritedAccessControlContext).object()))
        };
    }
}

/// The loader of the nearest method that is not the JDK's own.
pub(crate) fn latest_user_loader(t: &Thread) -> Option<Handle> {
    let classes = t.frames().map(|frame| frame.method.holder).filter(|class| !class.is_privileged());
    let mut own =
        classes.filter(|it| !it.is_accessor(b"MethodAccessorImpl") && !it.is_accessor(b"ConstructorAccessorImpl"));
    own.next()?.runtime_loader.object(t)
}

/// Whether the frame is that of one of the JDK's methods.
pub(crate) fn runs(frame: &Activation, class: &[u8], method: &[u8]) -> bool {
    frame.method.name() == method && frame.method.holder.name() == class
}

/// The protection domains on the stack, down to the nearest `doPrivileged`.
fn stack_context(t: &mut Thread) -> Result<Option<Handle>> {
    let (mut domains, mut privileged) = (Vec::new(), None);
    for frame in t.frames() {
        let mut class = Type::Class(frame.method.holder);
        if runs(&frame, b"java/security/AccessController", b"executePrivileged") {
            // SAFETY: the method keeps its context and its caller alive, for this purpose.
            let [context, caller] = [1, 2].map(|local| unsafe { frame.reference(t, local) });
            (privileged, class) = (Some(context), caller.map_or(class, Handle::mirrored));
        }
        domains.extend(protection_domain(t, class).filter(|domain| !domains.contains(domain)));
        if privileged.is_some() {
            break;
        }
    }
    if domains.is_empty() && privileged.is_some_and(|context| context.is_none()) {
        return Ok(None);
    }
    let domain = t.system_class("java/security/ProtectionDomain")?;
    let array = (!domains.is_empty()).then(|| t.array_of(domain, &domains)).transpose()?;
    let class = t.system_class("java/security/AccessControlContext")?;
    let context = t.new_instance(class)?;
    set!(context, context: array, privilegedContext: privileged.flatten(),
        isPrivileged: privileged.is_some(), isAuthorized: true);
    Ok(Some(context))
}
