//! Tells a zip bomb from a jar, by the sizes that its central directory states.

use std::io;

use crate::error::malformed;

/// Real jars hold up to about ten times their size in classes.
const MAX_RATIO: u64 = 50;
/// What a file may hold beyond that.
pub(super) const ALLOWANCE: u64 = 64 << 20;

/// How the archives that may be opened within another are named.
const NESTED: [&[u8; 4]; 3] = [b".jar", b".war", b".zip"];

/// Adds up the entries that Tenon may read. Other resources are never inflated, so they may be of any size.
#[derive(Default)]
pub(super) struct Tally {
    inflated: u64,
    jars: u64,
}

impl Tally {
    pub(super) fn add(&mut self, name: &[u8], size: u64) {
        let is_jar = name.last_chunk::<4>().is_some_and(|end| NESTED.iter().any(|it| end.eq_ignore_ascii_case(*it)));
        let is_metadata = || name.first_chunk::<9>().is_some_and(|start| start.eq_ignore_ascii_case(b"META-INF/"));
        if name.ends_with(b".class") || is_jar || is_metadata() {
            self.inflated = self.inflated.saturating_add(size);
            self.jars += u64::from(is_jar);
        }
    }

    /// Refuses an archive that takes `stored` bytes of its file and inflates to too much. Otherwise gives the
    /// allowance of each jar in it: they share their parent's, so that nesting does not multiply it.
    pub(super) fn judge(&self, stored: u64, allowance: u64) -> io::Result<u64> {
        if self.inflated > stored.saturating_mul(MAX_RATIO).saturating_add(allowance) {
            return Err(malformed(format!(
                "too large: {stored} bytes would inflate to {}, over {MAX_RATIO} times as many; is it a zip bomb?",
                self.inflated
            )));
        }
        Ok(allowance / self.jars.max(1))
    }
}
