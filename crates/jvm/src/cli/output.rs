//! Standard output for results.

use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::Context;

/// Writes a result that holds no styles. A closed pipe ends it quietly.
pub(super) fn plain(write: impl FnOnce(&mut BufWriter<Box<dyn Write>>) -> io::Result<()>) -> anyhow::Result<()> {
    deliver(Box::new(io::stdout().lock()), write)
}

/// Writes a result whose styles are kept only on a terminal that wants them.
pub(super) fn styled(write: impl FnOnce(&mut BufWriter<Box<dyn Write>>) -> io::Result<()>) -> anyhow::Result<()> {
    deliver(Box::new(anstream::stdout().lock()), write)
}

fn deliver(
    stream: Box<dyn Write>,
    write: impl FnOnce(&mut BufWriter<Box<dyn Write>>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
