//! Method handles and call sites: lambdas, string concatenation, and whatever else a bootstrap method links.

use std::rc::Rc;
use std::sync::Arc;

use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{PoolIndex, ReferenceKind, Tag, text};
use tenon_link::Class;

use super::flow::Run;
use super::{Act, Arguments, Lambda, Manner, Shape, Throws, Value};
use crate::program::Program;
use crate::references::Target;

impl Run<'_, '_> {
    pub(super) fn use_handles(&mut self, targets: &[Target]) -> Value {
        for act in targets.iter().flat_map(|target| handle_acts(self.program, target)) {
            self.act(act, Manner::INDIRECT | Manner::CONDITIONAL);
        }
        Value::UNKNOWN
    }

    pub(super) fn use_dynamic(&mut self, index: PoolIndex, parts: &[Target], arguments: &[Value]) -> Value {
        let pool = self.body.file.pool();
        let site = pool.name_and_type(pool.operands(index).1);
        let bootstrap = match parts.first() {
            Some(Target::Handle(_, target)) => match &**target {
                Target::Method { method, .. } => method.class.name(),
                _ => b"",
            },
            _ => b"",
        };
        match (bootstrap, parts) {
            (b"java/lang/invoke/LambdaMetafactory", [_, _, implementation, ..]) => {
                let name = MethodType(site.descriptor).result().and_then(FieldType::class_name).unwrap_or_default();
                let mut made = Shape::Object;
                if let Ok(interface) = self.program.linking.resolve_class(&self.body.class, name) {
                    let mut body = handle_acts(self.program, implementation);
                    // What a lambda captures are the first arguments of its body.
                    if let (Some(Act::Call(_, known)), Target::Handle(kind, _)) = (body.last_mut(), implementation)
                        && *kind != ReferenceKind::NewInvokeSpecial
                    {
                        known.extend_from_slice(arguments);
                    }
                    if let Some(Act::Call(method, _)) = body.last().filter(|_| arguments.is_empty()) {
                        made = Shape::Lambda(*method);
                    }
                    let given = self
                        .body
                        .file
                        .bootstrap_method(pool.operands(index).0.0)
                        .into_iter()
                        .flat_map(|it| it.arguments());
                    // The third argument is the type that the lambda's body sees.
                    let types = given.enumerate().filter(|&(at, it)| at != 2 && pool.tag(it) == Tag::MethodType);
                    let descriptors = types.map(|(_, it)| pool.name(it).into()).collect();
                    let lambda =
                        Lambda { interface: self.program.id(&interface), name: site.name.into(), descriptors, body };
                    self.act(Act::Lambda(Rc::new(lambda)), Manner::empty());
                }
                made.into()
            }
            (b"java/lang/invoke/StringConcatFactory", _) => self.concatenation(index, site.descriptor, arguments),
            _ => {
                self.may_throw(Throws::all(), false);
                if !bootstrap.starts_with(b"java/") {
                    self.act(Act::Unfollowed, Manner::empty());
                }
                self.use_handles(parts)
            }
        }
    }

    /// Joins known strings, as code does that builds a class's name.
    fn concatenation(&mut self, index: PoolIndex, descriptor: &[u8], arguments: &[Value]) -> Value {
        self.may_throw(Throws::OTHER, false);
        let (file, constants) = (&self.body.file, &mut self.evaluator.constants);
        let recipe =
            file.bootstrap_method(file.pool().operands(index).0.0).and_then(|method| method.arguments().next());
        let parts: Option<Vec<_>> = arguments.iter().map(|&argument| constants.text_of(argument)).collect();
        let (Some(recipe), Some(parts)) = (recipe, parts.filter(|_| descriptor.starts_with(b"(L"))) else {
            return Shape::Object.into();
        };
        let (recipe, mut parts) = (text(file.pool().name(recipe)), parts.iter());
        let joined: String =
            recipe.split('\u{1}').flat_map(|fixed| [fixed, parts.next().map_or("", |part| part)]).collect();
        let basis = arguments.iter().map(|argument| argument.basis).max().unwrap_or_default();
        if recipe.contains('\u{2}') { Shape::Object.into() } else { Value::new(constants.text(&joined), basis) }
    }
}

/// What invoking a method handle does.
fn handle_acts(program: &Program<'_>, target: &Target) -> Vec<Act> {
    use ReferenceKind::*;
    let Target::Handle(kind, target) = target else { return Vec::new() };
    let initialize = |class: &Arc<Class>| match program.linking.link(class) {
        Ok(()) => Act::Initialize(program.id(class)),
        Err(error) => Act::Fail(error.into()),
    };
    match (kind, &**target) {
        (GetStatic | PutStatic, Target::Field { field, .. }) => vec![initialize(&field.class)],
        (kind, Target::Method { named, method }) => {
            let call = Act::Call(program.method_id(method), Arguments::new());
            match kind {
                InvokeStatic => vec![initialize(&method.class), call],
                NewInvokeSpecial => vec![initialize(named), Act::Instantiate(program.id(named)), call],
                InvokeVirtual | InvokeInterface if method.is_virtual() => {
                    vec![Act::Dispatch(program.id(named), program.method_id(method))]
                }
                _ => vec![call],
            }
        }
        _ => Vec::new(),
    }
}
