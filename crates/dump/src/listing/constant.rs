//! Lists the constant pool, and spells out the entry that an index refers to.

use tenon_classfile::{Constant, PoolIndex, ReferenceKind, Tag};

use super::Listing;
use super::spelling::{escaped, name};
use crate::number;

/// How far entries refer to one another in a sound pool: handle, member, class, text.
const MAX_REFERRALS: u8 = 4;

impl Listing<'_> {
    pub(super) fn constant_pool(&mut self) {
        put_line!(self, "Constant pool:");
        let width = self.pool.count().to_string().len() + 1;
        self.indented(|this| {
            for index in this.pool.indexes() {
                if this.pool.tag(index) != Tag::Unusable {
                    this.page.number(width, "#", index.0);
                    this.page.word(" = ");
                    this.entry(index);
                    this.page.end_line();
                }
            }
        });
    }

    pub(super) fn entry(&mut self, index: PoolIndex) {
        let tag = self.pool.tag(index);
        let is_unknown = matches!(tag, Tag::Module | Tag::Package) && self.options.follows_class_file_api();
        self.page.padded(19, if is_unknown { "Unknown" } else { tag.name() });
        let (first, second) = self.pool.operands(index);
        let (before, between) = match tag {
            Tag::Utf8 | Tag::Integer | Tag::Float | Tag::Long | Tag::Double => return self.value(index),
            Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref => ("#", Some(".#")),
            Tag::NameAndType | Tag::Dynamic | Tag::InvokeDynamic => ("#", Some(":#")),
            Tag::MethodHandle => ("", Some(":#")),
            _ => ("#", None),
        };
        self.page.number(0, before, first.0);
        if let Some(between) = between {
            self.page.number(0, between, second.0);
        }
        self.page.comment();
        self.page.spaces(usize::from(tag == Tag::MethodType));
        self.value(index);
    }

    /// An entry's value.
    pub(super) fn value(&mut self, index: PoolIndex) {
        self.referral(index, 0);
    }

    fn referral(&mut self, index: PoolIndex, depth: u8) {
        let (pool, release, next) = (self.pool, self.options.release, depth + 1);
        match if depth > MAX_REFERRALS { Constant::Unusable } else { pool.get(index) } {
            Constant::Unusable => put!(self, "#{index}"),
            Constant::Utf8(bytes) => self.page.word(&escaped(bytes)),
            Constant::Integer(value) => self.page.number(0, "", value),
            Constant::Float(value) => put!(self, "{}f", number::float(value, release)),
            Constant::Long(value) => put!(self, "{value}l"),
            Constant::Double(value) => put!(self, "{}d", number::double(value, release)),
            Constant::Class { name: text } | Constant::Module { name: text } | Constant::Package { name: text } => {
                self.page.word(&name(pool.utf8(text)));
            }
            Constant::String { value: text } | Constant::MethodType { descriptor: text } => self.referral(text, next),
            Constant::Fieldref { class, name_and_type }
            | Constant::Methodref { class, name_and_type }
            | Constant::InterfaceMethodref { class, name_and_type } => {
                self.referral(class, next);
                self.page.word(".");
                self.referral(name_and_type, next);
            }
            Constant::NameAndType { name: text, descriptor } => {
                self.page.word(&name(pool.utf8(text)));
                self.page.word(":");
                self.referral(descriptor, next);
            }
            Constant::MethodHandle { kind, reference } => {
                put!(self, "REF_{} ", kind_name(kind));
                self.referral(reference, next);
            }
            Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                put!(self, "#{bootstrap}:");
                self.referral(name_and_type, next);
            }
        }
    }

    /// An entry's kind and value. A member of the listed class goes without its class.
    pub(super) fn kind_and_value(&mut self, index: PoolIndex) {
        let tag = self.pool.tag(index);
        if tag != Tag::Unusable {
            self.page.word(comment_name(tag));
            self.page.word(" ");
        }
        let (class, name_and_type) = self.pool.operands(index);
        let is_member = matches!(tag, Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref);
        self.value(if is_member && class == self.file.this_class() { name_and_type } else { index });
    }
}

/// A kind's name in comments.
fn comment_name(tag: Tag) -> &'static str {
    match tag {
        Tag::Integer => "int",
        Tag::Float => "float",
        Tag::Long => "long",
        Tag::Double => "double",
        Tag::Class => "class",
        Tag::Fieldref => "Field",
        Tag::Methodref => "Method",
        Tag::InterfaceMethodref => "InterfaceMethod",
        _ => tag.name(),
    }
}

/// The specification's name, which starts in lower case.
fn kind_name(kind: ReferenceKind) -> String {
    let mut name = format!("{kind:?}");
    name[..1].make_ascii_lowercase();
    name
}
