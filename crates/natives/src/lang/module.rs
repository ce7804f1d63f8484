//! `Module`: Java code tells the VM of each module, and of what it reads and exports.

use std::sync::Arc;

use tenon_classfile::dotted;
use tenon_link::{Audience, Module};

use super::class_loader::internal_name;
use crate::image::modules as journal;
use crate::prelude::*;

natives! {
    "java/lang/Module" {
        defineModule0(t, module: Handle, is_open: bool, version: Option<Handle>, location: Option<Handle>,
            packages: Option<Handle>) => {
            // HotSpot's messages show no version for the JDK's own modules.
            let is_jdk = location.map(|it| t.text(it))
                .is_some_and(|it| it.starts_with("jrt:/java.") || it.starts_with("jrt:/jdk."));
            let version = version.filter(|_| !is_jdk).map(|version| t.text(version));
            define(t, module, is_open, version, packages)
        };
        addReads0(t, from: Handle, to: Option<Handle>) => {
            let to = to.map(|to| t.module(to));
            let (from, to) = (t.module(from), to.as_ref().map_or(Audience::AllUnnamed, Audience::Only));
            from.add_reads(to);
            Ok(journal::note_read(&from, to))
        };
        addExports0(t, from: Handle, package: Handle, to: Handle) => {
            export(t, from, package, Audience::Only(&t.module(to)))
        };
        addExportsToAll0(t, from: Handle, package: Handle) => export(t, from, package, Audience::Everyone);
        addExportsToAllUnnamed0(t, from: Handle, package: Handle) => export(t, from, package, Audience::AllUnnamed);
    }
}

fn export(t: &Thread, from: Handle, package: Handle, to: Audience<'_>) -> Result {
    let (from, package) = (t.module(from), internal_name(t, package));
    from.add_export(&package, to);
    journal::note_export(&from, package, to);
    Ok(())
}

fn define(t: &mut Thread, object: Handle, is_open: bool, version: Option<String>, packages: Option<Handle>) -> Result {
    let name = t.non_null(get!(t, object, name).object()).map(|name| t.text(name))?;
    let loader = t.loader(get!(t, object, loader).object());
    let names = packages.into_iter().flat_map(|array| (0..array.length()).map(move |index| (array, index)));
    let names: Vec<_> = names.filter_map(|(array, index)| Some(internal_name(t, array.element(t, index)?))).collect();
    // The bootstrap loader has classes before it has modules.
    let earlier = if loader.parent().is_none() { Vec::new() } else { loader.classes() };
    for package in &names {
        let holder = loader.module_of_package(package);
        let is_taken = |class: &tenon_link::Class| class.loader().id() == loader.id() && class.package() == package;
        let place = match holder.name() {
            Some(other) => format!("another module, {other},"),
            None if earlier.iter().any(|class| is_taken(class)) => "the unnamed module".into(),
            None => continue,
        };
        let message =
            format!("Package {} for module {name} is already in {place} defined to the class loader", dotted(package));
        return Err(t.throw_new("java/lang/IllegalStateException", message));
    }
    let module = install(t, object, is_open, version, names.iter().map(Vec::as_slice))?;
    journal::note_definition(&module, object, is_open, names);
    Ok(())
}

/// Makes the module that a `Module` object stands for, and gives it its packages.
pub(crate) fn install<'a>(
    t: &mut Thread,
    object: Handle,
    is_open: bool,
    version: Option<String>,
    packages: impl Iterator<Item = &'a [u8]>,
) -> Result<Arc<Module>> {
    let name = t.non_null(get!(t, object, name).object()).map(|name| t.text(name))?;
    let loader = t.loader(get!(t, object, loader).object());
    let module = if name == "java.base" { vm().java_base.clone() } else { Module::named(name, version, is_open) };
    for package in packages {
        // Only a race with another layer's definition can fail here, and the first one stands.
        let _ = loader.assign_package(package, &module);
    }
    loader.register_module(t, &module, object);
    Ok(module)
}
