//! The fields and methods that a class declares. They outlast its file.

use std::fmt;
use std::sync::Arc;

use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{ClassFile, FieldFlags, MethodFlags, PoolIndex, Signature, SignatureIndex, text};

use crate::Class;

#[derive(Clone, Copy)]
struct Declaration {
    name: u32,
    descriptor: u32,
    name_length: u16,
    descriptor_length: u16,
    flags: u16,
}

#[derive(Default)]
pub(crate) struct Table {
    declarations: Box<[Declaration]>,
    index: SignatureIndex,
    /// A bit for the digest of each member. Most look-ups find nothing, and this tells so without touching the index.
    filter: u64,
}

#[derive(Default)]
pub(crate) struct Members {
    /// The names and descriptors, each once.
    text: Box<[u8]>,
    pub(crate) fields: Table,
    pub(crate) methods: Table,
    /// The digest and position of each method that a subclass may not override.
    pub(crate) finals: Box<[(u32, u16)]>,
}

impl Members {
    pub(crate) fn of(file: &ClassFile) -> Self {
        let pool = file.pool();
        // Where each text will stand, plus one.
        let mut places = vec![0u32; pool.count()];
        let mut order = Vec::with_capacity(2 * (file.fields().len() + file.methods().len()));
        let mut size = 0;
        let mut declare = |flags: u16, name: PoolIndex, descriptor: PoolIndex| {
            let [(name, name_length), (descriptor, descriptor_length)] = [name, descriptor].map(|index| {
                let (text, place) = (pool.utf8(index), &mut places[usize::from(index)]);
                if *place == 0 {
                    *place = size + 1;
                    size += text.len() as u32;
                    order.push(text);
                }
                (*place - 1, text.len() as u16)
            });
            Declaration { name, descriptor, name_length, descriptor_length, flags }
        };
        let fields = file.fields().iter().map(|f| declare(f.flags.bits(), f.name, f.descriptor)).collect();
        let methods = file.methods().iter().map(|m| declare(m.flags.bits(), m.name, m.descriptor)).collect();
        let is_final = |&(_, position): &(u32, u16)| {
            file.methods()[usize::from(position)].flags & (MethodFlags::FINAL | MethodFlags::PRIVATE)
                == MethodFlags::FINAL
        };
        Self {
            text: order.concat().into(),
            fields: Table::new(fields, file.field_index()),
            methods: Table::new(methods, file.method_index()),
            finals: file.method_index().digests().filter(is_final).collect(),
        }
    }

    #[inline]
    pub(crate) fn signature(&self, table: &Table, position: u16) -> Signature<'_> {
        let declaration = table.declarations[usize::from(position)];
        let slice = |start: u32, length: u16| &self.text[start as usize..][..length.into()];
        Signature::new(
            slice(declaration.name, declaration.name_length),
            slice(declaration.descriptor, declaration.descriptor_length),
        )
    }

    #[inline]
    pub(crate) fn find(&self, table: &Table, signature: Signature<'_>, digest: u32) -> Option<u16> {
        if table.filter & Table::bit(digest) == 0 {
            return None;
        }
        table.index.candidates(digest).find(|&position| self.signature(table, position) == signature)
    }
}

impl Table {
    fn new(declarations: Box<[Declaration]>, index: &SignatureIndex) -> Self {
        let filter = index.digests().fold(0, |filter, (digest, _)| filter | Self::bit(digest));
        Self { declarations, index: index.clone(), filter }
    }

    #[inline]
    fn bit(digest: u32) -> u64 {
        1 << (digest % u64::BITS)
    }

    #[inline]
    pub(crate) fn flags(&self, position: u16) -> u16 {
        self.declarations[usize::from(position)].flags
    }
}

