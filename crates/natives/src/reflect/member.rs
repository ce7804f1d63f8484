//! The objects that stand for fields, methods, constructors, parameters and record components.

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{Attributes, ClassFile, FieldFlags, MethodFlags, PoolIndex, Reader, RecordComponent, Signature};
use tenon_link::Field;
use tenon_vm::RuntimeMethod;

use crate::lang::class::{file_of, mirrors, resolve, with_file};
use crate::prelude::*;

const ANNOTATIONS: &[u8] = b"RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &[u8] = b"RuntimeVisibleTypeAnnotations";
const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";

natives! {
    "java/lang/Class" {
        getDeclaredFields0(t, this: Type, only_public: bool) => {
            let fields = linked(t, this)?.into_iter().flat_map(|class| class.fields());
            let fields: Vec<_> =
                fields.filter(|field| !only_public || field.flags().contains(FieldFlags::PUBLIC)).collect();
            let class = t.system_class(FIELD)?;
            t.new_object_array(class, fields, |t, field| reflect_field(t, &field).map(Some))
        };
        getDeclaredMethods0(t, this: Type, only_public: bool) => executables(t, this, only_public, METHOD);
        getDeclaredConstructors0(t, this: Type, only_public: bool) => executables(t, this, only_public, CONSTRUCTOR);
        getRecordComponents0(t, this: Type) => with_file(t, this, |t, class, file| {
            let Some(components) = file.record_components() else { return Ok(None) };
            let kind = t.system_class("java/lang/reflect/RecordComponent")?;
            t.new_object_array(kind, components, |t, it| reflect_component(t, kind, class, file, it).map(Some))
                .map(Some)
        });
    }
    "java/lang/reflect/Executable" {
        getParameters0(t, this: Handle) => parameters(t, this);
        getTypeAnnotationBytes0(t, this: Handle) => {
            method_annotations(t, newest(method_of(t, this)), TYPE_ANNOTATIONS)
        };
    }
    "java/lang/reflect/Field" {
        getTypeAnnotationBytes0(t, this: Handle) => {
            let (version, _, attributes) = field_attributes(&field_of(t, this));
            annotations(t, version, attributes, TYPE_ANNOTATIONS)
        };
    }
}

/// The contents of an attribute of a version's file that holds annotations, as a `byte[]`.
pub(crate) fn annotations(
    t: &mut Thread,
    version: ClassRef,
    attributes: Attributes<'_>,
    name: &[u8],
) -> Result<Option<Handle>> {
    version.annotation_bytes(attributes, name).map(|bytes| t.new_primitive_array(b'B', &bytes)).transpose()
}

/// The text of the `Signature` attribute.
pub(crate) fn signature(t: &mut Thread, file: &ClassFile, attributes: Attributes<'_>) -> Result<Option<Handle>> {
    let index = attributes.named(b"Signature").and_then(|attribute| attribute.index());
    index.filter(|_| file.version().major >= 49).map(|it| t.new_string_modified_utf8(file.pool().utf8(it))).transpose()
}

fn attributes(method: MethodRef) -> Attributes<'static> {
    method.file().method_attributes(method.info())
}

fn method_annotations(t: &mut Thread, method: MethodRef, name: &[u8]) -> Result<Option<Handle>> {
    annotations(t, method.holder, attributes(method), name)
}

/// A method as the last redefinition of its class has left it.
fn newest(method: MethodRef) -> MethodRef {
    RuntimeClass::of(method.holder).newest().runtime_method(method.index)
}

/// The newest version of a field's class, its file, and the field's attributes there.
fn field_attributes(field: &Field) -> (ClassRef, &'static ClassFile, Attributes<'static>) {
    let (version, file) =
        file_of(RuntimeClass::of(&field.class).newest().into()).expect("a class with fields has a file");
    (version, file, file.field_attributes(&file.fields()[usize::from(field.index)]))
}

fn linked(t: &mut Thread, of: Type) -> Result<Option<ClassRef>> {
    file_of(of).map(|(class, _)| t.link(class).map(|()| class)).transpose()
}

fn declarer(mirror: Value) -> ClassRef {
    mirror.object().and_then(|mirror| mirror.mirrored().class()).expect("a member has a class")
}

/// What a `Field` object stands for.
pub(crate) fn field_of(t: &Thread, object: Handle) -> Field {
    declarer(get!(t, object, clazz)).field(get!(t, object, slot).int() as u16)
}

/// What a `Method` or `Constructor` object stands for.
pub(crate) fn method_of(t: &Thread, object: Handle) -> MethodRef {
    // Each use of `get!` remembers the offset in one class.
    let (class, slot) = match object.class().name() == METHOD.as_bytes() {
        true => (get!(t, object, clazz), get!(t, object, slot)),
        false => (get!(t, object, clazz), get!(t, object, slot)),
    };
    declarer(class).runtime_method(slot.int() as u16)
}

fn type_mirror(t: &mut Thread, from: ClassRef, descriptor: &[u8]) -> Result<Handle> {
    t.load_type(&from.runtime_loader, descriptor).and_then(|of| t.mirror(of))
}

