//! From a name and an initiating loader to a class (JVMS 5.3.1 to 5.3.3).

use std::sync::Arc;

use tenon_classfile::descriptor::{FieldType, array_of, primitive_name};
use tenon_classfile::{ClassFile, ClassFlags};

use crate::class::{Rare, Traits};
use crate::derive::Outline;
use crate::{Cause, Class, Component, Event, Fault, LinkError, Linking, Loader, OBJECT, Result};

impl Linking<'_> {
    /// Loads a class, an interface or an array class through an initiating loader.
    pub fn load(self, loader: &Arc<Loader>, name: &[u8], cause: Cause<'_>) -> Result<Arc<Class>> {
        if name.starts_with(b"[") {
            return self.load_array(loader, name, cause);
        }
        if let Some(class) = loader.find(name) {
            return Ok(class);
        }
        let class = self.host.load(self, loader, name, cause)?;
        if class.name() != name {
            return Err(LinkError::not_found(name, loader, None));
        }
        if class.loader() == loader { Ok(class) } else { Ok(self.record(loader, &class)?.unwrap_or(class)) }
    }

    /// The file of a class, read again if it was released. An array class has none.
    pub fn file(self, class: &Class) -> Option<Arc<ClassFile>> {
        class.file().or_else(|| self.host.reread(class).map(Arc::new))
    }

    pub(crate) fn required_file(self, class: &Class) -> Result<Arc<ClassFile>> {
        self.file(class).ok_or_else(|| Fault::Refused(format!("the file of {class} cannot be read again")).into())
    }

    fn load_array(self, loader: &Arc<Loader>, name: &[u8], cause: Cause<'_>) -> Result<Arc<Class>> {
        let (element, dimensions) = (FieldType(name).element(), FieldType(name).dimensions());
        let mut component = match (element.0, element.class_name()) {
            _ if dimensions > 255 => return Err(LinkError::not_found(name, loader, None)),
            (&[letter], _) if letter != b'V' && primitive_name(letter).is_some() => Component::Primitive(letter),
            (_, Some(class)) if !class.starts_with(b"[") => Component::Reference(self.load(loader, class, cause)?),
            _ => return Err(LinkError::not_found(name, loader, None)),
        };
        for _ in 1..dimensions {
            component = Component::Reference(self.array_of(component)?);
        }
        self.array_of(component)
    }

    /// The array class with this component type (JVMS 5.3.3).
    pub fn array_of(self, component: Component) -> Result<Arc<Class>> {
        let bootstrap = self.linker.bootstrap();
        let (name, holder) = match &component {
            Component::Primitive(letter) => (vec![b'[', *letter], None),
            Component::Reference(class) => (array_of(class.name()), Some(class.clone())),
        };
        let loader = holder.as_ref().map_or(bootstrap, |class| class.loader());
        let unnamed = holder.as_ref().filter(|class| class.element().is_some_and(Class::is_hidden));
        if let Some(array) = unnamed.map_or_else(|| loader.find(&name), |class| class.state.lock().array.clone()) {
            return Ok(array);
        }
        if FieldType(&name).dimensions() > 255 {
            return Err(Fault::TooManyDimensions(name.into()).into());
        }

        let system = |name: &[u8]| self.load(bootstrap, name, Cause::Request);
        let object = system(OBJECT)?;
        let visibility = holder.as_ref().map_or(ClassFlags::PUBLIC, |class| class.flags() & ClassFlags::PUBLIC);
        let array = self.assemble(Outline {
            name: name.into(),
            flags: visibility | ClassFlags::ABSTRACT | ClassFlags::FINAL,
            loader: loader.clone(),
            module: holder.as_ref().unwrap_or(&object).module().clone(),
            super_class: Some(object),
            interfaces: [system(b"java/lang/Cloneable")?, system(b"java/io/Serializable")?].into(),
            traits: Traits::default(),
            rare: Some(Box::new(Rare { component: Some(component), ..Rare::default() })),
            origin: holder.as_ref().map_or(0, |class| class.origin()),
            file: None,
        });
        self.host.observe(Event::Created(&array));
        let earlier = match unnamed {
            None => loader.insert(&array),
            Some(class) => Some(class.state.lock().array.get_or_insert(array.clone()).clone()).filter(|a| *a != array),
        };
        match (earlier, unnamed) {
            (Some(earlier), _) => {
                self.discard(&array);
                return Ok(earlier);
            }
            (None, Some(_)) => loader.insert_unnamed(&array),
            (None, None) => {}
        }
        Ok(array)
    }

    pub(crate) fn discard(self, class: &Arc<Class>) {
        self.host.observe(Event::Discarded(class));
        self.linker.retire(class);
    }
}
