//! The types that exist at run time: classes, arrays and primitive types.

use crate::{ClassRef, Result, RuntimeClass, RuntimeLoader, Thread, vm};
use tenon_classfile::ClassFlags;
use tenon_classfile::descriptor::FieldType;
use tenon_link::{Cause, Component};

/// What a `Class` object stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    /// A primitive type or `void`, by its descriptor's letter.
    Primitive(u8),
    /// A class, an interface or an array class.
    Class(ClassRef),
}

impl From<ClassRef> for Type {
    fn from(class: ClassRef) -> Type {
        Type::Class(class)
    }
}

impl Type {
    /// The type that a current `Class` object stands for.
    #[inline]
    pub(crate) unsafe fn of_mirror(mirror: tenon_heap::Ref) -> Type {
        let injected = vm().known().mirror.injected;
        // SAFETY: the caller's promise.
        let (number, letter) = unsafe { (mirror.get::<u32>(injected), mirror.get(injected + 4)) };
        number.checked_sub(1).and_then(RuntimeClass::by_id).map_or(Type::Primitive(letter), Type::Class)
    }

    /// The class, unless the type is primitive.
    pub fn class(self) -> Option<ClassRef> {
        match self {
            Type::Primitive(_) => None,
            Type::Class(class) => Some(class),
        }
    }

    /// The first letter of its descriptor.
    pub fn letter(self) -> u8 {
        match self {
            Type::Primitive(letter) => letter,
            Type::Class(class) if class.is_array() => b'[',
            Type::Class(_) => b'L',
        }
    }

    /// Its field descriptor.
    pub fn descriptor(self) -> Vec<u8> {
        match self {
            Type::Primitive(letter) => vec![letter],
            Type::Class(class) if class.is_array() => class.name().to_vec(),
            Type::Class(class) => [b"L", class.name(), b";"].concat(),
        }
    }

    /// The type of an array's components.
    pub fn component(self) -> Option<Type> {
        Some(match self.class()?.component()? {
            Component::Primitive(letter) => Type::Primitive(*letter),
            Component::Reference(class) => RuntimeClass::of(class).into(),
        })
    }

    /// What `Class.getModifiers` gives.
    pub fn modifiers(self) -> ClassFlags {
        let sealed = ClassFlags::ABSTRACT | ClassFlags::FINAL;
        let Type::Class(class) = self else { return sealed | ClassFlags::PUBLIC };
        *class.modifiers.get_or_init(|| {
            let Some(file) = &class.class_file else {
                let visibility = ClassFlags::PUBLIC | ClassFlags::PRIVATE | ClassFlags::PROTECTED;
                return self.component().map_or(sealed, |component| component.modifiers() & visibility | sealed);
            };
            let nested = file.inner_classes().find(|row| file.pool().name(row.inner) == class.declared_name());
            nested.map_or(class.flags(), |row| row.flags()) - ClassFlags::SUPER
        })
    }

    /// The flags in its class file, which for a nested class are not its modifiers.
    pub fn file_flags(self) -> ClassFlags {
        self.class()
            .map_or(self.modifiers(), |class| if class.is_array() { ClassFlags::empty() } else { class.flags() })
    }

    /// Whether it is `other`, or a class that can be assigned to that.
    pub fn is_subtype(self, other: Type) -> bool {
        self.class().zip(other.class()).map_or(self == other, |(class, other)| class.is_subtype(other))
    }
}

impl Thread {
    /// The class of the arrays whose components are of this type.
    pub fn array_class(&mut self, component: Type) -> Result<ClassRef> {
        static OF_PRIMITIVES: [std::sync::OnceLock<ClassRef>; 26] = [const { std::sync::OnceLock::new() }; 26];
        let cell = match component {
            Type::Primitive(letter) => &OF_PRIMITIVES[usize::from(letter - b'A')],
            Type::Class(class) => &class.array,
        };
        if let Some(array) = cell.get() {
            return Ok(array);
        }
        let component = component
            .class()
            .map_or(Component::Primitive(component.letter()), |class| Component::Reference((**class).clone()));
        let array = self.linking(|linking| linking.array_of(component))?;
        Ok(cell.get_or_init(|| RuntimeClass::of(&array)))
    }

    /// The type that a field descriptor, or `V`, means to `loader`. Access is not checked.
    pub fn load_type(&mut self, loader: &RuntimeLoader, descriptor: &[u8]) -> Result<Type> {
        let Some(name) = FieldType(descriptor).class_name() else { return Ok(Type::Primitive(descriptor[0])) };
        Ok(RuntimeClass::of(&*self.linking(|linking| linking.load(loader, name, Cause::Request))?).into())
    }
}
