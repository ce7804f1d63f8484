//! The structures of JVMS chapter 4, and of the attributes that the JDK adds, under their own names.

use std::convert::Infallible;

use tenon_classfile::stack_map::{self, FrameKind};
use tenon_classfile::{PoolIndex, Tag};

use super::Item::{self, Flags, Index, Table, U1, U2, U4, Variable};
use super::{Form, Result, Value, Walk};
use crate::flags::Holder;

const INDEXES: &[Item] = &[Index("")];
const ATTRIBUTES: Item = Table(&U2("attributes_count"), "attributes", &[Variable(attribute)]);
const NAME: Item = Index("name_index");
const DESCRIPTOR: Item = Index("descriptor_index");

pub(super) const CLASS_FILE: &[Item] = &[
    U4("magic"),
    U2("minor_version"),
    U2("major_version"),
    Variable(constant_pool),
    Flags("access_flags", Holder::Class),
    Index("this_class"),
    Index("super_class"),
    Table(&U2("interfaces_count"), "interfaces", INDEXES),
    Table(&U2("fields_count"), "fields", &[Flags("access_flags", Holder::Field), NAME, DESCRIPTOR, ATTRIBUTES]),
    Table(&U2("methods_count"), "methods", &[Flags("access_flags", Holder::Method), NAME, DESCRIPTOR, ATTRIBUTES]),
    ATTRIBUTES,
];

fn constant_pool(walk: &mut Walk<'_>) -> Result {
    let count = walk.item(&U2("constant_pool_count"))?;
    walk.table("constant_pool", 1..count as usize, |walk, index| {
        let tag = Tag::from_number(walk.union("tag", constant)?).unwrap_or_default();
        let size = match tag {
            Tag::Utf8 => walk.item(&U2("length"))? as usize,
            Tag::Integer | Tag::Float | Tag::Long | Tag::Double => tag.size(),
            _ => return Ok(1),
        };
        walk.leaf("bytes", size, |_| Value::Constant(PoolIndex(index as u16))).map(|_| tag.slots().into())
    })
}

fn constant(number: u8) -> Form {
    let tag = Tag::from_number(number)?;
    let items: &[Item] = match tag {
        Tag::Unusable | Tag::Utf8 | Tag::Integer | Tag::Float | Tag::Long | Tag::Double => &[],
        Tag::Class | Tag::Module | Tag::Package => &[NAME],
        Tag::String => &[Index("string_index")],
        Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref => {
            &[Index("class_index"), Index("name_and_type_index")]
        }
        Tag::NameAndType => &[NAME, DESCRIPTOR],
        Tag::MethodHandle => &[U1("reference_kind"), Index("reference_index")],
        Tag::MethodType => &[DESCRIPTOR],
        Tag::Dynamic | Tag::InvokeDynamic => &[U2("bootstrap_method_attr_index"), Index("name_and_type_index")],
    };
    Some((tag.name(), items))
}

fn attribute(walk: &mut Walk<'_>) -> Result {
    let name = PoolIndex(walk.item(&Index("attribute_name_index"))? as u16);
    let length = walk.item(&U4("attribute_length"))? as usize;
    match contents(walk.pool().utf8(name)) {
        Some(items) => walk.within(length, |walk| walk.items(items)),
        None => walk.leaf("info", length, Value::Bytes).map(drop),
    }
}

