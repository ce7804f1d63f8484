//! Seeded classes of one short method each, near enough to legal that either verifier gets some way into them.

use fastrand::Rng;
use tenon_classfile::{Layout, Opcode};

use super::assembler::Class;

const PARENT: &str = "java/util/AbstractList";
const CLASSES: &str = "java/lang/Object|java/lang/String|java/lang/Integer|java/lang/Long|java/lang/Number|\
    java/lang/Error|java/lang/Runnable|java/lang/Cloneable|java/util/AbstractList|java/util/ArrayList|java/util/List|\
    no/Such|SELF|[I|[B|[Z|[[I|[Ljava/lang/Object;|[Ljava/lang/Integer;|[[Ljava/lang/Long;|[Ljava/io/Serializable;";
const PRODUCERS: &str = "aload_0|aload_1|aload_1|aload_2|aload_2|aload_3|VALUE|VALUE|VALUE|aconst_null|iconst_0|iload_3|\
    lconst_0|lload_2|new java/lang/Object|new java/lang/Object,dup,invokespecial java/lang/Object <init> ()V";
const CONSUMERS: &str = "astore_1|astore_1|astore_2|astore_2|astore_3|istore_3|lstore_2|pop|ifnull LABEL|ifnull LABEL|\
    putstatic X f TYPE|invokestatic X m (TYPE)V|invokevirtual CLASS m ()V|invokespecial CLASS m ()V|\
    invokeinterface CLASS m ()V|invokespecial CLASS <init> ()V|invokespecial CLASS m ()V interface|monitorenter|\
    invokevirtual java/lang/Object clone ()Ljava/lang/Object;,pop|getfield java/util/AbstractList modCount I,pop|\
    iconst_0,putfield SELF own I|iconst_0,aaload,astore_2|dup,if_acmpeq LABEL|checkcast CLASS,astore_1|athrow|areturn|\
    goto LABEL|ANY|PRODUCER,ANY|PRODUCER,PRODUCER,ANY,ANY";

struct Writer<'a> {
    rng: &'a mut Rng,
    name: &'a str,
    blocks: usize,
}

impl Writer<'_> {
    fn pick<'t>(&mut self, options: &'t str) -> &'t str {
        self.rng.choice(options.split('|').collect::<Vec<_>>()).unwrap()
    }

    /// Replaces each word in capitals with a random text of that sort.
    fn expand(&mut self, template: &str) -> String {
        let words = ["PRODUCER", "VALUE", "TYPE", "CLASS", "SELF", "LABEL", "ANY"];
        let Some((word, (before, after))) = words.iter().find_map(|word| Some((*word, template.split_once(word)?)))
        else {
            return template.into();
        };
        let text = match word {
            "PRODUCER" => self.pick(PRODUCERS).into(),
            "VALUE" => "getstatic X f TYPE".into(),
            "TYPE" => Some(self.pick(CLASSES))
                .map(|it| if it.starts_with('[') { it.into() } else { format!("L{it};") })
                .unwrap(),
            "CLASS" => self.pick(CLASSES).into(),
            "SELF" => self.name.into(),
            "LABEL" => format!("b{}", self.rng.usize(..self.blocks)),
            _ => {
                let opcodes = (0..=255).filter_map(Opcode::from_byte).filter(|opcode| opcode.layout() == Layout::None);
                self.rng.choice(opcodes.collect::<Vec<_>>()).unwrap().mnemonic().into()
            }
        };
        self.expand(&format!("{before}{text}{after}"))
    }

    fn statement(&mut self, has_subroutines: bool) -> String {
        match self.rng.u8(..10) {
            0 | 1 if has_subroutines => self.pick("jsr s0|jsr s1").into(),
            0..6 => format!("{},astore_{}", self.pick("VALUE|VALUE|aload_1|aload_2"), self.rng.u8(1..3)),
            _ => format!("PRODUCER,{}", self.pick(CONSUMERS)),
        }
    }

    fn frame(&mut self, this: &str, stack: &str) -> String {
        let mut locals = [this, "java/lang/Object", "java/lang/Object"];
        if self.rng.u8(..3) == 0 {
            locals[self.rng.usize(..3)] = self.pick("CLASS|CLASS|CLASS|top|I|J|null|this|@b0");
        }
        format!(".frame {} | {stack}", locals.join(" "))
    }
}

