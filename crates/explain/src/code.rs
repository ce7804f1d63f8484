//! A method's instructions: the verifier's frame before each, its reference resolved, and the form that it runs in.

use std::collections::BTreeMap;

use serde::Serialize;
use tenon_application::Application;
use tenon_check::{References, Target};
use tenon_classfile::{ClassFile, Constant, FieldFlags, Instruction, Opcode, Pc, PoolIndex};
use tenon_link::{Class, Method};
use tenon_translate::{Op, Translation};
use tenon_verify::Verifier;

use crate::Problem;
use crate::load::source;

/// One method's code.
#[derive(Debug, Serialize)]
pub struct MethodWalk {
    /// The method, as source declares it.
    pub method: String,
    /// Its instructions; none if it is abstract or native.
    pub steps: Vec<Step>,
}

/// One instruction.
#[derive(Debug, Serialize)]
pub struct Step {
    /// Its position.
    pub pc: Pc,
    /// Its source line.
    pub line: Option<u16>,
    /// Its mnemonic and operands.
    pub instruction: String,
    /// The types before it; none past a fault, nor in dead code under type inference.
    pub frame: Option<Frame>,
    /// The constant that it refers to.
    pub reference: Option<Reference>,
    /// The interpreter's operations for it. Loads and constants have none: they become operands.
    pub operations: Vec<String>,
}

/// The verifier's types at one point.
#[derive(Debug, PartialEq, Serialize)]
pub struct Frame {
    /// The local variables.
    pub locals: Vec<String>,
    /// The operand stack, deepest first.
    pub stack: Vec<String>,
}

/// A symbolic reference, followed to its end.
#[derive(Debug, Serialize)]
pub struct Reference {
    /// The entry of the constant pool, and those that it refers to.
    pub entries: Vec<String>,
    /// What it resolves to.
    pub direct: Option<String>,
    /// The operation that the instruction is rewritten to; none if it takes the long way each time.
    pub quickened: Option<String>,
    /// Why it does not resolve.
    pub problem: Option<Problem>,
}

pub(crate) fn walk(application: &Application, references: &References, method: &Method) -> MethodWalk {
    let (class, file) = (&references.class, &*references.file);
    let info = &file.methods()[usize::from(method.index)];
    let Some(code) = file.code(info) else { return MethodWalk { method: method.to_string(), steps: Vec::new() } };
    let hierarchy = &mut application.linking().hierarchy(class);
    let verified = Verifier::default().frames(file, method.index, application.release(), hierarchy);
    let mut operations: BTreeMap<Pc, Vec<Op>> = BTreeMap::new();
    if let Some(translation) = verified.rejection.is_none().then(|| Translation::of(file, info, false).ok()).flatten() {
        for (index, instruction) in translation.instructions.iter().enumerate() {
            operations.entry(translation.pc(index)).or_default().push(instruction.op);
        }
    }
    let mut frames: BTreeMap<_, _> = verified.frames.into_iter().collect();
    let lines: BTreeMap<_, _> = code.line_numbers().collect();
    let step = |instruction: Instruction<'_>| {
        let operations = operations.remove(&instruction.pc).unwrap_or_default();
        let is_linked = operations.iter().any(|op| matches!(op, Op::Link | Op::LinkCast | Op::LinkInstanceOf));
        let follow = |index| follow(application, references, (method, instruction.opcode, is_linked), index);
        let text = tenon_dump::instruction_text(file, &instruction);
        Step {
            pc: instruction.pc,
            line: lines.range(..=instruction.pc).next_back().map(|(_, &line)| line),
            instruction: instruction.pool_index().and(text.split(" //").next()).unwrap_or(&text).into(),
            frame: frames.remove(&instruction.pc).map(|view| Frame { locals: view.locals, stack: view.stack }),
            reference: instruction.pool_index().map(follow),
            operations: operations.iter().map(|op| format!("{op:?}")).collect(),
        }
    };
    MethodWalk { method: method.to_string(), steps: code.instructions().map(step).collect() }
}

