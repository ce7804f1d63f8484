//! Turns what one evaluation has gathered into a summary for callers and actions for the search.

use tenon_classfile::ClassFlags;
use tenon_classfile::descriptor::MethodType;
use tenon_link::Field;

use super::flow::Run;
use super::{Action, Basis, Level, Manner, Summary, Throws, Value};

impl Run<'_, '_> {
    pub(super) fn summarize(&mut self) -> Summary {
        let mut summary = std::mem::take(&mut self.summary);
        if let (None, Some((value, doom))) = (summary.result, self.doomed_result) {
            (summary.result, summary.doom) = (Some(value), Some(doom));
        }
        let depends_on_setting = !self.off_default.is_empty();
        let (program, is_initializer) = (self.program, self.is_initializer());
        let is_enum_constant = |value: Value| {
            matches!(value.shape, super::Shape::Instance(class) if program.class(class).flags().contains(ClassFlags::ENUM))
                && !is_initializer
        };
        let stamp = |value: Value, descriptor: Option<&[u8]>| match depends_on_setting {
            true => value.based_on(Basis::Setting),
            false
                if summary.probes && descriptor.is_some_and(|it| is_verdict(value, it) || is_enum_constant(value)) =>
            {
                value.based_on(Basis::Probe)
            }
            false => value,
        };
        if depends_on_setting {
            summary.result.get_or_insert(Value::UNKNOWN);
            (summary.doom, summary.throws, summary.unread) = (None, Throws::all(), 0);
        }
        let returned = || MethodType(self.signature().descriptor).result().map(|result| result.0);
        let returned = if summary.probes { returned() } else { None };
        // A number that is worked out by branching on a probe, as a version is parsed, is as much its answer.
        let basis = if returned == Some(b"I") { Basis::Probe } else { Basis::Code };
        summary.result = summary.result.map(|value| stamp(value, returned).based_on(basis));

        self.writes.sort_by_key(|&(pc, field, _)| (field, pc));
        for writes in self.writes.chunk_by(|a, b| a.1 == b.1) {
            let last_sure = writes.iter().rposition(|write| !self.is_conditional(write.0));
            let from = last_sure.map_or(0, |last| writes.partition_point(|write| write.0 < writes[last].0));
            let (field, value) = (writes[0].1, writes[from..].iter().map(|write| write.2).reduce(Value::join));
            let declared = summary.probes.then(|| self.body.class.field(field));
            summary.writes.push((
                field,
                stamp(value.unwrap_or_default(), declared.as_ref().map(Field::descriptor)),
                last_sure.is_some(),
            ));
        }
        summary
    }

    /// The actions of each block's latest evaluation, at no better than `level`.
    pub(super) fn take_actions(&mut self, level: Level) -> Vec<Action> {
        let mut actions = Vec::with_capacity(self.actions.len());
        actions.append(&mut self.actions);
        if self.blocks.iter().map(|block| block.actions.len()).sum::<usize>() < actions.len() {
            let mut is_current = vec![false; actions.len()];
            self.blocks.iter().for_each(|block| is_current[block.actions.clone()].fill(true));
            let mut is_current = is_current.into_iter();
            actions.retain(|_| is_current.next() == Some(true));
        }
        self.blocks.iter_mut().for_each(|block| block.actions = 0..0);
        actions.sort_by_key(|action| action.pc);

        self.skipped.sort_unstable_by_key(|range| range.start);
        let (mut ranges, mut skipped_until) = (self.skipped.iter().peekable(), 0);
        for action in &mut actions {
            while let Some(range) = ranges.next_if(|range| range.start < action.pc) {
                skipped_until = skipped_until.max(range.end);
            }
            action.level = action.level.max(level);
            action
                .manner
                .set(Manner::CONDITIONAL, action.pc < skipped_until || action.manner.contains(Manner::CONDITIONAL));
            if self.probed.iter().any(|range| range.contains(&action.pc)) {
                action.manner |= Manner::PROBED;
            }
        }
        actions
    }
}

/// Whether a value of this type, from a method that probes, is the kind that carries the probe's answer.
pub(crate) fn is_verdict(value: Value, descriptor: &[u8]) -> bool {
    use super::Shape::*;
    matches!(value.shape, Int(_) | Null | Boxed(_) | Optional(_))
        || descriptor == b"Z"
        || value.shape == Unknown
            && (descriptor.starts_with(b"Ljava/lang/reflect/")
                || matches!(
                    descriptor,
                    b"Ljava/lang/Class;"
                        | b"Ljava/util/Optional;"
                        | b"Ljava/lang/Boolean;"
                        | b"Ljava/lang/invoke/MethodHandle;"
                ))
}
