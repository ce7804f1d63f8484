//! The verifier on its own: no panic on any input, bounded work, and the frames that it shows.
//!
//! Verdicts and messages are compared with HotSpot's in the `verification` tests of `tenon-jvm`.

mod support;

use fastrand::Rng;
use support::assembler::Class;
use support::random;
use tenon_classfile::{Checks, ClassFile, Rules, Signature};
use tenon_verify::{Hierarchy, Rejection, Verifier};

const RULES: Rules = Rules { release: 25, preview: false, checks: Checks::Strict };
const OBJECT: &[u8] = b"java/lang/Object";

/// Every class but `no/Such` exists and extends `Object`. Those whose names end in `able` are interfaces.
struct Flat(Vec<u8>);

impl Hierarchy for Flat {
    type Class = Vec<u8>;
    type Error = ();

    fn current(&self) -> Vec<u8> {
        self.0.clone()
    }

    fn load(&mut self, name: &[u8]) -> Result<Vec<u8>, ()> {
        assert!(!name.starts_with(b"["));
        if name == b"no/Such" { Err(()) } else { Ok(name.into()) }
    }

    fn name<'a>(&self, class: &'a Vec<u8>) -> &'a [u8] {
        class
    }

    fn is_interface(&self, class: &Vec<u8>) -> bool {
        class.ends_with(b"able")
    }

    fn super_class(&self, class: &Vec<u8>) -> Option<Vec<u8>> {
        (class != OBJECT).then(|| OBJECT.into())
    }

    fn is_subclass(&self, sub: &Vec<u8>, sup: &Vec<u8>) -> bool {
        sub == sup || sup == OBJECT
    }

    fn superclass_named(&self, name: &[u8]) -> Option<Vec<u8>> {
        (name == OBJECT).then(|| name.into())
    }

    fn in_current_package(&self, _: &Vec<u8>) -> bool {
        false
    }

    fn find_member(&self, class: &Vec<u8>, _: bool, signature: Signature<'_>) -> Option<(Vec<u8>, u16)> {
        (signature.name == b"clone").then(|| (class.clone(), 4))
    }
}

fn verify(verifier: &mut Verifier, file: &ClassFile, release: u16) -> Result<(), Rejection<()>> {
    verifier.verify(file, release, &mut Flat(file.name().into()))
}

fn method(version: u16, code: &str) -> ClassFile {
    ClassFile::parse(Class::new("A", version).method(9, "m()V", code).bytes(), None, RULES).unwrap()
}

#[test]
fn damaged_classes_cause_no_panic_and_leave_no_trace_in_the_verifier() {
    let (mut rng, mut used) = (Rng::with_seed(1), Verifier::default());
    let (mut accepted, mut rejected) = (0, 0);
    for _ in 0..4000 {
        let original = [random::class, random::dead_code][usize::from(rng.u8(..8) == 0)]("A", &mut rng).bytes();
        for _ in 0..25 {
            let mut bytes = original.clone();
            let start = if rng.bool() { 0 } else { bytes.len() * 2 / 3 };
            (0..rng.u8(..4)).for_each(|_| random::mutate(&mut bytes[start..], &mut rng));
            let Ok(file) = ClassFile::parse(bytes, None, RULES) else { continue };
            let release = if rng.bool() { 17 } else { 25 };
            let verdict = verify(&mut used, &file, release);
            assert_eq!(verdict, verify(&mut Verifier::default(), &file, release));
            *if verdict.is_ok() { &mut accepted } else { &mut rejected } += 1;
        }
    }
    assert!(accepted > 2000 && rejected > 2000, "{accepted} accepted, {rejected} rejected");
}

#[test]
fn a_class_cut_short_anywhere_is_truncated() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..50 {
        let bytes = random::class("A", &mut rng).bytes();
        for length in 0..bytes.len() {
            let error = ClassFile::parse(bytes[..length].to_vec(), None, RULES).unwrap_err();
            assert_eq!(error.message(), "Truncated class file");
        }
    }
}

#[test]
fn long_but_plain_methods_verify() {
    let backward: String = (1..10_000).map(|label| format!("l{label}:, goto l{},", label - 1)).collect();
    let covered = format!("a:, {} return, b:, .frame | java/lang/Throwable, athrow,", "nop,".repeat(60_000));
    let methods = [
        method(49, &format!("goto_w l9999, l0:, return, {backward}")),
        method(49, &format!(".limit 60000 0, {} return", "iconst_0,".repeat(60_000))),
        method(52, &format!(".limit 1 65535, {covered} {}", ".catch a b b,".repeat(20_000))),
    ];
    for file in methods {
        assert_eq!(verify(&mut Verifier::default(), &file, 25), Ok(()));
    }
}

#[test]
fn methods_built_to_be_slow_are_refused() {
    let last_local = |push, store| format!("{push}, wide, {store} 255 254,");
    let stores = (last_local("iconst_0", "istore") + &last_local("fconst_0", "fstore")).repeat(6000);
    let handlers = format!("return, b:, .frame | java/lang/Throwable, athrow, {}", ".catch a b b,".repeat(60_000));
    let methods = [
        method(49, &format!(".limit 1 65535, {stores} return")),
        method(49, &format!("a:, {} {handlers}", "nop,".repeat(60_000))),
        method(52, &format!(".limit 1 65535, a:, {stores} {handlers}")),
    ];
    for file in methods {
        let Err(Rejection::Invalid(error)) = verify(&mut Verifier::default(), &file, 25) else { panic!("accepted") };
        assert_eq!(error.message, "Class is too large or too complex for Tenon to verify in method 'void A.m()'");
    }
}

#[test]
fn both_verifiers_show_the_frame_before_each_instruction_up_to_a_fault() {
    for version in [49, 52] {
        let file = method(version, "lconst_0, lstore_0, new B, athrow, return");
        let outcome = Verifier::default().frames(&file, 0, 25, &mut Flat(b"A".into()));
        let lines =
            outcome.frames.iter().map(|(pc, it)| format!("{pc}: {} | {}", it.locals.join(" "), it.stack.join(" ")));
        let expected = ["0:  | ", "1:  | long long_2nd", "2: long long_2nd | ", "5: long long_2nd | uninitialized 2"];
        assert_eq!(lines.collect::<Vec<_>>(), expected);
        let Some(Rejection::Invalid(error)) = outcome.rejection else { panic!("accepted") };
        assert_eq!((error.pc, error.instruction.as_deref()), (Some(5), Some("athrow")));
    }
}

#[test]
fn a_failed_load_tells_where_the_class_was_needed() {
    for version in [49, 52] {
        let file = method(version, "getstatic B f LB;, putstatic B g Lno/Such;, return");
        assert_eq!(verify(&mut Verifier::default(), &file, 25), Err(Rejection::Load { error: (), method: 0, pc: 3 }));
    }
}
