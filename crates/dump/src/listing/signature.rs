//! Descriptors and generic signatures (JVMS 4.3, 4.7.9.1) as Java source writes them. `None` means malformed.

use tenon_classfile::descriptor::primitive_name;

use super::OBJECT;

const MAX_NESTING: usize = 512;

pub(super) struct ClassSignature {
    /// The type parameters with their angle brackets, or nothing.
    pub(super) parameters: String,
    pub(super) superclass: String,
    pub(super) interfaces: Vec<String>,
}

pub(super) struct MethodSignature {
    /// The type parameters with their angle brackets, or nothing.
    pub(super) parameters: String,
    pub(super) arguments: String,
    pub(super) result: String,
    /// The types thrown, in internal form.
    pub(super) throws: Vec<String>,
}

/// With `verbose`, a bound of `Object` is spelled out.
pub(super) fn class(text: &str, verbose: bool) -> Option<ClassSignature> {
    let mut cursor = Cursor(text);
    let (parameters, superclass) = (cursor.type_parameters(verbose)?, cursor.source_type()?);
    let mut interfaces = Vec::new();
    while !cursor.0.is_empty() {
        interfaces.push(cursor.source_type()?);
    }
    Some(ClassSignature { parameters, superclass, interfaces })
}

pub(super) fn method(text: &str, verbose: bool) -> Option<MethodSignature> {
    let mut cursor = Cursor(text);
    let parameters = cursor.type_parameters(verbose)?;
    cursor.eat('(').then_some(())?;
    let mut arguments = String::new();
    cursor.types_until(')', &mut arguments, 0)?;
    let (result, mut throws) = (cursor.source_type()?, Vec::new());
    while cursor.eat('^') {
        let mut thrown = String::new();
        cursor.java_type(&mut thrown, 0)?;
        throws.push(thrown);
    }
    Some(MethodSignature { parameters, arguments: arguments.replace('/', "."), result, throws })
}

pub(super) fn field(text: &str) -> Option<String> {
    Cursor(text).source_type()
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn eat(&mut self, character: char) -> bool {
        self.0.strip_prefix(character).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, ends: &[u8]) -> Option<&'a str> {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().position(|byte| ends.contains(&byte))?);
        Some(taken)
    }

    fn source_type(&mut self) -> Option<String> {
        let mut out = String::new();
        self.java_type(&mut out, 0).map(|()| out.replace('/', "."))
    }

    fn types_until(&mut self, end: char, out: &mut String, depth: usize) -> Option<()> {
        let mut separator = "";
        while !self.eat(end) {
            out.push_str(std::mem::replace(&mut separator, ", "));
            self.java_type(out, depth + 1)?;
        }
        Some(())
    }

    fn java_type(&mut self, out: &mut String, depth: usize) -> Option<()> {
        let letter = self.0.bytes().next().filter(|letter| letter.is_ascii() && depth < MAX_NESTING)?;
        self.0 = &self.0[1..];
        match letter {
            b'V' => out.push_str("void"),
            b'*' => out.push('?'),
            b'+' | b'-' => {
                out.push_str(if letter == b'+' { "? extends " } else { "? super " });
                self.java_type(out, depth + 1)?;
            }
            b'[' => self.java_type(out, depth + 1).map(|()| out.push_str("[]"))?,
            b'T' | b'L' => loop {
                out.push_str(self.until(b"<;")?);
                if self.eat(';') {
                    break;
                }
                self.eat('<');
                out.push('<');
                self.types_until('>', out, depth)?;
                out.push('>');
            },
            _ => out.push_str(primitive_name(letter)?),
        }
        Some(())
    }

    fn type_parameters(&mut self, verbose: bool) -> Option<String> {
        if !self.eat('<') {
            return Some(String::new());
        }
        let mut parameters = Vec::new();
        while !self.eat('>') {
            let (mut parameter, mut separator) = (self.until(b":")?.to_owned(), " extends ");
            while self.eat(':') {
                if self.0.starts_with(':') {
                    continue;
                }
                let bound = self.source_type()?;
                if verbose || bound != OBJECT {
                    parameter.extend([std::mem::replace(&mut separator, " & "), &bound]);
                }
            }
            parameters.push(parameter);
        }
        Some(format!("<{}>", parameters.join(", ")))
    }
}
