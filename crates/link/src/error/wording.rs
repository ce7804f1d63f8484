//! HotSpot's message for each [`Fault`].

use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{ClassFlags, MethodFlags, Opcode, Signature, dotted, text};

use crate::member::describe_method;
use crate::{
    Class, ClassDenial, ConstraintUse, Fault, Field, MAX_HIERARCHY_DEPTH, Method, Module, NestFault, SealFault,
    Selection,
};

/// HotSpot words a few messages in a buffer of 256 bytes.
fn cut(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(255));
    message
}

impl Fault {
    /// The message that the HotSpot of a feature release gives.
    pub fn message(&self, release: u16) -> String {
        use Fault::*;
        match self {
            NotFound { name, .. } | Circular(name) | TooManyDimensions(name) => text(name).into_owned(),
            Thrown { .. } => "thrown by a class loader".into(),
            Refused(message) | Security { message, .. } => message.clone(),
            Format { error, .. } => error.message().into(),
            TooDeep => format!("more than {MAX_HIERARCHY_DEPTH} levels of supertypes"),
            Duplicate { loader, earlier } => format!(
                "loader {} attempted duplicate {} definition for {earlier}. ({})",
                loader.label(),
                earlier.kind_name(),
                earlier.whereabouts(true)
            ),
            WrongSupertypeKind { class, parent } if parent.is_interface() => {
                format!("class {} has interface {parent} as super class", dotted(class))
            }
            WrongSupertypeKind { class, parent } => cut(format!(
                "class {} can not implement {parent}, because it is not an interface ({})",
                dotted(class),
                parent.whereabouts(false)
            )),
            FinalSuperclass { class, parent } => format!("class {class} cannot inherit from final class {parent}"),
            Sealed { class, parent, why } => sealed(class, parent, *why, release),
            SupertypeDenied { class, parent, why } => supertype_denied(class, parent, *why),
            FinalOverridden { method, overridden } => cut(format!(
                "class {} overrides final method {}.{}{}",
                method.class,
                overridden.class,
                text(method.name()),
                text(method.descriptor())
            )),
            Verify { error, .. } => error.message.clone(),
            ConstraintOnLoad { loader, class, earlier } => format!(
                "loader constraint violation: loader {} wants to load {} {class}. A different {} with the same name was \
                 previously loaded by {}. ({})",
                loader.label(),
                class.kind_name(),
                earlier.kind_name(),
                earlier.loader().label(),
                earlier.whereabouts(true)
            ),
            Constraint { name, usage } => constraint(name, usage),
            ClassDenied { from, class, why } => class_denied(from, class.element().unwrap_or(class), *why),
            NotInstantiable(class) => class.binary_name(),
            NoSuchField { name, .. } if release < 21 => text(name).into_owned(),
            NoSuchField { named, name, descriptor } => {
                format!(
                    "Class {named} does not have member field '{} {}'",
                    FieldType(descriptor).source_name(),
                    text(name)
                )
            }
            FieldDenied { from, field } => {
                let member = format!("field {}.{}", field.class, text(field.name()));
                member_denied(from, &field.class, field.flags().bits(), &member)
            }
            FieldKindMismatch { named, field } => {
                format!("Expected {} field {named}.{}", staticness(!field.is_static()), text(field.name()))
            }
            FinalUpdate { named, field, user } => final_update(named, field, user),
            WrongClassKind { named, opcode: Opcode::Invokevirtual, .. } if named.is_interface() => {
                format!("Found interface {named}, but class was expected")
            }
            WrongClassKind { named, opcode: Opcode::Invokeinterface, .. } if !named.is_interface() => {
                format!("Found class {named}, but interface was expected")
            }
            WrongClassKind { named, name, descriptor, .. } => format!(
                "Method '{}' must be {}Methodref constant",
                through(named, Signature::new(name, descriptor)),
                if named.is_interface() { "Interface" } else { "" }
            ),
            NoSuchMethod { named, name, descriptor, inherited: true } => {
                format!("{named}: method '{}' not found", describe_method("", Signature::new(name, descriptor)))
            }
            NoSuchMethod { named, name, descriptor, .. } => {
                format!("'{}'", through(named, Signature::new(name, descriptor)))
            }
            MethodDenied { from, method } => {
                member_denied(from, &method.class, method.flags().bits(), &format!("method '{method}'"))
            }
            StaticMismatch { method, opcode: Opcode::Invokestatic } => format!("Expected static method '{method}'"),
            StaticMismatch { method, opcode: Opcode::Invokevirtual } => {
                format!("Expecting non-static method '{method}'")
            }
            StaticMismatch { method, .. } => format!("Expected instance not static method '{method}'"),
            IndirectSuperinterface { from, method, .. } => {
                let place = if release < 25 { "in an indirect" } else { "not in a direct" };
                format!("Interface method reference: '{method}', is {place} superinterface of {from}")
            }
            AbstractCall { named, method } => format!("'{}'", through(named, method.signature())),
            NotImplemented { receiver, interface } => {
                format!("Class {receiver} does not implement the requested interface {interface}")
            }
            Unselectable { receiver, resolved, selection } => unselectable(receiver, resolved, selection),
        }
    }
}

