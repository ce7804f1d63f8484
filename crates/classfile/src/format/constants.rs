//! Indexes and checks the constant pool (JVMS 4.4).

use super::grammar::{Flaw, Text};
use super::{Parser, Result};
use crate::pool::Entry;
use crate::{PoolIndex, ReferenceKind, Tag};

impl Parser<'_> {
    pub(super) fn constant_pool(&mut self) -> Result {
        let count = self.reader.u2()?;
        require!(self, count >= 1, "Illegal constant pool size {count} in class file");
        // The entries that refer to others, so that the two later passes skip the rest.
        let mut references = Vec::with_capacity(count.into());
        let mut entries = Vec::with_capacity(count.into());
        let outcome = self.read_entries(count, &mut entries, &mut references);
        self.index.entries = entries;
        outcome?;
        if self.module_tag.is_some() {
            return Ok(());
        }
        for &index in &references {
            self.entry_operands(index)?;
        }
        if self.verifies() {
            for &index in &references {
                self.entry_names(index)?;
            }
        }
        Ok(())
    }

    fn read_entries(&mut self, count: u16, entries: &mut Vec<Entry>, references: &mut Vec<PoolIndex>) -> Result {
        entries.push(Entry::default());
        let mut reader = self.reader.clone();
        let (verifies, allow_overlong) = (self.verifies(), self.major() <= 47);
        while entries.len() < count.into() {
            let number = reader.u1()?;
            if number == Tag::Utf8 as u8 {
                let length = reader.u2()?;
                let (start, text) = (reader.offset() as u32, Text { onward: reader.rest(), length: length.into() });
                reader.take(length.into())?;
                if verifies && !text.is_modified_utf8(allow_overlong) {
                    self.reader = reader;
                    return Err(self.refuse(format_args!("Illegal UTF8 string in constant pool in class file")));
                }
                entries.push(Entry { tag: Tag::Utf8, first: length, second: start, proven: 0 });
                continue;
            }
            let index = PoolIndex(entries.len() as u16);
            let (tag, first, second) = match number {
                7 => (Tag::Class, reader.u2()?, 0),
                8 => (Tag::String, reader.u2()?, 0),
                9 => (Tag::Fieldref, reader.u2()?, reader.u2()?.into()),
                10 => (Tag::Methodref, reader.u2()?, reader.u2()?.into()),
                11 => (Tag::InterfaceMethodref, reader.u2()?, reader.u2()?.into()),
                12 => (Tag::NameAndType, reader.u2()?, reader.u2()?.into()),
                _ => {
                    self.reader = reader;
                    let entry = self.rare_entry(number, index, count)?;
                    reader = self.reader.clone();
                    entry
                }
            };
            entries.push(Entry { tag, first, second, proven: 0 });
            match tag {
                Tag::Long | Tag::Double => entries.push(Entry::default()),
                _ => references.push(index),
            }
        }
        self.reader = reader;
        Ok(())
    }

    fn rare_entry(&mut self, number: u8, index: PoolIndex, count: u16) -> Result<(Tag, u16, u32)> {
        let (tag, since) = match number {
            3 => (Tag::Integer, 0),
            4 => (Tag::Float, 0),
            5 => (Tag::Long, 0),
            6 => (Tag::Double, 0),
            15 => (Tag::MethodHandle, 51),
            16 => (Tag::MethodType, 51),
            17 => (Tag::Dynamic, 55),
            18 => (Tag::InvokeDynamic, 51),
            19 if self.major() >= 53 => (Tag::Module, 53),
            20 if self.major() >= 53 => (Tag::Package, 53),
            _ => return Err(self.refuse(format_args!("Unknown constant tag {number} in class file"))),
        };
        require!(
            self,
            self.major() >= since,
            "Class file version does not support constant tag {number} in class file"
        );
        let start = self.offset();
        Ok(match tag {
            Tag::Integer | Tag::Float => self.reader.take(4).map(|_| (tag, 0, start))?,
            Tag::Long | Tag::Double => {
                require!(self, index.0 < count - 1, "Invalid constant pool entry {index} in class file");
                self.reader.take(8).map(|_| (tag, 0, start))?
            }
            Tag::MethodHandle => (tag, self.reader.u1()?.into(), self.reader.u2()?.into()),
            Tag::MethodType => (tag, self.reader.u2()?, 0),
            Tag::Module | Tag::Package => {
                self.module_tag.get_or_insert(tag);
                (tag, self.reader.u2()?, 0)
            }
            _ => {
                let bootstrap = self.reader.u2()?;
                self.bootstrap_methods_needed = self.bootstrap_methods_needed.max(u32::from(bootstrap) + 1);
                (tag, bootstrap, self.reader.u2()?.into())
            }
        })
    }

    #[inline(always)]
    fn operand(&self, index: PoolIndex, tag: Tag) -> Result {
        require!(self, self.is(index, tag), "Invalid constant pool index {index} in class file");
        Ok(())
    }

    /// Checks that an entry refers to entries of the right kinds.
    #[inline]
    fn entry_operands(&self, index: PoolIndex) -> Result {
        let entry = self.pool().entry(index);
        let (first, second) = entry.operands();
        match entry.tag {
            Tag::Class | Tag::String | Tag::MethodType => self.operand(first, Tag::Utf8),
            Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref => {
                self.operand(first, Tag::Class)?;
                self.operand(second, Tag::NameAndType)
            }
            Tag::NameAndType => {
                self.operand(first, Tag::Utf8)?;
                self.operand(second, Tag::Utf8)
            }
            Tag::Dynamic | Tag::InvokeDynamic => self.operand(second, Tag::NameAndType),
            Tag::MethodHandle => self.handle_operands(index, entry.first, second),
            _ => Ok(()),
        }
    }

    fn handle_operands(&self, index: PoolIndex, kind: u16, reference: PoolIndex) -> Result {
        use ReferenceKind::*;
        let in_range = (1..self.pool().count()).contains(&reference.into());
        require!(self, in_range, "Invalid constant pool index {reference} in class file");
        let tag = self.pool().tag(reference);
        let (fits, expected) = match ReferenceKind::from_number(kind) {
            Some(GetField | GetStatic | PutField | PutStatic) => (tag == Tag::Fieldref, "a field"),
            Some(InvokeVirtual | NewInvokeSpecial) => (tag == Tag::Methodref, "a method"),
            Some(InvokeStatic | InvokeSpecial) => {
                (tag == Tag::Methodref || tag == Tag::InterfaceMethodref && self.major() >= 52, "a method")
            }
            Some(InvokeInterface) => (tag == Tag::InterfaceMethodref, "an interface method"),
            None => {
                return Err(
                    self.refuse(format_args!("Bad method handle kind at constant pool index {index} in class file"))
                );
            }
        };
        if fits {
            return Ok(());
        }
        let class = self.shown_name();
        Err(self.malformed(format!("Invalid constant pool index {reference} in class file {class} (not {expected})")))
    }

    /// Checks the names and descriptors that an entry refers to.
    #[inline]
    fn entry_names(&mut self, index: PoolIndex) -> Result {
        let entry = self.pool().entry(index);
        let (first, second) = entry.operands();
        match entry.tag {
            Tag::Class => self.class_name(first),
            Tag::NameAndType => self.name_and_type(first, second),
            Tag::Fieldref | Tag::Dynamic | Tag::Methodref | Tag::InterfaceMethodref | Tag::InvokeDynamic => {
                self.member_reference(entry.tag, second)
            }
            Tag::MethodHandle => self.handle_name(entry.first, second),
            Tag::MethodType => self.method_descriptor(b"type", first).map(drop),
            _ => Ok(()),
        }
    }

    #[inline]
    fn name_and_type(&mut self, name: PoolIndex, descriptor: PoolIndex) -> Result {
        for part in [descriptor, name] {
            require!(self, !self.utf8(part).is_empty(), "Illegal zero length constant pool entry at {part} in class");
        }
        if !self.utf8(descriptor).starts_with(b"(") {
            self.field_name(name)?;
            return self.field_descriptor(name, descriptor);
        }
        self.method_name(name)?;
        // From 18 on, HotSpot relates the two only where a method is declared or referred to.
        if self.rules.release < 18 {
            self.initializer_descriptor(self.utf8(name), descriptor)?;
        }
        self.method_descriptor(self.utf8(name), descriptor).map(drop)
    }

    #[inline]
    fn member_reference(&self, tag: Tag, name_and_type: PoolIndex) -> Result {
        let (name_index, descriptor) = self.pool().operands(name_and_type);
        let name = self.utf8(name_index);
        let (wants_method, what) = match tag {
            Tag::Fieldref => (false, "Field"),
            Tag::Dynamic => (false, "CONSTANT_Dynamic"),
            _ => (true, "Method"),
        };
        if self.utf8(descriptor).starts_with(b"(") != wants_method {
            return Err(self.illegal_descriptor(Flaw::Syntax, what, name, descriptor));
        }
        if tag == Tag::Methodref && name.starts_with(b"<") {
            require!(self, name == b"<init>", "Bad method name at constant pool index {name_index} in class file");
            self.initializer_descriptor(name, descriptor)?;
        }
        Ok(())
    }

    fn handle_name(&self, kind: u16, reference: PoolIndex) -> Result {
        use ReferenceKind::*;
        let name = self.pool().operands(self.pool().operands(reference).1).0;
        let is_constructor = self.utf8(name) == b"<init>";
        match ReferenceKind::from_number(kind) {
            Some(NewInvokeSpecial) => {
                require!(self, is_constructor, "Bad constructor name at constant pool index {name} in class file");
            }
            Some(InvokeVirtual | InvokeStatic | InvokeSpecial) => {
                require!(self, !is_constructor, "Bad method name at constant pool index {name} in class file");
            }
            _ => {}
        }
        Ok(())
    }
}
