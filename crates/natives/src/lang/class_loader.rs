//! `ClassLoader` and `BootLoader`: defining and finding classes.

use std::collections::BTreeSet;

use tenon_classfile::text;
use tenon_link::Class;
use tenon_vm::{ClassSource, HiddenClass};

use super::class::nest_host;
use crate::prelude::*;
use crate::{boot_path, class_path};

/// The flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

type Nullable = Option<Handle>;

natives! {
    "java/lang/ClassLoader" {
        registerNatives(_) => Ok(());
        defineClass1(t, loader: Nullable, name: Nullable, file: Handle, start: i32, length: i32,
            domain: Nullable, source: Nullable) => {
            let bytes = slice(t, file, start, length)?;
            define_plain(t, bytes, [loader, name, domain, source])
        };
        defineClass2(t, loader: Nullable, name: Nullable, buffer: Handle, start: i32, length: i32,
            domain: Nullable, source: Nullable) => {
            let address =
                std::ptr::with_exposed_provenance((get!(t, buffer, address).long() + i64::from(start)) as usize);
            // SAFETY: the caller passes a direct buffer with its own position and remaining length.
            let bytes = unsafe { std::slice::from_raw_parts(address, length as usize) }.to_vec();
            define_plain(t, bytes, [loader, name, domain, source])
        };
        defineClass0(t, loader: Nullable, lookup: ClassRef, name: Nullable, file: Handle, start: i32, length: i32,
                     domain: Nullable, initializes: bool, flags: i32, class_data: Nullable) => {
            let bytes = slice(t, file, start, length)?;
            let nest_host = (flags & NESTMATE != 0).then(|| nest_host(t, lookup)).transpose()?;
            let hidden =
                (flags & HIDDEN != 0).then_some(HiddenClass { nest_host, strong: flags & STRONG != 0, class_data });
            let source = lookup.binary_name();
            let source = ClassSource { bytes: bytes.into(), protection_domain: domain, source: Some(&source), hidden, ..Default::default() };
            let mirror = define(t, loader, name, source)?;
            let class = mirror.mirrored().class().expect("it was defined from a file");
            if initializes { t.initialize(class) } else { t.link(class) }.map(|()| mirror)
        };
        findBootstrapClass(t, name: Nullable) => {
            let name = name.map(|name| internal_name(t, name)).filter(|name| !name.is_empty());
            let class = name.map(|name| t.find_class(&t.loader(None), &name)).transpose()?.flatten();
            class.map(|class| t.mirror(class)).transpose()
        };
        findLoadedClass0(t, this: Handle, name: Nullable) => {
            let Some(name) = name.map(|name| internal_name(t, name)) else { return Ok(None) };
            let loader = t.loader(Some(this));
            match loader.find(&name) {
                Some(class) => t.mirror(RuntimeClass::of(&class)).map(Some),
                None => Ok(class_path::load(t, &loader, &name)),
            }
        };
        retrieveDirectives(t) => assertion_directives(t);
    }
    "jdk/internal/loader/BootLoader" {
        setBootLoaderUnnamedModule0(t, module: Handle) => {
            let loader = t.loader(None);
            Ok(loader.register_module(t, loader.unnamed_module(), module))
        };
        getSystemPackageNames(t) => {
            let classes = vm().linker.bootstrap().classes();
            let located = classes.iter().filter(|class| !class.package().is_empty() && location(class).is_some());
            let packages: BTreeSet<_> = located.map(|class| class.package()).collect();
            t.new_object_array(vm().known().string, packages, |t, package| t.new_string(&text(package)).map(Some))
        };
        getSystemPackageLocation(t, package: Handle) => {
            let package = t.modified_utf8(package);
            let member = vm().linker.bootstrap().classes().into_iter().find(|class| class.package() == package);
            member.and_then(|class| location(&class)).map(|location| t.new_string(&location)).transpose()
        };
    }
}

/// Where the bootstrap loader has read the package of one of its classes from. That of a proxy comes from nowhere.
fn location(class: &Class) -> Option<String> {
    let outside = boot_path::location(class.package());
    let Some(module) = class.module().name() else { return outside };
    let is_read = outside.is_some() || vm().jdk.image().module_of_package(class.package()) == Some(module);
    is_read.then(|| format!("jrt:/{module}"))
}

/// A name with slashes in place of its dots.
pub(crate) fn internal_name(t: &Thread, name: Handle) -> Vec<u8> {
    t.modified_utf8(name).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

/// A part of a `byte[]`.
pub(crate) fn slice(t: &mut Thread, array: Handle, start: i32, length: i32) -> Result<Vec<u8>> {
    let range = crate::reflect::array::region(t, array, start, length)?;
    Ok(array.elements(t)[range].to_vec())
}

pub(crate) fn define(t: &mut Thread, loader: Nullable, name: Nullable, source: ClassSource<'_>) -> Result<Handle> {
    let name = name.map(|name| internal_name(t, name));
    t.define_class(&t.loader(loader), ClassSource { name: name.as_deref(), ..source })
}

fn define_plain(t: &mut Thread, bytes: Vec<u8>, [loader, name, domain, source]: [Nullable; 4]) -> Result<Handle> {
    let source = source.map(|source| t.text(source));
    let mirror = define(
        t,
        loader,
        name,
        ClassSource { bytes: bytes.into(), protection_domain: domain, source: source.as_deref(), ..Default::default() },
    )?;
    mirror.mirrored().class().and_then(|class| class_path::note(t, class, source.as_deref()?));
    Ok(mirror)
}

fn assertion_directives(t: &mut Thread) -> Result<Handle> {
    let assertions = &settings().assertions;
    let class = t.system_class("java/lang/AssertionStatusDirectives")?;
    let directives = t.new_instance(class)?;
    let mut columns = |rules: &[(String, bool)]| -> Result<_> {
        let names = t.new_object_array(vm().known().string, rules, |t, rule| t.new_string(&rule.0).map(Some))?;
        Ok((names, t.new_primitive_array(b'Z', &rules.iter().map(|rule| u8::from(rule.1)).collect::<Vec<_>>())?))
    };
    let (classes, packages) = (columns(&assertions.classes)?, columns(&assertions.packages)?);
    set!(directives, classes: classes.0, classEnabled: classes.1, packages: packages.0, packageEnabled: packages.1);
    set!(directives, deflt: assertions.user);
    Ok(directives)
}
