//! The fields and methods of a class file (JVMS 4.5, 4.6), and finding one by name and descriptor.

use std::hash::BuildHasher;

use crate::{FieldFlags, MethodFlags, PoolIndex};

/// A member's name and descriptor: what identifies it within a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature<'a> {
    /// The simple name.
    pub name: &'a [u8],
    /// The field or method descriptor.
    pub descriptor: &'a [u8],
}

impl<'a> Signature<'a> {
    /// `<clinit>()V`.
    pub const CLASS_INITIALIZER: Signature<'static> = Signature::new(b"<clinit>", b"()V");

    /// The signature with this name and descriptor.
    #[inline]
    pub const fn new(name: &'a [u8], descriptor: &'a [u8]) -> Self {
        Self { name, descriptor }
    }

    /// The hash that a [`SignatureIndex`] uses; the same for every class.
    #[inline]
    pub fn digest(self) -> u32 {
        let hasher = foldhash::fast::FixedState::default();
        ((hasher.hash_one(self.name).rotate_left(23) ^ hasher.hash_one(self.descriptor)) >> 32) as u32
    }

    /// Whether this names a constructor.
    #[inline]
    pub fn is_constructor(self) -> bool {
        self.name == b"<init>"
    }
}

/// The positions of a class's fields, or of its methods, ordered by the digest of their signatures.
#[derive(Clone, Debug, Default)]
pub struct SignatureIndex(Box<[u64]>);

impl SignatureIndex {
    pub(crate) fn new<'a>(signatures: impl Iterator<Item = Signature<'a>>) -> Self {
        let mut keys: Box<[u64]> =
            signatures.zip(0..).map(|(signature, position)| u64::from(signature.digest()) << 32 | position).collect();
        keys.sort_unstable();
        Self(keys)
    }

    /// The positions of the members whose signature has this digest.
    #[inline]
    pub fn candidates(&self, digest: u32) -> impl Iterator<Item = u16> + '_ {
        let first = self.0.partition_point(|key| ((key >> 32) as u32) < digest);
        self.0[first..].iter().take_while(move |&key| (key >> 32) as u32 == digest).map(|&key| key as u16)
    }

    /// Every member's digest and position.
    pub fn digests(&self) -> impl Iterator<Item = (u32, u16)> + '_ {
        self.0.iter().map(|&key| ((key >> 32) as u32, key as u16))
    }

    /// The first member whose signature an earlier one has.
    pub(crate) fn duplicate<'a>(&self, signature: impl Fn(u16) -> Signature<'a>) -> Option<Signature<'a>> {
        let collisions = self.0.chunk_by(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1);
        let repeats = collisions.flat_map(|run| {
            let mut members: Vec<_> = run.iter().map(|&key| (signature(key as u16), key as u16)).collect();
            members.sort_unstable();
            members.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1).min()
        });
        repeats.min().map(&signature)
    }
}

/// A `field_info`.
#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    /// The flags that the JVM recognizes.
    pub flags: FieldFlags,
    /// The name.
    pub name: PoolIndex,
    /// The descriptor.
    pub descriptor: PoolIndex,
    /// The `ConstantValue` of a static field.
    pub constant_value: Option<PoolIndex>,
    /// Where the structure starts in the file.
    pub offset: u32,
}

/// A `method_info`.
#[derive(Clone, Copy, Debug)]
pub struct MethodInfo {
    /// The flags that the JVM recognizes; for `<clinit>`, only those that it does not ignore.
    pub flags: MethodFlags,
    /// The name.
    pub name: PoolIndex,
    /// The descriptor.
    pub descriptor: PoolIndex,
    /// Where the structure starts in the file.
    pub offset: u32,
    /// Where the contents of `Code` start, or 0.
    pub(crate) code: u32,
    /// Where the `attribute_length` of `StackMapTable` stands, or 0.
    pub(crate) stack_map: u32,
    /// Where the contents of the first `LocalVariableTable` start, or 0.
    pub(crate) variables: u32,
    pub(crate) has_more_variables: bool,
}
