//! The module that a plain jar becomes on the module path, as `ModuleFinder.of` specifies it.

use std::collections::BTreeSet;

use tenon_archive::Source;
use tenon_classfile::{dotted, encode, package_of, text};

use super::Descriptor;
use crate::Result;
use crate::resource::SERVICES;

const RESERVED: &str = "abstract assert boolean break byte case catch char class const continue default do double else \
    enum extends final finally float for goto if implements import instanceof int interface long native new package \
    private protected public return short static strictfp super switch synchronized this throw throws transient try \
    void volatile while true false null _";

/// The descriptor of an automatic module, or the reason that Java gives for having none.
pub(super) fn derive(jar: &Source) -> Result<std::result::Result<Descriptor, String>> {
    let (stem, version) = split_version(jar.label().strip_suffix(".jar").unwrap_or(jar.label()));
    let attribute = |name| jar.manifest().and_then(|manifest| manifest.get(name));
    let words = || stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = attribute("Automatic-Module-Name").map_or_else(|| words().collect::<Vec<_>>().join("."), String::from);
    if let Some(word) = name.split('.').find(|word| !is_identifier(word)) {
        return Ok(Err(format!("{name}: Invalid module name: '{word}' is not a Java identifier")));
    }
    let packages = match packages(jar, |file| file.ends_with(b".class")) {
        Ok(packages) => packages,
        Err(reason) => return Ok(Err(reason)),
    };
    let internal = |class: &str| encode(&class.replace('.', "/")).into_owned();
    let has = |class: &[u8]| packages.binary_search_by(|package| package[..].cmp(package_of(class))).is_ok();

    let (mut provides, mut bytes) = (Vec::new(), Vec::new());
    for (id, file) in jar.entries() {
        let service = file.strip_prefix(SERVICES.as_bytes()).map(text);
        let Some(service) = service.filter(|service| service.split('.').all(is_identifier)) else { continue };
        jar.read(id, &mut bytes)?;
        let lines = String::from_utf8_lossy(&bytes);
        let names = lines.split(['\n', '\r']).filter_map(|line| Some(line.split('#').next()?.trim()));
        let providers: Vec<_> = names.filter(|name| !name.is_empty()).map(internal).collect();
        if let Some(stranger) = providers.iter().find(|provider| !has(provider)) {
            return Ok(Err(format!("Provider class {} not in module", dotted(stranger))));
        }
        provides.push((internal(&service), providers));
    }
    Ok(Ok(Descriptor {
        name,
        version: version.map(String::from),
        is_open: true,
        is_automatic: true,
        provides,
        main_class: attribute("Main-Class").map(|class| class.replace('/', ".")).filter(|class| has(&internal(class))),
        packages: Some(packages),
        resolved_by_default: true,
        ..Descriptor::default()
    }))
}

/// The packages, sorted, of the files that count. Fails at a class outside any package.
pub(super) fn packages(source: &Source, counts: fn(&[u8]) -> bool) -> std::result::Result<Vec<Vec<u8>>, String> {
    let mut folders = BTreeSet::new();
    for (_, file) in source.entries().filter(|(_, file)| counts(file)) {
        if !file.contains(&b'/') && file.ends_with(b".class") && file != super::descriptor::MODULE_INFO {
            return Err(format!("{} found in top-level directory (unnamed package not allowed in module)", text(file)));
        }
        folders.insert(package_of(file));
    }
    Ok(folders.into_iter().filter(|folder| text(folder).split('/').all(is_identifier)).map(Vec::from).collect())
}

/// Parts a file's stem at the first hyphen that is followed by digits and then a dot or the end.
fn split_version(stem: &str) -> (&str, Option<&str>) {
    let is_version = |tail: &str| {
        let number = tail.split('.').next().unwrap_or_default();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let hyphen = stem.match_indices('-').map(|(at, _)| at).find(|at| is_version(&stem[at + 1..]));
    hyphen.map_or((stem, None), |at| (&stem[..at], Some(&stem[at + 1..])))
}

fn is_identifier(word: &str) -> bool {
    tenon_classfile::is_identifier(word) && !RESERVED.split(' ').any(|reserved| reserved == word)
}
