//! Explains an uncaught exception that comes of loading: a linkage error, or a cast between two classes of one name.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tenon_application::{Application, Input, Options, Purpose};
use tenon_check::Finding;
use tenon_link::{Class, LoaderKind};
use tenon_natives::{Launch, Main, Settings};
use tenon_report::run::{write_diagnosis, write_namesakes};
use tenon_report::terminal::first_line;
use tenon_trace::Definition;
use tenon_vm::{Handle, RuntimeClass, RuntimeLoader, Thread, vm};

use super::watch::tell;

/// How far a chain of causes is followed.
const MAX_CAUSES: usize = 32;
/// How many of the program's own loaders are tried, the latest first.
const MAX_LOADERS: usize = 4;

/// What `check` needs to open the application that is running.
pub(super) struct Postmortem {
    jdk: PathBuf,
    class_path: Option<Input>,
    module_path: Vec<PathBuf>,
    main_module: Option<String>,
    preview: bool,
    /// The errors that have been looked into, since many threads may die of one.
    seen: Mutex<BTreeSet<(String, String)>>,
}

impl Postmortem {
    pub(super) fn new(settings: &Settings, launch: &Launch, jdk: &Path) -> Self {
        let property =
            |name: &[u8]| settings.properties.iter().find(|it| it.0 == name).map(|it| OsStr::from_bytes(&it.1));
        let main_module = property(b"jdk.module.main").map(|name| name.to_string_lossy().into_owned());
        let class_path = match (&launch.main, property(b"java.class.path")) {
            (Some(Main::Jar(jar)), _) => Some(Input::Path(jar.into())),
            (_, None) if main_module.is_some() => None,
            (_, path) => Some(Input::ClassPath(path.unwrap_or(".".as_ref()).into())),
        };
        let module_path = property(b"jdk.module.path").into_iter().flat_map(std::env::split_paths).collect();
        Self {
            jdk: jdk.into(),
            class_path,
            module_path,
            main_module,
            preview: settings.preview,
            seen: Mutex::default(),
        }
    }

    pub(super) fn explain(&self, t: &mut Thread, exception: Handle) {
        let causes = std::iter::successors(Some(exception), |&it| ask(t, it, "getCause", "Ljava/lang/Throwable;"));
        let causes: Vec<_> = causes.take(MAX_CAUSES).collect();
        let message = vm().known().throwable.offset("detailMessage");
        let described = |it: Handle| Some((it.class(), t.text(it.get_object(t, message)?)));
        let chain: Vec<_> = causes.into_iter().filter_map(described).collect();
        let innermost = chain.iter().rfind(|(class, message)| is_cast(class) || is_linkage(class, message));
        let Some((class, message)) = innermost else { return };
        if !self.seen.lock().is_ok_and(|mut seen| seen.insert((class.binary_name(), message.clone()))) {
            return;
        }
        if is_cast(class) {
            explain_cast(t, message);
        } else {
            let (error, paths) = (class.binary_name(), loader_paths(t));
            let finding =
                t.blocking(|| [Vec::new()].into_iter().chain(paths).find_map(|it| self.find(it, &error, message)));
            finding.iter().for_each(|finding| tell(|out| write_diagnosis(out, finding)));
        }
    }

    /// The finding that is this very error, in the application with more jars after its class path.
    fn find(&self, more: Vec<PathBuf>, error: &str, message: &str) -> Option<Finding> {
        let options = Options {
            jdk: Some(self.jdk.clone()),
            inputs: self.class_path.iter().cloned().chain(more.into_iter().map(Input::Path)).collect(),
            module_path: self.module_path.clone(),
            main_module: self.main_module.clone(),
            enable_preview: self.preview,
            purpose: Purpose::Check,
            ..Options::default()
        };
        let report = tenon_check::check(&Application::open(&options).ok()?, &Default::default()).ok()?;
        report.findings.into_iter().find(|finding| finding.error == error && gist(&finding.message) == gist(message))
    }
}

/// A message up to where it names modules and loaders, which `check` cannot know the identity of.
fn gist(message: &str) -> &str {
    [" (", " @", " loader "].iter().fold(first_line(message), |text, mark| text.split(mark).next().unwrap_or(text))
}

fn is_cast(class: &RuntimeClass) -> bool {
    class.name() == b"java/lang/ClassCastException"
}

