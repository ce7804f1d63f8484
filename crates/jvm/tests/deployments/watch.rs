//! What `tenon run` tells beyond the program's own output.

use std::fs;

use serde_json::Value;

use crate::project::{NO_TWO, Project, conflict};

/// Makes `isolated()` give a new loader of the folder `plugin`, which does not ask the application's loader.
const ISOLATED: &str = "static ClassLoader isolated(String name) throws Exception { return new java.net.URLClassLoader( \
    name, new java.net.URL[] {new java.io.File(\"plugin\").toURI().toURL()}, null); }";

fn host(project: &Project, body: &str) {
    let main = format!("public class Host {{ {ISOLATED} {body} }}");
    project.compile("host", "-cp plugin", &[&main]);
}

#[test]
fn the_trace_has_each_step_with_its_cause() {
    let project = Project::new();
    let sources = [
        "class Base { static { try { Thread.sleep(300); } catch (Exception e) {} } }",
        "class Slow extends Base { static { Thread t = new Thread(new Toucher(), \"other\"); t.start(); \
         try { t.join(500); } catch (Exception e) {} Plugin.other = t; } static void touch() {} }",
        "class Toucher implements Runnable { public void run() { Slow.touch(); } }",
        "public class Plugin { static Thread other; public Plugin() throws Exception { Slow.touch(); other.join(); } }",
    ];
    project.compile("plugin", "", &sources);
    host(
        &project,
        "static void use() throws Exception { isolated(\"</script>\").loadClass(\"Plugin\").getConstructor().newInstance(); } \
         public static void main(String[] a) throws Exception { use(); Thread.sleep(200); System.gc(); System.exit(3); }",
    );
    let logged = project.tenon("run --trace t.json -Xlog:class+load,class+init,class+unload -cp host Host");
    logged.ends(3, "] Slow source: file:").ends(3, "Initializing 'Slow'").ends(3, "unloading class Slow");
    let trace: Value = serde_json::from_slice(&fs::read(project.path("t.json")).unwrap()).unwrap();
    let event = |name: &str| trace["traceEvents"].as_array().unwrap().iter().find(|it| it["name"] == name).expect(name);
    for (name, cause) in [
        ("load Plugin", "asked for by name"),
        ("load Slow", "Plugin refers to it"),
        ("load Base", "a supertype of Slow"),
        ("verify Slow", "first use"),
        ("prepare Slow", "first use"),
        ("resolve Slow.touch", "first use"),
        ("initialize Base", "a supertype of Slow"),
        ("wait Slow", "another thread is initializing it"),
        ("unload Slow", "nothing can reach it"),
    ] {
        assert_eq!(event(name)["args"]["cause"], cause, "{name}");
    }
    assert_eq!(event("load Plugin")["args"]["at"], "Host.use(Host.java:1)");
    assert!(event("load Slow")["args"]["loader"].as_str().unwrap().starts_with("'</script>' @"));
    assert!(event("load Slow")["args"]["source"].as_str().unwrap().ends_with("/plugin/"));
    assert!(event("initialize Base")["dur"].as_f64().unwrap() >= 300_000.0);
    assert_ne!(event("wait Slow")["tid"], event("initialize Slow")["tid"]);

    project.tenon("run --trace all.json --trace-jdk -cp host Host").ends(3, "");
    let has_plain = |name| fs::read_to_string(project.path(name)).unwrap().contains("resolve java.lang.String.coder\"");
    assert_eq!(["t.json", "all.json"].map(has_plain), [false, true]);

    project.tenon("run --trace t.html -cp host Host").ends(3, "");
    let page = fs::read_to_string(project.path("t.html")).unwrap();
    assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
    project.tenon("run --trace t.txt -cp host Host").ends(1, "--trace t.txt: the name must end in .html or .json");
    project.tenon("run --trace none/t.json -cp host Host").ends(1, "--trace none/t.json: No such file");
}

#[test]
fn an_uncaught_linkage_error_is_diagnosed() {
    let project = conflict();
    let help = "lib-2.jar has this method, but is shadowed";
    project.tenon("run -cp app:lib-1.jar:lib-2.jar app.Main").ends(1, NO_TWO).ends(1, help);

    project.copy("app", "plugin");
    project.copy("old", "plugin");
    host(
        &project,
        "public static void main(String[] a) throws Exception { \
         isolated(\"p\").loadClass(\"app.Main\").getMethod(\"main\", String[].class).invoke(null, (Object) a); }",
    );
    project.tenon("run -cp host Host").ends(1, "tenon: the cause of NoSuchMethodError").ends(1, "comes from plugin");
}

