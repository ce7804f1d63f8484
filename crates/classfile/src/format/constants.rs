//! Indexes and checks the constant pool (JVMS 4.4).

use super::grammar::{Flaw, Text};
use super::{Parser, Result};
use crate::pool::Entry;
use crate::reader::truncated;
use crate::{PoolIndex, Reader, ReferenceKind, Tag};

/// The last entry of each tag. An entry that refers to others keeps, above its second operand, the previous of its tag.
type Chains = [u16; 32];

impl Parser<'_> {
    pub(super) fn constant_pool(&mut self) -> Result {
        let count = self.reader.u2()?;
        require!(self, count >= 1, "Illegal constant pool size {count} in class file");
        let mut entries = Vec::with_capacity(count.into());
        let chains = self.read_entries(count, &mut entries);
        self.index.entries = entries;
        let chains = chains?;
        if self.module_tag.is_some() { Ok(()) } else { self.check_by_tag(&chains).or_else(|_| self.check_in_order()) }
    }

    /// Checks the entries a kind at a time, which spares the processor a guess at each entry's kind.
    #[inline(never)]
    fn check_by_tag(&mut self, chains: &Chains) -> Result {
        self.check_chain(chains, Tag::Class)?;
        self.check_chain(chains, Tag::String)?;
        self.check_chain(chains, Tag::NameAndType)?;
        self.check_chain(chains, Tag::Fieldref)?;
        self.check_chain(chains, Tag::Methodref)?;
        self.check_chain(chains, Tag::InterfaceMethodref)?;
        [Tag::InvokeDynamic, Tag::Dynamic, Tag::MethodType, Tag::MethodHandle]
            .into_iter()
            .try_for_each(|tag| self.check_chain(chains, tag))
    }

    #[inline(always)]
    fn check_chain(&mut self, chains: &Chains, tag: Tag) -> Result {
        let mut index = chains[tag as usize];
        while index != 0 {
            let entry = Entry { tag, ..self.index.entries[usize::from(index)] };
            self.entry_operands(PoolIndex(index), entry)?;
            if self.verifies() {
                self.entry_names(entry)?;
            }
            index = (entry.second >> 16) as u16;
        }
        Ok(())
    }

    /// Makes the same checks in HotSpot's order, to find the fault that it would report.
    #[cold]
    fn check_in_order(&mut self) -> Result {
        self.index.entries.iter_mut().for_each(|entry| entry.proven = 0);
        self.pool().indexes().try_for_each(|index| self.entry_operands(index, self.pool().entry(index)))?;
        self.pool().indexes().try_for_each(|index| self.entry_names(self.pool().entry(index)))
    }

    #[inline(never)]
    fn read_entries(&mut self, count: u16, entries: &mut Vec<Entry>) -> Result<Chains> {
        use Tag::*;
        let (bytes, mut at, mut chains) = (self.bytes, self.reader.offset(), Chains::default());
        let (verifies, allow_overlong) = (self.verifies(), self.major() <= 47);
        entries.push(Entry::default());
        while entries.len() < count.into() {
            // The shortest entry and the class's flags take five bytes.
            let Some(&[number, a, b, c, d]) = bytes.get(at..).and_then(<[u8]>::first_chunk) else {
                return Err(truncated(bytes.len()));
            };
            let (index, first) = (entries.len() as u16, u16::from_be_bytes([a, b]));
            if number == Utf8 as u8 {
                let text = Text { onward: &bytes[at + 3..], length: first.into() };
                if text.length > text.onward.len() {
                    return Err(truncated(bytes.len()));
                }
                let second = at as u32 + 3;
                at += 3 + text.length;
                if verifies && !text.is_modified_utf8(allow_overlong) {
                    self.reader = Reader::at(bytes, at);
                    return Err(self.refuse(format_args!("Illegal UTF8 string in constant pool in class file")));
                }
                entries.push(Entry { tag: Utf8, first, second, proven: 0 });
                continue;
            }
            let common = &[Class, String, Fieldref, Methodref, InterfaceMethodref, NameAndType];
            let (tag, first, second) = match common.get(usize::from(number).wrapping_sub(Class as usize)) {
                Some(&tag) => {
                    let is_pair = number >= Fieldref as u8;
                    at += 3 + 2 * usize::from(is_pair);
                    (tag, first, u32::from(u16::from_be_bytes([c, d])) * u32::from(is_pair))
                }
                None => {
                    self.reader = Reader::at(bytes, at + 1);
                    let (tag, first, second) = self.rare_entry(number, PoolIndex(index), count)?;
                    at = self.reader.offset();
                    if let Integer | Float | Long | Double = tag {
                        entries.push(Entry { tag, first, second, proven: 0 });
                        entries.extend(matches!(tag, Long | Double).then(Entry::default));
                        continue;
                    }
                    (tag, first, second)
                }
            };
            let previous = std::mem::replace(&mut chains[tag as usize], index);
            entries.push(Entry { tag, first, second: u32::from(previous) << 16 | second, proven: 0 });
        }
        self.reader = Reader::at(bytes, at);
        Ok(chains)
    }

    fn rare_entry(&mut self, number: u8, index: PoolIndex, count: u16) -> Result<(Tag, u16, u32)> {
        let is_known = |tag: &Tag| !matches!(tag, Tag::Module | Tag::Package) || self.major() >= 53;
        let Some(tag) = Tag::from_number(number).filter(is_known) else {
            return Err(self.refuse(format_args!("Unknown constant tag {number} in class file")));
        };
        let since = match tag {
            Tag::MethodHandle | Tag::MethodType | Tag::InvokeDynamic => 51,
            Tag::Dynamic => 55,
            _ => 0,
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
    #[inline(always)]
    fn entry_operands(&self, index: PoolIndex, entry: Entry) -> Result {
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
    #[inline(always)]
    fn entry_names(&mut self, entry: Entry) -> Result {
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

    #[inline(always)]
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

    #[inline(always)]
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
