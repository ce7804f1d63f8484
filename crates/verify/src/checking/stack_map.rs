//! Expands the `StackMapTable` into frames (JVMS 4.7.4), and matches the current frame against them (4.10.1.4).

use std::fmt::Display;

use tenon_classfile::stack_map::{Entries, FrameKind, Item, TableError};
use tenon_classfile::{Opcode, Pc, Tag};

use super::Checker;
use super::faults::{Edge, Mismatch};
use super::layout::Mark;

use crate::fault::{Cause, Checked, Fault};
use crate::types::Type;

/// A frame of the table. Its slots are ranges of the [`StackMap`]'s, and frames share their locals where they can.
#[derive(Clone, Copy, Default)]
pub(super) struct MapFrame {
    pub pc: Pc,
    pub this_is_uninitialized: bool,
    locals: (u32, u32),
    stack: (u32, u32),
}

#[derive(Default)]
pub(super) struct StackMap {
    pub frames: Vec<MapFrame>,
    locals: Vec<Type>,
    stacks: Vec<Type>,
    /// An `Uninitialized` item names no `new`. HotSpot reads to the end of the list before it says so.
    has_bad_creation: bool,
}

impl StackMap {
    #[inline]
    fn end_list(&self, slots: (u32, u32), most: u16) -> Checked {
        if slots.1 - slots.0 > most.into() {
            return Err(misfit("bad type array size"));
        }
        if self.has_bad_creation { Err(misfit("bad offset for Uninitialized")) } else { Ok(()) }
    }

    #[inline]
    pub fn locals(&self, frame: &MapFrame) -> &[Type] {
        &self.locals[frame.locals.0 as usize..frame.locals.1 as usize]
    }

    #[inline]
    pub fn stack(&self, frame: &MapFrame) -> &[Type] {
        &self.stacks[frame.stack.0 as usize..frame.stack.1 as usize]
    }
}

#[cold]
fn broken(why: impl Display) -> Box<Fault> {
    Fault::new(Cause::BrokenTable, format_args!("StackMapTable format error: {why}"))
}

#[cold]
fn misfit(why: &str) -> Box<Fault> {
    Fault::new(Cause::Misfit, format_args!("StackMapTable format error: {why}"))
}

