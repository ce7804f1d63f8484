//! Shows where and why the verifier rejected bytecode.

use std::io::{self, Write};

use serde_json::{Value, json};
use tenon_verify::{FrameView, VerifyError};

use crate::terminal::Inert;

/// HotSpot's `Location` line, such as `a/B.run()V @3: ifle`.
fn location(error: &VerifyError) -> Option<&str> {
    error.message.lines().skip_while(|line| line.trim() != "Location:").nth(1).map(str::trim)
}

pub(crate) fn write_text(out: &mut impl Write, error: &VerifyError) -> io::Result<()> {
    let plain = error.instruction.as_ref().zip(error.pc).map(|(instruction, pc)| format!("@{pc}: {instruction}"));
    if let Some(place) = location(error).or(plain.as_deref()) {
        writeln!(out, "  instruction: {}", Inert(place))?;
    }
    if let Some(reason) = &error.reason {
        writeln!(out, "  reason: {}", Inert(reason))?;
    }
    for (label, frame) in [("expected", &error.expected), ("found", &error.found)] {
        if let Some(FrameView { locals, stack }) = frame {
            writeln!(
                out,
                "  {label} frame: locals [{}], stack [{}]",
                Inert(locals.join(", ")),
                Inert(stack.join(", "))
            )?;
        }
    }
    Ok(())
}

pub(crate) fn to_json(error: &VerifyError) -> Value {
    let frame = |frame: &Option<FrameView>| frame.as_ref().map(|it| json!({"locals": it.locals, "stack": it.stack}));
    json!({
        "location": location(error),
        "pc": error.pc,
        "instruction": error.instruction,
        "reason": error.reason,
        "expected": frame(&error.expected),
        "found": frame(&error.found),
    })
}
