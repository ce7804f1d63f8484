//! Translates the instructions that compute a value from one or two others.

use tenon_classfile::Opcode;
use tenon_classfile::descriptor::Kind;

use crate::Op;
use crate::emit::{Result, Source, Translator};

/// The operation for a bytecode, and its form with a constant on the right.
#[rustfmt::skip]
fn forms(opcode: Opcode) -> Option<(Op, Option<Op>)> {
    macro_rules! table {
        ($($opcode:ident => $op:ident $($immediate:ident)?,)*) => {
            match opcode {
                $(Opcode::$opcode => Some((Op::$op, [$(Op::$immediate)?].first().copied())),)*
                _ => None,
            }
        };
    }
    table! {
        Iadd => IAdd IAddImm, Isub => ISub IAddImm, Imul => IMul IMulImm, Idiv => IDiv IDivImm, Irem => IRem IRemImm,
        Iand => IAnd IAndImm, Ior => IOr IOrImm, Ixor => IXor IXorImm,
        Ishl => IShl IShlImm, Ishr => IShr IShrImm, Iushr => IUshr IUshrImm,
        Ladd => LAdd LAddImm, Lsub => LSub LAddImm, Lmul => LMul LMulImm, Ldiv => LDiv LDivImm, Lrem => LRem LRemImm,
        Land => LAnd LAndImm, Lor => LOr LOrImm, Lxor => LXor LXorImm,
        Lshl => LShl LShlImm, Lshr => LShr LShrImm, Lushr => LUshr LUshrImm,
        Fadd => FAdd, Fsub => FSub, Fmul => FMul, Fdiv => FDiv, Frem => FRem,
        Dadd => DAdd DAddImm, Dsub => DSub, Dmul => DMul DMulImm, Ddiv => DDiv DDivImm, Drem => DRem,
        Ineg => INeg, Lneg => LNeg, Fneg => FNeg, Dneg => DNeg,
        I2l => I2L, I2f => I2F, I2d => I2D, L2i => L2I, L2f => L2F, L2d => L2D, F2i => F2I, F2l => F2L, F2d => F2D,
        D2i => D2I, D2l => D2L, D2f => D2F, I2b => I2B, I2c => I2C, I2s => I2S,
        Lcmp => LCmp, Fcmpl => FCmpL, Fcmpg => FCmpG, Dcmpl => DCmpL, Dcmpg => DCmpG,
        Arraylength => ArrayLength,
    }
}

fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(op, IAdd | IMul | IAnd | IOr | IXor | LAdd | LMul | LAnd | LOr | LXor | DAdd | DMul)
}

/// The operand of the immediate form of `op` for a constant, if that form can take it.
fn immediate(op: Op, bits: u64) -> Option<u64> {
    match op {
        Op::ISub | Op::LSub => Some(bits.wrapping_neg()),
        Op::IDiv | Op::IRem => (bits as i32 > 0).then_some(bits),
        Op::LDiv | Op::LRem => (bits as i64 > 0).then_some(bits),
        _ => Some(bits),
    }
}

impl Translator<'_> {
    pub fn compute(&mut self, opcode: Opcode, operands: &[Kind], result: Kind) -> Result {
        let (op, with_constant) = forms(opcode).ok_or(self.malformed())?;
        let &[left, right] = operands else {
            let operand = self.pop(operands[0])?;
            return self.produce(result, op, [operand, 0], 0);
        };
        let (mut right, mut left) = (self.take(right)?, self.take(left)?);
        if self.compare_and_branch(op, left, right)? {
            return Ok(());
        }
        if commutes(op) && matches!(left.source, Source::Number(_)) {
            (left, right) = (right, left);
        }
        let left = self.in_register(left);
        if let (Some(form), Source::Number(bits)) = (with_constant, right.source)
            && let Some(operand) = immediate(op, bits)
        {
            return self.produce(result, form, [left, 0], operand);
        }
        let right = self.in_register(right);
        self.produce(result, op, [left, right], 0)
    }
}
