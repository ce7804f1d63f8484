//! Makes a [`Body`]: links a class, and resolves each of its instructions as that instruction would.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use tenon_classfile::descriptor::{FieldType, Kind, MethodType};
use tenon_classfile::{ClassFile, Constant, Instruction, Opcode, Operand, Pc, PoolIndex, ReferenceKind, Tag};
use tenon_link::{Class, LinkError};

use super::{Body, Callee, Dynamic, Effect, FieldLink, Handle, Handler, Link, Proven, Routine, Span, Unresolved};
use crate::program::Program;
use crate::references::{References, Target};

/// The position of a constant that has no link. A pool has no room for that many.
const ABSENT: u16 = u16::MAX;

struct Resolver<'r, 'p> {
    program: &'r Program<'p>,
    references: &'r References,
    file: &'r ClassFile,
    proven: &'r mut Proven,
    bytes: Vec<u8>,
    /// The texts among those, so that each is kept once however many constants refer to it.
    texts: HashMap<PoolIndex, Span>,
    /// For each constant, its position among the links.
    positions: Vec<u16>,
    /// How many of the first constants `ldc` needs.
    narrow: usize,
    /// For each constant, a bit for each opcode with which it resolves to its link in any method.
    passed: Vec<u64>,
    links: Vec<Link>,
    exceptions: Vec<((u16, Pc), Link)>,
    dynamics: Vec<Dynamic>,
    unresolved: Vec<Unresolved>,
    writes: Vec<(u16, u16)>,
}

impl Body {
    /// `None` if the class's file cannot be read.
    pub(crate) fn resolve(program: &Program<'_>, class: &Arc<Class>, proven: &mut Proven) -> Option<Self> {
        let references = References::new(class.clone(), program.linking().file(class)?);
        let is_linked = program.linking().link(class).is_ok();
        class.release_file();

        let file = &*references.file;
        let mut resolver = Resolver {
            program,
            references: &references,
            file,
            proven,
            bytes: Vec::with_capacity(file.bytes().len() / 2),
            texts: HashMap::new(),
            positions: vec![ABSENT; file.pool().count()],
            narrow: 0,
            passed: vec![0; file.pool().count()],
            links: Vec::with_capacity(file.pool().count() / 2),
            exceptions: Vec::new(),
            dynamics: Vec::new(),
            unresolved: Vec::new(),
            writes: Vec::new(),
        };
        let mut handlers = Vec::new();
        let routines = (0..file.methods().len()).map(|at| resolver.routine(at as u16, &mut handlers)).collect();
        let Resolver { bytes, positions, narrow, links, exceptions, dynamics, unresolved, mut writes, .. } = resolver;
        writes.sort_unstable();
        writes.dedup();
        let constants = file.fields().iter().zip(0..).filter(|(field, _)| field.constant_value.is_some());
        Some(Self {
            class: class.clone(),
            is_linked,
            // A copy has the exact size, which shrinking in place may not give.
            bytes: bytes[..].into(),
            routines,
            handlers: handlers.into(),
            narrow: positions[..narrow].into(),
            links: links[..].into(),
            exceptions: exceptions.into(),
            dynamics: dynamics.into(),
            // The report will ask for the lines of what fails.
            file: if unresolved.is_empty() { OnceLock::new() } else { Some(references.file.clone()).into() },
            unresolved: unresolved.into(),
            writes: writes.into(),
            constants: constants.map(|(_, index)| index).collect(),
        })
    }
}

impl Resolver<'_, '_> {
    /// Keeps the text that a constant refers to first: a string, a name or a method type.
    fn keep(&mut self, constant: PoolIndex) -> Span {
        let pool = self.file.pool();
        let (index, _) = pool.operands(constant);
        *self.texts.entry(index).or_insert_with(|| {
            let span = Span { start: self.bytes.len() as u32, length: pool.utf8(index).len() as u32 };
            self.bytes.extend_from_slice(pool.utf8(index));
            span
        })
    }

