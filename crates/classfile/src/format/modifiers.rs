//! Checks combinations of access flags (JVMS 4.1, 4.5, 4.6).

use super::{Checks, Parser, Result};
use crate::{ClassFlags, FieldFlags, FormatErrorKind, MethodFlags, text};

/// Whether more than one of public, private and protected is set; their bits are the same for every kind of member.
fn has_mixed_visibility(bits: u16) -> bool {
    (bits & (MethodFlags::PUBLIC | MethodFlags::PRIVATE | MethodFlags::PROTECTED).bits()).count_ones() > 1
}

impl Parser<'_> {
    /// Checks the flags of this class, or of a row of `InnerClasses`.
    pub(super) fn class_modifiers(&self, bits: u16) -> Result<ClassFlags> {
        use ClassFlags as F;
        let mut flags = F::from_bits_truncate(bits);
        if self.major() < 53 {
            flags.remove(F::MODULE);
        }
        if self.major() < 50 && flags.contains(F::INTERFACE) {
            flags.insert(F::ABSTRACT);
        }
        if flags.contains(F::MODULE) && self.rules.checks > Checks::Structure {
            let message = format!("{} is not a class because access_flag ACC_MODULE is set", self.shown_name());
            return Err(self.error(FormatErrorKind::NotAClass, message));
        }
        let is_illegal = flags.contains(F::ABSTRACT | F::FINAL)
            || match flags.contains(F::INTERFACE) {
                true => !flags.contains(F::ABSTRACT) || self.major() >= 49 && flags.intersects(F::SUPER | F::ENUM),
                false => self.major() >= 49 && flags.contains(F::ANNOTATION),
            };
        if is_illegal && self.verifies() {
            return Err(self
                .malformed(format!("Illegal class modifiers in class {}: 0x{flags:X}", self.shown_name()))
                .about_metadata());
        }
        Ok(flags)
    }

    pub(super) fn field_modifiers(&self, bits: u16) -> Result<FieldFlags> {
        use FieldFlags as F;
        let flags = F::from_bits_truncate(bits);
        let is_illegal = if self.is_interface() {
            !flags.contains(F::PUBLIC | F::STATIC | F::FINAL)
                || flags.intersects(F::PRIVATE | F::PROTECTED | F::VOLATILE | F::TRANSIENT)
                || self.major() >= 49 && flags.contains(F::ENUM)
        } else {
            has_mixed_visibility(bits) || flags.contains(F::FINAL | F::VOLATILE)
        };
        if is_illegal && self.verifies() {
            return Err(self
                .malformed(format!("Illegal field modifiers in class {}: 0x{flags:X}", self.shown_name()))
                .about_metadata());
        }
        Ok(flags)
    }

    pub(super) fn method_modifiers(&self, bits: u16, name: &[u8]) -> Result<MethodFlags> {
        use MethodFlags as F;
        let flags = F::from_bits_truncate(bits);
        let major = self.major();
        // `strictfp` means nothing from version 61 on.
        let strict = if major < 61 { F::STRICT } else { F::empty() };
        if name == b"<clinit>" && self.rules.checks > Checks::Structure {
            require!(self, major < 51 || flags.contains(F::STATIC), "Method <clinit> is not static in class file");
            return Ok(if major < 51 { F::STATIC } else { flags & (F::STATIC | strict) });
        }
        let is_abstract = flags.contains(F::ABSTRACT);
        let is_illegal = if self.is_interface() && major >= 52 {
            flags.contains(F::PUBLIC) == flags.contains(F::PRIVATE)
                || flags.intersects(F::NATIVE | F::PROTECTED | F::FINAL | F::SYNCHRONIZED)
                || is_abstract && flags.intersects(F::PRIVATE | F::STATIC | strict)
        } else if self.is_interface() {
            !flags.contains(F::PUBLIC | F::ABSTRACT)
                || flags.intersects(F::STATIC | F::FINAL | F::NATIVE)
                || major >= 49 && flags.intersects(F::PRIVATE | F::PROTECTED | F::SYNCHRONIZED | F::STRICT)
        } else if has_mixed_visibility(bits) {
            true
        } else if name == b"<init>" {
            flags.intersects(F::STATIC | F::FINAL | F::SYNCHRONIZED | F::NATIVE | F::ABSTRACT)
                || major >= 49 && flags.contains(F::BRIDGE)
        } else {
            is_abstract
                && (flags.intersects(F::FINAL | F::NATIVE | F::PRIVATE | F::STATIC)
                    || major >= 49 && flags.intersects(F::SYNCHRONIZED | strict))
        };
        if is_illegal && self.verifies() {
            let (method, class) = (text(name), self.shown_name());
            return Err(self
                .malformed(format!("Method {method} in class {class} has illegal modifiers: 0x{bits:X}"))
                .about_metadata());
        }
        Ok(flags)
    }
}
