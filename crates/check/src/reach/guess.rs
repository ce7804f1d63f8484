//! Supposes what reflection that could not be followed does with the classes that the code names.

use std::sync::Arc;

use tenon_classfile::annotation::{Annotation, ElementValue};
use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{Attributes, ClassFile, ClassFlags, MethodFlags, Pc, Tag};
use tenon_link::{Cause, Class, ClassId};

use super::{NodeId, Search, Subject};
use crate::eval::{Act, Arguments, Level, Manner, is_dynamic, provider_acts};
use crate::failure::Failure;
use crate::program::is_jdk;

const GUESSED: Manner = Manner::INDIRECT.union(Manner::CONDITIONAL);

impl Search<'_> {
    pub(super) fn guess(&mut self, from: NodeId, pc: Pc, id: ClassId) {
        // Only a dynamic language mentions a class firmly, and there every call is reflection.
        if self.level > Level::Firm && self.reach.unfollowed.is_empty() {
            return;
        }
        let class = self.program.class(id);
        if !self.guessed.contains(&id) && self.is_switched_off(class) {
            return;
        }
        if let Err(error) = self.program.linking().link(class) {
            return self.perform_all(from, pc, GUESSED, &[Act::Fail(error.into())], None);
        }
        let mut acts = self.named_methods(from, class);
        if self.guessed.insert(id) {
            acts.push(Act::Initialize(id));
            if class.flags().contains(ClassFlags::ABSTRACT) {
                // What reads the service's files here may not be `ServiceLoader`, and may have other rules.
                let provided = provider_acts(self.program, self.program.application.main_realm(), class);
                acts.extend(provided.into_iter().filter(|act| !matches!(act, Act::Fail(Failure::Provider(_)))));
            } else {
                let constructors = class.methods().filter(|method| method.signature().is_constructor());
                acts.extend(constructors.map(|it| Act::Call(self.program.method_id(&it), Arguments::new())));
                acts.push(Act::Instantiate(id));
            }
            acts.extend(self.annotation_values(class).iter().map(|it| Act::Mention(self.program.id(it))));
        }
        self.perform_all(from, pc, GUESSED, &acts, None);
    }

    /// Calls of a class's public methods whose names the mentioning class has as strings, as Groovy's code does.
    fn named_methods(&self, from: NodeId, class: &Arc<Class>) -> Vec<Act> {
        let Subject::Method(user) = self.reach.nodes[from.index()].subject else { return Vec::new() };
        let Some(user) = self.program.body(user.class).filter(|user| is_dynamic(&user.class)) else {
            return Vec::new();
        };
        let Some(pool) = user.file(self.program.linking()).map(|file| file.pool()) else { return Vec::new() };
        let strings: Vec<_> =
            pool.indexes().filter(|&it| pool.tag(it) == Tag::String).map(|it| pool.name(it)).collect();
        let methods = class.lineage().take_while(|it| !is_jdk(it)).flat_map(Class::methods);
        let named = methods.filter(|it| it.flags().contains(MethodFlags::PUBLIC) && strings.contains(&it.name()));
        named.map(|it| Act::Call(self.program.method_id(&it), Arguments::new())).collect()
    }

    /// Whether an annotation of a library's class names a class that is not there. Only a framework that reads the
    /// annotation without loading that can use the class, and it does so to leave it out.
    fn is_switched_off(&self, class: &Arc<Class>) -> bool {
        if self.program.is_own_class(class.id()) {
            return false;
        }
        let file = self.program.linking().file(class);
        let is_missing = |name: &[u8]| self.program.linking().load(class.loader(), name, Cause::Request).is_err();
        let mut named = file.iter().flat_map(|file| annotation_classes(file, [file.attributes()]));
        named.any(|(name, is_value)| is_value && is_missing(name))
    }

    /// The classes that annotations of a class and its methods name, or that annotations of those annotations do.
    fn annotation_values(&self, class: &Arc<Class>) -> Vec<Arc<Class>> {
        let Some(file) = self.program.linking().file(class) else {
            return Vec::new();
        };
        let tables = file.methods().iter().map(|method| file.method_attributes(method)).chain([file.attributes()]);
        let names = annotation_classes(&file, tables).map(|(name, _)| name);
        let loaded = names.filter_map(|name| self.program.linking().load(class.loader(), name, Cause::Request).ok());
        loaded.filter(|it| !is_jdk(it) && !it.is_array() && !self.guessed.contains(&it.id())).collect()
    }
}

/// The classes in some annotations, and for each whether it is a value rather than the annotation's interface.
fn annotation_classes<'f>(
    file: &'f ClassFile,
    tables: impl IntoIterator<Item = Attributes<'f>>,
) -> impl Iterator<Item = (&'f [u8], bool)> {
    let descriptors = tables.into_iter().flat_map(Annotation::visible).flat_map(|annotation| {
        let values = annotation.elements.iter().flat_map(|(_, value)| value.members());
        let values = values
            .filter_map(|it| if let ElementValue::Class(descriptor) = it { Some((*descriptor, true)) } else { None });
        [(annotation.descriptor, false)].into_iter().chain(values).collect::<Vec<_>>()
    });
    descriptors
        .filter_map(|(descriptor, is_value)| Some((FieldType(file.pool().utf8(descriptor)).class_name()?, is_value)))
}
