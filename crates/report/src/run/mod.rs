//! What `tenon run` writes besides the program's own output: traces, and answers when loading goes wrong.

mod answers;
mod trace;

pub use answers::{write_deadlock, write_diagnosis, write_leaks, write_namesakes};
pub use trace::{write_trace_html, write_trace_json};