/// JVMS 4.7.
fn contents(name: &[u8]) -> Option<&'static [Item]> {
    const START: Item = U2("start_pc");
    Some(match name {
        b"ConstantValue" => &[Index("constantvalue_index")],
        b"Code" => CODE,
        b"StackMapTable" => &[Table(&U2("number_of_entries"), "entries", STACK_MAP_FRAME)],
        b"StackMap" => &[Table(&U2("number_of_entries"), "entries", OLD_FRAME)],
        b"Exceptions" => &[Table(&U2("number_of_exceptions"), "exception_index_table", INDEXES)],
        b"InnerClasses" => &[Table(&U2("number_of_classes"), "classes", INNER_CLASS)],
        b"EnclosingMethod" => &[Index("class_index"), Index("method_index")],
        b"Synthetic" | b"Deprecated" => &[],
        b"Signature" => &[Index("signature_index")],
        b"SourceFile" => &[Index("sourcefile_index")],
        b"SourceID" => &[Index("source_id_index")],
        b"CompilationID" => &[Index("compilation_id_index")],
        b"LineNumberTable" => {
            &[Table(&U2("line_number_table_length"), "line_number_table", &[START, U2("line_number")])]
        }
        b"LocalVariableTable" => &[Table(
            &U2("local_variable_table_length"),
            "local_variable_table",
            &[START, U2("length"), NAME, DESCRIPTOR, U2("index")],
        )],
        b"LocalVariableTypeTable" => &[Table(
            &U2("local_variable_type_table_length"),
            "local_variable_type_table",
            &[START, U2("length"), NAME, Index("signature_index"), U2("index")],
        )],
        b"CharacterRangeTable" => &[Table(
            &U2("character_range_table_length"),
            "character_range_table",
            &[START, U2("end_pc"), U4("character_range_start"), U4("character_range_end"), U2("flags")],
        )],
        b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations" => ANNOTATIONS,
        b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations" => {
            &[Table(&U1("num_parameters"), "parameter_annotations", ANNOTATIONS)]
        }
        b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations" => &[Table(
            &U2("num_annotations"),
            "annotations",
            &[Variable(|walk| walk.items(TYPE_ANNOTATION_TARGET).and_then(|()| walk.items(ANNOTATION)))],
        )],
        b"AnnotationDefault" => &[Variable(|walk| walk.structure("default_value", ELEMENT_VALUE))],
        b"BootstrapMethods" => &[Table(
            &U2("num_bootstrap_methods"),
            "bootstrap_methods",
            &[Index("bootstrap_method_ref"), Table(&U2("num_bootstrap_arguments"), "bootstrap_arguments", INDEXES)],
        )],
        b"MethodParameters" => &[Table(&U1("parameters_count"), "parameters", &[NAME, U2("access_flags")])],
        b"Module" => MODULE,
        b"ModulePackages" => &[Table(&U2("package_count"), "package_index", INDEXES)],
        b"ModuleMainClass" => &[Index("main_class_index")],
        b"ModuleTarget" => &[Index("target_platform_index")],
        b"ModuleResolution" => &[U2("resolution_flags")],
        b"ModuleHashes" => &[
            Index("algorithm_index"),
            Table(&U2("hashes_count"), "hashes", &[Index("module_name_index"), Variable(hash)]),
        ],
        b"NestHost" => &[Index("host_class_index")],
        b"NestMembers" | b"PermittedSubclasses" => &[Table(&U2("number_of_classes"), "classes", INDEXES)],
        b"Record" => &[Table(&U2("components_count"), "components", &[NAME, DESCRIPTOR, ATTRIBUTES])],
        _ => return None,
    })
}

fn hash(walk: &mut Walk<'_>) -> Result {
    let length = walk.item(&U2("hash_length"))?;
    walk.leaf("hash", length as usize, Value::Bytes).map(drop)
}

const CODE: &[Item] = &[
    U2("max_stack"),
    U2("max_locals"),
    Variable(|walk| walk.item(&U4("code_length")).and_then(|length| walk.instructions(length as usize))),
    Table(
        &U2("exception_table_length"),
        "exception_table",
        &[U2("start_pc"), U2("end_pc"), U2("handler_pc"), Index("catch_type")],
    ),
    ATTRIBUTES,
];

const INNER_CLASS: &[Item] = &[
    Index("inner_class_info_index"),
    Index("outer_class_info_index"),
    Index("inner_name_index"),
    Flags("inner_class_access_flags", Holder::InnerClass),
];

const MODULE: &[Item] = &[
    Index("module_name_index"),
    U2("module_flags"),
    Index("module_version_index"),
    Table(
        &U2("requires_count"),
        "requires",
        &[Index("requires_index"), U2("requires_flags"), Index("requires_version_index")],
    ),
    Table(
        &U2("exports_count"),
        "exports",
        &[Index("exports_index"), U2("exports_flags"), Table(&U2("exports_to_count"), "exports_to_index", INDEXES)],
    ),
    Table(
        &U2("opens_count"),
        "opens",
        &[Index("opens_index"), U2("opens_flags"), Table(&U2("opens_to_count"), "opens_to_index", INDEXES)],
    ),
    Table(&U2("uses_count"), "uses_index", INDEXES),
    Table(
        &U2("provides_count"),
        "provides",
        &[Index("provides_index"), Table(&U2("provides_with_count"), "provides_with_index", INDEXES)],
    ),
];

const TYPES: &[Item] = &[Variable(|walk| walk.union("tag", verification_type).map(drop))];
const LOCALS: Item = Table(&U2("number_of_locals"), "locals", TYPES);
const STACK: Item = Table(&U2("number_of_stack_items"), "stack", TYPES);

/// A frame of the `StackMap` attribute of Java ME.
pub(crate) const OLD_FRAME: &[Item] = &[U2("offset"), LOCALS, STACK];

/// JVMS 4.7.4.
pub(crate) const STACK_MAP_FRAME: &[Item] = &[Variable(|walk| {
    let (name, count) = match FrameKind::of(walk.union("frame_type", frame)?) {
        Some(FrameKind::OneItem { .. }) => ("stack", 1),
        Some(FrameKind::Append(count)) => ("locals", count),
        _ => return Ok(()),
    };
    walk.table(name, 0..count.into(), |walk, _| walk.items(TYPES).map(|()| 1))
})];

fn frame(frame_type: u8) -> Form {
    const DELTA: Item = U2("offset_delta");
    Some(match FrameKind::of(frame_type)? {
        FrameKind::Same { extended: false } => ("same", &[]),
        FrameKind::Same { extended: true } => ("same_frame_extended", &[DELTA]),
        FrameKind::OneItem { extended: false } => ("same_locals_1_stack_item", &[]),
        FrameKind::OneItem { extended: true } => ("same_locals_1_stack_item_frame_extended", &[DELTA]),
        FrameKind::Chop(_) => ("chop", &[DELTA]),
        FrameKind::Append(_) => ("append", &[DELTA]),
        FrameKind::Full => ("full_frame", &[DELTA, LOCALS, STACK]),
    })
}

