//! Loader constraints (JVMS 5.3.4): loaders that must agree on what a name means.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_classfile::descriptor::mentioned_classes;

use crate::{Cause, Class, ConstraintUse, Fault, Linking, Loader, LoaderId, Method, Result, Selection};

/// Loaders that must agree on a name, and the class that it means once one of them has loaded it.
#[derive(Debug, Default)]
struct Agreement {
    loaders: HashSet<LoaderId>,
    class: Option<Arc<Class>>,
}

#[derive(Debug, Default)]
pub(crate) struct Constraints(HashMap<Box<[u8]>, Vec<Agreement>>);

impl Constraints {
    /// Joins two loaders on a name, unless they mean different classes by it.
    fn impose(&mut self, name: &[u8], loaders: [&Loader; 2]) -> bool {
        let loaded = loaders.map(|loader| loader.find(name));
        if let [Some(first), Some(second)] = &loaded {
            return first == second;
        }
        let agreements = self.0.entry_ref(name).or_default();
        let involves = |agreement: &Agreement| loaders.iter().any(|loader| agreement.loaders.contains(&loader.id()));
        let agreed = agreements.iter().filter(|agreement| involves(agreement)).flat_map(|agreement| &agreement.class);
        let mut meanings = loaded.iter().flatten().chain(agreed);
        let class = meanings.next().cloned();
        if meanings.any(|other| Some(other) != class.as_ref()) {
            return false;
        }
        let mut joined =
            agreements.extract_if(.., |agreement| involves(agreement)).fold(HashSet::new(), |all, next| {
                let (mut larger, smaller) =
                    if all.len() > next.loaders.len() { (all, next.loaders) } else { (next.loaders, all) };
                larger.extend(smaller);
                larger
            });
        joined.extend(loaders.map(Loader::id));
        agreements.push(Agreement { loaders: joined, class });
        true
    }

    fn agreement(&mut self, loader: &Loader, name: &[u8]) -> Option<&mut Agreement> {
        self.0.get_mut(name)?.iter_mut().find(|agreement| agreement.loaders.contains(&loader.id()))
    }

    pub(crate) fn forget(&mut self, loaders: &[Arc<Loader>]) {
        let gone: HashSet<LoaderId> = loaders.iter().map(|loader| loader.id()).collect();
        self.0.retain(|_, agreements| {
            agreements.retain_mut(|agreement| {
                agreement.loaders.retain(|id| !gone.contains(id));
                agreement.class.take_if(|class| gone.contains(&class.loader().id()));
                agreement.loaders.len() > 1
            });
            !agreements.is_empty()
        });
    }
}

impl Linking<'_> {
    /// Records that `loader` means `class` by its name. Gives the other class that it already meant, if there is one.
    pub(crate) fn record(self, loader: &Arc<Loader>, class: &Arc<Class>) -> Result<Option<Arc<Class>>> {
        if self.linker.config().fixed_loaders {
            return Ok(loader.insert(class));
        }
        let mut constraints = self.linker.constraints.lock();
        if let Some(agreement) = constraints.agreement(loader, class.name()) {
            if let Some(earlier) = loader.find(class.name()) {
                return Ok(Some(earlier).filter(|earlier| earlier != class));
            }
            let agreed = agreement.class.get_or_insert_with(|| class.clone());
            if agreed != class {
                let (loader, class, earlier) = (loader.clone(), class.clone(), agreed.clone());
                return Err(Fault::ConstraintOnLoad { loader, class, earlier }.into());
            }
        }
        Ok(loader.insert(class))
    }

    /// Makes the loaders of two classes agree on every class that a descriptor names.
    pub(crate) fn constrain(
        self,
        descriptor: &[u8],
        classes: [&Class; 2],
        usage: impl FnOnce() -> ConstraintUse,
    ) -> Result {
        let [first, second] = classes.map(Class::loader);
        if first == second || !self.host.may_disagree(first, second) {
            return Ok(());
        }
        // Fixed loaders are asked at once, so that the outcome does not depend on the order of loading.
        let is_violated = |name: &&[u8]| match self.linker.config().fixed_loaders {
            true => {
                matches!([first, second].map(|loader| self.load(loader, name, Cause::Request)), [Ok(a), Ok(b)] if a != b)
            }
            false => !self.linker.constraints.lock().impose(name, [first, second]),
        };
        match mentioned_classes(descriptor).find(is_violated) {
            Some(name) => Err(Fault::Constraint { name: name.into(), usage: usage() }.into()),
            None => Ok(()),
        }
    }

    /// The constraints of preparation (JVMS 5.4.2): an overriding method agrees with the one that it overrides.
    pub(crate) fn constrain_overrides(self, class: &Arc<Class>) -> Result {
        let differs = |a: &Class, b: &Class| a.loader() != b.loader() && self.host.may_disagree(a.loader(), b.loader());
        let constrain = |method: &Method, overridden: &Method| {
            self.constrain(method.descriptor(), [&method.class, &overridden.class], || ConstraintUse::Override {
                class: class.clone(),
                method: method.clone(),
                overridden: overridden.clone(),
            })
        };
        if class.is_interface() || !self.host.has_rival_loaders() {
            return Ok(());
        }
        for parent in class.lineage().skip(1).filter(|parent| differs(class, parent)) {
            for method in class.methods().filter(Method::is_virtual) {
                match parent.declared_method(method.signature()) {
                    Some(overridden) if method.overrides(&overridden) => constrain(&method, &overridden)?,
                    _ => {}
                }
            }
        }
        let interfaces = class.all_interfaces();
        let has_rival =
            |interface: &&Arc<Class>| class.lineage().chain(interfaces).any(|other| differs(interface, other));
        for declared in interfaces.iter().filter(has_rival).flat_map(Class::methods).filter(Method::is_virtual) {
            if let Selection::Method(method) = class.select(&declared) {
                constrain(&method, &declared)?;
            }
        }
        Ok(())
    }
}
