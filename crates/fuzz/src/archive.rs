//! Jars, JDK images, and the text formats.

use std::hint::black_box;
use std::path::Path;

use tenon_archive::{ClassPathBuilder, Image, Manifest, Source, parse_argument_file, parse_service_file};
use tenon_config::{Baseline, Config, Document, Origins};

use crate::save;

/// A zip archive, with its manifest, its signatures and the archives in it.
pub(crate) fn jar(data: &[u8]) {
    let builder = ClassPathBuilder::new(17).path(save("input.jar", data));
    let Ok(class_path) = builder.and_then(ClassPathBuilder::open) else { return };
    for slot in class_path.slots() {
        assert_eq!(class_path.find_class(class_path.class_name(slot)), Some(slot));
    }
    read_all(&class_path.sources()[0]);
}

fn read_all(source: &Source) {
    let mut bytes = Vec::new();
    black_box((source.unselected_versions().count(), source.seals(b"p"), source.under(b"p/").is_ok()));
    for (id, name) in source.entries() {
        assert_eq!(source.find(name), Some(id));
        black_box((source.modified(id), source.signing(id).is_ok()));
        if source.read(id, &mut bytes).is_ok() {
            assert_eq!(bytes.len() as u64, source.size(id));
        }
        if let (true, Ok(nested)) = (name.ends_with(b".jar"), source.nested(name)) {
            read_all(&nested);
        }
    }
}

/// A JDK's `lib/modules`, compressed or not.
pub(crate) fn image(data: &[u8]) {
    let Ok(image) = Image::open(save("modules", data)) else { return };
    black_box(image.module_of_package(b"java/lang"));
    for module in image.modules().take(8) {
        for name in image.entries(module) {
            black_box(image.read(module, &name).is_ok());
        }
    }
}

/// A manifest, a service file, an `@file`, `tenon.toml`, a baseline, and the origins of jars.
pub(crate) fn text(data: &[u8]) {
    for fault in [Manifest::parse(data).err(), parse_service_file(data).err()].into_iter().flatten() {
        assert!((1..=data.len() + 1).contains(&fault.line));
    }
    let Ok(text) = str::from_utf8(data) else { return };
    assert!(parse_argument_file(text).len() <= text.len());
    let document = Document::new(Path::new("tenon.toml"), text.into());
    black_box((Config::parse(&document).is_ok(), document.parse::<Baseline>(1).is_ok()));
    black_box(document.parse::<Origins>(1).is_ok());
}
