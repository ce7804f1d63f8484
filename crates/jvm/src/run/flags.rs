//! HotSpot's `-XX` flags. One that changes what a program sees is honoured or refused; the rest tune machinery that
//! Tenon does not have, and are accepted.

use std::ffi::OsString;

use tenon_link::Verification;
use tenon_natives::Settings;

use super::limits::HeapLimits;
use super::options::size;

/// Flags whose effect Tenon cannot give, with what they ask for.
const REFUSED: [(&str, &str); 9] = [
    ("StartFlightRecording", "flight recording"),
    ("FlightRecorderOptions", "flight recording"),
    ("OnOutOfMemoryError", "commands that run when the heap is exhausted"),
    ("Flags", "files of flags; use an @file"),
    ("VMOptionsFile", "files of flags; use an @file"),
    ("ArchiveClassesAtExit", "class-data archives"),
    ("AOTCacheOutput", "class-data archives"),
    ("+EnableJVMCI", "compilers written in Java"),
    ("+UseJVMCICompiler", "compilers written in Java"),
];

/// Flags that ask for a file or a report which will not come. Scripts set them as a matter of course.
const IGNORED_ALOUD: [&str; 3] = ["+HeapDumpOnOutOfMemoryError", "+PrintFlagsFinal", "OnError"];

/// The flags that HotSpot 17, 21 or 25 takes, obsolete ones included.
const KNOWN: &str = include_str!("hotspot_flags.txt");
/// Tenon's own.
const OWN: [&str; 1] = ["CollectEvery"];

/// Refuses a flag that no HotSpot knows, on the releases that the list covers.
pub(super) fn check_spelling(options: &[OsString], release: u16) -> Result<(), String> {
    let flags = || options.iter().filter_map(|option| option.to_str()?.strip_prefix("-XX:"));
    let leniency = flags().rfind(|flag| flag.ends_with("IgnoreUnrecognizedVMOptions"));
    let is_unknown = |flag: &&str| {
        let name = flag.split(['=', ':']).next().unwrap_or_default();
        !KNOWN.split_ascii_whitespace().chain(OWN).any(|known| known == name)
    };
    let is_strict = [17, 21, 25].contains(&release) && !leniency.is_some_and(|flag| flag.starts_with('+'));
    match flags().map(|flag| flag.strip_prefix(['+', '-']).unwrap_or(flag)).filter(|_| is_strict).find(is_unknown) {
        Some(flag) => Err(format!("Unrecognized VM option '{flag}'")),
        None => Ok(()),
    }
}

pub(super) fn unsupported(option: &str, what: &str) -> String {
    format!("Unsupported option: {option}: Tenon does not support {what}")
}

pub(super) fn apply(flag: &str, settings: &mut Settings, heap: &mut HeapLimits) -> Result<(), String> {
    let (name, value) = flag.split_once(['=', ':']).unwrap_or((flag, ""));
    if let Some((_, what)) = REFUSED.iter().find(|(refused, _)| *refused == name) {
        return Err(unsupported(&format!("-XX:{name}"), what));
    }
    if IGNORED_ALOUD.contains(&name) {
        eprintln!("Tenon warning: Ignoring option -XX:{name}");
    }
    let improper = || format!("Improperly specified VM option '{flag}'");
    let number = || size(value).ok_or_else(improper);
    let is_on = name.starts_with('+');
    match name.strip_prefix(['+', '-']) {
        Some("DisableExplicitGC") => settings.ignores_explicit_gc = is_on,
        Some("ExitOnOutOfMemoryError" | "CrashOnOutOfMemoryError") => settings.exits_when_out_of_memory = is_on,
        Some("ShowCodeDetailsInExceptionMessages") => settings.explains_null_pointers = is_on,
        Some("DisableAttachMechanism") => settings.accepts_tools = !is_on,
        Some("PrintTouchedMethodsAtExit") => settings.prints_touched_methods = is_on,
        Some("ShowHiddenFrames") => settings.shows_hidden_frames = is_on,
        Some("UseContainerSupport") => (settings.heeds_container, heap.ignores_container) = (is_on, !is_on),
        Some("ReduceSignalUsage") => settings.reduces_signals = is_on,
        Some("UseCompiler") => settings.interprets_only = !is_on,
        Some("BackgroundCompilation") => settings.waits_for_compiler = !is_on,
        Some("PrintCompilation") => settings.logs_compilation = is_on,
        Some("BytecodeVerificationRemote") if !is_on => settings.verification = Verification::None,
        Some("BytecodeVerificationLocal") if is_on => settings.verification = Verification::All,
        Some(_) => {}
        None if !flag.contains('=') => return Err(format!("Missing +/- setting for VM option '{flag}'")),
        None => match name {
            "MaxHeapSize" => heap.max = Some(number()?),
            "InitialHeapSize" => heap.initial = Some(number()?),
            "MaxRAM" => heap.memory = Some(number()?),
            "MaxRAMPercentage" => {
                heap.percentage =
                    Some(value.parse().ok().filter(|it| (0.0..=100.0).contains(it)).ok_or_else(improper)?);
            }
            "ThreadStackSize" if number()? > 0 => settings.stack_size = number()?.saturating_mul(1024),
            "MaxDirectMemorySize" => {
                settings.set_property(b"sun.nio.MaxDirectMemorySize", number()?.to_string().as_bytes())
            }
            "ActiveProcessorCount" => {
                settings.processors = value.parse::<i32>().map_err(|_| improper())?.try_into().ok().filter(|&n| n > 0)
            }
            "MaxJavaStackTraceDepth" => {
                settings.trace_depth = usize::try_from(number()?).ok().filter(|&n| n > 0).unwrap_or(usize::MAX)
            }
            "CompileThreshold" => settings.compile_threshold = value.parse::<u32>().map_err(|_| improper())?.max(1),
            "CollectEvery" => settings.collects_every = Some(value.parse().map_err(|_| improper())?),
            _ => {}
        },
    }
    Ok(())
}
