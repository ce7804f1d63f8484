//! What the launcher asks of the VM.

use std::ffi::OsString;
use std::path::PathBuf;

use tenon_link::Verification;
use tenon_vm::Logging;

use crate::Assertions;

/// The options of one run.
#[derive(Debug)]
pub struct Settings {
    /// The options as given, which a program can ask for.
    pub options: Vec<OsString>,
    /// System properties, in the platform's encoding.
    pub properties: Vec<(Vec<u8>, Vec<u8>)>,
    /// The heap's first size in bytes, or 0.
    pub initial_heap: u64,
    /// The heap's limit in bytes.
    pub max_heap: u64,
    /// The size of a thread's stack in bytes.
    pub stack_size: u64,
    /// Which classes are verified.
    pub verification: Verification,
    /// Whether preview features are on.
    pub preview: bool,
    /// Which classes check their assertions.
    pub assertions: Assertions,
    /// Which steps in the life of classes are printed.
    pub log: Logging,
    /// Where the bootstrap loader looks after the JDK's image.
    pub boot_class_path: Vec<PathBuf>,
    /// Modules, each with a jar or folder that is searched before it.
    pub patches: Vec<(String, PathBuf)>,
    /// The Java agents.
    pub agents: Vec<Agent>,
    /// The number of processors to report instead of the real one.
    pub processors: Option<u32>,
    /// The most frames that a stack trace holds.
    pub trace_depth: usize,
    /// For stress tests: collect each time that this many objects have been allocated.
    pub collects_every: Option<u32>,
    /// Whether the compiler is off.
    pub interprets_only: bool,
    /// `-XX:CompileThreshold`.
    pub compile_threshold: u32,
    /// `-Xbatch`.
    pub waits_for_compiler: bool,
    /// `-XX:+PrintCompilation`.
    pub logs_compilation: bool,
    /// Whether finalizers run.
    pub finalizes: bool,
    /// Whether `System.gc` does nothing.
    pub ignores_explicit_gc: bool,
    /// Whether tools may attach.
    pub accepts_tools: bool,
    /// Whether an exhausted heap ends the process.
    pub exits_when_out_of_memory: bool,
    /// Whether a `NullPointerException` says what was null.
    pub explains_null_pointers: bool,
    /// Whether stack traces show the frames of lambdas and method handles.
    pub shows_hidden_frames: bool,
    /// Whether a container's limits count.
    pub heeds_container: bool,
    /// Whether the signals that end a process are left alone.
    pub reduces_signals: bool,
    /// Whether a boot image is used, or made.
    pub uses_image: bool,
    /// Whether the methods of `java.base` that have run are listed at the end.
    pub prints_touched_methods: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            options: Vec::new(),
            properties: Vec::new(),
            initial_heap: 0,
            max_heap: 256 << 20,
            stack_size: 1 << 20,
            verification: Verification::default(),
            preview: false,
            assertions: Assertions::default(),
            log: Logging::default(),
            boot_class_path: Vec::new(),
            patches: Vec::new(),
            agents: Vec::new(),
            processors: None,
            trace_depth: 1024,
            collects_every: None,
            interprets_only: false,
            compile_threshold: 1000,
            waits_for_compiler: false,
            logs_compilation: false,
            finalizes: true,
            ignores_explicit_gc: false,
            accepts_tools: true,
            exits_when_out_of_memory: false,
            explains_null_pointers: true,
            shows_hidden_frames: false,
            heeds_container: true,
            reduces_signals: false,
            uses_image: true,
            prints_touched_methods: false,
        }
    }
}

impl Settings {
    /// Whether a property is set whose name has one of these beginnings.
    pub(crate) fn has_property(&self, prefixes: &[&str]) -> bool {
        self.properties.iter().any(|(name, _)| starts_with_any(name, prefixes))
    }

    /// Sets a system property, over any earlier value.
    pub fn set_property(&mut self, name: &[u8], value: &[u8]) {
        self.properties.retain(|(other, _)| other != name);
        self.properties.push((name.to_vec(), value.to_vec()));
    }
}

pub(crate) fn starts_with_any(name: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// The value of `-javaagent`: a jar, and after `=` its options.
#[derive(Debug)]
pub struct Agent(pub OsString);
