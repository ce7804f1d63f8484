//! Preparation (JVMS 5.4.2): the first value of each static, field offsets and method tables.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use tenon_check::{References, Target};
use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{Constant, Opcode, text};
use tenon_link::{Class, Field, HEADER_SIZE, Method, Selection};

use crate::initialize::Use;

/// What a class has once it is prepared.
#[derive(Debug, Serialize)]
pub struct Preparation {
    /// The static fields, whose offsets count from the start of the statics in the `Class` object.
    pub statics: Vec<FieldSlot>,
    /// The bytes of an object's header.
    pub header_size: u32,
    /// The bytes of an instance; an interface has none.
    pub instance_size: Option<u32>,
    /// The fields of an instance, inherited ones included, by offset.
    pub fields: Vec<FieldSlot>,
    /// The virtual method table.
    pub virtual_table: Vec<MethodSlot>,
    /// A table for each superinterface that has methods.
    pub interface_tables: Vec<InterfaceTable>,
}

/// Where a field lies, and what it starts as.
#[derive(Debug, Serialize)]
pub struct FieldSlot {
    /// Its name.
    pub name: String,
    /// Its type, as source writes it.
    #[serde(rename = "type")]
    pub source_type: String,
    /// The class that declares it.
    pub class: String,
    /// Its offset in bytes.
    pub offset: u32,
    /// Its value before any code runs.
    pub value: String,
    /// Whether that comes from a `ConstantValue`.
    pub is_constant: bool,
    /// The method that assigns it during initialization: `<clinit>`, or one of the class's own that it calls.
    pub assigned_by: Option<String>,
}

/// A row of a method table.
#[derive(Debug, Serialize)]
pub struct MethodSlot {
    /// The slot of a virtual table, or the method's position in its interface.
    pub slot: usize,
    /// The method that runs; if none does, the one that is called.
    pub method: String,
    /// The error that a call throws instead.
    pub error: Option<&'static str>,
}

/// What the methods of one interface select.
#[derive(Debug, Serialize)]
pub struct InterfaceTable {
    /// The interface.
    pub interface: String,
    /// A row for each of its instance methods.
    pub slots: Vec<MethodSlot>,
}

pub(crate) fn describe(references: &References, targets: &[Use]) -> Preparation {
    let (class, file) = (&references.class, &references.file);
    // Of several methods that assign a field, the first is kept.
    let writes = targets.iter().rev().filter_map(|(method, opcode, target)| match (opcode, target) {
        (Opcode::Putstatic, Target::Field { field, .. }) if field.class == *class => Some((field.index, method)),
        _ => None,
    });
    let writers: HashMap<_, _> = writes.collect();
    let static_slot = |field: Field| {
        let mut slot = field_slot(&field);
        if let Some(index) = file.fields()[usize::from(field.index)].constant_value {
            slot.is_constant = true;
            slot.value = match (file.pool().get(index), field.descriptor()) {
                (Constant::String { .. }, _) => format!("\"{}\"", tenon_dump::constant_text(file, index)),
                (Constant::Integer(truth), b"Z") => (truth & 1 == 1).to_string(),
                _ => tenon_dump::constant_text(file, index),
            };
        }
        FieldSlot { assigned_by: writers.get(&field.index).map(|method| text(method.name()).into()), ..slot }
    };
    let instance_fields = class.lineage().flat_map(Class::fields).filter(|field| !field.is_static());
    let mut fields: Vec<_> = instance_fields.map(|field| field_slot(&field)).collect();
    fields.sort_by_key(|field| field.offset);
    let (mut virtual_table, mut interface_tables) = (Vec::new(), Vec::new());
    if !class.is_interface() {
        let row = |(slot, method): (usize, &Method)| method_slot(class, slot, method, class.select(method));
        virtual_table.extend(class.virtual_table().slots().iter().enumerate().map(row));
        interface_tables.extend(class.all_interfaces().iter().filter_map(|it| interface_table(class, it)));
    }
    Preparation {
        statics: class.fields().filter(Field::is_static).map(static_slot).collect(),
        header_size: HEADER_SIZE,
        instance_size: (!class.is_interface()).then(|| class.layout().instance_size()),
        fields,
        virtual_table,
        interface_tables,
    }
}

fn field_slot(field: &Field) -> FieldSlot {
    let zero = match field.descriptor() {
        b"Z" => "false",
        b"F" | b"D" => "0.0",
        _ if field.is_reference() => "null",
        _ => "0",
    };
    FieldSlot {
        name: text(field.name()).into(),
        source_type: FieldType(field.descriptor()).source_name(),
        class: field.class.binary_name(),
        offset: field.offset(),
        value: zero.into(),
        is_constant: false,
        assigned_by: None,
    }
}

fn method_slot(class: &Arc<Class>, slot: usize, called: &Method, selection: Selection) -> MethodSlot {
    match selection.into_method(class, called) {
        Ok(method) => MethodSlot { slot, method: method.to_string(), error: None },
        Err(error) => MethodSlot { slot, method: called.to_string(), error: Some(error.fault().java_class()) },
    }
}

fn interface_table(class: &Arc<Class>, interface: &Arc<Class>) -> Option<InterfaceTable> {
    let rows = interface.methods().zip(class.interface_table(interface)).enumerate();
    let slots: Vec<_> = rows.filter_map(|(slot, (method, it))| Some(method_slot(class, slot, &method, it?))).collect();
    (!slots.is_empty()).then(|| InterfaceTable { interface: interface.binary_name(), slots })
}
