//! Writes a small class file. It has no stack maps, and branches only go forward.

use tenon_classfile::descriptor::{Kind, MethodType};
use tenon_classfile::{ClassFlags, FieldFlags, MethodFlags, Opcode, ReferenceKind, Signature, Tag, Version};

use super::OBJECT;
use crate::{Type, vm};

/// A class of `Object`, final and synthetic.
#[derive(Default)]
pub(super) struct ClassWriter {
    pub name: Vec<u8>,
    pool: Vec<u8>,
    constants: usize,
    interfaces: Table,
    fields: Table,
    methods: Table,
    bootstrap_methods: Table,
    is_too_large: bool,
}

#[derive(Default)]
struct Table {
    count: u16,
    rows: Vec<u8>,
}

impl Table {
    fn row(&mut self, words: &[u16]) -> &mut Vec<u8> {
        self.count = self.count.wrapping_add(1);
        put(&mut self.rows, words);
        &mut self.rows
    }

    fn bytes(&self) -> Vec<u8> {
        [&self.count.to_be_bytes()[..], &self.rows].concat()
    }
}

fn put(bytes: &mut Vec<u8>, words: &[u16]) {
    bytes.extend(words.iter().flat_map(|word| word.to_be_bytes()));
}

fn put_sized(bytes: &mut Vec<u8>, contents: &[u8]) {
    bytes.extend((contents.len() as u32).to_be_bytes());
    bytes.extend(contents);
}

impl ClassWriter {
    pub fn new(name: Vec<u8>) -> ClassWriter {
        ClassWriter { name, pool: Vec::with_capacity(1024), ..ClassWriter::default() }
    }

    fn constant(&mut self, tag: Tag, words: &[u16]) -> u16 {
        self.pool.push(tag as u8);
        put(&mut self.pool, words);
        self.constants += 1;
        self.constants as u16
    }

    fn utf8(&mut self, text: &[u8]) -> u16 {
        self.is_too_large |= text.len() > u16::MAX.into();
        let index = self.constant(Tag::Utf8, &[text.len() as u16]);
        self.pool.extend(text);
        index
    }

    fn named(&mut self, tag: Tag, text: &[u8]) -> u16 {
        let text = self.utf8(text);
        self.constant(tag, &[text])
    }

    fn name_and_type(&mut self, signature: Signature<'_>) -> u16 {
        let parts = [self.utf8(signature.name), self.utf8(signature.descriptor)];
        self.constant(Tag::NameAndType, &parts)
    }

    fn member(&mut self, tag: Tag, class: &[u8], signature: Signature<'_>) -> u16 {
        let parts = [self.named(Tag::Class, class), self.name_and_type(signature)];
        self.constant(tag, &parts)
    }

    pub fn implement(&mut self, interface: &[u8]) {
        let index = self.named(Tag::Class, interface);
        self.interfaces.row(&[index]);
    }

    /// Adds a private, final field.
    pub fn field(&mut self, signature: Signature<'_>) {
        let [name, descriptor] = [self.utf8(signature.name), self.utf8(signature.descriptor)];
        self.fields.row(&[(FieldFlags::PRIVATE | FieldFlags::FINAL).bits(), name, descriptor, 0]);
    }

    /// Adds a method whose operand stack needs at most `stack` slots.
    pub fn method(
        &mut self,
        flags: MethodFlags,
        signature: Signature<'_>,
        stack: usize,
        body: impl FnOnce(&mut Code<'_>),
    ) {
        let locals =
            MethodType(signature.descriptor).parameter_slots() + usize::from(!flags.contains(MethodFlags::STATIC));
        let mut code = Code { class: self, bytes: Vec::with_capacity(64), locals };
        body(&mut code);
        let Code { bytes, locals, .. } = code;
        self.is_too_large |= bytes.len() > i16::MAX as usize || locals > u8::MAX.into();
        let mut attribute = Vec::with_capacity(bytes.len() + 12);
        put(&mut attribute, &[stack as u16, locals as u16]);
        put_sized(&mut attribute, &bytes);
        put(&mut attribute, &[0, 0]);
        let [name, descriptor, code] = [signature.name, signature.descriptor, b"Code"].map(|text| self.utf8(text));
        put_sized(self.methods.row(&[flags.bits(), name, descriptor, 1, code]), &attribute);
    }

    /// The name and the file, unless something was too large for it.
    pub fn finish(mut self) -> Option<(Vec<u8>, Vec<u8>)> {
        let [this, parent] = [&self.name.clone(), OBJECT].map(|name| self.named(Tag::Class, name));
        let mut attributes = Table::default();
        if self.bootstrap_methods.count > 0 {
            put_sized(attributes.row(&[self.utf8(b"BootstrapMethods")]), &self.bootstrap_methods.bytes());
        }
        let count = u16::try_from(self.constants + 1).ok().filter(|_| !self.is_too_large)?;
        let mut file = Vec::with_capacity(self.pool.len() + self.methods.rows.len() + 128);
        put(&mut file, &[0xCAFE, 0xBABE, 0, Version::major_of(vm().release()), count]);
        file.extend(self.pool);
        put(&mut file, &[(ClassFlags::SUPER | ClassFlags::FINAL | ClassFlags::SYNTHETIC).bits(), this, parent]);
        [self.interfaces, self.fields, self.methods, attributes].iter().for_each(|table| file.extend(table.bytes()));
        Some((self.name, file))
    }
}

/// A branch whose target has yet to be written.
#[must_use]
pub(super) struct Jump(usize);

/// The body of a method.
pub(super) struct Code<'a> {
    class: &'a mut ClassWriter,
    bytes: Vec<u8>,
    locals: usize,
}

