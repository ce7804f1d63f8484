//! Access control (JVMS 5.4.4): classes, members, nests.

use std::sync::Arc;

use tenon_classfile::{ClassFlags, MethodFlags};

use crate::{Cause, Class, ClassDenial, Fault, Linking, NestFault, Result};

/// Why `from` may not name `class`, if it may not. An array class counts as its element class.
pub(crate) fn class_denial(from: &Class, class: &Class) -> Option<ClassDenial> {
    let class = class.element()?;
    if from == class || from.traits.is_privileged {
        None
    } else if !class.flags().contains(ClassFlags::PUBLIC) {
        (!from.shares_package_with(class)).then_some(ClassDenial::NotPublic)
    } else if Arc::ptr_eq(from.module(), class.module()) {
        None
    } else if !from.module().reads(class.module()) {
        Some(ClassDenial::NotRead)
    } else {
        (!class.module().exports(class.package(), from.module())).then_some(ClassDenial::NotExported)
    }
}

impl Linking<'_> {
    /// Checks that `from` may name `class`.
    pub fn check_class_access(self, from: &Arc<Class>, class: &Arc<Class>) -> Result {
        match class_denial(from, class) {
            Some(why) => Err(Fault::ClassDenied { from: from.clone(), class: class.clone(), why }.into()),
            None => Ok(()),
        }
    }

    /// Whether `from` may use a member that `declarer` declares with these flag bits, found through `named`.
    pub fn can_access_member(self, from: &Arc<Class>, named: &Class, declarer: &Arc<Class>, bits: u16) -> Result<bool> {
        // These bits are the same for fields.
        let flags = MethodFlags::from_bits_retain(bits);
        if flags.contains(MethodFlags::PUBLIC) || from == declarer || from.traits.is_privileged {
            return Ok(true);
        }
        if flags.contains(MethodFlags::PRIVATE) {
            return self.are_nestmates(from, declarer);
        }
        let is_related = flags.contains(MethodFlags::STATIC)
            || *named == **declarer
            || from.is_subclass_of(named)
            || named.is_subclass_of(from);
        let as_subclass = flags.contains(MethodFlags::PROTECTED) && from.is_subclass_of(declarer) && is_related;
        Ok(as_subclass || from.shares_package_with(declarer))
    }

    /// Whether two classes have the same nest host.
    pub fn are_nestmates(self, first: &Arc<Class>, second: &Arc<Class>) -> Result<bool> {
        Ok(self.nest_host(first)? == self.nest_host(second)?)
    }

    /// The host of a class's nest. A class whose claim to a host fails is its own host.
    pub fn nest_host(self, class: &Arc<Class>) -> Result<Arc<Class>> {
        let host_of = |known: &std::result::Result<Arc<Class>, _>| known.as_ref().unwrap_or(class).clone();
        if let Some(known) = &class.state.lock().nest_host {
            return Ok(host_of(known));
        }
        let Some(name) = class.rare.as_ref().and_then(|rare| rare.nest_host.as_deref()) else {
            return Ok(class.clone());
        };
        let loaded = self.load(class.loader(), name, Cause::NestHost(class));
        let found = match loaded.and_then(|host| self.check_class_access(class, &host).map(|()| host)) {
            Err(error) if error.is_fatal() => return Err(error),
            Err(error) => Err(NestFault::Unresolved { host: name.into(), error }),
            Ok(host) if !host.shares_package_with(class) => Err(NestFault::OtherPackage(host)),
            Ok(host) if !host.lists_nest_member(class) => Err(NestFault::NotListed(host)),
            Ok(host) => Ok(host),
        };
        Ok(host_of(class.state.lock().nest_host.get_or_insert(found.map_err(Box::new))))
    }
}

impl Class {
    /// Whether its `NestMembers` attribute names another class.
    pub fn lists_nest_member(&self, member: &Class) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.nest_members.binary_search(&member.name).is_ok())
    }

    /// The names in its `NestMembers` attribute.
    pub fn nest_members(&self) -> impl Iterator<Item = &[u8]> {
        self.rare.iter().flat_map(|rare| &rare.nest_members).map(|name| &**name)
    }

    /// Whether it names a nest host or nest members, so that other classes may use its private members.
    pub fn claims_nest(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.nest_host.is_some() || !rare.nest_members.is_empty())
    }

    /// Why its claim to a nest host failed, if that has been tried and did.
    pub fn nest_fault(&self) -> Option<NestFault> {
        self.state.lock().nest_host.as_ref()?.as_ref().err().map(|fault| (**fault).clone())
    }
}
