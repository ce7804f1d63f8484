//! Copies what some objects reach into a [`Graph`], and refuses anything that could belong to this run alone.

use foldhash::{HashMap, HashMapExt};
use tenon_classfile::FieldFlags;
use tenon_heap::Ref;
use tenon_link::{Field, LoaderKind};

use super::graph::{Graph, Name, Node, NodeIndex, instance_fields};
use crate::prelude::*;
use crate::settings::starts_with_any;

/// The fields of the built-in loaders that the JDK fills again: the class path, and values kept by key.
const RENEWED: [&[u8]; 2] = [b"ucp", b"classLoaderValueMap"];

/// The beginnings of the names of the classes whose instances may be copied. Files, URLs, threads, buffers and method
/// handles are not among them, so a JDK that put one in its module graph would get no image.
const PORTABLE: [&str; 19] = [
    "java/lang/Integer",
    "java/lang/Module",
    "java/lang/Object",
    "java/lang/module/",
    "java/net/URI",
    "java/security/CodeSource",
    "java/security/ProtectionDomain",
    "java/util/ArrayList",
    "java/util/Collections$",
    "java/util/HashMap",
    "java/util/HashSet",
    "java/util/ImmutableCollections$",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/concurrent/CopyOnWriteArrayList",
    "jdk/internal/loader/ArchivedClassLoaders",
    "jdk/internal/loader/BuiltinClassLoader$LoadedModule",
    "jdk/internal/loader/ClassLoaders$",
    "jdk/internal/loader/NativeLibraries",
    "jdk/internal/module/",
];

/// The classes whose variables may hold a part of the graph: the JDK sets them again, or they are only caches.
const FORGETFUL: [&str; 3] = ["java/lang/System", "jdk/internal/loader/Archived", "jdk/internal/module/"];

/// Whether the field is set once, by its class's initializer. The JDK leaves `final` off the empty layer and configuration.
fn is_constant(field: &Field) -> bool {
    field.flags().contains(FieldFlags::FINAL) || field.name().starts_with(b"EMPTY_")
}

/// The value of each static field of the bootstrap loader's classes whose identity may matter, with the first such field.
fn constants(t: &Thread) -> HashMap<Ref, Field> {
    let mut classes = vm().linker.bootstrap().classes();
    classes.sort_unstable_by_key(|class| class.id());
    let mut constants = HashMap::new();
    for class in classes.iter().map(|class| RuntimeClass::of(class)) {
        let Some(mirror) = class.existing_mirror() else { continue };
        let matters = |field: &Field| is_constant(field) || !starts_with_any(class.name(), &FORGETFUL);
        for field in class.fields().filter(|field| field.is_static() && field.is_reference()).filter(matters) {
            if let Some(value) = mirror.get_object(t, RuntimeClass::offset_of(&field)) {
                constants.entry(value.raw()).or_insert(field);
            }
        }
    }
    constants
}

/// The offset of a field, unless it is renewed, and the first letter of its descriptor.
type Place = (Option<usize>, u8);

struct Capture<'t> {
    /// Borrowed throughout, so that nothing moves.
    t: &'t Thread,
    graph: Graph<'static>,
    constants: HashMap<Ref, Field>,
    objects: Vec<Handle>,
    indexes: HashMap<Ref, NodeIndex>,
    /// The classes of the graph, each with its instances' fields.
    classes: Vec<(ClassRef, Vec<Place>)>,
}

/// The graph whose first nodes are `roots`. What the first `archives` of them hold is copied even if it is a constant.
pub(super) fn capture(t: &Thread, roots: &[Handle], archives: usize) -> Result<Graph<'static>, String> {
    let mut constants = constants(t);
    for archive in &roots[..archives] {
        let fields = instance_fields(archive.class()).filter(Field::is_reference);
        for value in fields.filter_map(|field| archive.get_object(t, RuntimeClass::offset_of(&field))) {
            constants.remove(&value.raw());
        }
    }
    let (graph, indexes) = (Graph::default(), HashMap::new());
    let mut capture = Capture { t, graph, constants, objects: Vec::new(), indexes, classes: Vec::new() };
    roots.iter().for_each(|&root| _ = capture.index(Some(root)));
    while let Some(&object) = capture.objects.get(capture.graph.nodes.len()) {
        let node = capture.node(object)?;
        capture.graph.nodes.push(node);
        // SAFETY: a handle's reference is current and not null.
        let hash = unsafe { object.raw().drawn_hash() };
        capture.graph.hashes.extend((hash != 0).then_some((capture.graph.nodes.len() as NodeIndex, hash)));
    }
    Ok(capture.graph)
}

impl Capture<'_> {
    fn index(&mut self, object: Option<Handle>) -> u64 {
        let Some(object) = object else { return 0 };
        let index = self.indexes.entry(object.raw()).or_insert_with(|| {
            self.objects.push(object);
            self.objects.len() as NodeIndex
        });
        (*index).into()
    }

    fn class(&mut self, class: ClassRef) -> usize {
        self.classes.iter().position(|(known, _)| *known == class).unwrap_or_else(|| {
            let is_loader = class.is_subtype(vm().known().class_loader);
            let place = |field: Field| {
                let is_kept = !(is_loader && RENEWED.contains(&field.name()));
                (is_kept.then(|| RuntimeClass::offset_of(&field)), field.descriptor()[0])
            };
            self.classes.push((class, instance_fields(class).map(place).collect()));
            self.graph.classes.push(Name(class.name().to_vec().into()));
            self.classes.len() - 1
        })
    }

    fn node(&mut self, object: Handle) -> Result<Node<'static>, String> {
        let (t, of) = (self.t, object.class());
        if of == vm().known().string {
            return Ok(Node::Text(t.modified_utf8(object).into()));
        }
        if let Some(field) = self.constants.get(&object.raw()).cloned() {
            if !is_constant(&field) {
                return Err(format!("the module graph shares an object with {field}"));
            }
            return Ok(Node::Constant { class: self.class(RuntimeClass::of(&field.class)), field: field.index });
        }
        if of == vm().known().byte_array {
            return Ok(Node::Bytes(object.elements(t).to_vec().into()));
        }
        let is_portable = of.component_class.is_some() || starts_with_any(of.name(), &PORTABLE);
        if !is_portable || of.is_hidden() || of.loader().kind() != LoaderKind::Bootstrap {
            return Err(format!("the module graph holds a {of}"));
        }
        let class = self.class(of);
        if of.is_array() {
            for at in 0..object.length() {
                let index = self.index(object.element(t, at));
                self.graph.values.push(index);
            }
            return Ok(Node::Array { class, length: object.length() });
        }
        for at in 0..self.classes[class].1.len() {
            let (offset, letter) = self.classes[class].1[at];
            let bits = match offset.map(|offset| object.get_value(t, offset, letter)) {
                None => 0,
                Some(Value::Object(value)) => self.index(value),
                Some(primitive) => primitive.bits(),
            };
            self.graph.values.push(bits);
        }
        Ok(Node::Instance { class })
    }
}
