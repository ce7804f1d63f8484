//! The classes that the search for reachable code has met, under small copyable names.
//!
//! Class ids depend on which thread loaded what, so nothing that reaches the output may be ordered by them.

use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use tenon_application::{Application, ClassEntry};
use tenon_archive::Source;
use tenon_classfile::{Code, Opcode, Pc};
use tenon_link::{Cause, Class, ClassId, Linking, Method};

use crate::references::References;

/// A method, by its class and its position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MethodId {
    pub(crate) class: ClassId,
    pub(crate) index: u16,
}

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) method: MethodId,
    pub(crate) pc: Pc,
}

/// The code of one of the application's classes that links.
pub(crate) struct Body {
    references: References,
    /// Each field that the class's own code writes, with a method that does so; sorted.
    writers: OnceCell<Box<[(u16, u16)]>>,
}

impl Deref for Body {
    type Target = References;

    fn deref(&self) -> &References {
        &self.references
    }
}

impl Body {
    pub(crate) fn code(&self, method: u16) -> Option<Code<'_>> {
        self.file.code(&self.file.methods()[usize::from(method)])
    }

    /// The methods of the class that write one of its fields.
    pub(crate) fn writers(&self, field: u16) -> impl Iterator<Item = u16> + Clone {
        let all = self.writers.get_or_init(|| self.writes());
        all[all.partition_point(|pair| pair.0 < field)..]
            .iter()
            .take_while(move |pair| pair.0 == field)
            .map(|pair| pair.1)
    }

    fn writes(&self) -> Box<[(u16, u16)]> {
        let mut pairs = Vec::new();
        for (info, method) in self.file.methods().iter().zip(0..) {
            let Some(code) = self.file.code(info) else { continue };
            let stores = code.instructions().matching(|opcode| matches!(opcode, Opcode::Putfield | Opcode::Putstatic));
            for member in stores.filter_map(|instruction| self.file.pool().member_ref(instruction.pool_index()?)) {
                let field =
                    self.class.declared_field(member.signature).filter(|_| member.class_name == self.class.name());
                pairs.extend(field.map(|field| (field.index, method)));
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs.into()
    }
}

#[derive(Clone)]
struct Known {
    class: Arc<Class>,
    body: Option<Option<Rc<Body>>>,
}

pub(crate) struct Program<'a> {
    pub(crate) application: &'a Application,
    pub(crate) linking: Linking<'a>,
    known: RefCell<Vec<Option<Known>>>,
    /// The jars and folders with the application's own code.
    pub(crate) own: Vec<&'a Arc<Source>>,
}

/// Whether a class is the JDK's, whose code is not searched.
pub(crate) fn is_jdk(class: &Class) -> bool {
    ClassEntry::of(class).is_none()
}

impl<'a> Program<'a> {
    pub(crate) fn new(application: &'a Application, main_classes: &[String]) -> Self {
        let mut own = application.own_sources();
        // In a folder of jars, those with a main class are the application's own.
        if own.len() > 1 && !main_classes.is_empty() {
            let files: Vec<_> = main_classes.iter().map(|name| format!("{}.class", name.replace('.', "/"))).collect();
            own.retain(|source| files.iter().any(|file| source.find(file.as_bytes()).is_some()));
        }
        Self { application, linking: application.linking(), known: RefCell::default(), own }
    }

    /// Whether a jar or folder holds the application's own code, rather than a library.
    pub(crate) fn is_own(&self, source: &Arc<Source>) -> bool {
        self.own.iter().any(|own| Arc::ptr_eq(own, source))
    }

    /// A name for a class, by which [`Self::class`] finds it again.
    pub(crate) fn id(&self, class: &Arc<Class>) -> ClassId {
        let (mut known, index) = (self.known.borrow_mut(), class.id().0 as usize);
        if known.len() <= index {
            known.resize(index + 1, None);
        }
        known[index].get_or_insert_with(|| Known { class: class.clone(), body: None });
        class.id()
    }

    pub(crate) fn method_id(&self, method: &Method) -> MethodId {
        MethodId { class: self.id(&method.class), index: method.index }
    }

    fn with_known<T>(&self, id: ClassId, visit: impl FnOnce(&mut Known) -> T) -> T {
        visit(self.known.borrow_mut()[id.0 as usize].as_mut().expect("every id in use came from `Program::id`"))
    }

    pub(crate) fn class(&self, id: ClassId) -> Arc<Class> {
        self.with_known(id, |known| known.class.clone())
    }

    pub(crate) fn method(&self, id: MethodId) -> Method {
        Method { class: self.class(id.class), index: id.index }
    }

    /// A class's code; `None` if it is the JDK's or does not link.
    pub(crate) fn body(&self, id: ClassId) -> Option<Rc<Body>> {
        self.with_known(id, |Known { class, body }| {
            let read = || {
                let file = self.linking.file(Some(&*class).filter(|class| !is_jdk(class) && !class.is_array())?)?;
                self.linking.link(class).ok()?;
                Some(Rc::new(Body { references: References::new(class.clone(), file), writers: OnceCell::new() }))
            };
            body.get_or_insert_with(read).clone()
        })
    }

    /// A class of the JDK, by its binary name.
    pub(crate) fn jdk_class(&self, name: &str) -> Option<Arc<Class>> {
        self.linking.load(self.linking.linker.bootstrap(), name.replace('.', "/").as_bytes(), Cause::Request).ok()
    }
}
