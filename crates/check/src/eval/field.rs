//! What a field holds: the constant in a final one, or the answer of a probe that was kept in it.

use tenon_classfile::descriptor::{FieldType, Kind};
use tenon_classfile::{FieldFlags, Opcode, text};
use tenon_link::Field;

use super::flow::Run;
use super::outcome::is_verdict;
use super::{Arguments, Basis, Evaluator, Manner, Shape, Throws, Value};
use crate::program::{Body, MethodId, is_jdk};

/// A field with more writers than this holds changing state, not a probe's answer.
const MAX_WRITERS: usize = 4;

impl Run<'_, '_> {
    pub(super) fn use_field(&mut self, opcode: Opcode, field: &Field, operands: &[Value]) -> Option<Value> {
        if field.is_static() && !self.initialize(&field.class, Manner::empty()) {
            return None;
        }
        if !field.is_static() && operands.first().is_none_or(|object| object.shape.is_null() != Some(false)) {
            self.may_throw(Throws::OTHER, false);
        }
        if matches!(opcode, Opcode::Getstatic | Opcode::Getfield) {
            return Some(if is_jdk(&field.class) { jdk_constant(field) } else { self.evaluator.field_value(field) });
        }
        if field.class == self.body.class && self.state.doom.is_none() && !self.is_off_default {
            let value = operands.get(usize::from(!field.is_static())).copied().unwrap_or_default();
            self.writes.push((self.pc, field.index, value));
            if self.signature.name == b"<clinit>" && field.flags().contains(FieldFlags::FINAL) {
                let value = match self.summary.probes && is_verdict(value, field.descriptor()) {
                    true => value.based_on(Basis::Probe),
                    false => value,
                };
                let key = (self.method.class, field.index);
                self.evaluator.provisional.entry(key).and_modify(|known| *known = known.join(value)).or_insert(value);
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
    fn field_value(&mut self, field: &Field) -> Value {
        let key = (self.program.id(&field.class), field.index);
        if let Some(&value) = self.fields.get(&key) {
            return value;
        }

        let is_being_written = |index| self.active.contains(&MethodId { class: key.0, index });
        if !is_worth_following(field) {
            return *self.fields.entry(key).or_default();
        }
        let Some(body) = self.program.body(key.0) else { return Value::UNKNOWN };
        if body.writers(field.index).any(is_being_written) {
            return self.provisional.get(&key).copied().unwrap_or_else(|| self.unsettled(&body, field));
        }
        let value = self.settled(&body, field);
        self.fields.insert(key, value);
        value
    }

    /// A field that a method reads and writes, as one does that makes its probe on first use.
    fn unsettled(&mut self, body: &Body, field: &Field) -> Value {
        let pool = body.file.pool();
        let is_probe = |index| {
            pool.member_ref(index)
                .is_some_and(|it| matches!(it.signature.name, b"forName" | b"loadClass" | b"getMethod"))
        };
        let probes = |method| {
            body.code(method).is_some_and(|code| code.instructions().filter_map(|it| it.pool_index()).any(is_probe))
        };
        let is_verdict = is_verdict(Value::UNKNOWN, field.descriptor());
        if is_verdict && body.writers(field.index).take(MAX_WRITERS).any(probes) {
            Value::PROBED
        } else {
            Value::UNKNOWN
        }
    }

    fn settled(&mut self, body: &Body, field: &Field) -> Value {
        let is_final = field.flags().contains(FieldFlags::FINAL);
        let initial =
            match body.file.fields()[usize::from(field.index)].constant_value.map(|it| body.file.pool().get(it)) {
                Some(tenon_classfile::Constant::Integer(value)) => Shape::Int(value),
                Some(tenon_classfile::Constant::String { value }) => {
                    self.constants.text(&text(body.file.pool().utf8(value)))
                }
                Some(_) => Shape::Unknown,
                None if field.is_reference() => Shape::Null,
                None => Shape::Int(0),
            };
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

fn is_worth_following(field: &Field) -> bool {
    let (descriptor, is_final) = (field.descriptor(), field.flags().contains(FieldFlags::FINAL));
    match FieldType(descriptor).kind() {
        Kind::Reference => is_final || field.is_static() || is_verdict(Value::UNKNOWN, descriptor),
        Kind::Int => descriptor == b"Z" || is_final || field.is_static(),
        Kind::Float | Kind::Double => is_final && field.is_static(),
        Kind::Long => false,
    }
}
