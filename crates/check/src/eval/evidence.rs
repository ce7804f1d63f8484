//! What evaluation sees a library do about what may be missing, which bears on how grave a failure is.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use tenon_classfile::Pc;
use tenon_link::ClassId;

use crate::program::MethodId;

#[derive(Default)]
pub(crate) struct Evidence {
    /// The missing classes whose names the code has as strings, each with a class that has it.
    pub(crate) sought: HashSet<(Vec<u8>, ClassId)>,
    /// The classes whose members reflection is asked about.
    pub(crate) inspected: HashSet<ClassId>,
    /// The classes whose objects answer a question with a probe's no, as `isAvailable` does.
    pub(crate) unavailable: HashSet<ClassId>,
    /// The code behind a probe that a subclass overrides to say yes.
    pub(crate) overruled: HashMap<MethodId, Range<Pc>>,
}