impl Class {
    /// `class`, `abstract class` or `interface`.
    pub fn kind_name(&self) -> &'static str {
        match self.flags() {
            flags if flags.contains(ClassFlags::INTERFACE) => "interface",
            flags if flags.contains(ClassFlags::ABSTRACT) && !self.is_array() => "abstract class",
            _ => "class",
        }
    }

    fn place(&self, with_parent: bool) -> String {
        let module = match (self.module().name(), self.module().version()) {
            (Some(name), Some(version)) => format!("module {name}@{version}"),
            (Some(name), None) => format!("module {name}"),
            (None, _) => "unnamed module".into(),
        };
        let is_builtin = self.loader().kind() != crate::LoaderKind::User;
        match self.loader().parent().filter(|_| with_parent && !is_builtin) {
            Some(parent) => format!("{module} of loader {}, parent loader {}", self.loader().label(), parent.label()),
            None => format!("{module} of loader {}", self.loader().label()),
        }
    }

    /// `a.B is in unnamed module of loader 'app'`, and optionally that loader's parent.
    pub fn whereabouts(&self, with_parent: bool) -> String {
        format!("{self} is in {}", self.place(with_parent))
    }

    /// The whereabouts of two classes, as messages on access and casts give them.
    pub fn whereabouts_with(&self, other: &Class) -> String {
        match std::sync::Arc::ptr_eq(self.module(), other.module()) {
            true => format!("{self} and {other} are in {}", self.place(false)),
            false => format!("{}; {}", self.whereabouts(false), other.whereabouts(false)),
        }
    }
}

fn through(named: &Class, signature: Signature<'_>) -> String {
    describe_method(&named.binary_name(), signature)
}

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}

fn sealed(class: &Class, parent: &Class, why: SealFault, release: u16) -> String {
    let (loader, parent_loader) = (class.loader().label(), parent.loader().label());
    match why {
        _ if release < 24 && !parent.is_interface() => {
            format!("class {class} cannot inherit from sealed class {parent}")
        }
        _ if release < 24 => {
            let verb = if class.is_interface() { "extend" } else { "implement" };
            format!("class {class} cannot {verb} sealed interface {parent}")
        }
        SealFault::OtherModule => {
            let [module, parent_module] =
                [class, parent].map(|class| class.module().name().unwrap_or("unnamed module"));
            format!(
                "Failed same module check: subclass {class} is in module '{module}' with loader {loader}, \
                 and sealed class {parent} is in module '{parent_module}' with loader {parent_loader}"
            )
        }
        SealFault::OtherPackage => {
            let [package, parent_package] = [class, parent]
                .map(|class| if class.package().is_empty() { "unnamed".into() } else { text(class.package()) });
            format!(
                "Failed same package check: non-public subclass {class} is in package '{package}' with classloader \
                 {loader}, and sealed class {parent} is in package '{parent_package}' with classloader {parent_loader}"
            )
        }
        SealFault::NotListed => {
            format!("Failed listed permitted subclass check: class {class} is not a permitted subclass of {parent}")
        }
    }
}

fn supertype_denied(class: &Class, parent: &Class, why: ClassDenial) -> String {
    match (why, parent.is_interface()) {
        (ClassDenial::NotPublic, is_interface) => {
            let is_abstract = parent.flags().contains(ClassFlags::ABSTRACT);
            let what = if is_interface {
                "superinterface"
            } else if is_abstract {
                "abstract superclass"
            } else {
                "superclass"
            };
            format!("class {class} cannot access its {what} {parent} ({})", class.whereabouts_with(parent))
        }
        (_, true) => format!("superinterface check failed: {}", class_denied(class, parent, why)),
        (_, false) => format!("superclass access check failed: {}", class_denied(class, parent, why)),
    }
}

fn module_label(module: &Module) -> String {
    match (module.name(), module.identity_hash()) {
        (Some(name), _) => format!("module {name}"),
        (None, 0) => "unnamed module @0x?".into(),
        (None, hash) => format!("unnamed module @0x{hash:x}"),
    }
}

fn class_denied(from: &Class, class: &Class, why: ClassDenial) -> String {
    let (user, owner) = (module_label(from.module()), module_label(class.module()));
    let reason = match why {
        ClassDenial::NotPublic => {
            return format!("failed to access class {class} from class {from} ({})", class.whereabouts_with(from));
        }
        ClassDenial::NotRead => format!("{user} does not read {owner}"),
        ClassDenial::NotExported => format!("{owner} does not export {} to {user}", dotted(class.package())),
    };
    format!("class {from} (in {user}) cannot access class {class} (in {owner}) because {reason}")
}

