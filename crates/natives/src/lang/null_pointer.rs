//! The message of a `NullPointerException` that the VM threw: what failed, and what was null (JEP 358).

use std::collections::BTreeMap;

use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{Code, Flow, Instruction, MemberRef, Opcode, Operand, Pc, Pool, dotted, text};

use super::backtrace::origin;
use crate::prelude::*;

/// How deep an expression is described.
const MAX_DETAIL: usize = 5;
/// How many stack entries the analysis may hold, over all instructions.
const MAX_ENTRIES: usize = 1_000_000;

natives! {
    "java/lang/NullPointerException" {
        getExtendedNPEMessage(t, this: Handle) => {
            let site = origin(t, this).filter(|_| settings().explains_null_pointers);
            site.and_then(|site| Analysis::of(site.method)?.message(site.pc)).map(|it| t.new_string(&it)).transpose()
        };
    }
}

/// What is known before an instruction.
#[derive(Clone, Default, PartialEq)]
struct State {
    /// For each slot of the operand stack, the one instruction that can have pushed it.
    sources: Vec<Option<Pc>>,
    /// A bit for each of the first 64 locals that may have been assigned.
    written: u64,
}

struct Analysis {
    method: MethodRef,
    pool: Pool<'static>,
    code: Code<'static>,
    instructions: BTreeMap<Pc, Instruction<'static>>,
    states: BTreeMap<Pc, State>,
}

impl Analysis {
    fn of(method: MethodRef) -> Option<Analysis> {
        let code = method.bytecode()?;
        let instructions = code.instructions().map(|it| (it.pc, it)).collect();
        let handlers = code.handlers().map(|it| (it.target, State { sources: vec![Some(it.target)], written: 0 }));
        let mut work: Vec<_> = handlers.chain([(0, State::default())]).collect();
        let mut analysis = Analysis { method, pool: method.file().pool(), code, instructions, states: BTreeMap::new() };
        let mut entries = 0;
        while let Some((pc, mut state)) = work.pop().filter(|_| entries < MAX_ENTRIES) {
            if let Some(earlier) = analysis.states.get(&pc) {
                state.written |= earlier.written;
                state.sources.iter_mut().zip(&earlier.sources).for_each(|(it, other)| *it = it.filter(|_| it == other));
                if state == *earlier {
                    continue;
                }
            }
            entries += state.sources.len() + 1;
            analysis.states.insert(pc, state.clone());
            let instruction = analysis.instructions.get(&pc)?;
            analysis.step(instruction, &mut state)?;
            let next = matches!(instruction.opcode.flow(), Flow::Next | Flow::Branch).then(|| pc + instruction.length);
            let targets = match instruction.operand {
                Operand::Target(target) => vec![target],
                Operand::Switch(table) => table.cases().map(|case| case.1).chain([table.default()]).collect(),
                _ => Vec::new(),
            };
            // HotSpot reads the code once from the top, so it misses what a later round of a loop assigns.
            let is_new = |target: &Pc| *target > pc || !analysis.states.contains_key(target);
            let targets = targets.into_iter().map(|target| target as Pc).chain(next).filter(is_new);
            work.extend(targets.map(|pc| (pc, state.clone())));
        }
        Some(analysis)
    }

