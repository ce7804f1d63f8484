//! Decodes bytecode into instructions (JVMS chapter 6).

use crate::{Layout, Opcode, PoolIndex};

/// A position in a method's code.
pub type Pc = u16;

/// One instruction. A `wide` prefix is folded into the instruction that it modifies.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// Where it starts.
    pub pc: Pc,
    /// Its length in bytes.
    pub length: u16,
    /// The operation.
    pub opcode: Opcode,
    /// Whether it has a `wide` prefix.
    pub wide: bool,
    /// The operand, whether the opcode implies it (`iload_1`, `iconst_2`) or not.
    pub operand: Operand<'a>,
}

/// An instruction's operand. Nothing here has been verified: a target or an index may be out of range.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// There is none.
    None,
    /// A constant, or the element type of `newarray`.
    Int(i32),
    /// A local variable.
    Local(u16),
    /// A local variable and what `iinc` adds to it.
    Increment(u16, i16),
    /// An entry of the constant pool.
    Pool(PoolIndex),
    /// The class that `multianewarray` makes, and the number of dimensions.
    Dimensions(PoolIndex, u8),
    /// The position that a branch goes to.
    Target(i32),
    /// The table of a switch.
    Switch(Switch<'a>),
}

/// The table of a `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug)]
pub struct Switch<'a> {
    pc: Pc,
    is_table: bool,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    fn target(self, word: usize) -> i32 {
        i32::from_be_bytes(self.words[word]).saturating_add(self.pc.into())
    }

    /// Where keys that have no case go.
    pub fn default(self) -> i32 {
        self.target(0)
    }

    /// Each key with its target, in the file's order.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, i32)> + Clone + use<'a> {
        let count = if self.is_table { self.words.len() - 3 } else { self.words.len() / 2 - 1 };
        (0..count).map(move |i| match self.is_table {
            true => (i32::from_be_bytes(self.words[1]).wrapping_add(i as i32), self.target(3 + i)),
            false => (i32::from_be_bytes(self.words[2 + 2 * i]), self.target(3 + 2 * i)),
        })
    }
}

