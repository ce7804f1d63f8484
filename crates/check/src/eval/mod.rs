//! Evaluates methods on constants, to find the code that can run with this JDK and this class path.
//!
//! This is what makes a guard a guard: `Class.forName` of an absent class throws, a test of the JDK's version has one
//! answer, and the code behind them is never reached. Whatever is not known takes every branch.

mod action;
mod branch;
mod call;
mod callback;
mod constant;
mod dynamic;
mod evidence;
mod exception;
mod field;
mod flow;
mod instances;
mod jdk;
mod kept;
mod listing;
mod member;
mod mention;
mod outcome;
mod probe;
mod reflection;
mod service;
mod step;
mod value;

use std::rc::Rc;

pub(crate) use action::{Act, Action, Arguments, Lambda, Level, Manner, Through};
pub(crate) use callback::runs_elsewhere;
pub(crate) use constant::is_equals;
pub(crate) use evidence::Evidence;

use hashbrown::HashMap;

pub(crate) use listing::{Listing, listing_failure};
pub(crate) use mention::is_dynamic;
pub(crate) use outcome::is_verdict;
pub(crate) use service::provider_acts;
use tenon_link::ClassId;
use value::Constants;
pub(crate) use value::{Basis, Shape, Value, is_class_like};

use crate::failure::Failure;
use crate::program::{FieldId, MethodId, Program};
use crate::table::ByMember;

/// How deeply evaluation follows calls.
const MAX_DEPTH: usize = 48;

/// How many sets of constant arguments one method is evaluated for, so that recursion on them ends.
const MAX_CONTEXTS: u32 = 4096;

bitflags::bitflags! {
    /// Kinds of exception.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Throws: u8 {
        const CLASS_NOT_FOUND = 1;
        const NO_SUCH_MEMBER = 2;
        const LINKAGE = 4;
        const OTHER = 8;
    }
}

/// A linkage error that has certainly been thrown. Evaluation goes on past it, so that later errors are found too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Doom {
    error: ClassId,
    is_absence: bool,
    /// Its position among the failures met, unless it stands for any exception of an initializer.
    failure: Option<u32>,
}

/// What a caller sees of a method.
#[derive(Debug, Default)]
struct Summary {
    /// What it returns (anything, for `void`); `None` if it never does.
    result: Option<Value>,
    /// The linkage error that every way through it meets.
    doom: Option<Doom>,
    throws: Throws,
    /// Whether what it does depends on a probe.
    probes: bool,
    /// Whether it runs a probe for its effect: to keep the answer in a static.
    sets_up_probe: bool,
    /// A bit for each of its first local variables that it never reads.
    unread: u32,
    /// Its reflection on constants.
    reflected: Vec<Action>,
    /// What each field of its own class holds after it, and whether it is sure to have been written.
    writes: Vec<(u16, Value, bool)>,
}

impl Summary {
    fn unknown() -> Self {
        Self { result: Some(Value::UNKNOWN), throws: Throws::all(), ..Self::default() }
    }
}

/// What a method does.
pub(crate) struct Evaluation {
    pub(crate) actions: Vec<Action>,
    /// Whether a probe keeps some of its code from running.
    pub(crate) has_guard: bool,
    /// Whether it has a `catch`.
    pub(crate) has_handlers: bool,
    /// Whether it may branch on the constants of an enum.
    pub(crate) tests_constants: bool,
}

/// What has been worked out of a method.
#[derive(Default)]
struct Seen {
    /// For unknown arguments.
    summary: Option<Rc<Summary>>,
    /// The actions found while making that summary, until they are asked for.
    spare: Option<Box<Evaluation>>,
    /// The number of sets of constant arguments that it has been evaluated for.
    contexts: u32,
}

pub(crate) struct Evaluator<'p> {
    program: &'p Program<'p>,
    constants: Constants,
    methods: ByMember<Seen>,
    /// For constant arguments.
    summaries: HashMap<(MethodId, Arguments), Rc<Summary>>,
    fields: ByMember<Option<Value>>,
    /// What the initializers being evaluated have stored so far.
    provisional: HashMap<FieldId, Value>,
    /// For each of the JDK's methods that is called.
    functions: ByMember<Option<callback::Functions>>,
    instances: instances::Instances,
    unknown: Rc<Summary>,
    active: Vec<MethodId>,
    buffers: Vec<flow::Buffers>,
    has_clojure: bool,
    /// The failure that each static holds, which its class's initializer has caught and put there.
    kept: HashMap<FieldId, Failure>,
    /// The failures that have been met, for a [`Doom`] to refer to.
    failures: Vec<Failure>,
    /// The `Class` that each constructor being evaluated has put in a final field of its object.
    held: Vec<(FieldId, Value)>,
    pub(crate) evidence: Evidence,
}

