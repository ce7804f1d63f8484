//! The interpreter's loop.

use std::cmp::Ordering::{Greater, Less};
use std::hint::{assert_unchecked, cold_path};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use tenon_heap::{ARRAY_BASE, Plain, Ref, Slot, array_size};
use tenon_translate::{Case, Op};

use super::field::Access;
use super::{Code, Instruction, Ip, Registers, Site, Word};
use crate::compiled::Outcome;
use crate::compiled::runtime::{lock, unlock};
use crate::invoke::Offsets;
use crate::{MethodRef, RuntimeClass, RuntimeMethod, Thread};

const STEP: isize = size_of::<Instruction>() as isize;

/// Why the loop stopped. The instruction that it stopped at has had no effect.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    /// The instruction is not quickened, or its quickened form lacks something: memory, or a table's entry.
    Link,
    /// The method has no code yet, the stack is full, or another thread asks this one to stop.
    Call(MethodRef),
    /// The method has been called often enough for another look at whether to compile it.
    Hot(MethodRef),
    /// The same for this jump back, which has been made.
    HotLoop(Ip),
    /// Compiled code has thrown, and the top frame has the exception.
    Threw,
    /// Compiled code has left another frame on top.
    Replaced,
    Poll,
    Native,
    Foreign,
    Holder,
    MonitorEnter,
    NotOwner,
    Finalizable,
    Throw,
    NullPointer,
    DivisionByZero,
    OutOfBounds,
    BadStore,
    BadCast,
    Leave,
}

/// The result of `fcmp` or `dcmp`, which is `unordered` for NaN.
#[inline(always)]
fn compare<T: PartialOrd>(x: T, y: T, unordered: std::cmp::Ordering) -> i32 {
    x.partial_cmp(&y).unwrap_or(unordered) as i32
}

/// The cases of the switch at `ip` that follow its default.
#[inline(always)]
fn cases(code: &Code, ip: Ip) -> &[Case] {
    // SAFETY: the translator put these cases there. Their keys never change.
    unsafe { std::slice::from_raw_parts(code.switches.cast::<Case>().add(ip.low() as usize + 1), ip.high() as usize) }
}

#[inline(never)]
fn look_up(code: &Code, ip: Ip, key: i32) -> usize {
    cases(code, ip).binary_search_by_key(&key, |case| case.key).map_or(0, |index| index + 1)
}