    fn routine(&mut self, method: u16, handlers: &mut Vec<Handler>) -> Routine {
        let (file, info) = (self.file, &self.file.methods()[usize::from(method)]);
        let Some(code) = file.code(info) else { return Routine::default() };
        let routine = Routine {
            start: self.bytes.len() as u32,
            first_handler: handlers.len() as u32,
            length: code.bytes.len() as u16,
            handlers: code.handlers().len() as u16,
            max_locals: code.max_locals,
            is_constructor: file.method_signature(info).is_constructor(),
        };
        self.bytes.extend_from_slice(code.bytes);
        handlers.extend(code.handlers().map(|it| {
            let catch_type = it.catch_type.map(|index| self.keep(index));
            Handler { start: it.start, end: it.end, target: it.target, catch_type }
        }));
        for instruction in code.instructions().matching(Opcode::names_constant) {
            self.instruction(method, routine.start as usize, &instruction);
        }
        routine
    }

    #[inline]
    fn instruction(&mut self, method: u16, start: usize, instruction: &Instruction<'_>) {
        let Some(index) = instruction.pool_index().filter(|&it| usize::from(it) < self.passed.len()) else { return };
        // The opcodes that name a constant differ in their low six bits.
        let (at, bit) = (usize::from(index), 1 << (instruction.opcode as u8 % 64));
        if self.passed[at] & bit == 0 {
            let (link, is_anywhere) = (self.link(method, instruction.opcode, index))
                .unwrap_or_else(|error| (self.fail(method, instruction, index, error), false));
            if self.positions[at] == ABSENT && !matches!(link, Link::Unresolved { .. }) {
                self.positions[at] = self.links.len() as u16;
                self.links.push(link);
            }
            if self.links.get(usize::from(self.positions[at])) != Some(&link) {
                return self.exceptions.push(((method, instruction.pc), link));
            }
            self.passed[at] |= if is_anywhere { bit } else { 0 };
        }
        match instruction.opcode {
            Opcode::Ldc => self.narrow = self.narrow.max(at + 1),
            _ => self.bytes[start + usize::from(instruction.pc) + 1..][..2]
                .copy_from_slice(&self.positions[at].to_be_bytes()),
        }
        if matches!(instruction.opcode, Opcode::Putfield | Opcode::Putstatic)
            && let Link::Field(field) = self.links[usize::from(self.positions[at])]
            && field.id.class == self.references.class.id()
        {
            self.writes.push((field.id.index, method));
        }
    }

    fn fail(&mut self, method: u16, instruction: &Instruction<'_>, index: PoolIndex, error: LinkError) -> Link {
        self.unresolved.push(Unresolved { method, pc: instruction.pc, error });
        let effect = match (instruction.opcode, instruction.operand) {
            (_, Operand::Dimensions(_, inputs)) => Effect { inputs, output: Some(Kind::Reference) },
            (opcode, _) => self.effect(opcode, index),
        };
        let is_constructor = self.file.pool().member_ref(index).is_some_and(|it| it.signature.is_constructor());
        Link::Unresolved { effect, is_constructor, position: self.unresolved.len() as u32 - 1 }
    }

    fn effect(&self, opcode: Opcode, index: PoolIndex) -> Effect {
        use Opcode::*;
        let pool = self.file.pool();
        let descriptor = pool.name_and_type(pool.operands(index).1).descriptor;
        match opcode {
            Ldc | LdcW | New => Effect { inputs: 0, output: Some(Kind::Reference) },
            Ldc2W => Effect { inputs: 0, output: Some(Kind::Double) },
            Anewarray | Checkcast | Instanceof => Effect { inputs: 1, output: Some(Kind::Reference) },
            Getstatic | Getfield | Putstatic | Putfield => Effect::of_field(opcode, FieldType(descriptor).kind()),
            _ => Effect::of_call(descriptor, !matches!(opcode, Invokestatic | Invokedynamic)).0,
        }
    }

