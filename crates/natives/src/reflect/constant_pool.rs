//! `jdk.internal.reflect.ConstantPool`, through which Java code decodes annotations.

use tenon_classfile::{Constant, MemberRef, PoolIndex, Tag};
use tenon_vm::RuntimeMethod;

use super::member::{reflect_field, reflect_method};
use crate::lang::class::class_at;
use crate::prelude::*;

type Unused = Option<Handle>;

/// Gives `$then` for an entry that matches `$pattern`.
macro_rules! expect {
    ($t:ident, $entry:expr, $pattern:pat => $then:expr) => {
        match $entry?.constant() {
            $pattern => $then,
            _ => Err(wrong_type($t)),
        }
    };
}

natives! {
    "jdk/internal/reflect/ConstantPool" {
        getSize0(t, this: Handle) => Ok(owner(t, this).pool().count() as i32);
        getTagAt0(t, this: Handle, _: Unused, at: i32) => Entry::at(t, this, at).map(|entry| entry.tag() as i8);
        getIntAt0(t, this: Handle, _: Unused, at: i32) => {
            expect!(t, Entry::at(t, this, at), Constant::Integer(it) => Ok(it))
        };
        getLongAt0(t, this: Handle, _: Unused, at: i32) => {
            expect!(t, Entry::at(t, this, at), Constant::Long(it) => Ok(it))
        };
        getFloatAt0(t, this: Handle, _: Unused, at: i32) => {
            expect!(t, Entry::at(t, this, at), Constant::Float(it) => Ok(it))
        };
        getDoubleAt0(t, this: Handle, _: Unused, at: i32) => {
            expect!(t, Entry::at(t, this, at), Constant::Double(it) => Ok(it))
        };
        getUTF8At0(t, this: Handle, _: Unused, at: i32) => {
            expect!(t, Entry::at(t, this, at), Constant::Utf8(bytes) => t.new_string_modified_utf8(bytes))
        };
        getStringAt0(t, this: Handle, _: Unused, at: i32) => {
            let entry = Entry::tagged(t, this, at, Tag::String)?;
            t.intern_modified_utf8(entry.class.pool().name(entry.index))
        };
        getClassAt0(t, this: Handle, _: Unused, at: i32) => {
            let entry = Entry::tagged(t, this, at, Tag::Class)?;
            class_at(t, entry.class, entry.index).and_then(|class| t.mirror(class))
        };
        getClassAtIfLoaded0(t, this: Handle, _: Unused, at: i32) => {
            let entry = Entry::tagged(t, this, at, Tag::Class)?;
            entry.loaded(entry.class.pool().name(entry.index)).map(|class| t.mirror(class)).transpose()
        };
        getClassRefIndexAt0(t, this: Handle, _: Unused, at: i32) => Ok(Entry::at(t, this, at)?.member(t)?.class.0);
        getNameAndTypeRefIndexAt0(t, this: Handle, _: Unused, at: i32) => {
            let entry = Entry::at(t, this, at)?;
            if entry.tag() != Tag::InvokeDynamic {
                entry.member(t)?;
            }
            Ok(entry.class.pool().operands(entry.index).1.0)
        };
        getNameAndTypeRefInfoAt0(t, this: Handle, _: Unused, at: i32) => {
            let entry = Entry::tagged(t, this, at, Tag::NameAndType)?;
            let signature = entry.class.pool().name_and_type(entry.index);
            strings(t, &[signature.name, signature.descriptor])
        };
        getMemberRefInfoAt0(t, this: Handle, _: Unused, at: i32) => {
            let member = Entry::at(t, this, at)?.member(t)?;
            strings(t, &[member.class_name, member.signature.name, member.signature.descriptor])
        };
        getMethodAt0 | getFieldAt0(t, this: Handle, _: Unused, at: i32) => Entry::at(t, this, at)?.reflect(t, true);
        getMethodAtIfLoaded0 | getFieldAtIfLoaded0(t, this: Handle, _: Unused, at: i32) => {
            Entry::at(t, this, at)?.reflect(t, false)
        };
    }
}

fn owner(t: &Thread, pool: Handle) -> ClassRef {
    get!(t, pool, constantPoolOop).object().and_then(|mirror| mirror.mirrored().class()).expect("the VM made the pool")
}

fn wrong_type(t: &mut Thread) -> tenon_vm::Thrown {
    t.throw_new(ILLEGAL_ARGUMENT, "Wrong type at constant pool index")
}

fn strings(t: &mut Thread, texts: &[&[u8]]) -> Result<Handle> {
    t.new_object_array(vm().known().string, texts, |t, text| t.new_string_modified_utf8(text).map(Some))
}

struct Entry {
    class: ClassRef,

    index: PoolIndex,
}

impl Entry {
    fn at(t: &mut Thread, pool: Handle, index: i32) -> Result<Entry> {
        let found = usize::try_from(index).ok().and_then(|number| owner(t, pool).reflected_constant(number));
        let (class, index) = found.ok_or_else(|| t.throw_new(ILLEGAL_ARGUMENT, "Constant pool index out of bounds"))?;
        Ok(Entry { class, index })
    }

    fn tagged(t: &mut Thread, pool: Handle, index: i32, tag: Tag) -> Result<Entry> {
        Some(Entry::at(t, pool, index)?).filter(|entry| entry.tag() == tag).ok_or_else(|| wrong_type(t))
    }

    fn tag(&self) -> Tag {
        self.class.pool().tag(self.index)
    }

    fn constant(&self) -> Constant<'static> {
        self.class.pool().get(self.index)
    }

    fn member(&self, t: &mut Thread) -> Result<MemberRef<'static>> {
        self.class.pool().member_ref(self.index).ok_or_else(|| wrong_type(t))
    }

    fn loaded(&self, name: &[u8]) -> Option<ClassRef> {
        self.class.loader().find(name).map(|class| RuntimeClass::of(&class))
    }

    fn reflect(&self, t: &mut Thread, loads: bool) -> Result<Option<Handle>> {
        let member = self.member(t)?;
        let class = if loads { Some(class_at(t, self.class, member.class)?) } else { self.loaded(member.class_name) };
        let Some(class) = class else { return Ok(None) };
        let reflected = match member.tag {
            Tag::Fieldref => class.lookup_field(member.signature).map(|field| reflect_field(t, &field)),
            _ => class.lookup_method(member.signature).map(|method| reflect_method(t, RuntimeMethod::of(&method))),
        };
        let missing = || Err(t.throw_new("java/lang/RuntimeException", "Unable to look up member in target class"));
        reflected.unwrap_or_else(missing).map(Some)
    }
}
