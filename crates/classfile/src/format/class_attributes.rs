//! Checks the attributes of the `ClassFile` structure (JVMS 4.7).

use smallvec::SmallVec;

use super::attributes::{Name, Owner, Seen};
use super::{Parser, Result};
use crate::{ClassFlags, EnclosingMethod, InnerClass, Reader, Tag};

impl Parser<'_> {
    pub(super) fn class_attributes(&mut self) -> Result {
        use Name::*;
        self.index.attributes = self.offset();
        let mut seen = Seen::default();
        // HotSpot reads these tables after all the other attributes.
        let mut deferred = SmallVec::<[(Name, usize, usize); 4]>::new();
        for _ in 0..self.reader.u2()? {
            let (name, length) = self.attribute_header(Owner::Class)?;
            require!(self, name != SourceFile || length == 2, "Wrong SourceFile attribute length in class file");
            if let SourceFile | SourceDebugExtension | EnclosingMethod | BootstrapMethods | NestHost = name {
                self.once(&mut seen, name)?;
            }
            match name {
                SourceFile => self.source_file()?,
                EnclosingMethod => self.enclosing_method(length)?,
                BootstrapMethods => self.bootstrap_methods(length)?,
                NestHost => self.nest_host(length, seen)?,
                InnerClasses | NestMembers | Record | PermittedSubclasses => {
                    self.once(&mut seen, name)?;
                    let conflicts = name == NestMembers && seen.has(NestHost);
                    require!(self, !conflicts, "Conflicting NestHost and NestMembers attributes in class file");
                    let is_final = ClassFlags::from_bits_retain(self.index.flags).contains(ClassFlags::FINAL);
                    require!(
                        self,
                        name != PermittedSubclasses || !is_final,
                        "PermittedSubclasses attribute in final class file"
                    );
                    deferred.push((name, self.reader.offset(), length));
                    self.skip(length)?;
                }
                _ => self.shared_attribute(Owner::Class, name, length, &mut seen)?,
            }
        }
        let end = self.reader.clone();
        for name in [InnerClasses, NestMembers, Record, PermittedSubclasses] {
            if let Some(&(_, start, length)) = deferred.iter().find(|entry| entry.0 == name) {
                self.deferred_table(name, start, length)?;
            }
        }
        self.reader = end;
        let is_missing = self.bootstrap_methods_needed > 0 && !seen.has(BootstrapMethods);
        require!(self, !is_missing, "Missing BootstrapMethods attribute in class file");
        Ok(())
    }

    fn deferred_table(&mut self, name: Name, start: usize, length: usize) -> Result {
        self.reader = Reader::at(self.bytes, start);
        match name {
            Name::InnerClasses => self.inner_classes()?,
            Name::NestMembers => self.class_list("Nest member")?,
            Name::PermittedSubclasses => self.class_list("Permitted subclass")?,
            _ => self.record()?,
        }
        if self.verifies() && self.reader.offset() - start != length {
            require!(self, name != Name::Record, "Record attribute has wrong length in class file");
            let is_lenient = name == Name::InnerClasses && self.major() < 49;
            require!(self, is_lenient, "Wrong {name:?} attribute length in class file");
        }
        Ok(())
    }

    /// JVMS 4.7.10.
    fn source_file(&mut self) -> Result {
        let index = self.reader.index()?;
        require!(
            self,
            self.is(index, Tag::Utf8),
            "Invalid SourceFile attribute at constant pool index {index} in class file"
        );
        Ok(())
    }

    /// JVMS 4.7.7.
    fn enclosing_method(&mut self, length: usize) -> Result {
        require!(self, length == 4, "Wrong EnclosingMethod attribute length {length} in class file");
        let EnclosingMethod { class, method } = EnclosingMethod::read(&mut self.reader)?;
        require!(self, class.0 != 0, "Invalid class index in EnclosingMethod attribute in class file");
        let is_class = self.is(class, Tag::Class);
        require!(self, is_class, "Invalid or out-of-bounds class index in EnclosingMethod attribute in class file");
        let is_method = method.is_none_or(|index| self.is(index, Tag::NameAndType));
        require!(self, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute in class file");
        Ok(())
    }

    /// JVMS 4.7.28.
    fn nest_host(&mut self, length: usize, seen: Seen) -> Result {
        require!(self, !seen.has(Name::NestMembers), "Conflicting NestMembers and NestHost attributes in class file");
        require!(self, length == 2 || !self.verifies(), "Wrong NestHost attribute length in class file");
        let index = self.reader.index()?;
        require!(
            self,
            self.is(index, Tag::Class),
            "Nest-host class_info_index {index} has bad constant type in class file"
        );
        Ok(())
    }

    /// JVMS 4.7.23.
    fn bootstrap_methods(&mut self, length: usize) -> Result {
        require!(self, length >= 2, "Invalid BootstrapMethods attribute length {length} in class file");
        self.reader.clone().take(length)?;
        let end = self.reader.offset() + length;
        let count = self.reader.u2()?;
        require!(self, self.bootstrap_methods_needed <= count.into(), "Short length on BootstrapMethods in class file");
        for _ in 0..count {
            self.index.bootstrap_methods.push(self.offset());
            let (handle, arguments) = (self.reader.index()?, self.reader.u2()?);
            let is_handle = self.is(handle, Tag::MethodHandle);
            require!(self, is_handle, "bootstrap_method_index {handle} has bad constant type in class file");
            require!(
                self,
                self.reader.offset() + 2 * usize::from(arguments) <= end,
                "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value in class file"
            );
            for _ in 0..arguments {
                let index = self.reader.index()?;
                require!(
                    self,
                    self.pool().tag(index).is_loadable(),
                    "argument_index {index} has bad constant type in class file"
                );
            }
        }
        require!(self, self.reader.offset() == end, "Bad length on BootstrapMethods in class file");
        Ok(())
    }

    /// JVMS 4.7.6.
    fn inner_classes(&mut self) -> Result {
        let rows = self.reader.table()?;
        let mut classes = SmallVec::<[(u16, InnerClass); 16]>::with_capacity(rows.len());
        for class in rows.iter().map(InnerClass::from_row) {
            let InnerClass { inner, outer, name, flag_bits } = class;
            require!(
                self,
                self.is(inner, Tag::Class),
                "inner_class_info_index {inner} has bad constant type in class file"
            );
            if let Some(outer) = outer {
                require!(
                    self,
                    self.is(outer, Tag::Class),
                    "outer_class_info_index {outer} has bad constant type in class file"
                );
                require!(
                    self,
                    !self.pool().name(outer).starts_with(b"["),
                    "Outer class is an array class in class file"
                );
            }
            if let Some(name) = name {
                require!(self, self.is(name, Tag::Utf8), "inner_name_index {name} has bad constant type in class file");
            }
            require!(
                self,
                outer != Some(inner) || !self.verifies(),
                "Class is both outer and inner class in class file"
            );
            classes.push((
                classes.len() as u16,
                InnerClass { flag_bits: self.class_modifiers(flag_bits)?.bits(), ..class },
            ));
        }
        if self.verifies() && self.major() >= 49 {
            // HotSpot stops at the first class that has two rows, and objects only if they are the same.
            classes.sort_unstable_by_key(|&(position, class)| (class.inner, position));
            let pairs = classes.windows(2).filter(|pair| pair[0].1.inner == pair[1].1.inner);
            let repeats = pairs.min_by_key(|pair| pair[0].0).is_some_and(|pair| pair[0].1 == pair[1].1);
            require!(self, !repeats, "Duplicate entry in InnerClasses attribute in class file");
        }
        Ok(())
    }

    /// JVMS 4.7.29, 4.7.31.
    fn class_list(&mut self, what: &str) -> Result {
        for index in self.reader.indexes()? {
            require!(
                self,
                self.is(index, Tag::Class),
                "{what} class_info_index {index} has bad constant type in class file"
            );
        }
        Ok(())
    }

    /// JVMS 4.7.30.
    fn record(&mut self) -> Result {
        for _ in 0..self.reader.u2()? {
            let (name, descriptor, count) = (self.reader.index()?, self.reader.index()?, self.reader.u2()?);
            let is_text = self.is(name, Tag::Utf8);
            require!(self, is_text, "Invalid constant pool index {name} for name in Record attribute in class file");
            self.field_name(name)?;
            let is_text = self.is(descriptor, Tag::Utf8);
            require!(
                self,
                is_text,
                "Invalid constant pool index {descriptor} for descriptor in Record attribute in class file"
            );
            self.field_descriptor(name, descriptor)?;
            let mut seen = Seen::default();
            for _ in 0..count {
                let (name, length) = self.attribute_header(Owner::RecordComponent)?;
                self.shared_attribute(Owner::RecordComponent, name, length, &mut seen)?;
            }
        }
        Ok(())
    }
}
