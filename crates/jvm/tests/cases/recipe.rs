//! Builds the jars of a case. `tests/cases/README.md` has the format.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;

use crate::project::{JDK, Project};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub about: String,
    pub jdk: u16,
    pub jdk_max: Option<u16>,
    pub classpath: Vec<String>,
    pub main: String,
    pub expect: Expect,
    jar: Vec<Jar>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Expect {
    Clean,
    Warning,
    Deadlock,
    Error { error: String, subject: String },
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Jar {
    name: String,
    include: Vec<String>,
    files: BTreeMap<String, String>,
    against: Vec<String>,
    javac: Option<Vec<String>>,
    patch: Vec<Patch>,
    rename: BTreeMap<String, String>,
    drop: Vec<String>,
    sign: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    entry: String,
    text: Option<[String; 2]>,
    hex: Option<[String; 2]>,
}

type Entries = BTreeMap<String, Vec<u8>>;

/// One `javac` for many compilations.
pub struct Compiler(Child, BufReader<ChildStdout>);

impl Compiler {
    pub fn start() -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/Compiler.java");
        let mut java = Command::new(JDK.home().join("bin/java"));
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]).arg(source);
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    fn run(&mut self, arguments: &[String]) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{}", arguments.join("\t")).unwrap();
        let mut status = String::new();
        self.1.read_line(&mut status).unwrap();
        assert_eq!(status.trim(), "0", "javac {arguments:?}");
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

impl Case {
    pub fn build(&self, compiler: &mut Compiler) -> Project {
        let project = Project::new();
        for jar in &self.jar {
            let mut entries: Entries =
                jar.include.iter().flat_map(|name| unzip(&project.path(&format!("{name}.jar")))).collect();
            let stored = jar.files.iter().filter(|(name, _)| !name.ends_with(".java"));
            entries.extend(stored.map(|(name, text)| (name.clone(), text.clone().into_bytes())));
            jar.compile(self.jdk, &project, compiler, &mut entries);
            jar.patch.iter().for_each(|patch| patch.apply(entries.get_mut(&patch.entry).unwrap()));
            for (old, new) in &jar.rename {
                let bytes = entries.remove(old).unwrap();
                entries.insert(new.clone(), bytes);
            }
            jar.drop.iter().for_each(|name| drop(entries.remove(name).unwrap()));
            zip(&project.path(&format!("{}.jar", jar.name)), &entries);
            if jar.sign {
                let store = format!("-keystore {}.p12 -storepass throw-away", jar.name);
                project.tool("keytool", &format!("-genkeypair {store} -alias vendor -dname CN=Vendor -keyalg RSA"));
                project.tool("jarsigner", &format!("{store} -digestalg SHA-256 {}.jar vendor", jar.name));
            }
        }
        project
    }
}

impl Jar {
    fn compile(&self, release: u16, project: &Project, compiler: &mut Compiler, entries: &mut Entries) {
        let shown = |name: &str| project.path(name).display().to_string();
        let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (name, text) in self.files.iter().filter(|(name, _)| name.ends_with(".java")) {
            let file = format!("{}.sources/{name}", self.name);
            project.write(&file, text);
            let version = name.split('/').take(if name.starts_with("META-INF/versions/") { 3 } else { 0 });
            groups.entry(version.collect::<Vec<_>>().join("/")).or_default().push(shown(&file));
        }
        let out = format!("{}.classes", self.name);
        let path = std::iter::once(project.path(&out))
            .chain(self.against.iter().map(|name| project.path(&format!("{name}.jar"))));
        let path = std::env::join_paths(path).unwrap().into_string().unwrap();
        for (version, sources) in groups {
            let flags = self.javac.clone().unwrap_or_else(|| vec!["--release".into(), release.to_string()]);
            let common = [
                "-proc:none",
                "-nowarn",
                "-encoding",
                "UTF-8",
                "-cp",
                &path,
                "-d",
                &shown(&format!("{out}/{version}")),
            ];
            compiler.run(&[flags, common.map(String::from).into(), sources].concat());
            collect(&project.path(&out), "", entries);
        }
    }
}

impl Patch {
    fn apply(&self, bytes: &mut Vec<u8>) {
        let constant = |text: &String| [&[1][..], &(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
        let raw = |text: &String| hex::decode(text.replace(' ', "")).unwrap();
        let text = self.text.as_ref().map(|pair| pair.each_ref().map(constant));
        let [old, new] = text.unwrap_or_else(|| self.hex.as_ref().unwrap().each_ref().map(raw));
        let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&old)).collect();
        assert_eq!(places.len(), 1, "a patch of {} must match once", self.entry);
        bytes.splice(places[0]..places[0] + old.len(), new);
    }
}

fn collect(folder: &Path, prefix: &str, entries: &mut Entries) {
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", file.file_name().display());
        match file.path().is_dir() {
            true => collect(&file.path(), &format!("{name}/"), entries),
            false => drop(entries.insert(name, fs::read(file.path()).unwrap())),
        }
    }
}

fn unzip(jar: &Path) -> Entries {
    let mut archive = zip::ZipArchive::new(File::open(jar).unwrap()).unwrap();
    let count = archive.len();
    let read = |index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().to_owned(), bytes)
    };
    (0..count).map(read).collect()
}

fn zip(jar: &Path, entries: &Entries) {
    let mut archive = zip::ZipWriter::new(File::create(jar).unwrap());
    let mut names: Vec<_> = entries.keys().collect();
    names.sort_by_key(|name| *name != "META-INF/MANIFEST.MF");
    for name in names {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&entries[name]).unwrap();
    }
    archive.finish().unwrap();
}
