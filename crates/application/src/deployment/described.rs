//! The loaders that a user describes.

use hashbrown::HashSet;
use tenon_archive::ClassPathBuilder;
use tenon_classfile::encode;
use tenon_config::{Loader, Parent};

use super::{Plan, attribute, first_entry, open};
use crate::{Delegation, Error, Input, Result, Role};

/// The plans for `loaders`, of which the first is to be the realm `first`.
pub(super) fn plans(loaders: &[Loader], first: usize, release: u16) -> Result<Vec<Plan>> {
    let parent_of = |loader: &Loader| match loader.parent {
        Parent::Platform => None,
        Parent::Application => Some(0),
        Parent::Described(index) => Some(first + index),
    };
    let parents: HashSet<_> = loaders.iter().filter_map(parent_of).collect();
    let plans = (first..).zip(loaders).map(|(realm, loader)| {
        let parent = parent_of(loader);
        if parent.is_some_and(|parent| parent >= realm) {
            return Err(Error::BadOption(format!("the loader {} comes before its parent", loader.name)));
        }
        let inputs: Vec<_> = loader.path.iter().cloned().map(Input::Path).collect();
        let class_path = open(ClassPathBuilder::new(release), &inputs)?;
        let own_input = inputs.first().filter(|_| !parents.contains(&realm));
        let prefixes =
            loader.parent_first.iter().map(|name| encode(&format!("{name}.").replace('.', "/")).into_owned());
        Ok(Plan {
            parent,
            delegation: loader.delegation,
            exceptions: prefixes.map(|prefix| (prefix, Delegation::ParentFirst)).collect(),
            own: own_input.map(|input| first_entry(&class_path, 0, input)).unwrap_or_default(),
            main_class: own_input.and(class_path.sources().first()).and_then(|it| attribute(it, "Main-Class")),
            ..Plan::new(format!("'{}'", loader.name), Role::Described, class_path)
        })
    });
    plans.collect()
}