/// A class with one method, so that it has at most one first fault.
pub fn class(name: &str, rng: &mut Rng) -> Class {
    let version = rng.choice([49, 49, 49, 50, 52, 52]).unwrap();
    let (is_constructor, has_subroutines) = (rng.u8(..4) == 0, version < 51 && rng.bool());
    let blocks = rng.usize(1..4);
    let mut writer = Writer { rng, name, blocks };
    let construction = writer.rng.usize(..blocks);
    let mut code = Vec::new();
    for block in 0..blocks {
        let this = if is_constructor && block <= construction { "this" } else { "SELF" };
        code.extend([format!("b{block}:"), writer.frame(this, ""), "nop".into()]);
        if is_constructor && block == construction {
            code.push(format!("aload_0,invokespecial {PARENT} <init> ()V"));
        }
        code.extend((0..writer.rng.usize(..3)).map(|_| writer.statement(has_subroutines)));
        code.push(
            writer.pick("nop|iconst_0,ifeq LABEL|iconst_0,ifeq LABEL|iconst_0,lookupswitch LABEL 1 LABEL").into(),
        );
    }
    code.extend([writer.frame("top", ""), "return,end:".into()]);
    if writer.rng.bool() {
        code.push(format!(".catch LABEL end end {}", writer.pick("||java/lang/Error|CLASS")));
        let this = writer.pick("top|top|this|SELF");
        code.push(writer.frame(this, "java/lang/Throwable"));
        code.push(writer.pick("athrow|return|pop,goto LABEL|astore_1,aload_2,areturn").into());
    }
    for number in (0..2).filter(|_| has_subroutines) {
        let statement = writer.statement(number == 0);
        let exit = writer.pick("ret N|ret N|ret N|ret 4|goto LABEL|iconst_0,ifeq LABEL,ret N");
        code.push(format!("s{number}:,astore N,{statement},{exit}").replace(" N", &format!(" {}", 4 + number)));
    }
    let signature = writer.expand(if is_constructor { "<init>(TYPETYPE)V" } else { "m(TYPETYPE)V" });
    let code: Vec<_> = code.iter().map(|part| writer.expand(part)).collect();
    Class::new(name, version).extends(PARENT).field(0, "own", "I").method(1, &signature, &code.join(","))
}

/// A class whose one method has anything at all after a `jsr` that is never reached, but whose subroutine returns.
pub fn dead_code(name: &str, rng: &mut Rng) -> Class {
    let mut writer = Writer { rng, name, blocks: 3 };
    let mut dead = || {
        let options = "nop|nop|PRODUCER|ANY|astore 4|jsr s0|goto again|ldc_w SELF|lconst_0,lconst_0,lconst_0";
        let statements = (0..writer.rng.usize(1..3))
            .map(|_| if writer.rng.u8(..3) == 0 { writer.pick(options).into() } else { writer.statement(false) });
        statements.collect::<Vec<_>>().join(",")
    };
    let (first, second, caught) = (dead(), dead(), dead());
    let way_in = writer.pick("jsr s1|jsr s1|return|return,.catch b1 end start");
    let code = format!(
        "jsr s0,b0:,nop,{way_in},start:,jsr s0,b1:,{first},b2:,{second},return,end:,.catch b1 end end,pop,{caught},\
        return,s0:,astore 4,again:,ret 4,s1:,astore 5,return"
    );
    Class::new(name, 49).extends(PARENT).field(0, "own", "I").method(1, "m()V", &writer.expand(&code))
}

/// Changes one byte: by a little, or to anything.
pub fn mutate(bytes: &mut [u8], rng: &mut Rng) {
    let byte = &mut bytes[rng.usize(..bytes.len())];
    *byte = if rng.bool() { byte.wrapping_add_signed(rng.i8(-2..=2)) } else { rng.u8(..) };
}
