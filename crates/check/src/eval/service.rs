//! `ServiceLoader`: the providers that it finds, and what making each one does.

use std::sync::Arc;

use tenon_classfile::{ClassFlags, MethodFlags, Signature, dotted};
use tenon_link::{Cause, Class};

use super::flow::Run;
use super::{Act, Arguments, Listing, Manner, Shape, Value, listing_failure};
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
        let iterates = |callee| matches!(program.signature(callee).name, b"next" | b"findFirst" | b"forEach");
        self.pc = self.code.calls().find(|&(pc, callee)| pc > here && iterates(callee)).map_or(here, |call| call.0);
        for act in provider_acts(self.program, realm, self.program.class(service)) {
            let manner = if matches!(act, Act::Call(..)) { Manner::WRAPPED } else { Manner::empty() };
            self.act(act, manner | Manner::REFLECTED | Manner::INDIRECT);
        }
        self.pc = here;
        self.passing(Shape::Object.into())
    }
}

/// What iterating over a service's providers does.
pub(crate) fn provider_acts(program: &Program<'_>, realm: usize, service: &Arc<Class>) -> Vec<Act> {
    let providers = match program.application.service_providers(realm, service.name()) {
        Ok(providers) => providers,
        Err(failure) => return vec![Act::Fail(failure.into())],
    };
    let acts = providers.into_iter().flat_map(|(name, source)| {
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
