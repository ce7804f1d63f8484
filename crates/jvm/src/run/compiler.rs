//! Gives the VM its compiler, as the options ask.

use tenon_natives::Settings;
use tenon_vm::compiled::{Policy, use_compiler};

/// The most threads that compile. One processor is left to the program.
const MAX_THREADS: usize = 4;

pub(super) fn install(settings: &Settings) {
    if !settings.interprets_only {
        let threads =
            || std::thread::available_parallelism().map_or(1, |count| (count.get() - 1).clamp(1, MAX_THREADS));
        let (threshold, waits, logs) =
            (settings.compile_threshold, settings.waits_for_compiler, settings.logs_compilation);
        use_compiler(&tenon_jit::Jit, Policy { threshold, waits, threads, logs });
    }
}
