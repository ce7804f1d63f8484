//! Reflection on constants: what it finds, what it loads, and what it runs.

use std::sync::Arc;

use tenon_classfile::descriptor::{FieldType, MethodType, mentioned_classes};
use tenon_classfile::{ClassFlags, FieldFlags, MethodFlags, Signature, encode};
use tenon_link::{Cause, Class, LinkError, Loader, Method, Need};

use super::flow::Run;
use super::{Act, Arguments, Basis, Manner, Shape, Throws, Value};
use crate::body::Callee;
use crate::failure::Failure;
use crate::program::{MethodId, Program, is_jdk};

/// Which members reflection makes objects for, and so loads the types of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    Fields { public_only: bool },
    Methods { public_only: bool },
    Constructors { public_only: bool },
}

/// Why listing a class's own members fails: HotSpot links the class, and loads every type in their signatures.
pub(crate) fn listing_failure(program: &Program<'_>, class: &Arc<Class>, listing: Listing) -> Option<LinkError> {
    if let Err(error) = program.linking().link(class) {
        return Some(error);
    }
    let file = program.body(program.id(class))?.file(program.linking())?;
    let load = |name| {
        program
            .linking()
            .load(class.loader(), name, Cause::Resolution(class))
            .err()
            .map(|it| it.needed_for(Need::Listing(class.clone())))
    };
    match listing {
        Listing::Fields { public_only } => (file.fields().iter())
            .filter(|field| !public_only || field.flags.contains(FieldFlags::PUBLIC))
            .flat_map(|field| mentioned_classes(file.field_signature(field).descriptor))
            .find_map(load),
        Listing::Methods { public_only } | Listing::Constructors { public_only } => (file.methods().iter())
            .filter(|method| !public_only || method.flags.contains(MethodFlags::PUBLIC))
            .filter(|method| {
                file.method_signature(method).is_constructor() == matches!(listing, Listing::Constructors { .. })
            })
            .flat_map(|method| {
                mentioned_classes(file.method_signature(method).descriptor).chain(file.declared_exceptions(method))
            })
            .find_map(load),
    }
}

/// The outcome of a call: its result, or `None` if it does not return.
type Outcome = Option<Value>;