/// Why bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// No instruction has this opcode.
    UnknownOpcode(u8),
    /// The instruction runs past the end of the code.
    Truncated,
    /// `wide` precedes an opcode that it cannot modify.
    BadWide,
    /// A switch has a negative number of cases.
    BadSwitch,
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction at `pc`.
    #[inline(always)]
    pub fn decode(code: &'a [u8], pc: Pc) -> Result<Self, DecodeError> {
        let (&byte, rest) = code.get(usize::from(pc)..).and_then(<[u8]>::split_first).ok_or(DecodeError::Truncated)?;
        let opcode = Opcode::from_byte(byte).ok_or(DecodeError::UnknownOpcode(byte))?;
        let index = |high, low| PoolIndex(u16::from_be_bytes([high, low]));
        let (length, operand) = match (opcode.layout(), rest) {
            (Layout::None, _) => (1, Operand::None),
            (Layout::ImpliedInt(value), _) => (1, Operand::Int(value.into())),
            (Layout::ImpliedLocal(local), _) => (1, Operand::Local(local.into())),
            (Layout::Byte, &[value, ..]) => (2, Operand::Int((value as i8).into())),
            (Layout::ArrayType, &[value, ..]) => (2, Operand::Int(value.into())),
            (Layout::Short, &[a, b, ..]) => (3, Operand::Int(i16::from_be_bytes([a, b]).into())),
            (Layout::Local, &[local, ..]) => (2, Operand::Local(local.into())),
            (Layout::Increment, &[local, by, ..]) => (3, Operand::Increment(local.into(), (by as i8).into())),
            (Layout::NarrowPool, &[a, ..]) => (2, Operand::Pool(index(0, a))),
            (Layout::Pool, &[a, b, ..]) => (3, Operand::Pool(index(a, b))),
            (Layout::Interface | Layout::Dynamic, &[a, b, _, _, ..]) => (5, Operand::Pool(index(a, b))),
            (Layout::Dimensions, &[a, b, count, ..]) => (4, Operand::Dimensions(index(a, b), count)),
            (Layout::Branch, &[a, b, ..]) => {
                (3, Operand::Target(i32::from(pc) + i32::from(i16::from_be_bytes([a, b]))))
            }
            (Layout::WideBranch, &[a, b, c, d, ..]) => {
                (5, Operand::Target(i32::from_be_bytes([a, b, c, d]).saturating_add(pc.into())))
            }
            (Layout::TableSwitch | Layout::LookupSwitch, _) => return Self::switch(code, pc, opcode),
            (Layout::Wide, _) => return Self::widened(rest, pc),
            _ => return Err(DecodeError::Truncated),
        };
        Ok(Self { pc, length, opcode, wide: false, operand })
    }

    fn widened(rest: &[u8], pc: Pc) -> Result<Self, DecodeError> {
        let opcode = Opcode::from_byte(*rest.first().ok_or(DecodeError::Truncated)?).ok_or(DecodeError::BadWide)?;
        let (length, operand) = match (opcode.layout(), rest) {
            (Layout::Local, &[_, a, b, ..]) => (4, Operand::Local(u16::from_be_bytes([a, b]))),
            (Layout::Increment, &[_, a, b, c, d, ..]) => {
                (6, Operand::Increment(u16::from_be_bytes([a, b]), i16::from_be_bytes([c, d])))
            }
            (Layout::Local | Layout::Increment, _) => return Err(DecodeError::Truncated),
            _ => return Err(DecodeError::BadWide),
        };
        Ok(Self { pc, length, opcode, wide: true, operand })
    }

    fn switch(code: &'a [u8], pc: Pc, opcode: Opcode) -> Result<Self, DecodeError> {
        let start = (usize::from(pc) + 4) & !3;
        let words = code.get(start..).unwrap_or_default().as_chunks::<4>().0;
        let word = |i: usize| words.get(i).map(|&w| i64::from(i32::from_be_bytes(w))).ok_or(DecodeError::Truncated);
        let is_table = opcode == Opcode::Tableswitch;
        let (header, body) = if is_table { (3, word(2)? - word(1)?) } else { (2, 2 * word(1)?) };
        let count = header + usize::try_from(body).map_err(|_| DecodeError::BadSwitch)? + usize::from(is_table);
        let words = words.get(..count).ok_or(DecodeError::Truncated)?;
        let length = u16::try_from(start + 4 * count - usize::from(pc)).map_err(|_| DecodeError::Truncated)?;
        Ok(Self { pc, length, opcode, wide: false, operand: Operand::Switch(Switch { pc, is_table, words }) })
    }

    /// Where the next instruction starts.
    #[inline]
    pub fn next_pc(&self) -> Pc {
        self.pc.saturating_add(self.length)
    }

    /// The entry of the constant pool that it names, if any.
    #[inline]
    pub fn pool_index(&self) -> Option<PoolIndex> {
        match self.operand {
            Operand::Pool(index) | Operand::Dimensions(index, _) => Some(index),
            _ => None,
        }
    }

    /// Every position that it can branch to, apart from the next instruction.
    pub fn targets(&self) -> impl Iterator<Item = i32> + use<'a> {
        let (first, switch) = match self.operand {
            Operand::Target(target) => (Some(target), None),
            Operand::Switch(switch) => (Some(switch.default()), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(Switch::cases).map(|(_, target)| target))
    }
}

/// The instructions of a method, in order, up to its end or the first bytes that are no instruction.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    pc: Pc,
}

impl<'a> Instructions<'a> {
    /// Starts at `pc`.
    pub fn new(code: &'a [u8], pc: Pc) -> Self {
        Self { code, pc }
    }

    /// Only the instructions whose opcode passes a test, and any with a `wide` prefix. The rest are not decoded.
    #[inline]
    pub fn matching(mut self, is_wanted: impl Fn(Opcode) -> bool) -> impl Iterator<Item = Instruction<'a>> {
        std::iter::from_fn(move || {
            loop {
                let opcode = Opcode::from_byte(*self.code.get(usize::from(self.pc))?)?;
                match opcode.length() {
                    _ if is_wanted(opcode) || opcode == Opcode::Wide => return self.next(),
                    0 => _ = self.next()?,
                    length => self.pc = self.pc.checked_add(length.into())?,
                }
            }
        })
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Instruction<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let instruction = Instruction::decode(self.code, self.pc).ok()?;
        self.pc = self.pc.checked_add(instruction.length)?;
        Some(instruction)
    }
}
