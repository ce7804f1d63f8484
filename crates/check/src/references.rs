//! Resolves what each instruction of a class refers to, once for each constant.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use tenon_classfile::{ClassFile, Constant, Opcode, PoolIndex, ReferenceKind, Tag};
use tenon_link::{Class, Field, LinkError, Linking, Method, Result};

/// How deeply dynamic constants are followed through each other's arguments.
const MAX_CONSTANT_DEPTH: usize = 64;

/// What a symbolic reference resolves to.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "`named` is the class that a member is named through")]
pub enum Target {
    /// A number, a string or a method type.
    Plain,
    Class(Arc<Class>),
    Field {
        named: Arc<Class>,
        field: Field,
    },
    Method {
        named: Arc<Class>,
        method: Method,
    },
    /// A method handle: the instruction that it stands for, and that instruction's target.
    Handle(ReferenceKind, Box<Target>),
    /// A call site or a dynamic constant: its bootstrap method's handle, then the static arguments.
    Dynamic(Box<[Target]>),
}

/// An outcome, and the first opcode that needed it: a method reference may resolve otherwise for another.
type Resolution = (Opcode, Result<Target>);

/// A class's file, with the outcome of each resolution made so far.
pub struct References {
    /// The class.
    pub class: Arc<Class>,
    /// Its file.
    pub file: Arc<ClassFile>,
    resolved: Box<[OnceCell<Box<Resolution>>]>,
}

impl References {
    /// Starts with nothing resolved.
    pub fn new(class: Arc<Class>, file: Arc<ClassFile>) -> Self {
        let resolved = (0..file.pool().count()).map(|_| OnceCell::new()).collect();
        Self { class, file, resolved }
    }

    /// The target of an instruction in the method at position `user`, after all the checks of that instruction.
    pub fn target(&self, linking: Linking<'_>, user: u16, opcode: Opcode, index: PoolIndex) -> Result<Cow<'_, Target>> {
        let target = self.constant(linking, opcode, index, 0)?;
        match &*target {
            Target::Class(class) if opcode == Opcode::New => class.check_instantiable()?,
            Target::Field { named, field } if !field.is_usable(opcode) => {
                field.check_use(opcode, named, &self.class.method(user))?;
            }
            _ => {}
        }
        Ok(target)
    }

    #[inline]
    fn constant(
        &self,
        linking: Linking<'_>,
        opcode: Opcode,
        index: PoolIndex,
        depth: usize,
    ) -> Result<Cow<'_, Target>> {
        let Some(cell) = self.resolved.get(usize::from(index)) else { return Ok(Cow::Owned(Target::Plain)) };
        let (first_use, outcome) = &**match cell.get() {
            Some(known) => known,
            None => {
                let outcome = self.resolve(linking, opcode, index, depth);
                cell.get_or_init(|| Box::new((opcode, outcome)))
            }
        };
        if *first_use != opcode && matches!(self.file.pool().tag(index), Tag::Methodref | Tag::InterfaceMethodref) {
            return self.resolve(linking, opcode, index, depth).map(Cow::Owned);
        }
        outcome.as_ref().map(Cow::Borrowed).map_err(LinkError::clone)
    }

    fn resolve(&self, linking: Linking<'_>, opcode: Opcode, index: PoolIndex, depth: usize) -> Result<Target> {
        let (pool, from) = (self.file.pool(), &self.class);
        if let Some(member) = pool.member_ref(index) {
            let Target::Class(named) = self.constant(linking, opcode, member.class, depth)?.into_owned() else {
                return Ok(Target::Plain);
            };
            if member.tag == Tag::Fieldref {
                return Ok(Target::Field { field: linking.resolve_field(from, &named, member.signature)?, named });
            }
            let method = linking.resolve_method(from, &named, member.signature, member.tag, opcode)?;
            let is_super_call = opcode == Opcode::Invokespecial && !member.signature.is_constructor();
            let method = if is_super_call { from.select_special(&named, &method)? } else { method };
            return Ok(Target::Method { named, method });
        }
        match pool.get(index) {
            Constant::Class { name } => linking.resolve_class(from, pool.utf8(name)).map(Target::Class),
            Constant::MethodType { descriptor } => {
                linking.resolve_descriptor(from, pool.utf8(descriptor)).map(|()| Target::Plain)
            }
            Constant::MethodHandle { kind, reference } => {
                let descriptor = pool.member_ref(reference).map(|member| member.signature.descriptor);
                linking.resolve_descriptor(from, descriptor.unwrap_or_default())?;
                Ok(Target::Handle(
                    kind,
                    Box::new(self.constant(linking, kind.opcode(), reference, depth)?.into_owned()),
                ))
            }
            Constant::InvokeDynamic { bootstrap, name_and_type } | Constant::Dynamic { bootstrap, name_and_type } => {
                let Some(bootstrap) = self.file.bootstrap_method(bootstrap).filter(|_| depth < MAX_CONSTANT_DEPTH)
                else {
                    return Ok(Target::Plain);
                };
                // An argument that is itself dynamic only has to resolve: copying it could take exponential room.
                let part = |index| {
                    let target = self.constant(linking, Opcode::Ldc, index, depth + 1)?;
                    Ok(if let Target::Dynamic(_) = *target { Target::Plain } else { target.into_owned() })
                };
                let handle = part(bootstrap.handle)?;
                linking.resolve_descriptor(from, pool.name_and_type(name_and_type).descriptor)?;
                std::iter::once(Ok(handle))
                    .chain(bootstrap.arguments().map(part))
                    .collect::<Result<_>>()
                    .map(Target::Dynamic)
            }
            _ => Ok(Target::Plain),
        }
    }
}
