//! Finds the shortest chain of references that holds each of the user's class loaders.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use tenon_classfile::text;
use tenon_heap::{ARRAY_BASE, Owner, Reachability, Ref, Slot, Strength, Visitor};
use tenon_link::{Field, LoaderKind, REFERENCE_SIZE};
use tenon_trace::Leak;

use super::deadlock::place;
use crate::{ClassRef, Handle, RuntimeClass, RuntimeLoader, Thread, Type, vm};

/// Before JDK 22, reflection makes these for its own code.
const REFLECTION_LOADER: &[u8] = b"jdk/internal/reflect/DelegatingClassLoader";

/// What can be alive: an object, or the classes of a unit of unloading.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Object(Ref),
    Owner(Owner),
}

/// How a node was first reached.
#[derive(Clone, Copy)]
enum Link {
    /// From the root with this position among the labels.
    Root(usize),
    /// From the reference at an offset in an object.
    Field(Ref, u32),
    /// From an instance, a `Class` object or a loader to the classes, or from those to what they hold.
    Tie(Node),
}

/// A breadth-first search of a heap that stands still.
#[derive(Default)]
struct Search {
    labels: Vec<String>,
    links: HashMap<Node, Link>,
    queue: VecDeque<Node>,
    /// The referents of soft references, which are followed only when no stronger way is left.
    soft: Vec<(Ref, Link)>,
    owned: HashMap<Owner, Vec<Ref>>,
}

impl Thread {
    /// The user's loaders that are reachable, in the order of their first use. `more` are further roots, with labels.
    pub fn leaked_loaders(&mut self, more: &[(&str, Handle)]) -> Vec<Leak> {
        self.stop_world(|viewer, threads| {
            let mut loaders = viewer.loaders();
            loaders.sort_by_key(|loader| loader.id());
            let (users, builtin): (Vec<_>, Vec<_>) = loaders.iter().partition(|it| it.kind() == LoaderKind::User);
            if users.is_empty() {
                return Vec::new();
            }
            let mut search = Search::default();
            threads.iter().for_each(|thread| search.add_thread(viewer, thread));
            more.iter().for_each(|(label, object)| search.add_root((*label).into(), [Node::Object(object.raw())]));
            search.add_globals(builtin.iter().map(|loader| loader.owner));
            search.run();
            users.into_iter().filter_map(|loader| search.leak(viewer, loader)).collect()
        })
    }
}

/// The objects that a thread holds. Its running code is found from its frames, which have names.
struct Held(Vec<Node>);

impl Visitor for Held {
    fn slot(&mut self, slot: &Slot) {
        self.0.push(Node::Object(slot.get()));
    }

    fn owner(&mut self, _: Owner) {}
}

impl Search {
    fn reach(&mut self, node: Node, link: Link) {
        if let Entry::Vacant(entry) = self.links.entry(node)
            && node != Node::Object(Ref::NULL)
        {
            entry.insert(link);
            self.queue.push_back(node);
        }
    }

    fn add_root(&mut self, label: String, nodes: impl IntoIterator<Item = Node>) {
        let link = Link::Root(self.labels.len());
        self.labels.push(label);
        nodes.into_iter().for_each(|node| self.reach(node, link));
    }

    fn add_thread(&mut self, viewer: &Thread, thread: &Thread) {
        let name = format!("thread \"{}\"", viewer.name_of(thread));
        self.add_root(name.clone(), [Node::Object(thread.peer.object.get())]);
        for frame in thread.frames().filter(|frame| frame.method.holder.loader().kind() == LoaderKind::User) {
            self.add_root(format!("{name}, which is in {}", place(frame)), [Node::Owner(frame.method.holder.owner)]);
        }
        let mut held = Held(Vec::new());
        thread.visit_roots(&mut held);
        self.add_root(format!("a local variable in {name}"), held.0);
    }

    /// The classes of the JDK's own loaders stay for ever, so what they hold counts as a root.
    fn add_globals(&mut self, permanent: impl Iterator<Item = Owner>) {
        let mut strong = Vec::new();
        for (object, strength) in vm().heap.roots() {
            match strength {
                Strength::Strong => strong.push(Node::Object(object)),
                Strength::Owned(owner) => self.owned.entry(owner).or_default().push(object),
                Strength::Weak => {}
            }
        }
        let held: Vec<_> = permanent.filter_map(|owner| self.owned.remove(&owner)).flatten().collect();
        self.add_root("a class that is never unloaded".into(), held.into_iter().map(Node::Object));
        self.add_root("a global reference of the VM or of native code".into(), strong);
    }

