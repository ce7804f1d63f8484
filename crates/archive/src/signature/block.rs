//! What a signature block (`.RSA`, `.DSA` or `.EC`) says of its signer. It is a SignedData of RFC 5652.

use yasna::Tag;

use super::digest::{Algorithm, Policy};

const MESSAGE_DIGEST: &[u64] = &[1, 2, 840, 113549, 1, 9, 4];
const TIME_STAMP: &[u64] = &[1, 2, 840, 113549, 1, 9, 16, 2, 14];
/// The first year in which a time stamp no longer excuses SHA-1.
const SHA1_BARRED_FROM: &[u8] = b"2019";

/// The encoding of one ASN.1 value.
type Value = Vec<u8>;

pub(super) struct Block {
    /// The issuer and serial number of the signer's certificate.
    pub(super) signer: Value,
    pub(super) policy: Policy,
    algorithm: Algorithm,
    /// The digest of the signature file, if the block states it.
    stated_digest: Option<Vec<u8>>,
}

impl Block {
    /// `None` for a block that the JDK ignores: one that is malformed or uses a barred digest.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let signer_info = members(members(signed_data(bytes)?.last()?)?.first()?)?;
        let [_version, signer, algorithm, rest @ ..] = signer_info.as_slice() else { return None };
        let algorithm = Algorithm::with_oid(&oid(members(algorithm)?.first()?)?)?;
        let time = attribute(rest, 1, TIME_STAMP).and_then(|token| stamped_time(&token));
        let policy = Policy { allows_sha1: time.is_some_and(|time| time.as_slice() < SHA1_BARRED_FROM) };
        let stated_digest = attribute(rest, 0, MESSAGE_DIGEST).and_then(|value| octets(&value));
        policy.allows(algorithm).then(|| Self { signer: signer.clone(), policy, algorithm, stated_digest })
    }

    /// Whether the block states a digest that the signature file does not have.
    pub(super) fn contradicts(&self, signature_file: &[u8]) -> bool {
        self.stated_digest.as_ref().is_some_and(|stated| *stated != self.algorithm.hash(signature_file))
    }
}

/// The fields of the SignedData in a ContentInfo.
fn signed_data(content_info: &[u8]) -> Option<Vec<Value>> {
    members(&content(content_info)?)
}

/// The second half of a pair of a type and its wrapped content.
fn content(pair: &[u8]) -> Option<Value> {
    members(members(pair)?.get(1)?)?.into_iter().next()
}

/// The value of an attribute in the SignerInfo's field `[tag]`.
fn attribute(fields: &[Value], tag: u64, kind: &[u64]) -> Option<Value> {
    let has_tag = |value: &&Value| {
        yasna::parse_ber(value, |it| it.read_tagged_der()).is_ok_and(|it| it.tag() == Tag::context(tag))
    };
    let is_wanted = |attribute: &Value| members(attribute).and_then(|it| oid(it.first()?)).is_some_and(|it| it == kind);
    content(&members(fields.iter().find(has_tag)?)?.into_iter().find(is_wanted)?)
}

/// The time in a token of RFC 3161, as digits from the year down.
fn stamped_time(token: &[u8]) -> Option<Vec<u8>> {
    let info = members(&octets(&content(signed_data(token)?.get(2)?)?)?)?;
    Some(yasna::parse_ber(info.get(4)?, |it| it.read_tagged_der()).ok()?.value().to_vec())
}

/// The members of a constructed value, whatever its tag.
fn members(value: &[u8]) -> Option<Vec<Value>> {
    let read = |reader: yasna::BERReader| {
        let tag = reader.lookahead_tag()?;
        reader.read_tagged_implicit(tag, |it| it.collect_sequence_of(|member| member.read_der()))
    };
    yasna::parse_ber(value, read).ok()
}

fn oid(value: &[u8]) -> Option<Vec<u64>> {
    Some(yasna::parse_ber(value, |it| it.read_oid()).ok()?.components().clone())
}

fn octets(value: &[u8]) -> Option<Vec<u8>> {
    yasna::parse_ber(value, |it| it.read_bytes()).ok()
}
