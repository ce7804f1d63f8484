//! Shows every item of a file as JSON, under its name in the specification.

use serde_json::{Value as Json, json};
use tenon_classfile::{ClassFile, Constant, PoolIndex, dotted, text};

use crate::structure::{Node, Value};
use crate::{Fault, Located, constant_text, instruction_text};

pub(crate) fn write(file: &ClassFile, located: &Located<'_>, tree: &[Node<'_>], fault: Option<&Fault>) -> String {
    let error = fault.map(|fault| json!({"message": fault.message, "offset": fault.offset, "item": fault.item}));
    let name = (!file.name().is_empty()).then(|| dotted(file.name()));
    let mut class = json!({"name": name, "source": located.address(), "size": file.bytes().len(), "error": error});
    class["class_file"] = structure(file, tree);
    class.to_string()
}

fn structure(file: &ClassFile, items: &[Node<'_>]) -> Json {
    Json::Object(items.iter().map(|node| (node.name.into(), item(file, node))).collect())
}

fn item(file: &ClassFile, node: &Node<'_>) -> Json {
    match &node.value {
        &Value::Number(number) => number.into(),
        Value::Tag(number, name) => json!({"value": number, "name": name}),
        &Value::Index(index) => json!({"index": index.0, "value": constant(file, index)}),
        &Value::Flags(bits, holder) => json!({"value": bits, "names": holder.names(bits)}),
        &Value::Constant(index) => constant(file, index),
        Value::Instruction(instruction) => json!({
            "pc": instruction.pc,
            "opcode": instruction.opcode.mnemonic(),
            "index": instruction.pool_index().map(|index| index.0),
            "targets": instruction.targets().collect::<Vec<_>>(),
            "text": instruction_text(file, instruction),
        }),
        Value::Bytes(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        Value::Structure(items) => structure(file, items),
        // Unusable slots are null, so that the pool can be indexed as the file indexes it.
        Value::Table(elements) if node.name == "constant_pool" => {
            let mut slots = Vec::new();
            for (index, element) in elements {
                slots.resize(*index, Json::Null);
                slots.push(item(file, element));
            }
            slots.into()
        }
        Value::Table(elements) => elements.iter().map(|(_, element)| item(file, element)).collect(),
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
