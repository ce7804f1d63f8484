//! The run-time state of one class, and the table that finds it from an object's header.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, Once, OnceLock};

use parking_lot::Mutex;
use tenon_classfile::{ClassFile, ClassFlags, FieldFlags, Opcode, PoolIndex, Signature};
use tenon_heap::{Owner, Ref, Root, Slot, Strength};
use tenon_link::{Class, Component, Field, LoaderKind};

use super::dispatch::Tables;
use super::initialize::Initialization;
use crate::interpreter::Constants;
use crate::{Handle, MethodRef, RuntimeLoader, RuntimeMethod, Thread, vm};

/// A loaded class. The reference is good while the class is reachable: through an instance, its `Class` object, its
/// loader, a running method, or a reachable class that resolved it.
pub type ClassRef = &'static RuntimeClass;

/// The most classes that can be loaded at one time.
const MAX_CLASSES: usize = 1 << 22;
pub(crate) static TABLE: [AtomicPtr<RuntimeClass>; MAX_CLASSES] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; MAX_CLASSES];

static NO_MIRROR: Slot = Slot::new(Ref::NULL);

/// How many answers a class keeps about the supertypes that its `display` does not list.
const ANSWERS: usize = 32;
/// How many superclasses a class lists, for subclass tests in constant time.
const DISPLAY: usize = 8;

/// A class of `tenon-link`, to which it dereferences, together with what running it needs.
pub struct RuntimeClass {
    pub(crate) number: u32,
    /// Where its subclasses list it in their `display`; `DISPLAY` if being its subtype takes more to decide.
    pub(crate) display_index: u8,
    /// For an array class, the logarithm of an element's size.
    pub(crate) element_shift: Option<u8>,
    /// Whether it has or inherits a `finalize` that does something.
    pub has_finalizer: bool,
    /// The bits that `bastore` keeps: one in an array of `boolean`.
    pub(crate) byte_mask: i8,
    /// The ids of its first superclasses, from `Object` down, and its own if there is room.
    pub(crate) display: [u32; DISPLAY],
    /// Whether it is a subtype of the first class asked about with each id modulo their number: twice the id, and one more if so.
    pub(crate) answers: [AtomicU32; ANSWERS],
    /// The ids of the interfaces that it is or implements.
    pub(super) interface_numbers: Box<[u32]>,
    /// For an array of references, the class of its components.
    pub component_class: Option<ClassRef>,
    pub(crate) tables: Tables,
    pub(crate) initialization: Initialization,
    pub(crate) mirror: OnceLock<Root>,
    /// For machine code: the root of `mirror` once `getClass` has given that, and until then a place that holds null.
    pub(crate) shown_mirror: AtomicPtr<Slot>,
    pub(crate) array: OnceLock<ClassRef>,
    pub(super) modifiers: OnceLock<ClassFlags>,
    pub(crate) constants: Constants,
    pub(crate) owner: Owner,
    pub(crate) protection_domain: Option<Root>,
    pub(crate) class_data: Option<Root>,
    signers: Mutex<Option<Root>>,
    pub(super) described: Once,
    /// What agents have redefined it to.
    #[allow(clippy::vec_box, reason = "code points into the boxes")]
    versions: Mutex<Vec<Box<RuntimeClass>>>,
    /// The constants of those versions that reflection has numbered after the class's own.
    pub(super) added_constants: Mutex<Vec<(ClassRef, PoolIndex)>>,
    /// Whether it is one of those, whose file may list the methods in another order.
    pub(super) is_version: bool,
    methods: Box<[OnceLock<Box<RuntimeMethod>>]>,
    /// Its defining loader.
    pub runtime_loader: Arc<RuntimeLoader>,
    /// Its class file; an array class has none.
    pub class_file: Option<Arc<ClassFile>>,
    class: Arc<Class>,
}

impl Deref for RuntimeClass {
    type Target = Arc<Class>;

    #[inline(always)]
    fn deref(&self) -> &Arc<Class> {
        &self.class
    }
}

impl PartialEq for RuntimeClass {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for RuntimeClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.class.fmt(f)
    }
}

impl fmt::Debug for RuntimeClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.class, f)
    }
}

impl RuntimeClass {
    /// Enters a new class in the table. `objects` are its protection domain and its class data.
    pub(super) fn create(class: &Arc<Class>, loader: Arc<RuntimeLoader>, owner: Owner, objects: [Option<Handle>; 2]) {
        let roots = objects.map(|object| object.map(|object| vm().heap.add_root(object.raw(), Strength::Owned(owner))));
        let created = Box::new(RuntimeClass::new(class, loader, owner, roots));
        TABLE[class.id().0 as usize].store(Box::into_raw(created), Release);
        crate::compiled::class_created(RuntimeClass::of(class));
    }

