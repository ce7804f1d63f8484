//! What quickened instructions and constant objects stand for, as a compiler needs to know it.

use tenon_classfile::{FieldFlags, Instruction as Bytecode, Opcode, Operand};
use tenon_heap::{Ref, Slot};
use tenon_link::{Field, LoaderKind};
use tenon_translate::Op;

use super::{Code, Compilation, Constant, Dispatch};
use crate::interpreter::{Ip, Site};
use crate::invoke::Offsets;
use crate::{ClassRef, MethodRef, RuntimeClass, Type};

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
        let is_final = field.flags().contains(FieldFlags::FINAL) && !is_injected && is_strict;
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
                Op::CheckCast | Op::InstanceOf => Linked::Class(ip.target()),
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

    /// The `Class` object of a class, if it has been made.
    pub fn mirror(&self, class: ClassRef) -> Option<Constant> {
        class.mirror.get().map(|root| Constant { object: root.get(), origin: class, root: Some(root.slot()) })
    }

    /// The class of a constant, unless that is null.
    pub fn class_of(&self, constant: Constant) -> Option<ClassRef> {
        // SAFETY: a constant is current.
        (!constant.object.is_null()).then(|| unsafe { RuntimeClass::of_object(constant.object) })
    }

    /// The type that a constant stands for, if it is a `Class` object.
    pub fn mirrored(&self, constant: Constant) -> Option<Type> {
        // SAFETY: a constant is current, and this one is a `Class` object.
        (self.class_of(constant)? == crate::vm().known().class).then(|| unsafe { Type::of_mirror(constant.object) })
    }

    /// The length of a constant, if it is an array.
    pub fn length(&self, constant: Constant) -> Option<u32> {
        // SAFETY: a constant is current, and this one is an array.
        self.class_of(constant)?.is_array().then(|| unsafe { constant.object.length() })
    }

    /// What a register would hold for a field or an element of a constant, if the constant is as large as that.
    pub fn peek(&self, constant: Constant, offset: u32, letter: u8) -> Option<u64> {
        let class = self.class_of(constant)?;
        let size = match (class.element_shift, self.mirrored(constant)) {
            (Some(shift), _) => tenon_heap::ARRAY_BASE + ((self.length(constant)? as usize) << shift),
            (_, Some(Type::Class(of))) => (class.layout().instance_size() + of.layout().static_size()) as usize,
            _ => class.layout().instance_size() as usize,
        };
        let access = crate::interpreter::Access::new(letter, false);
        // SAFETY: a constant is current, fields are aligned, and this one starts within it.
        ((offset as usize) < size).then(|| unsafe { access.load(constant.object, offset as usize) })
    }

    /// The method that a constant method handle runs or, without `through_handle`, that a constant `MemberName` names.
    pub fn target(&mut self, constant: Constant, through_handle: bool) -> Option<MethodRef> {
        let expected: &[u8] =
            if through_handle { b"java/lang/invoke/MethodHandle" } else { b"java/lang/invoke/MemberName" };
        self.class_of(constant)?.lineage().find(|class| class.name() == expected)?;
        let (offsets, object): (_, Ref) = (Offsets::get(self.thread).ok()?, constant.object);
        // SAFETY: the constant is what the interpreter would follow in the same way.
        Some(unsafe { if through_handle { offsets.entry_point(object) } else { offsets.method(object) } })
    }

    /// How a call through a `MemberName` selects `method`, once the interpreter has made such a call.
    pub fn selection(&self, method: MethodRef) -> Option<Selection> {
        method.dispatch.get().map(|&dispatch| Selection { resolved: method, named: method.holder, dispatch })
    }
}
