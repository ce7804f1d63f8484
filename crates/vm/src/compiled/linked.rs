//! What quickened instructions stand for, as a compiler needs to know it.

use tenon_classfile::{Instruction as Bytecode, Operand};
use tenon_heap::Slot;
use tenon_translate::Op;

use super::{Code, Compilation, Constant, Dispatch, FieldAccess};
use crate::interpreter::{Ip, Site};

use crate::{ClassRef, MethodRef, RuntimeClass};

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

impl Compilation<'_> {
    /// What the quickened instruction at `index` stands for, if it has such an operand.
    pub fn linked(&mut self, code: &'static Code, index: u32) -> Option<Linked> {
        let (ip, from) = (Ip(code.start().wrapping_add(index as usize)), code.method.holder);
        let constant = |root: &'static Slot| Constant { object: root.get(), origin: from, root: Some(root) };
        let op = ip.settled_op();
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
