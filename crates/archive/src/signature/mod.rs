//! Signed jars: whether `java.util.jar.JarVerifier` lets a class be loaded, and who signed it.
//!
//! The chain of digests is followed, from the signature block through the signature file and the manifest to the
//! entry. The block's public-key signature is not checked: this finds stale signatures, and is no defence against
//! forged ones.

mod block;
mod digest;

use foldhash::HashMap;

use self::block::Block;
use self::digest::Policy;
use crate::error::{Result, malformed};
use crate::listing::EntryId;
use crate::manifest::{Attributes, MANIFEST_NAME, Manifest};
use crate::source::Source;

/// Each signature costs a pass over the manifest.
const MAX_SIGNATURES: usize = 32;

/// The certificate that signed an entry. Equal values from different jars are the same certificate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signer(Vec<u8>);

/// What the JDK makes of an entry's signatures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signing {
    /// The entry loads, with these signers, sorted; none if it counts as unsigned. One loader's classes of one package
    /// must all have the same.
    Accepted(Vec<Signer>),
    /// This entry has changed since the jar was signed. The message of the `SecurityException`.
    EntryRefused(String),
    /// The manifest or a signature file has changed, so no entry loads. The message of the `SecurityException`.
    JarRefused(String),
}

/// The signatures of one jar.
#[derive(Default)]
pub(crate) struct Signatures {
    refusal: Option<String>,
    blocks: Vec<Block>,
    /// For each signed name, indexes into `blocks`.
    signed: HashMap<String, Vec<usize>>,
}

/// Why a signature signs nothing.
enum Flaw {
    /// The JDK goes on as if it were not there.
    Ignored,
    Refused(String),
}

impl Signatures {
    pub(crate) fn read(source: &Source) -> Result<Self> {
        let mut signatures = Self::default();
        let Some(manifest) = source.manifest().filter(|_| source.is_jar()) else { return Ok(signatures) };
        let files: Vec<_> = source.entries().filter_map(|(id, name)| Some((id, meta_file_name(name)?))).collect();
        let find = |wanted: &str| files.iter().find(|(_, name)| name == wanted).map(|&(id, _)| id);
        let read = |id: EntryId| {
            let mut bytes = Vec::new();
            source.read(id, &mut bytes).map(|()| bytes)
        };
        let blocks = files.iter().filter_map(|(id, name)| match name.rsplit_once('.')? {
            (stem, "RSA" | "DSA" | "EC") => Some((id, stem)),
            _ => None,
        });
        if blocks.clone().count() > MAX_SIGNATURES {
            return Err(source.error(b"META-INF", malformed(format!("more than {MAX_SIGNATURES} signatures"))));
        }
        for (block, stem) in blocks {
            let (Some(file), Some(manifest_id)) = (find(&format!("{stem}.SF")), find("META-INF/MANIFEST.MF")) else {
                continue;
            };
            // With two manifests, the JDK treats the jar as unsigned.
            if source.stored_names().filter(|name| name.eq_ignore_ascii_case(MANIFEST_NAME)).count() > 1 {
                break;
            }
            let Some(block) = Block::parse(&read(*block)?) else { continue };
            let manifest = SignedManifest { manifest, bytes: &read(manifest_id)?, policy: block.policy };
            match manifest.signed_names(&block, stem, &read(file)?) {
                Ok(names) => {
                    for name in names {
                        signatures.signed.entry(name).or_default().push(signatures.blocks.len());
                    }
                    signatures.blocks.push(block);
                }
                Err(Flaw::Ignored) => {}
                Err(Flaw::Refused(message)) => return Ok(Self { refusal: Some(message), ..Self::default() }),
            }
        }
        Ok(signatures)
    }

    /// Whether the JDK checks anything in this jar.
    pub(crate) fn any(&self) -> bool {
        self.refusal.is_some() || !self.signed.is_empty()
    }

    pub(crate) fn judge(&self, source: &Source, id: EntryId) -> Result<Signing> {
        if let Some(message) = &self.refusal {
            return Ok(Signing::JarRefused(message.clone()));
        }
        let unsigned = Ok(Signing::Accepted(Vec::new()));
        let Some(manifest) = source.manifest().filter(|_| self.any()) else { return unsigned };
        let package = String::from_utf8_lossy(source.name(id));
        let package = &package[..package.rfind('/').map_or(0, |slash| slash + 1)];
        if manifest.section(package).is_some() && self.signed.get(package).map_or(0, Vec::len) != self.blocks.len() {
            return Ok(Signing::EntryRefused(format!("Untrusted manifest entry: {package}")));
        }

        let name = String::from_utf8_lossy(source.real_name(id));
        let Some(blocks) = self.signed.get(&*name) else { return unsigned };
        let blocks = blocks.iter().map(|&index| &self.blocks[index]);
        let policy = Policy { allows_sha1: blocks.clone().all(|block| block.policy.allows_sha1) };
        let section = ["", "./", "/"].iter().find_map(|prefix| manifest.section(&format!("{prefix}{name}")));
        let Some(digests) = section.map_or(Some(Vec::new()), |it| policy.digests(it, "-Digest")) else {
            return unsigned;
        };
        if digests.is_empty() {
            return Ok(Signing::EntryRefused(format!("digest missing for {name}")));
        }
        let mut bytes = Vec::new();
        source.read(id, &mut bytes)?;
        if let Some(stale) = digests.iter().find(|digest| !digest.matches(&bytes)) {
            return Ok(Signing::EntryRefused(format!("{} digest error for {name}", stale.name)));
        }
        let mut signers: Vec<_> = blocks.map(|block| Signer(block.signer.clone())).collect();
        signers.sort();
        signers.dedup();
        Ok(Signing::Accepted(signers))
    }
}

