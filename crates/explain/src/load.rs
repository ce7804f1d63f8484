//! Loading (JVMS 5.3): who is asked, which copy wins, and the supertypes that are loaded with it.

use std::sync::Arc;

use serde::Serialize;
use tenon_application::{Application, ClassEntry};
use tenon_classfile::package_of;
use tenon_link::{Class, Loader, Result};

use crate::Problem;
use crate::subject::Subject;

/// How a class is found.
#[derive(Debug, Serialize)]
pub struct Loading {
    /// The loader that is asked first, and then its ancestors.
    pub delegation: Vec<String>,
    /// The loaders in the order in which they look at their own sources.
    pub searches: Vec<Search>,
    /// The loader that defines it.
    pub defining_loader: Option<String>,
    /// Its module, if that is a named one.
    pub module: Option<String>,
    /// Its supertypes in the order in which their loading ends; itself last.
    pub order: Vec<Supertype>,
    /// Why it does not load.
    pub problem: Option<Problem>,
}

/// What one loader has under the class's name.
#[derive(Debug, Serialize)]
pub struct Search {
    /// The loader.
    pub loader: String,
    /// Its copies, in its own order.
    pub copies: Vec<ClassCopy>,
}

/// A file that has the class's name.
#[derive(Debug, Serialize)]
pub struct ClassCopy {
    /// The jar, folder or JDK module.
    pub source: String,
    /// Whether this is the one that is read.
    pub wins: bool,
    /// For a shadowed copy, whether its bytes differ from the winner's.
    pub differs: Option<bool>,
}

/// A class that is loaded on the way.
#[derive(Debug, Serialize)]
pub struct Supertype {
    /// Its binary name.
    pub class: String,
    /// `class`, `abstract class` or `interface`.
    pub kind: &'static str,
    /// Its defining loader.
    pub loader: String,
    /// The jar, folder or JDK module.
    pub source: String,
}

/// The module of the JDK that has a class.
pub(crate) fn jdk_module<'a>(application: &'a Application, name: &[u8]) -> Option<&'a str> {
    let module = application.jdk_module_of(package_of(name));
    module.filter(|module| application.jdk().image().contains(module, &[name, b".class"].concat()))
}

pub(crate) fn source(application: &Application, class: &Class) -> String {
    let in_jdk = || format!("jrt:/{}", class.module().name().unwrap_or_default());
    application.source_of(class).map_or_else(in_jdk, |source| source.label().into())
}

pub(crate) fn describe(application: &Application, subject: &Subject, loaded: &Result<Arc<Class>>) -> Loading {
    let class = loaded.as_ref().ok();
    let chain: Vec<_> =
        std::iter::successors(Some(&application.realms()[subject.realm].loader), |it| it.parent()).collect();
    let mut order: Vec<_> = class.iter().flat_map(|it| it.lineage().chain(it.all_interfaces())).collect();
    // A class gets its number when it is created.
    order.sort_by_key(|class| class.id());
    let supertype = |class: &Arc<Class>| Supertype {
        class: class.binary_name(),
        kind: class.kind_name(),
        loader: class.loader().label().into(),
        source: source(application, class),
    };
    Loading {
        delegation: chain.iter().map(|loader| loader.label().into()).collect(),
        searches: searches(application, subject, &chain, loaded),
        defining_loader: class.map(|class| class.loader().label().into()),
        module: class.and_then(|class| class.module().name()).map(String::from),
        order: order.into_iter().map(supertype).collect(),
        problem: loaded.as_ref().err().map(|error| Problem::new(application, error, None)),
    }
}

fn searches(
    application: &Application,
    subject: &Subject,
    chain: &[&Arc<Loader>],
    loaded: &Result<Arc<Class>>,
) -> Vec<Search> {
    let (name, class) = (&*subject.class, loaded.as_ref().ok());
    let realms = application.search_order_for(subject.realm, name);
    let entry_in =
        |realm: usize| Some(ClassEntry { realm, slot: application.realms()[realm].class_path.find_class(name)? });
    // A file that is read but refused has won all the same. One in a package of the JDK is never read.
    let refused =
        || realms.iter().find_map(|&it| entry_in(it)).filter(|_| application.jdk_module_of(package_of(name)).is_none());
    let winner = class.map_or_else(refused, |class| ClassEntry::of(class));
    let file = class.and_then(|class| application.linking().file(class));

    let builtin = chain.iter().rev().copied().filter(|loader| application.realm_of(loader).is_none());
    let loaders = builtin.chain(realms.iter().map(|&realm| &application.realms()[realm].loader));
    let search = |loader: &Arc<Loader>| {
        let in_jdk = class.filter(|class| winner.is_none() && class.loader() == loader);
        let mut copies =
            Vec::from_iter(in_jdk.map(|it| ClassCopy { source: source(application, it), wins: true, differs: None }));
        if let Some(entry) = application.realm_of(loader).and_then(entry_in) {
            let class_path = &application.realms()[entry.realm].class_path;
            for (position, (source, id)) in
                [class_path.winner(entry.slot)].into_iter().chain(class_path.shadowed(entry.slot)).enumerate()
            {
                let (source, wins, mut bytes) =
                    (&class_path.sources()[source], position == 0 && winner == Some(entry), Vec::new());
                let rival = file.as_ref().filter(|_| !wins && source.read(id, &mut bytes).is_ok());
                copies.push(ClassCopy {
                    source: source.label().into(),
                    wins,
                    differs: rival.map(|it| it.bytes() != bytes),
                });
            }
        }
        Search { loader: loader.label().into(), copies }
    };
    loaders.map(search).collect()
}
