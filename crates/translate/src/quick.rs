//! The forms that [`Op::Link`] is quickened to. The VM and the tools that show its work both choose them here.

use tenon_classfile::Opcode;

use crate::Op;

impl Op {
    /// The form of a field access, for a field whose descriptor starts with `letter`.
    pub fn of_field(opcode: Opcode, letter: u8, volatile: bool) -> Op {
        use Opcode::{Getfield, Getstatic, Putfield};
        match (opcode, letter) {
            (Getfield, b'Z' | b'B') => Op::GetByte,
            (Getfield, b'C') => Op::GetChar,
            (Getfield, b'S') => Op::GetShort,
            (Getfield, b'J' | b'D') => Op::GetLong,
            (Getfield, _) => Op::GetWord,
            (Getstatic, b'Z' | b'B') => Op::GetStaticByte,
            (Getstatic, b'C' | b'S') => Op::GetStaticOther,
            (Getstatic, b'J' | b'D') => Op::GetStaticLong,
            (Getstatic, _) => Op::GetStaticWord,
            (Putfield, _) if volatile => Op::PutOther,
            (Putfield, b'Z' | b'B') => Op::PutByte,
            (Putfield, b'C' | b'S') => Op::PutShort,
            (Putfield, b'I' | b'F') => Op::PutWord,
            (Putfield, b'J' | b'D') => Op::PutLong,
            (Putfield, _) => Op::PutRef,
            (_, b'I' | b'F') if !volatile => Op::PutStaticWord,
            (_, b'J' | b'D') if !volatile => Op::PutStaticLong,
            _ => Op::PutStaticOther,
        }
    }

    /// The form of a call of an ordinary method, which may be final and may be declared by an interface.
    pub fn of_call(opcode: Opcode, is_final: bool, in_interface: bool) -> Op {
        match opcode {
            Opcode::Invokestatic => Op::InvokeStatic,
            Opcode::Invokeinterface => Op::InvokeInterface,
            Opcode::Invokevirtual if !is_final && in_interface => Op::InvokeInterface,
            Opcode::Invokevirtual if !is_final => Op::InvokeVirtual,
            Opcode::Invokedynamic => Op::InvokeSite,
            _ => Op::InvokeDirect,
        }
    }
}
