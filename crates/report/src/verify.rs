//! The output of `tenon verify`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};
use tenon_application::{Rejection, Verification};

use crate::bytecode;
use crate::terminal::{ERROR, GOOD, Inert, STRONG, count, first_line, number, simple_name};

/// Writes each cause once, with the classes that it brings down, and a summary.
pub fn write_text(out: &mut impl Write, verification: &Verification) -> io::Result<()> {
    let mut causes: BTreeMap<_, Vec<(&str, &Rejection)>> = BTreeMap::new();
    for (name, rejection) in verification.rejections() {
        causes.entry((rejection.error, &rejection.message)).or_default().push((name, rejection));
    }
    for ((error, message), classes) in &causes {
        let Some((name, rejection)) = classes.iter().min_by_key(|(_, rejection)| rejection.needs.len()) else {
            continue;
        };
        writeln!(
            out,
            "{ERROR}error{ERROR:#}{STRONG}: {}: {}{STRONG:#}",
            simple_name(error),
            Inert(first_line(message))
        )?;
        write!(out, "  in {} from {}", Inert(name), Inert(&rejection.source))?;
        match classes.len() - 1 {
            0 => writeln!(out)?,
            more => writeln!(out, ", and {}", count(more, "more class"))?,
        }
        rejection.needs.iter().try_for_each(|need| writeln!(out, "  {}", Inert(need)))?;
        if let Some((stage, title)) = rejection.phase.stage() {
            writeln!(out, "  failed verification stage {stage} of 4: {title}")?;
        }
        if let Some(error) = &rejection.bytecode {
            bytecode::write_text(out, error)?;
        }
        writeln!(out)?;
    }
    let (classes, jdk) = (count(verification.verdicts.len(), "class"), Inert(&verification.jdk));
    match verification.rejections().count() {
        0 => writeln!(out, "{GOOD}ok{GOOD:#}: {classes} loaded and linked (JDK {jdk})"),
        rejected => {
            writeln!(
                out,
                "{ERROR}{} of {classes} rejected{ERROR:#}, for {} (JDK {jdk})",
                number(rejected),
                count(causes.len(), "reason")
            )
        }
    }
}

/// Writes a line for each class: its name and `ok`, or its name, the error and the first line of the message.
pub fn write_tsv(out: &mut impl Write, verification: &Verification) -> io::Result<()> {
    let field = |text: &str| text.replace(|character: char| character.is_ascii_control(), " ");
    for verdict in &verification.verdicts {
        match verdict.name.bytes().any(|byte| byte.is_ascii_control()) {
            true => out.write_all(field(&verdict.name).as_bytes())?,
            false => out.write_all(verdict.name.as_bytes())?,
        }
        match &verdict.rejection {
            None => out.write_all(b"\tok\n")?,
            Some(rejection) => writeln!(out, "\t{}\t{}", rejection.error, field(first_line(&rejection.message)))?,
        }
    }
    Ok(())
}

/// Writes the number of classes, and each rejected class in full.
pub fn write_json(out: &mut impl Write, verification: &Verification) -> io::Result<()> {
    let rejected = verification.rejections().map(|(name, rejection)| {
        json!({
            "class": name,
            "source": rejection.source,
            "error": rejection.error,
            "message": rejection.message,
            "phase": rejection.phase.name(),
            "stage": rejection.phase.stage().map(|stage| stage.0),
            "needs": rejection.needs,
            "bytecode": rejection.bytecode.as_ref().map(bytecode::to_json),
        })
    });
    let rejected: Vec<Value> = rejected.collect();
    let document =
        json!({"schema": 1, "jdk": verification.jdk, "classes": verification.verdicts.len(), "rejected": rejected});
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}
