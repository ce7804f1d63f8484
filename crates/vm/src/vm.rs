//! The state that all threads share, and how it is first made.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tenon_archive::Jdk;
use tenon_heap::Heap;
use tenon_link::{Config, Linker, Module, Verification};

use crate::class::Loaders;
use crate::object::Interned;
use crate::thread::{Monitors, World};
use crate::{ClassRef, Global, HeapConfig, Natives, Result, Thread};

/// What the launcher's options decide.
#[derive(Clone, Debug)]
pub struct Options {
    /// `-Xms`, `-Xmx` and the collector's stress mode.
    pub heap: HeapConfig,
    /// `-Xss`: the bytes of Java stack of a thread that asks for no size of its own.
    pub stack_size: usize,
    /// `-Xverify`.
    pub verification: Verification,
    /// `--enable-preview`.
    pub preview: bool,
    /// `-XX:+ExitOnOutOfMemoryError`.
    pub exits_when_out_of_memory: bool,
    /// Whether lambdas and their kin are linked without the JDK's bootstrap methods.
    pub generates_sites: bool,
    /// What is logged.
    pub log: Logging,
}

/// The events that are logged on standard output, as `-Xlog` does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logging {
    /// `class+load`.
    pub load: bool,
    /// `class+init`.
    pub init: bool,
    /// `class+unload`.
    pub unload: bool,
    /// `gc`.
    pub gc: bool,
    /// `cds`: what becomes of the boot image.
    pub image: bool,
}

/// A Java virtual machine.
pub struct Vm {
    /// The JDK whose class library runs.
    pub jdk: Jdk,
    /// The launcher's options.
    pub options: Options,
    /// The class model.
    pub linker: Linker,
    /// The heap.
    pub heap: Heap,
    /// `java.base`, which has classes before Java code defines it.
    pub java_base: Arc<Module>,
    /// When the VM was made.
    pub started: Instant,
    /// How many classes have been unloaded.
    pub unloaded_classes: std::sync::atomic::AtomicU64,
    pub(crate) natives: Box<dyn Natives>,
    pub(crate) loaders: Loaders,
    pub(crate) world: World,
    pub(crate) monitors: Monitors,
    pub(crate) interned: Interned,
    /// Signalled after a collection that left references to enqueue.
    pub(crate) references_pending: (Mutex<()>, Condvar),
    pub(crate) primitive_mirrors: [OnceLock<Global>; 26],
    /// An `OutOfMemoryError` and a `StackOverflowError`, for when no new one can be made.
    pub(crate) spare_errors: OnceLock<[Global; 2]>,
    known: OnceLock<Known>,
}

/// The classes and field offsets that the VM itself relies on.
#[allow(missing_docs, reason = "each field is named after its class or field")]
pub struct Known {
    pub object: ClassRef,
    pub class: ClassRef,
    pub string: ClassRef,
    pub class_loader: ClassRef,
    pub thread: ClassRef,
    pub throwable: ClassRef,
    pub reference: ClassRef,
    pub module: ClassRef,
    pub cloneable: ClassRef,
    pub byte_array: ClassRef,
    pub object_array: ClassRef,
    pub string_value: usize,
    pub string_coder: usize,
    pub thread_interrupted: usize,
    /// `Thread.holder`, which has the thread's status from JDK 19 on.
    pub(crate) thread_holder: Option<usize>,
    pub(crate) thread_status: usize,
    /// Where the static fields start in a `Class` object.
    pub(crate) statics_base: usize,
    pub(crate) mirror: crate::class::MirrorFields,
}

static VM: OnceLock<Vm> = OnceLock::new();

/// The VM of this process. Panics before [`Vm::create`].
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

impl Vm {
    /// Makes the process's VM and attaches the calling thread. The core classes are loaded; no Java code has run.
    pub fn create(
        jdk: Jdk,
        options: Options,
        natives: Box<dyn Natives>,
    ) -> std::result::Result<&'static mut Thread, String> {
        let heap = Heap::new(options.heap).map_err(|error| {
            format!("Could not reserve enough space for {}KB object heap: {error}", options.heap.max >> 10)
        })?;
        let (preview, verification) = (options.preview, options.verification);
        let linker = Linker::new(Config { release: jdk.feature(), preview, verification, fixed_loaders: false });
        let created = Vm {
            loaders: Loaders::new(linker.bootstrap()),
            java_base: Module::named("java.base".into(), None, false),
            started: Instant::now(),
            unloaded_classes: Default::default(),
            world: World::default(),
            monitors: Monitors::default(),
            interned: Interned::default(),
            references_pending: Default::default(),
            primitive_mirrors: Default::default(),
            spare_errors: OnceLock::new(),
            known: OnceLock::new(),
            jdk,
            options,
            linker,
            heap,
            natives,
        };
        VM.set(created).map_err(|_| "a process can have only one VM")?;
        crate::fault::install_handler();
        let thread = Thread::attach().map_err(|error| format!("Could not make the main thread's stack: {error}"))?;
        let unusable = |_| format!("the core classes of {} cannot be loaded", vm().jdk.home().display());
        let known = Known::load(thread).map_err(unusable)?;
        vm().known.get_or_init(|| known);
        thread.scope(Thread::make_spare_errors).map_err(unusable)?;
        Ok(thread)
    }

    /// The JDK's feature release, such as 17.
    #[inline]
    pub fn release(&self) -> u16 {
        self.linker.config().release
    }

    /// The classes and offsets that the VM relies on.
    #[inline]
    pub fn known(&self) -> &Known {
        self.known.get().expect("the core classes are loaded")
    }

    pub(crate) fn has_core_classes(&self) -> bool {
        self.known.get().is_some()
    }

    /// Writes a line in the form of `-Xlog`.
    pub fn log(&self, tags: &str, message: std::fmt::Arguments<'_>) {
        use std::io::Write;
        // A closed standard output is the program's concern, not the log's.
        let _ = writeln!(std::io::stdout(), "[{:.3}s][info][{tags}] {message}", self.started.elapsed().as_secs_f64());
    }
}

impl Known {
    fn load(t: &mut Thread) -> Result<Known> {
        let object = t.system_class("java/lang/Object")?;
        let string = t.system_class("java/lang/String")?;
        let class = t.system_class("java/lang/Class")?;
        let thread = t.system_class("java/lang/Thread")?;
        let thread_holder = thread.find_offset("holder");
        let status_class =
            if thread_holder.is_some() { t.system_class("java/lang/Thread$FieldHolder")? } else { thread };
        Ok(Known {
            class_loader: t.system_class("java/lang/ClassLoader")?,
            throwable: t.system_class("java/lang/Throwable")?,
            reference: t.system_class("java/lang/ref/Reference")?,
            module: t.system_class("java/lang/Module")?,
            cloneable: t.system_class("java/lang/Cloneable")?,
            byte_array: t.system_class("[B")?,
            object_array: t.system_class("[Ljava/lang/Object;")?,
            string_value: string.offset("value"),
            string_coder: string.offset("coder"),
            thread_interrupted: thread.offset("interrupted"),
            thread_status: status_class.offset("threadStatus"),
            statics_base: class.layout().instance_size() as usize,
            mirror: crate::class::MirrorFields::of(class),
            thread_holder,
            object,
            class,
            string,
            thread,
        })
    }
}
