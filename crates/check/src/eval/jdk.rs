//! What the JDK's methods give for constants: system properties, the JDK's version, and the strings that hold them.

use super::flow::Run;
use super::{Basis, Shape, Throws, Value, is_class_like};
use crate::handler::is_exit;
use crate::program::MethodId;

impl Run<'_, '_> {
    /// Evaluates a call into the JDK, whose code is not searched. `None` if it does not return.
    pub(super) fn call_jdk(&mut self, method: MethodId, arguments: &[Value]) -> Option<Value> {
        let (class, name) = (self.program.class(method.class).name(), self.program.signature(method).name);
        if is_exit(class, name) {
            return None;
        }
        if let Some(value) = self.contain(class, name, arguments) {
            return Some(value);
        }
        self.hand_over(method, arguments);
        self.derive_constants(class, name, arguments);
        if let Some(outcome) = self.reflect(method, arguments) {
            return outcome;
        }
        let basis = arguments.iter().map(|argument| argument.basis).max().unwrap_or_default();
        if let Some(value) = self.environment(class, name, arguments) {
            return Some(value);
        }
        if let Some(shape) = self.fold(class, name, arguments) {
            return Some(Value::new(shape, basis));
        }
        if !matches!((class, name), (b"java/lang/Object", b"<init>") | (b"java/lang/Thread", b"currentThread")) {
            self.may_throw(Throws::OTHER, false);
        }
        // What the JDK makes of a version string is still about the version; what it makes of an object is not.
        let is_about_platform = |it: &Value| {
            it.basis == Basis::Probe
                && matches!(
                    it.shape,
                    Shape::Text(_) | Shape::Unknown | Shape::Version | Shape::Int(_) | Shape::Instance(_)
                )
        };
        let is_pure = class.starts_with(b"java/util/regex/")
            || class == b"java/util/Optional"
            || class == b"java/util/concurrent/atomic/AtomicBoolean"
            || class.starts_with(b"java/lang/") && !class.starts_with(b"java/lang/reflect/");
        Some(if is_pure && arguments.iter().any(is_about_platform) { Value::PROBED } else { Value::UNKNOWN })
    }

    /// A call on one of the containers in which a probe's answer is kept, if it is about such an answer.
    fn contain(&mut self, class: &[u8], name: &[u8], arguments: &[Value]) -> Option<Value> {
        match (class.strip_prefix(b"java/util/")?, name, arguments) {
            (b"Optional", b"map" | b"flatMap" | b"filter" | b"ifPresent", &[empty, _])
                if empty == Value::new(Shape::Optional(false), Basis::Probe) =>
            {
                self.discard_lambda();
                Some(empty)
            }
            (b"concurrent/atomic/AtomicBoolean", b"<init>", [_, Value { basis: Basis::Probe, .. }]) => {
                self.replace_new_object(arguments[0], arguments[0].based_on(Basis::Probe));
                Some(Value::UNKNOWN)
            }
            (
                _,
                b"computeIfAbsent",
                &[_, key @ Value { shape: Shape::Text(_), .. }, Value { shape: Shape::Lambda(body), .. }],
            ) => {
                let is_name = self.evaluator.constants.text_of(key).is_some_and(|it| is_class_like(&it));
                let summary = (is_name && self.program.method(body).is_static())
                    .then(|| self.evaluator.summary(body, vec![key]))?;
                let answer = summary.result.filter(|it| it.basis == Basis::Probe)?;
                self.passing(if let Shape::Int(number) = answer.shape {
                    Value::new(Shape::Boxed(number), Basis::Probe)
                } else {
                    answer
                })
            }
            _ => None,
        }
    }