fn follow(
    application: &Application,
    references: &References,
    (user, opcode, is_linked): (&Method, Opcode, bool),
    index: PoolIndex,
) -> Reference {
    let file = &*references.file;
    let parts = match file.pool().get(index) {
        Constant::Fieldref { class, name_and_type }
        | Constant::Methodref { class, name_and_type }
        | Constant::InterfaceMethodref { class, name_and_type } => vec![class, name_and_type],
        Constant::InvokeDynamic { bootstrap, name_and_type } | Constant::Dynamic { bootstrap, name_and_type } => {
            file.bootstrap_method(bootstrap).map(|method| method.handle).into_iter().chain([name_and_type]).collect()
        }
        Constant::MethodHandle { reference, .. } => vec![reference],
        _ => Vec::new(),
    };
    let outcome = references.target(application.linking(), user.index, opcode, index);
    let target = outcome.as_deref().ok();
    Reference {
        entries: [index].into_iter().chain(parts).map(|index| tenon_dump::entry_text(file, index)).collect(),
        direct: target.and_then(|target| direct(application, opcode, target)),
        quickened: target
            .filter(|_| is_linked)
            .and_then(|it| quickened(file, opcode, index, it))
            .map(|op| format!("{op:?}")),
        problem: outcome.err().map(|error| Problem::new(application, &error, Some(&references.class))),
    }
}

fn direct(application: &Application, opcode: Opcode, target: &Target) -> Option<String> {
    let home = |class: &Class| class.element().map_or("the VM".into(), |element| source(application, element));
    Some(match target {
        Target::Plain => return None,
        Target::Class(class) => format!("{class} of {} in {}", class.loader().label(), home(class)),
        Target::Field { field, .. } => {
            let block = if field.is_static() { " of the statics" } else { "" };
            format!("{field} in {}, offset {}{block}", home(&field.class), field.offset())
        }
        Target::Method { method, .. } => {
            let dispatch = match (call_form(opcode, method), method.virtual_slot()) {
                (Op::InvokeVirtual, Some(slot)) => format!(", slot {slot} of the virtual table"),
                (Op::InvokeInterface, _) => ", through the receiver's interface table".into(),
                _ => String::new(),
            };
            format!("{method} in {}{dispatch}", home(&method.class))
        }
        Target::Handle(kind, target) => direct(application, kind.opcode(), target)?,
        Target::Dynamic(parts) => {
            format!("whatever is made at first use by {}", direct(application, opcode, parts.first()?)?)
        }
    })
}

fn call_form(opcode: Opcode, method: &Method) -> Op {
    match method.is_signature_polymorphic() {
        true => Op::InvokeSite,
        false => Op::of_call(opcode, method.is_final(), method.class.is_interface()),
    }
}

fn quickened(file: &ClassFile, opcode: Opcode, index: PoolIndex, target: &Target) -> Option<Op> {
    Some(match (opcode, target) {
        (_, Target::Field { field, .. }) => {
            Op::of_field(opcode, *field.descriptor().first()?, field.flags().contains(FieldFlags::VOLATILE))
        }
        (_, Target::Method { method, .. }) => call_form(opcode, method),
        (Opcode::Invokedynamic, _) => Op::InvokeSite,
        (Opcode::New, _) => Op::New,
        (Opcode::Anewarray, _) => Op::NewArray,
        (Opcode::Checkcast, _) => Op::CheckCast,
        (Opcode::Instanceof, _) => Op::InstanceOf,
        (Opcode::Multianewarray, _) => Op::NewMultiArray,
        (_, Target::Dynamic(_)) if file.pool().name_and_type(file.pool().operands(index).1).descriptor.len() == 1 => {
            Op::Const
        }
        _ => Op::LoadRoot,
    })
}
