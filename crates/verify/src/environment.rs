//! What both verifiers know about the class being verified (JVMS 4.10.1.1), each fact worked out when first needed.

use tenon_classfile::descriptor::{FieldType, primitive_array};
use tenon_classfile::{ClassFile, MethodFlags, MethodInfo, Opcode, Pool, PoolIndex, Tag};

use crate::fault::{Checked, Fault};
use crate::hierarchy::{Classes, Loaded};
use crate::names::{Names, Prototype};
use crate::types::Type;

/// A larger class could name more classes than a [`Type`] can number.
const MOST_BYTES: usize = 64 << 20;
/// The work that a class may take, counted in slots looked at, is this and [`STEPS_PER_BYTE`].
const STEPS: usize = 1 << 28;
const STEPS_PER_BYTE: usize = 256;
/// The memory that the frames of one method may take, in slots of four bytes.
const KEPT_SLOTS: usize = 1 << 25;

/// What is known of a class name. It holds for one class being verified, since the next may have another loader.
#[derive(Clone, Copy, Default)]
struct Facts {
    generation: u64,
    loaded: Option<Loaded>,
    is_superclass: Option<bool>,
}

/// The tables of an [`Environment`] between classes.
#[derive(Default)]
pub(crate) struct Tables {
    names: Names,
    memo: Vec<u32>,
    facts: Vec<Facts>,
    generation: u64,
}

pub(crate) struct Environment<'a> {
    pub file: &'a ClassFile,
    pub pool: Pool<'a>,
    pub major: u16,
    pub release: u16,
    pub this: Type,
    pub names: &'a mut Names,
    /// By pool index, 0 until known: the type of a class or a field descriptor, one more than the number of a method
    /// descriptor, and one more than whether a member is protected. The format checks keep the descriptors apart.
    memo: &'a mut [u32],
    facts: &'a mut Vec<Facts>,
    generation: u64,
    classes: &'a mut dyn Classes,
    steps_left: usize,
    slots_left: usize,
}

impl<'a> Environment<'a> {
    pub fn new(file: &'a ClassFile, release: u16, tables: &'a mut Tables, classes: &'a mut dyn Classes) -> Self {
        let Tables { names, memo, facts, generation } = tables;
        names.start_class();
        memo.clear();
        memo.resize(file.pool().count(), 0);
        *generation += 1;
        let (pool, major, generation, size) = (file.pool(), file.version().major, *generation, file.bytes().len());
        let steps_left = if size > MOST_BYTES { 0 } else { STEPS + STEPS_PER_BYTE * size };
        let this = names.class(file.name());
        Self { file, pool, major, release, this, names, memo, facts, generation, classes, steps_left, slots_left: 0 }
    }

