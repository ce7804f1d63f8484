//! Exits, and the tables from which the VM rebuilds the interpreter's frames.

use std::ops::Range;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self, InstBuilder, TrapCode};
use hashbrown::HashMap;
use tenon_heap::Slot;
use tenon_vm::compiled::runtime::Routine;
use tenon_vm::compiled::{Location, Product, Scope, Site, SiteKind, Sites, VirtualObject};

use super::{JAVA, Lowering};
use crate::graph::{Op, StateId, Type, Value, class_by_id};

#[derive(Default)]
pub struct Tables {
    /// A site is numbered in the source location of its call, until its offset is known.
    sites: Sites,
    /// The place in `sites.roots` of each of the graph's objects that has one.
    roots: HashMap<u32, u16>,
    numbers: HashMap<u64, u16>,
    /// The words that all exits use for the values that are not in their own.
    scratch: Vec<u16>,
    /// The values that the current exit has put there.
    exiting: Vec<Value>,
    pub divides_by_constant: bool,
}

/// Adds items to a table, and gives their place.
fn extend<T>(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<u32> {
    let start = table.len() as u32;
    table.extend(items);
    start..table.len() as u32
}

impl Tables {
    pub fn finish(self, code: &CompiledCode, frame: ir::StackSlot) -> Result<Product, String> {
        let (buffer, mut sites) = (&code.buffer, self.sites);
        let layout = buffer
            .frame_layout()
            .filter(|_| buffer.relocs().is_empty())
            .ok_or("this processor lacks an instruction")?;
        sites.words_below = layout.frame_to_fp_offset - layout.stackslots[frame].offset;
        let spans = buffer.get_srclocs_sorted();
        for call in buffer.call_sites() {
            let span = spans.get(spans.partition_point(|span| span.end < call.ret_addr));
            if let Some(span) = span.filter(|span| span.start < call.ret_addr && !span.loc.is_default()) {
                sites.sites[span.loc.bits() as usize].offset = call.ret_addr;
            }
        }
        // Cranelift may have found that some cannot be reached.
        sites.sites.retain(|site| site.offset != 0);
        sites.sites.sort_unstable_by_key(|site| site.offset);
        Ok(Product { bytes: buffer.data().to_vec(), sites })
    }
}

impl Lowering<'_, '_> {
    /// The root of one of the graph's objects, and its number.
    pub(super) fn root(&mut self, object: u32) -> (u16, &'static Slot) {
        let Tables { sites, roots, .. } = &mut self.tables;
        let constant = self.graph.objects[object as usize].0;
        let number =
            *roots.entry(object).or_insert_with(|| extend(&mut sites.roots, [self.vm.root(constant)]).start as u16);
        (number, sites.roots[usize::from(number)])
    }

    fn word_of(&self, value: Value) -> u16 {
        let scratch = self.tables.exiting.iter().position(|&other| other == value);
        scratch.map_or_else(|| self.homes[&value], |index| self.tables.scratch[index])
    }

    fn location(&mut self, value: Value, state: StateId) -> Location {
        let Tables { sites, numbers, .. } = &mut self.tables;
        match (self.graph[value].op, self.graph[state].objects.iter().position(|snapshot| snapshot.object == value)) {
            (_, Some(index)) => Location::Virtual(index as u16),
            (Op::Number(bits), _) => Location::Number(
                *numbers.entry(bits).or_insert_with(|| extend(&mut sites.numbers, [bits]).start as u16),
            ),
            (Op::Object(index), _) => Location::Root(self.root(index).0),
            _ => Location::Word(self.word_of(value)),
        }
    }

    /// Makes the next call a site. The values of its state are in the frame, and so are `references`.
    pub(super) fn site(&mut self, kind: SiteKind, state: StateId, references: Vec<Value>) {
        let graph = self.graph;
        let mut scopes = vec![];
        for frame in graph.frames(state) {
            // The VM starts from registers that are all 0.
            let set = frame.registers.iter().filter(|&&(_, value)| value != Value::ZERO);
            let values: Vec<_> = set.map(|&(register, value)| (register, self.location(value, state))).collect();
            scopes.push(Scope {
                code: frame.code,
                index: frame.index,
                registers: extend(&mut self.tables.sites.values, values),
            });
        }
        let mut objects = vec![];
        for snapshot in &graph[state].objects {
            let (node, fields) = (&graph[snapshot.object], snapshot.fields.iter());
            let Op::New(class) = node.op else { unreachable!("only new objects are replaced") };
            objects.push(VirtualObject {
                class: class_by_id(class),
                length: node.inputs.first().and_then(|&length| graph.as_int(length)).unwrap_or(0) as u32,
                fields: fields
                    .map(|&(access, value)| (access.offset, access.letter, self.location(value, state)))
                    .collect(),
            });
        }
        let words: Vec<u16> = references.into_iter().map(|value| self.word_of(value)).collect();
        let sites = &mut self.tables.sites;
        self.cursor.set_srcloc(ir::SourceLoc::new(sites.sites.len() as u32));
        let (scopes, objects) =
            (extend(&mut sites.scopes, scopes.into_iter().rev()), extend(&mut sites.objects, objects));
        sites.sites.push(Site { offset: 0, kind, scopes, objects, references: extend(&mut sites.references, words) });
    }

    /// Ends the current machine block by leaving the frame to the interpreter.
    pub(super) fn exit_here(&mut self, state: StateId) {
        let graph = self.graph;
        let mut values: Vec<Value> = graph.values_of(state).filter(|&value| !graph[value].is_constant()).collect();
        values.sort_unstable();
        values.dedup();
        for &value in &values {
            if !self.now.saved.contains(value.index()) {
                if self.tables.exiting.len() == self.tables.scratch.len() {
                    let word = self.new_word();
                    self.tables.scratch.push(word);
                }
                self.tables.exiting.push(value);
                self.put_in_word(value, self.word_of(value));
            }
        }
        values.retain(|&value| graph[value].kind == Type::Ref);
        let address = self.word(Routine::Exit.address());
        self.site(SiteKind::Exit(graph[state].blame), state, values);
        self.call(JAVA, address, &[], None);
        self.cursor.set_srcloc(ir::SourceLoc::default());
        self.cursor.ins().trap(TrapCode::unwrap_user(1));
        self.tables.exiting.clear();
    }

    /// A machine block that exits to a state.
    pub(super) fn exit_block(&mut self, state: StateId) -> ir::Block {
        if let Some((_, block)) = self.now.exit.filter(|&(last, _)| last == state) {
            return block;
        }
        let (here, block) = (self.cursor.position(), self.new_block(true));
        self.cursor.goto_bottom(block);
        self.exit_here(state);
        self.cursor.set_position(here);
        self.now.exit = Some((state, block));
        block
    }
}
