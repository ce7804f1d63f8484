//! A check's report as SARIF and as a web page.

use serde_json::{Value, json};

use crate::project::conflict;

#[test]
fn sarif_points_at_the_line_in_the_source_tree() {
    let project = conflict();
    project.copy("sources/app/1/Main.java", "src/main/java/app/Main.java");
    let run = project.tenon("check --format sarif --main app.Main app lib-1.jar");
    let sarif: Value = serde_json::from_str(&run.ends(1, r#""version": "2.1.0""#).text).unwrap();
    let (result, rules) = (&sarif["runs"][0]["results"][0], &sarif["runs"][0]["tool"]["driver"]["rules"]);
    assert_eq!(rules[result["ruleIndex"].as_u64().unwrap() as usize]["id"], "java.lang.NoSuchMethodError");
    let place = json!({"artifactLocation": {"uri": "src/main/java/app/Main.java"}, "region": {"startLine": 1}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(result["codeFlows"][0]["threadFlows"][0]["locations"][0]["location"]["physicalLocation"], place);
}

#[test]
fn the_page_draws_the_jars_and_keeps_their_names_as_text() {
    let project = conflict();
    project.copy("lib-1.jar", "<img>&.jar");
    let run = project.tenon("check --format html --main app.Main app <img>&.jar lib-2.jar");
    run.ends(1, "&#39;void lib.Lib.two()&#39;").ends(1, ">&#60;img&#62;&#38;.jar</text>").ends(1, ">lib-2.jar</text>");
    assert!(!run.text.contains("<img>"));
}
