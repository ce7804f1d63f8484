//! The functions that a call hands to the JDK, which is taken to call them.

use std::rc::Rc;
use std::sync::Arc;

use tenon_link::{Cause, Class, ClassId, Method};

use super::flow::Run;
use super::{Act, Manner, Shape, Value};
use crate::program::{MethodId, Program, parameter_slots};

/// For each parameter of a functional interface: its slot, the interface, and its one method.
pub(super) type Functions = Rc<[(usize, ClassId, MethodId)]>;

impl Run<'_, '_> {
    pub(super) fn hand_over(&mut self, callee: MethodId, arguments: &[Value]) {
        let (program, known) = (self.program, self.evaluator.functions.at(callee.class, callee.index));
        for &(slot, interface, method) in
            known.get_or_insert_with(|| functions(program, &program.method(callee))).clone().iter()
        {
            // A lambda made for this call, and an object of a known class, are reached from where they are made.
            let is_fresh = slot + 1 == arguments.len() && self.follows_lambda();
            if !is_fresh
                && arguments
                    .get(slot)
                    .is_none_or(|it| matches!(it.shape, Shape::Unknown | Shape::Object | Shape::Lambda(_)))
            {
                let thread =
                    if runs_elsewhere(program.class(callee.class)) { Manner::DETACHED } else { Manner::empty() };
                self.act(Act::Dispatch(interface, method), Manner::INDIRECT | Manner::CONDITIONAL | thread);
            }
        }
    }

    /// Whether the instruction before this one is an `invokedynamic`, whose last two bytes are zero.
    fn follows_lambda(&self) -> bool {
        let before = &self.code.bytes[..usize::from(self.pc)];
        matches!(before.last_chunk(), Some(&[opcode, _, _, 0, 0]) if opcode == tenon_classfile::Opcode::Invokedynamic as u8)
    }
}

fn functions(program: &Program<'_>, callee: &Method) -> Functions {
    let parameters = parameter_slots(callee).filter_map(|(slot, parameter)| {
        let name = match parameter.class_name()? {
            b"java/util/Collection" if matches!(callee.name(), b"invokeAll" | b"invokeAny") => {
                b"java/util/concurrent/Callable"
            }
            // The commonest parameters are no interfaces.
            b"java/lang/Object" | b"java/lang/String" | [b'[', ..] => return None,
            name => name,
        };
        let interface = program.linking().load(callee.class.loader(), name, Cause::Request).ok()?;
        Some((slot, program.id(&interface), program.method_id(&only_method(&interface)?)))
    });
    parameters.collect()
}

/// The one method of a functional interface.
fn only_method(interface: &Arc<Class>) -> Option<Method> {
    let supertypes = interface.all_interfaces().iter().chain([interface]).filter(|_| interface.is_interface());
    let mut methods = supertypes.flat_map(Class::abstract_methods).filter(|method| method.name() != b"equals");
    methods.next().filter(|_| methods.next().is_none())
}

/// Whether the methods of a class run the task that they are given on another thread.
pub(crate) fn runs_elsewhere(class: &Class) -> bool {
    let class = class.name();
    class.starts_with(b"java/lang/Thread") && !class.ends_with(b"Local")
        || class.starts_with(b"java/util/concurrent/")
            && !class.ends_with(b"Map")
            && !class.starts_with(b"java/util/concurrent/atomic/")
}
