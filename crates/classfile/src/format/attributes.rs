//! Recognizes the predefined attributes (JVMS 4.7), and checks those that several kinds of structure can have.

use super::{Parser, Result};
use crate::{PoolIndex, Tag};

/// What an attribute belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Class,
    Field,
    Method,
    Code,
    RecordComponent,
}

macro_rules! predefined {
    ($($name:ident $since:literal)*) => {
        /// The attributes that the JVM looks at.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Name { Other, $($name,)* }

        impl Name {
            /// The attribute with this name in a file of this version (JVMS table 4.7-B).
            #[inline]
            fn of(text: &[u8], major: u16) -> Self {
                $(if text == stringify!($name).as_bytes() && major >= $since { return Self::$name; })*
                Self::Other
            }
        }
    };
}

predefined! {
    Code 1 LineNumberTable 1 LocalVariableTable 1 StackMapTable 50 Signature 49 LocalVariableTypeTable 49
    Exceptions 1 MethodParameters 1 ConstantValue 1 SourceFile 1 InnerClasses 1 EnclosingMethod 49
    Synthetic 1 Deprecated 1 SourceDebugExtension 1 BootstrapMethods 51 NestHost 55 NestMembers 55
    Record 60 PermittedSubclasses 61 AnnotationDefault 49
    RuntimeVisibleAnnotations 49 RuntimeInvisibleAnnotations 49
    RuntimeVisibleTypeAnnotations 49 RuntimeInvisibleTypeAnnotations 49
    RuntimeVisibleParameterAnnotations 49 RuntimeInvisibleParameterAnnotations 49
}

/// The attributes met so far in one table.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen(u32);

impl Seen {
    #[inline]
    pub(super) fn has(self, name: Name) -> bool {
        self.0 & 1 << name as u32 != 0
    }

    /// Records an attribute, and tells whether it is the first of its name.
    #[inline]
    pub(super) fn first(&mut self, name: Name) -> bool {
        let is_first = !self.has(name);
        self.0 |= 1 << name as u32;
        is_first
    }
}

impl Parser<'_> {
    /// Reads an attribute's name and length.
    #[inline(always)]
    pub(super) fn attribute_header(&mut self, owner: Owner) -> Result<(Name, usize)> {
        let (index, length) = (self.reader.index()?, self.reader.u4()?);
        let place = usize::from(index) % self.recent_attributes.len();
        let name = match self.recent_attributes[place] {
            Some((recent, name)) if recent == index => name,
            _ => {
                let name = self.attribute_name(owner, index)?;
                self.recent_attributes[place] = Some((index, name));
                name
            }
        };
        Ok((name, length as usize))
    }

    #[inline(never)]
    fn attribute_name(&self, owner: Owner, index: PoolIndex) -> Result<Name> {
        let what = match owner {
            Owner::Class => "Attribute name has bad constant pool index",
            Owner::Field => "Invalid field attribute index",
            Owner::Method => "Invalid method attribute name index",
            Owner::Code => "Invalid code attribute name index",
            Owner::RecordComponent => "Invalid Record attribute name index",
        };
        require!(self, self.is(index, Tag::Utf8), "{what} {index} in class file");
        Ok(Name::of(self.utf8(index), self.major()))
    }

    #[inline]
    pub(super) fn skip(&mut self, length: usize) -> Result {
        self.reader.take(length).map(drop)
    }

    /// Refuses a second attribute of a kind that a table may have once.
    #[inline]
    pub(super) fn once(&self, seen: &mut Seen, name: Name) -> Result {
        require!(self, seen.first(name), "Multiple {name:?} attributes in class file");
        Ok(())
    }

    /// Checks an attribute that is not particular to its owner, or skips one that the JVM ignores there.
    pub(super) fn shared_attribute(&mut self, owner: Owner, name: Name, length: usize, seen: &mut Seen) -> Result {
        use Name::*;
        let (noun, place) = match owner {
            Owner::Field => ("field", " for field"),
            Owner::Method => ("method", " for method"),
            Owner::RecordComponent => ("", " for Record component"),
            Owner::Class | Owner::Code => ("classfile", ""),
        };
        let is_single = match name {
            Synthetic | Deprecated if owner != Owner::RecordComponent => {
                require!(self, length == 0, "Invalid {name:?} {noun} attribute length {length} in class file");
                false
            }
            Signature | RuntimeVisibleAnnotations | RuntimeInvisibleAnnotations => true,
            RuntimeVisibleTypeAnnotations | RuntimeInvisibleTypeAnnotations => true,
            RuntimeVisibleParameterAnnotations | RuntimeInvisibleParameterAnnotations | AnnotationDefault => {
                owner == Owner::Method
            }
            _ => false,
        };
        require!(self, !is_single || seen.first(name), "Multiple {name:?} attributes{place} in class file");
        if name == Signature { self.signature(owner, length) } else { self.skip(length) }
    }

    fn signature(&mut self, owner: Owner, length: usize) -> Result {
        let (before, after) = match owner {
            Owner::Field => ("Wrong size", " for field's Signature attribute"),
            Owner::Method => ("Invalid Signature attribute length", ""),
            Owner::RecordComponent => ("Invalid Signature attribute length", " in Record component"),
            Owner::Class | Owner::Code => ("Wrong Signature attribute length", ""),
        };
        require!(self, length == 2, "{before} {length}{after} in class file");
        let index: PoolIndex = self.reader.index()?;
        if owner == Owner::Class {
            let is_text = self.is(index, Tag::Utf8);
            require!(self, is_text, "Invalid constant pool index {index} in Signature attribute in class file");
        }
        require!(
            self,
            self.is(index, Tag::Utf8),
            "Invalid Signature attribute at constant pool index {index} in class file"
        );
        Ok(())
    }
}
