//! Writes class files, legal or not, from a line of text per method.
//!
//! Statements are separated by commas. Each is an instruction with its operands (`getfield A f I`, `goto end`,
//! `lookupswitch DEFAULT KEY LABEL...`), a label (`end:`), or one of these:
//! `.limit STACK LOCALS`, `.catch START END HANDLER [CLASS]`, `.frame LOCAL... | STACK...`, `.bytes N...` in the code,
//! `.table N...` for the bytes of the `StackMapTable`, and `.variable START LENGTH` for a `LocalVariableTable`.

use std::collections::HashMap;

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{Layout, Opcode};

#[derive(Clone)]
pub struct Class {
    pub name: String,
    version: u16,
    flags: u16,
    parent: String,
    interfaces: Vec<u8>,
    constants: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    attributes: Vec<Vec<u8>>,
}

fn u2(value: usize) -> [u8; 2] {
    (value as u16).to_be_bytes()
}

fn counted(items: &[Vec<u8>]) -> Vec<u8> {
    [&u2(items.len())[..], &items.concat()].concat()
}

impl Class {
    /// A public class that extends `Object`.
    pub fn new(name: &str, version: u16) -> Self {
        let (constants, fields, methods, attributes) = Default::default();
        let (name, parent) = (name.into(), "java/lang/Object".into());
        Self { name, version, flags: 0x21, parent, interfaces: Vec::new(), constants, fields, methods, attributes }
    }

    pub fn flags(self, flags: u16) -> Self {
        Self { flags, ..self }
    }

    /// An empty name is no superclass at all.
    pub fn extends(self, parent: &str) -> Self {
        Self { parent: parent.into(), ..self }
    }

    pub fn implements(mut self, interface: &str) -> Self {
        let index = self.class(interface);
        self.interfaces.extend(index);
        self
    }

    pub fn permits(mut self, subclass: &str) -> Self {
        let list = counted(&[self.class(subclass).into()]);
        let attribute = self.attribute("PermittedSubclasses", &list);
        self.attributes.push(attribute);
        self
    }

    pub fn field(mut self, flags: u16, name: &str, descriptor: &str) -> Self {
        let field = [flags.to_be_bytes(), self.utf8(name), self.utf8(descriptor), u2(0)].concat();
        self.fields.push(field);
        self
    }

    /// `signature` is the name and the descriptor, as in `f(I)V`. Empty code is no `Code` attribute.
    pub fn method(mut self, flags: u16, signature: &str, code: &str) -> Self {
        let (name, descriptor) = signature.split_at(signature.find('(').unwrap());
        let header = [flags.to_be_bytes(), self.utf8(name), self.utf8(descriptor)].concat();
        let mut labels = HashMap::new();
        // The first pass finds the labels.
        self.code(code, &mut labels);
        let body = self.code(code, &mut labels);
        let attributes = if code.is_empty() { Vec::new() } else { vec![self.attribute("Code", &body)] };
        self.methods.push([header, counted(&attributes)].concat());
        self
    }

    pub fn bytes(mut self) -> Vec<u8> {
        let (name, parent) = (self.name.clone(), self.parent.clone());
        let (this, parent) = (self.class(&name), if parent.is_empty() { u2(0) } else { self.class(&parent) });
        let header = [[0xca, 0xfe], [0xba, 0xbe], u2(0), self.version.to_be_bytes(), u2(self.constants.len() + 1)];
        let class = [self.flags.to_be_bytes(), this, parent, u2(self.interfaces.len() / 2)];
        let tables = [self.fields, self.methods, self.attributes].map(|table| counted(&table));
        [header.concat(), self.constants.concat(), class.concat(), self.interfaces, tables.concat()].concat()
    }

    fn constant(&mut self, tag: u8, parts: &[&[u8]]) -> [u8; 2] {
        let entry = [vec![tag], parts.concat()].concat();
        let position = self.constants.iter().position(|other| *other == entry).unwrap_or_else(|| {
            self.constants.push(entry);
            self.constants.len() - 1
        });
        u2(position + 1)
    }

    fn utf8(&mut self, text: &str) -> [u8; 2] {
        self.constant(1, &[&u2(text.len()), text.as_bytes()])
    }

    fn class(&mut self, name: &str) -> [u8; 2] {
        let name = self.utf8(name);
        self.constant(7, &[&name])
    }

    fn attribute(&mut self, name: &str, contents: &[u8]) -> Vec<u8> {
        [&self.utf8(name)[..], &(contents.len() as u32).to_be_bytes(), contents].concat()
    }