pub(crate) fn reflect_field(t: &mut Thread, field: &Field) -> Result<Handle> {
    let (holder, file, attributes) = field_attributes(field);
    let object = t.system_class(FIELD).and_then(|class| t.new_instance(class))?;
    set!(object,
        clazz: t.mirror(holder)?,
        slot: field.index,
        name: t.intern_modified_utf8(field.name())?,
        type: type_mirror(t, holder, field.descriptor())?,
        modifiers: field.flags().bits(),
        trustedFinal: RuntimeClass::is_trusted_final(field),
        signature: signature(t, file, attributes.clone())?,
        annotations: annotations(t, holder, attributes, ANNOTATIONS)?,
    );
    Ok(object)
}

/// Makes a `Method` or a `Constructor`.
pub(crate) fn reflect_method(t: &mut Thread, method: MethodRef) -> Result<Handle> {
    let method = newest(method);
    let (holder, descriptor) = (method.holder, MethodType(method.descriptor()));
    let parameters: Vec<_> = descriptor.parameters().collect();
    let parameters =
        t.new_object_array(vm().known().class, parameters, |t, it| type_mirror(t, holder, it.0).map(Some))?;
    let result = type_mirror(t, holder, descriptor.result().map_or(b"V", |result| result.0))?;
    let exceptions = method.file().declared_exceptions(method.info()).map(|name| resolve(t, holder, name));
    let exceptions = exceptions.collect::<Result<_>>().and_then(|classes| mirrors(t, classes))?;
    // The two classes have these fields at different offsets.
    macro_rules! executable {
        ($class:expr) => {{
            let object = t.system_class($class).and_then(|class| t.new_instance(class))?;
            set!(object,
                clazz: t.mirror(holder)?,
                slot: method.index,
                parameterTypes: parameters,
                exceptionTypes: exceptions,
                modifiers: method.flags().bits(),
                signature: signature(t, method.file(), attributes(method))?,
                annotations: method_annotations(t, method, ANNOTATIONS)?,
                parameterAnnotations: method_annotations(t, method, b"RuntimeVisibleParameterAnnotations")?,
            );
            object
        }};
    }
    if method.signature().is_constructor() {
        return Ok(executable!(CONSTRUCTOR));
    }
    let object = executable!(METHOD);
    set!(object, name: t.intern_modified_utf8(method.name())?, returnType: result);
    set!(object, annotationDefault: method_annotations(t, method, b"AnnotationDefault")?);
    Ok(object)
}

fn executables(t: &mut Thread, of: Type, only_public: bool, kind: &str) -> Result<Handle> {
    let is_wanted = |method: &tenon_link::Method| {
        let is_kind =
            if kind == METHOD { !method.name().starts_with(b"<") } else { method.signature().is_constructor() };
        is_kind && (!only_public || method.flags().contains(MethodFlags::PUBLIC))
    };
    let methods: Vec<_> = linked(t, of)?.into_iter().flat_map(|class| class.methods()).filter(is_wanted).collect();
    let class = t.system_class(kind)?;
    t.new_object_array(class, methods, |t, method| reflect_method(t, RuntimeMethod::of(&method)).map(Some))
}

fn reflect_component(
    t: &mut Thread,
    kind: ClassRef,
    record: ClassRef,
    file: &ClassFile,
    component: RecordComponent<'_>,
) -> Result<Handle> {
    let (name, descriptor) = (file.pool().utf8(component.name), file.pool().utf8(component.descriptor));
    let accessor = record.declared_method(Signature::new(name, &[b"()", descriptor].concat()));
    let object = t.new_instance(kind)?;
    set!(object,
        clazz: t.mirror(record)?,
        name: t.intern_modified_utf8(name)?,
        type: type_mirror(t, record, descriptor)?,
        accessor: accessor.map(|method| reflect_method(t, RuntimeMethod::of(&method))).transpose()?,
        signature: signature(t, file, component.attributes.clone())?,
        annotations: annotations(t, record, component.attributes.clone(), ANNOTATIONS)?,
        typeAnnotations: annotations(t, record, component.attributes, TYPE_ANNOTATIONS)?,
    );
    Ok(object)
}

fn parameters(t: &mut Thread, executable: Handle) -> Result<Option<Handle>> {
    let method = newest(method_of(t, executable));
    let Some(attribute) = attributes(method).named(b"MethodParameters") else { return Ok(None) };
    let (pool, class) = (method.file().pool(), t.system_class("java/lang/reflect/Parameter")?);
    let rows = attribute.data.get(1..).unwrap_or_default().as_chunks::<4>().0.iter().enumerate();
    let array = t.new_object_array(class, rows, |t, (index, row)| {
        let mut row = Reader::new(row);
        let [name, modifiers] = [(); 2].map(|()| row.u2().unwrap_or_default());
        let name = match PoolIndex(name).optional().map(|index| (index, pool.tag(index))) {
            None => None,
            Some((index, tenon_classfile::Tag::Utf8)) => Some(t.new_string_modified_utf8(pool.utf8(index))?),
            Some(_) => return Err(t.throw_new(ILLEGAL_ARGUMENT, "Wrong type at constant pool index")),
        };
        let object = t.new_instance(class)?;
        set!(object, name: name, modifiers: modifiers, executable: executable, index: index as i32);
        Ok(Some(object))
    });
    array.map(Some)
}