    fn member(&self, instruction: &Instruction<'_>) -> Option<MemberRef<'static>> {
        if let Operand::Pool(index) = instruction.operand { self.pool.member_ref(index) } else { None }
    }

    /// The slots that an instruction takes from the stack, and those that it leaves.
    fn slots(&self, instruction: &Instruction<'_>) -> Option<(usize, usize)> {
        use Opcode::*;
        if let Some(effect) = instruction.opcode.effect() {
            return Some((effect.pops().iter().map(|kind| kind.slots()).sum(), effect.push.map_or(0, |it| it.slots())));
        }
        let descriptor = match (instruction.opcode, instruction.operand) {
            (Invokedynamic, Operand::Pool(index)) => self.pool.name_and_type(self.pool.operands(index).1).descriptor,
            _ => self.member(instruction).map_or(&b"I"[..], |member| member.signature.descriptor),
        };
        let field = || FieldType(descriptor).kind().slots();
        let call = |receiver: usize| {
            let method = MethodType(descriptor);
            (method.parameter_slots() + receiver, method.result().map_or(0, |result| result.kind().slots()))
        };
        Some(match (instruction.opcode, instruction.operand) {
            (Getstatic, _) => (0, field()),
            (Putstatic, _) => (field(), 0),
            (Getfield, _) => (1, field()),
            (Putfield, _) => (1 + field(), 0),
            (Invokestatic | Invokedynamic, _) => call(0),
            (Invokevirtual | Invokespecial | Invokeinterface, _) => call(1),
            (_, Operand::Dimensions(_, count)) => (count.into(), 1),
            (Ldc | LdcW | Jsr | JsrW, _) => (0, 1),
            (Ldc2W, _) => (0, 2),
            (Pop, _) => (1, 0),
            (Pop2, _) => (2, 0),
            _ => return None,
        })
    }

    fn step(&self, instruction: &Instruction<'_>, state: &mut State) -> Option<()> {
        let (stack, height) = (&mut state.sources, |stack: &Vec<_>, count: usize| stack.len().checked_sub(count));
        let mut duplicate = |count: usize, under: usize| {
            let (top, place) = (stack[height(stack, count)?..].to_vec(), height(stack, count + under)?);
            Some(drop(stack.splice(place..place, top)))
        };
        match instruction.opcode {
            Opcode::Dup => duplicate(1, 0)?,
            Opcode::DupX1 => duplicate(1, 1)?,
            Opcode::DupX2 => duplicate(1, 2)?,
            Opcode::Dup2 => duplicate(2, 0)?,
            Opcode::Dup2X1 => duplicate(2, 1)?,
            Opcode::Dup2X2 => duplicate(2, 2)?,
            Opcode::Swap => stack.last_chunk_mut::<2>()?.reverse(),
            Opcode::Checkcast => {}
            _ => {
                let (popped, pushed) = self.slots(instruction)?;
                stack.truncate(height(stack, popped)?);
                stack.extend(std::iter::repeat_n(Some(instruction.pc), pushed));
                if let (Operand::Local(local @ ..64), 1..) = (instruction.operand, popped) {
                    state.written |= 1 << local;
                }
            }
        }
        Some(())
    }

    fn message(&self, pc: Pc) -> Option<String> {
        let instruction = self.instructions.get(&pc)?;
        let (member, mnemonic) = (self.member(instruction), instruction.opcode.mnemonic());
        let action = match instruction.opcode {
            Opcode::Arraylength => "read the array length".into(),
            Opcode::Athrow => "throw exception".into(),
            Opcode::Monitorenter => "enter synchronized block".into(),
            Opcode::Monitorexit => "exit synchronized block".into(),
            Opcode::Getfield => format!("read field \"{}\"", text(member?.signature.name)),
            Opcode::Putfield => format!("assign field \"{}\"", text(member?.signature.name)),
            // An exception that the program made has its constructor's call here.
            Opcode::Invokevirtual | Opcode::Invokespecial | Opcode::Invokeinterface => {
                format!("invoke \"{}\"", method_name(member.filter(|it| !it.signature.is_constructor())?))
            }
            _ => {
                let verb = [("aload", "load from"), ("astore", "store to")].iter().find(|it| it.0 == &mnemonic[1..])?.1;
                let kinds = ["int", "long", "float", "double", "byte/boolean", "char", "short"];
                format!("{verb} {} array", kinds.iter().find(|kind| kind[..1] == mnemonic[..1]).unwrap_or(&"object"))
            }
        };
        let depth = self.slots(instruction)?.0 - 1;
        let is_result = self.source(pc, depth).is_some_and(|source| source.opcode.mnemonic().starts_with("invoke"));
        Some(match self.expression(pc, depth, MAX_DETAIL) {
            Some(null) => {
                format!(
                    "Cannot {action} because {}\"{null}\" is null",
                    if is_result { "the return value of " } else { "" }
                )
            }
            None => format!("Cannot {action}"),
        })
    }

    fn source(&self, pc: Pc, depth: usize) -> Option<&Instruction<'static>> {
        self.instructions.get(self.states.get(&pc)?.sources.iter().rev().nth(depth)?.as_ref()?)
    }

    /// The Java expression for the stack slot that lies `depth` under the top before the instruction at `pc`.
    fn expression(&self, pc: Pc, depth: usize, detail: usize) -> Option<String> {
        let source = self.source(pc, depth).filter(|_| detail > 0)?;
        let (member, mnemonic) = (self.member(source), source.opcode.mnemonic());
        Some(match (source.opcode, source.operand) {
            (_, Operand::Local(local)) if mnemonic.starts_with("aload") || mnemonic.starts_with("iload") => {
                self.local(source.pc, local, self.states[&pc].written)
            }
            (Opcode::AconstNull, _) => "null".into(),
            (_, Operand::Int(value)) if mnemonic.starts_with("iconst") || mnemonic.ends_with("ipush") => {
                value.to_string()
            }
            (Opcode::Iaload | Opcode::Aaload, _) => {
                let [array, index] =
                    [(1, detail - 1), (0, detail)].map(|(depth, detail)| self.expression(source.pc, depth, detail));
                format!("{}[{}]", array.as_deref().unwrap_or("..."), index.as_deref().unwrap_or("..."))
            }
            (Opcode::Getstatic, _) => {
                format!("{}.{}", class_name(&dotted(member?.class_name)), text(member?.signature.name))
            }
            (Opcode::Getfield, _) => {
                let object = self.expression(source.pc, 0, detail - 1).map(|object| object + ".");
                format!("{}{}", object.unwrap_or_default(), text(member?.signature.name))
            }
            _ if mnemonic.starts_with("invoke") => method_name(member?),
            _ => return None,
        })
    }

    fn local(&self, pc: Pc, local: u16, written: u64) -> String {
        let mut variables = self.code.local_variables();
        if let Some(variable) = variables.find(|it| it.slot == local && it.start <= pc && pc - it.start <= it.length) {
            return text(self.pool.utf8(variable.name)).into();
        }
        let is_unchanged = local < 64 && written >> local & 1 == 0;
        let mut end = usize::from(!self.method.is_static());
        if is_unchanged && usize::from(local) < end {
            return "this".into();
        }
        let parameter = MethodType(self.method.descriptor()).parameters().position(|parameter| {
            end += parameter.kind().slots();
            usize::from(local) < end
        });
        parameter
            .filter(|_| is_unchanged)
            .map_or(format!("<local{local}>"), |index| format!("<parameter{}>", index + 1))
    }
}

/// HotSpot shortens these two names, and any that starts with one of them in a list of parameters.
fn class_name(name: &str) -> &str {
    name.strip_prefix("java.lang.").filter(|short| matches!(*short, "Object" | "String")).unwrap_or(name)
}

fn method_name(member: MemberRef<'_>) -> String {
    let shorten = |name: String| match name.strip_prefix("java.lang.") {
        Some(short) if short.starts_with("Object") || short.starts_with("String") => short.to_owned(),
        _ => name,
    };
    let parameters: Vec<_> =
        MethodType(member.signature.descriptor).parameters().map(|it| shorten(it.source_name())).collect();
    format!("{}.{}({})", class_name(&dotted(member.class_name)), text(member.signature.name), parameters.join(", "))
}
