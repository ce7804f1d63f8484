//! The launcher's work inside the VM: answering its queries, then finding and calling `main`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::boot::initialized;
use crate::prelude::*;
use crate::properties::platform_string;
use crate::{Launch, Main, Query, Stream};

const HELPER: &str = "sun/launcher/LauncherHelper";

/// Gives the exit status, or leaves the program's exception pending.
pub(crate) fn launch(t: &mut Thread, launch: &Launch) -> Result<i32> {
    for query in &launch.queries {
        if let Some(status) = answer(t, query)? {
            return Ok(status);
        }
    }
    let Some(main) = &launch.main else {
        return usage(t, Stream::Error).map(|()| 1);
    };
    let mode = match main {
        Main::Class(_) => 1,
        Main::Jar(_) => 2,
        Main::Module(_) => 3,
        Main::Source(_) => 4,
    };
    let jar = match main {
        Main::Jar(path) => match open_jar(t, path) {
            Ok(jar) => Some(jar),
            Err(thrown) => {
                let cause = t.catch(thrown);
                eprintln!("Error: Invalid or corrupt jarfile {}\n{}", path.display(), t.describe(cause));
                return Ok(1);
            }
        },
        _ => None,
    };
    let arguments = [true.into(), mode.into(), text(t, main.name())?];
    let mirror = t.call_static(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments)?;
    jar.map(|jar| t.call_method(jar, "close", "()V", &[])).transpose()?;
    let class = t.non_null(mirror.object())?.mirrored().class().expect("a primitive type has no main method");
    let arguments = t.new_object_array(vm().known().string, &launch.arguments, |t, it| Ok(text(t, it)?.object()))?;
    if !launch.is_dry_run {
        call_main(t, class, arguments)?;
    }
    Ok(0)
}

/// Opens a jar that has a manifest. While it is open, the launcher and the class loader share its index.
fn open_jar(t: &mut Thread, path: &OsStr) -> Result<Handle> {
    let (class, path) = (t.system_class("java/util/jar/JarFile")?, text(t, path)?);
    let jar = t.construct(class, "(Ljava/lang/String;Z)V", &[path, false.into()])?;
    match t.call_method(jar, "getManEntry", "()Ljava/util/jar/JarEntry;", &[])?.object() {
        Some(_) => Ok(jar),
        None => Err(t.throw_new("java/util/zip/ZipException", "it has no manifest")),
    }
}

fn text(t: &mut Thread, text: &OsStr) -> Result<Value> {
    platform_string(t, text.as_bytes()).map(Value::from)
}

/// From JDK 21 on, `main` may belong to an instance, and may lack its parameter.
fn call_main(t: &mut Thread, class: ClassRef, arguments: Handle) -> Result {
    let helper = initialized(t, HELPER)?;
    let statics = t.mirror(helper)?;
    let (is_instance, is_bare) = match (helper.find_offset("isStaticMain"), helper.find_offset("mainType")) {
        (Some(is_static), _) => (statics.get::<u8>(is_static) == 0, statics.get::<u8>(helper.offset("noArgMain")) != 0),
        (None, Some(kind)) => (statics.get::<i32>(kind) & 2 != 0, statics.get::<i32>(kind) & 1 != 0),
        (None, None) => (false, false),
    };
    t.initialize(class)?;
    let main = t.method(class, "main", if is_bare { "()V" } else { "([Ljava/lang/String;)V" })?;
    let receiver = is_instance.then(|| t.construct(class, "()V", &[])).transpose()?;
    let values: Vec<Value> = receiver.into_iter().chain((!is_bare).then_some(arguments)).map(Value::from).collect();
    t.call(main, &values).map(drop)
}

/// Prints the answer, and gives the exit status if nothing is to run after it.
fn answer(t: &mut Thread, query: &Query) -> Result<Option<i32>> {
    let to_error = |stream: &Stream| Value::from(*stream == Stream::Error);
    match query {
        Query::Version { stream, goes_on } => {
            t.call_static("java/lang/VersionProps", "print", "(Z)V", &[to_error(stream)])?;
            return Ok((!goes_on).then_some(0));
        }
        Query::FullVersion(stream) => {
            let key = t.new_string("java.runtime.version")?.into();
            let version =
                t.call_static("java/lang/System", "getProperty", "(Ljava/lang/String;)Ljava/lang/String;", &[key])?;
            let version = version.object().map(|it| t.text(it)).unwrap_or_default();
            match stream {
                Stream::Output => println!("openjdk {version}"),
                Stream::Error => eprintln!("openjdk full version \"{version}\""),
            }
            return Ok(Some(0));
        }
        Query::Settings(option) => {
            let sizes = [settings().initial_heap, settings().max_heap, settings().stack_size];
            let arguments =
                [[true.into(), text(t, option)?].as_slice(), &sizes.map(|it| Value::Long(it as i64))].concat();
            return t.call_static(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V", &arguments).map(|_| None);
        }
        Query::Help(stream) => usage(t, *stream)?,
        Query::ExtraHelp(stream) => _ = t.call_static(HELPER, "printXUsageMessage", "(Z)V", &[to_error(stream)])?,
        Query::ListModules => _ = t.call_static(HELPER, "listModules", "()V", &[])?,
        Query::DescribeModule(name) => {
            let name = text(t, name)?;
            t.call_static(HELPER, "describeModule", "(Ljava/lang/String;)V", &[name])?;
        }
        Query::ValidateModules => {}
    }
    Ok(Some(0))
}

fn usage(t: &mut Thread, stream: Stream) -> Result {
    let program = t.new_string("tenon run [--jdk <home>]")?;
    t.call_static(HELPER, "initHelpMessage", "(Ljava/lang/String;)V", &[program.into()])?;
    t.call_static(HELPER, "printHelpMessage", "(Z)V", &[(stream == Stream::Error).into()]).map(drop)
}
