//! Lists a method's code and the tables that go with it.

use tenon_classfile::descriptor::{MethodType, primitive_array, primitive_name};
use tenon_classfile::{
    Code, Instruction, Layout, LocalVariable, MethodFlags, MethodInfo, Opcode, Operand, Reader, Switch,
};

use super::page::columns;
use super::spelling::escaped;
use super::{Listing, Result};
use crate::flags::words;
use crate::structure::{self, Item, Node, Value};

const RANGE_FLAGS: &[(u16, &str)] = &[
    (0x001, ", statement"),
    (0x002, ", block"),
    (0x004, ", assignment"),
    (0x008, ", flow-controller"),
    (0x010, ", flow-target"),
    (0x020, ", invoke"),
    (0x040, ", create"),
    (0x080, ", branch-true"),
    (0x100, ", branch-false"),
];

impl<'a> Listing<'a> {
    pub(super) fn verbose_code(&mut self, method: &MethodInfo, code: Code<'a>) {
        let parameters = MethodType(self.pool.utf8(method.descriptor)).parameters().count();
        let arguments = parameters + usize::from(!method.flags.contains(MethodFlags::STATIC));
        put_line!(self, "Code:");
        self.indented(|this| {
            put_line!(this, "stack={}, locals={}, args_size={arguments}", code.max_stack, code.max_locals);
            this.body(code);
            this.attributes(code.attributes(), None);
        });
    }

    /// What `-c` and `-l` show without `-v`.
    pub(super) fn brief_code(&mut self, method: &MethodInfo) {
        let Some(code) = self.file.code(method) else { return };
        let (options, margin) = (self.options, self.page.margin);
        if options.code {
            put_line!(self, "Code:");
            self.page.margin += if options.nests_tables_in_code() { 2 } else { 0 };
            self.body(code);
        }
        if options.lines && (options.code || !options.nests_tables_in_code()) {
            let tables = [&b"LineNumberTable"[..], b"LocalVariableTable"];
            self.attributes(tables.into_iter().filter_map(|name| code.attributes().named(name)), None);
        }
        self.page.margin = margin;
    }

    fn body(&mut self, code: Code<'a>) {
        let mut pc = 0;
        for instruction in code.instructions() {
            self.page.number(4, "", instruction.pc);
            self.page.word(": ");
            self.operation(&instruction, 3);
            self.page.end_line();
            pc = instruction.next_pc();
        }
        if usize::from(pc) < code.bytes.len() {
            let start = code.bytes.as_ptr().addr() - self.file.bytes().as_ptr().addr();
            self.note(structure::decode(code.bytes, pc, start + usize::from(pc)).map(drop));
        }
        if code.handlers().len() > 0 {
            put_line!(self, "Exception table:");
            put_line!(self, "   from    to  target type");
        }
        for handler in code.handlers() {
            put!(self, "   {:5} {:5} {:5}   ", handler.start, handler.end, handler.target);
            match handler.catch_type {
                Some(class) => {
                    self.page.word("Class ");
                    self.value(class);
                }
                None => self.page.word("any"),
            }
            self.page.end_line();
        }
    }

    /// An instruction without its position. The cases of a switch stand `depth` levels further in.
    pub(super) fn operation(&mut self, instruction: &Instruction<'_>, depth: usize) {
        let (mnemonic, layout) = (instruction.opcode.mnemonic(), instruction.opcode.layout());
        self.page.word(mnemonic);
        if matches!(layout, Layout::None | Layout::ImpliedInt(_) | Layout::ImpliedLocal(_)) {
            return;
        }
        let suffix = if instruction.wide { "_w" } else { "" };
        self.page.word(suffix);
        self.page.spaces(14usize.saturating_sub(mnemonic.len() + suffix.len()).max(1));
        match instruction.operand {
            Operand::None => {}
            Operand::Int(code) if layout == Layout::ArrayType => {
                let name = primitive_array(code).and_then(|descriptor| primitive_name(descriptor[1]));
                put!(self, " {}", name.map_or_else(|| code.to_string(), str::to_owned));
            }
            Operand::Int(number) | Operand::Target(number) => self.page.number(0, "", number),
            Operand::Local(local) => self.page.number(0, "", local),
            Operand::Increment(local, amount) => put!(self, "{local}, {amount}"),
            Operand::Pool(index) | Operand::Dimensions(index, _) => {
                self.page.number(0, "#", index.0);
                match (instruction.operand, layout) {
                    (Operand::Dimensions(_, count), _) => self.page.number(0, ",  ", count),
                    (_, Layout::Dynamic) => self.page.word(",  0"),
                    (_, Layout::Interface) => {
                        let descriptor = self.pool.name_and_type(self.pool.operands(index).1).descriptor;
                        self.page.number(0, ",  ", MethodType(descriptor).parameter_slots() + 1);
                    }
                    _ => {}
                }
                self.page.comment();
                self.kind_and_value(index);
            }
            Operand::Switch(switch) => self.switch(instruction.opcode, switch, depth),
        }
    }