    /// Makes a version of a class that has its `Class` object: the same class, with another file.
    pub(super) fn add_version(&'static self, file: Arc<ClassFile>) -> ClassRef {
        let roots = [self.protection_domain, self.class_data];
        let mut version = RuntimeClass::new(&self.class, self.runtime_loader.clone(), self.owner, roots);
        (version.class_file, version.mirror, version.is_version) = (Some(file), self.mirror.clone(), true);
        version.initialization = Initialization::new(true);
        self.versions.lock().push(Box::new(version));
        self.newest()
    }

    /// Its last version, or the class itself if no agent has redefined it.
    pub fn newest(&'static self) -> ClassRef {
        // SAFETY: a box stays where it is for as long as the class does.
        self.versions.lock().last().map_or(self, |version| unsafe { &*std::ptr::from_ref(&**version) })
    }

    fn new(class: &Arc<Class>, loader: Arc<RuntimeLoader>, owner: Owner, roots: [Option<Root>; 2]) -> RuntimeClass {
        let number = class.id().0;
        assert!((number as usize) < MAX_CLASSES, "more than {MAX_CLASSES} classes are loaded");
        let parent = class.super_class().map(|parent| RuntimeClass::of(parent));
        let (element_shift, component_class) = match class.component() {
            None => (None, None),
            Some(Component::Reference(component)) => (Some(2), Some(RuntimeClass::of(component))),
            Some(Component::Primitive(b'B' | b'Z')) => (Some(0), None),
            Some(Component::Primitive(b'C' | b'S')) => (Some(1), None),
            Some(Component::Primitive(b'I' | b'F')) => (Some(2), None),
            Some(Component::Primitive(_)) => (Some(3), None),
        };
        let mut display = parent.map_or([0; DISPLAY], |parent| parent.display);
        let display_index =
            if class.is_interface() || component_class.is_some() { DISPLAY } else { class.depth().min(DISPLAY) };
        if let Some(entry) = display.get_mut(display_index) {
            *entry = number;
        }
        let interfaces = class.all_interfaces().iter().chain(class.is_interface().then_some(class));
        let interface_numbers: Box<[u32]> = interfaces.map(|interface| interface.id().0).collect();
        let file = class.file();
        let finalizer = class.declared_method(Signature::new(b"finalize", b"()V")).filter(|method| method.is_virtual());
        let has_finalizer = match finalizer.zip(file.as_ref()) {
            Some((method, file)) => {
                let code = file.code(&file.methods()[usize::from(method.index)]);
                code.is_none_or(|code| code.bytes != [Opcode::Return as u8])
            }
            None => parent.is_some_and(|parent| parent.has_finalizer),
        };
        let [protection_domain, class_data] = roots;
        RuntimeClass {
            versions: Mutex::default(),
            added_constants: Mutex::default(),
            is_version: false,
            display_index: display_index as u8,
            answers: Default::default(),
            byte_mask: if class.name() == b"[Z" { 1 } else { -1 },
            tables: Tables::default(),
            initialization: Initialization::new(class.is_array()),
            mirror: OnceLock::new(),
            shown_mirror: AtomicPtr::new(std::ptr::from_ref(&NO_MIRROR).cast_mut()),
            array: OnceLock::new(),
            modifiers: OnceLock::new(),
            constants: Constants::default(),
            signers: Mutex::new(None),
            described: Once::new(),
            methods: (0..class.method_count()).map(|_| OnceLock::new()).collect(),
            runtime_loader: loader,
            class_file: file,
            class: class.clone(),
            number,
            element_shift,
            has_finalizer,
            display,
            interface_numbers,
            component_class,
            owner,
            protection_domain,
            class_data,
        }
    }

    /// Frees the run-time state of a class that nothing can use any more.
    pub(super) fn destroy(class: &Class) {
        crate::observe::record::forget(class);
        let state = TABLE[class.id().0 as usize].swap(std::ptr::null_mut(), Acquire);
        if !state.is_null() {
            // SAFETY: the pointer came from `create`, and the table held the only copy that is still in use.
            crate::compiled::class_destroyed(&*unsafe { Box::from_raw(state) });
        }
    }

    /// The run-time state of a class of `tenon-link`.
    #[inline]
    pub fn of(class: &Class) -> ClassRef {
        RuntimeClass::by_id(class.id().0).expect("the class has not been unloaded")
    }

    /// The loaded class with this id.
    #[inline]
    pub fn by_id(id: u32) -> Option<ClassRef> {
        // SAFETY: an entry is null or points to a live class.
        unsafe { TABLE.get(id as usize)?.load(Acquire).as_ref() }
    }

