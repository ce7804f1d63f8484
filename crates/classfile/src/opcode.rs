//! The one table of opcodes (JVMS chapter 6): mnemonic, operands, effect on the stack and on control flow.

use crate::descriptor::Kind;

/// What follows an opcode in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Nothing.
    None,
    /// Nothing: the opcode names a constant.
    ImpliedInt(i8),
    /// Nothing: the opcode names a local variable.
    ImpliedLocal(u8),
    /// A signed byte.
    Byte,
    /// A signed two-byte value.
    Short,
    /// A local variable's index.
    Local,
    /// A local variable's index and a signed amount.
    Increment,
    /// A one-byte index into the constant pool.
    NarrowPool,
    /// A two-byte index into the constant pool.
    Pool,
    /// An index, a count of argument slots and a zero.
    Interface,
    /// An index and two zeros.
    Dynamic,
    /// An index and a number of dimensions.
    Dimensions,
    /// The code of a primitive element type.
    ArrayType,
    /// A two-byte offset.
    Branch,
    /// A four-byte offset.
    WideBranch,
    /// Padding, a default, a range of keys and their offsets.
    TableSwitch,
    /// Padding, a default and pairs of key and offset.
    LookupSwitch,
    /// Another opcode, with operands of twice the usual size.
    Wide,
}

impl Layout {
    /// The instruction's length in bytes, or 0 if that depends on its operands.
    pub const fn length(self) -> u8 {
        match self {
            Self::None | Self::ImpliedInt(_) | Self::ImpliedLocal(_) => 1,
            Self::Byte | Self::Local | Self::NarrowPool | Self::ArrayType => 2,
            Self::Short | Self::Increment | Self::Pool | Self::Branch => 3,
            Self::Dimensions => 4,
            Self::Interface | Self::Dynamic | Self::WideBranch => 5,
            Self::TableSwitch | Self::LookupSwitch | Self::Wide => 0,
        }
    }
}

/// Where control goes after an instruction, exceptions aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the target or the next instruction.
    Branch,
    /// To the target.
    Jump,
    /// To one of a table's targets.
    Switch,
    /// To the target, and later back to the next instruction.
    Subroutine,
    /// Back from a subroutine.
    Ret,
    /// Back to the caller.
    Return,
    /// To a handler.
    Throw,
}

/// What an instruction does to the operand stack, where the opcode alone decides that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pops: [Kind; 3],
    pop_count: u8,
    /// The value pushed, if any.
    pub push: Option<Kind>,
}

impl Effect {
    /// The values popped, deepest first.
    #[inline]
    pub fn pops(&self) -> &[Kind] {
        &self.pops[..usize::from(self.pop_count)]
    }
}

const VARIES: Option<Effect> = None;

const fn fixed(popped: &[u8], pushed: &[u8]) -> Option<Effect> {
    let mut pops = [Kind::Int; 3];
    let mut count = 0;
    while count < popped.len() {
        pops[count] = Kind::of(popped[count]);
        count += 1;
    }
    let push = if pushed.is_empty() { None } else { Some(Kind::of(pushed[0])) };
    Some(Effect { pops, pop_count: count as u8, push })
}

macro_rules! opcodes {
    ($($byte:literal $name:ident $mnemonic:literal, $layout:expr, $effect:expr, $flow:ident;)*) => {
        /// An operation of the instruction set.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`.")] $name = $byte,)*
        }

        impl Opcode {
            /// The opcode that a byte encodes.
            #[inline]
            pub const fn from_byte(byte: u8) -> Option<Self> {
                const OPCODES: &[Opcode] = &[$(Opcode::$name,)*];
                if (byte as usize) < OPCODES.len() { Some(OPCODES[byte as usize]) } else { None }
            }

            /// The name that the specification and `javap` use.
            pub const fn mnemonic(self) -> &'static str {
                match self { $(Self::$name => $mnemonic,)* }
            }

            /// What follows the opcode.
            #[inline]
            pub const fn layout(self) -> Layout {
                const LAYOUTS: &[Layout] = &[$($layout,)*];
                LAYOUTS[self as usize]
            }

            /// The instruction's length in bytes, or 0 if that depends on its operands.
            #[inline]
            pub const fn length(self) -> u8 {
                const LENGTHS: &[u8] = &[$($layout.length(),)*];
                LENGTHS[self as usize]
            }

            /// The effect on the stack; `None` where it depends on the operand or on what the stack holds.
            #[inline]
            pub const fn effect(self) -> Option<&'static Effect> {
                const EFFECTS: &[Option<Effect>] = &[$($effect,)*];
                EFFECTS[self as usize].as_ref()
            }

            /// Where control goes next.
            #[inline]
            pub const fn flow(self) -> Flow {
                const FLOWS: &[Flow] = &[$(Flow::$flow,)*];
                FLOWS[self as usize]
            }
        }
    };
}

