//! Describes places in the application for a report.

use std::sync::Arc;

use hashbrown::HashMap;
use tenon_application::{Application, ClassEntry};
use tenon_classfile::{ClassFile, Pc, dotted, text};
use tenon_link::{Class, ClassId};

use crate::Site;

/// Makes sites, and reads each class's file at most once for their lines.
pub(crate) struct Sites<'a> {
    application: &'a Application,
    files: HashMap<ClassId, Option<Arc<ClassFile>>>,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(application: &'a Application) -> Self {
        Self { application, files: HashMap::new() }
    }

    /// An instruction.
    pub(crate) fn at(&mut self, class: &Arc<Class>, method: u16, pc: Pc) -> Site {
        let file = self.files.entry(class.id()).or_insert_with(|| self.application.linking().file(class));
        instruction(self.application, class, file.as_deref(), method, pc)
    }
}

pub(crate) fn instruction(
    application: &Application,
    class: &Arc<Class>,
    file: Option<&ClassFile>,
    method: u16,
    pc: Pc,
) -> Site {
    let declared = class.method(method);
    Site {
        class: class.binary_name(),
        method: Some(format!("{}{}", text(declared.name()), text(declared.descriptor()))),
        pc: Some(pc),
        line: file.and_then(|file| file.code(&file.methods()[usize::from(method)])?.line_at(pc)),
        file: file.and_then(ClassFile::source_file).map(|name| text(name).into_owned()),
        source: label(application, class),
    }
}

/// A class as a whole.
pub(crate) fn whole(application: &Application, entry: ClassEntry) -> Site {
    let source = application.locate(entry).0.label().to_owned();
    Site { class: dotted(application.name_of(entry)), method: None, pc: None, line: None, file: None, source }
}

/// The jar, the folder or the JDK that a class comes from.
pub(crate) fn label(application: &Application, class: &Class) -> String {
    application
        .source_of(class)
        .map_or_else(|| format!("JDK {}", application.release()), |source| source.label().into())
}
