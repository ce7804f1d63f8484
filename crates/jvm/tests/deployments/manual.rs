//! Runs the commands in `docs/life-cycle.md`, and holds their output against the page.

use std::fs;
use std::path::Path;

use crate::project::Project;

/// Whether a line of the page, in which `…` stands for anything, is this line of output.
fn fits(shown: &str, line: &str) -> bool {
    match shown.split_once('…') {
        None => shown == line,
        Some((head, rest)) => line
            .strip_prefix(head)
            .is_some_and(|tail| (0..=tail.len()).any(|start| tail.get(start..).is_some_and(|tail| fits(rest, tail)))),
    }
}

#[test]
fn the_life_of_a_class_is_as_the_manual_says() {
    let (project, root) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let read = |name: &str| fs::read_to_string(root.join(name)).unwrap().replace('\r', "");
    let page = read("docs/life-cycle.md");
    for name in ["plugin/Main.java", "host/Host.java"] {
        project.write(name, read(&format!("examples/life/{name}")));
    }
    assert!(page.contains(&read("examples/life/plugin/Main.java")));
    let blocks = page.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let sessions: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(sessions.len() >= 7);
    for session in sessions {
        let mut shown = session.lines();
        let (program, arguments) = shown.next().unwrap().split_once(' ').unwrap();
        if program != "tenon" {
            project.tool(program, arguments);
            continue;
        }
        let run = project.tenon(arguments);
        let mut output = run.ends(0, "").text.lines();
        for line in shown.filter(|line| line.trim() != "…") {
            assert!(output.any(|actual| fits(line, actual)), "tenon {arguments} lacks {line:?}:\n{}", run.text);
        }
    }
}
