//! The answers that follow a failure on standard error.

use std::io::{self, Write};

use tenon_check::Finding;
use tenon_trace::{Definition, Leak, Waiter};

use crate::terminal::{ERROR, Inert, NOTE, STRONG, WARNING, count, first_line, simple_name};

/// Writes `check`'s diagnosis of a linkage error that nothing caught.
pub fn write_diagnosis(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let (error, message) = (simple_name(finding.error), Inert(first_line(&finding.message)));
    writeln!(out, "{NOTE}tenon{NOTE:#}{STRONG}: the cause of {error}: {message}{STRONG:#}")?;
    finding.diagnosis.explanation.iter().try_for_each(|fact| writeln!(out, "  {}", Inert(fact)))?;
    writeln!(out, "  {NOTE}help{NOTE:#}: {}", Inert(&finding.diagnosis.help))
}

/// Explains a failed cast to a class whose name several loaders have defined.
pub fn write_namesakes(out: &mut impl Write, class: &str, definitions: &[Definition]) -> io::Result<()> {
    let (class, number) = (Inert(class), definitions.len());
    writeln!(out, "{NOTE}tenon{NOTE:#}{STRONG}: {number} different classes are named {class}{STRONG:#}")?;
    for Definition { loader, source } in definitions {
        let source = source.as_ref().map(|source| format!(" from {source}")).unwrap_or_default();
        writeln!(out, "  loader {} defined one{}", Inert(loader), Inert(source))?;
    }
    writeln!(out, "  {NOTE}help{NOTE:#}: keep one copy, in a loader that both sides ask first, such as their parent")
}

/// Writes a cycle of threads that wait for each other's initializers.
pub fn write_deadlock(out: &mut impl Write, cycle: &[Waiter]) -> io::Result<()> {
    writeln!(
        out,
        "{ERROR}tenon{ERROR:#}{STRONG}: initialization deadlock of {}{STRONG:#}",
        count(cycle.len(), "thread")
    )?;
    for (waiter, next) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
        let [thread, class, holder] = [&waiter.thread, &waiter.class, &next.thread].map(Inert);
        writeln!(out, "  \"{thread}\" waits for {class}, which \"{holder}\" is initializing")?;
        waiter.stack.iter().try_for_each(|place| writeln!(out, "    at {}", Inert(place)))?;
    }
    writeln!(
        out,
        "  {NOTE}help{NOTE:#}: break the cycle of initializers, or use one of these classes before the threads start"
    )
}

/// Writes the loaders that are alive at exit.
pub fn write_leaks(out: &mut impl Write, leaks: &[Leak]) -> io::Result<()> {
    if leaks.is_empty() {
        return writeln!(out, "{NOTE}tenon{NOTE:#}: no class loader of the program's own is still alive");
    }
    for Leak { loader, classes, chain } in leaks {
        let (loader, classes) = (Inert(loader), count(*classes, "class"));
        writeln!(out, "{WARNING}tenon{WARNING:#}{STRONG}: loader {loader} is still alive, with {classes}{STRONG:#}")?;
        for (position, link) in chain.iter().enumerate() {
            writeln!(out, "  {} {}", if position == 0 { "held by" } else { "->" }, Inert(link))?;
        }
    }
    Ok(())
}
