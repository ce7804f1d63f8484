//! Checks that a text of the constant pool is the name or descriptor that its use asks for, once for each grammar.

use super::grammar::{Flaw, Text};
use super::{Parser, Result};
use crate::{FormatError, PoolIndex};

const FIELD_NAME: u8 = 1;
const METHOD_NAME: u8 = 2;
const FIELD_DESCRIPTOR: u8 = 4;
const METHOD_DESCRIPTOR: u8 = 8;
/// Set with [`METHOD_DESCRIPTOR`]: the bits above it hold the parameters' slots, or all ones if those do not fit.
const SLOTS_SHIFT: u8 = 4;
const MANY_SLOTS: usize = 15;

impl<'a> Parser<'a> {
    /// Whether a `Utf8` entry has yet to be checked against `grammar`; from now on it counts as checked.
    #[inline(always)]
    fn is_unproven(&mut self, index: PoolIndex, grammar: u8) -> bool {
        let proven = &mut self.index.entries[usize::from(index)].proven;
        std::mem::replace(proven, *proven | grammar) & grammar == 0 && self.verifies()
    }

    #[inline(always)]
    fn text(&self, index: PoolIndex) -> Text<'a> {
        let entry = self.index.entries[usize::from(index)];
        Text { onward: &self.bytes[entry.second as usize..], length: entry.first.into() }
    }

    #[inline]
    fn has_old_names(&self) -> bool {
        self.major() < 49
    }

    pub(super) fn class_name(&self, index: PoolIndex) -> Result {
        let text = self.text(index);
        let is_legal = match text.bytes() {
            [b'[', ..] => match text.field_descriptor(self.has_old_names()) {
                Err(Flaw::Syntax) => false,
                Err(flaw) => return Err(self.illegal_descriptor(flaw, "", b"", index)),
                Ok(()) => true,
            },
            // Before Java 21, an old class name could end in a slash.
            [.., b'/'] if self.rules.release >= 21 => false,
            _ => text.is_class_name(self.has_old_names()),
        };
        require!(self, is_legal, "Illegal class name \"{}\" in class file", self.shown(index));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn field_name(&mut self, index: PoolIndex) -> Result {
        let is_legal =
            !self.is_unproven(index, FIELD_NAME) || self.text(index).is_member_name(false, self.has_old_names());
        require!(self, is_legal, "Illegal field name \"{}\" in class", self.shown(index));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn method_name(&mut self, index: PoolIndex) -> Result {
        let is_legal = !self.is_unproven(index, METHOD_NAME)
            || self.text(index).is_member_name(true, self.has_old_names())
            || matches!(self.utf8(index), b"<init>" | b"<clinit>");
        require!(self, is_legal, "Illegal method name \"{}\" in class", self.shown(index));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn field_descriptor(&mut self, name: PoolIndex, index: PoolIndex) -> Result {
        if !self.is_unproven(index, FIELD_DESCRIPTOR) {
            return Ok(());
        }
        let checked = self.text(index).field_descriptor(self.has_old_names());
        checked.map_err(|flaw| self.illegal_descriptor(flaw, "Field", self.utf8(name), index))
    }

    /// Gives the number of slots that the parameters take; 0 when descriptors are not checked.
    #[inline(always)]
    pub(super) fn method_descriptor(&mut self, name: &[u8], index: PoolIndex) -> Result<usize> {
        if !self.verifies() {
            return Ok(0);
        }
        let proven = self.index.entries[usize::from(index)].proven;
        if proven & METHOD_DESCRIPTOR != 0 && usize::from(proven >> SLOTS_SHIFT) < MANY_SLOTS {
            return Ok((proven >> SLOTS_SHIFT).into());
        }
        let checked = self.text(index).method_descriptor(self.has_old_names());
        let slots = checked.map_err(|flaw| self.illegal_descriptor(flaw, "Method", name, index))?;
        self.index.entries[usize::from(index)].proven |=
            METHOD_DESCRIPTOR | (slots.min(MANY_SLOTS) as u8) << SLOTS_SHIFT;
        Ok(slots)
    }

    /// JVMS 2.9: initializers return nothing, and from version 51 `<clinit>` takes nothing.
    #[inline]
    pub(super) fn initializer_descriptor(&self, name: &[u8], index: PoolIndex) -> Result {
        if self.verifies() && name.starts_with(b"<") {
            let descriptor = self.utf8(index);
            if !descriptor.ends_with(b"V") || name == b"<clinit>" && self.major() >= 51 && descriptor != b"()V" {
                return Err(self.illegal_descriptor(Flaw::Syntax, "Method", name, index));
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn illegal_descriptor(&self, flaw: Flaw, what: &str, name: &[u8], index: PoolIndex) -> FormatError {
        match flaw {
            Flaw::Dimensions => {
                self.refuse(format_args!("Array type descriptor has more than 255 dimensions in class file"))
            }
            Flaw::ClassName => self
                .refuse(format_args!("Class name is empty or contains illegal character in descriptor in class file")),
            Flaw::Syntax => {
                let (name, class, descriptor) = (crate::text(name), self.shown_name(), self.shown(index));
                self.malformed(format!("{what} \"{name}\" in class {class} has illegal signature \"{descriptor}\""))
            }
        }
    }
}