    fn switch(&mut self, opcode: Opcode, switch: Switch<'_>, depth: usize) {
        match (opcode, switch.cases().next().zip(switch.cases().last())) {
            (Opcode::Tableswitch, Some(((low, _), (high, _)))) => put_line!(self, "{{ // {low} to {high}"),
            _ => put_line!(self, "{{ // {}", switch.cases().len()),
        }
        self.page.margin += 2 * depth;
        for (key, target) in switch.cases() {
            put_line!(self, "{key:12}: {target}");
        }
        put!(self, "     default: {}\n}}", switch.default());
        self.page.margin -= 2 * depth;
    }

    pub(super) fn line_numbers(&mut self, reader: &mut Reader<'a>) -> Result {
        self.rows(reader, |this, reader, _| {
            let (pc, line) = (reader.u2()?, reader.u2()?);
            this.page.number(0, "line ", line);
            this.page.number(0, ": ", pc);
            this.page.end_line();
            Ok(())
        })
    }

    pub(super) fn local_variables(&mut self, reader: &mut Reader<'a>) -> Result {
        self.page.put("Start  Length  Slot  Name   Signature\n");
        for variable in reader.table()?.iter().map(LocalVariable::from_row) {
            let name = escaped(self.pool.utf8(variable.name));
            self.page.number(5, "", variable.start);
            self.page.number(8, "", variable.length);
            self.page.number(6, "", variable.slot);
            self.page.spaces(1 + 5usize.saturating_sub(columns(&name)));
            self.page.word(&name);
            self.page.spaces(3);
            self.value(variable.descriptor);
            self.page.end_line();
        }
        Ok(())
    }

    pub(super) fn character_ranges(&mut self, reader: &mut Reader<'a>) -> Result {
        self.rows(reader, |this, reader, _| {
            let (start, end, from, to, flags) = (reader.u2()?, reader.u2()?, reader.u4()?, reader.u4()?, reader.u2()?);
            let [first, last] = [from, to].map(|position| format!("{:4}:{:02}", position >> 10, position & 0x3FF));
            put!(this, "    {start:2}, {end:2}, {from:6x}, {to:6x}, {flags:4x}");
            this.page.comment();
            put_line!(this, "{start:2}, {end:2}, {first}, {last}{}", words(flags, RANGE_FLAGS));
            Ok(())
        })
    }

    pub(super) fn frames(&mut self, name: &str, reader: &mut Reader<'a>, frame: &[Item]) -> Result {
        put_line!(self, "{name}: number_of_entries = {}", reader.clone().u2()?);
        self.indented(|this| {
            this.rows(reader, |this, reader, _| {
                structure::read(this.file, reader, frame)?.iter().for_each(|item| this.frame_item(item));
                Ok(())
            })
        })
    }

    fn frame_item(&mut self, item: &Node<'_>) {
        match (item.name, &item.value) {
            (_, Value::Tag(kind, name)) => put_line!(self, "frame_type = {kind} /* {name} */"),
            ("offset", Value::Number(offset)) => put_line!(self, "frame_type = 255 offset = {offset}"),
            ("offset_delta", Value::Number(delta)) => put_line!(self, "  offset_delta = {delta}"),
            (name, Value::Table(types)) => {
                put!(self, "  {name} = [");
                for (position, node) in types {
                    self.page.word(if *position == 0 { " " } else { ", " });
                    self.verification_type(node);
                }
                self.page.put(if types.is_empty() { "]\n" } else { " ]\n" });
            }
            _ => {}
        }
    }

    fn verification_type(&mut self, node: &Node<'_>) {
        let Value::Structure(items) = &node.value else { return };
        match items.last().map(|item| &item.value) {
            Some(Value::Tag(_, name)) => self.page.word(name),
            Some(&Value::Index(class)) => self.kind_and_value(class),
            Some(Value::Number(pc)) => put!(self, "uninitialized {pc}"),
            _ => {}
        }
    }
}
