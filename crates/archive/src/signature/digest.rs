//! The digests in manifests and signature files, and which of them the JDK's default policy honours.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use sha2::Digest;

use crate::manifest::Attributes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Algorithm {
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    fn named(name: &str) -> Option<Self> {
        match name.to_ascii_uppercase().replace('-', "").as_str() {
            "SHA" | "SHA1" => Some(Self::Sha1),
            "SHA224" => Some(Self::Sha224),
            "SHA256" => Some(Self::Sha256),
            "SHA384" => Some(Self::Sha384),
            "SHA512" => Some(Self::Sha512),
            _ => None,
        }
    }

    pub(super) fn with_oid(oid: &[u64]) -> Option<Self> {
        match oid {
            [1, 3, 14, 3, 2, 26] => Some(Self::Sha1),
            [2, 16, 840, 1, 101, 3, 4, 2, 1] => Some(Self::Sha256),
            [2, 16, 840, 1, 101, 3, 4, 2, 2] => Some(Self::Sha384),
            [2, 16, 840, 1, 101, 3, 4, 2, 3] => Some(Self::Sha512),
            [2, 16, 840, 1, 101, 3, 4, 2, 4] => Some(Self::Sha224),
            _ => None,
        }
    }

    pub(super) fn hash(self, bytes: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha1 => sha1::Sha1::digest(bytes).to_vec(),
            Self::Sha224 => sha2::Sha224::digest(bytes).to_vec(),
            Self::Sha256 => sha2::Sha256::digest(bytes).to_vec(),
            Self::Sha384 => sha2::Sha384::digest(bytes).to_vec(),
            Self::Sha512 => sha2::Sha512::digest(bytes).to_vec(),
        }
    }
}

/// What `jdk.jar.disabledAlgorithms` allows a signer by default: never MD2 or MD5, and SHA-1 only with a time stamp
/// from before 2019.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub(super) allows_sha1: bool,
}

impl Policy {
    pub(super) fn allows(self, algorithm: Algorithm) -> bool {
        algorithm != Algorithm::Sha1 || self.allows_sha1
    }

    /// The allowed digests among the attributes whose names end in `suffix`. `None` if all that there are are barred.
    pub(super) fn digests<'a>(self, attributes: &'a Attributes, suffix: &str) -> Option<Vec<StatedDigest<'a>>> {
        let mut any = false;
        let allowed = attributes.iter().filter_map(|(key, value)| {
            let (name, end) = key.split_at_checked(key.len().checked_sub(suffix.len())?)?;
            end.eq_ignore_ascii_case(suffix).then(|| any = true)?;
            let algorithm = Algorithm::named(name).filter(|&it| self.allows(it))?;
            Some(StatedDigest { name, algorithm, value })
        });
        let allowed: Vec<_> = allowed.collect();
        (!any || !allowed.is_empty()).then_some(allowed)
    }
}

/// An attribute such as `SHA-256-Digest: base64`.
pub(super) struct StatedDigest<'a> {
    /// The algorithm as the file spells it, which is how the JDK's messages spell it.
    pub(super) name: &'a str,
    algorithm: Algorithm,
    value: &'a str,
}

impl StatedDigest<'_> {
    pub(super) fn matches(&self, bytes: &[u8]) -> bool {
        STANDARD_NO_PAD.encode(self.algorithm.hash(bytes)) == self.value.trim().trim_end_matches('=')
    }
}
