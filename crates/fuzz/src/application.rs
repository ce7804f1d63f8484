//! A whole application: deployments, modules, linking, the analysis of `check`, `explain`, and their reports.

use std::io::{Cursor, Write, sink};
use std::num::NonZeroUsize;

use memchr::memmem;
use tenon_application::{Application, Options};
use tenon_report::{check, explain, verify};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::save;

/// Starts a file of the input; its name follows, on the same line. A mutation that changes a length spoils only that
/// file, where it would spoil all of a zip archive.
const MARK: &[u8] = b"\n==> ";

pub(crate) fn analyze(data: &[u8]) {
    let files = files(data);
    let is_war = files.iter().any(|(name, _)| name.starts_with("WEB-INF/"));
    let path = save(if is_war { "app.war" } else { "app.jar" }, &jar(&files));
    let mut options = match files.iter().any(|(name, _)| *name == "module-info.class") {
        true => Options { module_path: vec![path], ..Options::default() },
        false => Options::paths([path]),
    };
    options.threads = Some(NonZeroUsize::MIN);
    let Ok(application) = Application::open(&options) else { return };
    let (entry_points, out) = (tenon_check::Options::default(), &mut sink());
    let subject = files.iter().rev().find_map(|(name, _)| name.strip_suffix(".class")).unwrap_or_default();
    match data.len() % 8 {
        0 if let Ok(verification) = application.verify() => {
            verify::write_text(out, &verification).and(verify::write_json(out, &verification)).unwrap();
        }
        1 | 2 if let Ok(explanation) = tenon_explain::explain(&application, &entry_points, subject) => {
            explain::write_text(out, &explanation).and(explain::write_html(out, &explanation)).unwrap();
        }
        _ if let Ok(report) = tenon_check::check(&application, &entry_points) => {
            check::write_text(out, &report, true).and(check::write_html(out, &report, true)).unwrap();
            check::write_json(out, &report, true).and(check::write_sarif(out, &report, true, &[])).unwrap();
        }
        _ => {}
    }
}

fn files(data: &[u8]) -> Vec<(&str, &[u8])> {
    let marks: Vec<_> = memmem::find_iter(data, MARK).chain([data.len()]).collect();
    let parts = marks.windows(2).map(|pair| &data[pair[0] + MARK.len()..pair[1]]);
    let named = parts.filter_map(|part| {
        let end = memchr::memchr(b'\n', part)?;
        Some((str::from_utf8(&part[..end]).ok()?, &part[end + 1..]))
    });
    named.collect()
}

fn jar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut jar = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        if jar.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).is_ok()
        {
            jar.write_all(bytes).unwrap();
        }
    }
    jar.finish().unwrap().into_inner()
}
