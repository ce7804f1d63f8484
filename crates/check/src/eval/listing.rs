//! What reflection loads when it lists the members of a class.

use std::sync::Arc;

use tenon_classfile::descriptor::mentioned_classes;
use tenon_classfile::{FieldFlags, MethodFlags};
use tenon_link::{Cause, Class, LinkError, Need};

use crate::program::Program;

/// Which members reflection makes objects for, and so loads the types of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    Fields { public_only: bool },
    Methods { public_only: bool },
    Constructors { public_only: bool },
}

/// Why listing a class's own members fails: HotSpot links the class, and loads every type in their signatures.
pub(crate) fn listing_failure(program: &Program<'_>, class: &Arc<Class>, listing: Listing) -> Option<LinkError> {
    if let Err(error) = program.linking().link(class) {
        return Some(error);
    }
    let file = program.body(program.id(class))?.file(program.linking())?;
    let load = |name| {
        program
            .linking()
            .load(class.loader(), name, Cause::Resolution(class))
            .err()
            .map(|it| it.needed_for(Need::Listing(class.clone())))
    };
    match listing {
        Listing::Fields { public_only } => (file.fields().iter())
            .filter(|field| !public_only || field.flags.contains(FieldFlags::PUBLIC))
            .flat_map(|field| mentioned_classes(file.field_signature(field).descriptor))
            .find_map(load),
        Listing::Methods { public_only } | Listing::Constructors { public_only } => (file.methods().iter())
            .filter(|method| !public_only || method.flags.contains(MethodFlags::PUBLIC))
            .filter(|method| {
                file.method_signature(method).is_constructor() == matches!(listing, Listing::Constructors { .. })
            })
            .flat_map(|method| {
                mentioned_classes(file.method_signature(method).descriptor).chain(file.declared_exceptions(method))
            })
            .find_map(load),
    }
}
