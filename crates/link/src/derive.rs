//! Derives a class from its file (JVMS 5.3.5).

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tenon_classfile::{Checks, ClassFile, ClassFlags, MethodFlags, Rules, package_of};

use crate::access::class_denial;
use crate::class::{Rare, State, Traits};
use crate::member::Members;
use crate::{
    Cause, Class, Event, Fault, Linking, Loader, LoaderId, LoaderKind, Module, Need, Relation, Result, SealFault,
    Verification,
};

/// The longest chain of supertypes that a class may have. Loading one needs a few megabytes of stack.
pub const MAX_HIERARCHY_DEPTH: usize = 1000;

/// A class file to define.
#[derive(Debug, Default)]
pub struct Definition<'a> {
    /// The file.
    pub bytes: Cow<'static, [u8]>,
    /// In place of `bytes`: a file that has passed the loader's [rules](Linking::rules) under this name.
    pub checked: Option<Box<ClassFile>>,
    /// The name that the class must have, if one was asked for.
    pub name: Option<&'a [u8]>,
    /// Its module; by default, the one that the loader has given its package to.
    pub module: Option<Arc<Module>>,
    /// Whether to treat it as the bootstrap loader's classes are treated, whatever its loader.
    pub trusted: bool,
    /// The release whose format the file has, if that is not the linker's.
    pub release: Option<u16>,
    /// Set for a hidden class.
    pub hidden: Option<Hidden>,
    /// Room in each instance for the VM's own use. See [`Layout::injected_offset`](crate::Layout::injected_offset).
    pub injected_bytes: u32,
    /// Any number by which the host can tell where the class came from.
    pub origin: u64,
    /// Whether to copy its members out of the file only when they are asked for, which verifying seldom does.
    pub defer_members: bool,
}

/// What makes a class hidden.
#[derive(Debug)]
pub struct Hidden {
    /// Its internal name, unique by a suffix after a `+`.
    pub name: Vec<u8>,
    /// The host of the nest that it joins.
    pub nest_host: Option<Arc<Class>>,
}

/// The parts of a class that do not come straight from a file.
pub(crate) struct Outline {
    pub(crate) name: Box<[u8]>,
    pub(crate) flags: ClassFlags,
    pub(crate) loader: Arc<Loader>,
    pub(crate) module: Arc<Module>,
    pub(crate) super_class: Option<Arc<Class>>,
    pub(crate) interfaces: Box<[Arc<Class>]>,
    pub(crate) traits: Traits,
    pub(crate) rare: Option<Box<Rare>>,
    pub(crate) origin: u64,
    pub(crate) file: Option<ClassFile>,
}

thread_local! {
    /// The classes whose supertypes this thread is loading, outermost first.
    static DERIVING: RefCell<Vec<(LoaderId, Box<[u8]>)>> = const { RefCell::new(Vec::new()) };
}

/// Marks a class as being derived by this thread, until dropped.
struct Deriving;

impl Deriving {
    /// Fails if this thread is deriving the class already.
    fn refuse_cycle(loader: &Loader, name: &[u8]) -> Result {
        let is_deriving =
            DERIVING.with_borrow(|stack| stack.iter().any(|(id, other)| *id == loader.id() && **other == *name));
        if is_deriving { Err(Fault::Circular(name.into()).into()) } else { Ok(()) }
    }

    fn begin(loader: &Loader, name: &[u8]) -> Result<Self> {
        Self::refuse_cycle(loader, name)?;
        DERIVING.with_borrow_mut(|stack| {
            // Twice the limit, so that the failure is certain for the outer half, and can be remembered.
            if stack.len() > 2 * MAX_HIERARCHY_DEPTH {
                return Err(Fault::TooDeep.into());
            }
            stack.push((loader.id(), name.into()));
            Ok(Self)
        })
    }
}

impl Drop for Deriving {
    fn drop(&mut self) {
        DERIVING.with_borrow_mut(Vec::pop);
    }
}

