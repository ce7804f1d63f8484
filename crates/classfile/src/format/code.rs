//! Checks the `Code` attribute and those inside it (JVMS 4.7.3, 4.7.12 to 4.7.14). The bytecode is left to the verifier.

use foldhash::{HashSet, HashSetExt};
use smallvec::SmallVec;

use super::attributes::{Name, Owner};
use super::{Parser, Result};
use crate::descriptor::FieldType;
use crate::{Handler, LocalVariable, MethodInfo, PoolIndex, Tag};

/// What identifies each row of the current method's `LocalVariableTable`s and `LocalVariableTypeTable`s.
#[derive(Default)]
pub(super) struct Variables {
    plain: SmallVec<[u64; FEW]>,
    generic: SmallVec<[u64; FEW]>,
}

/// Up to this many rows are quicker to compare in pairs than to sort or to hash.
const FEW: usize = 32;

fn key(variable: LocalVariable) -> u64 {
    [variable.slot, variable.start, variable.length, variable.name.0]
        .into_iter()
        .fold(0, |key, part| key << 16 | u64::from(part))
}

/// The first key that an earlier one equals.
fn repeated(keys: &[u64]) -> Option<u64> {
    if keys.is_sorted_by(|a, b| a < b) {
        return None;
    }
    if keys.len() <= FEW {
        return keys.iter().enumerate().find(|&(position, key)| keys[..position].contains(key)).map(|(_, &key)| key);
    }
    let mut seen = HashSet::with_capacity(keys.len());
    keys.iter().copied().find(|&key| !seen.insert(key))
}

/// The first of `keys` that `others` lacks.
fn unmatched(keys: &[u64], others: &mut [u64]) -> Option<u64> {
    if keys.len() <= FEW {
        return keys.iter().copied().find(|key| !others.contains(key));
    }
    others.sort_unstable();
    keys.iter().copied().find(|key| others.binary_search(key).is_err())
}

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn code(&mut self, method: &mut MethodInfo, length: usize, argument_slots: usize) -> Result {
        method.code = self.offset();
        let (_max_stack, max_locals, size) = (self.reader.u2()?, self.reader.u2()?, self.reader.u4()? as usize);
        let fits = argument_slots <= max_locals.into() || !self.verifies();
        require!(self, fits, "Arguments can't fit into locals in class file");
        require!(self, (1..=65535).contains(&size), "Invalid method Code length {size} in class file");
        self.skip(size)?;
        self.exception_table(size)?;

        // HotSpot adds up the declared lengths, but reads each table by its own count.
        let mut declared = (self.offset() - method.code) as usize + 2;
        for _ in 0..self.reader.u2()? {
            let (name, length) = self.attribute_header(Owner::Code)?;
            declared += 6 + length;
            match name {
                Name::LineNumberTable => self.line_numbers(length, size)?,
                Name::LocalVariableTable | Name::LocalVariableTypeTable => {
                    match (name, method.variables) {
                        (Name::LocalVariableTable, 0) => method.variables = self.offset(),
                        (Name::LocalVariableTable, _) => method.has_more_variables = true,
                        _ => {}
                    }
                    self.local_variables(name, length, size, max_locals)?;
                }
                Name::StackMapTable => {
                    require!(self, method.stack_map == 0, "Multiple StackMapTable attributes in class file");
                    method.stack_map = self.offset() - 4;
                    self.skip(length)?;
                }
                _ => self.skip(length)?,
            }
        }
        require!(self, declared == length || !self.verifies(), "Code segment has wrong length in class file");
        Ok(())
    }

    #[inline]
    fn exception_table(&mut self, size: usize) -> Result {
        let rows = self.reader.table()?;
        if self.verifies() {
            for Handler { start, end, target, catch_type } in rows.iter().map(Handler::from_row) {
                require!(self, start < end && usize::from(end) <= size, "Illegal exception table range in class file");
                require!(self, usize::from(target) < size, "Illegal exception table handler in class file");
                let is_class = catch_type.is_none_or(|index| self.is(index, Tag::Class));
                require!(self, is_class, "Catch type in exception table has bad constant type in class file");
            }
        }
        Ok(())
    }

    #[inline]
    fn line_numbers(&mut self, length: usize, size: usize) -> Result {
        let table = 4 * usize::from(self.reader.u2()?);
        require!(self, length == 2 + table, "LineNumberTable attribute has wrong length in class file");
        let rows = self.reader.take(table)?.as_chunks::<4>().0;
        let last = rows.iter().map(|row| u16::from_be_bytes([row[0], row[1]])).max().unwrap_or(0);
        require!(self, usize::from(last) < size, "Invalid pc in LineNumberTable in class file");
        Ok(())
    }

    #[inline]
    fn local_variables(&mut self, table: Name, length: usize, size: usize, max_locals: u16) -> Result {
        let bytes = 10 * usize::from(self.reader.u2()?);
        if !self.verifies() {
            return self.skip(bytes);
        }
        require!(self, length == 2 + bytes, "{table:?} has wrong length in class file");
        for variable in self.reader.take(bytes)?.as_chunks().0.iter().map(LocalVariable::from_row) {
            let LocalVariable { start, length, name, descriptor, slot } = variable;
            require!(self, usize::from(start) < size, "Invalid start_pc {start} in {table:?} in class file");
            let end = usize::from(start) + usize::from(length);
            require!(self, end <= size, "Invalid length {length} in {table:?} in class file");
            require!(
                self,
                self.is(name, Tag::Utf8),
                "Name index {name} in {table:?} has bad constant type in class file"
            );
            let is_text = self.is(descriptor, Tag::Utf8);
            require!(self, is_text, "Signature index {descriptor} in {table:?} has bad constant type in class file");
            self.field_name(name)?;
            let mut slots = 1;
            if table == Name::LocalVariableTable {
                self.field_descriptor(name, descriptor)?;
                slots = FieldType(self.utf8(descriptor)).kind().slots();
                self.variables.plain.push(key(variable));
            } else {
                self.variables.generic.push(key(variable));
            }
            require!(
                self,
                usize::from(slot) + slots <= max_locals.into(),
                "Invalid index {slot} in {table:?} in class file"
            );
        }
        Ok(())
    }

    /// Checks the rows of a method's variable tables against each other, and forgets them.
    #[inline]
    pub(super) fn local_variables_agree(&mut self) -> Result {
        let is_checked = self.major() >= 49;
        let Variables { plain, generic } = &mut self.variables;
        let fault = if plain.is_empty() || !is_checked {
            None
        } else if let Some(key) = repeated(plain) {
            Some((key, "Duplicated LocalVariableTable attribute entry", ""))
        } else if let Some(key) = unmatched(generic, plain) {
            Some((key, "LVTT entry", " does not match any LVT entry"))
        } else {
            repeated(generic).map(|key| (key, "Duplicated LocalVariableTypeTable attribute entry", ""))
        };
        plain.clear();
        generic.clear();
        let Some((key, before, after)) = fault else { return Ok(()) };
        let (name, class) = (self.shown(PoolIndex(key as u16)), self.shown_name());
        Err(self.malformed(format!("{before} for '{name}' in class file {class}{after}")))
    }
}
