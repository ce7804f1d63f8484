//! Checks the version, the class's own name and its supertypes (JVMS 4.1).

use smallvec::SmallVec;

use super::{Checks, Parser, Result};
use crate::{ClassFlags, FormatError, FormatErrorKind, Tag, Version, text};

const OBJECT: &[u8] = b"java/lang/Object";
const PREVIEW: u16 = 65535;

impl Parser<'_> {
    pub(super) fn magic_and_version(&mut self) -> Result {
        let (magic, minor, major) = (self.reader.u4()?, self.reader.u2()?, self.reader.u2()?);
        require!(self, magic == 0xCAFE_BABE, "Incompatible magic value {magic} in class file");
        self.index.version = Version { major, minor };
        match self.version_fault() {
            Some(message) => Err(self.error(FormatErrorKind::UnsupportedVersion, message)),
            None => Ok(()),
        }
    }

    fn version_fault(&self) -> Option<String> {
        let version = self.index.version;
        let newest = Version::major_of(self.rules.release);
        if self.rules.checks == Checks::Structure
            || (45..=newest).contains(&version.major) && (version.major < 56 || version.minor == 0)
        {
            return None;
        }
        let name = self.shown_name();
        Some(if version.major < 45 {
            format!("{name} (class file version {version}) was compiled with an invalid major version")
        } else if version.major > newest {
            format!(
                "{name} has been compiled by a more recent version of the Java Runtime (class file version {version}), \
                 this version of the Java Runtime only recognizes class file versions up to {newest}.0"
            )
        } else if version.minor != PREVIEW {
            format!("{name} (class file version {version}) was compiled with an invalid non-zero minor version")
        } else if version.major != newest {
            format!(
                "{name} (class file version {version}) was compiled with preview features that are unsupported. This \
                 version of the Java Runtime only recognizes preview features for class file version {newest}.{PREVIEW}"
            )
        } else if !self.rules.preview {
            format!(
                "Preview features are not enabled for {name} (class file version {version}). \
                 Try running with '--enable-preview'"
            )
        } else {
            return None;
        })
    }

    pub(super) fn this_class(&mut self, expected_name: Option<&[u8]>) -> Result {
        let bits = self.reader.u2()? & !(ClassFlags::PRIVATE | ClassFlags::PROTECTED | ClassFlags::STATIC).bits();
        self.index.flags = self.class_modifiers(bits)?.bits();
        if let Some(tag) = self.module_tag {
            require!(self, self.rules.checks == Checks::Structure, "Unknown constant tag {} in class file", tag as u8);
        }
        let index = self.reader.index()?;
        require!(self, self.is(index, Tag::Class), "Invalid this class index {index} in constant pool in class file");
        let name = self.utf8(self.pool().operands(index).0);
        require!(self, !self.verifies() || !name.starts_with(b"["), "Bad class name in class file");
        if let Some(expected) = expected_name.filter(|&expected| expected != name) {
            return Err(
                self.error(FormatErrorKind::WrongName, format!("{} (wrong name: {})", text(expected), text(name)))
            );
        }
        self.index.this_class = index;
        self.class_name = name;
        Ok(())
    }

    pub(super) fn supertypes(&mut self) -> Result {
        let index = self.reader.index()?;
        let needs_none = self.class_name == OBJECT || self.rules.checks == Checks::Structure;
        let is_valid = self.is(index, Tag::Class) || index.0 == 0 && needs_none;
        if !is_valid {
            let error = self.refuse(format_args!("Invalid superclass index {index} in class file"));
            return Err(if index.0 == 0 { error.about_metadata() } else { error });
        }
        let is_array = index.0 != 0 && self.pool().name(index).starts_with(b"[");
        require!(self, !self.verifies() || !is_array, "Bad superclass name in class file");
        self.index.super_class = index;

        for _ in 0..self.reader.u2()? {
            let index = self.reader.index()?;
            require!(
                self,
                self.is(index, Tag::Class),
                "Interface name has bad constant pool index {index} in class file"
            );
            require!(self, !self.pool().name(index).starts_with(b"["), "Bad interface name in class file");
            self.index.interfaces.push(index);
        }
        if self.verifies() && self.index.interfaces.len() > 1 {
            let mut names: SmallVec<[_; 16]> = self.index.interfaces.iter().map(|&i| self.pool().name(i)).collect();
            names.sort_unstable_by_key(|name| (name.len(), *name));
            if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(self.refuse(format_args!("Duplicate interface name \"{}\" in class file", text(pair[0]))));
            }
        }
        Ok(())
    }

    /// The rules on supertypes that HotSpot applies only once it has read the whole file.
    pub(super) fn supertypes_fit(&self) -> Result {
        if self.rules.checks == Checks::Structure {
            return Ok(());
        }
        let is_plain_object = self.class_name != OBJECT || self.index.interfaces.is_empty();
        require!(self, is_plain_object, "java.lang.Object cannot implement an interface in class file");
        let extends_object = self.index.super_class.optional().is_none_or(|index| self.pool().name(index) == OBJECT);
        require!(
            self,
            !self.is_interface() || extends_object,
            "Interfaces must have java.lang.Object as superclass in class file"
        );
        Ok(())
    }

    pub(super) fn is_interface(&self) -> bool {
        ClassFlags::from_bits_retain(self.index.flags).contains(ClassFlags::INTERFACE)
    }

    pub(super) fn error(&self, kind: FormatErrorKind, message: String) -> FormatError {
        FormatError::new(kind, message, self.reader.offset())
    }
}
