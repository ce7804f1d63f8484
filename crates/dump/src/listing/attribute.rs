//! Lists attributes by name.

use tenon_classfile::{Attribute, InnerClass, MethodInfo, PoolIndex, Reader};

use super::member::class_list;
use super::spelling::{dotted, escaped, plain};
use super::{Listing, Result};
use crate::flags::{Holder, words};
use crate::structure::{self, OLD_FRAME, STACK_MAP_FRAME};

const PARAMETER_FLAGS: &[(u16, &str)] = &[(0x0010, "final "), (0x8000, "mandated "), (0x1000, "synthetic")];

impl<'a> Listing<'a> {
    /// Lists attributes, which are a method's own if `method` is given.
    pub(super) fn attributes(&mut self, attributes: impl Iterator<Item = Attribute<'a>>, method: Option<&MethodInfo>) {
        for attribute in attributes {
            match method.filter(|_| attribute.name == b"Code").and_then(|it| Some((it, self.file.code(it)?))) {
                Some((method, code)) => self.verbose_code(method, code),
                None => {
                    let outcome = self.attribute(attribute);
                    self.note(outcome.map_err(structure::inside_attribute));
                }
            }
        }
    }

    /// Marks the place of a fault, so that the listing can go on after it.
    pub(super) fn note(&mut self, outcome: Result) {
        if let Err(error) = outcome {
            put_line!(self, "Error: {error}");
            self.fault.get_or_insert(error);
        }
    }

