//! Lists fields and methods.

use tenon_classfile::{Attributes, Constant, FieldInfo, MethodFlags, MethodInfo, Pool, PoolIndex, utf16};

use super::spelling::{dotted, literal, plain};
use super::{Listing, signature};
use crate::Access;
use crate::flags::Holder;

/// The first version whose interfaces can have default methods.
const DEFAULT_METHODS: u16 = 52;

impl<'a> Listing<'a> {
    pub(super) fn members(&mut self) {
        let (file, options) = (self.file, self.options);
        let is_spaced = options.verbose || options.code || options.lines;
        for field in file.fields() {
            if let Some(flags) = self.shown_flags(field.offset) {
                self.field(field, flags);
                if is_spaced {
                    self.page.end_line();
                }
            }
        }
        let mut needs_space = false;
        for method in file.methods() {
            if let Some(flags) = self.shown_flags(method.offset) {
                if std::mem::replace(&mut needs_space, is_spaced || options.descriptors) {
                    self.page.end_line();
                }
                self.method(method, flags);
            }
        }
    }

    /// The flags of the member at `offset`, unless it is too private to be listed.
    fn shown_flags(&self, offset: u32) -> Option<u16> {
        Some(self.flags_at(offset as usize)).filter(|&bits| self.is_shown(bits))
    }

    pub(super) fn is_shown(&self, bits: u16) -> bool {
        let access = match MethodFlags::from_bits_retain(bits) {
            flags if flags.contains(MethodFlags::PRIVATE) => Access::Private,
            flags if flags.contains(MethodFlags::PROTECTED) => Access::Protected,
            flags if flags.contains(MethodFlags::PUBLIC) => Access::Public,
            _ => Access::Package,
        };
        access <= self.options.access
    }

    /// The type and name of a field or a record's component.
    pub(super) fn variable(&mut self, name: PoolIndex, descriptor: PoolIndex, attributes: Attributes<'a>) {
        let descriptor = plain(self.pool.utf8(descriptor));
        let generic = self.generic_signature(attributes).and_then(|text| signature::field(&text));
        let source = generic.or_else(|| signature::field(&descriptor));
        put!(self, "{} {}", source.as_deref().unwrap_or("???"), plain(self.pool.utf8(name)));
    }

    pub(super) fn descriptor(&mut self, index: PoolIndex) {
        if self.options.verbose || self.options.descriptors {
            put_line!(self, "descriptor: {}", plain(self.pool.utf8(index)));
        }
    }

    fn field(&mut self, field: &FieldInfo, flags: u16) {
        let attributes = self.file.field_attributes(field);
        self.page.word(&Holder::Field.modifiers(flags));
        self.variable(field.name, field.descriptor, attributes.clone());
        let value = attributes.clone().named(b"ConstantValue").and_then(|attribute| attribute.index());
        if let Some(index) = value.filter(|_| self.options.constants) {
            self.page.word(" = ");
            match (self.pool.get(index), self.pool.utf8(field.descriptor)) {
                (Constant::Integer(unit), b"C") => self.page.word(&literal([unit as u16].into_iter(), '\'')),
                (Constant::Integer(truth), b"Z") => put!(self, "{}", truth == 1),
                (Constant::String { value }, _) => self.page.word(&literal(utf16(self.pool.utf8(value)), '"')),
                _ => self.value(index),
            }
        }
        put_line!(self, ";");
        self.indented(|this| {
            this.descriptor(field.descriptor);
            if this.options.verbose {
                this.flags(Holder::Field, flags);
                this.attributes(attributes, None);
            }
        });
    }

    fn method(&mut self, method: &'a MethodInfo, flags: u16) {
        self.method_declaration(method, MethodFlags::from_bits_retain(flags));
        self.indented(|this| {
            this.descriptor(method.descriptor);
            if this.options.verbose {
                this.flags(Holder::Method, flags);
                this.attributes(this.file.method_attributes(method), Some(method));
            } else {
                this.brief_code(method);
            }
        });
    }

    fn method_declaration(&mut self, method: &MethodInfo, flags: MethodFlags) {
        let (file, verbose) = (self.file, self.options.verbose);
        let name = self.pool.utf8(method.name);
        self.page.word(&Holder::Method.modifiers(flags.bits()));
        let has_no_default = flags.intersects(MethodFlags::ABSTRACT | MethodFlags::STATIC | MethodFlags::PRIVATE);
        if self.is_interface() && !has_no_default && name != b"<clinit>" && file.version().major >= DEFAULT_METHODS {
            self.page.word("default ");
        }
        let generic = self.generic_signature(file.method_attributes(method));
        let parsed = generic.and_then(|text| signature::method(&text, verbose));
        let Some(mut parsed) = parsed.or_else(|| signature::method(&plain(self.pool.utf8(method.descriptor)), verbose))
        else {
            return put_line!(self, "??? {}???;", plain(name));
        };
        if !parsed.parameters.is_empty() {
            put!(self, "{} ", parsed.parameters);
        }
        if let Some(at) = parsed.arguments.rfind("[]").filter(|_| flags.contains(MethodFlags::VARARGS)) {
            parsed.arguments.replace_range(at..at + 2, "...");
        }
        match name {
            b"<init>" => put!(self, "{}({})", dotted(file.name()), parsed.arguments),
            b"<clinit>" => put!(self, "{{}}"),
            _ => put!(self, "{} {}({})", parsed.result, plain(name), parsed.arguments),
        }
        if let Some(exceptions) = file.method_attributes(method).named(b"Exceptions") {
            match parsed.throws.join(", ") {
                generic if generic.is_empty() => put!(self, " throws {}", class_list(self.pool, exceptions.indexes())),
                generic if self.options.follows_class_file_api() => put!(self, " throws {}", generic.replace('/', ".")),
                generic => put!(self, " throws {generic}"),
            }
        }
        put_line!(self, ";");
    }
}

pub(super) fn class_list(pool: Pool<'_>, classes: impl Iterator<Item = PoolIndex>) -> String {
    classes.map(|class| dotted(pool.name(class))).collect::<Vec<_>>().join(", ")
}