fn verification_type(tag: u8) -> Form {
    use stack_map::Item::*;
    let Ok(item) = stack_map::Item::of(tag, || Ok::<_, Infallible>(0));
    Some(match item? {
        Top => ("top", &[]),
        Integer => ("int", &[]),
        Float => ("float", &[]),
        Double => ("double", &[]),
        Long => ("long", &[]),
        Null => ("null", &[]),
        UninitializedThis => ("this", &[]),
        Object(_) => ("class", &[Index("cpool_index")]),
        Uninitialized(_) => ("uninitialized", &[U2("offset")]),
    })
}

const ANNOTATIONS: &[Item] = &[Table(&U2("num_annotations"), "annotations", ANNOTATION)];
const ELEMENT_VALUE: &[Item] = &[Variable(|walk| walk.union("tag", element_value).map(drop))];

/// JVMS 4.7.16.
const ANNOTATION: &[Item] = &[
    Index("type_index"),
    Table(
        &U2("num_element_value_pairs"),
        "element_value_pairs",
        &[Index("element_name_index"), Variable(|walk| walk.structure("value", ELEMENT_VALUE))],
    ),
];

fn element_value(tag: u8) -> Form {
    const CONSTANT: &[Item] = &[Index("const_value_index")];
    Some(match tag {
        b's' => ("String", CONSTANT),
        b'e' => ("enum", &[Index("type_name_index"), Index("const_name_index")]),
        b'c' => ("class", &[Index("class_info_index")]),
        b'@' => ("annotation", ANNOTATION),
        b'[' => ("array", &[Table(&U2("num_values"), "values", ELEMENT_VALUE)]),
        b'V' => return None,
        _ => (tenon_classfile::descriptor::primitive_name(tag)?, CONSTANT),
    })
}

/// What a `type_annotation` has before the annotation itself (JVMS 4.7.20).
pub(crate) const TYPE_ANNOTATION_TARGET: &[Item] = &[
    Variable(|walk| walk.union("target_type", target).map(drop)),
    Table(&U1("path_length"), "path", &[Variable(|walk| walk.union("type_path_kind", path_step).map(drop))]),
];

fn path_step(kind: u8) -> Form {
    let name = ["ARRAY", "INNER_TYPE", "WILDCARD", "TYPE_ARGUMENT"].get(usize::from(kind))?;
    Some((name, &[U1("type_argument_index")]))
}

fn target(kind: u8) -> Form {
    const PARAMETER: &[Item] = &[U1("type_parameter_index")];
    const BOUND: &[Item] = &[U1("type_parameter_index"), U1("bound_index")];
    const VARIABLE: &[Item] = &[Table(&U2("table_length"), "table", &[U2("start_pc"), U2("length"), U2("index")])];
    const OFFSET: &[Item] = &[U2("offset")];
    const ARGUMENT: &[Item] = &[U2("offset"), U1("type_argument_index")];
    Some(match kind {
        0x00 => ("CLASS_TYPE_PARAMETER", PARAMETER),
        0x01 => ("METHOD_TYPE_PARAMETER", PARAMETER),
        0x10 => ("CLASS_EXTENDS", &[U2("supertype_index")]),
        0x11 => ("CLASS_TYPE_PARAMETER_BOUND", BOUND),
        0x12 => ("METHOD_TYPE_PARAMETER_BOUND", BOUND),
        0x13 => ("FIELD", &[]),
        0x14 => ("METHOD_RETURN", &[]),
        0x15 => ("METHOD_RECEIVER", &[]),
        0x16 => ("METHOD_FORMAL_PARAMETER", &[U1("formal_parameter_index")]),
        0x17 => ("THROWS", &[U2("throws_type_index")]),
        0x40 => ("LOCAL_VARIABLE", VARIABLE),
        0x41 => ("RESOURCE_VARIABLE", VARIABLE),
        0x42 => ("EXCEPTION_PARAMETER", &[U2("exception_table_index")]),
        0x43 => ("INSTANCEOF", OFFSET),
        0x44 => ("NEW", OFFSET),
        0x45 => ("CONSTRUCTOR_REFERENCE", OFFSET),
        0x46 => ("METHOD_REFERENCE", OFFSET),
        0x47 => ("CAST", ARGUMENT),
        0x48 => ("CONSTRUCTOR_INVOCATION_TYPE_ARGUMENT", ARGUMENT),
        0x49 => ("METHOD_INVOCATION_TYPE_ARGUMENT", ARGUMENT),
        0x4A => ("CONSTRUCTOR_REFERENCE_TYPE_ARGUMENT", ARGUMENT),
        0x4B => ("METHOD_REFERENCE_TYPE_ARGUMENT", ARGUMENT),
        _ => return None,
    })
}
