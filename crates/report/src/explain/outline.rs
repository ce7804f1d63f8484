//! Words an explanation as headings, lines and tables, for the terminal and the web page alike.

use tenon_explain::{
    Explanation, FieldSlot, Initialization, Loading, MethodSlot, MethodWalk, Preparation, Problem, Usage, Verdict,
    Verification,
};

use crate::terminal::{first_line, simple_name};

pub(super) enum Block {
    Heading(String),
    /// A line, and how far it is indented.
    Line(usize, Tone, String),
    /// Rows of equal length.
    Table(Vec<Vec<String>>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Tone {
    Plain,
    Faint,
    Strong,
    Error,
    Help,
}

pub(super) fn title(explanation: &Explanation) -> String {
    match &explanation.member {
        Some(member) => format!("{}.{member}", explanation.class),
        None => explanation.class.clone(),
    }
}

pub(super) fn blocks(explanation: &Explanation) -> Vec<Block> {
    let mut outline = Outline(Vec::new());
    if explanation.member.is_none() || !explanation.links() {
        outline.loading(&explanation.loading);
        outline.verification(&explanation.verification, &explanation.class);
    }
    if let Some((preparation, initialization)) =
        explanation.preparation.as_ref().zip(explanation.initialization.as_ref())
    {
        match &explanation.member {
            Some(member) => outline.fields(preparation, |field| field.name == *member),
            None => {
                outline.fields(preparation, |_| true);
                outline.tables(preparation);
                outline.initialization(initialization);
            }
        }
    }
    explanation.methods.iter().for_each(|method| outline.method(method));
    explanation.usage.iter().for_each(|usage| outline.usage(usage));
    outline.0
}

struct Outline(Vec<Block>);

impl Outline {
    fn heading(&mut self, heading: &str) {
        self.0.push(Block::Heading(heading.into()));
    }

    fn line(&mut self, depth: usize, tone: Tone, line: impl Into<String>) {
        self.0.push(Block::Line(depth, tone, line.into()));
    }

    /// A table under its caption, unless it has no rows.
    fn table<const N: usize>(&mut self, caption: &str, rows: impl IntoIterator<Item = [String; N]>) {
        let rows: Vec<_> = rows.into_iter().map(Vec::from).collect();
        if !rows.is_empty() {
            self.line(1, Tone::Plain, format!("{caption}:"));
            self.0.push(Block::Table(rows));
        }
    }

    fn problem(&mut self, depth: usize, problem: &Problem) {
        self.line(depth, Tone::Error, format!("{}: {}", simple_name(problem.error), first_line(&problem.message)));
        let details = problem.message.lines().skip(1).filter(|line| !line.trim().is_empty());
        details
            .chain(problem.explanation.iter().map(String::as_str))
            .for_each(|it| self.line(depth + 1, Tone::Plain, it));
        self.line(depth + 1, Tone::Help, format!("help: {}", problem.help));
    }

    fn loading(&mut self, loading: &Loading) {
        self.heading("Load");
        let mut rows = Vec::new();
        for search in &loading.searches {
            if search.copies.is_empty() {
                rows.push([search.loader.clone(), "-".into(), "has no copy".into()]);
            }
            for copy in &search.copies {
                let fate = match copy.differs {
                    _ if copy.wins => "wins",
                    Some(true) => "shadowed, and differs",
                    Some(false) => "shadowed, and is the same",
                    None => "shadowed",
                };
                rows.push([search.loader.clone(), copy.source.clone(), fate.into()]);
            }
        }
        self.table(&format!("delegation {}, searched in this order", loading.delegation.join(" -> ")), rows);
        let row =
            |it: &tenon_explain::Supertype| [format!("{} {}", it.kind, it.class), it.loader.clone(), it.source.clone()];
        self.table("supertypes load first", loading.order.iter().map(row));
        loading.problem.iter().for_each(|problem| self.problem(1, problem));
    }

    fn verification(&mut self, verification: &Verification, class: &str) {
        self.heading("Verify");
        let rows = verification.stages.iter().map(|stage| {
            let verdict = match stage.verdict {
                Verdict::Passed => "passed",
                Verdict::Failed => "FAILED",
                Verdict::Skipped => "skipped",
                Verdict::NotReached => "not reached",
            };
            [format!("{} {}", stage.number, stage.name), verdict.into(), stage.detail.clone()]
        });
        self.table("the four stages", rows);
        let rows = verification.loads.iter().map(|load| {
            [
                load.class.clone(),
                if load.verifying == class { String::new() } else { format!("for {}", load.verifying) },
            ]
        });
        self.table("to compare types, the verifier loads", rows);
        let mut shown = std::collections::HashSet::new();
        let problems = verification.stages.iter().flat_map(|stage| &stage.problems);
        problems.filter(|problem| shown.insert(&problem.message)).for_each(|problem| self.problem(1, problem));
    }

    fn fields(&mut self, preparation: &Preparation, is_shown: impl Fn(&&FieldSlot) -> bool) {
        let start = self.0.len();
        let declaration = |field: &FieldSlot| format!("{} {}", field.source_type, field.name);
        let statics = preparation.statics.iter().filter(&is_shown).map(|field| {
            let origin = if field.is_constant { "a ConstantValue; " } else { "" };
            let change = match field.assigned_by.as_deref() {
                Some("<clinit>") => "<clinit> assigns it".into(),
                Some(method) => format!("<clinit> calls {method}, which assigns it"),
                None => "<clinit> leaves it".into(),
            };
            [
                format!("+{}", field.offset),
                declaration(field),
                format!("= {}", field.value),
                format!("{origin}{change}"),
            ]
        });
        self.table("statics, before any code runs", statics);
        if let Some(size) = preparation.instance_size {
            let rows = preparation.fields.iter().filter(&is_shown);
            let caption = format!("an instance has {size} bytes, {} of them its header", preparation.header_size);
            self.table(
                &caption,
                rows.map(|it| [format!("+{}", it.offset), declaration(it), format!("of {}", it.class)]),
            );
        }
        if self.0.len() > start {
            self.0.insert(start, Block::Heading("Prepare".into()));
        }
    }

    fn tables(&mut self, preparation: &Preparation) {
        let has_fields = !preparation.statics.is_empty() || !preparation.fields.is_empty();
        if !has_fields && !preparation.virtual_table.is_empty() {
            self.heading("Prepare");
        }
        let row = |slot: &MethodSlot| {
            let error = slot.error.map(|error| format!("no code: {}", simple_name(error)));
            [slot.slot.to_string(), slot.method.clone(), error.unwrap_or_default()]
        };
        self.table("virtual table", preparation.virtual_table.iter().map(row));
        for table in &preparation.interface_tables {
            self.table(&format!("table for {}", table.interface), table.slots.iter().map(row));
        }
    }

    fn initialization(&mut self, initialization: &Initialization) {
        self.heading("Initialize");
        let code = |has_code| if has_code { "runs <clinit>" } else { "has no <clinit>" };
        self.table(
            "in this order, unless done before",
            initialization.order.iter().map(|it| [it.class.clone(), code(it.has_code).into()]),
        );
        self.table("its <clinit> can initialize", initialization.triggers.iter().map(|class| [class.clone()]));
    }

    fn method(&mut self, walk: &MethodWalk) {
        self.heading(&walk.method);
        if walk.steps.is_empty() {
            self.line(1, Tone::Plain, "it is abstract or native, and has no bytecode");
        }
        let mut known_locals = None;
        for step in &walk.steps {
            self.line(1, Tone::Strong, format!("{:4}: {}", step.pc, step.instruction));
            if let Some(frame) = &step.frame {
                let is_new = known_locals.replace(&frame.locals) != Some(&frame.locals);
                let locals = if is_new { format!(", locals [{}]", frame.locals.join(", ")) } else { String::new() };
                self.line(4, Tone::Faint, format!("stack [{}]{locals}", frame.stack.join(", ")));
            }
            let mut form = step.operations.join(", ");
            if let Some(reference) = &step.reference {
                for (position, entry) in reference.entries.iter().enumerate() {
                    self.line(4 + position.min(1), Tone::Plain, entry);
                }
                reference.direct.iter().for_each(|direct| self.line(4, Tone::Plain, format!("resolves to {direct}")));
                reference.problem.iter().for_each(|problem| self.problem(4, problem));
                form.extend(reference.quickened.iter().map(|op| format!(", quickened to {op}")));
            }
            if !form.is_empty() {
                self.line(4, Tone::Help, format!("runs as {form}"));
            }
        }
    }

    fn usage(&mut self, usage: &Usage) {
        self.heading("Use");
        let entries = usage.entry_points.join(", ");
        let verdict = match usage.reason {
            "unreachable" => format!("not reachable from {entries}"),
            _ if usage.path.is_empty() => format!("it is among the entry points: {entries}"),
            "conditional" => format!("reachable from {entries}, for some settings or calls from the JDK"),
            "reflection" => format!("perhaps reachable from {entries}, by reflection that could not be followed"),
            _ => format!("reachable from {entries}"),
        };
        let row = |call: &tenon_explain::Call| {
            [call.method.clone(), call.line.map(|line| format!("line {line}")).unwrap_or_default(), call.source.clone()]
        };
        match usage.path.is_empty() {
            true => self.line(1, Tone::Plain, verdict),
            false => self.table(&verdict, usage.path.iter().map(row)),
        }
    }
}
