//! Says why the jars of a finding are there, in the terms of the build tool that chose them.

use hashbrown::{HashMap, HashSet};
use tenon_config::{Origin, Origins};

use crate::Report;

impl Report {
    /// Adds to each finding the coordinates of its jars, the dependencies that brought them and the versions that lost.
    pub fn name_origins(&mut self, origins: &Origins) {
        let (mut by_file, mut by_asker) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for origin in &origins.jars {
            by_file.entry(origin.file.as_str()).or_default().push(origin);
            for asker in origin.lost.iter().filter_map(|request| request.via.last()) {
                by_asker.entry(asker).or_default().push(origin);
            }
        }
        for finding in &mut self.findings {
            let diagnosis = &mut finding.diagnosis;
            let of_file = |file: &String| by_file.get(file.as_str()).into_iter().flatten().copied();
            let users: Vec<&Origin> = finding.sites.first().iter().flat_map(|site| of_file(&site.source)).collect();
            let mut suppliers: Vec<_> = diagnosis.winner.iter().chain(&diagnosis.shadowed).flat_map(of_file).collect();
            if suppliers.is_empty() {
                // Where no jar has the class, the suspects are the versions that its user asked for in vain.
                suppliers.extend(users.iter().filter_map(|user| by_asker.get(&user.coordinates)).flatten());
            }
            let mut seen = HashSet::new();
            for origin in users.iter().chain(&suppliers).filter(|origin| seen.insert(&origin.coordinates)) {
                let Origin { file, coordinates, via, lost } = origin;
                diagnosis.explanation.push(format!("{file} is {coordinates}, from {}", path(via)));
                let mut versions = HashSet::new();
                let mut lost: Vec<_> = lost.iter().filter(|_| suppliers.iter().any(|it| it.file == *file)).collect();
                lost.sort_by_key(|request| !users.iter().any(|user| request.via.last() == Some(&user.coordinates)));
                for request in lost.into_iter().filter(|request| versions.insert(&request.version)) {
                    let (version, asker) = (&request.version, path(&request.via));
                    diagnosis.explanation.push(format!("version {version}, wanted by {asker}, lost to {coordinates}"));
                }
            }
        }
    }
}

fn path(via: &[String]) -> String {
    ["the project"].into_iter().chain(via.iter().map(String::as_str)).collect::<Vec<_>>().join(" -> ")
}