impl<'p> Evaluator<'p> {
    pub(crate) fn new(program: &'p Program<'p>) -> Self {
        Self {
            program,
            constants: Constants::default(),
            summaries: HashMap::new(),
            methods: ByMember::default(),
            fields: ByMember::default(),
            provisional: HashMap::new(),
            functions: ByMember::default(),
            instances: instances::Instances::default(),
            unknown: Rc::new(Summary::unknown()),
            active: Vec::new(),
            buffers: Vec::new(),
            has_clojure: program
                .application
                .realms()
                .iter()
                .any(|it| it.class_path.find_class(b"clojure/lang/RT").is_some()),
            kept: HashMap::new(),
            failures: Vec::new(),
            held: Vec::new(),
            evidence: Evidence::default(),
        }
    }

    /// What a method does when called with these arguments; `None` if it has no code that can run.
    pub(crate) fn evaluate(&mut self, method: MethodId, arguments: &[Value]) -> Option<Evaluation> {
        if arguments.is_empty()
            && let Some(evaluation) = self.seen(method).spare.take()
        {
            return Some(*evaluation);
        }
        let (summary, evaluation) = self.run(method, arguments)?;
        if arguments.is_empty() {
            self.seen(method).summary.get_or_insert_with(|| Rc::new(summary));
        }
        Some(evaluation)
    }

    fn seen(&mut self, method: MethodId) -> &mut Seen {
        self.methods.at(method.class, method.index)
    }

    fn run(&mut self, method: MethodId, arguments: &[Value]) -> Option<(Summary, Evaluation)> {
        let code = self.program.code(method)?;

        self.active.push(method);
        let held = self.held.len();
        let mut outcome = flow::Run::new(self, method, code, false).finish(arguments);
        let mut acts =
            outcome.1.actions.iter().map(|action| &action.act).skip_while(|act| !matches!(act, Act::Call(..)));
        if acts.any(|act| matches!(act, Act::Fail(_))) {
            outcome = flow::Run::new(self, method, code, true).finish(arguments);
        }
        self.active.pop();
        self.held.truncate(held);
        if outcome.0.result == Some(Value::new(Shape::Int(0), Basis::Probe))
            && self.program.signature(method).descriptor == b"()Z"
            && self.program.method(method).is_virtual()
        {
            self.evidence.unavailable.insert(method.class);
        }
        Some(outcome)
    }

    /// What callers see of a method. Pass no arguments where none is known.
    fn summary(&mut self, method: MethodId, arguments: Arguments) -> Rc<Summary> {
        let key = (method, arguments);
        let has_context = !key.1.is_empty();
        if let Some(summary) = if has_context { self.summaries.get(&key) } else { self.seen(method).summary.as_ref() } {
            return summary.clone();
        }
        if self.active.len() >= MAX_DEPTH || self.active.contains(&method) {
            return self.unknown.clone();
        }
        self.seen(method).contexts += u32::from(has_context);
        if has_context && self.seen(method).contexts > MAX_CONTEXTS {
            return self.summary(method, Arguments::new());
        }
        let (summary, evaluation) = self.run(method, &key.1).unzip();
        let summary = summary.map_or_else(|| self.unknown.clone(), Rc::new);
        if has_context {
            self.summaries.insert(key, summary.clone());
        } else {
            let seen = self.seen(method);
            (seen.summary, seen.spare) = (Some(summary.clone()), evaluation.map(Box::new));
        }
        summary
    }
}

/// Drops the trailing arguments that tell nothing, so that equal knowledge compares equal.
pub(crate) fn trimmed(arguments: &[Value]) -> &[Value] {
    &arguments[..arguments.iter().rposition(|it| *it != Value::UNKNOWN).map_or(0, |last| last + 1)]
}

/// What a callee gets to know of its arguments.
fn passed(arguments: &[Value]) -> Arguments {
    let is_lost = |it: &Value| matches!(it.shape, Shape::Object | Shape::List(_) | Shape::Lambda(_));
    let count = arguments.iter().rposition(|it| *it != Value::UNKNOWN && !is_lost(it)).map_or(0, |last| last + 1);
    arguments[..count].iter().map(|it| if is_lost(it) { Value::UNKNOWN } else { *it }).collect()
}
