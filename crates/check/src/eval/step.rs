//! The effect of one instruction on what is known.

use smallvec::SmallVec;
use tenon_classfile::descriptor::Kind;
use tenon_classfile::{Flow, Instruction, Layout, Opcode, Operand, Pc, text};
use tenon_link::{ClassId, LinkError};

use super::flow::Run;
use super::{Act, Arguments, Basis, Manner, Shape, Throws, Value};
use crate::body::{Effect, Link};
use crate::failure::Failure;
use crate::program::MethodId;

/// The longest array whose elements are tracked: a list of parameter types.
const LONGEST_LIST: i32 = 8;

impl Run<'_, '_> {
    pub(super) fn pop(&mut self, kind: Kind) -> Value {
        let at = self.state.slots.len().saturating_sub(kind.slots()).max(self.locals);
        let value = self.state.slots.get(at).copied().unwrap_or_default();
        self.state.slots.truncate(at);
        value
    }

    pub(super) fn pop_slots(&mut self, count: usize) -> SmallVec<[Value; 6]> {
        let at = self.state.slots.len().saturating_sub(count).max(self.locals);
        let taken = SmallVec::from_slice(&self.state.slots[at..]);
        self.state.slots.truncate(at);
        taken
    }

    pub(super) fn push(&mut self, kind: Kind, value: Value) {
        self.state.slots.push(value);
        if kind.slots() == 2 {
            self.state.slots.push(Value::UNKNOWN);
        }
    }

    fn local(&mut self, index: u16) -> Option<&mut Value> {
        self.state.slots[..self.locals].get_mut(usize::from(index))
    }

    #[inline]
    fn load(&mut self, index: u16) -> Value {
        self.summary.unread &= !1u32.unbounded_shl(index.into());
        self.local(index).copied().unwrap_or_default()
    }

    /// A constant. It is a probe's answer if it is all that an arm of a branch on one does, as in `present ? 1 : 0`.
    #[inline]
    fn constant(&self, shape: Shape) -> Value {
        Value::new(shape, if self.probed_arms.contains(&self.pc) { Basis::Probe } else { Basis::Code })
    }

    /// Evaluates the current instruction, and gives the position of the next if control falls through to it.
    #[inline]
    pub(super) fn step(&mut self) -> Option<Pc> {
        let opcode = Opcode::from_byte(*self.code.bytes.get(usize::from(self.pc))?)?;
        // A third of all instructions load one of the first locals, and are not worth decoding.
        if let Layout::ImpliedLocal(index) = opcode.layout()
            && let Some(kind) = opcode.effect().and_then(|effect| effect.push)
        {
            let value = self.load(index.into());
            self.push(kind, value);
            return self.pc.checked_add(1);
        }
        if opcode.names_constant() {
            let link = self.code.link_at(self.pc)?;
            return self.refer(opcode, link).then(|| self.pc.saturating_add(opcode.length().into()));
        }
        let instruction = Instruction::decode(self.code.bytes, self.pc);
        instruction.as_ref().ok().filter(|it| self.operate(it)).map(Instruction::next_pc)
    }

    /// Evaluates an instruction that names no constant, and tells whether control falls through to the next.
    #[inline]
    fn operate(&mut self, instruction: &Instruction<'_>) -> bool {
        let opcode = instruction.opcode;
        let Some(effect) = opcode.effect() else {
            match opcode.shuffle() {
                Some((count, order)) => {
                    let taken = self.pop_slots(count);
                    self.state
                        .slots
                        .extend(order.iter().map(|&at| taken.get(usize::from(at)).copied().unwrap_or_default()));
                }
                None => self.subroutine(instruction),
            }
            return true;
        };
        let mut operands = [Value::UNKNOWN; 3];
        for (at, &kind) in effect.pops().iter().enumerate().rev() {
            operands[at] = self.pop(kind);
        }
        let result = match instruction.operand {
            _ if opcode.flow() != Flow::Next => {
                self.transfer(instruction, &operands[..effect.pops().len()]);
                return false;
            }
            Operand::Local(index) if opcode.is_load() => self.load(index),
            Operand::Local(index) => {
                self.local(index).into_iter().for_each(|local| *local = operands[0]);
                return true;
            }
            Operand::Increment(index, _) => {
                self.local(index).into_iter().for_each(|local| *local = Value::new(Shape::Unknown, local.basis));
                return true;
            }
            Operand::Int(value) => match effect.push {
                Some(Kind::Int) => self.constant(Shape::Int(value)),
                Some(Kind::Float | Kind::Double) => Shape::Real((value as f32).to_bits()).into(),
                Some(Kind::Reference) => Shape::Object.into(),
                _ => Value::UNKNOWN,
            },
            _ => self.compute(opcode, operands),
        };
        if opcode_throws(opcode) && !(opcode == Opcode::Aastore && matches!(operands[0].shape, Shape::List(_))) {
            self.may_throw(Throws::OTHER, false);
        }
        if let Some(kind) = effect.push {
            self.push(kind, result);
        }
        true
    }

