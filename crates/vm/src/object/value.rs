//! A Java value of any computational type.

use tenon_classfile::descriptor::Kind;

use crate::Handle;

/// An argument, a result or the contents of a field. Asking for the wrong kind panics.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// The result of a `void` method.
    Void,
    /// An `int`, `boolean`, `byte`, `char` or `short`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A reference.
    Object(Option<Handle>),
}

macro_rules! accessors {
    ($($name:ident: $variant:ident($type:ty);)*) => {$(
        #[doc = concat!("The contents of [`Value::", stringify!($variant), "`].")]
        #[inline(always)]
        #[track_caller]
        pub fn $name(self) -> $type {
            match self {
                Value::$variant(value) => value,
                _ => panic!(concat!("the value is no ", stringify!($name))),
            }
        }
    )*};
}

impl Value {
    /// `null`.
    pub const NULL: Value = Value::Object(None);

    accessors! {
        int: Int(i32); long: Long(i64); float: Float(f32); double: Double(f64); object: Object(Option<Handle>);
    }

    /// The primitive value that a frame's slot holds.
    #[inline(always)]
    pub fn primitive(kind: Kind, bits: u64) -> Value {
        match kind {
            Kind::Long => Value::Long(bits as i64),
            Kind::Float => Value::Float(f32::from_bits(bits as u32)),
            Kind::Double => Value::Double(f64::from_bits(bits)),
            Kind::Int | Kind::Reference => Value::Int(bits as i32),
        }
    }

    /// What a frame's slot holds for this value. For an object, that is good only until the next collection.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Object(object) => Handle::raw_or_null(object).0.into(),
        }
    }

    /// The slots that it takes as an argument.
    pub(crate) fn slots(self) -> usize {
        if matches!(self, Value::Long(_) | Value::Double(_)) { 2 } else { 1 }
    }
}

macro_rules! from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from(value: $type) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}
from!(bool => Int, i8 => Int, u16 => Int, i16 => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
from!(Handle => Object, Option<Handle> => Object);

impl From<()> for Value {
    fn from((): ()) -> Value {
        Value::Void
    }
}
