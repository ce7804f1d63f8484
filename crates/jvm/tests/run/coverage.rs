//! Everything that the JDK leaves to a VM is implemented, or is named in the manual's limits.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use tenon_classfile::{ClassFile, MethodFlags, Rules, text};

use crate::JDK;

/// Classes whose natives the VM's core carries out.
const IN_THE_CORE: [&str; 3] =
    ["java/lang/invoke/MethodHandle", "java/lang/invoke/MethodHandleNatives", "java/lang/invoke/VarHandle"];
/// Its library registers its natives, rather than exporting them.
const REGISTERED: &str = "java/nio/MappedMemoryUtils";

fn libraries() -> Vec<PathBuf> {
    let files = std::fs::read_dir(JDK.home().join("lib")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|it| it == "so")).collect()
}

fn symbols(selection: &str, files: &[PathBuf]) -> BTreeSet<String> {
    let listing = Command::new("nm").args(["--dynamic", selection]).args(files).output().unwrap().stdout;
    text(&listing).lines().filter_map(|line| Some(line.rsplit(' ').next()?.split('@').next()?.into())).collect()
}

#[test]
fn every_import_from_libjvm_is_exported() {
    let exported = symbols("--defined-only", &[env!("CARGO_BIN_EXE_tenon").into()]);
    let mut imported = symbols("--undefined-only", &libraries());
    imported.retain(|name| name.starts_with("JVM_") || name.starts_with("jio_"));
    assert!(imported.len() > 100);
    assert_eq!(imported.difference(&exported).collect::<Vec<_>>(), [""; 0]);
}

/// A native of the JDK's libraries needs no more from Tenon than JNI, unless it calls a superseded export or the
/// management interface. Only those of `java.base`'s core packages and of the two service modules do.
#[test]
fn every_native_left_to_the_vm_is_supplied_or_in_the_manual() {
    let defined = symbols("--defined-only", &libraries());
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/limits.md")).unwrap();
    let mut missing = BTreeSet::new();
    for module in ["java.base", "java.management", "jdk.management", "java.instrument"] {
        for entry in JDK.image().entries(module).iter().filter(|it| it.ends_with(b".class") && it.contains(&b'/')) {
            let bytes = JDK.image().read(module, entry).unwrap().unwrap().into_owned();
            let file = ClassFile::parse(bytes, None, Rules::STRUCTURE).unwrap();
            let class = text(file.name());
            for method in file.methods().iter().filter(|it| it.flags.contains(MethodFlags::NATIVE)) {
                let name = text(file.method_signature(method).name);
                let symbol = format!("Java/{class}/{name}").replace('_', "_1").replace('/', "_").replace('$', "_00024");
                let is_in_library = defined.range(symbol.clone()..).next().is_some_and(|it| it.starts_with(&symbol));
                let simple = class.rsplit('/').next().unwrap();
                let is_named =
                    [format!("`{simple}.{name}`"), format!("`{simple}.*`")].iter().any(|it| manual.contains(it));
                let is_served =
                    tenon_natives::is_supplied(JDK.feature(), &class, &name) || IN_THE_CORE.contains(&&*class);
                if !(is_served
                    || class == REGISTERED
                    || is_named
                    || is_in_library && is_self_sufficient(module, &class, &name))
                {
                    missing.insert(format!("{simple}.{name}"));
                }
            }
        }
    }
    assert_eq!(missing, BTreeSet::new());
}

fn is_self_sufficient(module: &str, class: &str, name: &str) -> bool {
    let core = ["java/lang/", "java/security/", "jdk/internal/reflect/", "jdk/internal/misc/", "jdk/internal/vm/"];
    let plain = ["java/lang/Process", "java/lang/StrictMath", "com/sun/management/internal/OperatingSystemImpl"];
    module == "java.base" && !core.iter().any(|package| class.starts_with(package))
        || plain.iter().any(|prefix| class.starts_with(prefix))
        || matches!(name, "mapLibraryName" | "getuid" | "geteuid" | "getgid" | "getegid")
}
