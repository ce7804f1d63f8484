//! Makes a class file that links from a signature file of `ct.sym`.

use tenon_classfile::{ClassFile, MethodFlags, Signature};

const OBJECT: &[u8] = b"java/lang/Object";
const UTF8: u8 = 1;
const CLASS: u8 = 7;

/// A field or a method: its flags and its signature.
type Member<'a> = (u16, Signature<'a>);

/// Writes the class that `symbols` describes, with no code and no attributes.
///
/// A signature file omits bridges and all members that are not API; they are taken from the JDK's `current` class.
/// Supertypes that have no signature file, as `is_known` tells, are dropped.
pub(super) fn complete(symbols: &ClassFile, current: Option<&ClassFile>, is_known: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let mut class = Writer::default();
    class.number(symbols.flags().bits());
    class.class(symbols.name());
    match symbols.super_name() {
        Some(parent) => class.class(if is_known(parent) { parent } else { OBJECT }),
        None => class.number(0),
    }
    let interfaces: Vec<_> = symbols.interface_names().filter(|name| is_known(name)).collect();
    class.number(interfaces.len() as u16);
    interfaces.into_iter().for_each(|name| class.class(name));
    for members_of in [fields, methods] {
        let mut members = members_of(symbols);
        let omitted = current.map(members_of).unwrap_or_default().into_iter().filter(|it| is_omitted(it, &members));
        members.extend(omitted.collect::<Vec<_>>());
        class.members(&members);
    }
    class.number(0);
    [&symbols.bytes()[..8], &(class.constants + 1).to_be_bytes(), &class.pool, &class.body].concat()
}

/// Whether a member of the JDK's class is one that the release may have had, though it is not among the `listed`.
fn is_omitted(&(flags, signature): &Member<'_>, listed: &[Member<'_>]) -> bool {
    // These bits are the same for fields.
    let flags = MethodFlags::from_bits_retain(flags);
    let is_api = flags.intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED);
    let is_bridge = || flags.contains(MethodFlags::SYNTHETIC) && listed.iter().any(|it| it.1.name == signature.name);
    (!is_api || is_bridge()) && !flags.contains(MethodFlags::ABSTRACT) && listed.iter().all(|it| it.1 != signature)
}

fn fields(file: &ClassFile) -> Vec<Member<'_>> {
    file.fields().iter().map(|field| (field.flags.bits(), file.field_signature(field))).collect()
}

fn methods(file: &ClassFile) -> Vec<Member<'_>> {
    file.methods().iter().map(|method| (method.flags.bits(), file.method_signature(method))).collect()
}

/// The constant pool, and what follows it.
#[derive(Default)]
struct Writer {
    constants: u16,
    pool: Vec<u8>,
    body: Vec<u8>,
}

impl Writer {
    fn number(&mut self, value: u16) {
        self.body.extend(value.to_be_bytes());
    }

    fn constant(&mut self, tag: u8, operand: u16, bytes: &[u8]) -> u16 {
        self.pool.extend([tag].iter().chain(&operand.to_be_bytes()).chain(bytes));
        self.constants += 1;
        self.constants
    }

    fn utf8(&mut self, text: &[u8]) -> u16 {
        self.constant(UTF8, text.len() as u16, text)
    }

    fn class(&mut self, name: &[u8]) {
        let name = self.utf8(name);
        let index = self.constant(CLASS, name, &[]);
        self.number(index);
    }

    fn members(&mut self, members: &[Member<'_>]) {
        self.number(members.len() as u16);
        for &(flags, signature) in members {
            let row = [flags, self.utf8(signature.name), self.utf8(signature.descriptor), 0];
            row.into_iter().for_each(|value| self.number(value));
        }
    }
}
