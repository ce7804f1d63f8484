//! The classes that the check has met, under small copyable names that all threads share.
//!
//! Class ids depend on which thread loaded what, so nothing that reaches the output may be ordered by them.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tenon_application::{Application, ClassEntry};
use tenon_archive::Source;
use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{ClassFile, ClassFlags, Pc, Signature};
use tenon_link::{Cause, Class, ClassId, Field, Linking, Method};

use crate::body::{Body, Code, Proven};
use crate::catalog::library_of;
use crate::metadata::is_merged;

/// A method, by its class and its position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MethodId {
    pub(crate) class: ClassId,
    pub(crate) index: u16,
}

/// A field, by its class and its position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldId {
    pub(crate) class: ClassId,
    pub(crate) index: u16,
}

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) method: MethodId,
    pub(crate) pc: Pc,
}

/// A class, with what the search asks of it most often.
pub(crate) struct Known {
    pub(crate) class: Arc<Class>,
    /// Whether it has code of the application's: it is neither the JDK's nor an array class.
    pub(crate) has_code: bool,
    pub(crate) is_jdk: bool,
    /// Whether it is an enum with code.
    pub(crate) is_enum: bool,
    pub(crate) initializer: Option<u16>,
    /// Its superclass, unless that is the JDK's.
    pub(crate) parent: Option<ClassId>,
    body: OnceLock<Option<Box<Body>>>,
}

/// The size of the first block of classes. Each further block is twice as large, so none ever moves.
const FIRST_BLOCK: usize = 256;

pub(crate) struct Program<'a> {
    pub(crate) application: &'a Application,
    known: [OnceLock<Box<[OnceLock<Known>]>>; 25],
    /// The classes with code that have been met, and that the sweep has not taken yet.
    unswept: Mutex<Vec<ClassId>>,
    /// One for each thread.
    proven: Box<[Mutex<Proven>]>,
    /// The jars and folders with the application's own code.
    pub(crate) own: Vec<&'a Arc<Source>>,
    /// The root packages of the main classes.
    own_roots: Vec<Vec<u8>>,
    /// Whether libraries were merged into the own jars.
    is_merged: bool,
}

/// Whether a class is the JDK's, whose code is not searched.
pub(crate) fn is_jdk(class: &Class) -> bool {
    ClassEntry::of(class).is_none()
}

/// Each parameter of a method, with the last of the argument slots that it takes.
pub(crate) fn parameter_slots(method: &Method) -> impl Iterator<Item = (usize, FieldType<'_>)> {
    MethodType(method.descriptor()).parameters().scan(usize::from(!method.is_static()), |next, parameter| {
        *next += parameter.kind().slots();
        Some((*next - 1, parameter))
    })
}

impl<'a> Program<'a> {
    /// Call it within [`Application::run`].
    pub(crate) fn new(application: &'a Application, main_classes: &[String]) -> Self {
        let mut own = application.own_sources();
        // In a folder of jars, those with a main class are the application's own.
        if own.len() > 1 && !main_classes.is_empty() {
            let files: Vec<_> = main_classes.iter().map(|name| format!("{}.class", name.replace('.', "/"))).collect();
            own.retain(|source| files.iter().any(|file| source.find(file.as_bytes()).is_some()));
        }
        let mains = main_classes.iter().cloned().chain(application.main_class());
        let roots = mains.map(|name| library_of(name.replace('.', "/").as_bytes()).to_vec());
        let own_roots: Vec<_> = roots.collect();
        let is_merged = own.iter().any(|source| is_merged(source, &own_roots));
        let classes = application.class_count();
        Self {
            application,
            known: Default::default(),
            unswept: Mutex::default(),
            proven: (0..rayon::current_num_threads()).map(|_| Mutex::new(Proven::new(classes))).collect(),
            own,
            own_roots,
            is_merged,
        }
    }