#[test]
fn a_cast_between_namesakes_is_explained() {
    let project = Project::new();
    project.compile("plugin", "", &["public interface Api {}", "public class Impl implements Api {}"]);
    host(
        &project,
        "public static void main(String[] a) throws Exception { \
         Object it = isolated(\"p\").loadClass(\"Impl\").getConstructor().newInstance(); \
         it = a.length == 0 ? (Api) it : (Object) (String) it; }",
    );
    let run = project.tenon("run -cp host:plugin Host");
    run.ends(1, "2 different classes are named Api")
        .ends(1, "loader 'app' defined one from file:")
        .ends(1, "loader 'p' @");
    assert!(!project.tenon("run -cp host:plugin Host other").ends(1, "ClassCastException").text.contains("tenon:"));
}

#[test]
fn an_initialization_deadlock_is_reported_and_goes_on() {
    let project = Project::new();
    let class = |own: &str, other: &str| format!("class {own} {{ static {{ Main.meet(); new {other}(); }} }}");
    let main = "public class Main { static final java.util.concurrent.Phaser ALL = new java.util.concurrent.Phaser(3); \
        static void meet() { ALL.arriveAndAwaitAdvance(); } public static void main(String[] a) throws Exception { \
        Thread one = new Thread(() -> new A(), \"one\"); one.start(); new Thread(() -> new B(), \"two\").start(); \
        meet(); one.join(2000); System.exit(one.isAlive() ? 7 : 0); } }";
    project.compile("app", "", &[&class("A", "B"), &class("B", "A"), main]);
    project.java("-cp app Main").ends(7, "");
    let run = project.tenon("run -cp app Main");
    run.ends(7, "\"one\" waits for B, which \"two\" is initializing\n    at A.<clinit>(A.java:1)\n    at Main.lambda");
    run.ends(7, "\"two\" waits for A, which \"one\" is initializing\n    at B.<clinit>(B.java:1)");
    assert_eq!(run.text.matches("initialization deadlock").count(), 1);
}

#[test]
fn each_leaked_loader_is_named_with_its_chain() {
    let project = Project::new();
    let plugin = "public class Plugin implements Runnable { public void run() { \
        synchronized (Plugin.class) { Plugin.class.notify(); while (true) try { Plugin.class.wait(); } catch (Exception e) {} } } }";
    project.compile("plugin", "", &[plugin]);
    host(
        &project,
        "static final ThreadLocal<Object> LOCAL = new ThreadLocal<>(); static Object weak; \
         static final java.util.Map<String, Object> MAP = new java.util.HashMap<>(); \
         static Runnable make(String name) throws Exception { \
             return (Runnable) isolated(name).loadClass(\"Plugin\").getConstructor().newInstance(); } \
         public static void main(String[] a) throws Exception { \
             LOCAL.set(make(\"local\")); MAP.put(\"key\", make(\"map\")); weak = new java.lang.ref.WeakReference<>(make(\"weak\")); \
             Runnable task = make(\"thread\"); Thread t = new Thread(task, \"worker\"); t.setDaemon(true); \
             synchronized (task.getClass()) { t.start(); task.getClass().wait(); } }",
    );
    let run = project.tenon("run --leaks -cp host Host");
    let reports: Vec<_> = run.ends(0, "").text.split("tenon: loader ").skip(1).collect();
    let chains = [
        ("'local'", "held by the thread locals of thread \"main\"\n  -> java.lang.ThreadLocal$ThreadLocalMap.table"),
        ("'map'", "-> static Host.MAP\n  -> java.util.HashMap.table"),
        ("'thread'", "held by thread \"worker\", which is in Plugin.run(Plugin.java:1)"),
    ];
    assert_eq!(reports.len(), chains.len(), "{}", run.text);
    for (report, (loader, chain)) in reports.iter().zip(chains) {
        assert!(report.starts_with(loader) && report.contains(chain), "{report}");
    }
}