    /// Reads a count, and lists as many rows.
    pub(super) fn rows(
        &mut self,
        reader: &mut Reader<'a>,
        mut row: impl FnMut(&mut Self, &mut Reader<'a>, u16) -> Result,
    ) -> Result {
        (0..reader.u2()?).try_for_each(|position| row(self, reader, position))
    }

    fn attribute(&mut self, attribute: Attribute<'a>) -> Result {
        let reader = &mut structure::window(self.file, attribute.offset, attribute.data.len());
        let name = &*plain(attribute.name);
        if let Some(block) = self.block(name) {
            self.page.word(name);
            self.page.put(":\n");
            return self.indented(|this| block(this, reader));
        }
        match name {
            "StackMapTable" => return self.frames(name, reader, STACK_MAP_FRAME),
            "StackMap" => return self.frames(name, reader, OLD_FRAME),
            "InnerClasses" => return self.inner_classes(reader),
            "Deprecated" | "Synthetic" => put!(self, "{name}: true"),
            "SourceFile" => put!(self, "SourceFile: \"{}\"", plain(self.pool.utf8(reader.index()?))),
            "SourceID" | "CompilationID" => return Ok(()),
            "ConstantValue" | "NestHost" => {
                put!(self, "{name}: ");
                self.kind_and_value(reader.index()?);
            }
            "Signature" | "ModuleMainClass" => {
                let index = reader.index()?;
                put!(self, "{name}: #{index}");
                self.page.comment();
                self.page.put(&match name {
                    "Signature" => plain(self.pool.utf8(index)),
                    _ => dotted(self.pool.name(index)).into(),
                });
            }
            "EnclosingMethod" => {
                let (class, method) = (reader.index()?, reader.index()?);
                put!(self, "EnclosingMethod: #{class}.#{method}");
                self.page.comment();
                self.page.put(&dotted(self.pool.name(class)));
                if method.0 != 0 {
                    put!(self, ".{}", plain(self.pool.name_and_type(method).name));
                }
            }
            _ => self.unknown(name, attribute.data),
        }
        self.page.end_line();
        Ok(())
    }

    /// What lists the contents of an attribute that stand indented below its name.
    fn block(&self, name: &str) -> Option<fn(&mut Self, &mut Reader<'a>) -> Result> {
        Some(match name {
            "LineNumberTable" => Self::line_numbers,
            "LocalVariableTable" | "LocalVariableTypeTable" => Self::local_variables,
            "CharacterRangeTable" => Self::character_ranges,
            "Exceptions" => Self::exceptions,
            "MethodParameters" => Self::method_parameters,
            "RuntimeVisibleAnnotations" | "RuntimeInvisibleAnnotations" => Self::annotations,
            "RuntimeVisibleParameterAnnotations" | "RuntimeInvisibleParameterAnnotations" => {
                Self::parameter_annotations
            }
            "RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations" => Self::type_annotations,
            "AnnotationDefault" => Self::annotation_default,
            "BootstrapMethods" => Self::bootstrap_methods,
            "NestMembers" | "PermittedSubclasses" => Self::classes,
            "SourceDebugExtension" => Self::debug_extension,
            // A component has no components, which bounds the recursion.
            "Record" if self.page.margin == 0 => Self::record,
            "Module" => Self::module,
            "ModulePackages" => Self::module_packages,
            "ModuleHashes" => Self::module_hashes,
            "ModuleResolution" => Self::module_resolution,
            "ModuleTarget" => Self::module_target,
            _ => return None,
        })
    }

    fn unknown(&mut self, name: &str, data: &[u8]) {
        put_line!(self, "  {name}: length = {:#X} (unknown attribute)", data.len());
        for (position, byte) in data.iter().enumerate() {
            put!(self, "{}{byte:02X}", if position % 16 == 0 { "   " } else { " " });
            if position % 16 == 15 {
                self.page.end_line();
            }
        }
    }

    fn exceptions(&mut self, reader: &mut Reader<'a>) -> Result {
        put_line!(self, "throws {}", class_list(self.pool, reader.indexes()?));
        Ok(())
    }

    fn classes(&mut self, reader: &mut Reader<'a>) -> Result {
        for class in reader.indexes()? {
            self.value(class);
            self.page.end_line();
        }
        Ok(())
    }

    fn method_parameters(&mut self, reader: &mut Reader<'a>) -> Result {
        put_line!(self, "{:31}Flags", "Name");
        for _ in 0..reader.u1()? {
            let name = reader.index()?.optional().map_or("<no name>".into(), |name| escaped(self.pool.utf8(name)));
            self.page.padded(31, &name);
            put_line!(self, "{}", words(reader.u2()?, PARAMETER_FLAGS));
        }
        Ok(())
    }

    fn bootstrap_methods(&mut self, reader: &mut Reader<'a>) -> Result {
        let entry = |this: &mut Self, index: PoolIndex| {
            put!(this, "#{index} ");
            this.value(index);
            this.page.end_line();
        };
        self.rows(reader, |this, reader, position| {
            put!(this, "{position}: ");
            entry(this, reader.index()?);
            put_line!(this, "  Method arguments:");
            for argument in reader.indexes()? {
                this.page.spaces(4);
                entry(this, argument);
            }
            Ok(())
        })
    }

    fn debug_extension(&mut self, reader: &mut Reader<'a>) -> Result {
        let text = plain(reader.rest());
        for (position, line) in text.split(['\r', '\n']).enumerate() {
            if position == 0 || !line.is_empty() {
                put_line!(self, "{line}");
            }
        }
        Ok(())
    }

    fn record(&mut self, _: &mut Reader<'a>) -> Result {
        for component in self.file.record_components().unwrap_or_default() {
            self.variable(component.name, component.descriptor, component.attributes.clone());
            put_line!(self, ";");
            self.indented(|this| {
                this.descriptor(component.descriptor);
                this.attributes(component.attributes, None);
            });
            self.page.end_line();
        }
        Ok(())
    }

    fn inner_classes(&mut self, reader: &mut Reader<'a>) -> Result {
        let rows = reader.table()?.iter().map(InnerClass::from_row);
        let shown: Vec<_> = rows.filter(|row| self.is_shown(row.flag_bits)).collect();
        if !shown.is_empty() {
            put_line!(self, "InnerClasses:");
        }
        self.indented(|this| shown.iter().for_each(|row| this.inner_class(row)));
        Ok(())
    }

    fn inner_class(&mut self, row: &InnerClass) {
        self.page.word(&Holder::InnerClass.modifiers(row.flag_bits));
        row.name.inspect(|name| put!(self, "#{name}= "));
        put!(self, "#{}", row.inner);
        row.outer.inspect(|outer| put!(self, " of #{outer}"));
        self.page.word(";");
        self.page.comment();
        row.name.inspect(|&name| put!(self, "{}=", plain(self.pool.utf8(name))));
        self.kind_and_value(row.inner);
        if let Some(outer) = row.outer {
            self.page.word(" of ");
            self.kind_and_value(outer);
        }
        self.page.end_line();
    }
}
