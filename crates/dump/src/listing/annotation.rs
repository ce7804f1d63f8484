//! Lists annotations: each by its indexes, then spelled out.

use tenon_classfile::annotation::{Annotation, ElementValue};
use tenon_classfile::{Constant, PoolIndex, Reader};

use super::spelling::plain;
use super::{Listing, Result, signature};
use crate::structure::{self, Node, TYPE_ANNOTATION_TARGET, Value};

impl<'a> Listing<'a> {
    pub(super) fn annotations(&mut self, reader: &mut Reader<'a>) -> Result {
        self.rows(reader, |this, reader, position| this.annotation(reader, position, ""))
    }

    pub(super) fn parameter_annotations(&mut self, reader: &mut Reader<'a>) -> Result {
        (0..reader.u1()?).try_for_each(|parameter| {
            put_line!(self, "parameter {parameter}:");
            self.indented(|this| this.annotations(reader))
        })
    }

    pub(super) fn type_annotations(&mut self, reader: &mut Reader<'a>) -> Result {
        self.rows(reader, |this, reader, position| {
            let target = structure::read(this.file, reader, TYPE_ANNOTATION_TARGET)?;
            this.annotation(reader, position, &format!(": {}", joined(&target, ", ")))
        })
    }

    pub(super) fn annotation_default(&mut self, reader: &mut Reader<'a>) -> Result {
        let value = ElementValue::read(reader)?;
        put_line!(self, "default_value: {}", raw_value(&value));
        self.indented(|this| this.spelled_value(&value));
        self.page.end_line();
        Ok(())
    }

    fn annotation(&mut self, reader: &mut Reader<'a>, position: u16, target: &str) -> Result {
        let annotation = Annotation::read(reader)?;
        put_line!(self, "{position}: {}{target}", raw(&annotation));
        self.indented(|this| this.spelled(&annotation));
        self.page.end_line();
        Ok(())
    }

    fn spelled(&mut self, annotation: &Annotation) {
        match signature::field(&plain(self.pool.utf8(annotation.descriptor))) {
            Some(name) => self.page.put(&name),
            None => put!(self, "#{}", annotation.descriptor),
        }
        if !annotation.elements.is_empty() {
            put_line!(self, "(");
            for (name, value) in &annotation.elements {
                self.indented(|this| {
                    this.value(*name);
                    this.page.word("=");
                    this.spelled_value(value);
                    this.page.end_line();
                });
            }
            self.page.word(")");
        }
    }

    fn between(&mut self, before: &str, index: PoolIndex, after: &str) {
        self.page.word(before);
        self.value(index);
        self.page.word(after);
    }

    fn spelled_value(&mut self, value: &ElementValue) {
        match *value {
            ElementValue::Constant(tag, index) => match (tag, self.pool.get(index)) {
                (b'B', _) => self.between("(byte) ", index, ""),
                (b'S', _) => self.between("(short) ", index, ""),
                (b's', _) => self.between("\"", index, "\""),
                (b'Z', Constant::Integer(truth)) => put!(self, "{}", truth != 0),
                (b'C', Constant::Integer(unit)) => {
                    put!(self, "'{}'", char::from_u32(unit as u32 & 0xFFFF).unwrap_or('?'))
                }
                _ => self.value(index),
            },
            ElementValue::Enum(class, name) => {
                self.value(class);
                self.between(".", name, "");
            }
            ElementValue::Class(class) => self.between("class ", class, ""),
            ElementValue::Annotation(ref annotation) => {
                self.page.word("@");
                self.spelled(annotation);
            }
            ElementValue::Array(ref members) => {
                self.page.word("[");
                for (position, member) in members.iter().enumerate() {
                    self.page.word(if position == 0 { "" } else { "," });
                    self.spelled_value(member);
                }
                self.page.word("]");
            }
        }
    }
}

fn raw(annotation: &Annotation) -> String {
    let elements = annotation.elements.iter().map(|(name, value)| format!("#{name}={}", raw_value(value)));
    format!("#{}({})", annotation.descriptor, elements.collect::<Vec<_>>().join(","))
}

fn raw_value(value: &ElementValue) -> String {
    match value {
        ElementValue::Constant(tag, index) => format!("{}#{index}", char::from(*tag)),
        ElementValue::Enum(class, name) => format!("e#{class}.#{name}"),
        ElementValue::Class(class) => format!("c#{class}"),
        ElementValue::Annotation(annotation) => format!("@{}", raw(annotation)),
        ElementValue::Array(members) => format!("[{}]", members.iter().map(raw_value).collect::<Vec<_>>().join(",")),
    }
}

fn joined<'n>(items: impl IntoIterator<Item = &'n Node<'n>>, separator: &str) -> String {
    items.into_iter().filter_map(target_item).collect::<Vec<_>>().join(separator)
}

/// One item of a type annotation's target.
fn target_item(item: &Node<'_>) -> Option<String> {
    Some(match &item.value {
        Value::Tag(_, name) => (*name).into(),
        Value::Number(number) => match item.name {
            "table_length" | "path_length" => return None,
            "type_parameter_index" | "formal_parameter_index" => format!("param_index={number}"),
            "supertype_index" | "throws_type_index" | "type_argument_index" => format!("type_index={number}"),
            "exception_table_index" => format!("exception_index={number}"),
            name => format!("{name}={number}"),
        },
        Value::Table(rows) => match (item.name, rows.iter().map(|(_, row)| row)) {
            ("path", _) if rows.is_empty() => return None,
            ("path", steps) => format!("location=[{}]", joined(steps, ", ")),
            (_, ranges) => format!("{{{}}}", joined(ranges, "; ")),
        },
        Value::Structure(items) => match (&items.first()?.value, &items.last()?.value) {
            (Value::Tag(_, step @ "TYPE_ARGUMENT"), Value::Number(argument)) => format!("{step}({argument})"),
            (Value::Tag(_, step), _) => (*step).into(),
            _ => joined(items, ", "),
        },
        _ => return None,
    })
}