    fn run(&mut self) {
        while let Some(node) = self.queue.pop_front() {
            match node {
                Node::Object(object) => self.scan(object),
                Node::Owner(owner) => {
                    let held = self.owned.remove(&owner).unwrap_or_default();
                    held.into_iter().for_each(|object| self.reach(Node::Object(object), Link::Tie(node)));
                }
            }
            if self.queue.is_empty() {
                std::mem::take(&mut self.soft).into_iter().for_each(|(it, link)| self.reach(Node::Object(it), link));
            }
        }
    }

    fn scan(&mut self, object: Ref) {
        let (class, mirrored) = classes_of(object);
        let shape = class.shape();
        // SAFETY: the object is reachable, the world is stopped, and each offset is from the object's own layout.
        let field = |offset: u32| (unsafe { object.get_ref(offset as usize) }, Link::Field(object, offset));
        // SAFETY: as above, and only an array is asked for its length.
        let length = class.component_class.map_or(0, |_| unsafe { object.length() });
        let elements = (0..length).map(|index| ARRAY_BASE as u32 + REFERENCE_SIZE * index);
        let statics = mirrored.map(|class| class.shape().statics.references).unwrap_or_default();
        for (target, link) in shape.references.into_iter().chain(statics).chain(elements).map(field) {
            self.reach(Node::Object(target), link);
        }
        let mut owners = vec![class.owner];
        match shape.kind {
            tenon_heap::Kind::Reference(Reachability::Soft, fields) => self.soft.push(field(fields.referent.into())),
            // SAFETY: as above.
            tenon_heap::Kind::Loader { owner } => owners.push(Owner(unsafe { object.get(owner.into()) })),
            _ => owners.extend(mirrored.map(|class| class.owner)),
        }
        owners.into_iter().for_each(|owner| self.reach(Node::Owner(owner), Link::Tie(Node::Object(object))));
    }

    fn leak(&self, viewer: &Thread, loader: &RuntimeLoader) -> Option<Leak> {
        let object = loader.object(viewer).filter(|object| object.class().name() != REFLECTION_LOADER)?;
        let (mut node, mut chain) = (Node::Object(object.raw()), Vec::new());
        loop {
            node = match *self.links.get(&node)? {
                Link::Root(label) => break chain.push(self.labels[label].clone()),
                Link::Field(holder, offset) => {
                    chain.push(describe_field(holder, offset as usize));
                    Node::Object(holder)
                }
                Link::Tie(holder) => {
                    chain.extend(describe_tie(holder));
                    holder
                }
            };
        }
        chain.reverse();
        let classes = loader.classes().iter().filter(|it| it.loader() == &**loader && !it.is_array()).count();
        Some(Leak { loader: loader.label().into(), classes, chain })
    }
}

/// An object's class and, for a `Class` object, the class that it stands for.
fn classes_of(object: Ref) -> (ClassRef, Option<ClassRef>) {
    // SAFETY: the object is reachable, and the world is stopped.
    unsafe {
        let class = RuntimeClass::of_object(object);
        (class, if class == vm().known().class { Type::of_mirror(object).class() } else { None })
    }
}

fn describe_field(holder: Ref, offset: usize) -> String {
    let (class, mirrored) = classes_of(holder);
    if let Some(component) = class.component_class {
        return format!("{component}[{}]", (offset - ARRAY_BASE) / REFERENCE_SIZE as usize);
    }
    let own = class.lineage().flat_map(|class| class.fields()).filter(|field| !field.is_static());
    let statics = mirrored.into_iter().flat_map(|class| class.fields()).filter(Field::is_static);
    let field = own.chain(statics).find(|field| RuntimeClass::offset_of(field) == offset);
    let name = field.as_ref().map(|field| text(field.name())).unwrap_or_default();
    match mirrored {
        Some(mirrored) if field.as_ref().is_some_and(Field::is_static) => format!("static {mirrored}.{name}"),
        Some(mirrored) => format!("{mirrored}.class.{name}"),
        None => format!("{class}.{name}"),
    }
}

fn describe_tie(holder: Node) -> Option<String> {
    let Node::Object(object) = holder else { return None };
    Some(match classes_of(object) {
        (_, Some(mirrored)) => format!("{mirrored}.class"),
        (class, None) => format!("an instance of {class}"),
    })
}
