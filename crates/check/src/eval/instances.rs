//! The classes that evaluated code instantiates, and whether their objects answer a probe in their own way.

use tenon_classfile::{Opcode, Operand, Pc};
use tenon_link::{ClassId, Method, Selection};

use super::flow::Run;
use crate::program::{MethodId, Program, is_jdk};
use crate::table::{ByClass, ByMember};

#[derive(Default)]
pub(super) struct Instances {
    is_made: ByClass<bool>,
    /// For each type that is not the JDK's, its instantiated subtypes.
    subtypes: ByClass<Vec<ClassId>>,
    /// For a method, how many of the first subtypes of its class are known not to override it.
    unoverridden: ByMember<usize>,
}

impl Instances {
    pub(super) fn insert(&mut self, program: &Program<'_>, id: ClassId) {
        if !std::mem::replace(self.is_made.at(id), true) {
            let class = program.class(id);
            let supertypes = class.lineage().chain(class.all_interfaces()).filter(|it| !is_jdk(it));
            supertypes.for_each(|supertype| self.subtypes.at(supertype.id()).push(id));
        }
    }

    pub(super) fn contains(&self, class: ClassId) -> bool {
        self.is_made.get(class) == Some(&true)
    }

    /// Whether an object that has been made so far has its own version of a method.
    pub(super) fn overrides(&mut self, program: &Program<'_>, id: MethodId) -> bool {
        let (method, subtypes) = (program.method(id), self.subtypes.at(id.class));
        let cleared = self.unoverridden.at(id.class, id.index);
        let inherits = |&&class: &&ClassId| program.class(class).select(&method) == Selection::Method(method.clone());
        *cleared += subtypes[*cleared..].iter().take_while(inherits).count();
        *cleared < subtypes.len()
    }
}

impl Run<'_, '_> {
    /// Notes the code that the current call of a probe guards in vain: an object that runs this method always says yes.
    pub(super) fn note_overruled(&mut self, probe: MethodId) {
        let (program, mut following) = (self.program, self.following());
        let guarded = match following.next().map(|branch| (branch.opcode, branch.operand)) {
            Some((Opcode::Ifeq, Operand::Target(target))) => self.pc..target as Pc,
            Some((Opcode::Ifne, Operand::Target(target))) if target as Pc > self.pc => target as Pc..Pc::MAX,
            _ => return,
        };
        let (user, probe) = (program.method(self.method), program.method(probe));
        if !user.is_virtual() || !user.class.is_subtype_of(&probe.class) {
            return;
        }
        let says_yes = |method: &Method| {
            let code = program.code(program.method_id(method));
            code.is_some_and(|code| code.bytes == [Opcode::Iconst1 as u8, Opcode::Ireturn as u8])
        };
        let mut classes = self
            .evaluator
            .instances
            .subtypes
            .get(self.method.class)
            .into_iter()
            .flatten()
            .map(|&class| program.class(class));
        if classes.any(|class| {
            class.select(&user) == Selection::Method(user.clone())
                && matches!(class.select(&probe), Selection::Method(own) if says_yes(&own))
        }) {
            self.evaluator.evidence.overruled.insert(self.method, guarded);
        }
    }
}