    #[inline]
    pub(crate) fn linking(&self) -> Linking<'a> {
        self.application.linking()
    }

    /// Whether a jar or folder holds the application's own code, rather than a library.
    pub(crate) fn is_own(&self, source: &Arc<Source>) -> bool {
        self.own.iter().any(|own| Arc::ptr_eq(own, source))
    }

    /// Whether a class of a jar or folder is the application's own, rather than a library's that was merged into it.
    pub(crate) fn is_own_code(&self, source: &Arc<Source>, class: &[u8]) -> bool {
        self.is_own(source) && !(self.is_merged && self.is_beside_main(class))
    }

    /// Whether there is a main class, and a class lies outside its root package.
    pub(crate) fn is_beside_main(&self, class: &[u8]) -> bool {
        !self.own_roots.is_empty() && self.own_roots.iter().all(|it| it != library_of(class))
    }

    /// The same, of a class that has been met.
    pub(crate) fn is_own_class(&self, id: ClassId) -> bool {
        self.application.source_of(self.class(id)).is_some_and(|source| self.is_own_code(source, self.class(id).name()))
    }

    #[inline]
    fn slot(&self, id: ClassId) -> &OnceLock<Known> {
        let position = id.0 as usize + FIRST_BLOCK;
        let size = 1 << position.ilog2();
        let block = &self.known[(position / FIRST_BLOCK).ilog2() as usize];
        &block.get_or_init(|| (0..size).map(|_| OnceLock::new()).collect())[position - size]
    }

    /// A name for a class, by which [`Self::class`] finds it again.
    #[inline]
    pub(crate) fn id(&self, class: &Arc<Class>) -> ClassId {
        self.slot(class.id()).get_or_init(|| self.meet(class));
        class.id()
    }

    fn meet(&self, class: &Arc<Class>) -> Known {
        let has_code = !is_jdk(class) && !class.is_array();
        let parent = class.super_class().filter(|parent| !is_jdk(parent)).map(|parent| self.id(parent));
        if has_code {
            self.unswept.lock().push(class.id());
        }
        let initializer = class.declared_method(Signature::CLASS_INITIALIZER).map(|method| method.index);
        let is_enum = has_code && class.flags().contains(ClassFlags::ENUM);
        Known {
            class: class.clone(),
            has_code,
            is_jdk: is_jdk(class),
            is_enum,
            initializer,
            parent,
            body: OnceLock::new(),
        }
    }

    /// The class with code that was met last, of those that no one has taken yet. Its file is still in the cache.
    pub(crate) fn take_unswept(&self) -> Option<ClassId> {
        self.unswept.lock().pop()
    }

    pub(crate) fn method_id(&self, method: &Method) -> MethodId {
        MethodId { class: self.id(&method.class), index: method.index }
    }

    #[inline]
    pub(crate) fn known(&self, id: ClassId) -> &Known {
        // The sweep can take a class from the thread that is still noting it.
        let slot = self.slot(id);
        slot.get().unwrap_or_else(|| slot.wait())
    }

    #[inline]
    pub(crate) fn class(&self, id: ClassId) -> &Arc<Class> {
        &self.known(id).class
    }

    pub(crate) fn method(&self, id: MethodId) -> Method {
        self.class(id.class).method(id.index)
    }

    pub(crate) fn signature(&self, id: MethodId) -> Signature<'_> {
        self.class(id.class).method_signature(id.index)
    }

    pub(crate) fn field(&self, id: FieldId) -> Field {
        self.class(id.class).field(id.index)
    }

    /// A class's code; `None` if it is the JDK's or does not link.
    #[inline]
    pub(crate) fn body(&self, id: ClassId) -> Option<&Body> {
        self.kept_body(id).filter(|body| body.is_linked)
    }

    /// A method's code; `None` if it has none that can run.
    #[inline]
    pub(crate) fn code(&self, method: MethodId) -> Option<Code<'_>> {
        self.body(method.class)?.code(method.index)
    }

    /// A class's code, whether it links or not. The first thread to ask resolves it.
    #[inline]
    pub(crate) fn kept_body(&self, id: ClassId) -> Option<&Body> {
        self.known(id).body.get_or_init(|| self.resolve(id).map(Box::new)).as_deref()
    }

    /// Saves reading a class's file again, which reflection will ask for.
    pub(crate) fn keep_file(&self, class: &Arc<Class>, file: &Arc<ClassFile>) {
        self.kept_body(self.id(class)).inspect(|body| body.keep_file(file));
    }

    /// Whether [`Self::kept_body`] has a class's code at hand.
    pub(crate) fn is_resolved(&self, id: ClassId) -> bool {
        self.known(id).body.get().is_some()
    }

    /// Links a class and resolves its code, without keeping that.
    pub(crate) fn resolve(&self, id: ClassId) -> Option<Body> {
        let known = Some(self.known(id)).filter(|known| known.has_code)?;
        Body::resolve(self, &known.class, &mut self.proven[rayon::current_thread_index().unwrap_or(0)].lock())
    }

    /// A class of the JDK, by its binary name.
    pub(crate) fn jdk_class(&self, name: &str) -> Option<Arc<Class>> {
        self.linking().load(self.linking().linker.bootstrap(), name.replace('.', "/").as_bytes(), Cause::Request).ok()
    }
}

impl Drop for Program<'_> {
    /// Freeing all the code takes long enough to leave it to an idle thread.
    fn drop(&mut self) {
        let known = std::mem::take(&mut self.known);
        rayon::spawn(move || drop(known));
    }
}
