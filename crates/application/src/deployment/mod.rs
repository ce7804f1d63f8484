//! From the inputs that a user names to the tree of loaders that they would run in.

mod class_file;
mod described;
mod ear;
mod gradle;
mod packaging;
mod quarkus;
mod spring_boot;
mod war;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use tenon_archive::{ClassPath, ClassPathBuilder, Source};
use tenon_link::{Linker, Loader, LoaderKind};

use self::class_file::LoneClasses;
use self::packaging::Packaging;
pub(crate) use self::packaging::advice;
pub(crate) use self::war::is_container_class;
use crate::module::Layer;
use crate::{Delegation, Error, Input, Options, Purpose, Realm, Result, Role};

/// A loader to make.
struct Plan {
    /// What messages call it.
    label: String,
    role: Role,
    class_path: ClassPath,
    parent: Option<usize>,
    delegation: Delegation,
    exceptions: Vec<(Vec<u8>, Delegation)>,
    /// The sources that are the application's own code, in order.
    own: Vec<usize>,
    main_class: Option<String>,
}

/// The loaders to make, each after its parent. The first is the application class loader.
pub(crate) struct Deployment(Vec<Plan>);

/// Where the application starts.
pub(crate) struct Start {
    pub(crate) realm: usize,
    pub(crate) main_class: Option<String>,
    /// Its own code, as indexes of a realm and of a source there, sorted.
    pub(crate) own: Vec<(usize, usize)>,
    /// Whether any input holds a class. A container's jars do not count.
    pub(crate) has_classes: bool,
}

impl Plan {
    /// A parent-first child of the application class loader.
    fn new(label: String, role: Role, class_path: ClassPath) -> Self {
        let (parent, delegation) = (Some(0), Delegation::ParentFirst);
        Self { label, role, class_path, parent, delegation, exceptions: Vec::new(), own: Vec::new(), main_class: None }
    }
}

impl Deployment {
    /// Opens every input. `layer` is needed if there is a module path.
    pub(crate) fn plan(options: &Options, release: u16, layer: Option<&Layer>) -> Result<Self> {
        let modules = layer.into_iter().flat_map(Layer::path_members).map(|(_, source)| source.clone());
        let first = modules.fold(ClassPathBuilder::new(release), ClassPathBuilder::source);
        let class_path = open(first, &options.inputs)?;
        let module_count = layer.map_or(0, |layer| layer.path_members().len());
        let packagings = Packaging::of_each(&class_path, module_count, options);
        let scripted = match packagings.get(module_count) {
            Some(Some(Packaging::Gradle(script))) => script.main_class.clone(),
            _ => None,
        };
        let (class_path, children) = match options.provided.is_empty() && packagings.iter().all(Option::is_none) {
            true => (class_path, Vec::new()),
            false => unpack(&class_path, &packagings, options, release)?,
        };

        let mut root = Plan { parent: None, ..Plan::new("'app'".into(), Role::Application, class_path) };
        if let Some((own, main_class)) = layer.and_then(Layer::start) {
            (root.own, root.main_class) = (own, main_class);
        } else if let Some(input) = options.inputs.first().filter(|_| children.is_empty()) {
            root.own = first_entry(&root.class_path, module_count, input);
            root.main_class =
                scripted.or_else(|| attribute(root.class_path.sources().get(module_count)?, "Main-Class"));
        }
        let mut plans: Vec<_> = [root].into_iter().chain(children).collect();
        plans.extend(described::plans(&options.loaders, plans.len(), release)?);
        Ok(Self(plans))
    }

    /// Makes the loaders.
    pub(crate) fn build(self, linker: &Linker, platform: &Arc<Loader>, purpose: Purpose) -> (Vec<Realm>, Start) {
        let plans = self.0;
        let main = plans.iter().position(|plan| plan.main_class.is_some());
        let realm = main.or_else(|| plans.iter().position(|plan| !plan.own.is_empty())).unwrap_or(0);
        let own = plans.iter().enumerate().flat_map(|(realm, plan)| plan.own.iter().map(move |&index| (realm, index)));
        let has_classes = |Plan { class_path, .. }: &Plan| {
            class_path.slots().any(|slot| class_path.is_named(class_path.winner(slot).0))
                || class_path.duplicated().next().is_some() && class_path.is_named(0)
        };
        let start = Start {
            realm,
            main_class: plans[realm].main_class.clone(),
            own: own.collect(),
            has_classes: plans.iter().any(has_classes),
        };
        let mut realms: Vec<Realm> = Vec::new();
        for Plan { label, role, class_path, parent, delegation, exceptions, .. } in plans {
            let is_builtin = realms.is_empty() && purpose == Purpose::Check;
            let kind = if is_builtin { LoaderKind::Application } else { LoaderKind::User };
            let parent_loader = parent.map_or(platform, |parent| &realms[parent].loader);
            let loader = linker.new_loader(kind, label, Some(parent_loader), class_path.class_count());
            let failures = class_path.slots().map(|_| OnceLock::new()).collect();
            let service_files = OnceLock::new();
            realms.push(Realm { loader, role, class_path, parent, delegation, exceptions, failures, service_files });
        }
        (realms, start)
    }
}