macro_rules! member {
    ($(#[$doc:meta])* $Member:ident, $Flags:ident, $table:ident, $at:ident, $declared:ident, $find:ident, $count:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub struct $Member {
            /// The class that declares it.
            pub class: Arc<Class>,
            /// Its position in that class's file.
            pub index: u16,
        }

        impl $Member {
            /// Its name and descriptor.
            #[inline]
            pub fn signature(&self) -> Signature<'_> {
                self.class.members().signature(&self.class.members().$table, self.index)
            }

            /// Its name.
            pub fn name(&self) -> &[u8] {
                self.signature().name
            }

            /// Its descriptor.
            pub fn descriptor(&self) -> &[u8] {
                self.signature().descriptor
            }

            /// Its flags.
            #[inline]
            pub fn flags(&self) -> $Flags {
                $Flags::from_bits_retain(self.class.members().$table.flags(self.index))
            }

            /// Whether it is static.
            #[inline]
            pub fn is_static(&self) -> bool {
                self.flags().contains($Flags::STATIC)
            }

            /// Whether it is private.
            #[inline]
            pub fn is_private(&self) -> bool {
                self.flags().contains($Flags::PRIVATE)
            }
        }

        impl fmt::Debug for $Member {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Class {
            #[doc = concat!("The number of ", stringify!($table), " that it declares.")]
            pub fn $count(&self) -> u16 {
                self.members().$table.declarations.len() as u16
            }

            #[doc = concat!("The ", stringify!($at), " at a position in its file.")]
            #[inline]
            pub fn $at(self: &Arc<Self>, index: u16) -> $Member {
                $Member { class: self.clone(), index }
            }

            #[doc = concat!("The ", stringify!($table), " that it declares, in its file's order.")]
            pub fn $table(self: &Arc<Self>) -> impl ExactSizeIterator<Item = $Member> + '_ {
                (0..self.$count()).map(|index| self.$at(index))
            }

            #[doc = concat!("The ", stringify!($at), " that it declares with this signature.")]
            pub fn $declared(self: &Arc<Self>, signature: Signature<'_>) -> Option<$Member> {
                self.$find(signature, signature.digest())
            }

            #[inline]
            pub(crate) fn $find(self: &Arc<Self>, signature: Signature<'_>, digest: u32) -> Option<$Member> {
                self.members().find(&self.members().$table, signature, digest).map(|index| self.$at(index))
            }
        }
    };
}

member! {
    /// A direct reference to a field.
    Field, FieldFlags, fields, field, declared_field, find_field, field_count
}

member! {
    /// A direct reference to a method.
    Method, MethodFlags, methods, method, declared_method, find_method, method_count
}

impl Method {
    /// Whether it is abstract.
    #[inline]
    pub fn is_abstract(&self) -> bool {
        self.flags().contains(MethodFlags::ABSTRACT)
    }

    /// Whether a call to it depends on the receiver's class, `final` aside.
    #[inline]
    pub fn is_virtual(&self) -> bool {
        !self.flags().intersects(MethodFlags::STATIC | MethodFlags::PRIVATE) && !self.name().starts_with(b"<")
    }

    /// Whether nothing can override it, so that a call needs no selection.
    pub fn is_final(&self) -> bool {
        !self.is_virtual()
            || self.flags().contains(MethodFlags::FINAL)
            || self.class.flags().contains(tenon_classfile::ClassFlags::FINAL)
    }

    /// Whether it takes any descriptor, as `MethodHandle.invoke` does (JVMS 2.9.3).
    pub fn is_signature_polymorphic(&self) -> bool {
        self.class.has_polymorphic_methods()
            && self.flags().contains(MethodFlags::NATIVE | MethodFlags::VARARGS)
            && self.descriptor().starts_with(b"([Ljava/lang/Object;)")
    }
}

impl Class {
    /// The name and descriptor of the method at a position in its file.
    #[inline]
    pub fn method_signature(&self, index: u16) -> Signature<'_> {
        self.members().signature(&self.members().methods, index)
    }

    /// The abstract methods that it declares.
    pub fn abstract_methods(self: &Arc<Self>) -> impl Iterator<Item = Method> + '_ {
        let is_abstract = |&index: &u16| self.members().methods.flags(index) & MethodFlags::ABSTRACT.bits() != 0;
        (0..self.method_count()).filter(is_abstract).map(|index| self.method(index))
    }

    pub(crate) fn has_polymorphic_methods(&self) -> bool {
        matches!(self.name(), b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle")
    }
}

/// A method as HotSpot's messages write it: `void a.B.run(int)`. `owner` may be empty.
pub(crate) fn describe_method(owner: &str, signature: Signature<'_>) -> String {
    let (descriptor, dot) = (MethodType(signature.descriptor), if owner.is_empty() { "" } else { "." });
    format!("{} {owner}{dot}{}({})", descriptor.source_result(), text(signature.name), descriptor.source_parameters())
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe_method(&self.class.binary_name(), self.signature()))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}.{}", FieldType(self.descriptor()).source_name(), self.class, text(self.name()))
    }
}
