//! Small classes for each rule of the first three stages of verification.
//!
//! Each stands beside a part of the verdict that HotSpot must give, and Tenon must give HotSpot's whole verdict.

use crate::referee::judge;
use crate::support::assembler::Class;

const FORMAT: &str = "java.lang.ClassFormatError: ";
const VERIFY: &str = "java.lang.VerifyError: ";
const CHANGE: &str = "java.lang.IncompatibleClassChangeError: ";
const OK: &str = "ok";
const SUPER: &str = "aload_0, invokespecial java/lang/Object <init> ()V";

#[derive(Default)]
struct Cases(Vec<(String, Vec<u8>, [&'static str; 2])>);

impl Cases {
    fn edited(&mut self, class: Class, edit: impl FnOnce(&mut Vec<u8>), error: &'static str, words: &'static str) {
        let (name, mut bytes) = (class.name.clone(), class.bytes());
        edit(&mut bytes);
        self.0.push((name, bytes, [error, words]));
    }

    fn class(&mut self, class: Class, error: &'static str, words: &'static str) {
        self.edited(class, |_| {}, error, words);
    }

    fn method(&mut self, version: u16, signature: &str, code: &str, error: &'static str, words: &'static str) {
        let class = Class::new(&format!("Case{}", self.0.len()), version);
        self.class(class.method(if signature.starts_with("<init>") { 1 } else { 9 }, signature, code), error, words);
    }

    /// A fault that type checking and type inference each have their words for.
    fn fault(&mut self, signature: &str, code: &str, checking: &'static str, inference: &'static str) {
        self.method(52, signature, code, VERIFY, checking);
        self.method(49, signature, code, VERIFY, inference);
    }

    fn compare(self, stage: u64) {
        let verdicts = judge(self.0.iter().map(|(name, bytes, _)| (name.clone(), bytes.clone())));
        for (name, _, [error, words]) in &self.0 {
            let verdict = &verdicts[name];
            assert!(
                verdict.hotspot.starts_with(error) && verdict.hotspot.contains(words),
                "{name}, {words}: {verdict:?}"
            );
            assert_eq!(verdict.tenon, verdict.hotspot, "{name}");
            let has_stage = [FORMAT, VERIFY, CHANGE].contains(error);
            assert!(!has_stage || verdict.stage == Some(stage), "{name}: {verdict:?}");
        }
    }
}

fn class(name: &str) -> Class {
    Class::new(name, 61)
}

#[test]
fn verify_1_format() {
    let mut cases = Cases::default();
    cases.class(class("Plain"), OK, "");
    cases.edited(class("Magic"), |bytes| bytes[0] = 0, FORMAT, "Incompatible magic value");
    cases.edited(class("Short"), |bytes| _ = bytes.pop(), FORMAT, "Truncated class file");
    cases.edited(class("Long"), |bytes| bytes.push(0), FORMAT, "Extra bytes");
    cases.edited(class("Tag"), |bytes| bytes[10] = 2, FORMAT, "Unknown constant tag 2");
    cases.edited(class("Text"), |bytes| bytes[13] = 0, FORMAT, "Illegal UTF8 string");
    cases.edited(class("Index"), |bytes| bytes[20] = 99, FORMAT, "Invalid constant pool index 99");
    cases.edited(class("Named"), |bytes| bytes[13] = b'T', "java.lang.NoClassDefFoundError", "wrong name");
    cases.class(class("Name").field(0, "a.b", "I"), FORMAT, "Illegal field name");
    cases.class(class("Descriptor").field(0, "f", "Q"), FORMAT, "illegal signature");
    cases.class(class("Bodiless").method(9, "m()V", ""), FORMAT, "Absent Code attribute");
    cases.class(Class::new("New", 200), "java.lang.UnsupportedClassVersionError", "more recent version");
    cases.edited(class("Minor"), |bytes| bytes[5] = 3, "java.lang.UnsupportedClassVersionError", "minor version");
    cases.class(Class::new("OldName", 47).field(0, "a-b", "I"), FORMAT, "Illegal field name");
    cases.class(Class::new("NewName", 49).field(0, "a-b", "I"), OK, "");
    cases.method(48, "m()V", "return, .variable 0 1, .variable 0 1", OK, "");
    cases.method(49, "m()V", "return, .variable 0 1, .variable 0 1", FORMAT, "Duplicated LocalVariableTable");
    cases.method(52, "m(J)V", "return, .limit 0 1", FORMAT, "Arguments can't fit");
    let both = class("InterfaceFirst").implements("no/Such");
    cases.edited(both, |bytes| _ = bytes.pop(), "java.lang.NoClassDefFoundError", "no/Such");
    cases.compare(1);
}

#[test]
fn verify_2_metadata() {
    let mut cases = Cases::default();
    cases.class(class("Orphan").extends(""), FORMAT, "Invalid superclass index 0");
    cases.class(class("Final").extends("java/lang/String"), CHANGE, "final class");
    cases.class(class("Sealed").permits("Permitted"), OK, "");
    cases.class(class("Permitted").extends("Sealed"), OK, "");
    cases.class(class("Unpermitted").extends("Sealed"), CHANGE, "Sealed");
    cases.class(class("Overrides").method(1, "notify()V", "return"), CHANGE, "overrides final method");
    cases.class(class("Redeclares").flags(0x601).method(0x401, "notify()V", ""), CHANGE, "overrides final method");
    cases.class(class("ExtendsInterface").extends("java/lang/Runnable"), CHANGE, "as super class");
    cases.class(class("ImplementsClass").implements("java/lang/Number"), CHANGE, "not an interface");
    cases.class(class("Circle").extends("Circle"), "java.lang.ClassCircularityError", "Circle");
    cases.class(class("Fields").field(0, "f", "La/B;").field(1, "f", "La/B;"), FORMAT, "Duplicate field");
    cases.class(class("Methods").method(0x101, "m()V", "").method(0x100, "m()V", ""), FORMAT, "Duplicate method");
    cases.class(class("AbstractFinal").flags(0x431), FORMAT, "Illegal class modifiers");
    for (name, flag) in [("FinalMethod", 0x10), ("StaticMethod", 0x8), ("PrivateMethod", 0x2)] {
        cases.class(class(name).method(0x400 | flag, "m()V", ""), FORMAT, "illegal modifiers");
    }
    cases.compare(2);
}

#[test]
fn verify_3_bytecode() {
    let mut cases = Cases::default();
    cases.fault("m()V", "goto 1", "frame at branch target 1", "Illegal target of jump");
    cases.fault("m()V", "nop", "falls through code end", "Falling off the end");
    cases.fault("m()V", ".bytes 250", "Bad instruction", "Illegal instruction found");
    cases.fault("m()V", ".bytes 17 0", "Bad instruction", "stops in the middle");
    cases.fault("m()V", "fconst_0, ineg, return", "Bad type on operand stack", "Expecting to find integer");
    cases.fault("m()V", "lconst_0, pop, return", "category1 type", "Attempt to split long");
    cases.fault("m([J)V", "aload_0, iconst_0, iaload, return", "in iaload", "array of ints");
    cases.fault("m([I)V", "aload_0, invokestatic A m ([J)V, return", "'[J'", "Incompatible argument");
    cases.fault("m(F)V", "iload_0, return", "Bad local variable type", "Register 0 contains wrong type");
    cases.fault("m(J)V", "iconst_0, istore_1, lload_0, return", "Bad local variable type", "Register pair 0/1");
    cases.fault("m()F", "iconst_0, ireturn", "Bad return type", "Wrong return type");
    cases.fault("m()V", "iconst_0, ireturn", "does not expect a return value", "Wrong return type");
    cases.fault("m()V", "pop, return", "stack underflow", "empty stack");
    cases.fault("m()V", ".limit 1 0, lconst_0, return", "stack overflow", "Stack size too large");
    cases.fault("m()V", "iconst_0, istore 6, return", "Local variable table overflow", "Illegal local variable");
    cases.fault("m()V", "iconst_0, newarray 3, return", "Illegal newarray", "Bad type passed to newarray");
    cases.fault("m()V", "iconst_0, multianewarray [I 2, return", "Illegal dimension", "Illegal dimension");
    cases.fault("m()V", "iconst_0, lookupswitch a 2 a 1 a, a:, .frame |, return", "Bad lookupswitch", "Unsorted");
    cases.fault("m()V", "new java/lang/Error, athrow", "uninitialized 0", "Expecting to find object");
    cases.fault("m()V", "new A, invokespecial B <init> ()V, return", "wrong <init> method", "wrong initialization");
    cases.fault("<init>()V", "return", "must call super()", "must call super()");
    let clone = "aload_0, invokevirtual java/lang/Object clone ()Ljava/lang/Object;, return";
    cases.fault("m(Ljava/lang/String;)V", clone, "Bad access to protected data", "Bad access to protected data");
    let catches = "a:, return, b:, .frame | java/lang/String, return, .catch a b b java/lang/String";
    cases.fault("m()V", catches, "not a subclass of Throwable", "not a subclass of Throwable");
    for version in [49, 52] {
        cases.method(version, "m([I)V", clone, OK, "");
        cases.method(version, "<init>()V", &format!("{SUPER}, return"), OK, "");
        cases.method(version, "m(Lno/Such;)Ljava/lang/Runnable;", "aload_0, areturn", OK, "");
        cases.method(version, "m(Lno/Such;)Ljava/lang/Number;", "aload_0, areturn", "java.lang.NoClassDef", "no/Such");
        cases.method(version, "m()V", "sipush 0, return, .catch 1 3 3", FORMAT, "Illegal exception table");
    }
    cases.compare(3);
}

#[test]
fn verify_3_bytecode_by_stack_map_or_by_inference() {
    let mut cases = Cases::default();
    let (frameless, subroutine) = ("goto a, a:, return", "jsr a, return, a:, astore_0, ret 0");
    for code in [frameless, subroutine] {
        cases.method(49, "m()V", code, OK, "");
        cases.method(50, "m()V", code, OK, "");
        cases.method(51, "m()V", code, VERIFY, "");
    }
    cases.method(50, "m()V", "return, .table 0 1", FORMAT, "StackMapTable format error");
    cases.method(50, "m()V", "return, .table 0 1 248 0 0", OK, "");
    cases.method(51, "m()V", "return, .table 0 1 248 0 0", FORMAT, "bad type array size");
    cases.method(51, "m()V", "return, .table 0 1 9", VERIFY, "bad offset");
    cases.method(51, "m()V", "sipush 0, return, .variable 1 1", FORMAT, "Illegal local variable table");
    cases.method(52, "m(I)V", "goto a, a:, .frame F |, return", VERIFY, "Inconsistent stackmap frames");
    cases.method(52, "m(JI)V", "nop, nop, nop, nop, pop, .table 0 4 250 0 0 252 0 0 0 0 251 0 0", VERIFY, "chop_frame");
    cases.method(49, "m()V", "jsr a, a:, astore_0, jsr a, return", VERIFY, "Recursive call to jsr");
    cases.method(49, "m()V", "jsr a, ret 0, a:, astore_0, ret 0", VERIFY, "single jsr");
    cases.method(49, "m(I)V", "iload_0, ifeq a, iconst_0, a:, return", VERIFY, "Inconsistent stack height");
    // A subroutine leaves each caller the locals that it did not use.
    let callers = "iconst_0, istore_1, jsr a, iload_1, pop, fconst_0, fstore_1, jsr a, fload_1, return";
    cases.method(49, "m()V", &format!("{callers}, a:, astore_0, ret 0"), OK, "");
    cases.method(49, "m()V", &format!("{callers}, a:, astore_1, ret 1"), VERIFY, "return address");
    cases.compare(3);
}

#[test]
fn a_concrete_class_that_lacks_an_abstract_method_verifies() {
    let mut cases = Cases::default();
    cases.class(class("Incomplete").extends("java/lang/Number").implements("java/lang/Runnable"), OK, "");
    cases.compare(3);
}

#[test]
fn sipush_into_a_byte_local_verifies() {
    let mut cases = Cases::default();
    for version in [49, 52] {
        cases.method(version, "m(B)B", "sipush 1000, istore_0, iload_0, ireturn", OK, "");
    }
    cases.compare(3);
}
