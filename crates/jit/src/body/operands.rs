//! The registers that an instruction reads and writes, and where it goes.

use smallvec::{SmallVec, smallvec};
use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{Instruction as Bytecode, Opcode, Operand};
use tenon_translate::{Case, Instruction, Op, Register};
use tenon_vm::compiled::Code;

/// The bytecode instruction that the instruction at `index` came from.
pub fn bytecode(code: &Code, index: u32) -> Bytecode<'static> {
    Bytecode::decode(code.bytecode, code.translation.pc(index as usize)).expect("it has been translated")
}

/// What a call instruction passes and gets back.
#[derive(Clone, Copy)]
pub struct CallShape {
    pub has_receiver: bool,
    pub descriptor: MethodType<'static>,
}

impl CallShape {
    pub fn at(code: &Code, index: u32) -> Option<CallShape> {
        use Opcode::*;
        let Bytecode { opcode, operand, .. } = bytecode(code, index);
        let (Invokevirtual | Invokespecial | Invokestatic | Invokeinterface | Invokedynamic, Operand::Pool(constant)) =
            (opcode, operand)
        else {
            return None;
        };
        let descriptor = MethodType(code.method.holder.signature_at(constant).descriptor);
        Some(CallShape { has_receiver: !matches!(opcode, Invokestatic | Invokedynamic), descriptor })
    }

    /// The first slot and the type of each argument. A receiver is taken for an `Object`.
    pub fn arguments(self) -> impl Iterator<Item = (usize, FieldType<'static>)> {
        let receiver = self.has_receiver.then_some(FieldType(b"Ljava/lang/Object;"));
        receiver
            .into_iter()
            .chain(self.descriptor.parameters())
            .scan(0, |next, argument| Some((std::mem::replace(next, *next + argument.kind().slots()), argument)))
    }

    /// The register from which `call` takes a slot of its arguments.
    pub fn register(call: &Instruction, slot: usize) -> Register {
        if slot == 0 { call.c } else { call.b + slot as Register }
    }
}

/// The copies that a moving instruction makes, one after another: each to a register, from one or else from the operand.
pub fn moves(&Instruction { op, a, b, c, operand, .. }: &Instruction) -> SmallVec<[(Register, Option<Register>); 3]> {
    let [d, e, f] = [0, 16, 32].map(|shift| (operand >> shift) as Register);
    match op {
        Op::Move => smallvec![(a, Some(b))],
        Op::Move2 => smallvec![(a, Some(b)), (c, Some(d))],
        Op::Move3 => smallvec![(a, Some(b)), (c, Some(d)), (e, Some(f))],
        Op::Const => smallvec![(a, None)],
        Op::MoveConst => smallvec![(a, Some(b)), (c, None)],
        _ => smallvec![],
    }
}

/// What an instruction reads and writes, apart from its [`moves`].
#[derive(Default)]
pub struct Operands {
    pub reads: SmallVec<[Register; 7]>,
    pub writes: Option<Register>,
}

