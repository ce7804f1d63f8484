//! Whether one type can stand for another (JVMS 4.10.1.2), loading no more than HotSpot does to find out.

use crate::environment::Environment;
use crate::fault::Checked;
use crate::types::Type;

impl Environment<'_> {
    #[inline(always)]
    pub(super) fn is_assignable(&mut self, from: Type, to: Type) -> Checked<bool> {
        if from == to || to == Type::TOP { Ok(true) } else { self.is_widening(from, to) }
    }

    #[inline(never)]
    fn is_widening(&mut self, from: Type, to: Type) -> Checked<bool> {
        if !from.is_reference() || !to.is_reference() || to == Type::NULL {
            return Ok(false);
        }
        if from == Type::NULL || to == Type::OBJECT {
            return Ok(true);
        }
        if to.is_array() {
            self.spend(8)?;
            return Ok(from.is_array() && self.is_widening(from.component(), to.component())?);
        }
        let target = self.load(to)?;
        if from.is_array() {
            return Ok(to.is_array_interface());
        }
        // Any class passes for any interface; `invokeinterface` checks at run time.
        Ok(target.is_interface || self.load(from).map(|source| self.is_subclass(source, target))?)
    }

    /// Whether a protected member may be used on a receiver of this type (JVMS 4.10.1.8).
    pub(super) fn is_own_receiver(&mut self, receiver: Type) -> Checked<bool> {
        Ok(receiver != Type::OBJECT && self.is_assignable(receiver, self.this)?)
    }
}
