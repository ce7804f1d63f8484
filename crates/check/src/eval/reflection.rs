//! Reflection on constants: what it finds, what it loads, and what it runs.

use std::sync::Arc;

use tenon_classfile::{ClassFlags, MethodFlags, Signature, encode};
use tenon_link::{Cause, Class, Loader, Method};

use super::flow::Run;
use super::{Act, Arguments, Basis, Listing, Manner, Shape, Throws, Value};
use crate::body::Callee;
use crate::failure::Failure;
use crate::program::{MethodId, is_jdk};

/// The outcome of a call: its result, or `None` if it does not return.
pub(super) type Outcome = Option<Value>;

pub(super) const REFLECTED: Manner = Manner::REFLECTED;

impl Run<'_, '_> {
    /// Evaluates a call of the reflection API; `None` if the method is no part of it.
    pub(super) fn reflect(&mut self, method: MethodId, arguments: &[Value]) -> Option<Outcome> {
        let owner = self.program.class(method.class).name().strip_prefix(b"java/")?;
        let Signature { name, descriptor } = self.program.signature(method);
        let argument = |at: usize| arguments.get(at).copied().unwrap_or_default();
        let application = self.program.application;
        let loader_of = |class: &Class| application.realm_of(class.loader()).map(|realm| Shape::Loader(realm as u32));
        let known = |shape: Option<Shape>| Some(Some(shape.unwrap_or_default().into()));
        Some(match (owner, name, argument(0).shape) {
            (b"lang/Object", b"getClass", Shape::Instance(class)) => return known(Some(Shape::Class(class))),
            (b"lang/Object", b"getClass", _) => return known(Some(Shape::Object)),
            (b"lang/Thread", b"getContextClassLoader", _) => {
                return known(Some(Shape::Loader(application.context_realm(&self.body.class) as u32)));
            }
            (b"lang/ClassLoader", b"getSystemClassLoader", _) => return known(Some(Shape::Loader(0))),
            (b"lang/Class", b"getClassLoader", Shape::Class(class)) => {
                return known(loader_of(self.program.class(class)));
            }
            // It is the class of some object, most likely `this`.
            (b"lang/Class", b"getClassLoader", Shape::Object) => return known(loader_of(&self.body.class)),
            (b"lang/Class", b"getName", Shape::Class(class)) => {
                return known(Some(self.evaluator.constants.text(&self.program.class(class).binary_name())));
            }
            (b"lang/Class", b"desiredAssertionStatus", _) => Some(Value::new(Shape::Int(0), Basis::Setting)),
            (b"lang/Class", b"asSubclass", _) => self.passing(argument(0)),
            (b"lang/Class", b"cast", _) => self.passing(argument(1)),
            (b"lang/Class", b"forName", _) if descriptor.starts_with(b"(Ljava/lang/String;") => {
                let loader = arguments.get(2).map_or(loader_of(&self.body.class), |loader| Some(loader.shape));
                self.find_class(argument(0), loader.unwrap_or_default(), argument(1).shape != Shape::Int(0))
            }
            (b"lang/ClassLoader", b"loadClass", loader) => self.find_class(argument(1), loader, false),
            (b"lang/ClassLoader" | b"lang/Class", b"getResource" | b"getResourceAsStream", _) => {
                self.find_class_file(argument(1))?
            }
            (b"lang/Class", b"newInstance", Shape::Class(class)) => {
                let class = self.program.class(class);
                if !self.list(class, Listing::Constructors { public_only: false }) {
                    return Some(None);
                }
                let constructor = class.declared_method(Signature::new(b"<init>", b"()V"));
                self.construct(class, constructor.as_slice(), Manner::empty())
            }
            (b"lang/Class", _, receiver) if name.starts_with(b"get") => {
                self.find_members(name, receiver, &arguments[1..])?
            }
            (b"lang/reflect/Constructor", b"newInstance", Shape::Member(constructor)) => {
                let constructor = self.program.method(constructor);
                self.construct(&constructor.class.clone(), &[constructor], Manner::WRAPPED)
            }
            (b"lang/reflect/Constructor", b"newInstance", Shape::Constructor(class)) => {
                let class = self.program.class(class);
                let constructors: Vec<_> = class.methods().filter(|it| it.signature().is_constructor()).collect();
                self.construct(class, &constructors, Manner::WRAPPED)
            }
            (b"lang/reflect/Method", b"invoke", Shape::Member(target)) => self.invoke(&self.program.method(target)),
            (b"lang/Class" | b"lang/reflect/Constructor", b"newInstance", _)
            | (b"lang/reflect/Method", b"invoke", _) => {
                self.act(Act::Unfollowed, Manner::empty());
                self.passing(Value::UNKNOWN)
            }
            (
                b"lang/invoke/MethodHandles$Lookup",
                b"findVirtual" | b"findStatic" | b"findGetter" | b"findStaticGetter",
                _,
            ) => self.find_handle(argument(1), argument(2), name.ends_with(b"Getter")),
            (b"security/AccessController", b"doPrivileged", Shape::Instance(action)) => {
                let action = self.program.class(action);
                let is_run = |it: &Method| {
                    it.name() == b"run"
                        && it.descriptor().starts_with(b"()")
                        && !it.flags().contains(MethodFlags::BRIDGE)
                };
                let run = action.lineage().flat_map(Class::methods).find(is_run)?;
                self.may_throw(Throws::OTHER, false);
                self.call_known(Callee::of(self.program, &run), &arguments[..1], Manner::empty())
            }
            (b"security/AccessController", b"doPrivileged", Shape::Lambda(body)) => {
                self.may_throw(Throws::OTHER, false);
                let body = Some(self.program.method(body)).filter(|it| it.is_static() && !is_jdk(&it.class))?;
                self.call_known(Callee::of(self.program, &body), &[], Manner::empty())
            }
            (b"util/ServiceLoader", b"load" | b"loadInstalled", _) => self.load_service(arguments),
            _ => return None,
        })
    }

