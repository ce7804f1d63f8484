//! Changes to the current frame: the operand stack and the local variables.

use super::Checker;
use super::faults::Origin;
use crate::fault::Checked;
use crate::types::Type;

impl Checker<'_, '_> {
    #[inline(always)]
    pub(super) fn push_slot(&mut self, value: Type) -> Checked {
        let Some(slot) = self.stack.get_mut(self.depth) else { return Err(self.overflow()) };
        *slot = value;
        self.depth += 1;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: Type) -> Checked {
        self.push_slot(value)?;
        if value.is_wide() { self.push_slot(value.second_half()) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn pop_any(&mut self) -> Checked<Type> {
        let depth = self.depth.wrapping_sub(1);
        let Some(&top) = self.stack.get(depth) else { return Err(self.underflow()) };
        self.depth = depth;
        Ok(top)
    }

    /// Pops one slot that must pass a test, which `wanted` puts in words.
    #[inline(always)]
    pub(super) fn pop_if(&mut self, test: impl Fn(Type) -> bool, wanted: &'static str) -> Checked<Type> {
        let top = self.pop_any()?;
        if test(top) { Ok(top) } else { Err(self.bad_operand(Origin::Described(wanted))) }
    }

    #[inline(always)]
    pub(super) fn pop_reference(&mut self) -> Checked<Type> {
        self.pop_if(Type::is_reference_or_uninitialized, "reference type")
    }

    #[inline(always)]
    pub(super) fn pop_slot(&mut self, expected: Type) -> Checked<Type> {
        let top = self.pop_any()?;
        if self.env.is_assignable(top, expected)? { Ok(top) } else { Err(self.bad_operand(Origin::Implied(expected))) }
    }

    /// Pops an operand whose type the opcode gives. If both of its slots are wrong, HotSpot reports the lower.
    #[inline(always)]
    pub(super) fn pop(&mut self, expected: Type) -> Checked<Type> {
        if !expected.is_wide() {
            return self.pop_slot(expected);
        }
        let upper = self.pop_slot(expected.second_half());
        self.pop_slot(expected).and(upper).map(|_| expected)
    }

    /// Pops a field's value or a result. If both of its slots are wrong, HotSpot reports the upper.
    #[inline(always)]
    pub(super) fn pop_value(&mut self, expected: Type) -> Checked {
        if expected.is_wide() {
            self.pop_slot(expected.second_half())?;
        }
        self.pop_slot(expected).map(drop)
    }

    #[inline(always)]
    pub(super) fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::TOP)
    }

    #[inline(always)]
    pub(super) fn load_reference(&mut self, index: usize) -> Checked {
        let value = self.local(index);
        if !value.is_reference_or_uninitialized() {
            return Err(self.bad_local(index, Origin::Described("reference type")));
        }
        self.push_slot(value)
    }

    /// Checks that a local variable holds a primitive type.
    #[inline(always)]
    pub(super) fn expect_local(&self, index: usize, expected: Type) -> Checked {
        if expected.is_wide() && index + 1 >= self.locals.len() {
            return Err(self.bad_local_index(index, "get long/double overflows locals"));
        }
        // A first half is always followed by its second: a store to either spoils the other.
        if self.local(index) == expected { Ok(()) } else { Err(self.bad_local(index, Origin::Implied(expected))) }
    }

    #[inline(always)]
    pub(super) fn load(&mut self, index: usize, expected: Type) -> Checked {
        self.expect_local(index, expected)?;
        self.push(expected)
    }

    /// Pops a value into a local variable. `OBJECT` stands for any reference, initialized or not.
    #[inline(always)]
    pub(super) fn store(&mut self, index: usize, expected: Type) -> Checked {
        // Handlers see the locals as they were before the store.
        self.check_handlers_if_due()?;
        let value = if expected == Type::OBJECT { self.pop_reference()? } else { self.pop(expected)? };
        if self.local(index) == value { Ok(()) } else { self.set_local(index, value) }
    }

    #[inline(never)]
    fn set_local(&mut self, index: usize, value: Type) -> Checked {
        let last = index + usize::from(value.is_wide());
        if last >= self.locals.len() {
            if last >= self.code.max_locals.into() {
                return Err(self.bad_local_index(index, "Local variable table overflow"));
            }
            self.env.spend(last - self.locals.len())?;
            self.locals.resize(last + 1, Type::TOP);
        }
        if self.locals[last].is_wide() {
            self.locals[last + 1] = Type::TOP;
        }
        if self.locals[index].is_second_half() {
            self.locals[index - 1] = Type::TOP;
        }
        self.locals[last] = value.second_half();
        self.locals[index] = value;
        self.locals_changed(usize::from(self.pc) + 1);
        Ok(())
    }

    /// Records that a constructor has run on every copy of an object.
    #[inline]
    pub(super) fn initialize(&mut self, object: Type, class: Type) -> Checked {
        for slots in [&mut self.locals[..], &mut self.stack[..self.depth]] {
            slots.iter_mut().for_each(|slot| *slot = if *slot == object { class } else { *slot });
        }
        self.this_is_uninitialized &= object != Type::UNINITIALIZED_THIS;
        self.locals_changed(self.pc.into());
        self.env.spend((self.locals.len() + self.depth) / 4)
    }
}