impl From<TableError> for Box<Fault> {
    fn from(error: TableError) -> Self {
        broken(error)
    }
}

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn read_stack_map(&mut self) -> Checked {
        self.map.frames.clear();
        match self.code.stack_map {
            None | Some([]) => Ok(()),
            Some(table) => self.read_frames(table),
        }
    }

    #[inline(never)]
    fn read_frames(&mut self, table: &[u8]) -> Checked {
        let (count, mut entries) = Entries::new(table)?;
        self.map.stacks.clear();
        self.map.has_bad_creation = false;
        self.map.locals.clone_from(self.locals);
        let locals = (0, self.locals.len() as u32);
        let mut frame = MapFrame { this_is_uninitialized: self.this_is_uninitialized, locals, ..MapFrame::default() };
        // Java 25 reads frames while there are bytes, and none at all if the count is 0.
        let goes_by_bytes = self.env.release >= 25;
        for number in 0..count {
            if goes_by_bytes && entries.is_empty() {
                return Err(broken("wrong attribute size"));
            }
            let (pc, kind) = entries.frame()?;
            self.read_frame(&mut entries, kind, &mut frame)?;
            frame.pc = pc as Pc;
            if !self.starts_instruction(pc as usize) {
                return Err(self.bad_frame_offset(&frame));
            }
            self.marks[pc as usize] = Mark::of_frame(number.into());
            self.map.frames.push(frame);
        }
        if entries.is_empty() || goes_by_bytes && count == 0 { Ok(()) } else { Err(broken("wrong attribute size")) }
    }

    /// Turns the previous frame into the next.
    #[inline]
    fn read_frame(&mut self, entries: &mut Entries<'_>, kind: FrameKind, frame: &mut MapFrame) -> Checked {
        let end = self.map.locals.len() as u32;
        frame.stack = (0, 0);
        match kind {
            FrameKind::Same { .. } => Ok(()),
            FrameKind::OneItem { .. } => self.read_stack(entries, 1, frame),
            FrameKind::Chop(count) => {
                for _ in 0..count {
                    let last = self.map.locals(frame).last().ok_or_else(|| misfit("bad type array size"))?;
                    frame.locals.1 -= 1 + u32::from(last.is_second_half());
                }
                let locals = self.map.locals(frame);
                frame.this_is_uninitialized = locals.contains(&Type::UNINITIALIZED_THIS);
                self.env.spend(locals.len())
            }
            FrameKind::Append(count) => {
                if frame.locals.1 != end {
                    self.env.keep(self.map.locals(frame).len())?;
                    self.map.locals.extend_from_within(frame.locals.0 as usize..frame.locals.1 as usize);
                    frame.locals.0 = end;
                }
                self.read_locals(entries, count.into(), frame)
            }
            FrameKind::Full => {
                (frame.locals.0, frame.this_is_uninitialized) = (end, false);
                let count = entries.count()?;
                self.read_locals(entries, count, frame)?;
                let count = entries.count()?;
                self.read_stack(entries, count, frame)
            }
        }
    }

    #[inline]
    fn read_locals(&mut self, entries: &mut Entries<'_>, count: u16, frame: &mut MapFrame) -> Checked {
        for _ in 0..count {
            let local = self.read_type(entries)?;
            frame.this_is_uninitialized |= local == Type::UNINITIALIZED_THIS;
            local.append_to(&mut self.map.locals);
        }
        frame.locals.1 = self.map.locals.len() as u32;
        self.map.end_list(frame.locals, self.code.max_locals)
    }

    #[inline]
    fn read_stack(&mut self, entries: &mut Entries<'_>, count: u16, frame: &mut MapFrame) -> Checked {
        let start = self.map.stacks.len() as u32;
        for _ in 0..count {
            self.read_type(entries)?.append_to(&mut self.map.stacks);
        }
        frame.stack = (start, self.map.stacks.len() as u32);
        self.map.end_list(frame.stack, self.code.max_stack)
    }

    #[inline(always)]
    fn read_type(&mut self, entries: &mut Entries<'_>) -> Checked<Type> {
        Ok(match entries.item()? {
            Item::Object(index) if self.env.pool.tag(index) == Tag::Class => self.env.class(index),
            Item::Object(_) => return Err(broken("bad class index")),
            Item::Uninitialized(pc) => {
                if !self.starts_instruction(pc.into()) || self.code.bytes[usize::from(pc)] != Opcode::New as u8 {
                    self.map.has_bad_creation = true;
                }
                Type::uninitialized(pc)
            }
            Item::Top => Type::TOP,
            Item::Integer => Type::INT,
            Item::Float => Type::FLOAT,
            Item::Double => Type::DOUBLE,
            Item::Long => Type::LONG,
            Item::Null => Type::NULL,
            Item::UninitializedThis => Type::UNINITIALIZED_THIS,
        })
    }

    /// Goes on from the table's frame for the current instruction.
    #[inline(never)]
    pub(super) fn enter_frame(&mut self, number: usize, falls_through: bool) -> Checked {
        let frame = self.map.frames[number];
        if falls_through {
            self.match_frame(&frame, Edge::FallThrough)?;
        }
        let (locals, stack) = (self.map.locals(&frame), self.map.stack(&frame));
        self.env.spend(locals.len() + stack.len())?;
        self.locals.clear();
        self.locals.extend_from_slice(locals);
        self.stack.iter_mut().zip(stack).for_each(|(slot, &declared)| *slot = declared);
        (self.depth, self.depth_before) = (stack.len(), stack.len());
        self.this_is_uninitialized = frame.this_is_uninitialized;
        self.locals_changed(self.pc.into());
        Ok(())
    }

    /// JVMS 4.10.1.4, `targetIsTypeSafe`.
    #[inline(never)]
    pub(super) fn check_target(&mut self, target: i32, edge: Edge) -> Checked {
        let mark = usize::try_from(target).ok().and_then(|target| self.marks.get(target));
        match mark.and_then(|mark| mark.frame()) {
            Some(number) => self.match_frame(&{ self.map.frames[number] }, edge),
            None => Err(self.missing_target_frame(target)),
        }
    }

    /// JVMS 4.10.1.4, `frameIsAssignable`.
    #[inline(always)]
    fn match_frame(&mut self, frame: &MapFrame, edge: Edge) -> Checked {
        let (locals, stack) = (self.map.locals(frame), self.map.stack(frame));
        self.env.spend(locals.len() + stack.len())?;
        let (found_stack, this_is_uninitialized) = match &edge {
            Edge::Handler { caught, this_is_uninitialized } => (std::slice::from_ref(caught), *this_is_uninitialized),
            _ => (&self.stack[..self.depth], self.this_is_uninitialized),
        };
        let mismatch = 'search: {
            if found_stack.len() != stack.len() {
                break 'search Mismatch::Depth;
            }
            for (slot, &expected) in locals.iter().enumerate() {
                if !self.env.is_assignable(self.locals.get(slot).copied().unwrap_or(Type::TOP), expected)? {
                    break 'search Mismatch::Local(slot);
                }
            }
            for (slot, (&found, &expected)) in found_stack.iter().zip(stack).enumerate() {
                if !self.env.is_assignable(found, expected)? {
                    break 'search Mismatch::Stack(slot);
                }
            }
            if !this_is_uninitialized || frame.this_is_uninitialized {
                return Ok(());
            }
            Mismatch::Flags
        };
        Err(self.frames_differ(frame, edge, mismatch))
    }
}
