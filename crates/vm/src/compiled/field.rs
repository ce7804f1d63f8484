//! Which fields a compiler may take for constants.

use crate::RuntimeClass;
use tenon_classfile::{FieldFlags, Opcode};
use tenon_link::{Field, LoaderKind};

/// A field, as an instruction accesses it.
#[derive(Clone)]
pub struct FieldAccess {
    /// The field.
    pub field: Field,
    /// Where it lies in its object.
    pub offset: u32,
    /// It is final, and not even reflection can change it.
    pub is_fixed: bool,
    /// It is `@Stable`: neither it nor its elements change once they are not zero.
    pub is_stable: bool,
}

impl FieldAccess {
    /// How `field` is accessed.
    pub fn of(field: Field) -> FieldAccess {
        let holder = RuntimeClass::of(&field.class);
        let (package, name) = (holder.package(), holder.name());
        let is_core = holder.loader().kind() == LoaderKind::Bootstrap;
        // The JDK keeps these packages closed, and relies on their final fields being constants.
        let is_trusted = is_core
            && (matches!(
                package,
                b"java/lang" | b"java/lang/invoke" | b"sun/invoke" | b"java/lang/foreign" | b"jdk/internal/reflect"
            ) || package.starts_with(b"jdk/internal/foreign")
                || name.ends_with(b"FieldUpdaterImpl"));
        // The VM itself sets the standard streams, and a `Class` object's fields.
        let is_injected = is_core && matches!(name, b"java/lang/System" | b"java/lang/Class" | b"java/lang/Module");
        // An old class may write its final fields anywhere.
        let is_strict = holder.version().major >= 53 || field.is_static() && !holder.writes_final_static(&field);
        let is_final = field.flags().contains(FieldFlags::FINAL)
            && !is_injected
            && is_strict
            && (!field.is_static() || holder.is_initialized());
        FieldAccess {
            offset: RuntimeClass::offset_of(&field) as u32,
            is_fixed: is_final && (is_trusted || RuntimeClass::is_trusted_final(&field)),
            is_stable: holder.is_stable(&field),
            field,
        }
    }
}

impl RuntimeClass {
    /// Whether a method other than the class's initializer may write a static field with the name of `field`.
    fn writes_final_static(&'static self, field: &Field) -> bool {
        let Some(file) = &self.class_file else { return false };
        let methods = file.methods().iter().filter(|method| file.method_signature(method).name != b"<clinit>");
        let mut codes = methods.filter_map(|method| file.code(method));
        codes.any(|code| {
            memchr::memchr_iter(Opcode::Putstatic as u8, code.bytes).any(|at| {
                let index = code.bytes.get(at + 1..at + 3).map(|bytes| u16::from_be_bytes([bytes[0], bytes[1]]));
                let member = index.and_then(|index| file.pool().member_ref(tenon_classfile::PoolIndex(index)));
                member.is_some_and(|member| member.signature == field.signature())
            })
        })
    }
}
