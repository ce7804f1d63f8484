//! Finds the code that waits for a setter which nothing calls: a feature that this application does not switch on.

use hashbrown::HashMap;
use tenon_classfile::{FieldFlags, Opcode};

use tenon_link::Cause;

use crate::body::{Code, Passable, arms};
use crate::program::{FieldId, MethodId, Place, Program};
use crate::reach::{Reach, Subject};

/// For each method that has been asked about, its code that needs no unset field; `None` if it tests none.
#[derive(Default)]
pub(crate) struct Dormancy(HashMap<MethodId, Option<Passable>>);

impl Dormancy {
    /// Whether every way to an instruction needs a value in a private field that no code which can run sets.
    pub(crate) fn is_dormant(&mut self, program: &Program<'_>, reach: &Reach, place: Place) -> bool {
        let awake = self.0.entry(place.method).or_insert_with(|| awake(program, reach, program.code(place.method)?));
        awake.as_ref().is_some_and(|awake| !awake.contains(place.pc))
    }
}

fn awake(program: &Program<'_>, reach: &Reach, code: Code<'_>) -> Option<Passable> {
    let mut is_unset = HashMap::new();
    let passable = code.passable(|block| {
        let [.., read, test] = block else { return None };
        let (_, if_set) = arms(test).filter(|_| !matches!(test.opcode, Opcode::IfAcmpeq | Opcode::IfAcmpne))?;
        let field = code.field(read).filter(|_| matches!(read.opcode, Opcode::Getfield | Opcode::Getstatic))?;
        is_unset.entry(field).or_insert_with(|| is_never_set(program, reach, code, field)).then_some(if_set)
    });
    is_unset.values().any(|&it| it).then_some(passable)
}

/// A field that no code at all sets is left out: reflection fills it. So is one of the application's own, whose setter a
/// framework may call.
fn is_never_set(program: &Program<'_>, reach: &Reach, code: Code<'_>, id: FieldId) -> bool {
    let writers = code.body.writers(id.index).map(|index| MethodId { class: id.class, index });
    let mut setters = writers.filter(|&writer| sets(program, writer, id)).peekable();
    id.class == code.body.class.id()
        && program.field(id).flags().contains(FieldFlags::PRIVATE)
        && (reach.unfollowed.is_empty() || !program.is_own_class(id.class))
        && setters.peek().is_some()
        && setters.all(|setter| reach.id(Subject::Method(setter)).is_none())
        && !is_set_by_nestmate(program, reach, code, id)
}

/// Whether a method stores anything but null or zero in a field.
fn sets(program: &Program<'_>, writer: MethodId, field: FieldId) -> bool {
    let Some(code) = program.code(writer) else { return false };
    let starts = code.blocks().starts;
    code.instructions().zip(code.instructions().skip(1)).any(|(value, store)| {
        let is_cleared =
            matches!(value.opcode, Opcode::AconstNull | Opcode::Iconst0) && starts.binary_search(&store.pc).is_err();
        matches!(store.opcode, Opcode::Putfield | Opcode::Putstatic) && code.field(&store) == Some(field) && !is_cleared
    })
}

fn is_set_by_nestmate(program: &Program<'_>, reach: &Reach, code: Code<'_>, field: FieldId) -> bool {
    let (linking, class) = (program.linking(), &code.body.class);
    let Ok(host) = linking.nest_host(class) else { return true };
    let members = host.nest_members().filter_map(|name| linking.load(host.loader(), name, Cause::Request).ok());
    members.chain([host.clone()]).filter(|mate| mate != class).any(|mate| {
        mate.methods()
            .map(|it| program.method_id(&it))
            .any(|it| reach.id(Subject::Method(it)).is_some() && sets(program, it, field))
    })
}
