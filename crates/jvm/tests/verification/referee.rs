//! Has HotSpot and `tenon verify` judge the same classes.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::project::Project;

/// `ok`, or the error's class, a colon and its whole message.
#[derive(Debug)]
pub struct Verdicts {
    pub hotspot: String,
    pub tenon: String,
    /// The stage of verification that Tenon says has failed.
    pub stage: Option<u64>,
}

pub fn first_line(verdict: &str) -> &str {
    verdict.lines().next().unwrap_or_default()
}

/// Takes classes by internal name, and gives the verdicts by internal name.
pub fn judge(classes: impl IntoIterator<Item = (String, Vec<u8>)>) -> BTreeMap<String, Verdicts> {
    let project = Project::new();
    for (name, bytes) in classes {
        project.write(&format!("classes/{name}.class"), bytes);
    }
    project.jar("classes.jar", "classes", "");
    project.write("LinkOracle.java", include_str!("../../../../tools/oracle/LinkOracle.java"));
    project.write("WholeMessages.java", include_str!("WholeMessages.java"));
    project.tool("javac", "-proc:none -d oracle LinkOracle.java WholeMessages.java");

    let hotspot = project.java("-cp oracle WholeMessages classes.jar");
    assert_eq!(hotspot.status, 0, "{}", hotspot.text);
    let tenon = project.tenon("verify --format json classes.jar");
    let report: Value = serde_json::from_str(&tenon.text).unwrap_or_else(|_| panic!("{tenon:?}"));
    let rejected: BTreeMap<_, _> = (report["rejected"].as_array().unwrap().iter())
        .map(|it| (["class", "error", "message"].map(|key| it[key].as_str().unwrap()), it["stage"].as_u64()))
        .map(|([class, error, message], stage)| (class, (format!("{error}: {message}"), stage)))
        .collect();
    assert_eq!(report["classes"], hotspot.text.lines().count());

    let verdicts = hotspot.text.lines().map(|line| {
        let columns: Vec<_> = line.splitn(3, '\t').collect();
        let hotspot = columns[columns.len() - 1].replace("\\n", "\n");
        let (tenon, stage) = rejected.get(columns[0]).map_or(("ok".into(), None), Clone::clone);
        (columns[0].replace('.', "/"), Verdicts { hotspot, tenon, stage })
    });
    verdicts.collect()
}
