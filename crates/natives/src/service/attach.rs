//! The socket through which a tool of the same user attaches, to load an agent or to ask for a thread dump.
//!
//! The tool leaves a file named after the process and sends `SIGQUIT`; only then is the socket opened.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::OnceLock;
use std::time::Duration;

use super::agent::{self, Occasion};
use crate::lang::backtrace::report;
use crate::lang::thread_life;
use crate::prelude::*;

/// The longest request, as on HotSpot.
const MAX_REQUEST: u64 = 4096;

static SOCKET: OnceLock<String> = OnceLock::new();

fn is_trusted(user: libc::uid_t) -> bool {
    user == 0 || user == rustix::process::geteuid().as_raw()
}

/// Opens the socket if a tool has asked for that, and tells whether one has.
pub(crate) fn answer_request() -> bool {
    let id = std::process::id();
    let is_asked = |folder| fs::metadata(format!("{folder}/.attach_pid{id}")).is_ok_and(|file| is_trusted(file.uid()));
    if !settings().accepts_tools || !is_asked(".") && !is_asked("/tmp") {
        return false;
    }
    if SOCKET.get().is_none()
        && let Err(error) = listen(SOCKET.get_or_init(|| format!("/tmp/.java_pid{id}")))
    {
        eprintln!("Tenon warning: no tool can attach: {error}");
    }
    true
}

/// Removes the socket as the process ends.
pub(crate) fn close() {
    let _ = SOCKET.get().map(fs::remove_file);
}

fn listen(path: &str) -> io::Result<()> {
    let unready = format!("{path}.tmp");
    let _ = fs::remove_file(&unready);
    let listener = UnixListener::bind(&unready)?;
    fs::set_permissions(&unready, Permissions::from_mode(0o600))?;
    fs::rename(&unready, path)?;
    let serve = move || {
        let Ok(t) = Thread::attach() else { return };
        let adopted = t.scope(|t| thread_life::adopt(t, thread_life::system_group(), Some("Attach Listener"), true));
        while let Some((stream, _)) = adopted.ok().and_then(|()| t.blocking(|| listener.accept()).ok()) {
            // A tool that goes away is its own concern.
            let _ = t.scope(|t| serve(t, &stream));
        }
        t.leave_java();
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(serve).map(drop)
}

/// A request is a version, a command and three arguments, each ended by a zero byte.
fn serve(t: &mut Thread, mut stream: &UnixStream) -> io::Result<()> {
    if !is_trusted(rustix::net::sockopt::socket_peercred(stream)?.uid.as_raw()) {
        return Ok(());
    }
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    let words =
        t.blocking(|| BufReader::new(stream.take(MAX_REQUEST)).split(0).take(5).collect::<io::Result<Vec<_>>>())?;
    let reply = match words.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
        [b"1", b"load", b"instrument", _, request] => match agent::start(t, request, Occasion::Attached) {
            Ok(()) => "0\nreturn code: 0\n".into(),
            Err(thrown) => {
                eprintln!("{}\nAgent failed to start!", report(t, t.catch(thrown)));
                "0\nreturn code: 102\n".into()
            }
        },
        [b"1", b"threaddump", ..] | [b"1", b"jcmd", b"Thread.print", ..] => {
            format!("0\n{}", super::thread_dump::text(t))
        }
        _ => "-1\nTenon answers only requests for a Java agent or a thread dump\n".into(),
    };
    t.blocking(|| stream.write_all(reply.as_bytes()))
}