/// The opcodes for each kind of value stand in this order.
fn typed(first: Opcode, kind: Kind) -> u8 {
    let order = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];
    first as u8 + order.iter().position(|&it| it == kind).unwrap_or(order.len()) as u8
}

impl Code<'_> {
    pub fn op(&mut self, opcode: Opcode) -> &mut Self {
        self.bytes.push(opcode as u8);
        self
    }

    fn with_operand(&mut self, opcode: Opcode, operand: u16) -> &mut Self {
        put(&mut self.op(opcode).bytes, &[operand]);
        self
    }

    pub fn load(&mut self, kind: Kind, slot: usize) -> &mut Self {
        self.bytes.extend([typed(Opcode::Iload, kind), slot as u8]);
        self
    }

    pub fn object(&mut self, slot: usize) -> &mut Self {
        self.load(Kind::Reference, slot)
    }

    /// Loads a row of parameters, the first from `slot`, and lets `then` follow each.
    pub fn each(&mut self, mut slot: usize, types: &[Type], mut then: impl FnMut(&mut Self, usize)) -> &mut Self {
        for (position, kind) in types.iter().map(|it| Kind::of(it.letter())).enumerate() {
            then(self.load(kind, slot), position);
            slot += kind.slots();
        }
        self
    }

    /// Stores a reference in a new local variable, and gives its slot.
    pub fn keep(&mut self) -> usize {
        self.bytes.extend([Opcode::Astore as u8, self.locals as u8]);
        self.locals += 1;
        self.locals - 1
    }

    /// Returns a value whose descriptor starts with `letter`.
    pub fn finish(&mut self, letter: u8) {
        self.bytes.push(if letter == b'V' { Opcode::Return as u8 } else { typed(Opcode::Ireturn, Kind::of(letter)) });
    }

    pub fn int(&mut self, value: i32) -> &mut Self {
        match i16::try_from(value) {
            Ok(value) => self.with_operand(Opcode::Sipush, value as u16),
            Err(_) => {
                let index = self.class.constant(Tag::Integer, &[(value >> 16) as u16, value as u16]);
                self.with_operand(Opcode::LdcW, index)
            }
        }
    }

    pub fn long(&mut self, value: u64) -> &mut Self {
        let index = self.class.constant(Tag::Long, &[48, 32, 16, 0].map(|shift| (value >> shift) as u16));
        self.class.constants += 1;
        self.with_operand(Opcode::Ldc2W, index)
    }

    pub fn string(&mut self, text: &[u8]) -> &mut Self {
        let index = self.class.named(Tag::String, text);
        self.with_operand(Opcode::LdcW, index)
    }

    /// An instruction that names a class.
    pub fn class(&mut self, opcode: Opcode, name: &[u8]) -> &mut Self {
        let index = self.class.named(Tag::Class, name);
        self.with_operand(opcode, index)
    }

    /// An instruction that names a field or a method.
    pub fn member(&mut self, opcode: Opcode, tag: Tag, class: &[u8], signature: Signature<'_>) -> &mut Self {
        let index = self.class.member(tag, class, signature);
        self.with_operand(opcode, index);
        if opcode == Opcode::Invokeinterface {
            self.bytes.extend([MethodType(signature.descriptor).parameter_slots() as u8 + 1, 0]);
        }
        self
    }

    /// Calls a method of a class.
    pub fn call(&mut self, opcode: Opcode, class: &[u8], name: &[u8], descriptor: &[u8]) -> &mut Self {
        self.member(opcode, Tag::Methodref, class, Signature::new(name, descriptor))
    }

    /// An `invokedynamic` whose one static argument is a string.
    pub fn call_site(
        &mut self,
        class: &[u8],
        bootstrap: Signature<'_>,
        argument: &[u8],
        site: Signature<'_>,
    ) -> &mut Self {
        let writer = &mut *self.class;
        let [method, argument] = [writer.member(Tag::Methodref, class, bootstrap), writer.named(Tag::String, argument)];
        let handle = writer.constant(Tag::MethodHandle, &[]);
        writer.pool.push(ReferenceKind::InvokeStatic as u8);
        put(&mut writer.pool, &[method]);
        let parts = [writer.bootstrap_methods.count, writer.name_and_type(site)];
        writer.bootstrap_methods.row(&[handle, 1, argument]);
        let index = writer.constant(Tag::InvokeDynamic, &parts);
        self.with_operand(Opcode::Invokedynamic, index).bytes.extend([0, 0]);
        self
    }

    pub fn jump(&mut self, opcode: Opcode) -> Jump {
        Jump(self.with_operand(opcode, 0).bytes.len() - 3)
    }

    /// Makes the next instruction the target of these branches.
    pub fn land(&mut self, jumps: impl IntoIterator<Item = Jump>) -> &mut Self {
        for Jump(at) in jumps {
            let distance = (self.bytes.len() - at) as u16;
            self.bytes[at + 1..at + 3].copy_from_slice(&distance.to_be_bytes());
        }
        self
    }
}
