//! Bytecode verification (JVMS 4.10), with HotSpot's verdicts, messages and order of loading.
//!
//! From class file version 50 on, code is checked against its `StackMapTable`. Older code, and version 50 when that
//! fails, is verified by type inference. Either way the verifier asks a [`Hierarchy`] for other classes.
#![forbid(unsafe_code)]

mod checking;
mod environment;
mod error;
mod fault;
mod hierarchy;
mod inference;
mod listing;
mod names;
mod oop_map;
mod operands;
mod types;

use tenon_classfile::{ClassFile, Code, MethodInfo, Pc};

use environment::Environment;
pub use error::{FrameView, Rejection, VerifyError, VerifyErrorKind};
use fault::{Cause, Checked, Fault};
pub use hierarchy::Hierarchy;
use hierarchy::{Classes, Session};

/// Verifies classes, one at a time, and reuses its buffers from one to the next.
#[derive(Default)]
pub struct Verifier {
    tables: environment::Tables,
    checking: checking::Buffers,
    inference: inference::Buffers,
}

/// The frame before each instruction of a method.
type Trace = Vec<(Pc, FrameView)>;

/// One method to verify.
struct Body<'m, 'a> {
    env: &'m mut Environment<'a>,
    method: &'m MethodInfo,
    code: &'m Code<'a>,
    trace: Option<&'m mut Trace>,
}

impl Verifier {
    /// Verifies every method of `file`, as the HotSpot of Java `release` does.
    ///
    /// The file must have been parsed with [`Checks::Strict`](tenon_classfile::Checks::Strict).
    pub fn verify<H: Hierarchy>(
        &mut self,
        file: &ClassFile,
        release: u16,
        hierarchy: &mut H,
    ) -> Result<(), Rejection<H::Error>> {
        self.run(file, release, hierarchy, None)
    }

    /// Verifies one method, given by its position in `file.methods()`, and gives the frame before each instruction.
    ///
    /// If the method is rejected, the frames are those found until then. Type inference has none for unreachable code.
    pub fn frames<H: Hierarchy>(
        &mut self,
        file: &ClassFile,
        method: u16,
        release: u16,
        hierarchy: &mut H,
    ) -> Frames<H::Error> {
        let mut frames = Trace::new();
        let rejection = self.run(file, release, hierarchy, Some((method, &mut frames))).err();
        Frames { frames, rejection }
    }

    fn run<H: Hierarchy>(
        &mut self,
        file: &ClassFile,
        release: u16,
        hierarchy: &mut H,
        only: Option<(u16, &mut Trace)>,
    ) -> Result<(), Rejection<H::Error>> {
        let mut session = Session::new(hierarchy);
        self.class(file, release, &mut session, only).map_err(|fault| match session.failure {
            Some(error) => Rejection::Load { error, method: fault.method, pc: fault.pc.unwrap_or(0) },
            None => Rejection::Invalid(Box::new(fault.into_error(file))),
        })
    }

    fn class(
        &mut self,
        file: &ClassFile,
        release: u16,
        classes: &mut dyn Classes,
        only: Option<(u16, &mut Trace)>,
    ) -> Checked {
        let env = &mut Environment::new(file, release, &mut self.tables, classes);
        let (only, mut trace) = only.unzip();
        let count = file.methods().len() as u16;
        let methods = only.map_or(0..count, |only| only..only.saturating_add(1).min(count));

        let mut first_fault = None;
        if env.major >= 50 {
            match each_body(env, methods.clone(), trace.as_deref_mut(), |body| {
                checking::check(body, &mut self.checking)
            }) {
                Err(fault) if env.major == 50 && matches!(fault.cause, Cause::Checking | Cause::Misfit) => {
                    first_fault = Some(fault)
                }
                checked => return checked,
            }
        }
        let mut has_dead_call = false;
        let inferred = each_body(env, methods.clone().rev(), trace, |body| {
            inference::infer(body, &mut self.inference).map(|()| has_dead_call |= self.inference.has_dead_call())
        });
        // When both refuse, HotSpot throws the error that inference chose, with the message from type checking.
        inferred.map_err(|fault| match (first_fault, fault.cause) {
            (Some(first), Cause::Inference) => Box::new(Fault { kind: fault.kind, ..*first }),
            _ => fault,
        })?;
        if has_dead_call { each_body(env, methods.rev(), None, oop_map::analyse) } else { Ok(()) }
    }
}

#[inline]
fn each_body<'a>(
    env: &mut Environment<'a>,
    positions: impl Iterator<Item = u16>,
    mut trace: Option<&mut Trace>,
    mut verify: impl FnMut(Body<'_, 'a>) -> Checked,
) -> Checked {
    let file = env.file;
    for position in positions {
        let method = &file.methods()[usize::from(position)];
        if let Some(code) = &file.code(method) {
            let verdict =
                env.start_method().and_then(|()| verify(Body { env, method, code, trace: trace.as_deref_mut() }));
            verdict.map_err(|fault| Box::new(Fault { method: position, ..*fault }))?;
        }
    }
    Ok(())
}

/// What [`Verifier::frames`] found.
#[derive(Clone, Debug)]
pub struct Frames<E> {
    /// The position of each instruction, in order, with the frame before it.
    pub frames: Vec<(Pc, FrameView)>,
    /// Why the method does not verify, if it does not.
    pub rejection: Option<Rejection<E>>,
}