impl Linking<'_> {
    /// The format checks that a loader's classes get.
    pub fn rules(self, loader: &Loader, trusted: bool) -> Rules {
        let config = self.linker.config();
        let checks = match (config.verification, loader.kind()) {
            (Verification::All, _) => Checks::Strict,
            (Verification::None, _) | (_, LoaderKind::Bootstrap) => Checks::Trusted,
            _ if trusted => Checks::Trusted,
            _ => Checks::Strict,
        };
        Rules { release: config.release, preview: config.preview, checks }
    }

    /// Parses a class file, loads its supertypes, checks that it may extend them, and records it in its loader.
    ///
    /// If the loader has the name already, the error is [`Fault::Duplicate`], which holds the earlier class.
    pub fn define(self, loader: &Arc<Loader>, definition: Definition<'_>) -> Result<Arc<Class>> {
        let class = self.derive(loader, definition)?;
        if let Err(error) = check_supertypes(&class) {
            self.linker.retire(&class);
            return Err(error);
        }
        self.host.observe(Event::Created(&class));
        if class.is_hidden() {
            loader.insert_unnamed(&class);
            return Ok(class);
        }
        let error = match self.record(loader, &class) {
            Ok(None) => return Ok(class),
            Ok(Some(earlier)) => Fault::Duplicate { loader: loader.clone(), earlier }.into(),
            Err(error) => error,
        };
        self.discard(&class);
        Err(error)
    }

    fn derive(self, loader: &Arc<Loader>, definition: Definition<'_>) -> Result<Arc<Class>> {
        let Definition {
            bytes,
            checked,
            name: expected,
            module,
            trusted,
            release,
            hidden,
            injected_bytes,
            origin,
            defer_members,
        } = definition;
        let mut rules = self.rules(loader, trusted);
        rules.release = release.unwrap_or(rules.release);
        let parse = || ClassFile::parse(bytes, expected.filter(|_| hidden.is_none()), rules);
        let file = match checked.map_or_else(parse, |file| Ok(*file)) {
            Ok(file) => file,
            Err(error) => {
                let name = expected.unwrap_or_default();
                let _deriving = Deriving::begin(loader, name)?;
                self.load_interfaces(loader, name, error.interfaces())?;
                return Err(Fault::Format { name: name.into(), loader: loader.clone(), error }.into());
            }
        };
        let name = hidden.as_ref().map_or(file.name(), |hidden| &hidden.name);
        let deriving = Deriving::begin(loader, name)?;
        let interfaces = self.load_interfaces(loader, name, file.interface_names())?;
        let super_class = file.super_name().map(|parent| self.load_supertype(loader, name, parent, Relation::Extends));
        let super_class = super_class.transpose()?;
        drop(deriving);

        let is_privileged = super_class.as_ref().is_some_and(|parent| parent.traits.is_privileged)
            || name == b"jdk/internal/reflect/MagicAccessorImpl" && loader.kind() == LoaderKind::Bootstrap;
        let has_body = |flags: MethodFlags| !flags.intersects(MethodFlags::ABSTRACT | MethodFlags::STATIC);
        let declares_defaults =
            file.flags().contains(ClassFlags::INTERFACE) && file.methods().iter().any(|method| has_body(method.flags));
        let traits = Traits {
            is_hidden: hidden.is_some(),
            needs_verification: rules.checks == Checks::Strict && !is_privileged,
            is_privileged,
            defers_members: defer_members,
            declares_defaults,
            inherits_defaults: declares_defaults
                || interfaces.iter().chain(&super_class).any(|parent| parent.traits.inherits_defaults),
        };
        let class = self.assemble(Outline {
            name: name.into(),
            flags: file.flags(),
            loader: loader.clone(),
            module: module.unwrap_or_else(|| loader.module_of_package(package_of(name))),
            super_class,
            interfaces,
            traits,
            rare: rare_parts(&file, hidden.is_some(), injected_bytes),
            origin,
            file: Some(file),
        });
        if let Some(host) = hidden.and_then(|hidden| hidden.nest_host) {
            class.state.lock().nest_host = Some(Ok(host));
        }
        Ok(class)
    }

    fn load_interfaces<'n>(
        self,
        loader: &Arc<Loader>,
        class: &[u8],
        names: impl Iterator<Item = &'n [u8]>,
    ) -> Result<Box<[Arc<Class>]>> {
        names.map(|name| self.load_supertype(loader, class, name, Relation::Implements)).collect()
    }

    fn load_supertype(self, loader: &Arc<Loader>, class: &[u8], name: &[u8], relation: Relation) -> Result<Arc<Class>> {
        let cause = if relation == Relation::Extends { Cause::Superclass(class) } else { Cause::Interface(class) };
        // As on HotSpot, the loader is not asked again for a class that it is defining.
        let parent =
            Deriving::refuse_cycle(loader, name).and_then(|()| self.load(loader, name, cause)).map_err(|error| {
                error.needed_for(Need::Supertype { class: class.into(), loader: loader.clone(), relation })
            })?;
        if parent.is_interface() != (relation == Relation::Implements) {
            return Err(Fault::WrongSupertypeKind { class: class.into(), parent }.into());
        }
        if usize::from(parent.height) >= MAX_HIERARCHY_DEPTH {
            return Err(Fault::TooDeep.into());
        }
        if parent.members.get().is_none() {
            let file = self.required_file(&parent)?;
            parent.members.get_or_init(|| Members::of(&file));
        }
        Ok(parent)
    }

    pub(crate) fn assemble(self, outline: Outline) -> Arc<Class> {
        let Outline { name, flags, loader, module, super_class, interfaces, traits, rare, origin, file } = outline;
        Arc::new(Class {
            id: self.linker.new_class_id(),
            name,
            flags,
            version: file.as_ref().map(ClassFile::version).unwrap_or_default(),
            loader,
            module,
            depth: super_class.as_ref().map_or(0, |parent| parent.depth + 1),
            height: interfaces.iter().chain(&super_class).map(|parent| parent.height + 1).max().unwrap_or(0),
            super_class,
            interfaces,
            members: match &file {
                Some(_) if traits.defers_members => OnceLock::new(),
                _ => file.as_ref().map(Members::of).unwrap_or_default().into(),
            },
            traits,
            rare,
            origin,
            is_linked: AtomicBool::new(file.is_none()),
            all_interfaces: OnceLock::new(),
            layout: OnceLock::new(),
            state: Mutex::new(State { file: file.map(Arc::new), ..State::default() }),
        })
    }
}

