//! The progress bar, which appears on a terminal once work has taken a second.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tenon_application::Progress;

const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);

/// Does work that counts its progress. The bar is gone by the time that this returns.
pub(super) fn show<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        let (_working, done) = channel::<()>();
        scope.spawn(move || {
            let is_working = |time| done.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if is_working(DELAY) {
                let style = ProgressStyle::with_template("{spinner} [{wide_bar}] {human_pos} of {human_len} classes");
                let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
                let bar = ProgressBar::no_length().with_style(style);
                while is_working(INTERVAL) {
                    let (linked, all) = progress.get();
                    bar.update(|state| {
                        state.set_len(all.max(1) as u64);
                        state.set_pos(linked as u64);
                    });
                }
                bar.finish_and_clear();
            }
        });
        work()
    })
}
