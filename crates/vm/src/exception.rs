//! The pending exception, and the making of those that the VM throws.

use std::sync::Arc;

use tenon_heap::Ref;
use tenon_link::{Fault, LinkError};

use crate::{ClassRef, Global, Handle, Thread, Value, vm};

/// An exception is pending in the current thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thrown;

/// The outcome of an operation that can throw.
pub type Result<T = (), E = Thrown> = std::result::Result<T, E>;

const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
/// How many exceptions may be thrown in the making of another before the VM gives up.
const MAX_NESTING: u8 = 16;

impl Thread {
    /// Makes `exception` pending.
    pub fn throw(&self, exception: Handle) -> Thrown {
        self.exception.set(exception.raw());
        Thrown
    }

    /// Whether an exception is pending.
    pub fn has_exception(&self) -> bool {
        !self.exception.get().is_null()
    }

    /// The pending exception, which stays pending.
    pub fn exception(&self) -> Option<Handle> {
        self.handle(self.exception.get())
    }

    /// Takes the pending exception.
    pub fn take_exception(&self) -> Option<Handle> {
        let exception = self.exception();
        self.exception.set(Ref::NULL);
        exception
    }

    /// Takes the exception that `Thrown` stands for.
    pub fn catch(&self, _: Thrown) -> Handle {
        self.take_exception().expect("an exception is pending")
    }

    /// Throws a new instance of the bootstrap loader's class `name`, such as `java/lang/InternalError`.
    #[cold]
    pub fn throw_new(&mut self, name: &str, message: impl AsRef<str>) -> Thrown {
        self.raise(name, Some(message.as_ref()), None)
    }

    /// Throws a new exception that has no message.
    #[cold]
    pub fn throw_bare(&mut self, name: &str) -> Thrown {
        self.raise(name, None, None)
    }

    /// Throws a new exception, with a message and a cause if there are any.
    #[cold]
    pub fn raise(&mut self, name: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        if !vm().has_core_classes() {
            return Thrown;
        }
        if self.raising == MAX_NESTING {
            eprintln!("Error occurred during initialization of VM\n{name}: {}", message.unwrap_or_default());
            std::process::exit(1);
        }
        self.raising += 1;
        self.exception.set(Ref::NULL);
        // If the exception cannot be made, the reason is pending instead.
        let _: Result = self.scope(|t| {
            let class = t.system_class(name)?;
            let message = message.map(|text| t.new_string(text)).transpose()?;
            let exception = t.new_exception(class, message, cause)?;
            Err(t.throw(exception))
        });
        self.raising -= 1;
        Thrown
    }

    /// Constructs an exception.
    pub fn new_exception(&mut self, class: ClassRef, message: Option<Handle>, cause: Option<Handle>) -> Result<Handle> {
        let exception = match message {
            Some(message) => self.construct(class, "(Ljava/lang/String;)V", &[message.into()])?,
            None => self.construct(class, "()V", &[])?,
        };
        if cause.is_some() {
            exception.set_object(vm().known().throwable.offset("cause"), cause);
        }
        Ok(exception)
    }

    /// The object, or a `NullPointerException`.
    #[inline]
    pub fn non_null(&mut self, object: Option<Handle>) -> Result<Handle> {
        object.ok_or_else(|| self.throw_bare("java/lang/NullPointerException"))
    }

    /// Throws the Java form of a failure to load, link or resolve.
    #[cold]
    pub fn throw_link_error(&mut self, error: &LinkError) -> Thrown {
        let unwrap = |thrown: &tenon_link::Thrown| thrown.downcast_ref::<Global>().and_then(|global| global.get(self));
        let fault = error.fault();
        let cause = match fault {
            Fault::Thrown { thrown, .. } => return self.throw(unwrap(thrown).expect("the VM threw it")),
            Fault::NotFound { thrown, .. } => thrown.as_ref().and_then(unwrap),
            _ => None,
        };
        let message = fault.message(vm().release());
        self.raise(&fault.java_class().replace('.', "/"), Some(&*message).filter(|text| !text.is_empty()), cause)
    }

    /// Wraps an exception for its way through the linker.
    pub(crate) fn carry(exception: Handle) -> tenon_link::Thrown {
        Arc::new(Global::new(exception))
    }

    pub(crate) fn make_spare_errors(&mut self) -> Result {
        let mut make = |name| -> Result<Handle> {
            let class = self.system_class(name)?;
            self.allocate(class)
        };
        let errors = [make(OUT_OF_MEMORY)?, make(STACK_OVERFLOW)?];
        errors[0].set_object(vm().known().throwable.offset("detailMessage"), Some(self.new_string("Java heap space")?));
        vm().spare_errors.get_or_init(|| errors.map(Global::new));
        Ok(())
    }

    fn throw_spare(&self, index: usize) -> Thrown {
        vm().spare_errors.get().and_then(|errors| errors[index].get(self)).map_or(Thrown, |error| self.throw(error))
    }

    /// Throws `OutOfMemoryError`.
    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        if vm().options.exits_when_out_of_memory {
            println!("Terminating due to java.lang.OutOfMemoryError: {message}");
            std::process::exit(3);
        }
        if std::mem::replace(&mut self.out_of_memory, true) {
            return self.throw_spare(0);
        }
        self.throw_new(OUT_OF_MEMORY, message);
        self.out_of_memory = false;
        Thrown
    }

    /// Throws `StackOverflowError`, whose constructor runs in the stack's reserve.
    #[cold]
    pub(crate) fn throw_stack_overflow(&mut self) -> Thrown {
        self.in_stack_reserve(|t| t.throw_bare(STACK_OVERFLOW)).unwrap_or_else(|| self.throw_spare(1))
    }

    /// The exception's `toString`, or its class's name if that fails.
    pub fn describe(&mut self, exception: Handle) -> String {
        match self.call_method(exception, "toString", "()Ljava/lang/String;", &[]) {
            Ok(Value::Object(Some(text))) => self.text(text),
            _ => {
                self.take_exception();
                exception.class().binary_name()
            }
        }
    }
}
