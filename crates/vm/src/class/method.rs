//! The run-time state of one method.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use tenon_classfile::annotation::Annotation;
use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{ClassFile, Code, MethodInfo, Pc};
use tenon_link::Method;

use super::dispatch::Dispatch;
use crate::interpreter::Entry;
use crate::{ClassRef, RuntimeClass};

/// A method of a loaded class. The reference is good while the class is reachable.
pub type MethodRef = &'static RuntimeMethod;

/// A method of `tenon-link`, to which it dereferences, together with what running it needs.
pub struct RuntimeMethod {
    pub(crate) entry: Entry,
    /// The class that declares it.
    pub holder: ClassRef,
    /// The slots that its arguments take, the receiver included.
    pub argument_slots: u16,
    /// The first letter of its result's descriptor.
    pub result: u8,
    pub(crate) dispatch: OnceLock<Dispatch>,
    directives: OnceLock<Directives>,
    method: Method,
}

/// What the JDK's annotations on a method ask of the VM.
#[derive(Clone, Copy, Default)]
struct Directives {
    hidden: bool,
    caller_sensitive: bool,
    lambda_form: bool,
    inline: Option<bool>,
}

impl Deref for RuntimeMethod {
    type Target = Method;

    #[inline(always)]
    fn deref(&self) -> &Method {
        &self.method
    }
}

impl PartialEq for RuntimeMethod {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for RuntimeMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method.fmt(f)
    }
}

impl fmt::Debug for RuntimeMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl RuntimeMethod {
    pub(super) fn new(holder: ClassRef, index: u16) -> RuntimeMethod {
        let method = holder.method(index);
        let descriptor = MethodType(method.descriptor());
        RuntimeMethod {
            entry: Entry::default(),
            argument_slots: descriptor.parameter_slots() as u16 + u16::from(!method.is_static()),
            result: descriptor.result().map_or(b'V', |result| result.letter()),
            dispatch: OnceLock::new(),
            directives: OnceLock::new(),
            holder,
            method,
        }
    }

    /// The run-time state of a method of `tenon-link`.
    pub fn of(method: &Method) -> MethodRef {
        RuntimeClass::of(&method.class).runtime_method(method.index)
    }

    /// The file of its class.
    pub fn file(&self) -> &'static ClassFile {
        self.holder.class_file.as_ref().expect("a class with methods has a file")
    }

    /// Its entry in that file.
    pub fn info(&self) -> &'static MethodInfo {
        let file = self.file();
        let moved = || file.methods().iter().find(|info| file.method_signature(info) == self.signature());
        self.holder.is_version.then(moved).flatten().unwrap_or(&file.methods()[usize::from(self.index)])
    }

    /// Its bytecode, unless it is abstract or native.
    pub fn bytecode(&self) -> Option<Code<'static>> {
        self.file().code(self.info())
    }

    /// The source line of the instruction at `pc`, if the file says.
    pub fn line_at(&self, pc: Pc) -> Option<u16> {
        self.bytecode()?.line_at(pc)
    }

    fn directives(&self) -> Directives {
        *self.directives.get_or_init(|| {
            let mut directives = Directives::default();
            if self.holder.is_privileged() {
                for annotation in Annotation::visible(self.file().method_attributes(self.info())) {
                    match self.file().pool().utf8(annotation.descriptor) {
                        b"Ljdk/internal/vm/annotation/Hidden;" => directives.hidden = true,
                        b"Ljdk/internal/reflect/CallerSensitive;" => directives.caller_sensitive = true,
                        b"Ljava/lang/invoke/LambdaForm$Compiled;" => directives.lambda_form = true,
                        b"Ljdk/internal/vm/annotation/ForceInline;" => directives.inline = Some(true),
                        b"Ljdk/internal/vm/annotation/DontInline;" => directives.inline = Some(false),

                        _ => {}
                    }
                }
            }
            directives
        })
    }

    /// Whether stack traces leave it out: it is `@Hidden`, or its class is hidden.
    pub fn is_hidden(&self) -> bool {
        self.holder.is_hidden() || self.directives().hidden
    }

    /// Whether it is `@CallerSensitive`.
    pub fn is_caller_sensitive(&self) -> bool {
        self.directives().caller_sensitive
    }

    /// Whether it is part of a method handle's machinery, which a search for the caller skips.
    pub fn is_lambda_form(&self) -> bool {
        self.directives().lambda_form
    }

    /// Whether it only passes on a call made through reflection or a method handle.
    pub fn is_reflective(&self) -> bool {
        self.is_lambda_form()
            || self.holder.name() == b"java/lang/reflect/Method" && self.name() == b"invoke"
            || self.holder.is_accessor(b"MethodAccessorImpl")
    }

    /// Whether the JDK asks that a compiler always inline it, or never.
    pub fn inlining(&self) -> Option<bool> {
        self.directives().inline
    }
}

impl RuntimeClass {
    /// Whether it extends the class of `jdk.internal.reflect` with this name.
    pub fn is_accessor(&self, kind: &[u8]) -> bool {
        self.lineage().any(|class| class.name().strip_prefix(b"jdk/internal/reflect/") == Some(kind))
    }

    /// Whether the JDK marks one of its fields `@Stable`.
    pub(crate) fn is_stable(&self, field: &tenon_link::Field) -> bool {
        let Some(file) = self.class_file.as_ref().filter(|_| self.is_privileged()) else { return false };
        let annotations = Annotation::visible(file.field_attributes(&file.fields()[usize::from(field.index)]));
        annotations.iter().any(|it| file.pool().utf8(it.descriptor) == b"Ljdk/internal/vm/annotation/Stable;")
    }
}
