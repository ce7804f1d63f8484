//! Drives the collector with hand-made shapes, and compares the heap with a model of it.
#![cfg(target_os = "linux")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "every reference is read from a root just before its use")]

use tenon_heap::*;

const NODE: u32 = 0;
const ARRAY: u32 = 1;
const REFERENCES: [(u32, Reachability); 4] =
    [(2, Reachability::Soft), (3, Reachability::Weak), (4, Reachability::Final), (5, Reachability::Phantom)];
const OWNED: u32 = 6;
const FIELDS: ReferenceFields = ReferenceFields { referent: 8, next: 12, discovered: 16 };

struct Program {
    heap: Heap,
    buffer: Buffer,
    locals: Vec<Slot>,
}

impl Program {
    fn new(max: usize, stress: Option<u32>) -> Program {
        let heap = Heap::new(Config { initial: 0, max, stress }).unwrap();
        heap.define_shape(NODE, Shape { size: 24, references: [8, 12].into(), ..Shape::default() });
        heap.define_shape(ARRAY, Shape { kind: Kind::ReferenceArray, ..Shape::default() });
        for (class, reachability) in REFERENCES {
            let kind = Kind::Reference(reachability, FIELDS);
            heap.define_shape(class, Shape { kind, size: 24, references: [12, 16].into(), ..Shape::default() });
        }
        Program { heap, buffer: Buffer::default(), locals: (0..8).map(|_| Slot::default()).collect() }
    }

    fn collect(&mut self, goal: Goal) -> Collected {
        self.buffer = Buffer::default();
        unsafe { self.heap.collect(goal, &mut |visitor| self.locals.iter().for_each(|slot| visitor.slot(slot))) }
    }

    fn allocate(&mut self, class: u32, size: usize) -> Option<Ref> {
        loop {
            if let Some(object) = self.heap.allocate(&mut self.buffer, size) {
                unsafe { object.set_class(class) };
                return Some(object);
            }
            if self.collect(Goal::Allocate(size)).exhausted {
                return None;
            }
        }
    }

    /// Puts a reference of `class` to a new node in local `index`.
    fn refer(&mut self, index: usize, class: u32) {
        let referent = self.allocate(NODE, 24).unwrap();
        self.locals[index].set(referent);
        let reference = self.allocate(class, 24).unwrap();
        unsafe { reference.set_ref(8, self.locals[index].get()) };
        self.locals[index].set(reference);
    }

    fn is_cleared(&self, index: usize) -> bool {
        unsafe { self.locals[index].get().get_ref(8) }.is_null()
    }
}

fn mutate_and_compare(stress: Option<u32>, steps: u64) {
    const WIDTH: usize = 3000;
    let mut program = Program::new(4 << 20, stress);
    let table = program.allocate(ARRAY, array_size(WIDTH as u32, 2)).unwrap();
    unsafe { table.set_length(WIDTH as u32) };
    program.locals[0].set(table);
    // For each element: its stamp, its hash, and the stamp of its child.
    let mut model = vec![None::<(u64, i32, u64)>; WIDTH];
    let mut seed = 1u64;
    for stamp in 1..=steps {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let index = (seed >> 33) as usize % WIDTH;
        let node = program.allocate(NODE, 24).unwrap();
        unsafe {
            node.set(16, stamp);
            let table = program.locals[0].get();
            match &mut model[index] {
                Some((expected, hash, child)) if seed >> 20 & 7 != 0 => {
                    let parent = table.get_ref(ARRAY_BASE + 4 * index);
                    assert_eq!((parent.get::<u64>(16), parent.identity_hash(|| 0)), (*expected, *hash));
                    assert_eq!(parent.get_ref(8).get::<u64>(16), *child);
                    parent.set_ref(8, node);
                    *child = stamp;
                }
                entry => {
                    node.set_ref(8, node);
                    table.set_ref(ARRAY_BASE + 4 * index, node);
                    *entry = Some((stamp, node.identity_hash(|| (seed >> 32) as u32), stamp));
                }
            }
        }
        if stamp % (steps / 4) == 0 {
            program.collect(Goal::Full);
        }
    }
    let usage = program.heap.usage();
    assert!(usage.minor_collections > 10 && usage.major_collections > 3, "{usage:?}");
}

#[test]
fn a_changing_graph_keeps_its_values_and_hashes() {
    mutate_and_compare(None, 1_000_000);
}

#[test]
fn the_same_holds_under_stress() {
    mutate_and_compare(Some(7), 30_000);
}

#[test]
fn references_are_cleared_by_their_strength() {
    for goal in [Goal::Allocate(0), Goal::Full] {
        let mut program = Program::new(4 << 20, None);
        REFERENCES.iter().enumerate().for_each(|(index, (class, _))| program.refer(index, *class));
        program.collect(goal);
        assert_eq!([0, 1, 2, 3].map(|index| program.is_cleared(index)), [false, true, false, true]);
        let first = Some(program.heap.take_pending_references());
        let pending =
            std::iter::successors(first, |each| Some(unsafe { each.get_ref(16) }).filter(|next| !next.is_null()));
        let mut classes: Vec<u32> = pending.map(|each| unsafe { each.class() }).collect();
        classes.sort();
        assert_eq!(classes, [3, 4, 5]);
        program.collect(goal);
        assert!(!program.heap.has_pending_references(), "a final reference is enqueued once");
    }
}

#[test]
fn exhaustion_clears_soft_references_and_can_be_survived() {
    let mut program = Program::new(4 << 20, None);
    program.refer(1, 2);
    let mut count = 0;
    while let Some(node) = program.allocate(NODE, 24) {
        unsafe { node.set_ref(8, program.locals[0].get()) };
        program.locals[0].set(node);
        count += 1;
    }
    assert!((3_900_000..4 << 20).contains(&(count * 24)), "{count}");
    assert!(program.is_cleared(1));
    assert!(program.allocate(NODE, 24).is_some(), "the handler has room");
    program.locals[0].set(Ref::NULL);
    assert!(program.allocate(ARRAY, 3 << 20).is_some());
}

#[test]
fn an_owner_dies_with_its_last_instance() {
    let mut program = Program::new(4 << 20, None);
    let owner = program.heap.new_owner();
    program.heap.define_shape(OWNED, Shape { size: 8, owner, ..Shape::default() });
    let instance = program.allocate(OWNED, 8).unwrap();
    program.locals[0].set(instance);
    let constant = program.allocate(NODE, 24).unwrap();
    let owned = program.heap.add_root(constant, Strength::Owned(owner));
    let weak = program.heap.add_root(constant, Strength::Weak);
    assert_eq!(program.collect(Goal::Full).unloaded, []);
    assert!(!weak.get().is_null() && weak.get() == owned.get());
    program.locals[0].set(Ref::NULL);
    assert_eq!(program.collect(Goal::Full).unloaded, [owner]);
    assert!(weak.get().is_null());
}
