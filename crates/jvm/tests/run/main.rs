//! `tenon run`, beside the HotSpot of the same JDK.
#![cfg(vm)]

mod class_path;
mod coverage;
mod image;
mod launcher;
mod programs;

use std::process::Command;
use std::sync::LazyLock;

use tenon_archive::Jdk;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::locate(None).unwrap());

/// One side's `java`, with a limit on its time.
fn java(is_tenon: bool) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", "300"]).env("LC_ALL", "C.UTF-8");
    command.env("TENON_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    match is_tenon {
        true => command.args([env!("CARGO_BIN_EXE_tenon"), "run", "--jdk"]).arg(JDK.home()),
        false => command.arg(JDK.home().join("bin/java")),
    };
    command
}