impl Opcode {
    /// Whether its operand is an entry of the constant pool.
    #[inline]
    pub const fn names_constant(self) -> bool {
        matches!(
            self.layout(),
            Layout::NarrowPool | Layout::Pool | Layout::Interface | Layout::Dynamic | Layout::Dimensions
        )
    }

    /// Whether this copies a local variable to the stack.
    #[inline]
    pub const fn is_load(self) -> bool {
        Self::Iload as u8 <= self as u8 && self as u8 <= Self::Aload3 as u8
    }

    /// Whether this moves the top of the stack to a local variable.
    #[inline]
    pub const fn is_store(self) -> bool {
        Self::Istore as u8 <= self as u8 && self as u8 <= Self::Astore3 as u8
    }

    /// For `pop` to `swap`: how many slots are taken, and which of them (0 is the deepest) are put back, in order.
    pub const fn shuffle(self) -> Option<(usize, &'static [u8])> {
        Some(match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
            _ => return None,
        })
    }
}

// In an effect, letters are those of descriptors, and `A` is any reference.
opcodes! {
    0 Nop "nop", Layout::None, fixed(b"", b""), Next;
    1 AconstNull "aconst_null", Layout::None, fixed(b"", b"A"), Next;
    2 IconstM1 "iconst_m1", Layout::ImpliedInt(-1), fixed(b"", b"I"), Next;
    3 Iconst0 "iconst_0", Layout::ImpliedInt(0), fixed(b"", b"I"), Next;
    4 Iconst1 "iconst_1", Layout::ImpliedInt(1), fixed(b"", b"I"), Next;
    5 Iconst2 "iconst_2", Layout::ImpliedInt(2), fixed(b"", b"I"), Next;
    6 Iconst3 "iconst_3", Layout::ImpliedInt(3), fixed(b"", b"I"), Next;
    7 Iconst4 "iconst_4", Layout::ImpliedInt(4), fixed(b"", b"I"), Next;
    8 Iconst5 "iconst_5", Layout::ImpliedInt(5), fixed(b"", b"I"), Next;
    9 Lconst0 "lconst_0", Layout::ImpliedInt(0), fixed(b"", b"J"), Next;
    10 Lconst1 "lconst_1", Layout::ImpliedInt(1), fixed(b"", b"J"), Next;
    11 Fconst0 "fconst_0", Layout::ImpliedInt(0), fixed(b"", b"F"), Next;
    12 Fconst1 "fconst_1", Layout::ImpliedInt(1), fixed(b"", b"F"), Next;
    13 Fconst2 "fconst_2", Layout::ImpliedInt(2), fixed(b"", b"F"), Next;
    14 Dconst0 "dconst_0", Layout::ImpliedInt(0), fixed(b"", b"D"), Next;
    15 Dconst1 "dconst_1", Layout::ImpliedInt(1), fixed(b"", b"D"), Next;
    16 Bipush "bipush", Layout::Byte, fixed(b"", b"I"), Next;
    17 Sipush "sipush", Layout::Short, fixed(b"", b"I"), Next;
    18 Ldc "ldc", Layout::NarrowPool, VARIES, Next;
    19 LdcW "ldc_w", Layout::Pool, VARIES, Next;
    20 Ldc2W "ldc2_w", Layout::Pool, VARIES, Next;
    21 Iload "iload", Layout::Local, fixed(b"", b"I"), Next;
    22 Lload "lload", Layout::Local, fixed(b"", b"J"), Next;
    23 Fload "fload", Layout::Local, fixed(b"", b"F"), Next;
    24 Dload "dload", Layout::Local, fixed(b"", b"D"), Next;
    25 Aload "aload", Layout::Local, fixed(b"", b"A"), Next;
    26 Iload0 "iload_0", Layout::ImpliedLocal(0), fixed(b"", b"I"), Next;
    27 Iload1 "iload_1", Layout::ImpliedLocal(1), fixed(b"", b"I"), Next;
    28 Iload2 "iload_2", Layout::ImpliedLocal(2), fixed(b"", b"I"), Next;
    29 Iload3 "iload_3", Layout::ImpliedLocal(3), fixed(b"", b"I"), Next;
    30 Lload0 "lload_0", Layout::ImpliedLocal(0), fixed(b"", b"J"), Next;
    31 Lload1 "lload_1", Layout::ImpliedLocal(1), fixed(b"", b"J"), Next;
    32 Lload2 "lload_2", Layout::ImpliedLocal(2), fixed(b"", b"J"), Next;
    33 Lload3 "lload_3", Layout::ImpliedLocal(3), fixed(b"", b"J"), Next;
    34 Fload0 "fload_0", Layout::ImpliedLocal(0), fixed(b"", b"F"), Next;
    35 Fload1 "fload_1", Layout::ImpliedLocal(1), fixed(b"", b"F"), Next;
    36 Fload2 "fload_2", Layout::ImpliedLocal(2), fixed(b"", b"F"), Next;
    37 Fload3 "fload_3", Layout::ImpliedLocal(3), fixed(b"", b"F"), Next;
    38 Dload0 "dload_0", Layout::ImpliedLocal(0), fixed(b"", b"D"), Next;
    39 Dload1 "dload_1", Layout::ImpliedLocal(1), fixed(b"", b"D"), Next;
    40 Dload2 "dload_2", Layout::ImpliedLocal(2), fixed(b"", b"D"), Next;
    41 Dload3 "dload_3", Layout::ImpliedLocal(3), fixed(b"", b"D"), Next;
    42 Aload0 "aload_0", Layout::ImpliedLocal(0), fixed(b"", b"A"), Next;
    43 Aload1 "aload_1", Layout::ImpliedLocal(1), fixed(b"", b"A"), Next;
    44 Aload2 "aload_2", Layout::ImpliedLocal(2), fixed(b"", b"A"), Next;
    45 Aload3 "aload_3", Layout::ImpliedLocal(3), fixed(b"", b"A"), Next;
    46 Iaload "iaload", Layout::None, fixed(b"AI", b"I"), Next;
    47 Laload "laload", Layout::None, fixed(b"AI", b"J"), Next;
    48 Faload "faload", Layout::None, fixed(b"AI", b"F"), Next;
    49 Daload "daload", Layout::None, fixed(b"AI", b"D"), Next;
    50 Aaload "aaload", Layout::None, fixed(b"AI", b"A"), Next;
    51 Baload "baload", Layout::None, fixed(b"AI", b"I"), Next;
    52 Caload "caload", Layout::None, fixed(b"AI", b"I"), Next;
    53 Saload "saload", Layout::None, fixed(b"AI", b"I"), Next;
    54 Istore "istore", Layout::Local, fixed(b"I", b""), Next;
    55 Lstore "lstore", Layout::Local, fixed(b"J", b""), Next;
    56 Fstore "fstore", Layout::Local, fixed(b"F", b""), Next;
    57 Dstore "dstore", Layout::Local, fixed(b"D", b""), Next;
    58 Astore "astore", Layout::Local, fixed(b"A", b""), Next;
    59 Istore0 "istore_0", Layout::ImpliedLocal(0), fixed(b"I", b""), Next;
    60 Istore1 "istore_1", Layout::ImpliedLocal(1), fixed(b"I", b""), Next;
    61 Istore2 "istore_2", Layout::ImpliedLocal(2), fixed(b"I", b""), Next;
    62 Istore3 "istore_3", Layout::ImpliedLocal(3), fixed(b"I", b""), Next;
    63 Lstore0 "lstore_0", Layout::ImpliedLocal(0), fixed(b"J", b""), Next;
    64 Lstore1 "lstore_1", Layout::ImpliedLocal(1), fixed(b"J", b""), Next;
    65 Lstore2 "lstore_2", Layout::ImpliedLocal(2), fixed(b"J", b""), Next;
    66 Lstore3 "lstore_3", Layout::ImpliedLocal(3), fixed(b"J", b""), Next;
    67 Fstore0 "fstore_0", Layout::ImpliedLocal(0), fixed(b"F", b""), Next;
    68 Fstore1 "fstore_1", Layout::ImpliedLocal(1), fixed(b"F", b""), Next;
    69 Fstore2 "fstore_2", Layout::ImpliedLocal(2), fixed(b"F", b""), Next;
    70 Fstore3 "fstore_3", Layout::ImpliedLocal(3), fixed(b"F", b""), Next;
    71 Dstore0 "dstore_0", Layout::ImpliedLocal(0), fixed(b"D", b""), Next;
    72 Dstore1 "dstore_1", Layout::ImpliedLocal(1), fixed(b"D", b""), Next;
    73 Dstore2 "dstore_2", Layout::ImpliedLocal(2), fixed(b"D", b""), Next;
    74 Dstore3 "dstore_3", Layout::ImpliedLocal(3), fixed(b"D", b""), Next;
    75 Astore0 "astore_0", Layout::ImpliedLocal(0), fixed(b"A", b""), Next;
    76 Astore1 "astore_1", Layout::ImpliedLocal(1), fixed(b"A", b""), Next;
    77 Astore2 "astore_2", Layout::ImpliedLocal(2), fixed(b"A", b""), Next;
    78 Astore3 "astore_3", Layout::ImpliedLocal(3), fixed(b"A", b""), Next;
    79 Iastore "iastore", Layout::None, fixed(b"AII", b""), Next;
    80 Lastore "lastore", Layout::None, fixed(b"AIJ", b""), Next;
    81 Fastore "fastore", Layout::None, fixed(b"AIF", b""), Next;
    82 Dastore "dastore", Layout::None, fixed(b"AID", b""), Next;
    83 Aastore "aastore", Layout::None, fixed(b"AIA", b""), Next;
    84 Bastore "bastore", Layout::None, fixed(b"AII", b""), Next;
    85 Castore "castore", Layout::None, fixed(b"AII", b""), Next;
    86 Sastore "sastore", Layout::None, fixed(b"AII", b""), Next;
    87 Pop "pop", Layout::None, VARIES, Next;
    88 Pop2 "pop2", Layout::None, VARIES, Next;
    89 Dup "dup", Layout::None, VARIES, Next;
    90 DupX1 "dup_x1", Layout::None, VARIES, Next;
    91 DupX2 "dup_x2", Layout::None, VARIES, Next;
    92 Dup2 "dup2", Layout::None, VARIES, Next;
    93 Dup2X1 "dup2_x1", Layout::None, VARIES, Next;
    94 Dup2X2 "dup2_x2", Layout::None, VARIES, Next;
    95 Swap "swap", Layout::None, VARIES, Next;
    96 Iadd "iadd", Layout::None, fixed(b"II", b"I"), Next;
    97 Ladd "ladd", Layout::None, fixed(b"JJ", b"J"), Next;
    98 Fadd "fadd", Layout::None, fixed(b"FF", b"F"), Next;
    99 Dadd "dadd", Layout::None, fixed(b"DD", b"D"), Next;
    100 Isub "isub", Layout::None, fixed(b"II", b"I"), Next;
    101 Lsub "lsub", Layout::None, fixed(b"JJ", b"J"), Next;
    102 Fsub "fsub", Layout::None, fixed(b"FF", b"F"), Next;
    103 Dsub "dsub", Layout::None, fixed(b"DD", b"D"), Next;
    104 Imul "imul", Layout::None, fixed(b"II", b"I"), Next;
    105 Lmul "lmul", Layout::None, fixed(b"JJ", b"J"), Next;
    106 Fmul "fmul", Layout::None, fixed(b"FF", b"F"), Next;
    107 Dmul "dmul", Layout::None, fixed(b"DD", b"D"), Next;
    108 Idiv "idiv", Layout::None, fixed(b"II", b"I"), Next;
    109 Ldiv "ldiv", Layout::None, fixed(b"JJ", b"J"), Next;
    110 Fdiv "fdiv", Layout::None, fixed(b"FF", b"F"), Next;
    111 Ddiv "ddiv", Layout::None, fixed(b"DD", b"D"), Next;
    112 Irem "irem", Layout::None, fixed(b"II", b"I"), Next;
    113 Lrem "lrem", Layout::None, fixed(b"JJ", b"J"), Next;
    114 Frem "frem", Layout::None, fixed(b"FF", b"F"), Next;
    115 Drem "drem", Layout::None, fixed(b"DD", b"D"), Next;
    116 Ineg "ineg", Layout::None, fixed(b"I", b"I"), Next;
    117 Lneg "lneg", Layout::None, fixed(b"J", b"J"), Next;
    118 Fneg "fneg", Layout::None, fixed(b"F", b"F"), Next;
    119 Dneg "dneg", Layout::None, fixed(b"D", b"D"), Next;
    120 Ishl "ishl", Layout::None, fixed(b"II", b"I"), Next;
    121 Lshl "lshl", Layout::None, fixed(b"JI", b"J"), Next;
    122 Ishr "ishr", Layout::None, fixed(b"II", b"I"), Next;
    123 Lshr "lshr", Layout::None, fixed(b"JI", b"J"), Next;
    124 Iushr "iushr", Layout::None, fixed(b"II", b"I"), Next;
    125 Lushr "lushr", Layout::None, fixed(b"JI", b"J"), Next;
    126 Iand "iand", Layout::None, fixed(b"II", b"I"), Next;
    127 Land "land", Layout::None, fixed(b"JJ", b"J"), Next;
    128 Ior "ior", Layout::None, fixed(b"II", b"I"), Next;
    129 Lor "lor", Layout::None, fixed(b"JJ", b"J"), Next;
    130 Ixor "ixor", Layout::None, fixed(b"II", b"I"), Next;
    131 Lxor "lxor", Layout::None, fixed(b"JJ", b"J"), Next;
    132 Iinc "iinc", Layout::Increment, fixed(b"", b""), Next;
    133 I2l "i2l", Layout::None, fixed(b"I", b"J"), Next;
    134 I2f "i2f", Layout::None, fixed(b"I", b"F"), Next;
    135 I2d "i2d", Layout::None, fixed(b"I", b"D"), Next;
    136 L2i "l2i", Layout::None, fixed(b"J", b"I"), Next;
    137 L2f "l2f", Layout::None, fixed(b"J", b"F"), Next;
    138 L2d "l2d", Layout::None, fixed(b"J", b"D"), Next;
    139 F2i "f2i", Layout::None, fixed(b"F", b"I"), Next;
    140 F2l "f2l", Layout::None, fixed(b"F", b"J"), Next;
    141 F2d "f2d", Layout::None, fixed(b"F", b"D"), Next;
    142 D2i "d2i", Layout::None, fixed(b"D", b"I"), Next;
    143 D2l "d2l", Layout::None, fixed(b"D", b"J"), Next;
    144 D2f "d2f", Layout::None, fixed(b"D", b"F"), Next;
    145 I2b "i2b", Layout::None, fixed(b"I", b"I"), Next;
    146 I2c "i2c", Layout::None, fixed(b"I", b"I"), Next;
    147 I2s "i2s", Layout::None, fixed(b"I", b"I"), Next;
    148 Lcmp "lcmp", Layout::None, fixed(b"JJ", b"I"), Next;
    149 Fcmpl "fcmpl", Layout::None, fixed(b"FF", b"I"), Next;
    150 Fcmpg "fcmpg", Layout::None, fixed(b"FF", b"I"), Next;
    151 Dcmpl "dcmpl", Layout::None, fixed(b"DD", b"I"), Next;
    152 Dcmpg "dcmpg", Layout::None, fixed(b"DD", b"I"), Next;
    153 Ifeq "ifeq", Layout::Branch, fixed(b"I", b""), Branch;
    154 Ifne "ifne", Layout::Branch, fixed(b"I", b""), Branch;
    155 Iflt "iflt", Layout::Branch, fixed(b"I", b""), Branch;
    156 Ifge "ifge", Layout::Branch, fixed(b"I", b""), Branch;
    157 Ifgt "ifgt", Layout::Branch, fixed(b"I", b""), Branch;
    158 Ifle "ifle", Layout::Branch, fixed(b"I", b""), Branch;
    159 IfIcmpeq "if_icmpeq", Layout::Branch, fixed(b"II", b""), Branch;
    160 IfIcmpne "if_icmpne", Layout::Branch, fixed(b"II", b""), Branch;
    161 IfIcmplt "if_icmplt", Layout::Branch, fixed(b"II", b""), Branch;
    162 IfIcmpge "if_icmpge", Layout::Branch, fixed(b"II", b""), Branch;
    163 IfIcmpgt "if_icmpgt", Layout::Branch, fixed(b"II", b""), Branch;
    164 IfIcmple "if_icmple", Layout::Branch, fixed(b"II", b""), Branch;
    165 IfAcmpeq "if_acmpeq", Layout::Branch, fixed(b"AA", b""), Branch;
    166 IfAcmpne "if_acmpne", Layout::Branch, fixed(b"AA", b""), Branch;
    167 Goto "goto", Layout::Branch, fixed(b"", b""), Jump;
    168 Jsr "jsr", Layout::Branch, VARIES, Subroutine;
    169 Ret "ret", Layout::Local, fixed(b"", b""), Ret;
    170 Tableswitch "tableswitch", Layout::TableSwitch, fixed(b"I", b""), Switch;
    171 Lookupswitch "lookupswitch", Layout::LookupSwitch, fixed(b"I", b""), Switch;
    172 Ireturn "ireturn", Layout::None, fixed(b"I", b""), Return;
    173 Lreturn "lreturn", Layout::None, fixed(b"J", b""), Return;
    174 Freturn "freturn", Layout::None, fixed(b"F", b""), Return;
    175 Dreturn "dreturn", Layout::None, fixed(b"D", b""), Return;
    176 Areturn "areturn", Layout::None, fixed(b"A", b""), Return;
    177 Return "return", Layout::None, fixed(b"", b""), Return;
    178 Getstatic "getstatic", Layout::Pool, VARIES, Next;
    179 Putstatic "putstatic", Layout::Pool, VARIES, Next;
    180 Getfield "getfield", Layout::Pool, VARIES, Next;
    181 Putfield "putfield", Layout::Pool, VARIES, Next;
    182 Invokevirtual "invokevirtual", Layout::Pool, VARIES, Next;
    183 Invokespecial "invokespecial", Layout::Pool, VARIES, Next;
    184 Invokestatic "invokestatic", Layout::Pool, VARIES, Next;
    185 Invokeinterface "invokeinterface", Layout::Interface, VARIES, Next;
    186 Invokedynamic "invokedynamic", Layout::Dynamic, VARIES, Next;
    187 New "new", Layout::Pool, fixed(b"", b"A"), Next;
    188 Newarray "newarray", Layout::ArrayType, fixed(b"I", b"A"), Next;
    189 Anewarray "anewarray", Layout::Pool, fixed(b"I", b"A"), Next;
    190 Arraylength "arraylength", Layout::None, fixed(b"A", b"I"), Next;
    191 Athrow "athrow", Layout::None, fixed(b"A", b""), Throw;
    192 Checkcast "checkcast", Layout::Pool, fixed(b"A", b"A"), Next;
    193 Instanceof "instanceof", Layout::Pool, fixed(b"A", b"I"), Next;
    194 Monitorenter "monitorenter", Layout::None, fixed(b"A", b""), Next;
    195 Monitorexit "monitorexit", Layout::None, fixed(b"A", b""), Next;
    196 Wide "wide", Layout::Wide, VARIES, Next;
    197 Multianewarray "multianewarray", Layout::Dimensions, VARIES, Next;
    198 Ifnull "ifnull", Layout::Branch, fixed(b"A", b""), Branch;
    199 Ifnonnull "ifnonnull", Layout::Branch, fixed(b"A", b""), Branch;
    200 GotoW "goto_w", Layout::WideBranch, fixed(b"", b""), Jump;
    201 JsrW "jsr_w", Layout::WideBranch, VARIES, Subroutine;
}
