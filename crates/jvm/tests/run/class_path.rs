//! The VM's short cut through the class path finds what the JDK's own search would.

use std::path::Path;
use std::process::Command;

use crate::{JDK, java};

#[test]
fn classes_come_from_where_hotspot_finds_them() {
    let (root, classes) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let mut javac = Command::new(JDK.home().join("bin/javac"));
    javac.arg("-d").arg(classes.path()).arg("-sourcepath").arg(root.join("../../tests/programs"));
    assert!(javac.arg(root.join("tests/run/ClassPathCases.java")).status().unwrap().success());
    for (entries, option) in
        [("folder:absent.jar:first.jar:sealed.jar:last.jar", "-Dchild=false"), ("folder", "-Dchild=true")]
    {
        let arguments = [option, "-cp", &format!("{}:{entries}", classes.path().display()), "ClassPathCases"];
        let [hotspot, tenon] = [false, true].map(|is_tenon| {
            let folder = tempfile::tempdir().unwrap();
            let run = |is_tenon, mode: Option<&str>| {
                let output = java(is_tenon).current_dir(&folder).args(arguments).args(mode).output().unwrap();
                assert!(output.status.success(), "{output:?}");
                String::from_utf8(output.stdout).unwrap()
            };
            run(false, Some("write"));
            run(is_tenon, None)
        });
        hotspot.lines().zip(tenon.lines()).for_each(|(hotspot, tenon)| assert_eq!(tenon, hotspot, "{option}"));
        assert_eq!(tenon, hotspot);
    }
}