    /// The loaded class with this id, if it has an instance or a `Class` object.
    pub(crate) fn with_instances(id: u32) -> Option<ClassRef> {
        RuntimeClass::by_id(id).filter(|class| class.described.is_completed())
    }

    /// Whether a field is final in a way that reflection cannot get round.
    pub fn is_trusted_final(field: &Field) -> bool {
        let is_record = field.class.super_class().is_some_and(|parent| parent.name() == b"java/lang/Record");
        field.flags().contains(FieldFlags::FINAL) && (field.is_static() || field.class.is_hidden() || is_record)
    }

    /// The class of an object.
    ///
    /// # Safety
    /// `object` is current and not null.
    #[inline(always)]
    pub unsafe fn of_object(object: Ref) -> ClassRef {
        // SAFETY: an object keeps its class in the table.
        unsafe { &*TABLE.get_unchecked(object.class() as usize).load(Relaxed) }
    }

    /// Its superclass.
    pub fn parent(&self) -> Option<ClassRef> {
        self.super_class().map(|parent| RuntimeClass::of(parent))
    }

    /// Whether it or a superclass has this internal name.
    pub fn extends(&self, name: &[u8]) -> bool {
        self.lineage().any(|class| class.name() == name)
    }

    /// For an array class, the bytes of an element.
    #[inline]
    pub fn element_size(&self) -> Option<usize> {
        self.element_shift.map(|shift| 1 << shift)
    }

    /// The method at a position in its file.
    #[inline]
    pub fn runtime_method(&'static self, index: u16) -> MethodRef {
        self.methods[usize::from(index)].get_or_init(|| Box::new(RuntimeMethod::new(self, index)))
    }

    /// Where a field lies: in an instance or, if it is static, in its class's `Class` object.
    pub fn offset_of(field: &Field) -> usize {
        field.offset() as usize + if field.is_static() { vm().known().statics_base } else { 0 }
    }

    /// The field with this name in the class or a superclass.
    pub fn find_field(&self, name: &str) -> Option<Field> {
        self.lineage().find_map(|class| class.fields().find(|field| field.name() == name.as_bytes()))
    }

    #[track_caller]
    pub(crate) fn named_field(&self, name: &str) -> Field {
        self.find_field(name).unwrap_or_else(|| panic!("this JDK's {self} has no field {name}"))
    }

    /// The offset of the field with this name, if there is one.
    pub fn find_offset(&self, name: &str) -> Option<usize> {
        self.find_field(name).as_ref().map(RuntimeClass::offset_of)
    }

    /// The offset of a field that every supported JDK has.
    #[track_caller]
    pub fn offset(&self, name: &str) -> usize {
        RuntimeClass::offset_of(&self.named_field(name))
    }

    /// Where the bytes that the VM adds to this class's instances start.
    pub fn injected_offset(&self) -> usize {
        self.layout().injected_offset().expect("the VM adds bytes to this class") as usize
    }

    /// Its `Class` object, if that has been made.
    pub fn existing_mirror(&self) -> Option<Handle> {
        self.mirror.get().copied().map(Handle::of_root)
    }

    /// The same for `getClass`, after which compiled code finds it too.
    #[inline]
    pub(crate) fn show_mirror(&self) -> Option<Ref> {
        let root = self.mirror.get()?.slot();
        if !std::ptr::eq(self.shown_mirror.load(Relaxed), root) {
            self.shown_mirror.store(std::ptr::from_ref(root).cast_mut(), Release);
        }
        Some(root.get())
    }

    /// Whether making an instance takes nothing but memory.
    pub fn is_made_by_new(&self) -> bool {
        self.is_initialized() && !self.is_array() && self.check_instantiable().is_ok() && self.described.is_completed()
    }

    /// Keeps `object` alive for as long as this class is.
    pub fn keep(&self, object: Handle) -> Handle {
        Handle::of_root(self.keep_root(object.raw()))
    }

    pub(crate) fn keep_root(&self, object: Ref) -> Root {
        vm().heap.add_root(object, Strength::Owned(self.owner))
    }

    /// The protection domain that it was defined with.
    pub fn protection_domain(&self, thread: &Thread) -> Option<Handle> {
        thread.handle(self.protection_domain?.get())
    }

    /// Its signers, on the JDKs that leave them to the VM.
    pub fn signers(&self, thread: &Thread) -> Option<Handle> {
        thread.handle((*self.signers.lock())?.get())
    }

    /// Sets its signers.
    pub fn set_signers(&self, signers: Option<Handle>) {
        *self.signers.lock() = signers.map(|signers| self.keep_root(signers.raw()));
    }

    /// Whether the JDK's own code defined it, so that its annotations may direct the VM.
    pub fn is_privileged(&self) -> bool {
        matches!(self.loader().kind(), LoaderKind::Bootstrap | LoaderKind::Platform)
    }
}
