//! Reports on a run: the trace and the leaked loaders at exit, deadlocks as they form, and why an error was thrown.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use tenon_natives::{Launch, Settings};
use tenon_report::run::{write_deadlock, write_leaks, write_trace_html, write_trace_json};
use tenon_report::terminal::Inert;
use tenon_trace::Waiter;
use tenon_vm::{Global, Handle, Observer, Thread, vm};

use super::Refusal;
use super::postmortem::Postmortem;

/// What the command line asks to be told.
#[derive(Default)]
pub(super) struct Requests {
    /// `--trace`.
    pub(super) trace: Option<PathBuf>,
    /// `--trace-jdk`.
    pub(super) traces_jdk: bool,
    /// `--leaks`.
    pub(super) leaks: bool,
}

struct Watch {
    trace: Option<TraceFile>,
    leaks: bool,
    postmortem: Postmortem,
    /// Kept for `--leaks`, since a thread drops them when it ends.
    main_thread_locals: OnceLock<Vec<Global>>,
    /// Held by the thread that writes the last reports, so that no other ends the process meanwhile.
    last_words: Mutex<()>,
}

struct TraceFile {
    path: PathBuf,
    file: File,
    /// For a web page, its title.
    program: Option<String>,
}

impl Requests {
    /// Starts to watch. The trace's file is made now, so that a long run cannot end in a bad path.
    pub(super) fn start(self, settings: &Settings, launch: &Launch, jdk: &Path) -> Result<(), Refusal> {
        let trace = self.trace.map(|path| TraceFile::create(path, launch)).transpose()?;
        if trace.is_some() {
            tenon_vm::start_trace(self.traces_jdk);
        }
        let (postmortem, main_thread_locals) = (Postmortem::new(settings, launch, jdk), OnceLock::new());
        tenon_vm::observe(Watch {
            trace,
            leaks: self.leaks,
            postmortem,
            main_thread_locals,
            last_words: Mutex::new(()),
        });
        Ok(())
    }
}

impl TraceFile {
    fn create(path: PathBuf, launch: &Launch) -> Result<Self, Refusal> {
        let refuse =
            |why: &dyn std::fmt::Display| Refusal::Launcher(format!("--trace {}: {why}", Inert(path.display())));
        let program = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "json" => None,
            Some(extension) if extension == "html" => {
                Some(launch.main.as_ref().map_or("java".into(), |main| main.name().to_string_lossy().into_owned()))
            }
            _ => return Err(refuse(&"the name must end in .html or .json")),
        };
        Ok(Self { file: File::create(&path).map_err(|error| refuse(&error))?, path, program })
    }

    fn write(&self) {
        let Some(trace) = tenon_vm::take_trace() else { return };
        let mut out = io::BufWriter::new(&self.file);
        let written = match &self.program {
            Some(program) => write_trace_html(&mut out, &trace, program),
            None => write_trace_json(&mut out, &trace),
        };
        if let Err(error) = written.and_then(|()| out.flush()) {
            tell(|out| writeln!(out, "tenon: cannot write the trace to {}: {error}", Inert(self.path.display())));
        }
        // Freeing it would only delay the exit.
        std::mem::forget(trace);
    }
}

/// Writes to standard error in one piece, so that no other thread's output comes between the lines.
pub(super) fn tell(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) {
    let mut text = Vec::new();
    // There is nowhere left to complain if standard error is closed.
    let _ = write(&mut text).and_then(|()| anstream::stderr().lock().write_all(&text));
}

impl Observer for Watch {
    fn deadlocked(&self, cycle: &[Waiter]) {
        tell(|out| write_deadlock(out, cycle));
    }

    fn uncaught(&self, thread: &mut Thread, exception: Handle) {
        self.postmortem.explain(thread, exception);
    }

    fn main_ended(&self, thread: &mut Thread) {
        if let Some(object) = thread.object().filter(|_| self.leaks) {
            let map = |name| object.get_object(thread, vm().known().thread.offset(name)).map(Global::new);
            self.main_thread_locals
                .get_or_init(|| ["threadLocals", "inheritableThreadLocals"].into_iter().filter_map(map).collect());
        }
    }

    fn exiting(&self, thread: &mut Thread) {
        let maps = self.main_thread_locals.get().into_iter().flatten();
        let roots: Vec<_> = maps.map(|map| ("the thread locals of thread \"main\"", map.handle())).collect();
        let leaks = self.leaks.then(|| thread.leaked_loaders(&roots));
        thread.blocking(|| {
            let _alone = self.last_words.lock().unwrap_or_else(PoisonError::into_inner);
            leaks.iter().for_each(|leaks| tell(|out| write_leaks(out, leaks)));
            self.trace.iter().for_each(TraceFile::write);
        });
    }
}