fn member_denied(from: &Class, declarer: &Class, bits: u16, member: &str) -> String {
    let flags = MethodFlags::from_bits_retain(bits);
    let words = [
        (MethodFlags::ABSTRACT, "abstract "),
        (MethodFlags::PROTECTED, "protected "),
        (MethodFlags::PRIVATE, "private "),
    ];
    let modifiers: String = words.iter().filter(|word| flags.contains(word.0)).map(|word| word.1).collect();
    let mut message = format!("class {from} tried to access {modifiers}{member} ({})", from.whereabouts_with(declarer));
    let nests: Vec<String> = [from, declarer].into_iter().filter_map(nest_trouble).collect();
    if flags.contains(MethodFlags::PRIVATE) && !nests.is_empty() {
        message += &format!(", ({})", nests.join(", "));
    }
    message
}

fn nest_trouble(class: &Class) -> Option<String> {
    let (host, reason) = match class.nest_fault()? {
        NestFault::Unresolved { host, error } => {
            let (name, message) = (error.fault().java_class(), error.fault().message(u16::MAX));
            return Some(format!(
                "Nest host resolution of {class} with host {} failed: {name}: {message}",
                text(&host)
            ));
        }
        NestFault::OtherPackage(host) => (host, "types are in different packages"),
        NestFault::NotListed(host) => (host, "current type is not listed as a nest member"),
    };
    let (loader, host_loader) = (class.loader().label(), host.loader().label());
    Some(format!(
        "Type {class} (loader: {loader}) is not a nest member of type {host} (loader: {host_loader}): {reason}"
    ))
}

fn final_update(named: &Class, field: &Field, user: &Method) -> String {
    let place = if user.class == field.class {
        let initializer = if field.is_static() { "<clinit>" } else { "<init>" };
        format!("method ({}) than the initializer method {initializer} ", text(user.name()))
    } else {
        format!("class ({}) than the field's declaring class", user.class)
    };
    let (kind, name) = (staticness(field.is_static()), text(field.name()));
    format!("Update to {kind} final field {named}.{name} attempted from a different {place}")
}

fn constraint(name: &[u8], usage: &ConstraintUse) -> String {
    let name = if matches!(usage, ConstraintUse::Call { .. }) { text(name).into_owned() } else { dotted(name) };
    let label = |class: &Class| class.loader().label().to_owned();
    let both = |first: &Class, second: &Class| format!("({}; {})", first.whereabouts(true), second.whereabouts(true));
    let different = format!("have different Class objects for the type {name} used in the signature");
    match usage {
        ConstraintUse::Field { from, field } => format!(
            "loader constraint violation: when resolving field \"{}\" of type {name}, the class loader {} of the current \
             class, {from}, and the class loader {} for the field's defining {}, {}, have different Class objects for \
             type {name} {}",
            text(field.name()),
            label(from),
            label(&field.class),
            field.class.kind_name(),
            field.class,
            both(from, &field.class)
        ),
        ConstraintUse::Call { from, named, method } => format!(
            "loader constraint violation: when resolving {}method '{}' the class loader {} of the current class, {}, and \
             the class loader {} for the method's defining class, {}, {different} {}",
            if named.is_interface() { "interface " } else { "" },
            through(named, method.signature()),
            label(from),
            text(from.name()),
            label(&method.class),
            text(method.class.name()),
            both(from, &method.class)
        ),
        ConstraintUse::Override { class, method, overridden } if overridden.class.is_interface() => format!(
            "loader constraint violation in interface itable initialization for class {class}: when selecting method \
             '{overridden}' the class loader {} for super interface {}, and the class loader {} of the selected method's \
             {}, {} {different} {}",
            label(&overridden.class),
            overridden.class,
            label(&method.class),
            method.class.kind_name(),
            method.class,
            both(&overridden.class, &method.class)
        ),
        ConstraintUse::Override { class, method, overridden } => format!(
            "loader constraint violation for class {class}: when selecting overriding method '{method}' the class loader \
             {} of the selected method's type {}, and the class loader {} for its super type {} {different} {}",
            label(&method.class),
            method.class,
            label(&overridden.class),
            overridden.class,
            both(&method.class, &overridden.class)
        ),
    }
}

fn unselectable(receiver: &Class, resolved: &Method, selection: &Selection) -> String {
    let (name, descriptor) = (text(resolved.name()), text(resolved.descriptor()));
    let modifier = |method: &Method| if method.is_abstract() { "abstract " } else { "" };
    let selected = match selection {
        Selection::Conflict(methods) => {
            let names: String = methods.iter().map(|method| format!(" {}.{name}", text(method.class.name()))).collect();
            return format!("Conflicting default methods:{names}");
        }
        Selection::NotPublic(method) => return format!("'{}'", through(receiver, method.signature())),
        // Where default methods are about, HotSpot fills the empty slot with a method that throws.
        Selection::Abstract(None) if receiver.traits.inherits_defaults => {
            return format!("Method {}.{name}{descriptor} is abstract", text(receiver.name()));
        }
        Selection::Abstract(Some(method)) | Selection::Method(method) if method != resolved => {
            format!(" Selected method is '{}{method}'.", modifier(method))
        }
        Selection::Abstract(_) | Selection::Method(_) => String::new(),
    };
    format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method '{}{}' of {} {}.{selected}",
        modifier(resolved),
        describe_method("", resolved.signature()),
        resolved.class.kind_name(),
        resolved.class
    )
}