/// The name in capitals of a file directly in `META-INF`.
fn meta_file_name(name: &[u8]) -> Option<String> {
    let (folder, file) = name.split_at_checked("META-INF/".len())?;
    (folder.eq_ignore_ascii_case(b"META-INF/") && !file.contains(&b'/'))
        .then(|| String::from_utf8_lossy(name).to_ascii_uppercase())
}

/// A manifest with the bytes that a signature file's digests are of.
struct SignedManifest<'a> {
    manifest: &'a Manifest,
    bytes: &'a [u8],
    policy: Policy,
}

impl SignedManifest<'_> {
    /// The entries whose manifest sections a signature file vouches for.
    fn signed_names(&self, block: &Block, stem: &str, file_bytes: &[u8]) -> Result<Vec<String>, Flaw> {
        let file = Manifest::parse(file_bytes).map_err(|_| Flaw::Ignored)?;
        if file.get("Signature-Version") != Some("1.0") {
            return Err(Flaw::Ignored);
        }
        if block.contradicts(file_bytes) {
            return Err(Flaw::Refused(format!("cannot verify signature block file {stem}")));
        }
        let digests = |suffix| self.policy.digests(file.main(), suffix).ok_or(Flaw::Ignored);
        let is_unchanged = digests("-Digest-Manifest")?.iter().any(|digest| digest.matches(self.bytes));
        if !is_unchanged {
            let main = self.text_of(self.manifest.main(), |span| span);
            if !digests("-Digest-Manifest-Main-Attributes")?.iter().all(|digest| digest.matches(&main)) {
                return Err(Flaw::Refused("Invalid signature file digest for Manifest main attributes".to_owned()));
            }
        }
        let mut names = Vec::new();
        for (name, stated) in in_hash_map_order(&file) {
            if is_unchanged || self.vouches_for(name, stated)? {
                names.push(name.trim_start_matches("./").trim_start_matches('/').to_owned());
            }
        }
        Ok(names)
    }

    fn vouches_for(&self, name: &str, stated: &Attributes) -> Result<bool, Flaw> {
        let missing = || Flaw::Refused(format!("no manifest section for signature file entry {name}"));
        let section = self.manifest.section(name).ok_or_else(missing)?;
        let digests = self.policy.digests(stated, "-Digest").ok_or(Flaw::Ignored)?;
        // Some old tools left the closing blank line out of the digest.
        let texts = [self.text_of(section, |span| span), self.text_of(section, without_blank_line)];
        match digests.iter().find(|digest| !texts.iter().any(|text| digest.matches(text))) {
            Some(stale) => Err(Flaw::Refused(format!("invalid {} signature file digest for {name}", stale.name))),
            None => Ok(!digests.is_empty()),
        }
    }

    fn text_of(&self, section: &Attributes, trim: fn(&[u8]) -> &[u8]) -> Vec<u8> {
        section.spans.iter().filter_map(|span| self.bytes.get(span.clone())).map(trim).collect::<Vec<_>>().concat()
    }
}

fn without_blank_line(section: &[u8]) -> &[u8] {
    let endings: [&[u8]; 3] = [b"\r\n", b"\n", b"\r"];
    let shorter = endings.iter().find_map(|ending| section.strip_suffix(*ending));
    shorter.filter(|rest| matches!(rest.last(), Some(b'\r' | b'\n'))).unwrap_or(section)
}

/// The sections as a `java.util.HashMap` lists them, which decides the one that the JDK blames if several are stale.
fn in_hash_map_order(file: &Manifest) -> Vec<(&str, &Attributes)> {
    let mut sections: Vec<_> = file.sections().collect();
    let buckets = (sections.len() * 4).div_ceil(3).next_power_of_two().max(16);
    sections.sort_by_cached_key(|(name, section)| {
        let hash = name.encode_utf16().fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        ((hash ^ hash >> 16) as usize % buckets, section.spans.first().map(|span| span.start))
    });
    sections
}
