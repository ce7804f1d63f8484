//! The listing that `javap` prints.

/// Adds formatted text to a listing.
macro_rules! put {
    ($listing:expr, $($format:tt)+) => {{
        let _infallible = std::fmt::Write::write_fmt(&mut $listing.page, format_args!($($format)+));
    }};
}

/// Adds formatted text to a listing, and ends the line.
macro_rules! put_line {
    ($listing:expr, $($format:tt)+) => {{
        put!($listing, $($format)+);
        $listing.page.end_line();
    }};
}

mod annotation;
mod attribute;
mod code;
mod constant;
mod member;
mod module;
mod page;
mod signature;
mod spelling;

use sha2::{Digest, Sha256};
use tenon_classfile::{Attributes, ClassFile, ClassFlags, FormatError, Instruction, Pool, PoolIndex, Reader, Tag};

use crate::flags::Holder;
use crate::{Located, Options};
use page::Page;
use signature::ClassSignature;
use spelling::{dotted, plain};

type Result<T = ()> = std::result::Result<T, FormatError>;

const OBJECT: &str = "java.lang.Object";

struct Listing<'a> {
    file: &'a ClassFile,
    pool: Pool<'a>,
    options: &'a Options,
    page: Page,
    /// The first fault in the attributes that the JVM does not check.
    fault: Option<FormatError>,
}

/// Lists a class file; of one that is not `whole`, the part that was read.
pub(crate) fn write(
    file: &ClassFile,
    located: &Located<'_>,
    options: &Options,
    whole: bool,
) -> (String, Option<FormatError>) {
    let mut listing = Listing::new(file, options);
    listing.page.text.reserve(file.bytes().len() * if options.verbose { 8 } else { 1 });
    listing.origin(located);
    if whole || file.this_class().0 != 0 {
        listing.class();
    } else if options.verbose && file.pool().count() > 0 {
        listing.indented(Listing::version);
        listing.constant_pool();
    }
    (listing.page.text, listing.fault)
}

/// An entry of the constant pool as a listing's comments give it.
pub fn constant_text(file: &ClassFile, index: PoolIndex) -> String {
    fragment(file, |listing| listing.value(index))
}

/// An entry of the constant pool on one line, such as `#2 = Class #4 // a/B`.
pub fn entry_text(file: &ClassFile, index: PoolIndex) -> String {
    format!("#{index} = {}", squeezed(&fragment(file, |listing| listing.entry(index))))
}

/// The text without the spaces that align its columns.
fn squeezed(text: &str) -> String {
    let (columns, comment) = text.split_at(text.find("//").filter(|_| !text.contains('\n')).unwrap_or(text.len()));
    let mut squeezed = String::with_capacity(text.len());
    for word in columns.split_ascii_whitespace().chain(comment.lines()) {
        squeezed.extend([if squeezed.is_empty() { "" } else { " " }, word]);
    }
    squeezed
}

/// An instruction on one line, such as `invokevirtual #2 // Method a/B.run:()V`.
pub fn instruction_text(file: &ClassFile, instruction: &Instruction<'_>) -> String {
    match instruction.length {
        1 => instruction.opcode.mnemonic().into(),
        _ => squeezed(&fragment(file, |listing| listing.operation(instruction, 0))),
    }
}

