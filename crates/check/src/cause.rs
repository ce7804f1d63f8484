//! Numbers root causes, so that the many sites of one share its name.

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use indexmap::IndexSet;
use tenon_link::LinkError;

use crate::failure::Failure;

/// A root cause, by its position among some [`Causes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CauseId(u32);

#[derive(Default)]
pub(crate) struct Causes {
    names: IndexSet<String, RandomState>,
    /// By the address of its fault. Each holds its error, so that no other gets that address.
    known: HashMap<usize, (LinkError, CauseId)>,
}

impl Causes {
    pub(crate) fn id(&mut self, failure: &Failure) -> CauseId {
        let mut number = || CauseId(self.names.insert_full(failure.cause()).0 as u32);
        let Failure::Link(error) = failure else { return number() };
        self.known.entry(std::ptr::from_ref(error.fault()).addr()).or_insert_with(|| (error.clone(), number())).1
    }

    /// As [`Failure::cause`] gives it.
    pub(crate) fn name(&self, id: CauseId) -> &str {
        &self.names[id.0 as usize]
    }
}
