//! Reads `CLASS[.MEMBER]`: which class is meant, and through which loader it is asked for.

use std::collections::BTreeSet;
use std::sync::Arc;

use tenon_application::Application;
use tenon_classfile::{Signature, encode, text};
use tenon_link::{Class, Method};

use crate::Error;
use crate::load::jdk_module;

pub(crate) struct Subject {
    /// The internal name.
    pub(crate) class: Vec<u8>,
    /// A name, and for a method perhaps its descriptor or the start of that.
    pub(crate) member: Option<String>,
    /// The initiating loader: the application's main one if that can see the class.
    pub(crate) realm: usize,
}

impl Subject {
    pub(crate) fn find(application: &Application, name: &str) -> Result<Self, Error> {
        let spelled = name.replace("::", ".").replace('#', ".");
        let dot = spelled.split('(').next().and_then(|names| names.rfind('.'));
        let split = dot.map(|dot| (&spelled[..dot], Some(spelled[dot + 1..].to_owned())));
        let readings: Vec<_> = [(&*spelled, None)].into_iter().chain(split).collect();
        let found = readings.iter().cloned().find_map(|(class, member)| {
            let mut class = encode(&class.replace('.', "/")).into_owned();
            loop {
                if let Some(realm) = initiating_realm(application, &class) {
                    return Some(Self { class, member, realm });
                }
                let slash = class.iter().rposition(|&byte| byte == b'/')?;
                class[slash] = b'$';
            }
        });
        let similar = || readings.iter().find_map(|(class, _)| application.namesake(class));
        found.ok_or_else(|| Error::NoSuchClass { name: name.into(), similar: similar() })
    }

    fn names(&self, signature: Signature<'_>) -> bool {
        self.member.as_deref().is_some_and(|member| {
            let (name, descriptor) = member.split_at(member.find('(').unwrap_or(member.len()));
            text(signature.name) == name && text(signature.descriptor).starts_with(descriptor)
        })
    }

    /// The methods that were asked about.
    pub(crate) fn methods(&self, class: &Arc<Class>) -> impl Iterator<Item = Method> {
        class.methods().filter(|method| self.names(method.signature()))
    }

    pub(crate) fn check_member(&self, class: &Arc<Class>) -> Result<(), Error> {
        let Some(member) = self.member.clone() else { return Ok(()) };
        if self.methods(class).next().is_some() || class.fields().any(|field| self.names(field.signature())) {
            return Ok(());
        }
        let fields = class.fields().map(|field| text(field.name()).into_owned());
        let names: BTreeSet<_> = fields.chain(class.methods().map(|method| text(method.name()).into_owned())).collect();
        let declared = if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") };
        Err(Error::NoSuchMember { class: class.binary_name(), member, declared })
    }
}

fn initiating_realm(application: &Application, name: &[u8]) -> Option<usize> {
    let has = |&realm: &usize| application.realms()[realm].class_path.find_class(name).is_some();
    let main = application.main_realm();
    let is_visible = jdk_module(application, name).is_some() || application.search_order(main).iter().any(has);
    if is_visible { Some(main) } else { (0..application.realms().len()).find(has) }
}
