//! Links the call sites that `javac` writes without running their bootstrap methods: lambdas, string concatenation,
//! the methods of records, and pattern switches. Each becomes a static call into a small hidden class.
//!
//! The classes are not verified, so each generator first makes the checks of the bootstrap method that it stands in for.
//! It declines whatever is unusual or wrong, and the JDK then links the site or words the error.

mod concat;
mod conversion;
mod lambda;
mod record;
mod switch;
mod writer;

use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{Constant, MemberRef, PoolIndex, ReferenceKind, Signature, Tag};
use tenon_link::{LoaderKind, Verification};

use self::writer::ClassWriter;
use crate::interpreter::Site;
use crate::{ClassRef, ClassSource, Handle, HiddenClass, Result, RuntimeLoader, RuntimeMethod, Thread, Type, vm};

/// The newest release whose bootstrap methods the generators have been compared with.
const NEWEST_RELEASE: u16 = 25;

/// The name of the method that a site calls. No source can name it, and reflection does not list it.
const ENTRY: &[u8] = b"<site>";

const OBJECT: &[u8] = b"java/lang/Object";
const STRING: &[u8] = b"java/lang/String";
const LOOKUP: &[u8] = b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";

/// Why a site was not linked here.
enum Stop {
    Declined,
    Thrown(crate::Thrown),
}

impl From<crate::Thrown> for Stop {
    fn from(thrown: crate::Thrown) -> Stop {
        Stop::Thrown(thrown)
    }
}

type Attempt<T = ()> = Result<T, Stop>;

fn require(condition: bool) -> Attempt {
    if condition { Ok(()) } else { Err(Stop::Declined) }
}

/// A method type whose classes have been resolved.
struct Types {
    descriptor: &'static [u8],
    parameters: Vec<Type>,
    result: Type,
}

impl Types {
    fn resolve(t: &mut Thread, from: ClassRef, descriptor: &'static [u8]) -> Result<Types> {
        let parameters = MethodType(descriptor).parameters().map(|each| t.accessible_type(from, each));
        let parameters = parameters.collect::<Result<_>>()?;
        let result = t.accessible_type(from, MethodType(descriptor).result().unwrap_or(FieldType(b"V")))?;
        Ok(Types { descriptor, parameters, result })
    }
}

/// An `invokedynamic` to link.
struct Request {
    from: ClassRef,
    name: &'static [u8],
    types: Types,
    /// The static arguments that have not been taken yet.
    arguments: std::vec::IntoIter<PoolIndex>,
}

/// Takes the next static argument, and declines unless it fits the pattern.
macro_rules! argument {
    ($request:expr, $pattern:pat => $value:expr) => {
        match $request.arguments.next().map(|index| $request.from.pool().get(index)) {
            Some($pattern) => $value,
            _ => return Err(super::Stop::Declined),
        }
    };
}
use argument;

impl Request {
    fn text(&self, index: PoolIndex) -> &'static [u8] {
        self.from.pool().utf8(index)
    }

    fn member(&self, reference: PoolIndex) -> Attempt<MemberRef<'static>> {
        self.from.pool().member_ref(reference).ok_or(Stop::Declined)
    }

    /// Defines a class beside the caller and in its nest, for as long as the caller's loader lives.
    fn define_nestmate(&self, t: &mut Thread, class: ClassWriter) -> Attempt<ClassRef> {
        // No other class can name a hidden one.
        require(!self.from.is_hidden())?;
        let host = crate::RuntimeClass::of(&*t.linking(|linking| linking.nest_host(self.from))?);
        let hidden = HiddenClass { nest_host: Some(host), strong: true, class_data: None };
        let domain = self.from.protection_domain(t);
        self.define(t, &self.from.runtime_loader, class, hidden, domain)
    }

    /// Defines a class of the bootstrap loader, for as long as the caller lives.
    fn define_in_jdk(&self, t: &mut Thread, class: ClassWriter) -> Attempt<ClassRef> {
        let strong = self.from.loader().kind() != LoaderKind::User && !self.from.is_hidden();
        let class =
            self.define(t, &vm().loaders.bootstrap, class, HiddenClass { strong, ..Default::default() }, None)?;
        if !strong {
            self.from.keep(t.mirror(class)?);
        }
        Ok(class)
    }

    fn define(
        &self,
        t: &mut Thread,
        loader: &RuntimeLoader,
        class: ClassWriter,
        hidden: HiddenClass,
        protection_domain: Option<Handle>,
    ) -> Attempt<ClassRef> {
        let (name, bytes) = class.finish().ok_or(Stop::Declined)?;
        let (source, hidden) = (self.from.binary_name(), Some(hidden));
        let (name, source) = (Some(&*name), Some(&*source));
        let mirror = t.define_class(
            loader,
            ClassSource { bytes: bytes.into(), name, protection_domain, source, hidden, trusted: true, checked: None },
        )?;
        let class = mirror.mirrored().class().expect("it was defined from a file");
        match t.initialize(class) {
            Ok(()) => Ok(class),
            // A lambda's interface may have an initializer, whose failure the JDK reports in this way.
            Err(thrown) => {
                let (cause, error) = (t.catch(thrown), t.system_class("java/lang/InternalError")?);
                let error = t.construct(error, "(Ljava/lang/Throwable;)V", &[cause.into()])?;
                Err(t.throw(error).into())
            }
        }
    }

    /// The site that calls the class's [`ENTRY`], with `appendix` after the arguments if there is one.
    fn site(&self, class: ClassRef, appendix: Option<Handle>) -> Site {
        let entry = class.methods().find(|method| method.name() == ENTRY).expect("each generator writes one");
        Site {
            invoker: RuntimeMethod::of(&entry),
            appendix: self.from.keep_root(Handle::raw_or_null(appendix)),
            argument_slots: MethodType(self.types.descriptor).parameter_slots(),
            has_receiver: false,
        }
    }
}

