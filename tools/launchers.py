#!/usr/bin/env python3
"""Runs small Spring Boot archives and WARs on the real launchers, and compares `tenon check` with what they throw.

Exits 0 only if Tenon reports a NoSuchMethodError exactly where the launcher throws one.
"""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import maven
from workspace import QUICK_START, Command, argument_parser, class_path, find_jdk, find_tenon, run

BOOT_LAUNCHERS = {"2.7.18": "org.springframework.boot.loader", "3.3.5": "org.springframework.boot.loader.launch"}
TOMCAT = "org.apache.tomcat.embed:tomcat-embed-core:10.1.31"
PACKAGES = ["lib", "jakarta.el", "jakarta.servlet.jsp.jstl.core", "org.apache.juli", "org.apache.tomcat.jdbc"]

DEPLOYER = """
public class Deployer {
    public static void main(String[] args) throws Exception {
        var tomcat = new org.apache.catalina.startup.Tomcat();
        tomcat.setAddDefaultWebXmlToWebapp(false);
        tomcat.getHost().getAppBaseFile().mkdirs();
        var context = tomcat.addWebapp("", new java.io.File(args[0]).getAbsolutePath());
        tomcat.start();
        try {
            context.getLoader().getClassLoader().loadClass("app.Main").getMethod("main", String[].class)
                .invoke(null, (Object) args);
        } finally {
            tomcat.stop();
        }
    }
}"""

Files = dict[str, bytes]
Case = tuple[str, Command, Command]


class Bench:
    """Builds archives in a scratch folder."""

    def __init__(self, jdk: Path, folder: Path) -> None:
        self.jdk, self.folder, self.count = jdk, folder, 0

    def fresh(self, suffix: str = "") -> Path:
        self.count += 1
        return self.folder / f"{self.count}{suffix}"

    def compile(self, sources: dict[str, str], *options: str) -> Files:
        folder = self.unpacked({f"{name}.java": text.encode() for name, text in sources.items()})
        run([self.jdk / "bin/javac", *options, "-d", folder, *folder.glob("*.java")])
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.class")}

    def library(self, package: str) -> tuple[Files, bytes, bytes]:
        """A main class, a jar that lacks the method that it calls, and a jar that has it."""
        main = f"package app; public class Main {{ public static void main(String[] a) {{ {package}.Lib.go(); }} }}"
        new = self.compile(
            {"Main": main, "Lib": f"package {package}; public class Lib {{ public static void go() {{}} }}"}
        )
        old = self.compile({"Lib": f"package {package}; public class Lib {{}}"})
        own = {"app/Main.class": new.pop("app/Main.class")}
        return own, self.packed(old, ".jar").read_bytes(), self.packed(new, ".jar").read_bytes()

    def packed(self, files: Files, suffix: str) -> Path:
        path = self.fresh(suffix)
        folders = {name: [f"{it}/" for it in reversed(Path(name).parents[:-1])] for name in files}
        with zipfile.ZipFile(path, "w") as archive:
            for name in dict.fromkeys(entry for file in files for entry in [*folders[file], file]):
                archive.writestr(name, files.get(name, b""))
        return path

    def unpacked(self, files: Files) -> Path:
        folder = self.fresh()
        for name, contents in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        return folder


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": contents for name, contents in files.items()}


def boot_cases(bench: Bench) -> Iterator[Case]:
    own, old, new = bench.library("lib")
    for version, package in BOOT_LAUNCHERS.items():
        (jar,) = maven.resolve([f"org.springframework.boot:spring-boot-loader:{version}"], transitive=False)
        with zipfile.ZipFile(jar.path) as archive:
            loader = {name: archive.read(name) for name in archive.namelist() if not name.endswith(("/", ".MF"))}
        for kind, root, second in [("Jar", "BOOT-INF", "lib"), ("War", "WEB-INF", "lib-provided")]:
            launcher, jars = f"{package}.{kind}Launcher", {f"{root}/lib/a.jar": old, f"{root}/{second}/b.jar": new}
            manifest = f"Manifest-Version: 1.0\nMain-Class: {launcher}\nStart-Class: app.Main\n".encode()
            base = {"META-INF/MANIFEST.MF": manifest, **loader, **under(f"{root}/classes", own)}
            a, b = jars
            for order, index in [([a, b], [b, a]), ([b, a], [a, b]), ([b, a], [a]), ([a, b], [b]), ([b, a], [])]:
                lines = "".join(f'- "{name}"\n' for name in index).encode()
                files = {**base, **{name: jars[name] for name in order}, f"{root}/classpath.idx": lines}
                stems = ["".join(Path(name).stem for name in names) or "nothing" for names in (order, index)]
                title = f"Boot {version} {kind}, stored {stems[0]}, index {stems[1]}"
                packed, folder = bench.packed(files, f".{kind.lower()}"), bench.unpacked(files)
                yield f"{title}, packed", ["-jar", packed], [packed]
                yield f"{title}, unpacked", ["-cp", folder, launcher], [folder]


def tomcat_cases(bench: Bench) -> Iterator[Case]:
    tomcat = [jar.path for jar in maven.resolve([TOMCAT])]
    deployer = bench.unpacked(bench.compile({"Deployer": DEPLOYER}, "-cp", class_path(tomcat)))
    for package in PACKAGES:
        own, old, new = bench.library(package)
        for where, inside, outside in [("WAR", old, new), ("container", new, old)]:
            provided = class_path([bench.unpacked({"lib.jar": outside}) / "lib.jar", *tomcat])
            files = {**under("WEB-INF/classes", own), "WEB-INF/lib/lib.jar": inside}
            war = bench.packed(files, ".war") if where == "WAR" else bench.unpacked(files)
            java: Command = ["-cp", class_path([deployer, Path(provided)]), "Deployer", war]
            yield f"Tomcat, the old {package} in the {where}", java, [war, "--provided", provided]


def main() -> int:
    args = argument_parser(__doc__).parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    with tempfile.TemporaryDirectory() as scratch:

        def verdict(command: Command) -> str:
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=120)
            output = done.stdout + done.stderr
            return "passes" if done.returncode == 0 else "fails" if "NoSuchMethodError" in output else output

        bench, agreed = Bench(jdk, Path(scratch)), []
        for title, java, arguments in [*boot_cases(bench), *tomcat_cases(bench)]:
            expected = verdict([jdk / "bin/java", *QUICK_START, *java])
            found = verdict([tenon, "check", "--jdk", jdk, *arguments])
            agreed.append(expected == found)
            print(f"{title}: {expected}" + ("" if agreed[-1] else f", BUT TENON: {found}"), flush=True)
    print(f"{sum(agreed)} of {len(agreed)} agree")
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
