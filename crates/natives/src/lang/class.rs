//! `Class`: a type's name, supertypes, nesting and attributes.

use tenon_classfile::descriptor::primitive_name;
use tenon_classfile::{ClassFile, ClassFlags, InnerClass, PoolIndex, Version, text};

use super::class_loader::internal_name;
use crate::prelude::*;
use crate::reflect::member::{annotations, signature};

natives! {
    "java/lang/Class" {
        registerNatives(_) => Ok(());
        forName0(t, name: Handle, initializes: bool, loader: Option<Handle>) => for_name(t, name, initializes, loader);
        getPrimitiveClass(t, name: String) => match (b'A'..=b'Z').find(|&it| primitive_name(it) == Some(&name)) {
            Some(letter) => t.mirror(Type::Primitive(letter)),
            None => Err(t.throw_new("java/lang/ClassNotFoundException", name)),
        };
        isInstance(_, this: Type, object: Option<Handle>) => {
            Ok(object.is_some_and(|it| Type::Class(it.class()).is_subtype(this)))
        };
        isAssignableFrom(_, this: Type, other: Type) => Ok(other.is_subtype(this));
        isInterface(_, this: Type) => Ok(this.class().is_some_and(|class| class.is_interface()));
        isArray(_, this: Type) => Ok(this.letter() == b'[');
        isPrimitive(_, this: Type) => Ok(this.class().is_none());
        isHidden(_, this: Type) => Ok(this.class().is_some_and(|class| class.is_hidden()));
        isRecord0(_, this: Type) => Ok(is_record(this));
        initClassName(t, this: Handle) => {
            let name = name_of(t, this.mirrored())?;
            set!(this, name: name);
            Ok(name)
        };
        getSuperclass(t, this: Type) => {
            let parent = this.class().filter(|class| !class.is_interface()).and_then(|class| class.parent());
            parent.map(|parent| t.mirror(parent)).transpose()
        };
        getInterfaces0(t, this: Type) => {
            let interfaces = this.class().map_or(&[][..], |class| class.interfaces());
            mirrors(t, interfaces.iter().map(|interface| RuntimeClass::of(interface)).collect())
        };
        getModifiers(_, this: Type) => Ok(this.modifiers().bits());
        getClassAccessFlagsRaw0(_, this: Type) => Ok(this.file_flags().bits());
        getClassFileVersion0(_, this: Type) => {
            let newest = Version { major: Version::major_of(vm().release()), minor: 0 };
            let version = file_of(this).map_or(newest, |(_, file)| file.version());
            Ok(i32::from(version.minor) << 16 | i32::from(version.major))
        };
        getSigners(t, this: Type) => this.class().and_then(|it| it.signers(t)).map(|it| t.clone_object(it)).transpose();
        setSigners(_, this: Type, signers: Option<Handle>) => {
            file_of(this).inspect(|(class, _)| class.set_signers(signers));
            Ok(())
        };
        getProtectionDomain0(t, this: Type) => Ok(protection_domain(t, this));
        desiredAssertionStatus0(_, class: Type) => Ok(file_of(class).is_some_and(|(class, _)| {
            settings().assertions.status(&class.binary_name(), class.loader() == vm().linker.bootstrap())
        }));
        getEnclosingMethod0(t, this: Type) => with_file(t, this, enclosing_method);
        getDeclaringClass0(t, this: Type) => with_file(t, this, declaring_class);
        getSimpleBinaryName0(t, this: Type) => with_file(t, this, |t, class, file| {
            let name = own_row(class, file).and_then(|row| row.name);
            name.map(|name| t.intern_modified_utf8(file.pool().utf8(name))).transpose()
        });
        getDeclaredClasses0(t, this: Type) => declared_classes(t, this);
        getGenericSignature0(t, this: Type) => with_file(t, this, |t, _, file| signature(t, file, file.attributes()));
        getRawAnnotations(t, this: Type) => {
            with_file(t, this, |t, class, file| annotations(t, class,  file.attributes(), b"RuntimeVisibleAnnotations"))
        };
        getRawTypeAnnotations(t, this: Type) => {
            with_file(t, this, |t, class, file| annotations(t, class,  file.attributes(), b"RuntimeVisibleTypeAnnotations"))
        };
        getConstantPool(t, this: Handle) => with_file(t, this.mirrored(), |t, _, _| {
            let class = t.system_class("jdk/internal/reflect/ConstantPool")?;
            let pool = t.new_instance(class)?;
            set!(pool, constantPoolOop: this);
            Ok(Some(pool))
        });
        getNestHost0(t, this: ClassRef) => nest_host(t, this).and_then(|host| t.mirror(host));
        getNestMembers0(t, this: ClassRef) => nest_members(t, this);
        getPermittedSubclasses0(t, this: Type) => with_file(t, this, |t, class, file| {
            let permitted = file.permitted_subclasses().map(|names| loadable(t, class, names)).transpose()?;
            permitted.map(|classes| mirrors(t, classes)).transpose()
        });
    }
}

/// The class and its file, unless the type is primitive or an array.
pub(crate) fn file_of(of: Type) -> Option<(ClassRef, &'static ClassFile)> {
    of.class().and_then(|class| Some((class, class.class_file.as_deref()?)))
}