type Generator = fn(&mut Thread, Request) -> Attempt<Site>;

/// What stands in for a bootstrap method.
fn generator(method: MemberRef<'_>) -> Option<Generator> {
    let Signature { name, descriptor } = method.signature;
    let rest = descriptor.strip_prefix(LOOKUP)?;
    if (method.class_name, name) == (b"java/lang/runtime/ObjectMethods", b"bootstrap") {
        return (rest == record::BOOTSTRAP).then_some(record::link);
    }
    let statics = rest.strip_prefix(b"Ljava/lang/invoke/MethodType;")?.strip_suffix(b")Ljava/lang/invoke/CallSite;")?;
    Some(match (method.class_name, name, statics) {
        (
            b"java/lang/invoke/LambdaMetafactory",
            b"metafactory",
            b"Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;",
        ) => |t, request| lambda::link(t, request, false),
        (b"java/lang/invoke/LambdaMetafactory", b"altMetafactory", b"[Ljava/lang/Object;") => {
            |t, request| lambda::link(t, request, true)
        }
        (concat::FACTORY, concat::BOOTSTRAP, b"Ljava/lang/String;[Ljava/lang/Object;") => concat::link,
        (b"java/lang/runtime/SwitchBootstraps", b"typeSwitch", b"[Ljava/lang/Object;") => {
            |t, request| switch::link(t, request, false)
        }
        (b"java/lang/runtime/SwitchBootstraps", b"enumSwitch", b"[Ljava/lang/Object;") if vm().release() >= 21 => {
            |t, request| switch::link(t, request, true)
        }
        _ => return None,
    })
}

impl Thread {
    /// Links an `invokedynamic` of `from`, unless it is for the JDK to link.
    pub(super) fn generate_site(&mut self, from: ClassRef, index: PoolIndex) -> Result<Option<Site>> {
        match self.try_to_generate(from, index) {
            Ok(site) => Ok(Some(site)),
            Err(Stop::Declined) => Ok(None),
            Err(Stop::Thrown(thrown)) => Err(thrown),
        }
    }

    fn try_to_generate(&mut self, from: ClassRef, index: PoolIndex) -> Attempt<Site> {
        let options = &vm().options;
        require(
            options.generates_sites && options.verification != Verification::All && vm().release() <= NEWEST_RELEASE,
        )?;
        let (pool, (number, name_and_type)) = (from.pool(), from.pool().operands(index));
        let entry = from.class_file.as_ref().and_then(|file| file.bootstrap_method(number.0)).ok_or(Stop::Declined)?;
        let Constant::MethodHandle { kind: ReferenceKind::InvokeStatic, reference } = pool.get(entry.handle) else {
            return Err(Stop::Declined);
        };
        let method = pool.member_ref(reference).filter(|method| method.tag == Tag::Methodref);
        let generator = method.and_then(generator).ok_or(Stop::Declined)?;
        require(self.resolve_named(from, reference)?.1.loader().kind() == LoaderKind::Bootstrap)?;
        let Signature { name, descriptor } = pool.name_and_type(name_and_type);
        let types = Types::resolve(self, from, descriptor)?;
        generator(self, Request { from, name, types, arguments: entry.arguments().collect::<Vec<_>>().into_iter() })
    }
}