    /// A call that gives `value`, or throws something that is no concern here.
    pub(super) fn passing(&mut self, value: Value) -> Outcome {
        self.may_throw(Throws::OTHER, false);
        Some(value)
    }

    pub(super) fn undecided(&mut self, kind: Throws, value: Shape) -> Outcome {
        self.note_probe();
        self.mark_undecided();
        self.may_throw(kind, true);
        Some(value.into())
    }

    pub(super) fn answer_no(&mut self, exception: &str) -> Outcome {
        self.note_probe();
        self.program.jdk_class(exception).inspect(|class| self.throw(class));
        None
    }

    fn realm_loader(&self, loader: Shape) -> Option<&Arc<Loader>> {
        let Shape::Loader(realm) = loader else { return None };
        Some(&self.program.application.realms().get(realm as usize)?.loader)
    }

    fn find_class(&mut self, name: Value, loader: Shape, initializes: bool) -> Outcome {
        let Some(text) = self.evaluator.constants.text_of(name) else {
            // Code that only asks whether a class is there runs none of it.
            if !self.signature().descriptor.ends_with(b")Z") {
                self.act(Act::Unfollowed, Manner::empty());
                if self.has_fallback() {
                    self.mark_undecided();
                }
                self.may_throw(Throws::all(), false);
                return Some(Value::UNKNOWN);
            }
            return self.undecided(Throws::CLASS_NOT_FOUND | Throws::LINKAGE, Shape::Object);
        };
        let internal = encode(&text.replace('.', "/")).into_owned();
        let known = self.realm_loader(loader);
        let (is_sure, loader) =
            (known.is_some() && name.basis != Basis::Setting, known.unwrap_or(self.body.class.loader()));
        match self.program.linking().load(loader, &internal, Cause::Request) {
            Ok(class) => {
                self.note_probe();
                let found = Value::new(Shape::Class(self.program.id(&class)), name.basis);
                (!initializes || self.initialize(class.id(), REFLECTED)).then_some(found)
            }
            Err(error) if error.needs().next().is_some() || Failure::from(error.clone()).missing_class().is_none() => {
                self.fail(error.into(), REFLECTED).then_some(Value::UNKNOWN)
            }
            // Another loader may have it. A library's probe, though, asks on behalf of code that this loader links.
            Err(_)
                if !is_sure
                    && (name.basis == Basis::Setting
                        || self.program.is_own_class(self.method.class)
                        || !self.recovers_from_absence()) =>
            {
                self.undecided(Throws::CLASS_NOT_FOUND, Shape::Object)
            }
            Err(_) => {
                self.act(Act::Fail(Failure::NotFoundByName(internal.into())), REFLECTED);
                self.answer_no("java.lang.ClassNotFoundException")
            }
        }
    }

    /// A probe that looks for a class's file, so as not to load it.
    fn find_class_file(&mut self, name: Value) -> Option<Outcome> {
        let text = self.evaluator.constants.text_of(name)?;
        let class = text.trim_start_matches('/').strip_suffix(".class").filter(|class| class.contains('/'))?;
        let loaded = self.program.linking().load(self.body.class.loader(), &encode(class), Cause::Request);
        let is_absent = loaded.is_err_and(|error| Failure::from(error).missing_class() == Some(&encode(class)));
        Some(Some(Value::new(if is_absent { Shape::Null } else { Shape::Object }, Basis::Probe)))
    }

    pub(super) fn run_later(&mut self, method: &Method, manner: Manner) {
        let (class, id) = (self.program.id(&method.class), self.program.method_id(method));
        if method.is_static() && self.program.linking().link(&method.class).is_ok() {
            self.act(Act::Initialize(class), manner - Manner::WRAPPED);
        }
        self.act(if method.is_virtual() { Act::Dispatch(class, id) } else { Act::Call(id, Arguments::new()) }, manner);
    }

    fn invoke(&mut self, method: &Method) -> Outcome {
        if is_jdk(&method.class) && method.class.name().starts_with(b"java/lang/Runtime") {
            let receiver = [Value::new(Shape::Version, Basis::Probe)];
            let value = self.call_jdk(self.program.method_id(method), &receiver).unwrap_or_default();
            let boxed = if let Shape::Int(number) = value.shape {
                Value::new(Shape::Boxed(number), value.basis)
            } else {
                value
            };
            return self.passing(boxed);
        }
        self.run_later(method, REFLECTED | Manner::WRAPPED);
        self.passing(Value::UNKNOWN)
    }

    fn construct(&mut self, class: &Arc<Class>, constructors: &[Method], manner: Manner) -> Outcome {
        self.may_throw(Throws::OTHER, false);
        if is_jdk(class) || class.flags().contains(ClassFlags::ABSTRACT) || constructors.is_empty() {
            return Some(Value::UNKNOWN);
        }
        let instance = Value::from(Shape::Instance(self.program.id(class)));
        if !self.initialize(class.id(), REFLECTED) {
            return None;
        }
        let manner = manner
            | REFLECTED
            | if constructors.len() > 1 { Manner::CONDITIONAL | Manner::WRAPPED } else { Manner::empty() };
        let outcomes: Vec<_> =
            constructors.iter().map(|it| self.call_known(Callee::of(self.program, it), &[instance], manner)).collect();
        outcomes.into_iter().flatten().next()?;
        self.act(Act::Instantiate(self.program.id(class)), REFLECTED);
        Some(instance)
    }
}
