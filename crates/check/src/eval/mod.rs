//! Evaluates methods on constants, to find the code that can run with this JDK and this class path.
//!
//! This is what makes a guard a guard: `Class.forName` of an absent class throws, a test of the JDK's version has one
//! answer, and the code behind them is never reached. Whatever is not known takes every branch.

mod action;
mod branch;
mod call;
mod callback;
mod dynamic;
mod exception;
mod field;
mod flow;
mod jdk;
mod mention;
mod outcome;
mod reflection;
mod service;
mod step;
mod value;

use std::rc::Rc;

pub(crate) use action::{Act, Action, Arguments, Lambda, Level, Manner};
pub(crate) use callback::runs_elsewhere;
use hashbrown::{HashMap, HashSet};
pub(crate) use mention::is_dynamic;
pub(crate) use reflection::{Listing, listing_failure};
pub(crate) use service::provider_acts;
use tenon_link::ClassId;
use value::Constants;
pub(crate) use value::{Basis, Shape, Value, is_class_like};

use crate::program::{MethodId, Program};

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
}

pub(crate) struct Evaluator<'p> {
    program: &'p Program<'p>,
    constants: Constants,
    summaries: HashMap<(MethodId, Arguments), Rc<Summary>>,
    contexts: HashMap<MethodId, u32>,
    /// The actions found while summarizing a method for unknown arguments, until they are asked for.
    spare: HashMap<MethodId, Evaluation>,
    fields: HashMap<(ClassId, u16), Value>,
    /// What the initializers being evaluated have stored so far.
    provisional: HashMap<(ClassId, u16), Value>,
    /// For each of the JDK's methods that is called.
    functions: HashMap<MethodId, callback::Functions>,
    /// The classes that evaluated code instantiates.
    instances: HashSet<ClassId>,
    unknown: Rc<Summary>,
    active: Vec<MethodId>,
    has_clojure: bool,
    /// The missing classes whose names the code has as strings.
    pub(crate) sought: HashSet<Vec<u8>>,
}

impl<'p> Evaluator<'p> {
    pub(crate) fn new(program: &'p Program<'p>) -> Self {
        Self {
            program,
            constants: Constants::default(),
            summaries: HashMap::new(),
            contexts: HashMap::new(),
            spare: HashMap::new(),
            fields: HashMap::new(),
            provisional: HashMap::new(),
            functions: HashMap::new(),
            instances: HashSet::new(),
            unknown: Rc::new(Summary::unknown()),
            active: Vec::new(),
            has_clojure: program
                .application
                .realms()
                .iter()
                .any(|it| it.class_path.find_class(b"clojure/lang/RT").is_some()),
            sought: HashSet::new(),
        }
    }

    /// What a method does when called with these arguments; `None` if it has no code that can run.
    pub(crate) fn evaluate(&mut self, method: MethodId, arguments: &[Value]) -> Option<Evaluation> {
        if arguments.is_empty()
            && let Some(evaluation) = self.spare.remove(&method)
        {
            return Some(evaluation);
        }
        let (summary, evaluation) = self.run(method, arguments)?;
        if arguments.is_empty() {
            self.summaries.entry((method, Arguments::new())).or_insert_with(|| Rc::new(summary));
        }
        Some(evaluation)
    }

    fn run(&mut self, method: MethodId, arguments: &[Value]) -> Option<(Summary, Evaluation)> {
        let body = self.program.body(method.class)?;
        let code = body.code(method.index)?;
        self.active.push(method);
        let mut outcome = flow::Run::new(self, &body, method, code, false).finish(arguments);
        let mut acts =
            outcome.1.actions.iter().map(|action| &action.act).skip_while(|act| !matches!(act, Act::Call(..)));
        if acts.any(|act| matches!(act, Act::Fail(_))) {
            outcome = flow::Run::new(self, &body, method, code, true).finish(arguments);
        }
        self.active.pop();
        Some(outcome)
    }

    /// What callers see of a method. Pass no arguments where none is known.
    fn summary(&mut self, method: MethodId, arguments: Arguments) -> Rc<Summary> {
        let key = (method, arguments);
        if let Some(summary) = self.summaries.get(&key) {
            return summary.clone();
        }
        if self.active.len() >= MAX_DEPTH || self.active.contains(&method) {
            return self.unknown.clone();
        }
        if !key.1.is_empty() {
            let contexts = self.contexts.entry(method).or_default();
            *contexts += 1;
            if *contexts > MAX_CONTEXTS {
                return self.summary(method, Arguments::new());
            }
        }
        let summary = match self.run(method, &key.1) {
            Some((summary, evaluation)) => {
                if key.1.is_empty() {
                    self.spare.insert(method, evaluation);
                }
                Rc::new(summary)
            }
            None => self.unknown.clone(),
        };
        self.summaries.insert(key, summary.clone());
        summary
    }
}

/// Drops the trailing arguments that tell nothing, so that equal knowledge compares equal.
pub(crate) fn trim(arguments: &mut Arguments) {
    while arguments.last() == Some(&Value::UNKNOWN) {
        arguments.pop();
    }
}
