//! One class file: the format checks, both verifiers, and `tenon dump`.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::LazyLock;

use tenon_archive::Jdk;
use tenon_classfile::annotation::Annotation;
use tenon_classfile::module::ModuleInfo;
use tenon_classfile::{Checks, ClassFile, Rules, Signature};
use tenon_dump::{Access, Finder, Format, Options, Search};
use tenon_verify::{Hierarchy, Verifier};

use crate::save;

const OBJECT: &[u8] = b"java/lang/Object";
const THROWABLE: &[u8] = b"java/lang/Throwable";

thread_local! {
    /// One verifier for all inputs, as in the product, so that what one class leaves behind meets the next.
    static VERIFIER: RefCell<Verifier> = RefCell::default();
}

/// An input's length picks the Java release, so that a mutation can reach the rules of each.
fn release(data: &[u8]) -> u16 {
    [17, 21, 25][data.len() % 3]
}

pub(crate) fn verify(data: &[u8]) {
    let release = release(data);
    let parse = |checks| ClassFile::parse(data.to_vec(), None, Rules { release, preview: true, checks });
    let Ok(file) = parse(Checks::Strict) else {
        black_box(parse(Checks::Trusted).map(|file| ModuleInfo::read(&file)).is_ok());
        black_box(parse(Checks::Structure).map(|file| ModuleInfo::read(&file)).is_ok());
        return;
    };
    assert!(parse(Checks::Structure).is_ok(), "each level of checks includes those before it");
    black_box((Annotation::visible(file.attributes()), file.record_components(), file.inner_classes().count()));

    let hierarchy = &mut Imagined(&file);
    let verdict = VERIFIER.with_borrow_mut(|verifier| verifier.verify(&file, release, hierarchy));
    let mut fresh = Verifier::default();
    assert_eq!(verdict, fresh.verify(&file, release, hierarchy), "a verdict does not depend on earlier classes");
    black_box(fresh.frames(&file, 0, release, hierarchy));
    for code in file.methods().iter().filter_map(|method| file.code(method)) {
        black_box((code.instructions().count(), code.line_at(0), code.local_variables().count()));
    }
}

pub(crate) fn dump(data: &[u8]) {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(Jdk::locate(None).unwrap(), Search::default()));
    let located = FINDER.find(save("Input.class", data).as_os_str()).unwrap().remove(0);
    let format = [Format::Listing, Format::Listing, Format::Hex, Format::Json][data.len() % 4];
    let (release, access) = (release(data), Access::Private);
    let options = Options { format, release, access, verbose: true, constants: true, ..Options::default() };
    let dump = tenon_dump::dump(&located, &options).unwrap();
    assert!(dump.fault.is_none_or(|fault| fault.offset <= data.len()));
    if format == Format::Json {
        serde_json::from_str::<serde::de::IgnoredAny>(&dump.text).unwrap();
    }
}

/// The classes around one file. All that is known of another class follows from its name.
struct Imagined<'a>(&'a ClassFile);

impl Hierarchy for Imagined<'_> {
    type Class = Vec<u8>;
    type Error = ();

    fn current(&self) -> Vec<u8> {
        self.0.name().to_vec()
    }

    fn load(&mut self, name: &[u8]) -> Result<Vec<u8>, ()> {
        assert!(!name.starts_with(b"["), "the verifier never asks for an array");
        if name.ends_with(b"?") { Err(()) } else { Ok(name.to_vec()) }
    }

    fn name<'a>(&self, class: &'a Vec<u8>) -> &'a [u8] {
        class
    }

    fn is_interface(&self, class: &Vec<u8>) -> bool {
        class != OBJECT && class.len().is_multiple_of(2)
    }

    fn super_class(&self, class: &Vec<u8>) -> Option<Vec<u8>> {
        let declared = self.0.super_name().filter(|parent| class == self.0.name() && parent != class);
        let is_thrown = class.ends_with(b"Exception") || class.ends_with(b"Error");
        match class.as_slice() {
            OBJECT => None,
            THROWABLE => Some(OBJECT.to_vec()),
            _ => Some(declared.unwrap_or(if is_thrown { THROWABLE } else { OBJECT }).to_vec()),
        }
    }

    fn is_subclass(&self, sub: &Vec<u8>, sup: &Vec<u8>) -> bool {
        sub == sup || self.super_class(sub).is_some_and(|parent| self.is_subclass(&parent, sup))
    }

    fn superclass_named(&self, name: &[u8]) -> Option<Vec<u8>> {
        Some(name.to_vec()).filter(|class| name != self.0.name() && self.is_subclass(&self.current(), class))
    }

    fn in_current_package(&self, class: &Vec<u8>) -> bool {
        !class.starts_with(b"java/")
    }

    fn find_member(&self, class: &Vec<u8>, _: bool, signature: Signature<'_>) -> Option<(Vec<u8>, u16)> {
        let is_protected = signature.name.starts_with(b"c");
        Some((class.clone(), if is_protected { 4 } else { 1 }))
    }
}
