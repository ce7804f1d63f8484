//! The options for the VM: from their text to [`Settings`].

use std::env::split_paths;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use tenon_link::Verification;
use tenon_natives::{Agent, Settings};

use super::limits::HeapLimits;
use super::{Refusal, flags};

/// Options that only set a property for the module system. A name that ends in a dot is numbered, and may repeat.
const MODULE_OPTIONS: [(&str, &str, u16); 11] = [
    ("--module-path", "jdk.module.path", 9),
    ("--upgrade-module-path", "jdk.module.upgrade.path", 9),
    ("--limit-modules", "jdk.module.limitmods", 9),
    ("--add-modules", "jdk.module.addmods.", 9),
    ("--add-exports", "jdk.module.addexports.", 9),
    ("--add-opens", "jdk.module.addopens.", 9),
    ("--add-reads", "jdk.module.addreads.", 9),
    ("--patch-module", "jdk.module.patch.", 9),
    ("--enable-native-access", "jdk.module.enable.native.access.", 17),
    ("--illegal-native-access", "jdk.module.illegal.native.access", 24),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access", 23),
];

/// Options that only tune or observe HotSpot's own machinery.
const TUNING: [&str; 11] = [
    "-Xshare:",
    "-Xmn",
    "-Xmixed",
    "-Xcheck:jni",
    "-Xnoclassgc",
    "-Xloggc:",
    "-Xdebug",
    "-Xnoagent",
    "-Xfuture",
    "-verbose:jni",
    "-verbose:module",
];

/// The smallest heap and stack that `java` accepts.
const SMALLEST_HEAP: u64 = 2 << 20;
const SMALLEST_STACK: u64 = 136 << 10;

pub(super) fn parse(options: Vec<OsString>, release: u16) -> Result<Settings, Refusal> {
    let (mut settings, mut heap) = (Settings::default(), HeapLimits::default());
    for option in &options {
        apply(option, release, &mut settings, &mut heap).map_err(Refusal::Option)?;
    }
    flags::check_spelling(&options, release).map_err(Refusal::Option)?;
    (settings.initial_heap, settings.max_heap) = heap.settle().map_err(Refusal::Option)?;
    settings.options = options;
    Ok(settings)
}

pub(super) fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    text.iter().position(|&byte| byte == separator).map(|at| (&text[..at], &text[at + 1..]))
}

/// A number of bytes, such as `64m`.
pub(super) fn size(text: &str) -> Option<u64> {
    let unit = "kmgt".find(text.chars().last()?.to_ascii_lowercase());
    let digits = if unit.is_some() { &text[..text.len() - 1] } else { text };
    let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    number.ok()?.checked_mul(unit.map_or(1, |unit| 1024 << (10 * unit)))
}