    /// Counts work whose amount the length of the code does not bound.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Checked {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or_else(Fault::too_complex)?;
        Ok(())
    }

    #[inline]
    pub fn start_method(&mut self) -> Checked {
        self.slots_left = KEPT_SLOTS;
        self.spend(1)
    }

    /// Counts memory that stays in use until the method is done, and the work of filling it.
    #[inline]
    pub fn keep(&mut self, slots: usize) -> Checked {
        self.slots_left = self.slots_left.checked_sub(slots).ok_or_else(Fault::too_complex)?;
        self.spend(slots / 2)
    }

    #[inline(always)]
    fn remembered(&mut self, index: PoolIndex, work_out: fn(&mut Self, PoolIndex) -> u32) -> u32 {
        #[inline(never)]
        fn remember<'a>(
            env: &mut Environment<'a>,
            index: PoolIndex,
            work_out: fn(&mut Environment<'a>, PoolIndex) -> u32,
        ) -> u32 {
            let value = work_out(env, index);
            env.memo[usize::from(index)] = value;
            value
        }
        match self.memo[usize::from(index)] {
            0 => remember(self, index, work_out),
            value => value,
        }
    }

    /// The type that a `Class` entry names.
    #[inline]
    pub fn class(&mut self, index: PoolIndex) -> Type {
        Type::from_bits(self.remembered(index, |env, index| env.names.class(env.pool.name(index)).bits()))
    }

    /// The type of a field descriptor.
    #[inline]
    pub fn field_type(&mut self, descriptor: PoolIndex) -> Type {
        Type::from_bits(self.remembered(descriptor, |env, i| env.names.field(FieldType(env.pool.utf8(i))).bits()))
    }

    /// The types of a method descriptor.
    #[inline]
    pub fn prototype(&mut self, descriptor: PoolIndex) -> Prototype {
        let number = self.remembered(descriptor, |env, index| env.names.method(env.pool.utf8(index)) as u32 + 1);
        self.names.prototype(number as usize - 1)
    }

    /// The class, name and descriptor entries of a reference to a member. A dynamic one has no class.
    #[inline]
    pub fn member(&self, index: PoolIndex) -> (PoolIndex, PoolIndex, PoolIndex) {
        let (class, name_and_type) = self.pool.operands(index);
        let (name, descriptor) = self.pool.operands(name_and_type);
        (class, name, descriptor)
    }

    /// What `ldc`, `ldc_w` or `ldc2_w` pushes; `None` if it cannot load that entry.
    #[inline]
    pub fn constant(&mut self, opcode: Opcode, index: PoolIndex) -> Option<Type> {
        let constant = match self.pool.tag(index) {
            Tag::String => Type::STRING,
            Tag::Integer => Type::INT,
            Tag::Float => Type::FLOAT,
            Tag::Long => Type::LONG,
            Tag::Double => Type::DOUBLE,
            Tag::Class if self.major >= 49 => Type::CLASS,
            Tag::MethodHandle => Type::METHOD_HANDLE,
            Tag::MethodType => Type::METHOD_TYPE,
            Tag::Dynamic => self.field_type(self.member(index).2),
            _ => return None,
        };
        (constant.is_wide() == (opcode == Opcode::Ldc2W)).then_some(constant)
    }

    /// Whether an `invoke` instruction can call what an entry names.
    #[inline]
    pub fn can_invoke(&self, opcode: Opcode, index: PoolIndex) -> bool {
        match self.pool.tag(index) {
            Tag::Methodref => !matches!(opcode, Opcode::Invokeinterface | Opcode::Invokedynamic),
            Tag::InterfaceMethodref => match opcode {
                Opcode::Invokespecial | Opcode::Invokestatic => self.major >= 52,
                _ => opcode == Opcode::Invokeinterface,
            },
            Tag::InvokeDynamic => opcode == Opcode::Invokedynamic,
            _ => false,
        }
    }

    /// What `newarray` makes.
    pub fn primitive_array(&mut self, code: u8) -> Option<Type> {
        primitive_array(code.into()).map(|name| self.names.class(name))
    }

    /// Appends the locals at a method's entry (JVMS 4.10.1.6), and gives its result type.
    #[inline]
    pub fn arguments(&mut self, method: &MethodInfo, locals: &mut Vec<Type>) -> Type {
        if !method.flags.contains(MethodFlags::STATIC) {
            let is_constructor = self.pool.utf8(method.name) == b"<init>" && self.this != Type::OBJECT;
            locals.push(if is_constructor { Type::UNINITIALIZED_THIS } else { self.this });
        }
        let prototype = self.prototype(method.descriptor);
        locals.extend_from_slice(self.names.parameters(prototype));
        prototype.result
    }

    pub fn is_this_or_direct_superclass(&mut self, class: Type) -> bool {
        class == self.this || self.file.super_class().is_some_and(|index| self.class(index) == class)
    }

    /// Whether a `Fieldref` names a field of this very class, which a constructor may set before `super()`.
    pub fn is_own_field(&mut self, index: PoolIndex) -> bool {
        let (class, name_and_type) = self.pool.operands(index);
        let (file, signature) = (self.file, self.pool.name_and_type(name_and_type));
        let mut candidates = file.field_index().candidates(signature.digest());
        self.class(class) == self.this
            && candidates.any(|position| file.field_signature(&file.fields()[usize::from(position)]) == signature)
    }

    #[inline]
    fn facts(&mut self, number: usize) -> &mut Facts {
        if number >= self.facts.len() {
            self.facts.resize(number + 64, Facts::default());
        }
        let facts = &mut self.facts[number];
        if facts.generation != self.generation {
            *facts = Facts { generation: self.generation, ..Facts::default() };
        }
        facts
    }

    /// Whether a type is a proper superclass of the current class.
    #[inline]
    pub fn is_superclass(&mut self, class: Type) -> bool {
        let Some(number) = class.class_number() else { return false };
        self.facts(number).is_superclass.unwrap_or_else(|| {
            let is_superclass = self.classes.has_superclass(self.names.class_name(number));
            *self.facts[number].is_superclass.insert(is_superclass)
        })
    }

    /// Whether a reference is to a protected member of a superclass in another run-time package (JVMS 4.10.1.8).
    #[inline]
    pub fn is_protected(&mut self, index: PoolIndex) -> bool {
        let answer = self.remembered(index, |env, index| {
            let class = env.class(env.pool.operands(index).0);
            let is_protected = env.is_superclass(class)
                && env.pool.member_ref(index).is_some_and(|member| {
                    env.classes.is_protected(member.class_name, member.tag == Tag::Fieldref, member.signature)
                });
            1 + u32::from(is_protected)
        });
        answer == 2
    }

    /// Whether a call is of an array's `clone`, which is public although `Object`'s is not.
    pub fn clones_array(&mut self, index: PoolIndex, receiver: Type) -> bool {
        let (class, name, _) = self.member(index);
        receiver.is_array() && self.class(class) == Type::OBJECT && self.pool.utf8(name) == b"clone"
    }

    /// Loads a class that is no array.
    #[inline]
    pub fn load(&mut self, class: Type) -> Checked<Loaded> {
        let number = class.class_number().unwrap_or_default();
        if let Some(loaded) = self.facts(number).loaded {
            return Ok(loaded);
        }
        let loaded = match class == self.this {
            true => self.classes.current(),
            false => self.classes.load(self.names.class_name(number)).ok_or_else(Fault::not_loaded)?,
        };
        Ok(*self.facts[number].loaded.insert(loaded))
    }

    pub fn is_subclass(&self, sub: Loaded, sup: Loaded) -> bool {
        self.classes.is_subclass(sub, sup)
    }

    /// The nearest common superclass of two classes.
    pub fn common_superclass(&mut self, a: Loaded, b: Loaded) -> Type {
        self.classes.common_superclass(a, b).map_or(Type::OBJECT, |name| self.names.class(&name))
    }
}