const REFLECTED: Manner = Manner::REFLECTED;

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
            // Another loader may have it. A probe, though, asks on behalf of code that this loader links.
            Err(_) if !is_sure && (name.basis == Basis::Setting || !self.recovers_from_absence()) => {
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

    /// Lists members, and tells whether to go on.
    fn list(&mut self, class: &Arc<Class>, listing: Listing) -> bool {
        listing_failure(self.program, class, listing).is_none_or(|error| self.fail(error.into(), REFLECTED))
    }

    /// `getMethod`, `getDeclaredFields` and their kin.
    fn find_members(&mut self, getter: &[u8], receiver: Shape, arguments: &[Value]) -> Option<Outcome> {
        let declared = getter.strip_prefix(b"getDeclared");
        let (what, public_only) = (declared.unwrap_or(&getter[3..]), declared.is_none());
        let is_lookup = !what.ends_with(b"s");
        let listing = match what.strip_suffix(b"s").unwrap_or(what) {
            b"Field" => Listing::Fields { public_only },
            b"Method" => Listing::Methods { public_only },
            b"Constructor" => Listing::Constructors { public_only },
            _ => return None,
        };
        let is_constructor = matches!(listing, Listing::Constructors { .. });
        let name = match arguments.first() {
            _ if is_constructor => Some("<init>".into()),
            name => name.and_then(|&name| self.evaluator.constants.text_of(name)),
        };
        let Shape::Class(class) = receiver else {
            return Some(match is_lookup && name.is_some() && !is_constructor {
                true => self.undecided(Throws::NO_SUCH_MEMBER, Shape::Object),
                false => {
                    self.may_throw(Throws::all(), false);
                    Some(Value::UNKNOWN)
                }
            });
        };
        let class = self.program.class(class);
        self.evaluator.evidence.inspected.insert(class.id());
        let inherits = public_only && !is_constructor;
        let searched: Vec<_> =
            class.lineage().chain(class.all_interfaces()).take(if inherits { usize::MAX } else { 1 }).collect();
        let Some(name) = name.filter(|_| is_lookup) else {
            // A method that answers yes or no from a list of members is asking whether one is there.
            if self.signature().descriptor.ends_with(b")Z") || self.is_initializer() {
                self.note_probe();
            }
            self.may_throw(if is_lookup { Throws::NO_SUCH_MEMBER } else { Throws::empty() }, false);
            return Some(searched.iter().all(|class| self.list(class, listing)).then_some(Shape::Object.into()));
        };

        let (name, types) =
            (encode(&name), arguments.last().and_then(|&types| self.evaluator.constants.list_of(types)));
        let types = if arguments.last().is_some_and(|it| it.shape == Shape::Null) { Some([].into()) } else { types };
        let missing =
            if let Listing::Fields { .. } = listing { "NoSuchFieldException" } else { "NoSuchMethodException" };
        for class in searched {
            if !self.list(class, listing) {
                return Some(None);
            }
            if let Listing::Fields { .. } = listing {
                if class
                    .fields()
                    .any(|it| it.name() == &*name && (!public_only || it.flags().contains(FieldFlags::PUBLIC)))
                {
                    return Some(self.found_member(Shape::Object));
                }
                continue;
            }
            let named = class
                .methods()
                .filter(|it| it.name() == &*name && (!public_only || it.flags().contains(MethodFlags::PUBLIC)));
            let fitting: Vec<_> = named.filter_map(|it| Some((self.fits(&it, types.as_deref())?, it))).collect();
            let shape = match &fitting[..] {
                [] => continue,
                [(_, only)] => Shape::Member(self.program.method_id(only)),
                _ if is_constructor => Shape::Constructor(self.program.id(class)),
                _ => Shape::Object,
            };
            return Some(match fitting.iter().any(|(is_sure, _)| *is_sure) {
                true => self.found_member(shape),
                false => self.undecided(Throws::NO_SUCH_MEMBER, shape),
            });
        }
        Some(self.answer_no(&format!("java.lang.{missing}")))
    }

    fn found_member(&mut self, shape: Shape) -> Outcome {
        self.note_probe();
        Some(shape.into())
    }

    /// `None` if a method's parameters are not of these types; else whether they surely are.
    fn fits(&self, method: &Method, types: Option<&[Value]>) -> Option<bool> {
        let Some(types) = types else { return Some(false) };
        let parameters = MethodType(method.descriptor()).parameters();
        let matches = |(parameter, value): (FieldType<'_>, &Value)| match value.shape {
            Shape::Class(class) => (parameter.class_name() == Some(self.program.class(class).name())).then_some(true),
            Shape::PrimitiveClass(letter) => (parameter.0 == [letter]).then_some(true),
            _ => Some(false),
        };
        let each = parameters.clone().zip(types).map(matches);
        each.reduce(|a, b| Some(a? & b?)).unwrap_or(Some(true)).filter(|_| parameters.count() == types.len())
    }

    fn find_handle(&mut self, class: Value, name: Value, is_field: bool) -> Outcome {
        let (Shape::Class(class), Some(name)) = (class.shape, self.evaluator.constants.text_of(name)) else {
            self.act(Act::Unfollowed, Manner::empty());
            return self.undecided(Throws::NO_SUCH_MEMBER | Throws::OTHER, Shape::Object);
        };
        let (class, name) = (self.program.class(class), encode(&name));
        let supertypes = || class.lineage().chain(class.all_interfaces());
        let methods: Vec<_> =
            supertypes().flat_map(Class::methods).filter(|it| !is_field && it.name() == &*name).collect();
        if methods.is_empty() && !supertypes().flat_map(Class::fields).any(|it| is_field && it.name() == &*name) {
            return self.answer_no(if is_field {
                "java.lang.NoSuchFieldException"
            } else {
                "java.lang.NoSuchMethodException"
            });
        }
        for method in methods.iter().filter(|method| !is_jdk(&method.class)) {
            self.run_later(method, REFLECTED | Manner::INDIRECT | Manner::CONDITIONAL);
        }
        self.undecided(Throws::NO_SUCH_MEMBER | Throws::OTHER, Shape::Object)
    }

    fn run_later(&mut self, method: &Method, manner: Manner) {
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
