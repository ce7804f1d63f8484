//! `tenon home`: a folder that works as `JAVA_HOME`, whose `java` and tools are this binary.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, bail};
use tenon_archive::Jdk;

/// The file that marks such a folder, and holds the path of its real JDK.
const MARKER: &str = "tenon-jdk";

/// The JDK's tools that are written in Java, with their main classes.
const TOOLS: [(&str, &str); 12] = [
    ("jar", "jdk.jartool/sun.tools.jar.Main"),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main"),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main"),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main"),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main"),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    ("keytool", "java.base/sun.security.tools.keytool.Main"),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer"),
];

/// The arguments for `java` that do what the tool `name` would, if that is `java` or a tool.
pub(super) fn tool_arguments(name: &str, arguments: &[OsString]) -> Option<Vec<OsString>> {
    if name == "java" {
        return Some(arguments.to_vec());
    }
    let (_, main) = TOOLS.iter().find(|(tool, _)| *tool == name)?;
    let (mut options, mut own) = (vec!["--add-modules=ALL-DEFAULT".into()], Vec::<OsString>::new());
    for argument in arguments {
        match argument.as_bytes().strip_prefix(b"-J") {
            Some(option) => options.push(OsStr::from_bytes(option).to_owned()),
            None if own.last().is_some_and(|last| last == "-cp" || last == "-classpath" || last == "--class-path") => {
                own.push(tenon_archive::expand_wildcards(argument));
            }
            None => own.push(argument.clone()),
        }
    }
    if let Some(path) = env::var_os("CLASSPATH") {
        options.push(OsString::from_iter(["-Denv.class.path=".into(), tenon_archive::expand_wildcards(&path)]));
    }
    Some([options, vec!["-m".into(), main.into()], own].concat())
}

/// The folder that this binary is the `java` of, if any.
pub(super) fn enclosing() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent()?.parent()?.to_owned()).filter(|home| home.join(MARKER).exists())
}

/// Makes the folder, or renews one made before, and gives its full path.
pub(crate) fn create(folder: &Path, jdk: &Jdk) -> anyhow::Result<PathBuf> {
    let real = match fs::read(jdk.home().join(MARKER)) {
        Ok(recorded) => PathBuf::from(OsStr::from_bytes(recorded.trim_ascii_end())),
        Err(_) => fs::canonicalize(jdk.home())?,
    };
    if !folder.join(MARKER).exists() && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        bail!("{} is not empty; name a new folder", folder.display());
    }
    fill(folder, &real, jdk).with_context(|| format!("cannot make {}", folder.display()))
}

fn fill(folder: &Path, real: &Path, jdk: &Jdk) -> std::io::Result<PathBuf> {
    let binary = fs::read(env::current_exe()?)?;
    let permissions = fs::metadata(env::current_exe()?)?.permissions();
    let (bin, lib) = (folder.join("bin"), folder.join("lib"));
    for part in [&bin, &lib] {
        fs::create_dir_all(part)?;
    }
    fs::write(folder.join(MARKER), [real.as_os_str().as_bytes(), b"\n"].concat())?;
    link_entries(real, folder, &["bin", "lib"])?;
    // HotSpot itself is left out, so that nothing which uses the folder can start it.
    link_entries(&real.join("lib"), &lib, &["server", "client", "zero", "minimal"])?;
    // A copy, since build tools resolve links before they look for the home around a `java`.
    let (java, fresh) = (bin.join("java"), bin.join("java.new"));
    fs::write(&fresh, binary)?;
    fs::set_permissions(&fresh, permissions)?;
    fs::rename(&fresh, &java)?;
    remove_links(&bin)?;
    for (tool, main) in TOOLS {
        if jdk.image().modules().any(|module| main.split('/').next() == Some(module)) {
            symlink("java", bin.join(tool))?;
        }
    }
    fs::canonicalize(folder)
}

fn remove_links(folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_symlink() {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn link_entries(from: &Path, into: &Path, except: &[&str]) -> std::io::Result<()> {
    remove_links(into)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if !except.iter().any(|skipped| name == *skipped) {
            symlink(from.join(&name), into.join(&name))?;
        }
    }
    Ok(())
}
