//! What quickened instructions stand for, as a compiler needs to know it.

use tenon_classfile::{FieldFlags, Instruction as Bytecode, Opcode, Operand};
use tenon_heap::Slot;
use tenon_link::{Field, LoaderKind};
use tenon_translate::Op;

use super::{Code, Compilation, Constant, Dispatch};
use crate::interpreter::{Ip, Site};

use crate::{ClassRef, MethodRef, RuntimeClass};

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

/// A call that selects its method by the receiver.
#[derive(Clone, Copy)]
pub struct Selection {
    /// The method that it was resolved to.
    pub resolved: MethodRef,
    /// The class that it was named through.
    pub named: ClassRef,
    /// How it finds the method.
    pub dispatch: Dispatch,
}

/// What the operand of a quickened instruction stands for.
pub enum Linked {
    /// A field, with the `Class` object that holds it if it is static.
    Field(FieldAccess, Option<Constant>),
    /// A constant object.
    Object(Constant),
    /// The class that is made or tested for.
    Class(ClassRef),
    /// A method that is called as it is, with the appendix that follows the call's own arguments, if there may be one.
    Direct(MethodRef, Option<Constant>),
    /// A virtual or interface call.
    Selected(Selection),
    /// A call through a method handle or a `MemberName`: the offsets of the fields that lead from a handle to its
    /// `MemberName`, and the offset in that of the method's address.
    Member([usize; 2], usize),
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

impl Compilation<'_> {
    /// What the quickened instruction at `index` stands for, if it has such an operand.
    pub fn linked(&mut self, code: &'static Code, index: u32) -> Option<Linked> {
        let (ip, from) = (Ip(code.start().wrapping_add(index as usize)), code.method.holder);
        let constant = |root: &'static Slot| Constant { object: root.get(), origin: from, root: Some(root) };
        let op = ip.op();
        // SAFETY: the operation says what its operand points to.
        let linked = unsafe {
            match op {
                Op::LoadRoot => Linked::Object(constant(ip.target())),
                Op::New | Op::NewArray => Linked::Class(RuntimeClass::by_id(ip.low())?),
                Op::CheckCast | Op::InstanceOf | Op::NewMultiArray => Linked::Class(ip.target()),
                Op::InvokeStatic | Op::InvokeDirect => Linked::Direct(ip.target(), None),
                Op::InvokeIntrinsic => Linked::Direct(ip.target::<Code>().method, None),
                Op::InvokeSite => {
                    let site = ip.target::<Site>();
                    Linked::Direct(site.invoker, Some(constant(site.appendix.slot())))
                }
                Op::InvokeBasic | Op::LinkToStatic | Op::LinkToSpecial | Op::LinkToSelected => {
                    let [target, form, vmentry, _] = ip.low().to_le_bytes().map(usize::from);
                    Linked::Member([form, vmentry], target)
                }
                _ => return self.linked_member(code, ip),
            }
        };
        Some(linked)
    }

    /// The field or the selected method of an instruction. Having been quickened, it resolves without a fault.
    fn linked_member(&mut self, code: &'static Code, ip: Ip) -> Option<Linked> {
        let (bytecode, from) = (Bytecode::decode(code.bytecode, code.pc(ip.0)).ok()?, code.method.holder);
        let Operand::Pool(index) = bytecode.operand else { return None };
        if let Op::InvokeVirtual | Op::InvokeInterface = ip.op() {
            let (resolved, named) = self.thread.resolve_method(from, index, bytecode.opcode).ok()?;
            let dispatch = if ip.op() == Op::InvokeVirtual { Dispatch::Virtual } else { Dispatch::Interface };
            return Some(Linked::Selected(Selection { resolved, named, dispatch: dispatch(ip.low()) }));
        }
        let (field, _) = self.thread.resolve_field(from, index).ok()?;
        let mirror = if field.is_static() { Some(self.mirror(RuntimeClass::of(&field.class))?) } else { None };
        Some(Linked::Field(FieldAccess::of(field), mirror))
    }

    /// How a call through a `MemberName` selects `method`, once the interpreter has made such a call.
    pub fn selection(&self, method: MethodRef) -> Option<Selection> {
        method.dispatch.get().map(|&dispatch| Selection { resolved: method, named: method.holder, dispatch })
    }
}
