//! Method handles and call sites: lambdas, string concatenation, and whatever else a bootstrap method links.

use std::rc::Rc;

use smallvec::SmallVec;
use tenon_classfile::{ReferenceKind, text};
use tenon_link::ClassId;

use super::flow::Run;
use super::{Act, Arguments, Lambda, Manner, Shape, Throws, Value, passed};
use crate::body::{Dynamic, Handle, Span, Traits};
use crate::program::Program;

impl Run<'_, '_> {
    pub(super) fn use_dynamic(&mut self, dynamic: &Dynamic, arguments: &[Value]) -> Value {
        match *dynamic {
            Dynamic::Handle(ref handle) => self.use_handles(handle.as_slice()),
            Dynamic::Lambda { interface: None, .. } => Shape::Object.into(),
            Dynamic::Lambda { interface: Some(interface), ref signatures, body } => {
                self.make_lambda(interface, signatures, body, arguments).into()
            }
            Dynamic::Concatenation(recipe) => self.concatenation(recipe, arguments),
            Dynamic::Bootstrap { is_jdk, ref handles } => {
                self.may_throw(Throws::all(), false);
                if !is_jdk {
                    self.act(Act::Unfollowed, Manner::empty());
                }
                self.use_handles(handles)
            }
        }
    }

    fn use_handles(&mut self, handles: &[Handle]) -> Value {
        for act in handles.iter().flat_map(|&handle| handle_acts(self.program, handle)) {
            self.act(act, Manner::INDIRECT | Manner::CONDITIONAL);
        }
        Value::UNKNOWN
    }

    fn make_lambda(
        &mut self,
        interface: ClassId,
        signatures: &[Span],
        handle: Option<Handle>,
        captured: &[Value],
    ) -> Shape {
        let mut body = handle.map(|handle| handle_acts(self.program, handle)).unwrap_or_default();
        let mut made = Shape::Object;
        if let Some(Act::Call(method, known)) = body.last_mut() {
            // What a lambda captures are the first arguments of its body.
            if !matches!(handle, Some(Handle::Method(ReferenceKind::NewInvokeSpecial, _))) {
                *known = passed(captured);
            }
            if captured.is_empty() {
                made = Shape::Lambda(*method);
            }
        }
        let texts: SmallVec<[_; 2]> = signatures.iter().map(|&span| self.body.text(span)).collect();
        let lambda = Lambda { interface, signatures: texts.join(&0).into(), body };
        self.act(Act::Lambda(Rc::new(lambda)), Manner::empty());
        made
    }

    /// Joins known strings, as code does that builds a class's name.
    fn concatenation(&mut self, recipe: Option<Span>, arguments: &[Value]) -> Value {
        self.may_throw(Throws::OTHER, false);
        let constants = &mut self.evaluator.constants;
        let parts: Option<Vec<_>> = arguments.iter().map(|&argument| constants.text_of(argument)).collect();
        let (Some(recipe), Some(parts)) = (recipe, parts) else { return Shape::Object.into() };
        let (recipe, mut parts) = (text(self.body.text(recipe)), parts.iter());
        let joined: String =
            recipe.split('\u{1}').flat_map(|fixed| [fixed, parts.next().map_or("", |part| part)]).collect();
        let basis = arguments.iter().map(|argument| argument.basis).max().unwrap_or_default();
        if recipe.contains('\u{2}') { Shape::Object.into() } else { Value::new(constants.text(&joined), basis) }
    }
}

/// What invoking a method handle does.
fn handle_acts(program: &Program<'_>, handle: Handle) -> Vec<Act> {
    use ReferenceKind::*;
    let initialize = |class| match program.linking().link(program.class(class)) {
        Ok(()) => Act::Initialize(class),
        Err(error) => Act::Fail(error.into()),
    };
    let (kind, callee) = match handle {
        Handle::Static(class) => return vec![initialize(class)],
        Handle::Method(kind, callee) => (kind, callee),
    };
    let call = Act::Call(callee.method(), Arguments::new());
    match kind {
        InvokeStatic => vec![initialize(callee.class), call],
        NewInvokeSpecial => vec![initialize(callee.named), Act::Instantiate(callee.named), call],
        InvokeVirtual | InvokeInterface if callee.is(Traits::VIRTUAL) => {
            vec![Act::Dispatch(callee.named, callee.method())]
        }
        _ => vec![call],
    }
}
