//! The JDK's methods that become a few operations of the machine.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AtomicRmwOp, Opcode};
use tenon_classfile::descriptor::MethodType;
use tenon_link::LoaderKind;
use tenon_vm::compiled::{FieldAccess, runtime};
use tenon_vm::{ClassRef, MethodRef, Type as JavaType};

use super::memory::Address;
use super::{Builder, Step};
use crate::graph::{Access, Condition, Op, Place, Test, Type, Value};

/// The longest array that is cloned element by element.
const SHORT_ARRAY: i32 = 12;

/// What a method gives, or `None` if it has to be called.
type Expansion = Option<Step<Option<Value>>>;

impl Builder<'_, '_> {
    pub(super) fn expand(&mut self, method: MethodRef, slots: &[Value]) -> Expansion {
        if method.holder.loader().kind() != LoaderKind::Bootstrap {
            return None;
        }
        let (class, name) = (method.holder.name(), method.name());
        let value = match (class.strip_prefix(b"java/lang/").unwrap_or(class), name) {
            (b"Math", b"pow") if self.graph.as_number(slots[2]) == Some(2f64.to_bits()) => {
                Ok(self.binary(Opcode::Fmul, Type::Double, slots[0], slots[0]))
            }
            (b"Integer" | b"Long", b"divideUnsigned" | b"remainderUnsigned") => {
                let opcode = if name == b"divideUnsigned" { Opcode::Udiv } else { Opcode::Urem };
                self.divide(opcode, Type::of(method.result), slots[0], slots[slots.len() / 2])
            }
            (b"Math" | b"StrictMath" | b"Integer" | b"Long" | b"Float" | b"Double", _) => {
                Ok(self.expand_number(method, slots)?)
            }
            (b"jdk/internal/misc/Unsafe", _) => return self.expand_unsafe(method, slots),
            (b"String", b"length") => self.string_parts(method.holder, slots[0]).map(|[_, _, length]| length),
            (b"String", b"charAt") => self.char_at(method.holder, slots[0], slots[1]),
            (b"StringUTF16", b"getChar") => self.utf16_char(slots).map(|address| self.load(address)),
            (b"StringUTF16", b"putChar") => {
                return Some(self.utf16_char(slots).map(|at| self.store(at, slots[2])).map(|()| None));
            }
            (b"jdk/internal/util/Preconditions", b"checkIndex") if method.result == b'I' => {
                self.check_index(slots[0], slots[1])
            }
            (b"Object", b"getClass") => self.get_class(slots[0]),
            (b"Object", b"clone") => self.clone_short_array(slots[0])?,
            (b"Class", _) => Ok(self.expand_class(name, slots)?),
            (b"reflect/Array", b"newArray") => {
                let class = self.vm.array_class(self.mirrored(slots[0])?.class()?)?;
                self.allocate(class, Some(slots[1]))
            }
            // Code for one handle alone is what this compilation gives.
            (b"invoke/Invokers", b"checkCustomized") if self.graph[slots[0]].is_constant() => return Some(Ok(None)),
            (b"Thread", b"currentThread" | b"currentCarrierThread") => self.current_thread(name == b"currentThread"),
            (b"jdk/internal/reflect/Reflection", b"getCallerClass") => {
                let caller = self.frames().skip(1).map(|code| code.method).find(|method| !method.is_reflective())?;
                Ok(self.constant(self.vm.mirror(caller.holder)?))
            }
            (b"ref/Reference", b"refersTo0") => {
                let referent = self.read_field(slots[0], &FieldAccess::of(method.holder.find_field("referent")?));
                Ok(self.truth(Condition::int(IntCC::Equal, referent, slots[1])))
            }
            (b"invoke/MethodHandleImpl", b"profileBoolean") => Ok(slots[0]),
            _ => return None,
        };
        Some(value.map(Some))
    }

