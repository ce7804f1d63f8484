//! Matches virtual calls with the objects that can receive them: instances, lambdas, and the JDK's calls back.

use std::rc::Rc;
use std::sync::Arc;

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{Instructions, MethodFlags, Opcode, Operand, Pc, Signature};
use tenon_link::{Class, ClassId, Method, Selection};

use super::{NodeId, Search, Subject};
use crate::eval::{Act, Action, Arguments, Lambda, Level, Manner, runs_elsewhere};
use crate::program::{MethodId, Place, is_jdk, parameter_slots};

/// What has been seen of one class or interface.
#[derive(Default)]
pub(super) struct Type {
    /// The instantiated classes that are subtypes of it, each with its node.
    instances: Vec<(ClassId, NodeId)>,
    /// Each with the instruction that makes it.
    lambdas: Vec<(Rc<Lambda>, (NodeId, Pc))>,
    /// The virtual calls that name it.
    calls: Vec<(NodeId, Method)>,
    /// If it is the JDK's, the methods that the JDK may call on a subtype.
    callbacks: Option<Rc<[Method]>>,
}

const VIRTUAL: Manner = Manner::INDIRECT;

impl Search<'_> {
    fn type_of(&mut self, class: &Class) -> &mut Type {
        self.types.at(class.id())
    }

    pub(super) fn visit_dispatch(&mut self, node: NodeId, named: ClassId, method: MethodId) {
        let method = self.program.method(method);
        let seen = self.types.at(named);
        seen.calls.push((node, method.clone()));
        let (instances, lambdas) = (std::mem::take(&mut seen.instances), seen.lambdas.clone());
        for &(class, instance) in &instances {
            self.receiving((instance, 0), |search| search.select(node, search.program.class(class), &method));
        }
        self.types.at(named).instances = instances;
        for (lambda, maker) in &lambdas {
            self.receiving(*maker, |search| search.select_in_lambda(node, lambda, &method));
        }
    }

    /// Lets virtual calls have one more receiver, and notes its maker for all that this reaches first.
    #[inline]
    fn receiving(&mut self, maker: (NodeId, Pc), select: impl FnOnce(&mut Self)) {
        let known = self.reach.origins.len();
        select(self);
        self.reach.origins[known..].iter_mut().for_each(|origin| origin.maker = Some(maker));
    }

    pub(super) fn visit_instance(&mut self, node: NodeId, class: ClassId) {
        let class = self.program.class(class);
        for supertype in class.lineage().chain(class.all_interfaces()) {
            let seen = self.type_of(supertype);
            seen.instances.push((class.id(), node));
            let calls = std::mem::take(&mut seen.calls);
            self.receiving((node, 0), |search| calls.iter().for_each(|(call, it)| search.select(*call, class, it)));
            self.type_of(supertype).calls = calls;
            if is_jdk(supertype) {
                self.call_back(node, class, supertype);
            }
            if supertype.name() == b"java/io/Serializable" {
                self.serialize(node, class);
            }
        }
    }

    fn select(&mut self, call: NodeId, receiver: &Arc<Class>, resolved: &Method) {
        let act = match receiver.select(resolved).into_method(receiver, resolved) {
            Ok(method) if is_jdk(&method.class) => return,
            Ok(method) => {
                // Classes that are instantiated one after another often inherit the same method.
                let known = self.reach.id(Subject::Method(self.program.method_id(&method)));
                if known.is_some_and(|known| {
                    self.reach.nodes[call.index()].edges.iter().rev().take(4).any(|edge| edge.to == known)
                }) {
                    return;
                }
                Act::Call(self.program.method_id(&method), Arguments::new())
            }
            Err(error) => Act::Fail(error.into()),
        };
        self.lead(call, act, VIRTUAL);
    }

    /// Reaches the methods of a class that override those of a JDK supertype.
    fn call_back(&mut self, instance: NodeId, class: &Arc<Class>, supertype: &Arc<Class>) {
        let callbacks = self.type_of(supertype).callbacks.get_or_insert_with(|| callbacks(supertype)).clone();
        for declared in callbacks.iter() {
            if let Selection::Method(method) = class.select(declared)
                && !is_jdk(&method.class)
            {
                let level = if supertype.module().name() == Some("java.base") { Level::Firm } else { Level::Optional };
                let is_task = matches!(
                    supertype.name(),
                    b"java/lang/Runnable" | b"java/lang/Thread" | b"java/util/concurrent/Callable"
                );
                let manner = VIRTUAL | Manner::CONDITIONAL | if is_task { Manner::DETACHED } else { Manner::empty() };
                let act = Act::Call(self.program.method_id(&method), Arguments::new());
                self.perform(instance, Action { act, pc: 0, level, manner, through: None });
            }
        }
    }

    /// Reaches the methods that serialization finds by name.
    fn serialize(&mut self, instance: NodeId, class: &Arc<Class>) {
        const HOOKS: [Signature<'_>; 4] = [
            Signature::new(b"writeObject", b"(Ljava/io/ObjectOutputStream;)V"),
            Signature::new(b"readObject", b"(Ljava/io/ObjectInputStream;)V"),
            Signature::new(b"writeReplace", b"()Ljava/lang/Object;"),
            Signature::new(b"readResolve", b"()Ljava/lang/Object;"),
        ];
        for hook in HOOKS.into_iter().filter_map(|hook| class.lookup_in_classes(hook)) {
            let act = Act::Call(self.program.method_id(&hook), Arguments::new());
            self.perform(
                instance,
                Action { act, pc: 0, level: Level::Optional, manner: VIRTUAL | Manner::CONDITIONAL, through: None },
            );
        }
    }

    pub(super) fn create_lambda(&mut self, from: NodeId, pc: Pc, manner: Manner, lambda: &Rc<Lambda>) {
        let interface = self.program.class(lambda.interface);
        let consumer = match self.reach.nodes[from.index()].subject {
            Subject::Method(method) => self.consumer(Place { method, pc }, interface),
            _ => None,
        };
        if let Some((call, method, slot)) = &consumer
            && let Some(places) = self.only_calls(method, *slot, lambda)
        {
            for place in places {
                let through = Arc::new(vec![place]);
                self.perform_all(from, *call, manner | VIRTUAL | Manner::CONDITIONAL, &lambda.body, Some(&through));
            }
            return;
        }

        let supertypes = || interface.lineage().chain(interface.all_interfaces());
        for supertype in supertypes() {
            let seen = self.type_of(supertype);
            seen.lambdas.push((lambda.clone(), (from, pc)));
            let calls = std::mem::take(&mut seen.calls);
            self.receiving((from, pc), |search| {
                calls.iter().for_each(|(call, it)| search.select_in_lambda(*call, lambda, it))
            });
            self.type_of(supertype).calls = calls;
        }
        if supertypes().any(|it| is_jdk(it) && it.abstract_methods().any(|method| method.name() == lambda.name())) {
            match consumer.filter(|(_, method, _)| is_jdk(&method.class)) {
                Some((call, method, _)) => {
                    let manner = manner | VIRTUAL | Manner::CONDITIONAL | self.timing(from, &method);
                    self.perform_all(from, call, manner, &lambda.body, None);
                }
                // Calls that are seen reach it as they do any object. The JDK may come by it in ways that are not.
                None => lambda.body.iter().for_each(|act| {
                    let manner = manner | VIRTUAL | Manner::CONDITIONAL;
                    self.perform(from, Action { act: act.clone(), pc, level: Level::Guess, manner, through: None });
                }),
            }
        }
    }

    /// When the JDK runs a lambda that the method `from` hands to `consumer`.
    fn timing(&self, from: NodeId, consumer: &Method) -> Manner {
        let gives_stream = |method: &Method| {
            MethodType(method.descriptor()).result().is_some_and(|it| it.0.starts_with(b"Ljava/util/stream/"))
        };
        match self.reach.nodes[from.index()].subject {
            _ if runs_elsewhere(&consumer.class) => Manner::DETACHED,
            Subject::Method(user) if gives_stream(consumer) && gives_stream(&self.program.method(user)) => Manner::LAZY,
            _ => Manner::empty(),
        }
    }

    fn select_in_lambda(&mut self, call: NodeId, lambda: &Lambda, resolved: &Method) {
        let interface = self.program.class(lambda.interface);
        match interface.select(resolved) {
            Selection::Abstract(_) if lambda.implements(resolved.signature()) => {
                self.perform_all(call, 0, VIRTUAL | Manner::CONDITIONAL, &lambda.body, None);
            }
            // An interface may declare `Object`'s methods again.
            Selection::Abstract(_)
                if interface.super_class().is_some_and(|it| it.declared_method(resolved.signature()).is_some()) => {}
            _ => self.select(call, interface, resolved),
        }
    }

    /// The call that a lambda is handed to straight after it is made: its position, its method, and the argument's slot.
    fn consumer(&self, creation: Place, interface: &Class) -> Option<(Pc, Method, usize)> {
        let code = self.program.code(creation.method)?;
        let is_simple =
            |opcode: Opcode| opcode <= Opcode::Aload3 || opcode == Opcode::Getstatic || opcode == Opcode::Getfield;
        let call =
            Instructions::new(code.bytes, creation.pc).skip(1).find(|instruction| !is_simple(instruction.opcode))?;
        let method = self.program.method(code.callee(&call)?.method());
        let slots = parameter_slots(&method).filter(|it| it.1.class_name() == Some(interface.name())).map(|it| it.0);
        let [slot] = slots.collect::<Vec<_>>()[..] else { return None };
        Some((call.pc, method, slot))
    }

    /// The calls that a method makes on the lambda in a parameter, if it does nothing else with it.
    fn only_calls(&self, consumer: &Method, slot: usize, lambda: &Lambda) -> Option<Vec<Place>> {
        if consumer.is_virtual() && !consumer.flags().contains(MethodFlags::FINAL) {
            return None;
        }
        let method = self.program.method_id(consumer);
        let code = self.program.code(method)?;
        let (mut uses, mut calls) = (0, Vec::new());
        for instruction in code.instructions() {
            uses += usize::from(matches!(instruction.operand, Operand::Local(local) if usize::from(local) == slot));
            let callee = code.callee(&instruction).filter(|it| it.named == lambda.interface);
            if callee.is_some_and(|it| lambda.implements(self.program.signature(it.method()))) {
                calls.push(Place { method, pc: instruction.pc });
            }
        }
        (uses == calls.len() && uses > 0).then_some(calls)
    }
}

/// The methods of a JDK type that the JDK itself may call on the application's objects.
fn callbacks(supertype: &Arc<Class>) -> Rc<[Method]> {
    // JDBC's interfaces are there for applications to call.
    let is_for_callers = supertype.module().name().is_some_and(|name| name.starts_with("java.sql"))
        && supertype.name() != b"java/sql/Driver";
    let is_open = |method: &Method| method.is_virtual() && !method.flags().contains(MethodFlags::FINAL);
    let is_visible = |method: &Method| method.flags().intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED);
    supertype.methods().filter(|method| !is_for_callers && is_open(method) && is_visible(method)).collect()
}
