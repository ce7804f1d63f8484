//! The initialization of a class or an interface (JVMS 5.5).

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::{Condvar, Mutex};
use tenon_classfile::Signature;
use tenon_heap::Root;

use crate::observe::record::{self, Step};
use crate::{ClassRef, Handle, Result, RuntimeClass, RuntimeMethod, Thread, vm};

/// How far the initialization of a class has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitState {
    /// It has not begun.
    Pending,
    /// The thread with this [`Peer::id`](crate::Peer::id) is at it.
    Running(u64),
    /// It is complete.
    Done,
    /// It threw an exception.
    Failed,
}

/// The initialization lock of JVMS 5.5, and what it guards.
pub(crate) struct Initialization {
    done: AtomicBool,
    /// For machine code: the address of the thread that is at it, or 0.
    pub initializer: AtomicUsize,
    /// The state, and for a failure, the error that describes it to later users.
    state: Mutex<(InitState, Option<Root>)>,
    changed: Condvar,
}

impl Initialization {
    pub fn new(done: bool) -> Initialization {
        let state = if done { InitState::Done } else { InitState::Pending };
        Initialization {
            done: AtomicBool::new(done),
            initializer: AtomicUsize::new(0),
            state: Mutex::new((state, None)),
            changed: Condvar::new(),
        }
    }

    fn finish(&self, state: InitState, error: Option<Root>) {
        self.initializer.store(0, Release);
        *self.state.lock() = (state, error);
        self.done.store(state == InitState::Done, Release);
        self.changed.notify_all();
    }
}

impl RuntimeClass {
    /// Whether it is fully initialized.
    #[inline(always)]
    pub fn is_initialized(&self) -> bool {
        self.initialization.done.load(Acquire)
    }

    /// How far its initialization has come.
    pub fn init_state(&self) -> InitState {
        self.initialization.state.lock().0
    }
}

impl Thread {
    /// Links a class: verifies it and its supertypes.
    pub fn link(&mut self, class: ClassRef) -> Result {
        if class.is_linked() { Ok(()) } else { self.linking(|linking| linking.link(class)) }
    }

    /// Links and initializes a class, unless it is initialized or this thread is initializing it.
    #[inline]
    pub fn initialize(&mut self, class: ClassRef) -> Result {
        if class.is_initialized() { Ok(()) } else { self.scope(|t| t.initialize_now(class)) }
    }

    fn initialize_now(&mut self, class: ClassRef) -> Result {
        self.link(class)?;
        self.mirror(class)?;
        self.admit(class);
        let (lock, me) = (&class.initialization, InitState::Running(self.peer.id()));
        loop {
            let mut state = lock.state.lock();
            match *state {
                (InitState::Done, _) => return Ok(()),
                (running, _) if running == me => return Ok(()),
                (InitState::Pending, _) => break state.0 = me,
                (InitState::Running(_), _) => {
                    drop(state);
                    let is_running = |state: &mut (InitState, _)| matches!(state.0, InitState::Running(_));
                    self.await_initializer(class, || lock.changed.wait_while(&mut lock.state.lock(), is_running));
                }
                (InitState::Failed, error) => {
                    drop(state);
                    let message = format!("Could not initialize class {class}");
                    return Err(self.raise(
                        "java/lang/NoClassDefFoundError",
                        Some(&message),
                        error.map(Handle::of_root),
                    ));
                }
            }
        }

        lock.initializer.store(std::ptr::from_ref(self).addr(), Release);
        let supertypes = record::for_subclass(class, || {
            class.initialized_first().try_for_each(|first| self.initialize(RuntimeClass::of(first)))
        });
        let Err(thrown) =
            supertypes.and_then(|()| record::step(Step::Initialize, class, || self.run_initializer(class)))
        else {
            lock.finish(InitState::Done, None);
            return Ok(());
        };
        let exception = self.catch(thrown);
        let summary = self.summarize_failure(exception).map_err(|thrown| self.catch(thrown));
        lock.finish(InitState::Failed, summary.ok().map(|summary| class.keep_root(summary.raw())));
        if supertypes.is_err() || exception.is_instance_of(self.system_class("java/lang/Error")?) {
            return Err(self.throw(exception));
        }
        let wrapper = self.system_class("java/lang/ExceptionInInitializerError")?;
        let wrapped = self.construct(wrapper, "(Ljava/lang/Throwable;)V", &[exception.into()])?;
        Err(self.throw(wrapped))
    }

    fn run_initializer(&mut self, class: ClassRef) -> Result {
        let initializer = class.declared_method(Signature::CLASS_INITIALIZER).filter(|method| method.is_static());
        if vm().options.log.init {
            let (name, note) =
                (tenon_classfile::text(class.name()), if initializer.is_some() { "" } else { "(no method)" });
            vm().log("class,init", format_args!("Initializing '{name}'{note}"));
        }
        initializer.map_or(Ok(()), |method| self.call(RuntimeMethod::of(&method), &[]).map(drop))
    }

    /// The cause of later `NoClassDefFoundError`s. It copies the exception's text and trace, so it keeps no class alive.
    fn summarize_failure(&mut self, exception: Handle) -> Result<Handle> {
        let detail = exception.get_object(self, vm().known().throwable.offset("detailMessage"));
        let detail = detail.map(|detail| format!(": {}", self.text(detail))).unwrap_or_default();
        let message =
            self.new_string(&format!("Exception {}{detail} [in thread \"{}\"]", exception.class(), self.name()))?;
        let class = self.system_class("java/lang/ExceptionInInitializerError")?;
        let summary = self.new_exception(class, Some(message), None)?;
        let trace = self.call_method(exception, "getStackTrace", "()[Ljava/lang/StackTraceElement;", &[])?;
        summary.set_field("stackTrace", trace);
        summary.set_field("backtrace", None);
        Ok(summary)
    }
}