    fn compute(&mut self, opcode: Opcode, [a, b, c]: [Value; 3]) -> Value {
        use Opcode::*;
        use Shape::{Int, List, Real};
        let shape = match (opcode, a.shape, b.shape) {
            (AconstNull, ..) => Shape::Null,
            (Iadd, Int(x), Int(y)) => Int(x.wrapping_add(y)),
            (Isub, Int(x), Int(y)) => Int(x.wrapping_sub(y)),
            (Iand, Int(x), Int(y)) => Int(x & y),
            (Ior, Int(x), Int(y)) => Int(x | y),
            (Ixor, Int(x), Int(y)) => Int(x ^ y),
            (F2d | D2f, Real(bits), _) => Real(bits),
            (F2i | D2i, Real(bits), _) if a.basis == Basis::Probe => Int(f32::from_bits(bits) as i32),
            (Fcmpl | Fcmpg | Dcmpl | Dcmpg, Real(x), Real(y)) if a.basis.max(b.basis) == Basis::Probe => {
                f32::from_bits(x).partial_cmp(&f32::from_bits(y)).map_or(Shape::Unknown, |order| Int(order as i32))
            }
            (Arraylength, List(_), _) => {
                self.evaluator.constants.list_of(a).map_or(Shape::Unknown, |it| Int(it.len() as i32))
            }
            // Any other array may have been written through another reference.
            (Aaload, List(_), Int(index)) if a.basis == Basis::Probe => {
                let list = self.evaluator.constants.list_of(a);
                list.and_then(|list| list.get(usize::try_from(index).ok()?).copied()).unwrap_or_default().shape
            }
            (Aastore, List(_), _) => {
                self.store_element(a, b, c);
                Shape::Unknown
            }
            _ => Shape::Unknown,
        };
        Value::new(shape, a.basis.max(b.basis))
    }

    /// Follows an array initializer, which keeps the array on top of the stack.
    fn store_element(&mut self, array: Value, index: Value, element: Value) {
        let mut list = self.evaluator.constants.list_of(array).map(|list| list.to_vec()).unwrap_or_default();
        let updated = match index.shape {
            Shape::Int(index) if (0..list.len() as i32).contains(&index) => {
                list[index as usize] = element;
                self.evaluator.constants.list(&list)
            }
            _ => Shape::Object,
        };
        if let Some(top) = self.state.slots[self.locals..].last_mut().filter(|top| **top == array) {
            *top = updated.into();
        }
    }

    /// Evaluates an instruction that names a constant.
    fn refer(&mut self, opcode: Opcode, link: Link) -> bool {
        use Opcode::*;
        let body = self.body;
        let Effect { inputs, output } = match (link, opcode) {
            (Link::Method(callee), ..) => callee.effect,
            (Link::Field(field), ..) => Effect::of_field(opcode, field.kind),
            (Link::Dynamic(effect, _) | Link::Unresolved { effect, .. }, ..) => effect,
            (_, Ldc2W) => Effect { inputs: 0, output: Some(Kind::Double) },
            (_, Multianewarray) => {
                Effect { inputs: self.code.bytes[usize::from(self.pc) + 3], output: Some(Kind::Reference) }
            }
            _ => Effect { inputs: (!matches!(opcode, Ldc | LdcW | New)).into(), output: Some(Kind::Reference) },
        };
        let arguments = self.pop_slots(inputs.into());
        let first = arguments.first().copied().unwrap_or_default();
        let result = match link {
            Link::Method(callee) => self.call(opcode, callee, &arguments),
            Link::Field(field) => self.use_field(opcode, field, &arguments),
            // These resolve nothing for null.
            _ if matches!(opcode, Checkcast | Instanceof)
                && first.shape == Shape::Null
                && first.basis != Basis::Setting =>
            {
                Some(if opcode == Checkcast { first } else { Value::new(Shape::Int(0), first.basis) })
            }
            Link::Class(class) => self.use_class(opcode, class, first),
            Link::Plain => Some(Value::UNKNOWN),
            Link::Int(value) => Some(Shape::Int(value).into()),
            Link::Real(bits) => Some(Shape::Real(bits).into()),
            Link::Text(span) => {
                let string = text(body.text(span));
                self.mention_string(&string);
                let shape = self.evaluator.constants.text(&string);
                Some(self.constant(shape))
            }
            Link::Dynamic(_, position) => Some(self.use_dynamic(body.dynamic(position), &arguments)),
            Link::Unresolved { is_constructor, position, .. } => {
                self.unresolved(opcode, is_constructor, first, body.unresolved[position as usize].error.clone())
            }
        };
        if let (Some(value), Some(kind)) = (result, output) {
            self.push(kind, value);
        }
        result.is_some()
    }

