//! What the short cut knows of each loader. It keeps no loader alive.

use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tenon_link::LoaderId;
use tenon_vm::{Global, RuntimeLoader};

use super::place::Place;
use super::{follow, number};
use crate::prelude::*;

/// Where the JDK has defined a class from. That class keeps both objects alive.
pub(super) struct Precedent {
    /// The `URL` of the jar, the folder or the module.
    pub url: Global,
    pub source: String,
    pub protection_domain: Global,
}

#[derive(Default)]
pub(super) struct State {
    /// By package.
    pub precedents: HashMap<Box<[u8]>, Vec<Arc<Precedent>>>,
    pub defined_by_jdk: usize,
    /// The classes that could not be defined here. Trying each once keeps a failure deep in a hierarchy cheap.
    pub failed: HashSet<Box<[u8]>>,
    /// The first entries of the class path. `None` is one that is not understood, where every search gives up.
    places: Vec<Option<Arc<Place>>>,
}

/// Each state beside a weak reference to its loader. No collection happens while this is locked.
static STATES: LazyLock<Mutex<HashMap<LoaderId, (Global, State)>>> = LazyLock::new(Mutex::default);

/// Looks at a loader's state, if it has one.
pub(super) fn peek<T>(loader: &RuntimeLoader, look: impl FnOnce(&State) -> Option<T>) -> Option<T> {
    look(&STATES.lock().get(&loader.id())?.1)
}

pub(super) fn change<T>(t: &Thread, loader: &RuntimeLoader, edit: impl FnOnce(&mut State) -> Option<T>) -> Option<T> {
    let (mut states, object) = (STATES.lock(), loader.object(t)?);
    // Those of dead loaders go before the table would grow.
    if !states.contains_key(&loader.id()) && states.len() == states.capacity() {
        states.retain(|_, (loader, _)| loader.get(t).is_some());
        let room = states.len();
        states.reserve(room);
    }
    edit(&mut states.entry(loader.id()).or_insert_with(|| (Global::weak(object), State::default())).1)
}

/// The place at a position of a loader's class path, or `Some(None)` past its end. `None` if only the JDK can tell.
pub(super) fn place(t: &Thread, loader: &RuntimeLoader, path: Handle, position: usize) -> Option<Option<Arc<Place>>> {
    change(t, loader, |State { places, .. }| {
        if position == places.len() {
            let opened = follow(t, path, &["loaders", "elementData"])?;
            let Some(next) = (position < opened.length()).then(|| opened.element(t, position)).flatten() else {
                let unopened = follow(t, path, &["unopenedUrls"])?;
                return (number(t, unopened, "head")? == number(t, unopened, "tail")?).then_some(None);
            };
            places.push(Place::open(t, next).map(Arc::new));
        }
        places.get(position)?.clone().map(Some)
    })
}
