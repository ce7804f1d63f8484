//! The life of the VM: its creation, `System.initPhase1` to `3`, the program, and shutdown.

use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tenon_archive::Jdk;
use tenon_vm::{HeapConfig, Options, Vm};

use crate::declare::Supplier;
use crate::internal::signal;
use crate::lang::thread_life;
use crate::prelude::*;
use crate::service::agent::{self, Occasion};
use crate::{Launch, Settings, ahead, boot_path, image, jni, launch};

/// The machine stack of the main thread. The process's first thread may have any size, so it runs no program.
const MAIN_STACK: usize = 8 << 20;
pub(crate) const SYSTEM: &str = "java/lang/System";

/// The beginnings of the names of the properties that direct the JDK's own generators of lambdas and concatenations.
const GENERATOR_PROPERTIES: [&str; 3] =
    ["jdk.internal.lambda.", "jdk.invoke.LambdaMetafactory.", "java.lang.invoke.stringConcat"];

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// The options of this run.
pub(crate) fn settings() -> &'static Settings {
    SETTINGS.get().expect("the VM is running")
}

/// Boots a JDK's class library, runs the program, and ends the process with its status.
pub fn run(jdk: Jdk, settings: Settings, launch: Launch) -> ! {
    let settings = SETTINGS.get_or_init(|| settings);
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        eprintln!("Tenon has met a fault of its own, and cannot go on.");
        std::process::abort();
    }));
    signal::prepare();
    decline_huge_pages();
    raise_file_limit();
    let (created, is_created) = std::sync::mpsc::sync_channel(1);
    let main = std::thread::Builder::new().stack_size(MAIN_STACK.max(settings.stack_size as usize)).spawn(move || {
        let t = create(jdk).unwrap_or_else(|reason| fail(&reason));
        let _ = created.send(());
        jni::library::open_core(vm().jdk.home()).unwrap_or_else(|reason| fail(&reason));
        if let Err(thrown) = t.scope(initialize) {
            let exception = t.catch(thrown);
            fail(&crate::lang::backtrace::report(t, exception));
        }
        let outcome = t.scope(|t| launch::launch(t, &launch));
        tenon_vm::observer().inspect(|observer| t.scope(|t| observer.main_ended(t)));
        thread_life::exit(t);
        shut_down(t);
        exit(t, outcome.unwrap_or(1));
    });
    match main {
        Ok(_) => {
            if ahead::is_wanted() && is_created.recv().is_ok() {
                ahead::work();
            }
            signal::dispatch()
        }
        Err(error) => fail(&format!("Could not start the main thread: {error}")),
    }
}

/// Ends the process before the program has started.
pub(crate) fn fail(reason: &str) -> ! {
    println!("Error occurred during initialization of VM\n{reason}");
    halt(1)
}

/// Ends the process once the program has run.
pub(crate) fn exit(t: &mut Thread, status: i32) -> ! {
    tenon_vm::observer().inspect(|observer| observer.exiting(t));
    if settings().prints_touched_methods {
        ahead::print_touched_methods();
    }
    t.leave_java();
    halt(status)
}

/// Ends the process.
pub(crate) fn halt(status: i32) -> ! {
    crate::service::attach::close();
    std::process::exit(status)
}

/// The allocator asks for huge pages, which cost each thread megabytes of memory and start-up a third of its time.
fn decline_huge_pages() {
    // If it fails, the pages stay huge.
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// Java programs expect as many open files as the system allows.
fn raise_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    // If it fails, the limit stays.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

fn create(jdk: Jdk) -> std::result::Result<&'static mut Thread, String> {
    let settings = settings();
    let patches = settings.patches.iter().map(|(module, path)| (Some(module.as_str()), path));
    for (module, path) in patches.chain(settings.boot_class_path.iter().map(|path| (None, path))) {
        if path.exists() {
            boot_path::append(module, path, jdk.feature()).map_err(|error| error.to_string())?;
        }
    }
    let options = Options {
        heap: HeapConfig {
            initial: settings.initial_heap as usize,
            max: settings.max_heap as usize,
            stress: settings.collects_every,
        },
        stack_size: settings.stack_size as usize,
        verification: settings.verification,
        preview: settings.preview,
        exits_when_out_of_memory: settings.exits_when_out_of_memory,
        generates_sites: !settings.has_property(&GENERATOR_PROPERTIES),
        log: settings.log,
    };
    Vm::create(jdk, options, Box::new(Supplier))
}

/// Loads and initializes a class of the bootstrap loader.
pub(crate) fn initialized(t: &mut Thread, name: &str) -> Result<ClassRef> {
    let class = t.system_class(name)?;
    t.initialize(class).map(|()| class)
}

fn initialize_all(t: &mut Thread, package: &str, classes: &[&str]) -> Result {
    classes.iter().try_for_each(|class| initialized(t, &format!("{package}/{class}")).map(drop))
}

fn initialize(t: &mut Thread) -> Result {
    initialize_all(t, "java/lang", &["Object", "String", "System", "Class"])?;
    let constants = initialized(t, "jdk/internal/misc/UnsafeConstants")?;
    let statics = t.mirror(constants)?;
    statics.set(constants.offset("ADDRESS_SIZE0"), size_of::<usize>() as i32);
    statics.set(constants.offset("PAGE_SIZE"), rustix::param::page_size() as i32);
    statics.set(constants.offset("UNALIGNED_ACCESS"), 1u8);
    thread_life::adopt_main(t)?;
    initialize_all(t, "java/lang", &["Module", "reflect/Method", "ref/Finalizer"])?;
    t.call_static(SYSTEM, "initPhase1", "()V", &[])?;
    // These are thrown when there is no room left to initialize them.
    initialize_all(t, "java/lang", &["OutOfMemoryError", "StackOverflowError"])?;
    // Their initializers need each other, so two threads could deadlock over them.
    initialize_all(t, "java/lang/invoke", &["MethodHandle", "MemberName", "MethodHandleNatives"])?;
    image::boot_modules(t, |t| match t.call_static(SYSTEM, "initPhase2", "(ZZ)I", &[false.into(); 2])?.int() {
        0 => Ok(()),
        _ => halt(1),
    })?;
    signal::offer_thread_dumps();
    t.call_static(SYSTEM, "initPhase3", "()V", &[])?;
    settings().agents.iter().try_for_each(|it| agent::start(t, it.0.as_bytes(), Occasion::Option))
}

/// Waits for the last thread that is not a daemon, and runs the shutdown hooks.
fn shut_down(t: &mut Thread) {
    thread_life::await_user_threads(t);
    let shut = thread_life::adopt(t, None, Some("DestroyJavaVM"), false)
        .and_then(|()| t.call_static("java/lang/Shutdown", "shutdown", "()V", &[]));
    if shut.is_err() {
        thread_life::dispatch_uncaught(t);
    }
}
