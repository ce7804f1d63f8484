//! What a field holds: the constant in a final one, or the answer of a probe that was kept in it.

use tenon_classfile::descriptor::Kind;
use tenon_classfile::{Constant, FieldFlags, Opcode, text};
use tenon_link::Field;

use super::flow::Run;
use super::outcome::is_verdict;
use super::{Arguments, Basis, Evaluator, Manner, Shape, Throws, Value};
use crate::body::{Body, FieldLink, Traits};
use crate::program::{FieldId, MethodId};

/// A field with more writers than this holds changing state, not a probe's answer.
const MAX_WRITERS: usize = 4;

impl Run<'_, '_> {
    pub(super) fn use_field(&mut self, opcode: Opcode, link: FieldLink, operands: &[Value]) -> Option<Value> {
        let (FieldLink { id, traits, .. }, is_static) = (link, link.traits.contains(Traits::STATIC));
        if is_static && !self.initialize(id.class, Manner::empty()) {
            return None;
        }
        if !is_static && operands.first().is_none_or(|object| object.shape.is_null() != Some(false)) {
            self.may_throw(Throws::OTHER, false);
        }
        if opcode == Opcode::Getstatic && traits.contains(Traits::ENUM) {
            self.read_enum_static(link);
        }
        if matches!(opcode, Opcode::Getstatic | Opcode::Getfield) {
            let held = self
                .evaluator
                .held
                .iter()
                .rfind(|held| held.0 == id && id.class == self.method.class)
                .map(|held| held.1);
            if let Some(value) =
                held.filter(|_| self.has_arguments).or_else(|| is_static.then(|| self.kept_failure(id)).flatten())
            {
                return Some(value);
            }
            return Some(match traits.contains(Traits::TELLING) {
                true => self.evaluator.field_value(id),
                // A caller may have passed it a probe's answer.
                false if link.kind == Kind::Int => {
                    self.evaluator.fields.get(id.class, id.index).copied().flatten().unwrap_or_default()
                }
                false => Value::UNKNOWN,
            });
        }
        if id.class == self.method.class && self.state.doom.is_none() && !self.is_off_default {
            let value = operands.get(usize::from(!is_static)).copied().unwrap_or_default();
            self.writes.push((self.pc, id.index, value));
            if traits.contains(Traits::FINAL) && !is_static && matches!(value.shape, Shape::Class(_)) {
                self.evaluator.held.push((id, value));
            }
            if traits.contains(Traits::FINAL) && self.is_initializer() {
                let value = match self.summary.probes && is_verdict(value, self.program.field(id).descriptor()) {
                    true => value.based_on(Basis::Probe),
                    false => value,
                };

                self.evaluator.provisional.entry(id).and_modify(|known| *known = known.join(value)).or_insert(value);
            }
        }
        Some(Value::UNKNOWN)
    }
}

fn jdk_constant(field: &Field) -> Value {
    Value::from(match (field.class.name().strip_prefix(b"java/lang/").unwrap_or_default(), field.name()) {
        (b"Boolean", b"TRUE") => Shape::Boxed(1),
        (b"Boolean", b"FALSE") => Shape::Boxed(0),
        (b"Boolean", b"TYPE") => Shape::PrimitiveClass(b'Z'),
        (b"Long", b"TYPE") => Shape::PrimitiveClass(b'J'),
        ([initial, ..], b"TYPE") => Shape::PrimitiveClass(*initial),
        _ => Shape::Unknown,
    })
}

impl Evaluator<'_> {
    pub(super) fn field_value(&mut self, id: FieldId) -> Value {
        if let Some(value) = *self.fields.at(id.class, id.index) {
            return value;
        }
        let (program, field) = (self.program, self.program.field(id));
        let is_being_written = |index| self.active.contains(&MethodId { class: id.class, index });
        let value = match program.body(id.class) {
            Some(body) if body.writers(id.index).any(is_being_written) => {
                return self.provisional.get(&id).copied().unwrap_or_else(|| self.unsettled(body, &field));
            }
            Some(body) => self.settled(body, &field),
            None if program.known(id.class).is_jdk => jdk_constant(&field),
            None => Value::UNKNOWN,
        };
        *self.fields.at(id.class, id.index).insert(value)
    }

    /// A field that a method reads and writes, as one does that makes its probe on first use.
    fn unsettled(&mut self, body: &Body, field: &Field) -> Value {
        let is_probe =
            |(_, callee)| matches!(self.program.signature(callee).name, b"forName" | b"loadClass" | b"getMethod");
        let probes = |method| body.code(method).is_some_and(|code| code.calls().any(is_probe));
        let is_verdict = is_verdict(Value::UNKNOWN, field.descriptor());
        if is_verdict && body.writers(field.index).take(MAX_WRITERS).any(probes) {
            Value::PROBED
        } else {
            Value::UNKNOWN
        }
    }

    /// What a field holds before any code writes it.
    fn initial(&mut self, body: &Body, field: &Field) -> Shape {
        if body.constants.binary_search(&field.index).is_err() {
            return if field.is_reference() { Shape::Null } else { Shape::Int(0) };
        }
        let Some(file) = body.file(self.program.linking()) else { return Shape::Unknown };
        match file.fields()[usize::from(field.index)].constant_value.map(|it| file.pool().get(it)) {
            Some(Constant::Integer(value)) => Shape::Int(value),
            Some(Constant::String { value }) => self.constants.text(&text(file.pool().utf8(value))),
            _ => Shape::Unknown,
        }
    }

    fn settled(&mut self, body: &Body, field: &Field) -> Value {
        let is_final = field.flags().contains(FieldFlags::FINAL);
        let initial = self.initial(body, field);
        let writers = body.writers(field.index);
        match writers.clone().count() {
            0 if is_final && field.is_static() && initial != Shape::Null => return initial.into(),
            1..=MAX_WRITERS => {}
            _ => return Value::UNKNOWN,
        }

        let (mut written, mut is_initialized, mut is_probed) = (None::<Value>, false, false);
        let mut is_settable = false;
        for index in writers {
            let summary = self.summary(MethodId { class: field.class.id(), index }, Arguments::new());
            match summary.writes.iter().find(|write| write.0 == field.index) {
                // A setter, which may never be called.
                Some(&(_, Value::UNKNOWN, _))
                    if !is_final
                        && !summary.probes
                        && field.descriptor() == b"Z"
                        && !field.class.method(index).name().starts_with(b"<") =>
                {
                    is_settable = true
                }
                Some(&(_, value, is_sure)) => {
                    written = Some(written.map_or(value, |other| other.join(value)));
                    is_initialized |= is_sure && field.class.method(index).name().starts_with(b"<");
                    is_probed |= value.basis == Basis::Probe;
                }
                // A probe keeps the write from running.
                None if summary.probes => is_probed = true,
                None => return Value::UNKNOWN,
            }
        }
        let value = match written {
            Some(value) if is_final || is_initialized => value,
            Some(value) => value.join(initial.into()),
            None => initial.into(),
        };
        // Frameworks and other classes write fields too, so only a probe's answer or a fixed object is believed.
        match value.shape {
            Shape::Int(_) if is_probed && is_settable => value.based_on(Basis::Setting),
            _ if is_probed => value.based_on(Basis::Probe),
            _ if is_final && field.is_static() => value,
            Shape::Instance(_) | Shape::Class(_) | Shape::Member(_) | Shape::Loader(_) if is_final => value,
            _ => Value::UNKNOWN,
        }
    }
}
