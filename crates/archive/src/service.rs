//! Files under `META-INF/services/`, as `java.util.ServiceLoader` reads them.

use foldhash::HashSet;
use tenon_classfile::{is_identifier_part, is_identifier_start};

use crate::manifest::SyntaxError;

/// The binary names (`a.b.C`) of the providers that a service file lists, in order, each once.
///
/// An error is where `ServiceLoader` throws `ServiceConfigurationError` and takes no provider from the file.
pub fn parse_service_file(bytes: &[u8]) -> Result<Vec<String>, SyntaxError> {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    let mut seen = HashSet::default();
    let mut providers = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let name = line.split('#').next().unwrap_or_default().trim_matches(|c| c <= ' ');
        let mut chars = name.chars();
        let Some(first) = chars.next() else { continue };
        let fault = |message: String| Err(SyntaxError::new(number, message, name.as_bytes()));
        if name.contains([' ', '\t']) {
            return fault("Illegal configuration-file syntax".to_owned());
        }
        if !is_identifier_start(first) || !chars.all(|c| c == '.' || is_identifier_part(c)) {
            return fault(format!("Illegal provider-class name: {name}"));
        }
        if seen.insert(name) {
            providers.push(name.to_owned());
        }
    }
    Ok(providers)
}
