//! Reflection that looks for the members of a known class: `getMethod`, `findVirtual` and their kin.

use std::sync::Arc;

use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{FieldFlags, MethodFlags, encode};
use tenon_link::{Class, Method};

use super::flow::Run;
use super::reflection::{Outcome, REFLECTED};
use super::{Act, Listing, Manner, Shape, Throws, Value, listing_failure};
use crate::program::is_jdk;

impl Run<'_, '_> {
    /// Lists members, and tells whether to go on.
    pub(super) fn list(&mut self, class: &Arc<Class>, listing: Listing) -> bool {
        listing_failure(self.program, class, listing).is_none_or(|error| self.fail(error.into(), REFLECTED))
    }

    /// `getMethod`, `getDeclaredFields` and their kin.
    pub(super) fn find_members(&mut self, getter: &[u8], receiver: Shape, arguments: &[Value]) -> Option<Outcome> {
        let declared = getter.strip_prefix(b"getDeclared");
        let (what, public_only) = (declared.unwrap_or(&getter[3..]), declared.is_none());
        let is_lookup = !what.ends_with(b"s");
        let listing = match what.strip_suffix(b"s").unwrap_or(what) {
            b"Field" => Listing::Fields { public_only },
            b"Method" => Listing::Methods { public_only },
            b"Constructor" => Listing::Constructors { public_only },
            _ => return None,
        };
        let is_constructor = matches!(listing, Listing::Constructors { .. });
        let name = match arguments.first() {
            _ if is_constructor => Some("<init>".into()),
            name => name.and_then(|&name| self.evaluator.constants.text_of(name)),
        };
        let Shape::Class(class) = receiver else {
            return Some(match is_lookup && name.is_some() && !is_constructor {
                true => self.undecided(Throws::NO_SUCH_MEMBER, Shape::Object),
                false => {
                    self.may_throw(Throws::all(), false);
                    Some(Value::UNKNOWN)
                }
            });
        };
        let class = self.program.class(class);
        self.evaluator.evidence.inspected.insert(class.id());
        let inherits = public_only && !is_constructor;
        let searched: Vec<_> =
            class.lineage().chain(class.all_interfaces()).take(if inherits { usize::MAX } else { 1 }).collect();
        let Some(name) = name.filter(|_| is_lookup) else {
            // A method that answers yes or no from a list of members is asking whether one is there.
            if self.signature().descriptor.ends_with(b")Z") || self.is_initializer() {
                self.note_probe();
            }
            self.may_throw(if is_lookup { Throws::NO_SUCH_MEMBER } else { Throws::empty() }, false);
            return Some(searched.iter().all(|class| self.list(class, listing)).then_some(Shape::Object.into()));
        };

        let (name, types) =
            (encode(&name), arguments.last().and_then(|&types| self.evaluator.constants.list_of(types)));
        let types = if arguments.last().is_some_and(|it| it.shape == Shape::Null) { Some([].into()) } else { types };
        let missing =
            if let Listing::Fields { .. } = listing { "NoSuchFieldException" } else { "NoSuchMethodException" };
        for class in searched {
            if !self.list(class, listing) {
                return Some(None);
            }
            if let Listing::Fields { .. } = listing {
                if class
                    .fields()
                    .any(|it| it.name() == &*name && (!public_only || it.flags().contains(FieldFlags::PUBLIC)))
                {
                    return Some(self.found_member(Shape::Object));
                }
                continue;
            }
            let named = class
                .methods()
                .filter(|it| it.name() == &*name && (!public_only || it.flags().contains(MethodFlags::PUBLIC)));
            let fitting: Vec<_> = named.filter_map(|it| Some((self.fits(&it, types.as_deref())?, it))).collect();
            let shape = match &fitting[..] {
                [] => continue,
                [(_, only)] => Shape::Member(self.program.method_id(only)),
                _ if is_constructor => Shape::Constructor(self.program.id(class)),
                _ => Shape::Object,
            };
            return Some(match fitting.iter().any(|(is_sure, _)| *is_sure) {
                true => self.found_member(shape),
                false => self.undecided(Throws::NO_SUCH_MEMBER, shape),
            });
        }
        Some(self.answer_no(&format!("java.lang.{missing}")))
    }

    fn found_member(&mut self, shape: Shape) -> Outcome {
        self.note_probe();
        Some(shape.into())
    }

    /// `None` if a method's parameters are not of these types; else whether they surely are.
    fn fits(&self, method: &Method, types: Option<&[Value]>) -> Option<bool> {
        let Some(types) = types else { return Some(false) };
        let parameters = MethodType(method.descriptor()).parameters();
        let matches = |(parameter, value): (FieldType<'_>, &Value)| match value.shape {
            Shape::Class(class) => (parameter.class_name() == Some(self.program.class(class).name())).then_some(true),
            Shape::PrimitiveClass(letter) => (parameter.0 == [letter]).then_some(true),
            _ => Some(false),
        };
        let each = parameters.clone().zip(types).map(matches);
        each.reduce(|a, b| Some(a? & b?)).unwrap_or(Some(true)).filter(|_| parameters.count() == types.len())
    }

    pub(super) fn find_handle(&mut self, class: Value, name: Value, is_field: bool) -> Outcome {
        let (Shape::Class(class), Some(name)) = (class.shape, self.evaluator.constants.text_of(name)) else {
            self.act(Act::Unfollowed, Manner::empty());
            return self.undecided(Throws::NO_SUCH_MEMBER | Throws::OTHER, Shape::Object);
        };
        let (class, name) = (self.program.class(class), encode(&name));
        let supertypes = || class.lineage().chain(class.all_interfaces());
        let methods: Vec<_> =
            supertypes().flat_map(Class::methods).filter(|it| !is_field && it.name() == &*name).collect();
        if methods.is_empty() && !supertypes().flat_map(Class::fields).any(|it| is_field && it.name() == &*name) {
            return self.answer_no(if is_field {
                "java.lang.NoSuchFieldException"
            } else {
                "java.lang.NoSuchMethodException"
            });
        }
        for method in methods.iter().filter(|method| !is_jdk(&method.class)) {
            self.run_later(method, REFLECTED | Manner::INDIRECT | Manner::CONDITIONAL);
        }
        self.undecided(Throws::NO_SUCH_MEMBER | Throws::OTHER, Shape::Object)
    }
}