    fn environment(&mut self, class: &[u8], name: &[u8], arguments: &[Value]) -> Option<Value> {
        let release = self.program.application.release();
        let probe = |shape| Some(Value::new(shape, Basis::Probe));
        let key = || self.evaluator.constants.text_of(*arguments.first()?);
        match (class, name) {
            (b"java/lang/Runtime", b"version") => probe(Shape::Version),
            (b"java/lang/Runtime$Version", b"feature" | b"major") if arguments[0].shape == Shape::Version => {
                probe(Shape::Int(release.into()))
            }
            (b"java/lang/System", b"getProperty" | b"getenv") => {
                let key = key()?;
                let version = self.program.application.jdk().version();
                let is_own = self.program.application.jdk().feature() == release;
                let value = match &*key {
                    "java.specification.version" | "java.vm.specification.version" if release < 9 => {
                        format!("1.{release}")
                    }
                    "java.specification.version" | "java.vm.specification.version" => release.to_string(),
                    "java.version" if is_own => version.to_owned(),
                    "java.vm.name" => "OpenJDK 64-Bit Server VM".into(),
                    "java.class.version" => format!("{}.0", release + 44),
                    // Set on every JVM, to something that is not known here.
                    key if ["java.", "os.", "sun.arch.", "sun.os."].iter().any(|prefix| key.starts_with(prefix)) => {
                        let is_path = ["home", "tmpdir", "path"].iter().any(|suffix| key.ends_with(suffix));
                        return Some(if is_path { Value::UNKNOWN } else { Value::PROBED });
                    }
                    key if ["user.", "file.", "line.", "path.", "sun.", "native.", "std"]
                        .iter()
                        .any(|it| key.starts_with(it)) =>
                    {
                        return Some(Value::UNKNOWN);
                    }
                    "PATH" | "HOME" | "USER" => return Some(Value::UNKNOWN),
                    _ => return Some(arguments.get(1).copied().unwrap_or(Shape::Null.into()).based_on(Basis::Setting)),
                };
                probe(self.evaluator.constants.text(&value))
            }
            (b"java/lang/ModuleLayer", b"findModule") => Some(Value::PROBED),
            (b"java/lang/System", b"getSecurityManager") => Some(Shape::Null.into()),
            (b"java/lang/Boolean", b"getBoolean") => Some(Value::new(Shape::Int(0), Basis::Setting)),
            _ => None,
        }
    }

    /// The result of a pure method on known arguments.
    fn fold(&mut self, class: &[u8], name: &[u8], arguments: &[Value]) -> Option<Shape> {
        let class = class.strip_prefix(b"java/lang/").or_else(|| class.strip_prefix(b"java/util/"))?;
        if class == b"Optional" && name == b"empty" {
            return Some(Shape::Optional(false));
        }
        let first = *arguments.first()?;
        let text = self.evaluator.constants.text_of(first);
        let is_true = |text: &str| text.eq_ignore_ascii_case("true").into();
        Some(match (class, name, first.shape, text) {
            (b"String" | b"Object", _, _, Some(text)) => return self.fold_string(&text, name, &arguments[1..]),
            (b"Objects", b"requireNonNull", shape, _) if shape.is_null() == Some(false) => shape,
            (b"Objects", b"nonNull" | b"isNull", shape, _) => {
                Shape::Int((shape.is_null()? == (name == b"isNull")).into())
            }
            (b"Optional", b"of", ..) => Shape::Optional(true),
            (b"Optional", b"ofNullable", shape, _) => Shape::Optional(!shape.is_null()?),
            (b"Optional", b"isPresent" | b"isEmpty", Shape::Optional(holds), _) => {
                Shape::Int((holds == (name == b"isPresent")).into())
            }
            (b"Optional", b"orElse", Shape::Optional(false), _) => arguments.get(1)?.shape,
            (b"Boolean" | b"Integer", b"valueOf", Shape::Int(value), _) => Shape::Boxed(value),
            (b"Boolean" | b"Integer", b"booleanValue" | b"intValue", Shape::Boxed(value), _) => Shape::Int(value),
            (b"Boolean", b"parseBoolean", Shape::Null, _) => Shape::Int(0),
            (b"Boolean", b"parseBoolean", _, Some(text)) => Shape::Int(is_true(&text)),
            (b"Boolean", b"valueOf", Shape::Null, _) => Shape::Boxed(0),
            (b"Boolean", b"valueOf", _, Some(text)) => Shape::Boxed(is_true(&text)),
            (b"Integer", b"parseInt", _, Some(text)) if arguments.len() == 1 => Shape::Int(text.parse().ok()?),
            (b"Integer", b"valueOf", _, Some(text)) if arguments.len() == 1 => Shape::Boxed(text.parse().ok()?),
            (b"Float" | b"Double", b"parseFloat" | b"parseDouble", _, Some(text)) => {
                Shape::Real(text.parse::<f32>().ok()?.to_bits())
            }
            _ => return None,
        })
    }