    fn unresolved(&mut self, opcode: Opcode, is_constructor: bool, operand: Value, error: LinkError) -> Option<Value> {
        use Opcode::*;
        let failure = Failure::Link(error);
        let needs_instance =
            matches!(opcode, Invokevirtual | Invokeinterface | Getfield | Putfield | Checkcast) || is_constructor;
        if !needs_instance || failure.missing_class().is_none() {
            return self.fail(failure, Manner::empty()).then_some(Value::UNKNOWN);
        }
        if opcode == Checkcast {
            // Null passes, and there is no other value of a class that cannot be loaded.
            let chance = if operand.shape.is_null() == Some(false) { Manner::empty() } else { Manner::CONDITIONAL };
            self.act(Act::Fail(failure), Manner::SECONDARY | chance);
            self.may_throw(Throws::LINKAGE, false);
            return Some(Value::UNKNOWN);
        }
        self.fail(failure, Manner::SECONDARY).then_some(Value::UNKNOWN)
    }

    fn use_class(&mut self, opcode: Opcode, id: ClassId, operand: Value) -> Option<Value> {
        let program = self.program;
        let class = || program.class(id);
        Some(match (opcode, operand.shape) {
            (Opcode::New, _) => {
                if self.code.is_constructor && !self.allocated.contains(&id) {
                    self.allocated.push(id);
                }
                self.initialize(id, Manner::empty()).then_some(Shape::Instance(id))?.into()
            }
            (Opcode::Checkcast, Shape::Instance(exact)) if self.program.class(exact).is_subtype_of(class()) => operand,
            (Opcode::Checkcast, shape) => {
                self.may_throw(Throws::OTHER, false);
                match (shape, operand.basis) {
                    (Shape::Instance(_), Basis::Setting) => Value::UNKNOWN,
                    (Shape::Instance(_), _) => return None,
                    _ => operand,
                }
            }
            (Opcode::Instanceof, Shape::Instance(exact)) => {
                Value::new(Shape::Int(self.program.class(exact).is_subtype_of(class()).into()), operand.basis)
            }
            (Opcode::Instanceof, _) => Value::UNKNOWN,
            (Opcode::Anewarray, Shape::Int(length @ 0..=LONGEST_LIST)) if class().name() == b"java/lang/Class" => {
                self.evaluator.constants.list(&[Value::UNKNOWN; LONGEST_LIST as usize][..length as usize]).into()
            }
            (Opcode::Anewarray | Opcode::Multianewarray, _) => Shape::Object.into(),
            _ => {
                self.mention_literal(class());
                self.supply_literal(id);
                Shape::Class(id).into()
            }
        })
    }

    /// Links and initializes a class, and tells whether to go on.
    pub(super) fn initialize(&mut self, class: ClassId, manner: Manner) -> bool {
        let program = self.program;
        let lineage = |class| std::iter::successors(Some(class), |&class| program.known(class).parent);
        // A class's code runs only once it and its superclasses are being initialized.
        if !program.known(class).has_code || lineage(self.method.class).any(|own| own == class) {
            return true;
        }
        if program.body(class).is_none()
            && let Err(error) = program.linking().link(program.class(class))
        {
            return self.fail(error.into(), manner);
        }
        self.act(Act::Initialize(class), manner);
        for class in lineage(class) {
            let Some(index) = program.known(class).initializer else { continue };
            let summary = self.evaluator.summary(MethodId { class, index }, Arguments::new());
            if let Some(doom) = summary.doom {
                return self.meet(doom);
            }
            if summary.result.is_none() {
                // It always throws, which is how some classes say that what they stand for is not there.
                let error = self.program.jdk_class("java.lang.ExceptionInInitializerError");
                return error.is_none_or(|error| {
                    self.meet(super::Doom { error: self.program.id(&error), is_absence: true, failure: None })
                });
            }
            if !summary.throws.is_empty() {
                self.may_throw(Throws::LINKAGE | Throws::OTHER, false);
            }
        }
        true
    }
}

/// Whether an instruction that names no constant can throw.
fn opcode_throws(opcode: Opcode) -> bool {
    use Opcode::*;
    (Iaload..=Saload).contains(&opcode)
        || (Iastore..=Sastore).contains(&opcode)
        || matches!(opcode, Idiv | Ldiv | Irem | Lrem | Arraylength | Newarray | Monitorenter | Monitorexit)
}