fn fragment(file: &ClassFile, write: impl FnOnce(&mut Listing<'_>)) -> String {
    let options = Options { release: u16::MAX, ..Options::default() };
    let mut listing = Listing::new(file, &options);
    listing.page.text.reserve(128);
    write(&mut listing);
    listing.page.text
}

impl<'a> Listing<'a> {
    fn new(file: &'a ClassFile, options: &'a Options) -> Self {
        Self { file, pool: file.pool(), options, page: Page::default(), fault: None }
    }

    fn indented<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.page.margin += 2;
        let result = write(self);
        self.page.margin -= 2;
        result
    }

    fn origin(&mut self, located: &Located<'_>) {
        if self.options.verbose || self.options.system_info {
            put_line!(self, "Classfile {}", located.address());
            self.page.margin = 2;
            let size = self.file.bytes().len();
            match located.modified() {
                Some(date) => put_line!(self, "Last modified {}; size {size} bytes", date.format("%b %-d, %Y")),
                None => put_line!(self, "Size {size} bytes"),
            }
            put_line!(self, "SHA-256 checksum {}", hex::encode(Sha256::digest(self.file.bytes())));
        }
        if let Some(name) = self.file.source_file() {
            put_line!(self, "Compiled from \"{}\"", plain(name));
        }
        self.page.margin = 0;
    }

    fn class(&mut self) {
        let flags = self.class_flags();
        let module = self.module_info().filter(|_| flags & ClassFlags::MODULE.bits() != 0);
        self.page.word(&Holder::Class.modifiers(flags));
        match &module {
            Some(module) => self.module_declaration(module),
            None => self.class_declaration(),
        }
        if self.options.verbose {
            self.page.end_line();
            self.indented(|this| this.summary(flags));
            self.constant_pool();
            put_line!(self, "{{");
        } else {
            put_line!(self, " {{");
        }
        self.indented(|this| {
            if let Some(module) = module.filter(|_| !this.options.verbose) {
                this.directives(&module);
            }
            this.members();
        });
        put_line!(self, "}}");
        if self.options.verbose {
            self.attributes(self.file.attributes(), None);
        }
    }

    /// The flags as the file has them, which is more than the JVM keeps. They follow the constant pool.
    fn class_flags(&self) -> u16 {
        let size = |index| match self.pool.tag(index) {
            Tag::Unusable => 0,
            tag => 1 + tag.size() + self.pool.utf8(index).len(),
        };
        self.flags_at(10 + self.pool.indexes().map(size).sum::<usize>())
    }

    fn flags_at(&self, offset: usize) -> u16 {
        Reader::at(self.file.bytes(), offset).u2().unwrap_or_default()
    }

    /// The text of the `Signature` attribute.
    fn generic_signature(&self, attributes: Attributes<'a>) -> Option<std::borrow::Cow<'a, str>> {
        Some(plain(self.pool.utf8(attributes.named(b"Signature")?.index()?)))
    }

    fn is_interface(&self) -> bool {
        self.file.flags().contains(ClassFlags::INTERFACE)
    }

    fn class_declaration(&mut self) {
        let (is_interface, verbose) = (self.is_interface(), self.options.verbose);
        put!(self, "{} {}", if is_interface { "interface" } else { "class" }, dotted(self.file.name()));
        let generic = self.generic_signature(self.file.attributes());
        let mut shows_superclass = !is_interface;
        let (superclass, interfaces) = match generic.and_then(|text| signature::class(&text, verbose)) {
            Some(ClassSignature { parameters, superclass, interfaces }) => {
                self.page.put(&parameters);
                shows_superclass |=
                    parameters.is_empty() && interfaces.is_empty() && !self.options.follows_class_file_api();
                (Some(superclass).filter(|name| verbose || name != OBJECT), interfaces.join(", "))
            }
            None => {
                let interfaces: Vec<_> = self.file.interface_names().map(dotted).collect();
                (self.file.super_name().map(dotted).filter(|name| name != OBJECT), interfaces.join(","))
            }
        };
        if let Some(superclass) = superclass.filter(|_| shows_superclass) {
            put!(self, " extends {superclass}");
        }
        if !interfaces.is_empty() {
            put!(self, " {} {interfaces}", if is_interface { "extends" } else { "implements" });
        }
    }

    fn version(&mut self) {
        put_line!(self, "minor version: {}", self.file.version().minor);
        put_line!(self, "major version: {}", self.file.version().major);
    }

    fn summary(&mut self, flags: u16) {
        let file = self.file;
        self.version();
        self.flags(Holder::Class, flags);
        for (label, index) in
            [("this_class", file.this_class()), ("super_class", file.super_class().unwrap_or_default())]
        {
            put!(self, "{label}: #{index}");
            if index.0 != 0 {
                self.page.comment();
                match self.options.follows_class_file_api() {
                    true => self.page.put(&plain(self.pool.name(index))),
                    false => self.value(index),
                }
            }
            self.page.end_line();
        }
        let (interfaces, fields, methods) = (file.interfaces().len(), file.fields().len(), file.methods().len());
        let attributes = file.attributes().count();
        put_line!(self, "interfaces: {interfaces}, fields: {fields}, methods: {methods}, attributes: {attributes}");
    }

    fn flags(&mut self, holder: Holder, bits: u16) {
        put_line!(self, "flags: ({bits:#06x}) {}", holder.names(bits).join(", "));
    }
}