    fn fold_string(&mut self, text: &str, name: &[u8], arguments: &[Value]) -> Option<Shape> {
        let constants = &mut self.evaluator.constants;
        // Positions count UTF-16 units, which are bytes only in ASCII.
        let text = Some(text).filter(|text| text.is_ascii())?;
        let operand = |at: usize| match arguments.get(at)?.shape {
            Shape::Int(unit) => char::from_u32(unit as u32).map(String::from),
            _ => constants.text_of(arguments[at]).map(|text| text.to_string()),
        };
        let position = |at: usize| match arguments.get(at)?.shape {
            Shape::Int(position) => usize::try_from(position).ok(),
            _ => None,
        };
        let truth = |holds: bool| Some(Shape::Int(holds.into()));
        let index = |found: Option<usize>| Some(Shape::Int(found.map_or(-1, |at| at as i32)));
        let result = match (name, arguments.len()) {
            (b"equals" | b"equalsIgnoreCase", 1) if arguments[0].shape == Shape::Null => return truth(false),
            (b"equals", 1) => return truth(text == operand(0)?),
            (b"equalsIgnoreCase", 1) => {
                return truth(text.eq_ignore_ascii_case(&operand(0).filter(|it| it.is_ascii())?));
            }
            (b"compareTo", 1) => {
                let other = operand(0).filter(|it| it.is_ascii())?;
                let difference =
                    text.bytes().zip(other.bytes()).map(|(a, b)| i32::from(a) - i32::from(b)).find(|&it| it != 0);
                return Some(Shape::Int(difference.unwrap_or(text.len() as i32 - other.len() as i32)));
            }
            (b"startsWith", 1) => return truth(text.starts_with(&operand(0)?)),
            (b"endsWith", 1) => return truth(text.ends_with(&operand(0)?)),
            (b"contains", 1) => return truth(text.contains(&operand(0)?)),
            (b"isEmpty", 0) => return truth(text.is_empty()),
            (b"length", 0) => return index(Some(text.len())),
            (b"indexOf", 1) => return index(text.find(&operand(0)?)),
            (b"lastIndexOf", 1) => return index(text.rfind(&operand(0)?)),
            (b"charAt", 1) => return Some(Shape::Int((*text.as_bytes().get(position(0)?)?).into())),
            (b"hashCode", 0) => {
                return Some(Shape::Int(
                    text.bytes().fold(0i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())),
                ));
            }
            (b"split", 1) => {
                let separator = match &*operand(0)? {
                    "\\." | "[.]" => '.',
                    "-" => '-',
                    _ => return None,
                };
                let parts: Vec<Value> =
                    text.trim_end_matches(separator).split(separator).map(|part| constants.text(part).into()).collect();
                return Some(constants.list(&parts));
            }
            (b"substring", 1) => text.get(position(0)?..)?.to_owned(),
            (b"substring", 2) => text.get(position(0)?..position(1)?)?.to_owned(),
            (b"replace", 2) => text.replace(&operand(0)?, &operand(1)?),
            (b"concat", 1) => text.to_owned() + &operand(0)?,
            (b"trim", 0) => text.trim_matches(|it| it <= ' ').to_owned(),
            (b"toString" | b"intern", 0) => text.to_owned(),
            (b"toLowerCase", _) => text.to_ascii_lowercase(),
            (b"toUpperCase", _) => text.to_ascii_uppercase(),
            _ => return None,
        };
        Some(constants.text(&result))
    }
}
