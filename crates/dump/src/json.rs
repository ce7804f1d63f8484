//! Shows every item of a file as JSON, under its name in the specification.

use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::{Value as Json, json};
use tenon_classfile::{ClassFile, Constant, PoolIndex, dotted, text};

use crate::structure::{Node, Value};
use crate::{Fault, Located, constant_text, instruction_text};

/// Serializes an object entry by entry. Building it first would take many times the memory of its text.
macro_rules! object {
    ($serializer:expr, { $($key:literal: $value:expr),+ $(,)? }) => {{
        let mut object = $serializer.serialize_map(None)?;
        $(object.serialize_entry($key, &$value)?;)+
        SerializeMap::end(object)
    }};
}

pub(crate) fn write(file: &ClassFile, located: &Located<'_>, tree: &[Node<'_>], fault: Option<&Fault>) -> String {
    let mut out = Vec::new();
    let mut serializer = serde_json::Serializer::new(&mut out);
    let mut class = || {
        object!(serializer, {
            "name": (!file.name().is_empty()).then(|| dotted(file.name())),
            "source": located.address(),
            "size": file.bytes().len(),
            "error": fault.map(|fault| json!({"message": fault.message, "offset": fault.offset, "item": fault.item})),
            "class_file": Structure(file, tree),
        })
    };
    class().expect("a buffer takes any JSON");
    String::from_utf8(out).expect("JSON is UTF-8")
}

struct Structure<'a>(&'a ClassFile, &'a [Node<'a>]);

impl Serialize for Structure<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().map(|node| (node.name, Item(self.0, node))))
    }
}

struct Item<'a>(&'a ClassFile, &'a Node<'a>);

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(file, node) = *self;
        match &node.value {
            Value::Number(number) => number.serialize(serializer),
            Value::Tag(number, name) => object!(serializer, {"value": number, "name": name}),
            &Value::Index(index) => object!(serializer, {"index": index.0, "value": constant(file, index)}),
            &Value::Flags(bits, holder) => object!(serializer, {"value": bits, "names": holder.names(bits)}),
            &Value::Constant(index) => constant(file, index).serialize(serializer),
            Value::Instruction(instruction) => object!(serializer, {
                "pc": instruction.pc,
                "opcode": instruction.opcode.mnemonic(),
                "index": instruction.pool_index().map(|index| index.0),
                "targets": instruction.targets().collect::<Vec<_>>(),
                "text": instruction_text(file, instruction),
            }),
            Value::Bytes(bytes) => hex::encode(bytes).serialize(serializer),
            Value::Structure(items) => Structure(file, items).serialize(serializer),
            // Unusable slots are null, so that the pool can be indexed as the file indexes it.
            Value::Table(elements) if node.name == "constant_pool" => {
                let (mut slots, mut next) = (serializer.serialize_seq(None)?, 0);
                for (index, element) in elements {
                    (next..*index).try_for_each(|_| slots.serialize_element(&()))?;
                    slots.serialize_element(&Item(file, element))?;
                    next = index + 1;
                }
                slots.end()
            }
            Value::Table(elements) => serializer.collect_seq(elements.iter().map(|(_, element)| Item(file, element))),
        }
    }
}

fn constant(file: &ClassFile, index: PoolIndex) -> Json {
    let pool = file.pool();
    let name_and_type = |index| {
        let signature = pool.name_and_type(index);
        format!("{}:{}", text(signature.name), text(signature.descriptor))
    };
    match (pool.get(index), pool.member_ref(index)) {
        (_, Some(member)) => format!("{}.{}", text(member.class_name), name_and_type(pool.operands(index).1)).into(),
        (Constant::Unusable, _) => Json::Null,
        (Constant::Utf8(bytes), _) => text(bytes).into(),
        (Constant::Integer(number), _) => number.into(),
        (Constant::NameAndType { .. }, _) => name_and_type(index).into(),
        (Constant::Class { name } | Constant::Module { name } | Constant::Package { name }, _)
        | (Constant::String { value: name } | Constant::MethodType { descriptor: name }, _) => {
            text(pool.utf8(name)).into()
        }
        _ => constant_text(file, index).into(),
    }
}
