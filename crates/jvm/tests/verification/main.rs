//! Compares `tenon verify` with the HotSpot of the JDK in use.

mod generated;
#[path = "../deployments/project.rs"]
#[allow(dead_code, reason = "shared with the tests of deployments")]
mod project;
mod referee;
mod rules;
#[path = "../../../verify/tests/support/mod.rs"]
mod support;
