//! Native methods: how one is written in Rust, and who supplies them.

use std::ptr::NonNull;
use std::sync::Arc;

use tenon_classfile::descriptor::Kind;

use crate::{ClassRef, Handle, MethodRef, Result, Thread, Value};

/// What the VM needs from the layer above it.
pub trait Natives: Send + Sync {
    /// Finds the code of a native method at its first call, or throws `UnsatisfiedLinkError`.
    fn bind(&self, thread: &mut Thread, method: MethodRef) -> Result<Native>;

    /// A class file for the bootstrap loader from outside the JDK's image, with the name of its source: a patch to
    /// `module`, or with `None`, a class from the appended boot class path.
    fn boot_class(&self, _module: Option<&str>, _name: &[u8]) -> Option<(Vec<u8>, String)> {
        None
    }

    /// Whether [`Self::transform`] may change anything.
    fn transforms(&self) -> bool {
        false
    }

    /// Lets agents change a class file before it is defined.
    fn transform(&self, _thread: &mut Thread, _class: &crate::Loading<'_>, _bytes: &mut Vec<u8>) {}

    /// `MethodHandle.linkToNative`: calls the foreign function that the last argument describes.
    fn call_foreign(&self, thread: &mut Thread, _arguments: &[Value]) -> Result<Value> {
        Err(thread.throw_bare("java/lang/UnsupportedOperationException"))
    }
}

type Body = dyn Fn(&mut Thread, Arguments) -> Result<Value> + Send + Sync;

/// The code of a native method. It runs in a handle scope of its own, with its frame on the stack.
#[derive(Clone)]
pub struct Native(pub(crate) Arc<Body>);

impl Native {
    /// Wraps a function of `&mut Thread` and typed arguments, the receiver first, that returns `Result<impl Into<Value>>`.
    pub fn new<Signature>(function: impl IntoNative<Signature>) -> Native {
        function.into_native()
    }

    /// Wraps a function that takes its arguments one by one.
    pub fn raw(function: impl Fn(&mut Thread, Arguments) -> Result<Value> + Send + Sync + 'static) -> Native {
        Native(Arc::new(function))
    }
}

/// The arguments of a native method that it has not taken yet, the receiver first.
pub struct Arguments {
    /// The method called.
    pub method: MethodRef,
    pub(crate) next: NonNull<u64>,
}

impl Arguments {
    /// Takes the next argument, which the method's descriptor must say is of this kind.
    #[inline(always)]
    pub fn take(&mut self, kind: Kind) -> Value {
        let slot = self.next;
        // SAFETY: the descriptor says that the frame has this argument.
        let bits = unsafe {
            self.next = slot.add(kind.slots());
            slot.read()
        };
        match kind {
            Kind::Reference => Value::Object((bits as u32 != 0).then_some(Handle(slot.cast()))),
            _ => Value::primitive(kind, bits),
        }
    }
}

/// A Rust type that a native method can take as a parameter.
pub trait FromArgument: Sized {
    /// Takes the next argument.
    fn take(thread: &mut Thread, arguments: &mut Arguments) -> Result<Self>;
}

macro_rules! from_argument {
    ($($type:ty: $kind:ident, |$t:tt, $value:ident| $convert:expr;)*) => {$(
        impl FromArgument for $type {
            #[inline(always)]
            fn take($t: &mut Thread, arguments: &mut Arguments) -> Result<Self> {
                let $value = arguments.take(Kind::$kind);
                Ok($convert)
            }
        }
    )*};
}
from_argument! {
    bool: Int, |_, value| value.int() != 0;
    i8: Int, |_, value| value.int() as i8;
    u16: Int, |_, value| value.int() as u16;
    i16: Int, |_, value| value.int() as i16;
    i32: Int, |_, value| value.int();
    i64: Long, |_, value| value.long();
    f32: Float, |_, value| value.float();
    f64: Double, |_, value| value.double();
    Option<Handle>: Reference, |_, value| value.object();
    Handle: Reference, |t, value| t.non_null(value.object())?;
    crate::Type: Reference, |t, value| t.non_null(value.object())?.mirrored();
    String: Reference, |t, value| t.non_null(value.object()).map(|string| t.text(string))?;
}

impl FromArgument for ClassRef {
    /// Takes a `Class` that is not a primitive type.
    fn take(t: &mut Thread, arguments: &mut Arguments) -> Result<Self> {
        let class = crate::Type::take(t, arguments)?.class();
        class.ok_or_else(|| t.throw_new("java/lang/IllegalArgumentException", "a primitive type is not a class"))
    }
}

/// A function that [`Native::new`] accepts.
pub trait IntoNative<Signature> {
    /// Wraps it.
    fn into_native(self) -> Native;
}

macro_rules! into_native {
    ($($first:ident $($rest:ident)*)?) => {
        impl<Function, Returned, $($first, $($rest),*)?> IntoNative<(Returned, $($first, $($rest),*)?)> for Function
        where
            Function: Fn(&mut Thread, $($first, $($rest),*)?) -> Result<Returned> + Send + Sync + 'static,
            Returned: Into<Value>,
            $($first: FromArgument, $($rest: FromArgument),*)?
        {
            #[allow(non_snake_case, unused_mut, unused_variables, reason = "the same text serves every arity")]
            fn into_native(self) -> Native {
                Native::raw(move |t, mut arguments| {
                    $(let $first = $first::take(t, &mut arguments)?; $(let $rest = $rest::take(t, &mut arguments)?;)*)?
                    self(t, $($first, $($rest),*)?).map(Into::into)
                })
            }
        }
        $(into_native!($($rest)*);)?
    };
}
into_native!(A B C D E F G H I J K);