fn rare_parts(file: &ClassFile, is_hidden: bool, injected_bytes: u32) -> Option<Box<Rare>> {
    fn sorted<'a>(names: impl Iterator<Item = &'a [u8]>) -> Box<[Box<[u8]>]> {
        let mut names: Box<[Box<[u8]>]> = names.map(Box::from).collect();
        names.sort_unstable();
        names
    }
    // A hidden class's own nest attributes are ignored.
    let rare = Rare {
        component: None,
        declared_name: is_hidden.then(|| file.name().into()),
        nest_host: file.nest_host().filter(|_| !is_hidden).map(Box::from),
        nest_members: sorted(file.nest_members().filter(|_| !is_hidden)),
        permitted: file.permitted_subclasses().map(sorted),
        injected_bytes,
    };
    let is_plain = rare.nest_host.is_none() && rare.nest_members.is_empty() && rare.permitted.is_none();
    (is_hidden || injected_bytes > 0 || !is_plain).then(|| Box::new(rare))
}

/// Steps 3 and 4 of JVMS 5.3.5, in HotSpot's order.
fn check_supertypes(class: &Arc<Class>) -> Result {
    for parent in class.super_class.iter().chain(class.interfaces.iter().rev()) {
        let pair = || (class.clone(), parent.clone());
        if parent.flags().contains(ClassFlags::FINAL) {
            let (class, parent) = pair();
            return Err(Fault::FinalSuperclass { class, parent }.into());
        }
        if let Some(why) = seal_fault(class, parent) {
            let (class, parent) = pair();
            return Err(Fault::Sealed { class, parent, why }.into());
        }
        if let Some(why) = class_denial(class, parent) {
            let (class, parent) = pair();
            return Err(Fault::SupertypeDenied { class, parent, why }.into());
        }
    }
    check_final_methods(class)
}

fn seal_fault(class: &Class, parent: &Class) -> Option<SealFault> {
    let permitted = parent.rare.as_ref()?.permitted.as_ref()?;
    if !Arc::ptr_eq(class.module(), parent.module()) {
        Some(SealFault::OtherModule)
    } else if !class.flags().contains(ClassFlags::PUBLIC) && !class.shares_package_with(parent) {
        Some(SealFault::OtherPackage)
    } else {
        permitted.binary_search(&class.name).is_err().then_some(SealFault::NotListed)
    }
}

fn check_final_methods(class: &Arc<Class>) -> Result {
    let Some(file) = class.file() else { return Ok(()) };
    let is_declared = |entry: &&(u32, u16)| file.method_index().candidates(entry.0).next().is_some();
    for parent in class.lineage().skip(1) {
        for &(digest, position) in parent.members().finals.iter().filter(is_declared) {
            let overridden = parent.method(position);
            let method = class.find_method(overridden.signature(), digest);
            if let Some(method) = method.filter(|method| method.is_virtual() && overridden.is_inherited_in(class)) {
                return Err(Fault::FinalOverridden { method, overridden }.into());
            }
        }
    }
    Ok(())
}