impl Operands {
    #[rustfmt::skip]
    pub fn of(code: &Code, index: u32, instruction: &Instruction) -> Operands {
        use Op::*;
        let Instruction { op, a, b, c, .. } = *instruction;
        let (reads, writes): (&[Register], bool) = match op {
            Move | Move2 | Move3 | Const | MoveConst | Goto | Poll | Loop | ReturnConst | ReturnVoid | Leave => (&[], false),
            IAdd | ISub | IMul | IDiv | IRem | IAnd | IOr | IXor | IShl | IShr | IUshr
            | LAdd | LSub | LMul | LDiv | LRem | LAnd | LOr | LXor | LShl | LShr | LUshr
            | FAdd | FSub | FMul | FDiv | FRem | DAdd | DSub | DMul | DDiv | DRem | LCmp | FCmpL | FCmpG | DCmpL | DCmpG
            | LoadByte | LoadChar | LoadShort | LoadWord | LoadLong => (&[b, c], true),
            INeg | IAddImm | IMulImm | IDivImm | IRemImm | IAndImm | IOrImm | IXorImm | IShlImm | IShrImm | IUshrImm
            | LNeg | LAddImm | LMulImm | LDivImm | LRemImm | LAndImm | LOrImm | LXorImm | LShlImm | LShrImm | LUshrImm
            | FNeg | DNeg | DAddImm | DMulImm | DDivImm
            | I2L | I2F | I2D | L2I | L2F | L2D | F2I | F2L | F2D | D2I | D2L | D2F | I2B | I2C | I2S
            | ArrayLength | LinkInstanceOf | InstanceOf | NewArray
            | GetByte | GetChar | GetShort | GetWord | GetLong => (&[b], true),
            IfEq | IfNe | IfLt | IfGe | IfLEq | IfLNe | IfLLt | IfLGe | IfGeLength
            | IfDEq | IfDNe | IfDLt | IfDLe | IfDNotLt | IfDNotLe
            | PutByte | PutShort | PutWord | PutLong | PutRef | PutOther | CheckEntered => (&[a, b], false),
            IfEqImm | IfNeImm | IfLtImm | IfGeImm | IfLEqImm | IfLNeImm | IfLLtImm | IfLGeImm | TableSwitch | LookupSwitch
            | Return | ReturnBoolean | Throw | MonitorEnter | MonitorExit | CheckExited | RegisterFinalizer
            | PutStaticWord | PutStaticLong | PutStaticOther => (&[a], false),
            IncLoop | IncLoopLt | IncLoopLtImm | IncLoopLtLength => (&[a], true),
            StoreByte | StoreShort | StoreWord | StoreLong | StoreRef => (&[a, b, c], false),
            LinkCast | CheckCast => (&[b], false),
            Holder | LoadRoot | New | GetStaticByte | GetStaticWord | GetStaticLong | GetStaticOther => (&[], true),
            Native | Intrinsic => return Operands { reads: (0..code.method.argument_slots).collect(), writes: None },
            Link | LinkEarly | NewMultiArray | InvokeStatic | InvokeDirect | InvokeVirtual | InvokeInterface | InvokeIntrinsic | InvokeSite
            | InvokeBasic | LinkToStatic | LinkToSpecial | LinkToSelected | LinkToNative => return Operands::by_bytecode(code, index, instruction),
        };
        Operands { reads: reads.into(), writes: writes.then_some(a) }
    }

    fn by_bytecode(code: &Code, index: u32, instruction: &Instruction) -> Operands {
        let Instruction { a, b, .. } = *instruction;
        if let Some(shape) = CallShape::at(code, index) {
            let reads = shape.arguments().map(|(slot, _)| CallShape::register(instruction, slot)).collect();
            return Operands { reads, writes: shape.descriptor.result().map(|_| a) };
        }
        let Bytecode { opcode, operand, .. } = bytecode(code, index);
        let (reads, writes) = match (opcode, operand) {
            (Opcode::Putfield, _) => (smallvec![a, b], None),
            (Opcode::Putstatic, _) => (smallvec![a], None),
            (Opcode::Getfield | Opcode::Newarray | Opcode::Anewarray, _) => (smallvec![b], Some(a)),
            (_, Operand::Dimensions(_, count)) => ((b..b + Register::from(count)).collect(), Some(a)),
            _ => (smallvec![], Some(a)),
        };
        Operands { reads, writes }
    }
}

/// How an instruction passes control on.
#[derive(Clone, Copy)]
pub enum Control<'a> {
    Next,
    Jump(u32),
    /// To this instruction, or the next.
    Branch(u32),
    /// By these cases, the default first.
    Switch(&'a [Case]),
    End,
}

impl<'a> Control<'a> {
    #[rustfmt::skip]
    pub fn of(index: u32, instruction: &Instruction, switches: &'a [Case]) -> Control<'a> {
        use Op::*;
        match instruction.op {
            Goto | Loop | IncLoop | IncLoopLt | IncLoopLtImm | IncLoopLtLength => Control::Jump(instruction.target(index)),
            IfEq | IfNe | IfLt | IfGe | IfEqImm | IfNeImm | IfLtImm | IfGeImm | IfGeLength
            | IfLEq | IfLNe | IfLLt | IfLGe | IfLEqImm | IfLNeImm | IfLLtImm | IfLGeImm
            | IfDEq | IfDNe | IfDLt | IfDLe | IfDNotLt | IfDNotLe => Control::Branch(instruction.target(index)),
            TableSwitch | LookupSwitch => {
                Control::Switch(&switches[instruction.operand as u32 as usize..][..=(instruction.operand >> 32) as usize])
            }
            Return | ReturnBoolean | ReturnConst | ReturnVoid | Throw | Leave => Control::End,
            _ => Control::Next,
        }
    }

    /// The instructions that can follow the one at `index`.
    pub fn targets(self, index: u32) -> SmallVec<[u32; 2]> {
        match self {
            Control::Next => smallvec![index + 1],
            Control::Jump(target) => smallvec![target],
            Control::Branch(target) => smallvec![index + 1, target],
            Control::Switch(cases) => cases.iter().map(|case| index.wrapping_add_signed(case.jump)).collect(),
            Control::End => smallvec![],
        }
    }
}