    /// Resolves an instruction's constant, and tells whether it would resolve so in any other method of the class too.
    fn link(&mut self, user: u16, opcode: Opcode, index: PoolIndex) -> Result<(Link, bool), LinkError> {
        let (program, references, pool) = (self.program, self.references, self.file.pool());
        let plain = match pool.get(index) {
            Constant::Integer(value) => Some(Link::Int(value)),
            Constant::Float(value) => Some(Link::Real(value.to_bits())),
            Constant::Double(value) => Some(Link::Real((value as f32).to_bits())),
            Constant::String { .. } => Some(Link::Text(self.keep(index))),
            // The opcodes that load a dynamic constant do not differ in what they resolve.
            Constant::Dynamic { .. } | Constant::MethodHandle { .. } => {
                self.links.get(usize::from(self.positions[usize::from(index)])).copied()
            }
            _ => None,
        };

        let key = plain.is_none().then(|| self.proven.key(references, opcode, index)).flatten();
        if let Some(link) = plain.or_else(|| self.proven.get(key?)) {
            return Ok((link, true));
        }

        let target = references.target(program.linking(), user, opcode, index)?;
        let signature = || pool.name_and_type(pool.operands(index).1);
        let link = match &*target {
            Target::Plain => Link::Plain,
            Target::Class(class) => Link::Class(program.id(class)),
            Target::Field { field, .. } => Link::Field(FieldLink::new(program, field, signature().descriptor)),
            Target::Method { named, method } => Link::Method(Callee::new(program, named, method, signature())),
            Target::Handle(..) => self.add(opcode, index, Dynamic::Handle(self.handle(&target))),
            Target::Dynamic(parts) => {
                let dynamic = self.dynamic(index, parts);
                self.add(opcode, index, dynamic)
            }
        };
        key.inspect(|&key| self.proven.insert(key, opcode, &target, link));
        Ok((link, !matches!(&*target, Target::Field { field, .. } if !field.is_usable(opcode))))
    }

    fn add(&mut self, opcode: Opcode, index: PoolIndex, dynamic: Dynamic) -> Link {
        self.dynamics.push(dynamic);
        Link::Dynamic(self.effect(opcode, index), self.dynamics.len() as u32 - 1)
    }

    fn handle(&self, target: &Target) -> Option<Handle> {
        let Target::Handle(kind, target) = target else { return None };
        match (kind, &**target) {
            (ReferenceKind::GetStatic | ReferenceKind::PutStatic, Target::Field { field, .. }) => {
                Some(Handle::Static(self.program.id(&field.class)))
            }
            (_, Target::Method { named, method }) => {
                Some(Handle::Method(*kind, Callee::new(self.program, named, method, method.signature())))
            }
            _ => None,
        }
    }

    fn dynamic(&mut self, index: PoolIndex, parts: &[Target]) -> Dynamic {
        let (program, file, pool) = (self.program, self.file, self.file.pool());
        let site = pool.name_and_type(pool.operands(index).1);
        let mut arguments = file.bootstrap_method(pool.operands(index).0.0).into_iter().flat_map(|it| it.arguments());
        let bootstrap = match parts.first() {
            Some(Target::Handle(_, target)) if let Target::Method { method, .. } = &**target => method.class.name(),
            _ => b"",
        };
        match (bootstrap, parts) {
            (b"java/lang/invoke/LambdaMetafactory", [_, _, implementation, ..]) => {
                let name = MethodType(site.descriptor).result().and_then(FieldType::class_name).unwrap_or_default();
                let interface = program.linking().resolve_class(&self.references.class, name).ok();
                // The third argument is the type that the lambda's body sees.
                let types =
                    arguments.enumerate().filter(|&(at, it)| at != 2 && pool.tag(it) == Tag::MethodType).map(|it| it.1);
                let signatures = [pool.operands(index).1].into_iter().chain(types).map(|it| self.keep(it)).collect();
                let interface = interface.map(|interface| program.id(&interface));
                Dynamic::Lambda { interface, signatures, body: self.handle(implementation) }
            }
            (b"java/lang/invoke/StringConcatFactory", _) => {
                let recipe =
                    arguments.next().filter(|&it| pool.tag(it) == Tag::String && site.descriptor.starts_with(b"(L"));
                Dynamic::Concatenation(recipe.map(|recipe| self.keep(recipe)))
            }
            _ => Dynamic::Bootstrap {
                is_jdk: bootstrap.starts_with(b"java/"),
                handles: parts.iter().filter_map(|part| self.handle(part)).collect(),
            },
        }
    }
}