    fn expand_number(&mut self, method: MethodRef, slots: &[Value]) -> Option<Value> {
        let first = MethodType(method.descriptor()).parameters().next().filter(|_| method.is_static())?;
        let (from, to, width) = (Type::of(first.letter()), Type::of(method.result), first.kind().slots());
        let either = |integer, float| if matches!(from, Type::Int | Type::Long) { integer } else { float };
        let (opcode, arity) = match method.name() {
            b"sqrt" => (Opcode::Sqrt, 1),
            b"floor" => (Opcode::Floor, 1),
            b"ceil" => (Opcode::Ceil, 1),
            b"rint" => (Opcode::Nearest, 1),
            b"abs" => (either(Opcode::Iabs, Opcode::Fabs), 1),
            b"reverseBytes" => (Opcode::Bswap, 1),
            b"bitCount" => (Opcode::Popcnt, 1),
            b"numberOfLeadingZeros" => (Opcode::Clz, 1),
            b"numberOfTrailingZeros" => (Opcode::Ctz, 1),
            b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble" => {
                return Some(self.pure(Op::Unary(Opcode::Bitcast, from), to, &slots[..1]));
            }
            b"min" => (either(Opcode::Smin, Opcode::Fmin), 2),
            b"max" => (either(Opcode::Smax, Opcode::Fmax), 2),
            b"rotateLeft" => (Opcode::Rotl, 2),
            b"rotateRight" => (Opcode::Rotr, 2),
            b"multiplyHigh" => (Opcode::Smulhi, 2),
            b"unsignedMultiplyHigh" => (Opcode::Umulhi, 2),
            b"fma" if is_x86_feature_detected!("fma") => {
                return Some(self.pure(Op::MultiplyAdd, to, &[slots[0], slots[width], slots[2 * width]]));
            }
            _ => return None,
        };
        if arity == 2 {
            return Some(self.binary(opcode, to, slots[0], slots[width]));
        }
        let result = self.pure(Op::Unary(opcode, from), from, &slots[..1]);
        Some(if from == to { result } else { self.pure(Op::Unary(Opcode::Ireduce, from), to, &[result]) })
    }

    /// A string's bytes, 1 if they are UTF-16 or 0 if they are Latin-1, and its length.
    fn string_parts(&mut self, class: ClassRef, string: Value) -> Step<[Value; 3]> {
        let field = |name| FieldAccess::of(class.find_field(name).expect("every JDK's strings have it"));
        let [bytes, coder] = ["value", "coder"].map(|name| self.read_field(string, &field(name)));
        let size = self.length(bytes)?;
        Ok([bytes, coder, self.binary(Opcode::Sshr, Type::Int, size, coder)])
    }

    /// Reads two bytes in either coding, and masks the second in Latin-1. An array is never the last thing in its mapping.
    fn char_at(&mut self, class: ClassRef, string: Value, index: Value) -> Step<Value> {
        let [bytes, coder, length] = self.string_parts(class, string)?;
        self.guard(Condition::int(IntCC::UnsignedLessThan, index, length))?;
        let (index, access) = (self.binary(Opcode::Ishl, Type::Int, index, coder), Access::element(b'B'));
        let pair = self.append(Op::Load(Access { letter: b'C', ..access }), Type::Int, &[bytes, index]);
        let masks = [0xFFFF, 0xFF].map(|mask| self.graph.int(mask));
        let mask = self.select(Condition::is_set(coder), Type::Int, masks);
        Ok(self.binary(Opcode::Band, Type::Int, pair, mask))
    }

    /// The `char` with an index in an array of bytes.
    fn utf16_char(&mut self, slots: &[Value]) -> Step<Address> {
        let (size, one) = (self.length(slots[0])?, self.graph.int(1));
        let length = self.binary(Opcode::Sshr, Type::Int, size, one);
        self.guard(Condition::int(IntCC::UnsignedLessThan, slots[1], length))?;
        Ok(Address {
            access: Access { place: Place::Element(b'B'), ..Access::element(b'C') },
            base: slots[0],
            index: Some(slots[1]),
        })
    }

    fn check_index(&mut self, index: Value, length: Value) -> Step<Value> {
        self.guard(Condition::int(IntCC::SignedGreaterThanOrEqual, length, Value::ZERO))?;
        self.guard(Condition::int(IntCC::UnsignedLessThan, index, length)).map(|()| index)
    }

    fn get_class(&mut self, object: Value) -> Step<Value> {
        if let Some(mirror) = self.bound(object).filter(|bound| bound.is_exact).and_then(|it| self.vm.mirror(it.class))
        {
            return Ok(self.constant(mirror));
        }
        let class = self.class_address(object);
        let root = self.follow(class, runtime::MIRROR_ROOT, b'J');
        let mirror = self.follow(root, 0, b'L');
        self.guard(Condition::is_set(mirror)).map(|()| mirror)
    }

    /// Copies a constant array of a few references, as an enum's `values` does.
    fn clone_short_array(&mut self, array: Value) -> Option<Step<Value>> {
        let class = self.graph.as_object(array).and(self.graph.exact_class(array)).filter(|class| class.is_array())?;
        class.component_class?;
        let length = self.length(array).ok()?;
        let (count, access) = (self.graph.as_int(length).filter(|&count| count <= SHORT_ARRAY)?, Access::element(b'L'));
        Some(self.allocate(class, Some(length)).inspect(|&copy| {
            for index in 0..count as u32 {
                let access = Access { offset: access.offset + (index << access.shift), ..access };
                let element = self.load(Address { access, base: array, index: None });
                self.store(Address { access, base: copy, index: None }, element);
            }
        }))
    }

    fn current_thread(&mut self, may_be_virtual: bool) -> Step<Value> {
        let thread = self.append(Op::Thread, Type::Long, &[]);
        let own = self.follow(thread, runtime::OWN_THREAD, b'J');
        let mut current = self.follow(own, 0, b'L');
        if may_be_virtual {
            let carried = self.follow(thread, runtime::VIRTUAL_THREAD, b'L');
            current = self.select(Condition::is_set(carried), Type::Ref, [carried, current]);
        }
        self.guard(Condition::is_set(current)).map(|()| current)
    }

    /// The type that a value stands for, if it is a constant `Class` object.
    fn mirrored(&self, value: Value) -> Option<JavaType> {
        self.vm.mirrored(self.graph.as_object(value)?)
    }

    /// The questions that a constant `Class` object answers.
    fn expand_class(&mut self, name: &[u8], slots: &[Value]) -> Option<Value> {
        let class = self.mirrored(*slots.first()?)?.class();
        let answer = match name {
            b"isInstance" => {
                let condition = self.is_instance(slots[1], class?, false, None);
                return Some(self.truth(condition));
            }
            b"isAssignableFrom" => self.mirrored(slots[1])?.class()?.is_subtype(class?),
            b"isArray" => class.is_some_and(|class| class.is_array()),
            b"isInterface" => class.is_some_and(|class| class.is_interface()),
            b"isPrimitive" => class.is_none(),
            b"isHidden" => class.is_some_and(|class| class.is_hidden()),
            b"getComponentType" => return self.vm.mirror(class?.component_class?).map(|mirror| self.constant(mirror)),
            _ => return None,
        };
        Some(self.graph.int(answer.into()))
    }

    fn expand_unsafe(&mut self, method: MethodRef, slots: &[Value]) -> Expansion {
        let (name, descriptor) = (method.name(), method.descriptor());
        if name.ends_with(b"Fence") {
            self.append(Op::Fence(name == b"fullFence"), Type::Void, &[]);
            return Some(Ok(None));
        }
        if name == b"allocateInstance" {
            let class = self.mirrored(slots[1])?.class().filter(|class| class.is_made_by_new())?;
            return Some(self.allocate(class, None).map(Some));
        }
        let operands = descriptor.strip_prefix(b"(Ljava/lang/Object;J")?;
        let mode = [&b"Volatile"[..], b"Acquire", b"Release", b"Opaque", b"Plain", b"Unaligned"]
            .into_iter()
            .find(|it| name.ends_with(it));
        let (name, mode) = mode.map_or((name, &b""[..]), |mode| (&name[..name.len() - mode.len()], mode));
        let types = [
            ("Int", b'I'),
            ("Long", b'J'),
            ("Reference", b'L'),
            ("Byte", b'B'),
            ("Short", b'S'),
            ("Char", b'C'),
            ("Float", b'F'),
            ("Double", b'D'),
        ];
        let (verb, letter) =
            types.into_iter().find_map(|(word, letter)| Some((name.strip_suffix(word.as_bytes())?, letter)))?;
        let (width, is_word) = (if b"JD".contains(&letter) { 2 } else { 1 }, b"IJL".contains(&letter));
        let is_plain = matches!(mode, b"" | b"Unaligned");
        let access = Access::plain(Place::Any, letter, 0);
        let address = Address { access, base: slots[1], index: Some(slots[2]) };
        let mut atomic = |operation, operands: &[Value]| {
            self.effect(Op::Atomic(access, operation), Type::of(letter), &[&address.inputs(), operands].concat())
        };
        Some(Ok(match verb {
            // The other forms of `Unaligned` take the order of the bytes too.
            b"get" if operands[0] == b')' => {
                Some(self.load(Address { access: Access { is_volatile: !is_plain, ..access }, ..address }))
            }
            b"put" if slots.len() == 4 + width => {
                self.store(
                    Address { access: Access { is_volatile: mode == b"Volatile", ..access }, ..address },
                    slots[4],
                );
                None
            }
            b"getAndAdd" if is_word => Some(atomic(Some(AtomicRmwOp::Add), &[slots[4]])),
            b"getAndSet" if is_word => Some(atomic(Some(AtomicRmwOp::Xchg), &[slots[4]])),
            b"compareAndExchange" if is_word => Some(atomic(None, &[slots[4 + width], slots[4]])),
            b"compareAndSet" | b"weakCompareAndSet" if is_word => {
                let (found, test) =
                    (atomic(None, &[slots[4 + width], slots[4]]), if letter == b'J' { Test::Long } else { Test::Int });
                Some(self.truth(Condition { test: test(IntCC::Equal), values: [found, slots[4]] }))
            }
            _ => return None,
        }))
    }
}
