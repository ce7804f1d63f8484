//! Tables that classes and members index directly, which the search reads too often to hash for.

use tenon_link::ClassId;

/// A value for each class, at first the default.
#[derive(Default)]
pub(crate) struct ByClass<T>(Vec<T>);

impl<T: Default> ByClass<T> {
    #[inline]
    pub(crate) fn get(&self, class: ClassId) -> Option<&T> {
        self.0.get(class.0 as usize)
    }

    #[inline]
    pub(crate) fn at(&mut self, class: ClassId) -> &mut T {
        grown(&mut self.0, class.0 as usize)
    }
}

/// A value for each method, or for each field, at first the default.
#[derive(Default)]
pub(crate) struct ByMember<T>(ByClass<Vec<T>>);

impl<T: Default> ByMember<T> {
    #[inline]
    pub(crate) fn get(&self, class: ClassId, index: u16) -> Option<&T> {
        self.0.get(class)?.get(usize::from(index))
    }

    #[inline]
    pub(crate) fn at(&mut self, class: ClassId, index: u16) -> &mut T {
        grown(self.0.at(class), index.into())
    }
}

#[inline]
fn grown<T: Default>(values: &mut Vec<T>, index: usize) -> &mut T {
    if index >= values.len() {
        values.resize_with(index + 1, T::default);
    }
    &mut values[index]
}
