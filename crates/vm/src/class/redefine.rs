//! Replaces the code of a loaded class, as an agent asks.
//!
//! The new file becomes a *version*: a second [`RuntimeClass`] for the same class, with a constant pool of its own. Each
//! method's code is swapped with the version's, so new calls run the new code while old frames finish the old.

use std::sync::Arc;

use tenon_classfile::ClassFile;

use crate::{ClassRef, MethodRef, Result, RuntimeMethod, Thread};

impl RuntimeMethod {
    /// The version of this method that a call would run now.
    pub fn current(&'static self) -> MethodRef {
        self.entry.code().map_or(self, |code| code.method)
    }
}

/// What a redefinition changes that it may not.
fn forbidden_change(old: &ClassFile, new: &ClassFile) -> Option<&'static str> {
    let fields = |file: &ClassFile| {
        file.fields().iter().map(|it| (it.flags, file.field_signature(it).digest())).collect::<Vec<_>>()
    };
    let methods = |file: &ClassFile| {
        let mut all: Vec<_> = file.methods().iter().map(|it| (file.method_signature(it), it.flags.bits())).collect();
        all.sort_unstable();
        all.into_iter()
            .map(|(signature, flags)| ([signature.name, signature.descriptor].concat(), flags))
            .collect::<Vec<_>>()
    };
    let changes = [
        (
            old.super_name() != new.super_name() || !old.interface_names().eq(new.interface_names()),
            "change superclass or interfaces",
        ),
        (old.flags() != new.flags(), "change the class modifiers"),
        (fields(old) != fields(new), "change the schema (add/remove fields)"),
        (old.methods().len() < new.methods().len(), "add a method"),
        (methods(old) != methods(new), "delete a method"),
    ];
    changes.into_iter().find_map(|(is_changed, what)| is_changed.then_some(what))
}

impl Thread {
    /// Gives each class the method bodies and annotations of another file, which must declare the same members. If one
    /// file is refused, no class changes.
    pub fn redefine(&mut self, files: Vec<(ClassRef, Vec<u8>)>) -> Result {
        let checked = files.into_iter().map(|(class, bytes)| Ok((class, self.check_replacement(class, bytes)?)));
        let mut pairs = Vec::new();
        for (class, file) in checked.collect::<Result<Vec<_>>>()? {
            let version = class.add_version(Arc::new(file));
            let methods =
                (0..class.method_count()).map(|index| (class.runtime_method(index), version.runtime_method(index)));
            pairs.extend(methods.filter(|(_, new)| new.bytecode().is_some()));
        }
        pairs.iter().try_for_each(|&(_, new)| self.code_of(new).map(drop))?;
        self.stop_world(|_, _| {
            crate::compiled::invalidate_all();
            pairs.iter().for_each(|(old, new)| old.entry.swap_code(&new.entry));
        });
        Ok(())
    }

    fn check_replacement(&mut self, class: ClassRef, bytes: Vec<u8>) -> Result<ClassFile> {
        let old = class.class_file.as_ref().expect("an array class is not redefined");
        let rules = self.try_linking(|linking| linking.rules(class.loader(), false));
        let file = ClassFile::parse(bytes, Some(class.name()), rules)
            .map_err(|error| self.throw_new("java/lang/ClassFormatError", error.to_string()))?;
        if let Some(what) = forbidden_change(old, &file) {
            let message = format!("class redefinition failed: attempted to {what}");
            return Err(self.throw_new("java/lang/UnsupportedOperationException", message));
        }
        self.link(class)?;
        if class.loader().parent().is_some() && crate::vm().options.verification != tenon_link::Verification::None {
            self.linking(|linking| linking.verify_file(class, &file))?;
        }
        self.mirror(class).map(|_| file)
    }
}
