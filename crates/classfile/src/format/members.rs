//! Checks fields and methods (JVMS 4.5, 4.6).

use super::attributes::{Name, Owner, Seen};
use super::{Checks, Parser, Result};
use crate::descriptor::{FieldType, Kind};
use crate::{FieldFlags, FieldInfo, MethodFlags, MethodInfo, PoolIndex, Signature, SignatureIndex, Tag, dotted, text};

impl Parser<'_> {
    pub(super) fn fields(&mut self) -> Result {
        let count = self.reader.u2()?;
        self.index.fields.reserve_exact(self.room_for(count));
        for _ in 0..count {
            let field = self.field()?;
            self.index.fields.push(field);
        }
        self.index.field_index = self.distinct("field", &self.index.fields, |field| (field.name, field.descriptor))?;
        Ok(())
    }

    #[inline(never)]
    pub(super) fn methods(&mut self) -> Result {
        let count = self.reader.u2()?;
        self.index.methods.reserve_exact(self.room_for(count));
        for _ in 0..count {
            let method = self.method()?;
            self.index.methods.push(method);
        }
        self.index.method_index =
            self.distinct("method", &self.index.methods, |method| (method.name, method.descriptor))?;
        Ok(())
    }

    /// How many of `count` members the rest of the file can hold.
    fn room_for(&self, count: u16) -> usize {
        usize::from(count).min(self.reader.rest().len() / 8)
    }

    /// Indexes members by signature, and refuses two with the same.
    fn distinct<M>(
        &self,
        noun: &str,
        members: &[M],
        names: fn(&M) -> (PoolIndex, PoolIndex),
    ) -> Result<SignatureIndex> {
        let signature = |member: &M| Signature::new(self.utf8(names(member).0), self.utf8(names(member).1));
        let index = SignatureIndex::new(members.iter().map(signature));
        match index.duplicate(|position| signature(&members[usize::from(position)])).filter(|_| self.verifies()) {
            Some(Signature { name, descriptor }) => Err(self
                .refuse(format_args!(
                    "Duplicate {noun} name \"{}\" with signature \"{}\" in class file",
                    text(name),
                    dotted(descriptor)
                ))
                .about_metadata()),
            None => Ok(index),
        }
    }

    fn field(&mut self) -> Result<FieldInfo> {
        let offset = self.offset();
        let (bits, name, descriptor) = (self.reader.u2()?, self.reader.index()?, self.reader.index()?);
        let count = self.reader.u2()?;
        let flags = self.field_modifiers(bits)?;
        require!(self, self.is(name, Tag::Utf8), "Invalid constant pool index {name} for field name in class file");
        self.field_name(name)?;
        let is_text = self.is(descriptor, Tag::Utf8);
        require!(self, is_text, "Invalid constant pool index {descriptor} for field signature in class file");
        self.field_descriptor(name, descriptor)?;

        let (mut constant_value, mut seen) = (None, Seen::default());
        for _ in 0..count {
            match self.attribute_header(Owner::Field)? {
                (Name::ConstantValue, length) if flags.contains(FieldFlags::STATIC) => {
                    require!(self, constant_value.is_none(), "Duplicate ConstantValue attribute in class file");
                    constant_value = self.constant_value(length, descriptor)?;
                }
                (name, length) => self.shared_attribute(Owner::Field, name, length, &mut seen)?,
            }
        }
        Ok(FieldInfo { flags, name, descriptor, constant_value, offset })
    }

    /// JVMS 4.7.2.
    fn constant_value(&mut self, length: usize, descriptor: PoolIndex) -> Result<Option<PoolIndex>> {
        require!(self, length == 2, "Invalid ConstantValue field attribute length {length} in class file");
        let index = self.reader.index()?;
        if self.verifies() {
            let in_range = (1..self.pool().count()).contains(&index.into());
            require!(self, in_range, "Bad initial value index {index} in ConstantValue attribute in class file");
            let field_type = FieldType(self.utf8(descriptor));
            require!(self, field_type.letter() != b'[', "Unable to set initial value {index} in class file");
            let tag = match field_type.kind() {
                Kind::Int => Tag::Integer,
                Kind::Long => Tag::Long,
                Kind::Float => Tag::Float,
                Kind::Double => Tag::Double,
                Kind::Reference => {
                    let is_string = self.is(index, Tag::String) && field_type.0 == b"Ljava/lang/String;";
                    require!(self, is_string, "Bad string initial value in class file");
                    Tag::String
                }
            };
            require!(self, self.is(index, tag), "Inconsistent constant value type in class file");
        }
        Ok(index.optional())
    }

    fn method(&mut self) -> Result<MethodInfo> {
        let offset = self.offset();
        let (bits, name, descriptor) = (self.reader.u2()?, self.reader.index()?, self.reader.index()?);
        let count = self.reader.u2()?;
        require!(self, self.is(name, Tag::Utf8), "Illegal constant pool index {name} for method name in class file");
        self.method_name(name)?;
        let is_text = self.is(descriptor, Tag::Utf8);
        require!(self, is_text, "Illegal constant pool index {descriptor} for method signature in class file");
        let name_text = self.utf8(name);
        let flags = self.method_modifiers(bits, name_text)?;
        let is_misplaced = self.is_interface() && name_text == b"<init>" && self.rules.checks > Checks::Structure;
        require!(self, !is_misplaced, "Interface cannot have a method named <init>, class file");
        self.initializer_descriptor(name_text, descriptor)?;
        let slots = self.method_descriptor(name_text, descriptor)? + usize::from(!flags.contains(MethodFlags::STATIC));
        require!(self, slots <= 255, "Too many arguments in method signature in class file");

        let mut method = MethodInfo {
            flags,
            name,
            descriptor,
            offset,
            code: 0,
            stack_map: 0,
            variables: 0,
            has_more_variables: false,
        };
        let needs_code = !flags.intersects(MethodFlags::NATIVE | MethodFlags::ABSTRACT);
        let mut seen = Seen::default();
        for _ in 0..count {
            match self.attribute_header(Owner::Method)? {
                (Name::Code, length) => {
                    require!(
                        self,
                        needs_code || !self.verifies(),
                        "Code attribute in native or abstract methods in class file"
                    );
                    self.once(&mut seen, Name::Code)?;
                    self.code(&mut method, length, slots)?;
                }
                (Name::Exceptions, length) => {
                    self.once(&mut seen, Name::Exceptions)?;
                    self.exceptions(length)?;
                }
                (Name::MethodParameters, length) => {
                    self.once(&mut seen, Name::MethodParameters)?;
                    self.method_parameters(length)?;
                }
                (name, length) => self.shared_attribute(Owner::Method, name, length, &mut seen)?,
            }
        }
        require!(
            self,
            method.code != 0 || !needs_code || !self.verifies(),
            "Absent Code attribute in method that is not native or abstract in class file"
        );
        self.local_variables_agree()?;
        Ok(method)
    }

    /// JVMS 4.7.5.
    fn exceptions(&mut self, length: usize) -> Result {
        let classes = self.reader.indexes()?;
        if self.verifies() {
            for index in classes.clone() {
                require!(
                    self,
                    self.is(index, Tag::Class),
                    "Exception name has bad type at constant pool {index} in class file"
                );
            }
            require!(self, length == 2 + 2 * classes.len(), "Exceptions attribute has wrong length in class file");
        }
        Ok(())
    }

    /// JVMS 4.7.24. Reflection checks the contents.
    fn method_parameters(&mut self, length: usize) -> Result {
        if length != 1 + 4 * usize::from(self.reader.u1()?) {
            return Err(
                self.malformed(format!("Invalid MethodParameters method attribute length {length} in class file"))
            );
        }
        self.skip(length - 1)
    }
}
