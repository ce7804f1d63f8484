//! Reads annotations as frameworks do: from the file, without loading the class, and through other annotations.

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use tenon_classfile::annotation::{Annotation, ElementValue};
use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{Attributes, ClassFile, dotted, text};

use tenon_link::Cause;

use crate::catalog::Catalog;

/// An annotation, with the classes that its elements name by a literal or a string.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) name: String,
    pub(super) classes: Vec<String>,
    /// The annotation that stands on the class or method itself and brought this one.
    pub(super) via: String,
}

pub(super) struct Marks<'a> {
    catalog: &'a Catalog<'a>,
    realm: usize,
    /// The annotations of each annotation interface.
    meta: HashMap<String, Rc<[Mark]>>,
}

impl<'a> Marks<'a> {
    pub(super) fn new(catalog: &'a Catalog<'a>, realm: usize) -> Self {
        Self { catalog, realm, meta: HashMap::new() }
    }

    /// The file that the application's own loader would read for a class.
    pub(super) fn file(&self, name: &str) -> Option<Arc<ClassFile>> {
        let (application, name) = (self.catalog.application, name.replace('.', "/"));
        let source = self.catalog.visible_copy(self.realm, name.as_bytes())?;
        // The sweep will load the class anyway, so that saves inflating it twice.
        let loaded =
            application.linking().load(&application.realms()[self.realm].loader, name.as_bytes(), Cause::Request);
        self.catalog.file(loaded.ok().as_ref(), source, name.as_bytes())
    }

    /// The annotations among some attributes, and those that they carry in turn.
    pub(super) fn of(&mut self, file: &ClassFile, attributes: Attributes<'_>) -> Vec<Mark> {
        let mut marks = Vec::new();
        for annotation in Annotation::visible(attributes) {
            let mark = mark(file, &annotation);
            marks.extend(self.meta(&mark.name).iter().map(|meta| Mark { via: mark.name.clone(), ..meta.clone() }));
            marks.push(mark);
        }
        marks
    }

    fn meta(&mut self, name: &str) -> Rc<[Mark]> {
        if let Some(marks) = self.meta.get(name) {
            return marks.clone();
        }
        // Annotations may annotate each other.
        self.meta.insert(name.into(), Rc::from([]));
        let mut marks = self.file(name).map(|file| self.of(&file, file.attributes())).unwrap_or_default();
        marks.sort_by(|a, b| (&a.name, &a.classes).cmp(&(&b.name, &b.classes)));
        marks.dedup_by(|a, b| a.name == b.name && a.classes == b.classes);
        self.meta.entry_ref(name).insert(marks.into()).get().clone()
    }
}

fn mark(file: &ClassFile, annotation: &Annotation) -> Mark {
    let pool = file.pool();
    let class = |descriptor| FieldType(pool.utf8(descriptor)).class_name().map(dotted);
    let values = annotation.elements.iter().flat_map(|(_, value)| value.members());
    let classes = values.filter_map(|value| match *value {
        ElementValue::Class(descriptor) => class(descriptor),
        ElementValue::Constant(b's', string) => {
            Some(text(pool.utf8(string)).into_owned()).filter(|it| crate::eval::is_class_like(it))
        }
        _ => None,
    });
    let name = class(annotation.descriptor).unwrap_or_default();
    Mark { via: name.clone(), name, classes: classes.collect() }
}
