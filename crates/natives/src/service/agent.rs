//! Java agents: starting one, and the parts of `Instrumentation` that change no class.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use parking_lot::RwLock;
use tenon_archive::Source;
use tenon_vm::Global;

use crate::boot_path;
use crate::declare::since;
use crate::lang::class::mirrors;
use crate::prelude::*;
use crate::properties::platform_string;

/// An agent that has started. Its address is what Java code knows it by.
pub(super) struct Agent {
    pub(super) instrumentation: std::sync::OnceLock<Global>,
    /// Whether it has transformers that see each class once, and ones that see it again.
    pub(super) transforms: [AtomicBool; 2],
    can_retransform: bool,
    jar: PathBuf,
}

pub(super) static AGENTS: RwLock<Vec<&'static Agent>> = RwLock::new(Vec::new());

/// When an agent starts, which decides the manifest's attribute that names it and the method that is called.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    Option,
    Manifest,
    Attached,
}

natives! {
    "sun/instrument/InstrumentationImpl" {
        loadAgent0(t, jar: String) => start(t, jar.as_bytes(), Occasion::Manifest);
        jarFile(t, _: Handle, agent: i64) if since(21) => {
            platform_string(t, Agent::at(agent).jar.as_os_str().as_bytes())
        };
        isRetransformClassesSupported0(_, _: Handle, agent: i64) => Ok(Agent::at(agent).can_retransform);
        getObjectSize0(_, _: Handle, _: i64, object: Handle) => Ok(object.size() as i64);
        getAllLoadedClasses0(t) => keeping_alive(t, defined_classes(t));
        getInitiatedClasses0(t, _: Handle, _: i64, loader: Option<Handle>) => {
            let classes = t.loader(loader).classes();
            keeping_alive(t, classes.iter().filter(|it| !it.is_hidden()).map(|it| RuntimeClass::of(it)).collect())
        };
        appendToClassLoaderSearch0(t, _: Handle, _: i64, jar: String, is_boot: bool) => {
            append(t, Path::new(&jar), is_boot)
        };
    }
}

impl Agent {
    pub(super) fn at(address: i64) -> &'static Agent {
        AGENTS
            .read()
            .iter()
            .find(|&&agent| std::ptr::from_ref(agent).addr() == address as usize)
            .expect("the VM started it")
    }
}

/// Every class that is loaded. They stay so only until the next collection.
pub(super) fn defined_classes(t: &Thread) -> Vec<ClassRef> {
    let own = |loader: &tenon_vm::RuntimeLoader| {
        let classes = loader.classes().into_iter().filter(|class| class.loader().id() == loader.id());
        classes.map(|class| RuntimeClass::of(&class)).collect::<Vec<_>>()
    };
    t.loaders().iter().flat_map(|loader| own(loader)).collect()
}

/// The `Class` objects of classes that nothing else may be keeping from being unloaded meanwhile.
fn keeping_alive(t: &mut Thread, classes: Vec<ClassRef>) -> Result<Handle> {
    for class in &classes {
        let element = class.element().map_or(*class, RuntimeClass::of);
        element.existing_mirror().map(|mirror| t.local(mirror)).or_else(|| element.runtime_loader.object(t));
    }
    mirrors(t, classes)
}

fn append(t: &mut Thread, jar: &Path, is_boot: bool) -> Result {
    if is_boot {
        return boot_path::append(None, jar, vm().release())
            .map_err(|it| t.throw_new(ILLEGAL_ARGUMENT, it.to_string()));
    }
    let loader = t.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    let (loader, path) = (t.non_null(loader.object())?, platform_string(t, jar.as_os_str().as_bytes())?);
    t.call_method(loader, "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V", &[path.into()]).map(drop)
}

/// Starts the agent in a jar, whose path may be followed by `=` and options.
pub(crate) fn start(t: &mut Thread, request: &[u8], occasion: Occasion) -> Result {
    let mut parts = request.splitn(if occasion == Occasion::Manifest { 1 } else { 2 }, |&byte| byte == b'=');
    let (jar, options) = (Path::new(OsStr::from_bytes(parts.next().unwrap_or_default())), parts.next());
    let (attribute, entry) = match occasion {
        Occasion::Option => ("Premain-Class", "loadClassAndCallPremain"),
        Occasion::Manifest => ("Launcher-Agent-Class", "loadClassAndCallAgentmain"),
        Occasion::Attached => ("Agent-Class", "loadClassAndCallAgentmain"),
    };
    let source = Source::open(jar, vm().release()).map_err(|it| t.throw_new(ILLEGAL_ARGUMENT, it.to_string()))?;
    let Some((manifest, class)) = source.manifest().and_then(|it| Some((it.main(), it.get(attribute)?.trim()))) else {
        return Err(t.throw_new(
            ILLEGAL_ARGUMENT,
            format!("Failed to find {attribute} manifest attribute in {}", jar.display()),
        ));
    };
    let folder = jar.parent().unwrap_or(jar);
    for path in manifest.get("Boot-Class-Path").unwrap_or_default().split_whitespace().map(|it| folder.join(it)) {
        if path.exists() {
            append(t, &path, true)?;
        }
    }
    append(t, jar, false)?;
    let can_retransform = manifest.is_true("Can-Retransform-Classes");
    let agent: &Agent = Box::leak(Box::new(Agent {
        instrumentation: Default::default(),
        transforms: Default::default(),
        can_retransform,
        jar: jar.into(),
    }));
    AGENTS.write().push(agent);

    let module = t.new_string("java.instrument")?.into();
    t.call_static("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", &[module])?;
    let address = std::ptr::from_ref(agent).addr() as i64;
    let mut arguments = vec![address.into(), manifest.is_true("Can-Redefine-Classes").into(), false.into()];
    let implementation = t.system_class("sun/instrument/InstrumentationImpl")?;
    let warns = implementation.methods().any(|method| method.descriptor() == b"(JZZZ)V");
    let is_expected = settings().options.iter().any(|option| option == "-XX:+EnableDynamicAgentLoading");
    arguments.extend(warns.then_some(Value::from(occasion == Occasion::Attached && !is_expected)));
    let instrumentation = t.construct(implementation, if warns { "(JZZZ)V" } else { "(JZZ)V" }, &arguments)?;
    agent.instrumentation.get_or_init(|| Global::new(instrumentation));
    let options = options.map(|options| platform_string(t, options)).transpose()?;
    let arguments = [t.new_string(class)?.into(), options.into()];
    t.call_method(instrumentation, entry, "(Ljava/lang/String;Ljava/lang/String;)V", &arguments).map(drop)
}
