//! Translates the JDK's own classes. Whether the result computes the right thing is tested by running Java programs.

use tenon_archive::Jdk;
use tenon_classfile::{ClassFile, Rules};
use tenon_translate::{Op, Translation};

fn class(jdk: &Jdk, entry: &[u8]) -> ClassFile {
    ClassFile::parse(jdk.image().read("java.base", entry).unwrap().unwrap().into_owned(), None, Rules::STRUCTURE)
        .unwrap()
}

#[test]
fn every_method_of_java_base_translates_to_far_fewer_instructions() {
    let jdk = Jdk::locate(None).unwrap();
    let (mut before, mut after) = (0, 0);
    for entry in jdk.image().entries("java.base").iter().filter(|entry| entry.ends_with(b".class")) {
        let file = class(&jdk, entry);
        for (method, code) in file.methods().iter().filter_map(|method| Some((method, file.code(method)?))) {
            let translation = Translation::of(&file, method, false).unwrap();
            let count = translation.instructions.len();
            assert!((0..count).all(|index| usize::from(translation.pc(index)) < code.bytes.len()));
            assert!(translation.handlers.iter().all(|row| (row.target as usize) < count));
            assert!(translation.handlers.is_sorted_by_key(|row| row.end));
            (before, after) = (before + code.instructions().count(), after + count);
        }
    }
    assert!(before > 500_000 && after * 4 < before * 3, "{before} bytecodes became {after} instructions");
}

#[test]
fn a_getter_is_two_instructions_with_exact_maps() {
    let file = class(&Jdk::locate(None).unwrap(), b"java/lang/Enum.class");
    let name = file.methods().iter().find(|method| file.method_signature(method).name == b"name").unwrap();
    let translation = Translation::of(&file, name, false).unwrap();
    assert_eq!(translation.instructions.iter().map(|each| each.op).collect::<Vec<_>>(), [Op::Link, Op::Return]);
    assert_eq!([0, 1].map(|index| translation.references(index).collect::<Vec<_>>()), [vec![0], vec![0, 2]]);
}
