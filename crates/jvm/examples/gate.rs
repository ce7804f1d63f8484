//! Checks the jars and folders on the command line, as a build tool would: `cargo run --example gate -- app.jar lib`.

use std::process::ExitCode;

use tenon_jvm::check::{self, Severity};
use tenon_jvm::{Application, Options};

fn main() -> Result<ExitCode, check::Error> {
    let application = Application::open(&Options::paths(std::env::args_os().skip(1)))?;
    let report = check::check(&application, &check::Options::default())?;
    for finding in report.with_severity(Severity::Error) {
        println!("{}: {}", finding.error, finding.message);
        finding.sites.iter().for_each(|site| println!("  at {site} in {}", site.source));
        println!("  {}", finding.diagnosis.help);
    }
    Ok(if report.with_severity(Severity::Error).next().is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
