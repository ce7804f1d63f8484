//! The names of access flags, and the modifiers that they stand for.

use bitflags::Flags;
use tenon_classfile::{ClassFlags, FieldFlags, MethodFlags};

/// What a set of flags belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Class,
    InnerClass,
    Field,
    Method,
}

impl Holder {
    fn name_of(self, bit: u16) -> Option<&'static str> {
        fn find<F: Flags<Bits = u16>>(bit: u16) -> Option<&'static str> {
            F::FLAGS.iter().find(|flag| flag.value().bits() == bit).map(|flag| flag.name())
        }
        let only_nested = ClassFlags::PRIVATE | ClassFlags::PROTECTED | ClassFlags::STATIC;
        match self {
            Self::Class => find::<ClassFlags>(bit & !only_nested.bits()),
            Self::InnerClass => find::<ClassFlags>(bit),
            Self::Field => find::<FieldFlags>(bit),
            Self::Method => find::<MethodFlags>(bit),
        }
    }

    /// `ACC_PUBLIC` and the like, then each bit that has no name.
    pub(crate) fn names(self, bits: u16) -> Vec<String> {
        let named = each(bits).filter_map(|bit| self.name_of(bit)).map(|name| ["ACC_", name].concat());
        let unnamed = each(bits).rev().filter(|&bit| self.name_of(bit).is_none()).map(|bit| format!("{bit:#x}"));
        named.chain(unnamed).collect()
    }

    /// The modifiers of the declaration, each followed by a space.
    pub(crate) fn modifiers(self, mut bits: u16) -> String {
        if matches!(self, Self::Class | Self::InnerClass) && bits & ClassFlags::INTERFACE.bits() != 0 {
            bits &= !ClassFlags::ABSTRACT.bits();
        }
        let mut words = String::new();
        for name in each(bits).filter_map(|bit| self.name_of(bit)) {
            match name {
                "SUPER" | "INTERFACE" | "SYNTHETIC" | "ANNOTATION" | "ENUM" | "MODULE" | "BRIDGE" | "VARARGS" => {}
                "STRICT" => words.push_str("strictfp "),
                _ => words.extend([name, " "]),
            }
        }
        words.make_ascii_lowercase();
        words
    }
}

fn each(bits: u16) -> impl DoubleEndedIterator<Item = u16> {
    (0..16).map(|shift| 1 << shift).filter(move |bit| bits & bit != 0)
}

/// The words of the bits that are set, joined.
pub(crate) fn words(bits: u16, table: &[(u16, &str)]) -> String {
    table.iter().filter(|(bit, _)| bits & bit != 0).map(|(_, word)| *word).collect()
}
