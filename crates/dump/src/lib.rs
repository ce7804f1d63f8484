//! Shows a class file: as `javap` lists it, as JSON, or byte by byte.
//!
//! A [`Finder`] turns the user's words into [`Located`] files, and [`dump`] shows one. A broken file is shown as far
//! as it can be read.
#![forbid(unsafe_code)]

mod fault;
mod finder;
mod flags;
mod json;
mod labels;
mod listing;
mod located;
mod number;
mod options;
mod structure;
mod volume;

use tenon_classfile::{ClassFile, FormatError};

pub use fault::Fault;
pub use finder::{Error, Finder, Search};
pub use listing::{constant_text, entry_text, instruction_text};
pub use located::Located;
pub use options::{Access, Format, Options};

/// What was made of one class file.
pub struct Dump {
    /// The text in the chosen format. For JSON, one object.
    pub text: String,
    /// The first thing that is wrong with the file.
    pub fault: Option<Fault>,
}

/// Reads a file and shows it.
pub fn dump(located: &Located<'_>, options: &Options) -> Result<Dump, Error> {
    dump_bytes(located.read()?, located, options)
}

fn dump_bytes(bytes: Vec<u8>, located: &Located<'_>, options: &Options) -> Result<Dump, Error> {
    let (file, refusal) = ClassFile::salvage(bytes);
    if volume::is_excessive(&file) {
        return Err(Error::TooLarge(located.address()));
    }
    let locate = |error: Option<FormatError>| error.map(|error| fault::point_at(&file, &error));
    if options.format == Format::Listing {
        let (text, fault) = listing::write(&file, located, options, refusal.is_none());
        return Ok(Dump { text, fault: locate(refusal.or(fault)) });
    }
    let (tree, fault) = structure::class_file(&file);
    let fault = locate(refusal.or(fault));
    let text = match options.format {
        Format::Json => json::write(&file, located, &tree, fault.as_ref()),
        _ => labels::write(&file, located, &tree),
    };
    Ok(Dump { text, fault })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use tenon_archive::Jdk;

    use super::*;

    #[test]
    fn a_long_name_that_is_repeated_without_end_is_refused() {
        let finder = Finder::new(Jdk::locate(None).unwrap(), Search::default());
        let located = finder.find("java.lang.Object".as_ref()).unwrap().remove(0);
        let implementing = |count: u16| {
            let pool = [&b"\0\x03\x07\0\x02\x01\xff\xff"[..], &[b'n'; 0xffff]].concat();
            let interfaces = [count.to_be_bytes().to_vec(), [0, 1].repeat(count.into())].concat();
            let bytes = [&b"\xca\xfe\xba\xbe\0\0\0\x37"[..], &pool, b"\0\x01\0\x01\0\x01", &interfaces, &[0; 6]];
            dump_bytes(bytes.concat(), &located, &Options::default())
        };
        assert!(implementing(10).unwrap().fault.is_none());
        assert!(matches!(implementing(60_000), Err(Error::TooLarge(_))));
    }

    #[test]
    fn damaged_files_are_shown_in_every_format() {
        let finder = Finder::new(Jdk::locate(None).unwrap(), Search::default());
        let names = ["java.util.Map$Entry", "java.lang.Deprecated", "jrt:/java.logging/module-info.class"];
        let files = names.map(|name| finder.find(name.as_ref()).unwrap().remove(0));
        let damage = prop::collection::vec(any::<(Index, u8)>(), 1..6);
        proptest!(|(which: Index, damage in damage, cut in any::<Option<Index>>())| {
            let located = which.get(&files);
            let mut bytes = located.read().unwrap();
            damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
            for format in [Format::Listing, Format::Hex, Format::Json] {
                let options = Options { format, verbose: true, access: Access::Private, ..Options::default() };
                let dump = dump_bytes(bytes.clone(), located, &options).unwrap();
                prop_assert!(cut.is_none() || dump.fault.is_some());
                prop_assert!(dump.fault.is_none_or(|fault| fault.offset <= bytes.len()));
                prop_assert!(format != Format::Json || serde_json::from_str::<serde_json::Value>(&dump.text).is_ok());
            }
        });
    }
}
