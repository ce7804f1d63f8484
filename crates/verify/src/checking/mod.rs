//! Verification by type checking (JVMS 4.10.1): one pass over the code, against the frames of its `StackMapTable`.

mod assignability;
mod faults;
mod frame;
mod handlers;
mod instructions;
mod layout;
mod members;
mod stack_map;

use tenon_classfile::{Code, Pc, PoolIndex};

use crate::environment::Environment;
use crate::fault::Checked;
use crate::types::Type;
use crate::{Body, FrameView, Trace};
use handlers::Catch;
use layout::Mark;
use stack_map::StackMap;

/// The memory of a [`Checker`] between methods.
#[derive(Default)]
pub(crate) struct Buffers {
    locals: Vec<Type>,
    stack: Vec<Type>,
    marks: Vec<Mark>,
    map: StackMap,
    catches: Vec<Catch>,
}

struct Checker<'m, 'a> {
    env: &'m mut Environment<'a>,
    code: &'m Code<'a>,
    name: PoolIndex,
    result: Type,
    /// What starts at each position of the code.
    marks: &'m mut [Mark],
    map: &'m mut StackMap,
    catches: &'m mut Vec<Catch>,

    pc: Pc,
    /// The locals in use. Those beyond, up to `max_locals`, are `top`.
    locals: &'m mut Vec<Type>,
    /// Has `max_stack` slots, of which `depth` are in use.
    stack: &'m mut [Type],
    depth: usize,
    /// The depth before the current instruction, which messages show.
    depth_before: usize,
    this_is_uninitialized: bool,

    /// The first position at which a handler may see something that it has not been checked against.
    handlers_due: usize,
    /// Counts changes to the locals and to `this_is_uninitialized`.
    locals_version: u32,
}

/// Checks one method.
pub(crate) fn check(Body { env, method, code, trace }: Body<'_, '_>, buffers: &mut Buffers) -> Checked {
    let Buffers { locals, stack, marks, map, catches } = buffers;
    locals.clear();
    let result = env.arguments(method, locals);
    if stack.len() < code.max_stack.into() {
        stack.resize(code.max_stack.into(), Type::TOP);
    }
    marks.clear();
    marks.resize(code.bytes.len(), Mark::INSIDE);
    let mut checker = Checker {
        this_is_uninitialized: locals.first() == Some(&Type::UNINITIALIZED_THIS),
        stack: &mut stack[..code.max_stack.into()],
        env,
        code,
        name: method.name,
        result,
        marks,
        map,
        catches,
        pc: 0,
        locals,
        depth: 0,
        depth_before: 0,
        handlers_due: 0,
        locals_version: 1,
    };
    checker.method(trace).map_err(|fault| fault.at(checker.pc))
}

impl Checker<'_, '_> {
    fn method(&mut self, trace: Option<&mut Trace>) -> Checked {
        self.mark_instructions()?;
        self.read_handlers()?;
        self.check_variable_ranges()?;
        self.read_stack_map()?;
        match trace {
            None => self.instructions(|_| Ok(())),
            Some(trace) => self.instructions(|checker| {
                trace.push((
                    checker.pc,
                    FrameView::of(checker.env.names, checker.locals, &checker.stack[..checker.depth]),
                ));
                checker.env.keep(16 * (checker.locals.len() + checker.depth))
            }),
        }
    }

    /// JVMS 4.10.1.6, `mergedCodeIsTypeSafe`.
    #[inline(always)]
    fn instructions(&mut self, mut observe: impl FnMut(&mut Self) -> Checked) -> Checked {
        let bytes = self.code.bytes;
        let (mut pc, mut falls_through) = (0, true);
        while let Some(&byte) = bytes.get(pc) {
            self.pc = pc as Pc;
            self.depth_before = self.depth;
            match self.marks[pc].frame() {
                Some(frame) => self.enter_frame(frame, falls_through)?,
                None if !falls_through => return Err(self.missing_frame()),
                None => {}
            }
            observe(self)?;
            falls_through = self.instruction(byte).map_err(|fault| self.with_context(fault))?;
            self.check_handlers_if_due()?;
            pc += layout::length(bytes, pc);
        }
        if falls_through {
            self.pc = pc as Pc;
            return Err(self.bad_code("Control flow falls through code end"));
        }
        Ok(())
    }
}