/// The application class loader's path, with the container's jars at its end, and the loaders that packages bring.
fn unpack(
    inputs: &ClassPath,
    packagings: &[Option<Packaging>],
    options: &Options,
    release: u16,
) -> Result<(ClassPath, Vec<Plan>)> {
    let (mut builder, mut children) = (ClassPathBuilder::new(release), Vec::new());
    for (index, (source, packaging)) in inputs.sources().iter().zip(packagings).enumerate() {
        match packaging {
            Some(Packaging::SpringBoot(layout)) => {
                children.push(spring_boot::plan(source, *layout)?);
                builder = builder.source(spring_boot::launcher(source, *layout)?);
            }
            Some(Packaging::War) => children.push(war::plan(source, children.len())?),
            Some(Packaging::Ear) => children.extend(ear::plans(source, 1 + children.len())?),
            Some(Packaging::Quarkus) => children.push(quarkus::plan(source)?),
            Some(Packaging::Gradle(script)) => {
                builder = script.open(source)?.into_iter().fold(builder, ClassPathBuilder::source);
            }
            None if inputs.is_named(index) => builder = builder.source(source.clone()),
            None => builder = builder.supporting(source.clone()),
        }
    }
    let provided = open(ClassPathBuilder::new(release), &options.provided)?;
    Ok((provided.sources().iter().cloned().fold(builder, ClassPathBuilder::supporting).open()?, children))
}

/// Appends inputs to a class path, and opens it.
fn open(mut builder: ClassPathBuilder, inputs: &[Input]) -> Result<ClassPath> {
    let (mut lone, release) = (LoneClasses::default(), builder.release());
    for input in inputs {
        builder = match input {
            Input::ClassPath(value) => builder.class_path(value)?,
            Input::Path(path) if is_class_file(path) => builder.source(lone.add(path)?),
            Input::Path(path) if is_wildcard(path) => builder.class_path(path)?,
            Input::Path(path) if ear::is_unpacked(path) => builder.source(Source::open(path, release)?),
            Input::Path(path) if has_extension(path, "jmod") => {
                builder.source(Source::open(path, release)?.under(b"classes/")?)
            }
            Input::Path(path) => builder.path(path)?,
        };
    }
    Ok(lone.neighbours().fold(builder, ClassPathBuilder::supporting).open()?)
}

fn is_class_file(path: &Path) -> bool {
    has_extension(path, "class") && !path.is_dir()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn is_wildcard(path: &Path) -> bool {
    path.ends_with("*") && !path.exists()
}

/// The sources that the first element of an input stands for. If they hold no class, as a jar that is only a
/// manifest does not, the first source that does.
fn first_entry(class_path: &ClassPath, skipped: usize, input: &Input) -> Vec<usize> {
    let first = input.paths().into_iter().next().unwrap_or_default();
    let folder = match input {
        _ if is_wildcard(&first) => first.parent(),
        Input::Path(path) => Some(path.as_path()),
        Input::ClassPath(_) => None,
    };
    let is_lone = is_class_file(&first);
    let belongs = |path: &Path| folder.is_some() && path.parent() == folder || is_lone && is_class_file(path);
    let sources = class_path.sources().iter().enumerate().skip(skipped);
    let sources = sources.filter(|&(index, it)| class_path.is_named(index) && (index == skipped || belongs(it.path())));
    let own: Vec<_> = sources.map(|(index, _)| index).collect();
    match class_path.slots().map(|slot| class_path.winner(slot).0).find(|&source| source >= skipped) {
        Some(source) if !own.contains(&source) => vec![source],
        _ => own,
    }
}

/// A class name in the main section of a manifest.
fn attribute(source: &Source, name: &str) -> Option<String> {
    Some(source.manifest()?.get(name)?.trim().replace('/', ".")).filter(|class| !class.is_empty())
}

fn has_files_under(source: &Source, folders: &[&str]) -> bool {
    source.entries().any(|(_, name)| folders.iter().any(|folder| name.starts_with(folder.as_bytes())))
}

/// Refuses an archive with too many of the parts that each cost a pass over its entries.
fn limit_parts(archive: &Source, count: usize, what: &str) -> Result<()> {
    const MOST: usize = 256;
    if count > MOST { Err(Error::invalid(archive.location(), format_args!("more than {MOST} {what}"))) } else { Ok(()) }
}

/// A name that ends in a slash is a folder, and any other a jar.
fn open_part(archive: &Source, name: &[u8]) -> tenon_archive::Result<Source> {
    if name.ends_with(b"/") { archive.under(name) } else { archive.nested(name) }
}

/// Opens parts of an archive, in order.
fn open_parts(archive: &Source, names: &[&[u8]]) -> Result<ClassPath> {
    let parts: Vec<_> = names.par_iter().map(|name| open_part(archive, name)).collect();
    Ok(ClassPath::from_sources(parts.into_iter().collect::<tenon_archive::Result<Vec<_>>>()?)?)
}