/// Runs the thread's top frame, and those that it calls and returns to, until an instruction needs more than the loop.
///
/// # Safety
/// The top frame is at an instruction of verified code, and its registers hold what that instruction's map says.
#[inline(never)]
#[rustfmt::skip]
pub(super) unsafe fn execute(t: &mut Thread) -> Exit {
    // SAFETY: verification guarantees the type of each register; quickening, the meaning of each operand. Every object
    // is tested for null and every index against the length, and no reference moves except in a call of compiled code.
    unsafe {
    let mut frame = t.stack.top;
    let mut ip = Ip((*frame).ip);
    let mut r = Registers((*frame).registers);
    let exit = 'run: loop {
        macro_rules! exit { ($exit:expr) => {{ cold_path(); break 'run $exit }} }
        macro_rules! jump { ($distance:expr) => {{ ip = Ip(ip.0.byte_offset($distance)); continue 'run }} }
        macro_rules! poll { () => { if t.limit.load(Relaxed) == 0 { exit!(Exit::Poll) } } }
        macro_rules! object { ($index:expr) => {{
            let object: Ref = r.get($index);
            if object.is_null() { exit!(Exit::NullPointer) }
            object
        }} }
        macro_rules! unary { ($type:ty, |$x:ident| $result:expr) => {{
            let $x: $type = r.get(ip.b());
            r.set(ip.a(), $result)
        }} }
        macro_rules! binary { ($type:ty, |$x:ident, $y:ident| $result:expr) => {{
            let $y: $type = r.get(ip.c());
            unary!($type, |$x| $result)
        }} }
        macro_rules! immediate { ($type:ty, |$x:ident, $y:ident| $result:expr) => {{
            let $y = <$type as Word>::from_bits(ip.operand());
            unary!($type, |$x| $result)
        }} }
        macro_rules! divide { ($type:ty, $operation:ident) => {
            binary!($type, |x, y| if y == 0 { exit!(Exit::DivisionByZero) } else { x.$operation(y) })
        } }
        macro_rules! branch_if { ($condition:expr) => {{
            if $condition { ip.tally(0); keep_branch(); jump!(ip.distance()) }
            ip.tally(1);
        }} }
        macro_rules! branch { ($type:ty, |$x:ident, $y:ident| $condition:expr) => {{
            let ($x, $y): ($type, $type) = (r.get(ip.a()), r.get(ip.b()));
            branch_if!($condition)
        }} }
        // Case 0 is the default.
        macro_rules! take_case { ($number:expr) => {{
            let case = (*(*frame).code).switches.cast::<Case>().add(ip.low() as usize + $number);
            let count = AtomicU32::from_ptr(&raw mut (*case).count);
            count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
            jump!((*case).jump as isize * STEP)
        }} }
        macro_rules! close_loop { ($distance:expr) => {
            if ip.tally(0) > ip.profile()[1] {
                let edge = ip;
                ip = Ip(ip.0.byte_offset($distance));
                exit!(Exit::HotLoop(edge))
            }
        } }
        macro_rules! class { ($object:expr) => {{
            let object: Ref = $object;
            ip.note_class(object.class());
            RuntimeClass::of_object(object)
        }} }
        macro_rules! is_null { ($object:expr) => { $object.is_null() && { ip.note_class(Instruction::NULL_CLASS); true } } }
        macro_rules! branch_on_constant { ($type:ty, $comparison:tt) => {
            branch_if!(r.get::<$type>(ip.a()) $comparison (ip.high() as i32).into())
        } }
        macro_rules! count { (|$counter:ident| $skips_test:expr) => {{
            poll!();
            let $counter = r.get::<i32>(ip.a()).wrapping_add(ip.amount());
            r.set(ip.a(), $counter);
            close_loop!(ip.distance());
            if $skips_test { keep_branch(); jump!(ip.distance() + STEP) }
            jump!(ip.distance())
        }} }
        macro_rules! element { ($type:ty) => {{
            let (array, index) = (object!(ip.b()), r.get::<u32>(ip.c()));
            if index >= array.length() { exit!(Exit::OutOfBounds) }
            (array, ARRAY_BASE + size_of::<$type>() * index as usize)
        }} }
        macro_rules! load { ($type:ty) => {{
            let (array, offset) = element!($type);
            r.set(ip.a(), array.get::<$type>(offset))
        }} }
        macro_rules! store { ($type:ty) => {{
            let (array, offset) = element!($type);
            array.set::<$type>(offset, r.get(ip.a()))
        }} }
        // Every field is read as a volatile one must be, which costs nothing on x86-64.
        macro_rules! get { ($type:ty, $object:expr, $offset:expr) => {
            r.set(ip.a(), <$type>::load($object.pointer($offset as usize), SeqCst))
        } }
        macro_rules! put { ($type:ty, $object:expr, $offset:expr) => { $object.set::<$type>($offset as usize, r.get(ip.a())) } }
        macro_rules! root { () => { ip.target::<Slot>().get() } }
        macro_rules! tagged_root { () => { (*std::ptr::with_exposed_provenance::<Slot>((ip.operand() >> 8) as usize)).get() } }
        macro_rules! leave {
            () => {{ frame = frame.sub(1); (ip, r) = (Ip((*frame).ip), Registers((*frame).registers)) }};
            ($result:expr) => {{ let result = $result; leave!(); r.set(ip.a(), result) }};
        }
        macro_rules! arguments { () => {{
            r.set::<u64>(ip.b(), r.get(ip.c()));
            r.from(ip.b())
        }} }
        macro_rules! receiver { () => {{ arguments!(); object!(ip.c()) }} }
        macro_rules! call { ($method:expr) => {{
            let method: MethodRef = $method;
            let callee = r.from(ip.b());
            let Some(code) = method.entry.code() else { exit!(Exit::Call(method)) };
            if callee.0.addr() + code.frame_bytes > t.limit.load(Relaxed) { exit!(Exit::Call(method)) }
            (*frame).ip = ip.0;
            if code.hotness.count_call() {
                if !method.entry.is_compiled() { exit!(Exit::Hot(method)) }
                if t.has_room_for_compiled() {
                    t.stack.top = frame;
                    match t.call_compiled(method, callee) {
                        (Outcome::Returned, result) => { r.set(ip.a(), result); jump!(STEP) }
                        (Outcome::Threw, _) => return Exit::Threw,
                        (Outcome::Left, _) => return Exit::Replaced,
                    }
                }
            }
            frame = frame.add(1);
            ((*frame).registers, (*frame).code) = (callee.0, code);
            (ip, r) = (Ip(code.start()), callee);
            continue 'run
        }} }
        macro_rules! found { ($found:expr) => { match $found { Some(found) => found, None => exit!(Exit::Link) } } }
        macro_rules! linked_member { () => { Offsets::unpack(ip.low()).method(object!(ip.b() + ip.high() as usize)) } }

        match ip.op() {
            Op::Move => r.set::<u64>(ip.a(), r.get(ip.b())),
            Op::Move2 => { r.set::<u64>(ip.a(), r.get(ip.b())); r.set::<u64>(ip.c(), r.get(ip.d())) }
            Op::Move3 => {
                r.set::<u64>(ip.a(), r.get(ip.b()));
                r.set::<u64>(ip.c(), r.get(ip.d()));
                r.set::<u64>(ip.e(), r.get(ip.f()))
            }
            Op::Const => r.set(ip.a(), ip.operand()),
            Op::MoveConst => { r.set::<u64>(ip.a(), r.get(ip.b())); r.set(ip.c(), ip.operand()) }

            Op::IAdd => binary!(i32, |x, y| x.wrapping_add(y)),
            Op::ISub => binary!(i32, |x, y| x.wrapping_sub(y)),
            Op::IMul => binary!(i32, |x, y| x.wrapping_mul(y)),
            Op::IDiv => divide!(i32, wrapping_div),
            Op::IRem => divide!(i32, wrapping_rem),
            Op::IAnd => binary!(i32, |x, y| x & y),
            Op::IOr => binary!(i32, |x, y| x | y),
            Op::IXor => binary!(i32, |x, y| x ^ y),
            Op::IShl => binary!(u32, |x, y| x.wrapping_shl(y)),
            Op::IShr => binary!(i32, |x, y| x.wrapping_shr(y as u32)),
            Op::IUshr => binary!(u32, |x, y| x.wrapping_shr(y)),
            Op::INeg => unary!(i32, |x| x.wrapping_neg()),
            Op::IAddImm => immediate!(i32, |x, y| x.wrapping_add(y)),
            Op::IMulImm => immediate!(i32, |x, y| x.wrapping_mul(y)),
            Op::IDivImm => immediate!(i32, |x, y| { assert_unchecked(y > 0); x / y }),
            Op::IRemImm => immediate!(i32, |x, y| { assert_unchecked(y > 0); x % y }),
            Op::IAndImm => immediate!(i32, |x, y| x & y),
            Op::IOrImm => immediate!(i32, |x, y| x | y),
            Op::IXorImm => immediate!(i32, |x, y| x ^ y),
            Op::IShlImm => immediate!(u32, |x, y| x.wrapping_shl(y)),
            Op::IShrImm => immediate!(i32, |x, y| x.wrapping_shr(y as u32)),
            Op::IUshrImm => immediate!(u32, |x, y| x.wrapping_shr(y)),
            Op::LAdd => binary!(i64, |x, y| x.wrapping_add(y)),
            Op::LSub => binary!(i64, |x, y| x.wrapping_sub(y)),
            Op::LMul => binary!(i64, |x, y| x.wrapping_mul(y)),
            Op::LDiv => divide!(i64, wrapping_div),
            Op::LRem => divide!(i64, wrapping_rem),
            Op::LAnd => binary!(i64, |x, y| x & y),
            Op::LOr => binary!(i64, |x, y| x | y),
            Op::LXor => binary!(i64, |x, y| x ^ y),
            Op::LShl => binary!(u64, |x, y| x.wrapping_shl(y as u32)),
            Op::LShr => binary!(i64, |x, y| x.wrapping_shr(y as u32)),
            Op::LUshr => binary!(u64, |x, y| x.wrapping_shr(y as u32)),
            Op::LNeg => unary!(i64, |x| x.wrapping_neg()),
            Op::LAddImm => immediate!(i64, |x, y| x.wrapping_add(y)),
            Op::LMulImm => immediate!(i64, |x, y| x.wrapping_mul(y)),
            Op::LDivImm => immediate!(i64, |x, y| { assert_unchecked(y > 0); x / y }),
            Op::LRemImm => immediate!(i64, |x, y| { assert_unchecked(y > 0); x % y }),
            Op::LAndImm => immediate!(i64, |x, y| x & y),
            Op::LOrImm => immediate!(i64, |x, y| x | y),
            Op::LXorImm => immediate!(i64, |x, y| x ^ y),
            Op::LShlImm => immediate!(u64, |x, y| x.wrapping_shl(y as u32)),
            Op::LShrImm => immediate!(i64, |x, y| x.wrapping_shr(y as u32)),
            Op::LUshrImm => immediate!(u64, |x, y| x.wrapping_shr(y as u32)),
            Op::FAdd => binary!(f32, |x, y| x + y),
            Op::FSub => binary!(f32, |x, y| x - y),
            Op::FMul => binary!(f32, |x, y| x * y),
            Op::FDiv => binary!(f32, |x, y| x / y),
            Op::FRem => binary!(f32, |x, y| x % y),
            Op::FNeg => unary!(f32, |x| -x),
            Op::DAdd => binary!(f64, |x, y| x + y),
            Op::DSub => binary!(f64, |x, y| x - y),
            Op::DMul => binary!(f64, |x, y| x * y),
            Op::DDiv => binary!(f64, |x, y| x / y),
            Op::DRem => binary!(f64, |x, y| x % y),
            Op::DNeg => unary!(f64, |x| -x),
            Op::DAddImm => immediate!(f64, |x, y| x + y),
            Op::DMulImm => immediate!(f64, |x, y| x * y),
            Op::DDivImm => immediate!(f64, |x, y| x / y),
            Op::I2L => unary!(i32, |x| i64::from(x)),
            Op::I2F => unary!(i32, |x| x as f32),
            Op::I2D => unary!(i32, |x| f64::from(x)),
            Op::L2I => unary!(i64, |x| x as i32),
            Op::L2F => unary!(i64, |x| x as f32),
            Op::L2D => unary!(i64, |x| x as f64),
            Op::F2I => unary!(f32, |x| x as i32),
            Op::F2L => unary!(f32, |x| x as i64),
            Op::F2D => unary!(f32, |x| f64::from(x)),
            Op::D2I => unary!(f64, |x| x as i32),
            Op::D2L => unary!(f64, |x| x as i64),
            Op::D2F => unary!(f64, |x| x as f32),
            Op::I2B => unary!(i8, |x| x),
            Op::I2C => unary!(u16, |x| x),
            Op::I2S => unary!(i16, |x| x),
            Op::LCmp => binary!(i64, |x, y| x.cmp(&y) as i32),
            Op::FCmpL => binary!(f32, |x, y| compare(x, y, Less)),
            Op::FCmpG => binary!(f32, |x, y| compare(x, y, Greater)),
            Op::DCmpL => binary!(f64, |x, y| compare(x, y, Less)),
            Op::DCmpG => binary!(f64, |x, y| compare(x, y, Greater)),

            Op::IfEq => branch!(i32, |x, y| x == y),
            Op::IfNe => branch!(i32, |x, y| x != y),
            Op::IfLt => branch!(i32, |x, y| x < y),
            Op::IfGe => branch!(i32, |x, y| x >= y),
            Op::IfEqImm => branch_on_constant!(i32, ==),
            Op::IfNeImm => branch_on_constant!(i32, !=),
            Op::IfLtImm => branch_on_constant!(i32, <),
            Op::IfGeImm => branch_on_constant!(i32, >=),
            Op::IfLEq => branch!(i64, |x, y| x == y),
            Op::IfLNe => branch!(i64, |x, y| x != y),
            Op::IfLLt => branch!(i64, |x, y| x < y),
            Op::IfLGe => branch!(i64, |x, y| x >= y),
            Op::IfLEqImm => branch_on_constant!(i64, ==),
            Op::IfLNeImm => branch_on_constant!(i64, !=),
            Op::IfLLtImm => branch_on_constant!(i64, <),
            Op::IfLGeImm => branch_on_constant!(i64, >=),
            Op::IfDEq => branch!(f64, |x, y| x == y),
            Op::IfDNe => branch!(f64, |x, y| x != y),
            Op::IfDLt => branch!(f64, |x, y| x < y),
            Op::IfDLe => branch!(f64, |x, y| x <= y),
            Op::IfDNotLt => branch!(f64, |x, y| !x.lt(&y)),
            Op::IfDNotLe => branch!(f64, |x, y| !x.le(&y)),
            Op::IfGeLength => branch_if!(r.get::<i32>(ip.a()) >= object!(ip.b()).length() as i32),
            Op::Goto => jump!(ip.distance()),
            Op::Poll => { poll!(); close_loop!(STEP) }
            Op::Loop => { poll!(); close_loop!(ip.distance()); jump!(ip.distance()) }
            Op::IncLoop => count!(|counter| false),
            Op::IncLoopLt => count!(|counter| counter < r.get(ip.b())),
            Op::IncLoopLtImm => count!(|counter| counter < ip.high() as i32),
            Op::IncLoopLtLength => count!(|counter| r.get::<u32>(ip.b()) != 0 && counter < r.get::<Ref>(ip.b()).length() as i32),
            Op::TableSwitch => {
                let cases = cases(&*(*frame).code, ip);
                let index = r.get::<i32>(ip.a()).wrapping_sub(cases.get_unchecked(0).key) as u32;
                take_case!(if (index as usize) < cases.len() { index as usize + 1 } else { 0 })
            }
            Op::LookupSwitch => take_case!(look_up(&*(*frame).code, ip, r.get(ip.a()))),

            Op::LoadByte => load!(i8),
            Op::LoadChar => load!(u16),
            Op::LoadShort => load!(i16),
            Op::LoadWord => load!(u32),
            Op::LoadLong => load!(u64),
            Op::StoreByte => {
                let (array, offset) = element!(i8);
                array.set(offset, r.get::<i8>(ip.a()) & RuntimeClass::of_object(array).byte_mask)
            }
            Op::StoreShort => store!(u16),
            Op::StoreWord => store!(u32),
            Op::StoreLong => store!(u64),
            Op::StoreRef => {
                let ((array, offset), value) = (element!(Ref), r.get::<Ref>(ip.a()));
                ip.note_class(array.class());
                if !RuntimeClass::can_store(array, value) { exit!(Exit::BadStore) }
                array.set_ref(offset, value)
            }
            Op::ArrayLength => r.set(ip.a(), object!(ip.b()).length()),

            Op::Return => leave!(r.get::<u64>(ip.a())),
            Op::ReturnBoolean => leave!(r.get::<bool>(ip.a())),
            Op::ReturnConst => leave!(ip.operand()),
            Op::ReturnVoid => leave!(),
            Op::Throw => { object!(ip.a()); exit!(Exit::Throw) }
            Op::MonitorEnter => if lock(t, object!(ip.a())) == 0 { exit!(Exit::MonitorEnter) },
            Op::MonitorExit => if unlock(t, object!(ip.a())) == 0 { exit!(Exit::NotOwner) },
            Op::CheckEntered => { object!(ip.b()); if r.get::<u32>(ip.a()) == 0 { exit!(Exit::NotOwner) } }
                Op::CheckExited => if r.get::<u32>(ip.a()) != 0 { exit!(Exit::NotOwner) },
                Op::RegisterFinalizer => if RuntimeClass::of_object(r.get(ip.a())).has_finalizer { exit!(Exit::Finalizable) },
                Op::Native => exit!(Exit::Native),
            Op::Intrinsic => if let Some(result) = (*(*frame).code).try_intrinsic(t, r) { leave!(result) },
            Op::Holder => exit!(Exit::Holder),
            Op::Leave => exit!(Exit::Leave),
            Op::Link | Op::LinkEarly => exit!(Exit::Link),
            Op::LinkCast => if !is_null!(r.get::<Ref>(ip.b())) { exit!(Exit::Link) },
            Op::LinkInstanceOf => unary!(Ref, |x| if is_null!(x) { false } else { exit!(Exit::Link) }),

            Op::GetByte => get!(i8, object!(ip.b()), ip.low()),
            Op::GetChar => get!(u16, object!(ip.b()), ip.low()),
            Op::GetShort => get!(i16, object!(ip.b()), ip.low()),
            Op::GetWord => get!(u32, object!(ip.b()), ip.low()),
            Op::GetLong => get!(u64, object!(ip.b()), ip.low()),
            Op::PutByte => object!(ip.b()).set(ip.low() as usize, r.get::<i8>(ip.a()) & ip.high() as i8),
            Op::PutShort => put!(u16, object!(ip.b()), ip.low()),
            Op::PutWord => put!(u32, object!(ip.b()), ip.low()),
            Op::PutLong => put!(u64, object!(ip.b()), ip.low()),
            Op::PutRef => object!(ip.b()).set_ref(ip.low() as usize, r.get(ip.a())),
            Op::PutOther => Access(ip.high() as u8).store(object!(ip.b()), ip.low() as usize, r.get(ip.a())),
            Op::GetStaticByte => get!(i8, root!(), ip.bc()),
            Op::GetStaticWord => get!(u32, root!(), ip.bc()),
            Op::GetStaticLong => get!(u64, root!(), ip.bc()),
            Op::GetStaticOther => r.set(ip.a(), Access(ip.low() as u8).load(tagged_root!(), ip.bc())),
            Op::PutStaticWord => put!(u32, root!(), ip.bc()),
            Op::PutStaticLong => put!(u64, root!(), ip.bc()),
            Op::PutStaticOther => Access(ip.low() as u8).store(tagged_root!(), ip.bc(), r.get(ip.a())),
            Op::LoadRoot => r.set(ip.a(), root!()),
            Op::New => {
                let object = found!(t.buffer.allocate(ip.high() as usize));
                object.set_class(ip.low());
                r.set(ip.a(), object)
            }
            Op::NewArray => {
                // A negative length is taken for one that no buffer has room for.
                let length = r.get(ip.b());
                let array = found!(t.buffer.allocate(array_size(length, ip.high())));
                array.set_class(ip.low());
                array.set_length(length);
                r.set(ip.a(), array)
            }
            Op::NewMultiArray => r.set(ip.a(), found!(t.try_new_multi_array(ip.target(), r.from(ip.b()), ip.c()))),
                Op::CheckCast => {
                let object: Ref = r.get(ip.b());
                if !is_null!(object) && !class!(object).is_subtype(ip.target()) { exit!(Exit::BadCast) }
            }
            Op::InstanceOf => unary!(Ref, |x| !is_null!(x) && class!(x).is_subtype(ip.target())),

            Op::InvokeStatic => { arguments!(); call!(ip.target()) }
            Op::InvokeDirect => { receiver!(); call!(ip.target()) }
            Op::InvokeVirtual => call!(found!(class!(receiver!()).tables.by_slot(ip.low()))),
            Op::InvokeInterface => call!(found!(class!(receiver!()).tables.by_selector(ip.low()))),
            Op::InvokeIntrinsic => {
                let (code, arguments) = (ip.target::<Code>(), arguments!());
                if code.has_receiver { object!(ip.c()); }
                match code.try_intrinsic(t, arguments) {
                    Some(result) => r.set(ip.a(), result),
                    None => call!(code.method),
                }
            }
            Op::InvokeSite => {
                let site = ip.target::<Site>();
                if site.has_receiver { object!(ip.c()); }
                arguments!().set(site.argument_slots, site.appendix.get());
                call!(site.invoker)
            }
            Op::InvokeBasic => call!(Offsets::unpack(ip.low()).entry_point(receiver!())),
            Op::LinkToStatic => { arguments!(); call!(linked_member!()) }
            Op::LinkToSpecial => { receiver!(); call!(linked_member!()) }
            Op::LinkToNative => { arguments!(); exit!(Exit::Foreign) }
                Op::LinkToSelected => {
                let (class, method): (_, &RuntimeMethod) = (RuntimeClass::of_object(receiver!()), linked_member!());
                call!(found!(class.tables.find(*found!(method.dispatch.get()), method)))
            }
        }
        ip = Ip(ip.0.add(1));
    };
    (*frame).ip = ip.0;
    t.stack.top = frame;
    exit
    }
}

/// Keeps the compiler from making a Java branch a conditional move, which the processor could not predict.
#[inline(always)]
fn keep_branch() {
    // SAFETY: it does nothing.
    unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) }
}
