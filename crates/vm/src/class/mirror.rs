//! The `java.lang.Class` object of each type, which also holds a class's static fields (JVMS 5.4.2).

use tenon_classfile::Constant;

use crate::observe::record::{self, Step};
use crate::{ClassRef, Global, Handle, Result, RuntimeClass, Thread, Type, Value, vm};

/// The fields of `java.lang.Class` that the VM fills in. Those that are optional came after JDK 21.
pub(crate) struct MirrorFields {
    /// Two `u32`s: one more than the class's id, or 0; and a primitive type's letter.
    pub injected: usize,
    pub module: usize,
    loader: usize,
    component: usize,
    class_data: usize,
    protection_domain: Option<usize>,
    modifiers: Option<(usize, u8)>,
    file_flags: Option<usize>,
    primitive: Option<usize>,
}

impl MirrorFields {
    pub fn of(class: ClassRef) -> MirrorFields {
        MirrorFields {
            injected: class.injected_offset(),
            module: class.offset("module"),
            loader: class.offset("classLoader"),
            component: class.offset("componentType"),
            class_data: class.offset("classData"),
            protection_domain: class.find_offset("protectionDomain"),
            modifiers: class
                .find_field("modifiers")
                .map(|field| (RuntimeClass::offset_of(&field), field.descriptor()[0])),
            file_flags: class.find_offset("classFileAccessFlags"),
            primitive: class.find_offset("primitive"),
        }
    }
}

impl Handle {
    /// The type that this `Class` object stands for.
    #[inline]
    pub fn mirrored(self) -> Type {
        // SAFETY: a handle's reference is current and not null.
        unsafe { Type::of_mirror(self.raw()) }
    }
}

impl Thread {
    /// The `Class` object of a type, which is made when it is first asked for.
    #[inline]
    pub fn mirror(&mut self, of: impl Into<Type>) -> Result<Handle> {
        let of = of.into();
        match of.class().and_then(|class| class.mirror.get()) {
            Some(&root) => Ok(self.local(Handle::of_root(root))),
            None => self.escape(|t| t.publish_mirror(of)),
        }
    }

    /// The root that holds a class's `Class` object.
    pub(crate) fn mirror_root(&mut self, class: ClassRef) -> Result<tenon_heap::Root> {
        self.mirror(class).map(|_| *class.mirror.get().expect("it was just made"))
    }

    fn publish_mirror(&mut self, of: Type) -> Result<Handle> {
        match of {
            Type::Class(class) => {
                let mirror = record::step(Step::Prepare, class, || self.new_mirror(of))?;
                Ok(Handle::of_root(*class.mirror.get_or_init(|| class.keep_root(mirror.raw()))))
            }
            Type::Primitive(letter) => {
                let cell = &vm().primitive_mirrors[usize::from(letter - b'A')];
                if let Some(mirror) = cell.get() {
                    return Ok(mirror.handle());
                }
                let mirror = self.new_mirror(of)?;
                Ok(cell.get_or_init(|| Global::new(mirror)).handle())
            }
        }
    }

    fn new_mirror(&mut self, of: Type) -> Result<Handle> {
        let known = vm().known();
        let fields = &known.mirror;
        let statics = of.class().inspect(|class| class.describe()).map_or(0, |class| class.layout().static_size());
        let mirror = self.allocate_bytes(known.class, known.statics_base + statics as usize)?;
        match of {
            Type::Primitive(letter) => {
                mirror.set(fields.injected + 4, letter);
                fields.primitive.inspect(|&offset| mirror.set(offset, 1u8));
                mirror.set_object(fields.module, vm().loaders.bootstrap.module_object(self, &vm().java_base));
            }
            Type::Class(class) => {
                mirror.set(fields.injected, class.number + 1);
                mirror.set_object(fields.loader, class.runtime_loader.object(self));
                mirror.set_object(fields.module, class.runtime_loader.module_object(self, class.module()));
                mirror.set_object(fields.class_data, class.class_data.map(Handle::of_root));
                fields.protection_domain.inspect(|&offset| mirror.set_object(offset, class.protection_domain(self)));
                fields
                    .file_flags
                    .filter(|_| !class.is_array())
                    .inspect(|&offset| mirror.set(offset, class.flags().bits()));
                self.set_constant_values(class, mirror)?;
            }
        }
        if let Some((offset, letter)) = fields.modifiers {
            mirror.set_value(offset, letter, of.modifiers().bits().into());
        }
        if let Some(component) = of.component() {
            mirror.set_object(fields.component, Some(self.mirror(component)?));
        }
        Ok(mirror)
    }

    fn set_constant_values(&mut self, class: ClassRef, mirror: Handle) -> Result {
        let Some(file) = &class.class_file else { return Ok(()) };
        for (info, field) in file.fields().iter().zip(class.fields()).filter(|(_, field)| field.is_static()) {
            let value: Value = match info.constant_value.map(|index| file.pool().get(index)) {
                Some(Constant::Integer(value)) => value.into(),
                Some(Constant::Long(value)) => value.into(),
                Some(Constant::Float(value)) => value.into(),
                Some(Constant::Double(value)) => value.into(),
                Some(Constant::String { value }) => self.intern_modified_utf8(file.pool().utf8(value))?.into(),
                _ => continue,
            };
            mirror.set_value(RuntimeClass::offset_of(&field), field.descriptor()[0], value);
        }
        Ok(())
    }
}
