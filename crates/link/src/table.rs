//! Method tables (JVMS 5.4.2): selection worked out ahead, so that a call is an index.
//!
//! Methods declared by classes have slots in the virtual table. Those declared by interfaces, default methods included,
//! are found through an interface table, whichever instruction calls them.

use std::sync::Arc;

use tenon_classfile::MethodFlags;

use crate::{Class, Method, Selection};

/// A class's virtual method table. It starts with the slots of its superclass.
#[derive(Debug, Default)]
pub struct VirtualTable {
    slots: Vec<Method>,
    /// The slot of each method that the class declares.
    declared: Box<[Option<u32>]>,
}

impl VirtualTable {
    /// The method in each slot. Calling an abstract one is an `AbstractMethodError`.
    pub fn slots(&self) -> &[Method] {
        &self.slots
    }

    fn build(class: &Arc<Class>) -> Self {
        let parent = class.super_class().map(Class::virtual_table);
        let mut slots = parent.map(|table| table.slots.clone()).unwrap_or_default();
        let mut place = |method: Method| {
            let (signature, mut own) = (method.signature(), None);
            let digest = signature.digest();
            let is_open = |method: &Method| method.flags().intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED);
            for overridden in class.lineage().skip(1).filter_map(|parent| parent.find_method(signature, digest)) {
                if let Some(slot) = overridden.virtual_slot().filter(|_| method.overrides(&overridden)) {
                    slots[slot as usize] = method.clone();
                    // A slot is shared only where whatever overrides one of the two overrides the other.
                    if is_open(&method) && is_open(&overridden) {
                        own = Some(slot);
                    }
                }
            }
            own.unwrap_or_else(|| {
                slots.push(method.clone());
                slots.len() as u32 - 1
            })
        };
        let declared = class
            .methods()
            .map(|method| (method.is_virtual() && !class.is_interface()).then(|| place(method)))
            .collect();
        Self { slots, declared }
    }
}

impl Class {
    /// Its virtual method table, built on first use.
    pub fn virtual_table(self: &Arc<Self>) -> Arc<VirtualTable> {
        if let Some(table) = &self.state.lock().virtual_table {
            return table.clone();
        }
        let table = Arc::new(VirtualTable::build(self));
        self.state.lock().virtual_table.get_or_insert(table).clone()
    }

    /// What each method of one of its superinterfaces selects in this class, by the method's index. It is `None` for
    /// methods that are static or private.
    pub fn interface_table(self: &Arc<Self>, interface: &Arc<Class>) -> Box<[Option<Selection>]> {
        interface.methods().map(|method| method.is_virtual().then(|| self.select(&method))).collect()
    }
}

impl Method {
    /// Its slot in the virtual tables of its class and the subclasses; `None` if an interface declares it, or it is
    /// not virtual.
    pub fn virtual_slot(&self) -> Option<u32> {
        self.class.virtual_table().declared[usize::from(self.index)]
    }
}
