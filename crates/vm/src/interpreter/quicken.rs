//! Runs an instruction the long way, from its bytecode, and rewrites it so that it need not be run so again.
//!
//! An instruction that initializes a class stays as it is until no thread that runs it could have to wait for that.

use tenon_classfile::descriptor::{MethodType, primitive_array};
use tenon_classfile::{FieldFlags, Instruction, Opcode, Operand, PoolIndex};
use tenon_translate::Op;

use super::constants::{Key, Resolved};
use super::driver::Stop;
use super::field::Access;
use super::ip::address_of;
use crate::class::Dispatch;
use crate::invoke::{Linkage, Offsets};
use crate::{ClassRef, MethodRef, Result, Thread, Type, Value};

fn halves(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Stop {
    /// Quickens an instruction that has initialized `class`, or found this thread initializing it, and tells whether it
    /// now has that form. It has if no thread that comes here can have to wait, as in the class's own static methods.
    fn quicken_for(self, class: ClassRef, op: Op, operand: u64) -> bool {
        let is_settled = class.is_initialized() || self.code.method.is_static() && self.code.method.holder == class;
        if is_settled {
            self.ip.quicken(op, operand)
        } else {
            self.ip.quicken_early(op, operand, class.number)
        }
        is_settled
    }
}

impl Thread {
    pub(super) fn link_instruction(&mut self, stop: Stop) -> Result {
        let Stop { ip, registers, code } = stop;
        let (from, pc) = (code.method.holder, code.pc(ip.0));

        let Instruction { opcode, operand, .. } =
            Instruction::decode(code.bytecode, pc).expect("it has been translated");
        match (opcode, operand) {
            (Opcode::Getfield | Opcode::Putfield | Opcode::Getstatic | Opcode::Putstatic, Operand::Pool(index)) => {
                self.link_field(stop, opcode, index)?;
            }
            (Opcode::Ldc | Opcode::LdcW | Opcode::Ldc2W, Operand::Pool(index)) => {
                match self.resolve_loadable(from, index)? {
                    Resolved::Object(root) => ip.quicken(Op::LoadRoot, address_of(root.slot())),
                    Resolved::Primitive(bits) => ip.quicken(Op::Const, bits),
                    _ => unreachable!("a loadable constant is an object or a primitive"),
                }
            }
            (Opcode::New, Operand::Pool(index)) => {
                let class = self.resolve_class(from, index)?;
                let object = self.new_instance(class)?;
                stop.quicken_for(class, Op::New, halves(class.number, class.layout().instance_size()));
                self.complete(stop, Value::from(object).bits());
            }
            (Opcode::Newarray, Operand::Int(code)) => {
                self.link_new_array(stop, Type::Primitive(primitive_array(code).expect("the code is verified")[1]))?;
            }
            (Opcode::Anewarray, Operand::Pool(index)) => {
                let component = self.resolve_class(from, index)?;
                self.link_new_array(stop, component.into())?;
            }
            (_, Operand::Dimensions(index, count)) => {
                let class = self.resolve_class(from, index)?;
                let lengths: Vec<i32> = (0..count.into()).map(|index: usize| registers.get(ip.b() + index)).collect();
                let array = self.new_multi_array(class, &lengths)?;
                ip.quicken(Op::NewMultiArray, address_of(class));
                self.complete(stop, Value::from(array).bits());
            }
            (Opcode::Checkcast | Opcode::Instanceof, Operand::Pool(index)) => {
                let op = if opcode == Opcode::Checkcast { Op::CheckCast } else { Op::InstanceOf };
                ip.quicken(op, address_of(self.resolve_class(from, index)?));
            }
            (Opcode::Invokedynamic, Operand::Pool(index)) => {
                let site =
                    self.resolve_site(from, Key::CallSite(code.method.index, pc), |t| t.link_call_site(from, index))?;
                ip.quicken(Op::InvokeSite, address_of(&*site));
            }
            (_, Operand::Pool(index)) => self.link_call(stop, opcode, index)?,
            _ => unreachable!("{opcode:?} needs no linking"),
        }
        Ok(())
    }

    fn link_new_array(&mut self, stop: Stop, component: Type) -> Result {
        let class = self.array_class(component)?;
        let length = self.array_length(stop.registers.get(stop.ip.b()))?;
        let array = self.new_array(class, length)?;
        stop.ip.quicken(Op::NewArray, halves(class.number, class.element_shift.unwrap_or_default().into()));
        self.complete(stop, Value::from(array).bits());
        Ok(())
    }

    fn link_field(&mut self, stop: Stop, opcode: Opcode, index: PoolIndex) -> Result {
        let Stop { ip, registers, code } = stop;
        let (field, named) = self.resolve_field(code.method.holder, index)?;
        field.check_use(opcode, named, code.method).map_err(|error| self.throw_link_error(&error))?;
        let offset = crate::RuntimeClass::offset_of(&field);
        let (letter, volatile) = (field.descriptor()[0], field.flags().contains(FieldFlags::VOLATILE));
        let (op, access) = (Op::of_field(opcode, letter, volatile), Access::new(letter, volatile));
        if !field.is_static() {
            let high = match (op, letter) {
                (Op::PutByte, b'Z') => 1,
                (Op::PutByte, _) => 0xFF,
                _ => access.0,
            };
            ip.quicken(op, halves(offset as u32, high.into()));
            return Ok(());
        }

        let holder = crate::RuntimeClass::of(&field.class);
        self.initialize(holder)?;
        let mirror = self.mirror_root(holder)?;
        let root = address_of(mirror.slot());
        let is_general = matches!(op, Op::GetStaticOther | Op::PutStaticOther);
        ip.set_bc(offset as u32);
        if stop.quicken_for(holder, op, if is_general { root << 8 | u64::from(access.0) } else { root }) {
            return Ok(());
        }
        if opcode == Opcode::Getstatic {
            // SAFETY: the field is among the statics in this mirror.
            self.complete(stop, unsafe { access.load(mirror.get(), offset) });
        } else {
            // SAFETY: as above.
            unsafe { access.store(mirror.get(), offset, registers.get(ip.a())) };
            self.advance();
        }
        Ok(())
    }

    fn link_call(&mut self, stop: Stop, opcode: Opcode, index: PoolIndex) -> Result {
        let from = stop.code.method.holder;
        let (resolved, named) = self.resolve_method(from, index, opcode)?;
        if resolved.is_signature_polymorphic() {
            return self.link_polymorphic(stop, resolved, index);
        }
        if opcode == Opcode::Invokestatic {
            self.initialize(resolved.holder)?;
            let (op, operand) = self.direct_form(resolved)?;
            return if stop.quicken_for(resolved.holder, op, operand) { Ok(()) } else { self.enter(stop, resolved) };
        }
        if opcode == Opcode::Invokespecial {
            let selected = from.select_special(named, resolved).map_err(|error| self.throw_link_error(&error))?;
            return self.link_direct(stop, crate::RuntimeMethod::of(&selected));
        }
        let dispatch = match opcode {
            Opcode::Invokeinterface => Dispatch::Interface(resolved.selector_through(named)),
            _ => resolved.dispatch(),
        };
        let (Dispatch::Virtual(number) | Dispatch::Interface(number)) = dispatch else {
            return self.link_direct(stop, resolved);
        };
        stop.ip.quicken(Op::of_call(opcode, false, resolved.holder.is_interface()), number.into());
        let receiver = self.receiver_class(stop)?;
        self.select_by(dispatch, receiver, named, resolved).map(drop)
    }

    fn receiver_class(&mut self, stop: Stop) -> Result<ClassRef> {
        Ok(self.non_null(self.handle(stop.registers.get(stop.ip.c())))?.class())
    }

    fn link_direct(&mut self, stop: Stop, method: MethodRef) -> Result {
        self.direct_form(method).map(|(op, operand)| stop.ip.quicken(op, operand))
    }

    /// The form and the operand of a call that selects nothing.
    fn direct_form(&mut self, method: MethodRef) -> Result<(Op, u64)> {
        Ok(match crate::intrinsics::find(method) {
            Some(_) => (Op::InvokeIntrinsic, address_of(self.code_of(method)?)),
            None => (if method.is_static() { Op::InvokeStatic } else { Op::InvokeDirect }, address_of(method)),
        })
    }

    fn link_polymorphic(&mut self, stop: Stop, method: MethodRef, index: PoolIndex) -> Result {
        let from = stop.code.method.holder;
        let Some(linkage) = Linkage::of(method) else {
            let site = self.resolve_site(from, Key::Handle(index), |t| t.link_handle_call(from, method, index))?;
            stop.ip.quicken(Op::InvokeSite, address_of(&*site));
            return Ok(());
        };
        let descriptor = MethodType(from.signature_at(index).descriptor);
        let slots = descriptor.parameter_slots() + usize::from(!method.is_static());
        let offsets = Offsets::get(self)?;
        let op = match linkage {
            Linkage::Basic => Op::InvokeBasic,
            Linkage::Static => Op::LinkToStatic,
            Linkage::Special => Op::LinkToSpecial,
            Linkage::Selected => Op::LinkToSelected,
            Linkage::Native => {
                stop.ip.quicken(Op::LinkToNative, halves(from.number, index.0.into()));
                return Ok(());
            }
        };
        stop.ip.quicken(op, halves(offsets.pack(), slots as u32 - 1));
        let target = self.follow_linkage(stop, offsets, linkage, slots)?;
        self.enter(stop, target)
    }

    /// The method that a call of `invokeBasic` or `linkTo...` runs. That may be such a method again, which is followed.
    fn follow_linkage(&mut self, stop: Stop, offsets: Offsets, linkage: Linkage, slots: usize) -> Result<MethodRef> {
        let register = |slot| if slot == 0 { stop.ip.c() } else { stop.ip.b() + slot };
        let argument = |t: &mut Thread, slot| t.non_null(t.handle(stop.registers.get(register(slot))));
        if linkage == Linkage::Basic {
            // SAFETY: the receiver of `invokeBasic` is a method handle.
            return Ok(unsafe { offsets.entry_point(argument(self, 0)?.raw()) });
        }
        // SAFETY: the last argument is a resolved `MemberName`.
        let mut method = unsafe { offsets.method(argument(self, slots - 1)?.raw()) };
        if linkage != Linkage::Static {
            let receiver = self.receiver_class(stop)?;
            method = if linkage == Linkage::Selected { self.select(receiver, method)? } else { method };
        }
        Linkage::of(method).map_or(Ok(method), |next| self.follow_linkage(stop, offsets, next, slots - 1))
    }
}
