//! The instruction set of the register form.

/// The index of a register in a frame.
pub type Register = u16;

/// One instruction. Unless its [`Op`] says otherwise, it computes `a` from `b` and `c`, or from `b` and the operand.
///
/// A branch has the distance to its target, in bytes, in the operand's low half and any constant in the high.
///
/// The interpreter keeps what it sees in the profile. A branch counts how often it was taken, and how often not. A jump
/// back counts its rounds, up to a limit. A selecting call, a cast and a store of a reference have the ids of the first
/// two classes that the receiver, the object or the array had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs, reason = "the fields are explained once, above")]
pub struct Instruction {
    pub op: Op,
    pub a: Register,
    pub b: Register,
    pub c: Register,
    pub operand: u64,
    pub profile: [u32; 2],
}

impl Instruction {
    /// In a profile, stands for null as a class's id would.
    pub const NULL_CLASS: u32 = u32::MAX - 1;
    /// In a profile, replaces the second class when there has been a third.
    pub const MANY_CLASSES: u32 = u32::MAX;

    /// An instruction with these registers and operand.
    pub const fn new(op: Op, [a, b, c]: [Register; 3], operand: u64) -> Instruction {
        Instruction { op, a, b, c, operand, profile: [0; 2] }
    }

    /// Where it goes if it is a branch or a jump, and stands at `index`.
    pub fn target(&self, index: u32) -> u32 {
        index.wrapping_add_signed(self.operand as i32 / size_of::<Instruction>() as i32)
    }
}

/// An operation. `I`, `L`, `F` and `D` name the type, as in bytecode; `Imm` takes the operand in place of `c`.
/// References are 32 bits wide, so they are compared and loaded as `int`s are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
#[allow(missing_docs, reason = "most are named after the bytecode that they stand for")]
#[rustfmt::skip]
pub enum Op {
    Move,
    /// `a = b`, then `c =` the register in the operand's first 16 bits.
    Move2,
    /// As `Move2`, then from the operand's third register to its second.
    Move3,
    Const,
    /// `a = b`, then `c =` the operand.
    MoveConst,

    IAdd, ISub, IMul, IDiv, IRem, IAnd, IOr, IXor, IShl, IShr, IUshr, INeg,
    IAddImm, IMulImm, IDivImm, IRemImm, IAndImm, IOrImm, IXorImm, IShlImm, IShrImm, IUshrImm,
    LAdd, LSub, LMul, LDiv, LRem, LAnd, LOr, LXor, LShl, LShr, LUshr, LNeg,
    LAddImm, LMulImm, LDivImm, LRemImm, LAndImm, LOrImm, LXorImm, LShlImm, LShrImm, LUshrImm,
    FAdd, FSub, FMul, FDiv, FRem, FNeg,
    DAdd, DSub, DMul, DDiv, DRem, DNeg, DAddImm, DMulImm, DDivImm,
    I2L, I2F, I2D, L2I, L2F, L2D, F2I, F2L, F2D, D2I, D2L, D2F, I2B, I2C, I2S,
    LCmp, FCmpL, FCmpG, DCmpL, DCmpG,

    // These compare `a` with `b`, or with the constant.
    IfEq, IfNe, IfLt, IfGe, IfEqImm, IfNeImm, IfLtImm, IfGeImm,
    IfLEq, IfLNe, IfLLt, IfLGe, IfLEqImm, IfLNeImm, IfLLtImm, IfLGeImm,
    IfDEq, IfDNe, IfDLt, IfDLe, IfDNotLt, IfDNotLe,
    /// Branches if `a` is not less than the length of the array `b`.
    IfGeLength,
    Goto,
    /// Stops if another thread asks for that.
    Poll,
    /// `Poll`, then `Goto`.
    Loop,
    /// `Loop` that adds `c`, a signed amount, to `a`.
    IncLoop,
    /// `IncLoop` to an `IfGe` of `a` and `b`, which it skips if that would not branch.
    IncLoopLt,
    /// The same for `IfGeImm`.
    IncLoopLtImm,
    /// The same for `IfGeLength`.
    IncLoopLtLength,
    /// On `a`. The operand's halves are the index of the default case, and the number of cases that follow it.
    TableSwitch,
    /// As `TableSwitch`, with sorted keys that need not be consecutive.
    LookupSwitch,

    // `a` is the element, `b` the array and `c` the index. A word is 32 bits.
    LoadByte, LoadChar, LoadShort, LoadWord, LoadLong,
    StoreByte, StoreShort, StoreWord, StoreLong, StoreRef,
    ArrayLength,

    // These take `a`. A result goes to the register `a` of the caller's instruction.
    Return, ReturnBoolean, ReturnConst, ReturnVoid, Throw, MonitorEnter, MonitorExit,
    /// Throws unless `a`, the frame's count of the monitors that it has entered, allows leaving that of `b`.
    CheckEntered,
    /// Throws unless that count is 0, as it must be at a return.
    CheckExited,
    /// All that `Object`'s constructor does: makes `a` finalizable, if its class has a finalizer (JLS 12.6.1).
    RegisterFinalizer,
    /// Runs the method's native code.
    Native,
    /// Returns what the VM's own code for the method gives, or goes on if that declines.
    Intrinsic,
    /// Loads the `Class` object of the method's class.
    Holder,
    /// Goes back to the Rust code that called Java.
    Leave,
    /// Does what its bytecode says, and becomes one of the forms below as soon as nothing more need be checked.
    Link,
    /// `Link` for `checkcast` and `instanceof`, which resolve nothing while their object `b` is null.
    LinkCast, LinkInstanceOf,
    /// `Link`, while the class that it needs is being initialized. For a compiler, it has the operand of the form that it
    /// will take, and in its profile, that class's id and that form.
    LinkEarly,

    // `a` is the value and `b` the object. The operand is the offset; above it, `PutOther` has the type.
    GetByte, GetChar, GetShort, GetWord, GetLong, PutByte, PutShort, PutWord, PutLong, PutRef, PutOther,
    // `b` and `c` are the halves of the offset, and the operand is the root that holds the `Class` object.
    GetStaticByte, GetStaticWord, GetStaticLong, GetStaticOther, PutStaticWord, PutStaticLong, PutStaticOther,
    /// Loads the constant object in a root.
    LoadRoot,
    /// The operand has the class's id and the instance's size.
    New,
    /// The length is `b`. The operand has the class's id and the logarithm of an element's size.
    NewArray,
    /// The lengths are the `c` registers from `b` on. The operand is the class.
    NewMultiArray,
    CheckCast, InstanceOf,

    // The callee's registers start at `b`, with the arguments. The first of them is first copied there from `c`.
    InvokeStatic,
    /// A call that needs no selection, but a receiver that is not null.
    InvokeDirect,
    InvokeVirtual,
    InvokeInterface,
    /// A direct call that tries the VM's own code for the method, without a frame.
    InvokeIntrinsic,
    /// A linked `invokedynamic`, or call of a method or variable handle, which passes one more argument.
    InvokeSite,
    /// `MethodHandle.invokeBasic`.
    InvokeBasic,
    // `MethodHandle.linkToStatic` and its kin: the last argument names the method.
    LinkToStatic, LinkToSpecial, LinkToSelected,
    /// `MethodHandle.linkToNative`. The operand has the ids of the calling class and of the call's constant.
    LinkToNative,
}

impl Op {
    /// Whether it is a jump back, or stands before a branch back.
    pub fn closes_loop(self) -> bool {
        use Op::*;
        matches!(self, Poll | Loop | IncLoop | IncLoopLt | IncLoopLtImm | IncLoopLtLength)
    }
}