/// What `answer` makes of the type's newest version and its file; null if it has none.
pub(crate) fn with_file(
    t: &mut Thread,
    of: Type,
    answer: impl FnOnce(&mut Thread, ClassRef, &'static ClassFile) -> Result<Option<Handle>>,
) -> Result<Option<Handle>> {
    of.class().and_then(|class| file_of(class.newest().into())).map_or(Ok(None), |(class, file)| answer(t, class, file))
}

pub(crate) fn is_record(of: Type) -> bool {
    file_of(of).is_some_and(|(class, file)| {
        class.flags().contains(ClassFlags::FINAL)
            && file.super_name() == Some(b"java/lang/Record")
            && file.record_components().is_some()
    })
}

pub(super) fn protection_domain(t: &Thread, of: Type) -> Option<Handle> {
    RuntimeClass::of(of.class()?.element()?).protection_domain(t)
}

/// The interned string that `Class.getName` gives.
pub(super) fn name_of(t: &mut Thread, of: Type) -> Result<Handle> {
    let name = match of {
        Type::Primitive(letter) => t.new_string(primitive_name(letter).unwrap_or_default())?,
        Type::Class(class) => t.new_string(&class.binary_name())?,
    };
    Ok(t.intern(name))
}

pub(crate) fn mirrors(t: &mut Thread, classes: Vec<ClassRef>) -> Result<Handle> {
    t.new_object_array(vm().known().class, classes, |t, class| t.mirror(class).map(Some))
}

fn for_name(t: &mut Thread, name: Handle, initializes: bool, loader: Option<Handle>) -> Result<Handle> {
    let given = t.modified_utf8(name);
    let is_legal = !given.is_empty() && !given.contains(&b'/');
    let name = if is_legal { internal_name(t, name) } else { given };
    let class = if is_legal { t.find_class(&t.loader(loader), &name)? } else { None };
    let class = class.ok_or_else(|| t.throw_new("java/lang/ClassNotFoundException", text(&name)))?;
    if initializes {
        t.initialize(class)?;
    }
    t.mirror(class)
}

/// The class that an entry of the constant pool names.
pub(crate) fn class_at(t: &mut Thread, class: ClassRef, index: PoolIndex) -> Result<ClassRef> {
    resolve(t, class, class.pool().name(index))
}

pub(crate) fn resolve(t: &mut Thread, from: ClassRef, name: &[u8]) -> Result<ClassRef> {
    Ok(RuntimeClass::of(&*t.linking(|linking| linking.resolve_class(from, name))?))
}

fn own_row(class: ClassRef, file: &ClassFile) -> Option<InnerClass> {
    file.inner_classes().find(|row| file.pool().name(row.inner) == class.declared_name())
}

fn enclosing_method(t: &mut Thread, class: ClassRef, file: &ClassFile) -> Result<Option<Handle>> {
    let Some(enclosing) = file.enclosing_method() else { return Ok(None) };
    let outer = class_at(t, class, enclosing.class)?;
    let parts = t.new_array(vm().known().object_array, 3)?;
    parts.set_element(0, Some(t.mirror(outer)?));
    if let Some(method) = enclosing.method.map(|index| file.pool().name_and_type(index)) {
        parts.set_element(1, Some(t.intern_modified_utf8(method.name)?));
        parts.set_element(2, Some(t.new_string_modified_utf8(method.descriptor)?));
    }
    Ok(Some(parts))
}

/// Both classes must say that one is a member of the other.
fn check_membership(t: &mut Thread, outer: ClassRef, inner: ClassRef) -> Result {
    let lists_it = |file: &ClassFile| file.inner_classes().any(|row| file.pool().name(row.inner) == inner.name());
    if outer.class_file.as_deref().is_some_and(lists_it) {
        return Ok(());
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(t.throw_new("java/lang/IncompatibleClassChangeError", message))
}

fn declaring_class(t: &mut Thread, class: ClassRef, file: &ClassFile) -> Result<Option<Handle>> {
    let Some(index) = own_row(class, file).and_then(|row| row.outer) else { return Ok(None) };
    let outer = class_at(t, class, index)?;
    check_membership(t, outer, class)?;
    t.mirror(outer).map(Some)
}

fn declared_classes(t: &mut Thread, of: Type) -> Result<Handle> {
    let mut members = Vec::new();
    if let Some((class, file)) = file_of(of) {
        for row in file.inner_classes().filter(|row| row.outer.is_some_and(|it| file.pool().name(it) == class.name())) {
            members.push(class_at(t, class, row.inner)?);
        }
    }
    mirrors(t, members)
}

pub(super) fn nest_host(t: &mut Thread, class: ClassRef) -> Result<ClassRef> {
    Ok(RuntimeClass::of(&*t.linking(|linking| linking.nest_host(class))?))
}

/// Those of the named classes that can be loaded.
fn loadable<'a>(t: &mut Thread, from: ClassRef, names: impl Iterator<Item = &'a [u8]>) -> Result<Vec<ClassRef>> {
    let fatal = t.system_class("java/lang/VirtualMachineError")?;
    let mut classes = Vec::new();
    for name in names {
        match resolve(t, from, name).map_err(|thrown| t.catch(thrown)) {
            Ok(class) => classes.push(class),
            Err(exception) if exception.is_instance_of(fatal) => return Err(t.throw(exception)),
            Err(_) => {}
        }
    }
    Ok(classes)
}

fn nest_members(t: &mut Thread, class: ClassRef) -> Result<Handle> {
    let host = nest_host(t, class)?;
    let mut members = vec![host];
    for member in loadable(t, host, host.class_file.iter().flat_map(|file| file.nest_members()))? {
        if nest_host(t, member)? == host {
            members.push(member);
        }
    }
    mirrors(t, members)
}
