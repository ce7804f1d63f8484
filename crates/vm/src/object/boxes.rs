//! The classes that box primitive values (JLS 5.1.7).

use std::sync::OnceLock;

use crate::{ClassRef, Handle, Result, RuntimeClass, Thread, Value};

const BOXES: [(u8, &str); 8] = [
    (b'I', "java/lang/Integer"),
    (b'J', "java/lang/Long"),
    (b'Z', "java/lang/Boolean"),
    (b'D', "java/lang/Double"),
    (b'F', "java/lang/Float"),
    (b'C', "java/lang/Character"),
    (b'S', "java/lang/Short"),
    (b'B', "java/lang/Byte"),
];

fn position(letter: u8) -> usize {
    BOXES.iter().position(|&(other, _)| other == letter).expect("the type is primitive")
}

/// The class that boxes the primitive type with the descriptor `letter`.
pub(crate) fn box_name(letter: u8) -> &'static str {
    BOXES[position(letter)].1
}

impl RuntimeClass {
    /// The descriptor of the primitive type that it boxes.
    pub fn unboxed(&self) -> Option<u8> {
        BOXES.iter().find(|(_, name)| name.as_bytes() == self.name()).map(|&(letter, _)| letter)
    }
}

impl Thread {
    /// Makes a new box for a value of the primitive type with the descriptor `letter`.
    pub fn boxed(&mut self, letter: u8, value: Value) -> Result<Handle> {
        static CLASSES: [OnceLock<(ClassRef, usize)>; BOXES.len()] = [const { OnceLock::new() }; BOXES.len()];
        let cell = &CLASSES[position(letter)];
        let &(class, offset) = match cell.get() {
            Some(known) => known,
            None => {
                self.system_class(box_name(letter)).map(|class| cell.get_or_init(|| (class, class.offset("value"))))?
            }
        };
        self.new_instance(class).inspect(|boxed| boxed.set_value(offset, letter, value))
    }
}
