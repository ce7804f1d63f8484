//! The VM's own code for the JDK's hottest small methods, which runs without a frame.

mod arrays;
mod big_integers;
mod ciphers;
mod digests;
mod math;
mod memory;
mod objects;
mod strings;

use tenon_link::LoaderKind;

use crate::interpreter::Registers;
use crate::{MethodRef, Thread};

/// Takes a method's arguments and gives its result. It never collects garbage or throws: whenever that may be needed it
/// gives `None`, having changed nothing, and the method itself runs.
///
/// It is given only the registers of a verified call of its method, whose receiver is not null.
pub(crate) type Intrinsic = fn(&mut Thread, Registers) -> Option<u64>;

/// The intrinsic for a method, if there is one.
pub(crate) fn find(method: MethodRef) -> Option<Intrinsic> {
    if method.holder.loader().kind() != LoaderKind::Bootstrap {
        return None;
    }
    let (class, name, descriptor) = (method.holder.name(), method.name(), method.descriptor());
    match class.strip_prefix(b"java/lang/").unwrap_or(class) {
        b"Math" => math::find(name, descriptor).or_else(|| math::find_approximate(name)),
        b"StrictMath" | b"Integer" | b"Long" | b"Float" | b"Double" => math::find(name, descriptor),
        class @ (b"String" | b"StringLatin1" | b"StringUTF16" | b"StringCoding") => {
            strings::find(class, name, descriptor)
        }
        b"System" if name == b"arraycopy" => Some(arrays::copy),
        class @ (b"Object"
        | b"System"
        | b"Class"
        | b"Thread"
        | b"ref/Reference"
        | b"reflect/Array"
        | b"jdk/internal/reflect/Reflection") => objects::find(class, name, method.bytecode().is_none()),
        b"java/util/Arrays" | b"jdk/internal/util/ArraysSupport" => arrays::find(name, descriptor),
        b"jdk/internal/misc/Unsafe" => memory::find(name, descriptor),
        b"java/math/BigInteger" => big_integers::find(name),
        _ if let Some(class) = class.strip_prefix(b"com/sun/crypto/provider/") => {
            ciphers::find(class, name, descriptor)
        }
        _ => digests::find(class, name),
    }
}

/// Whether the intrinsic for a method may change an object that is already there, or order accesses.
pub(crate) fn writes(method: MethodRef) -> bool {
    method.result == b'V'
        || matches!(method.name(), b"compress" | b"implEncodeAsciiArray")
        || matches!(method.holder.name(), b"jdk/internal/misc/Unsafe" | b"java/math/BigInteger")
}

/// An [`Intrinsic`] with typed arguments, each at the register given, whose body gives an `Option` of a typed result.
macro_rules! intrinsic {
    (|$t:tt $(, $name:ident: $type:ty = $register:literal)*| $body:expr) => {
        |$t: &mut $crate::Thread, _registers: $crate::interpreter::Registers| -> Option<u64> {
            $(let $name: $type = _registers.get($register);)*
            // SAFETY: the arguments have the types in the method's descriptor, and the body checks them for null.
            #[allow(unused_unsafe, clippy::unit_arg, reason = "one form serves every body")]
            let result = unsafe { $body };
            result.map($crate::interpreter::Word::to_bits)
        }
    };
}
use intrinsic;
