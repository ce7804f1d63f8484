//! `ServiceLoader`: the providers that it finds, and what making each one does.

use std::sync::Arc;

use tenon_classfile::{ClassFlags, Flow, Instruction, Instructions, MethodFlags, Pc, Signature, dotted};
use tenon_link::{Cause, Class};

use super::flow::Run;
use super::{Act, Arguments, Listing, Manner, Shape, Value, listing_failure};
use crate::body::Code;
use crate::failure::{BadProvider, Failure};
use crate::program::{Program, is_jdk};

impl Run<'_, '_> {
    pub(super) fn load_service(&mut self, arguments: &[Value]) -> Option<Value> {
        let service =
            arguments.iter().find_map(|it| if let Shape::Class(class) = it.shape { Some(class) } else { None });
        let Some(service) = service else {
            self.act(Act::Unfollowed, Manner::empty());
            return self.passing(Shape::Object.into());
        };
        if let Some(failure) =
            self.program.application.undeclared_use(&self.body.class, self.program.class(service).name())
        {
            return self.fail(failure.into(), Manner::REFLECTED).then_some(Value::UNKNOWN);
        }
        let realm = match arguments.last().map(|loader| loader.shape) {
            Some(Shape::Loader(realm)) => realm as usize,
            _ => self.program.application.context_realm(&self.body.class),
        };
        // Providers are made as the result is iterated, so the handlers that count are those around that.
        let (here, program) = (self.pc, self.program);
        let (pc, extent) = iteration(program, self.code, here);
        self.pc = pc;
        let is_library = program.is_beside_main(self.body.class.name());
        let providers = providers(program, realm, program.class(service)).into_iter();
        for (position, acts) in providers.take(if extent == Extent::First { 1 } else { usize::MAX }).enumerate() {
            for act in acts {
                let manner = match act {
                    Act::Call(..) => Manner::WRAPPED,
                    // Minimizing a jar leaves the lines of the providers that its program never gets to.
                    Act::Fail(Failure::Provider(_)) if extent == Extent::Search && position > 0 && is_library => {
                        Manner::PROBED | Manner::CONDITIONAL
                    }
                    _ => Manner::empty(),
                };
                self.act(act, manner | Manner::REFLECTED | Manner::INDIRECT);
            }
        }
        self.pc = here;
        self.passing(Shape::Object.into())
    }
}

/// How many of a service's providers a method asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    First,
    /// It loops over them, and may leave the loop early.
    Search,
    All,
}

/// The call that takes providers from the `ServiceLoader` made at `load`, and how many it takes.
fn iteration(program: &Program<'_>, code: Code<'_>, load: Pc) -> (Pc, Extent) {
    let named = code.calls().filter(|call| call.0 > load).map(|(pc, callee)| (pc, program.signature(callee).name));
    let mut takers = named.filter(|call| matches!(call.1, b"next" | b"findFirst" | b"forEach" | b"forEachRemaining"));
    let Some((pc, name)) = takers.next() else { return (load, Extent::All) };
    let is_passed_on = code.calls().any(|(at, callee)| load < at && at < pc && !program.known(callee.class).is_jdk);
    let after = || Instructions::new(code.bytes, pc);
    let end = after().filter(|it| it.targets().any(|target| (load.into()..=pc.into()).contains(&target))).last();
    let extent = match end.map(|last| last.next_pc()) {
        _ if name.starts_with(b"forEach") => Extent::All,
        None if is_passed_on => Extent::All,
        None if takers.next().is_none() && !code.calls().any(|it| program.signature(it.1).name == b"stream") => {
            Extent::First
        }
        Some(end) => {
            let leaves = |it: Instruction<'_>| {
                it.opcode.flow() == Flow::Return
                    || it.opcode.flow() == Flow::Jump && it.targets().any(|to| to >= end.into())
            };
            if after().take_while(|it| it.pc < end).any(leaves) { Extent::Search } else { Extent::All }
        }
        None => Extent::All,
    };
    (pc, extent)
}

/// What iterating over all of a service's providers does.
pub(crate) fn provider_acts(program: &Program<'_>, realm: usize, service: &Arc<Class>) -> Vec<Act> {
    providers(program, realm, service).concat()
}

/// What making each provider does.
fn providers(program: &Program<'_>, realm: usize, service: &Arc<Class>) -> Vec<Vec<Act>> {
    let providers = match program.application.service_providers(realm, service.name()) {
        Ok(providers) => providers,
        Err(failure) => return vec![vec![Act::Fail(failure.into())]],
    };
    let acts = providers.into_iter().map(|(name, source)| {
        provider(program, realm, service, &name).unwrap_or_else(|(problem, missing)| {
            let help = format!("correct what {} declares for the service {service}", source.label());
            vec![Act::Fail(Failure::Provider(Arc::new(BadProvider {
                message: format!("{service}: {problem}"),
                help,
                missing,
            })))]
        })
    });
    acts.collect()
}

type Refusal = (String, Option<Arc<[u8]>>);

fn provider(program: &Program<'_>, realm: usize, service: &Class, name: &[u8]) -> Result<Vec<Act>, Refusal> {
    let shown = dotted(name);
    let class = match program.linking().load(&program.application.realms()[realm].loader, name, Cause::Request) {
        Ok(class) if is_jdk(&class) => return Ok(Vec::new()),
        Ok(class) => class,
        Err(error) => {
            let failure = Failure::from(error);
            return match failure.missing_class() == Some(name) {
                true => Err((format!("Provider {shown} not found"), Some(name.into()))),
                false => Ok(vec![Act::Fail(failure)]),
            };
        }
    };

    if let Some(error) = listing_failure(program, &class, Listing::Constructors { public_only: true }) {
        return Ok(vec![Act::Fail(error.into())]);
    }
    let constructor = class.declared_method(Signature::new(b"<init>", b"()V"));
    let factory =
        class.methods().find(|it| it.name() == b"provider" && it.is_static() && it.descriptor().starts_with(b"()"));
    if let Some(factory) = factory.filter(|_| class.module().name().is_some()) {
        return Ok(vec![Act::Initialize(program.id(&class)), Act::Call(program.method_id(&factory), Arguments::new())]);
    }
    if !class.is_subtype_of(service) {
        return Err((format!("{shown} not a subtype"), None));
    }
    let Some(constructor) = constructor.filter(|it| it.flags().contains(MethodFlags::PUBLIC)) else {
        return Err((format!("{shown} Unable to get public no-arg constructor"), None));
    };
    if class.flags().contains(ClassFlags::ABSTRACT) {
        return Err((format!("Provider {shown} could not be instantiated"), None));
    }
    let id = program.id(&class);
    Ok(vec![Act::Initialize(id), Act::Call(program.method_id(&constructor), Arguments::new()), Act::Instantiate(id)])
}
