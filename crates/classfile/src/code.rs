//! The `Code` attribute (JVMS 4.7.3).

use crate::reader::columns;
use crate::{Attributes, FormatError, Instructions, LocalVariable, MethodInfo, Pc, Pool, PoolIndex, Reader};

/// A method's body.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    /// The deepest that the operand stack gets, in slots.
    pub max_stack: u16,
    /// The number of local variable slots.
    pub max_locals: u16,
    /// The bytecode.
    pub bytes: &'a [u8],
    /// The contents of `StackMapTable`, from version 50 on.
    pub stack_map: Option<&'a [u8]>,
    handlers: &'a [[u8; 8]],
    attributes: usize,
    variables: u32,
    has_more_variables: bool,
    pool: Pool<'a>,
}

/// A row of the exception table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The first position covered.
    pub start: Pc,
    /// The first position no longer covered.
    pub end: Pc,
    /// Where the handler starts.
    pub target: Pc,
    /// The class caught; `None` catches everything, as for `finally`.
    pub catch_type: Option<PoolIndex>,
}

impl Handler {
    #[inline]
    pub(crate) fn from_row(row: &[u8; 8]) -> Self {
        let [start, end, target, catch_type] = columns(row);
        Self { start, end, target, catch_type: PoolIndex(catch_type).optional() }
    }

    /// Whether it covers the instruction at `pc`.
    #[inline]
    pub fn covers(&self, pc: Pc) -> bool {
        self.start <= pc && pc < self.end
    }
}

impl<'a> Code<'a> {
    #[inline(always)]
    pub(crate) fn read(pool: Pool<'a>, method: &MethodInfo) -> Result<Self, FormatError> {
        let sized = |reader: &mut Reader<'a>| reader.u4().and_then(|length| reader.take(length as usize));
        let mut reader = Reader::at(pool.bytes, method.code as usize);
        let (max_stack, max_locals) = (reader.u2()?, reader.u2()?);
        let bytes = sized(&mut reader)?;
        let handlers = reader.table()?;
        let stack_map = match method.stack_map {
            0 => None,
            offset => Some(sized(&mut Reader::at(pool.bytes, offset as usize))?),
        };
        let MethodInfo { variables, has_more_variables, .. } = *method;
        let attributes = reader.offset();
        Ok(Self { max_stack, max_locals, bytes, stack_map, handlers, attributes, variables, has_more_variables, pool })
    }

    /// The instructions, in order.
    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytes, 0)
    }

    /// The exception table, in order.
    #[inline]
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> + DoubleEndedIterator + Clone + use<'a> {
        self.handlers.iter().map(Handler::from_row)
    }

    /// The attributes of the code.
    pub fn attributes(&self) -> Attributes<'a> {
        Attributes::at(self.pool, self.attributes)
    }

    fn rows<const SIZE: usize>(&self, name: &'static [u8]) -> impl Iterator<Item = &'a [u8; SIZE]> + use<'a, SIZE> {
        self.attributes().filter(move |attribute| attribute.name == name).flat_map(|attribute| attribute.rows())
    }

    /// Each row of the `LineNumberTable`s: a position and its line.
    pub fn line_numbers(&self) -> impl Iterator<Item = (Pc, u16)> + use<'a> {
        self.rows::<4>(b"LineNumberTable").map(|row| columns::<4, 2>(row).into())
    }

    /// The source line of the instruction at `pc`, if the file says.
    pub fn line_at(&self, pc: Pc) -> Option<u16> {
        let exact = self.line_numbers().find(|&(start, _)| start == pc);
        let nearest = || self.line_numbers().filter(|&(start, _)| start < pc).max_by_key(|&(start, _)| start);
        exact.or_else(nearest).map(|(_, line)| line)
    }

    /// Each row of the `LocalVariableTable`s.
    #[inline]
    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable> + use<'a> {
        let first = match self.variables {
            0 => &[],
            offset => Reader::at(self.pool.bytes, offset as usize).table().unwrap_or_default(),
        };
        let more = self.has_more_variables.then(|| self.rows(b"LocalVariableTable").skip(first.len()));
        first.iter().chain(more.into_iter().flatten()).map(LocalVariable::from_row)
    }
}