/// Whether this is an error of loading or linking, rather than of an initializer or a native library.
fn is_linkage(class: &RuntimeClass, message: &str) -> bool {
    class.lineage().any(|it| it.name() == b"java/lang/LinkageError")
        && !matches!(class.name(), b"java/lang/ExceptionInInitializerError" | b"java/lang/UnsatisfiedLinkError")
        && !message.starts_with("Could not initialize class")
}

/// For each of the latest `URLClassLoader`s, the files that it and its ancestors search, the ancestors' first.
fn loader_paths(t: &mut Thread) -> Vec<Vec<PathBuf>> {
    let loaders = live_loaders(t);
    let users = loaders.iter().rev().filter(|(loader, _)| loader.kind() == LoaderKind::User);
    let paths = users.filter_map(|(loader, object)| {
        let mut paths = urls(t, (*object)?)?;
        for parent in std::iter::successors(loader.parent(), |it| it.parent()) {
            paths.splice(..0, RuntimeLoader::of(parent).object(t).and_then(|it| urls(t, it)).unwrap_or_default());
        }
        Some(paths)
    });
    paths.take(MAX_LOADERS).collect()
}

/// The loaders in the order of their first use, each with the object that keeps it from being unloaded meanwhile.
fn live_loaders(t: &Thread) -> Vec<(Arc<RuntimeLoader>, Option<Handle>)> {
    let mut loaders = t.loaders();
    loaders.sort_by_key(|loader| loader.id());
    loaders.into_iter().map(|loader| (loader.clone(), loader.object(t))).collect()
}

fn urls(t: &mut Thread, loader: Handle) -> Option<Vec<PathBuf>> {
    loader.class().lineage().find(|class| class.name() == b"java/net/URLClassLoader")?;
    let urls = ask(t, loader, "getURLs", "[Ljava/net/URL;")?;
    let paths = (0..urls.length()).filter_map(|index| {
        let uri = urls.element(t, index).and_then(|url| ask(t, url, "toURI", "Ljava/net/URI;"))?;
        ask(t, uri, "getPath", "Ljava/lang/String;").map(|path| PathBuf::from(t.text(path)))
    });
    Some(paths.filter(|path| path.exists()).collect())
}

/// Calls a method that takes nothing and gives an object.
fn ask(t: &mut Thread, object: Handle, method: &str, result: &str) -> Option<Handle> {
    t.call_method(object, method, &format!("(){result}"), &[]).map_err(|thrown| t.catch(thrown)).ok()?.object()
}

/// Speaks if the object's class is, or is a subtype of, another class with the name of the cast's target.
fn explain_cast(t: &mut Thread, message: &str) -> Option<()> {
    let by_instruction = || message.strip_prefix("class ")?.split_once(" cannot be cast to class ");
    let (actual, target) = by_instruction().or_else(|| message.strip_prefix("Cannot cast ")?.split_once(" to "))?;
    let target = target.split(" (").next()?;
    let own = |(loader, _): &(Arc<RuntimeLoader>, _)| {
        Vec::from_iter(loader.classes().into_iter().filter(|it| it.loader() == &***loader))
    };
    let classes: Vec<Arc<Class>> = live_loaders(t).iter().flat_map(own).collect();
    let namesakes: Vec<_> = classes.iter().filter(|class| class.binary_name() == target).collect();
    let is_mistaken =
        |class: &Arc<Class>| class.binary_name() == actual && namesakes.iter().any(|it| class.is_subtype_of(it));
    (namesakes.len() > 1 && classes.iter().any(is_mistaken)).then_some(())?;
    let define = |class: &&Arc<Class>| Definition { loader: class.loader().label().into(), source: source(t, class) };
    let definitions: Vec<_> = namesakes.iter().map(define).collect();
    tell(|out| write_namesakes(out, target, &definitions));
    Some(())
}

fn source(t: &mut Thread, class: &Class) -> Option<String> {
    let domain = RuntimeClass::of(class.element()?).protection_domain(t)?;
    let code_source = ask(t, domain, "getCodeSource", "Ljava/security/CodeSource;")?;
    let url = ask(t, code_source, "getLocation", "Ljava/net/URL;")?;
    ask(t, url, "toString", "Ljava/lang/String;").map(|text| t.text(text))
}