    /// A class, a member, or with a fourth word a method of an interface.
    fn reference(&mut self, opcode: Opcode, words: &[&str]) -> [u8; 2] {
        let class = self.class(words[0]);
        let &[_, name, descriptor, ref rest @ ..] = words else { return class };
        let names = [self.utf8(name), self.utf8(descriptor)].concat();
        let name_and_type = self.constant(12, &[&names]);
        let is_interface = opcode == Opcode::Invokeinterface || !rest.is_empty();
        self.constant(
            if descriptor.starts_with('(') { 10 + u8::from(is_interface) } else { 9 },
            &[&class, &name_and_type],
        )
    }

    fn code<'a>(&mut self, text: &'a str, labels: &mut HashMap<&'a str, i32>) -> Vec<u8> {
        let (mut code, mut handlers, mut frames, mut attributes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut limits, mut next_frame) = ([u2(6), u2(6)], 0);
        for statement in text.split(',') {
            let words: Vec<_> = statement.split_whitespace().collect();
            let value = |word: &str| word.parse().ok().or(labels.get(word).copied()).unwrap_or(0);
            let short = |word: &str| u2(value(word) as usize);
            let bytes = |words: &[&str]| words.iter().map(|word| value(word) as u8).collect::<Vec<_>>();
            match words[..] {
                [] => {}
                [label] if label.ends_with(':') => _ = labels.insert(label.trim_end_matches(':'), code.len() as i32),
                [".limit", stack, locals] => limits = [short(stack), short(locals)],
                [".bytes", ref rest @ ..] => code.extend(bytes(rest)),
                [".table", ref rest @ ..] => attributes.push(self.attribute("StackMapTable", &bytes(rest))),
                [".variable", start, length] => {
                    let table = [u2(1), short(start), short(length), self.utf8("v"), self.utf8("I"), u2(0)];
                    attributes.push(self.attribute("LocalVariableTable", &table.concat()));
                }
                [".catch", start, end, handler, ref class @ ..] => {
                    let class = class.first().map_or(u2(0), |class| self.class(class));
                    handlers.push([short(start), short(end), short(handler), class].concat());
                }
                [".frame", ref types @ ..] => {
                    let mut frame = [&[255], &u2(code.len().wrapping_sub(next_frame))[..]].concat();
                    for part in types.split(|word| *word == "|") {
                        frame.extend(counted(&part.iter().map(|word| self.item(word, short)).collect::<Vec<_>>()));
                    }
                    frames.push(frame);
                    next_frame = code.len() + 1;
                }
                [mnemonic, ref operands @ ..] => self.instruction(&mut code, mnemonic, operands, value),
            }
        }
        if !frames.is_empty() {
            attributes.push(self.attribute("StackMapTable", &counted(&frames)));
        }
        [limits.concat(), (code.len() as u32).to_be_bytes().into(), code, counted(&handlers), counted(&attributes)]
            .concat()
    }

    /// A frame's type: a primitive's letter, `top`, `null`, `this` while uninitialized, `@LABEL` or a class.
    fn item(&mut self, word: &str, position: impl Fn(&str) -> [u8; 2]) -> Vec<u8> {
        match ["top", "I", "F", "D", "J", "null", "this"].iter().position(|simple| *simple == word) {
            Some(tag) => vec![tag as u8],
            None if word.starts_with('@') => [&[8], &position(&word[1..])[..]].concat(),
            None => [&[7], &self.class(word)[..]].concat(),
        }
    }

    fn instruction(&mut self, code: &mut Vec<u8>, mnemonic: &str, operands: &[&str], value: impl Fn(&str) -> i32) {
        let opcode =
            (0..=255).filter_map(Opcode::from_byte).find(|opcode| opcode.mnemonic() == mnemonic).expect(mnemonic);
        let pc = code.len() as i32;
        code.push(opcode as u8);
        match opcode.layout() {
            Layout::Short => code.extend(u2(value(operands[0]) as usize)),
            Layout::Branch => code.extend(u2((value(operands[0]) - pc) as usize)),
            Layout::WideBranch => code.extend((value(operands[0]) - pc).to_be_bytes()),
            Layout::Pool => code.extend(self.reference(opcode, operands)),
            Layout::Dimensions => code.extend([&self.class(operands[0])[..], &[value(operands[1]) as u8]].concat()),
            Layout::Interface => {
                code.extend(self.reference(opcode, operands));
                code.extend([MethodType(operands[2].as_bytes()).parameter_slots() as u8 + 1, 0]);
            }
            Layout::LookupSwitch => {
                code.resize(code.len().next_multiple_of(4), 0);
                let cases = operands[1..].chunks(2).flat_map(|case| [value(case[0]), value(case[1]) - pc]);
                let header = [value(operands[0]) - pc, operands.len() as i32 / 2];
                code.extend(header.into_iter().chain(cases).flat_map(i32::to_be_bytes));
            }
            _ => code.extend(operands.iter().map(|word| value(word) as u8)),
        }
    }
}
