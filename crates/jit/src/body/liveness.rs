//! Which registers the interpreter may still read, at each instruction of a method.

use smallvec::{SmallVec, smallvec};

use tenon_translate::Register;
use tenon_vm::compiled::{Code, Reading};

use super::operands::{Control, Operands, moves};

/// A set of registers.
#[derive(Clone, PartialEq)]
pub struct Registers(SmallVec<[u64; 2]>);

impl Registers {
    pub fn none(code: &Code) -> Registers {
        Registers(smallvec![0; code.translation.registers.div_ceil(64)])
    }

    pub fn contains(&self, register: Register) -> bool {
        self.0[usize::from(register / 64)] >> (register % 64) & 1 != 0
    }

    /// Puts a register in or takes it out, and tells whether it was in.
    pub fn set(&mut self, register: Register, is_in: bool) -> bool {
        let was_in = self.contains(register);
        self.0[usize::from(register / 64)] ^= u64::from(was_in != is_in) << (register % 64);
        was_in
    }

    fn add(&mut self, other: &Registers) {
        self.0.iter_mut().zip(&other.0).for_each(|(mine, theirs)| *mine |= theirs);
    }
}

pub struct Liveness {
    code: &'static Code,
    before: Vec<Registers>,
    writes: Vec<Option<Register>>,
}

impl Liveness {
    pub fn of(code: &'static Code, Reading { instructions, switches, .. }: &Reading) -> Liveness {
        let operands: Vec<_> = (0..).zip(instructions).map(|(index, it)| Operands::of(code, index, it)).collect();
        let writes = operands.iter().map(|operands| operands.writes).collect();
        let mut liveness = Liveness { code, before: vec![Registers::none(code); instructions.len()], writes };
        let mut again = true;
        while std::mem::take(&mut again) {
            let (mut changed, mut has_loop) = (false, !code.translation.handlers.is_empty());
            for (index, instruction) in instructions.iter().enumerate().rev() {
                let mut live = Registers::none(code);
                for target in Control::of(index as u32, instruction, switches).targets(index as u32) {
                    live.add(&liveness.before[target as usize]);
                    has_loop |= target as usize <= index;
                }
                for (to, from) in moves(instruction).into_iter().rev() {
                    if let (true, Some(from)) = (live.set(to, false), from) {
                        live.set(from, true);
                    }
                }
                liveness.step_back(index as u32, &mut live);
                operands[index].reads.iter().for_each(|&register| _ = live.set(register, true));
                changed |= std::mem::replace(&mut liveness.before[index], live.clone()) != live;
            }
            again = changed && has_loop;
        }
        liveness
    }

    /// Takes out what an instruction writes, and adds what an exception there needs.
    fn step_back(&self, index: u32, live: &mut Registers) {
        let monitor = self.code.translation.monitor;
        self.writes[index as usize].inspect(|&register| _ = live.set(register, false));
        for (_, handler) in self.code.handlers_at(index) {
            let was_live = live.contains(monitor + 1);
            live.add(&self.before[handler.target as usize]);
            live.set(monitor + 1, was_live);
        }
        self.code.monitor_registers().for_each(|register| _ = live.set(register, true));
    }

    pub fn before(&self, index: u32) -> &Registers {
        &self.before[index as usize]
    }

    /// The registers that matter while the call at `index` runs.
    pub fn during(&self, index: u32) -> Registers {
        let mut live = self.before(index + 1).clone();
        self.step_back(index, &mut live);
        live
    }

    /// The register that an instruction writes, apart from its moves.
    pub fn written(&self, index: u32) -> Option<Register> {
        self.writes[index as usize]
    }
}