fn apply(option: &OsStr, release: u16, settings: &mut Settings, heap: &mut HeapLimits) -> Result<(), String> {
    let (bytes, text) = (option.as_bytes(), &*option.to_string_lossy());
    let sized =
        |prefix: &str, what: &str| size(&text[prefix.len()..]).ok_or_else(|| format!("Invalid {what} size: {text}"));
    let (name, value) = split_once(bytes, b'=').unwrap_or((bytes, b""));
    if let Some(&(_, property, _)) = MODULE_OPTIONS.iter().find(|it| it.0.as_bytes() == name && it.2 <= release) {
        return module_option(property, value, settings);
    }
    let (head, tail) = text.split_once(':').map_or((text, None), |(head, tail)| (head, Some(tail)));
    let tail_bytes = OsStr::from_bytes(split_once(bytes, b':').map_or(b"", |parts| parts.1));
    match (head, tail) {
        _ if text.starts_with("-D") => settings.set_property(&name[2..], value),
        _ if text.starts_with("-Xmx") => match sized("-Xmx", "maximum heap")? {
            ..SMALLEST_HEAP => return Err("Too small maximum heap".into()),
            size => heap.max = Some(size),
        },
        _ if text.starts_with("-Xms") => heap.initial = Some(sized("-Xms", "initial heap")?),
        _ if text.starts_with("-Xss") => match sized("-Xss", "thread stack")? {
            0 => {}
            1..SMALLEST_STACK => {
                return Err("The Java thread stack size specified is too small. Specify at least 136k".into());
            }
            size if size > 1 << 30 => return Err(format!("Invalid thread stack size: {text}")),
            size => settings.stack_size = size,
        },
        ("-ea" | "-enableassertions", scope) => settings.assertions.set(scope, true),
        ("-da" | "-disableassertions", scope) => settings.assertions.set(scope, false),
        ("-esa" | "-enablesystemassertions", None) => settings.assertions.system = true,
        ("-dsa" | "-disablesystemassertions", None) => settings.assertions.system = false,
        ("-Xverify", Some("none")) | ("-noverify", None) => settings.verification = Verification::None,
        ("-Xverify", Some("remote")) | ("-verifyremote", None) => settings.verification = Verification::Remote,
        ("-Xverify", Some("all") | None) | ("-verify", None) => settings.verification = Verification::All,
        ("-verbose", Some("class") | None) => (settings.log.load, settings.log.unload) = (true, true),
        ("-verbose", Some("gc")) => settings.log.gc = true,
        ("-Xlog", selection) => log(selection.unwrap_or("all"), settings),
        ("-Xbootclasspath/a", Some(_)) => settings.boot_class_path.extend(split_paths(tail_bytes)),
        ("-Xbootclasspath" | "-Xbootclasspath/p", _) => return Err(format!("{head} is no longer a supported option.")),
        ("-javaagent", Some(_)) => {
            settings.agents.push(Agent(tail_bytes.to_owned()));
            module_option("jdk.module.addmods.", b"java.instrument", settings)?;
        }
        ("-agentlib" | "-agentpath", _) => {
            return Err(flags::unsupported(text, "native agents, such as the debugger's"));
        }
        _ if text.starts_with("-Xrun") => {
            return Err(flags::unsupported(text, "native agents, such as the debugger's"));
        }
        ("-XX", Some(flag)) => flags::apply(flag, settings, heap)?,
        ("-Xshare", Some(mode @ ("off" | "on" | "auto"))) => settings.uses_image = mode != "off",
        ("-Xint", None) => settings.interprets_only = true,
        ("-Xbatch", None) => settings.waits_for_compiler = true,
        ("-Xcomp", None) => (settings.waits_for_compiler, settings.compile_threshold) = (true, 1),
        ("-Xrs", None) => settings.reduces_signals = true,
        ("--enable-preview", None) => settings.preview = true,
        ("--finalization=enabled" | "--finalization=disabled", None) if release >= 18 => {
            settings.finalizes = value == b"enabled";
        }
        _ if name == b"--illegal-access" => {
            eprintln!("Tenon warning: Ignoring option {text}; support was removed in 17.0");
        }
        _ if TUNING.iter().any(|prefix| text.starts_with(prefix)) => {}
        _ => return Err(format!("Unrecognized option: {text}")),
    }
    Ok(())
}

fn module_option(property: &str, value: &[u8], settings: &mut Settings) -> Result<(), String> {
    if property == "jdk.module.patch." {
        let (module, paths) = split_once(value, b'=').ok_or("Missing '=' after module name")?;
        let module = String::from_utf8_lossy(module).into_owned();
        settings.patches.extend(split_paths(OsStr::from_bytes(paths)).map(|path| (module.clone(), path)));
    }
    let earlier = settings.properties.iter().filter(|(name, _)| name.starts_with(property.as_bytes())).count();
    let name = if property.ends_with('.') { format!("{property}{earlier}") } else { property.to_owned() };
    settings.set_property(name.as_bytes(), value);
    Ok(())
}

/// Of HotSpot's log, Tenon writes the part on the life of classes.
fn log(selection: &str, settings: &mut Settings) {
    for selector in selection.split(':').next().unwrap_or_default().split(',') {
        let (tags, level) = selector.split_once('=').unwrap_or((selector, "info"));
        let is_on = tags != "disable" && matches!(level, "info" | "debug" | "trace");
        let log = &mut settings.log;
        for (name, switch) in [
            ("class+load", &mut log.load),
            ("class+init", &mut log.init),
            ("class+unload", &mut log.unload),
            ("cds", &mut log.image),
        ] {
            if tags.trim_end_matches('*') == name
                || matches!(tags, "all" | "disable")
                || tags == "class*" && name.starts_with("class")
            {
                *switch = is_on;
            }
        }
    }
}
