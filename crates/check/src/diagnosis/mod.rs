//! Explains a failure by what is on the class path, and says what to change.

mod conflict;
mod missing;

use std::sync::Arc;

use tenon_application::{Application, ClassEntry};
use tenon_archive::Source;
use tenon_link::{Fault, LinkError, Need};

use crate::Diagnosis;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::stance::Declarations;

/// Explains an error that arose in `application`. `user` is the jar or folder whose code met it, if that is known.
pub fn diagnose(application: &Application, error: &LinkError, user: Option<&Arc<Source>>) -> Diagnosis {
    let (catalog, failure) = (Catalog::new(application), Failure::Link(error.clone()));
    explain(&catalog, &mut Declarations::default(), &failure, user.map(|source| Referrer { source, class: None }))
}

/// The code that refers to what fails.
#[derive(Clone, Copy)]
pub(crate) struct Referrer<'a> {
    pub(crate) source: &'a Arc<Source>,
    pub(crate) class: Option<&'a [u8]>,
}

impl<'a> Referrer<'a> {
    pub(crate) fn at(application: &'a Application, entry: ClassEntry) -> Self {
        Self { source: application.locate(entry).0, class: Some(application.name_of(entry)) }
    }

    /// The class that names what fails. It is the one at the site, unless that one only needed it loaded or linked.
    pub(crate) fn of<'c: 'a>(catalog: &Catalog<'c>, failure: &'a Failure, at_site: Option<Self>) -> Option<Self> {
        let Failure::Link(error) = failure else { return at_site };
        let linked = |class: &'a Arc<tenon_link::Class>| {
            Some(Self { source: catalog.application.source_of(class)?, class: Some(class.name()) })
        };
        match (error.fault(), error.needs().last()) {
            (
                Fault::Verify { class, .. }
                | Fault::FinalSuperclass { class, .. }
                | Fault::Sealed { class, .. }
                | Fault::SupertypeDenied { class, .. },
                _,
            )
            | (_, Some(Need::Listing(class))) => linked(class),
            (Fault::FinalOverridden { method, .. }, _) | (_, Some(Need::Verification { method, .. })) => {
                linked(&method.class)
            }
            (Fault::WrongSupertypeKind { class, .. }, _) => {
                catalog.copies(class).next().map(|(source, _)| Self { source, class: Some(class) })
            }
            (_, Some(Need::Supertype { class, loader, .. })) => {
                catalog.source_in(loader, class).map(|source| Self { source, class: Some(class) })
            }
            _ => at_site,
        }
    }
}

pub(crate) fn explain(
    catalog: &Catalog<'_>,
    declarations: &mut Declarations,
    failure: &Failure,
    at_site: Option<Referrer<'_>>,
) -> Diagnosis {
    let referrer = Referrer::of(catalog, failure, at_site);
    let mut diagnosis = match (failure.missing_class(), failure.fault()) {
        (Some(name), _) => missing::explain(catalog, declarations, name, referrer),
        (None, Some(fault)) => conflict::explain(catalog, fault, referrer),
        (None, None) => Diagnosis { help: failure.help().unwrap_or_default().into(), ..Diagnosis::default() },
    };
    if let Failure::Link(error) = failure {
        let needs: Vec<_> = error.needs().collect();
        let nearest = needs[needs.len().saturating_sub(3)..].iter().map(ToString::to_string);
        diagnosis.explanation.splice(..0, nearest);
    }
    if let Some(help) = referrer.and_then(lost_multi_release) {
        diagnosis.help = help;
    }
    diagnosis
}

/// Merging jars often keeps the versioned classes and drops the manifest line that switches them on.
fn lost_multi_release(referrer: Referrer<'_>) -> Option<String> {
    let file = [referrer.class?, b".class"].concat();
    let has_variant =
        !referrer.source.is_multi_release() && referrer.source.unselected_versions().any(|it| *it.name == *file);
    let jar = referrer.source.label();
    has_variant.then(|| {
        format!("{jar} has this class for newer Javas too, but its manifest lacks 'Multi-Release: true': add that line")
    })
}
