"""The real applications of apps/apps.toml: how each is built, packaged, run on HotSpot and named to Tenon."""

import hashlib
import json
import shutil
import socket
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import maven
from maven import Jar
from workspace import CORPORA, QUICK_START, Command, class_path, run

SOURCES = Path(__file__).resolve().parent / "apps"
LIMIT_SECONDS = 300
COMPILER_ARGUMENTS = {
    ".kt": ["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-jvm-target", "17"],
    ".groovy": ["org.codehaus.groovy.tools.FileSystemCompiler"],
}


class Outcome(NamedTuple):
    status: int | None  # None: stopped at the time limit
    output: str


@dataclass(frozen=True)
class App:
    """A table of apps.toml, which explains the fields."""

    name: str
    main: str
    packaging: str = "jars"
    dependencies: list[str] = field(default_factory=list)
    container: list[str] = field(default_factory=list)
    compiler: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)

    @property
    def home(self) -> Path:
        """Where the healthy application is deployed."""
        return CORPORA / "apps" / self.name

    @property
    def built(self) -> Path:
        return self.home / "build"

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self).encode())
        for file in files_in(SOURCES / self.name):
            digest.update(file.read_bytes())
        return digest.hexdigest()[:16]

    def build(self, jdk: Path) -> list[Jar]:
        """Builds and deploys the application, unless that is done, and returns its libraries."""
        record = self.built / f"{self.fingerprint()}.json"
        if not record.exists():
            print(f"building {self.name}", file=sys.stderr)
            shutil.rmtree(self.home, ignore_errors=True)
            shutil.copytree(SOURCES / self.name, self.built)
            jars = self.build_with_maven() if self.packaging == "boot" else self.build_by_hand(jdk)
            self.deploy(jars, self.home)
            record.write_text(json.dumps(jars))
        return [Jar(*row) for row in json.loads(record.read_text())]

    def build_with_maven(self) -> list[Jar]:
        run(["mvn", "--batch-mode", "--quiet", "package"], self.built)
        (jars,), _ = maven.list_jars(self.built, ["."])
        with zipfile.ZipFile(self.built / "target" / "app.jar") as archive:
            return [jar for jar in jars if f"BOOT-INF/lib/{jar.path.name}" in archive.namelist()]

    def build_by_hand(self, jdk: Path) -> list[Jar]:
        jars = maven.resolve(self.dependencies)
        provided = [jar.path for jar in maven.resolve(self.container)] if self.container else []
        link_all(provided, self.built / "container")
        self.compile(jdk, "src", "classes", [jar.path for jar in jars] + provided)
        self.compile(jdk, "launcher", "launcher", provided)
        return jars

    def compile(self, jdk: Path, source_folder: str, class_folder: str, libraries: list[Path]) -> None:
        sources, out = files_in(self.built / source_folder), self.built / class_folder
        if not sources:
            return
        out.mkdir(exist_ok=True)
        java: Command = [jdk / "bin" / "java", *QUICK_START]
        common: Command = ["-cp", class_path(libraries), "-d", out, *sources]
        match sources[0].suffix:
            case ".java":
                run([jdk / "bin" / "javac", "--release", "17", "-proc:none", *common])
            case ".clj":
                path = class_path([*libraries, self.built / source_folder, out])
                run([*java, f"-Dclojure.compile.path={out}", "-cp", path, "clojure.lang.Compile", self.main])
            case suffix:
                compiler = [jar.path for jar in maven.resolve(self.compiler)] if self.compiler else libraries
                run([*java, "-cp", class_path(compiler), *COMPILER_ARGUMENTS[suffix], *common])

    def deploy(self, jars: Sequence[Jar], folder: Path) -> None:
        """Packages the application's own code with these libraries. `lib` links to them, whatever the packaging."""
        libraries = [jar.path for jar in jars]
        link_all(libraries, folder / "lib")
        if self.packaging == "boot":
            repackage_boot_jar(self.built / "target" / "app.jar", libraries, folder / "app.jar")
            return
        with zipfile.ZipFile(self.archive(folder), "w", zipfile.ZIP_DEFLATED) as archive:
            if self.packaging == "war":
                add_folder(archive, self.built / "webapp", "")
                add_folder(archive, folder / "lib", "WEB-INF/lib/")
            add_folder(archive, self.built / "classes", "WEB-INF/classes/" if self.packaging == "war" else "")

    def archive(self, folder: Path) -> Path:
        return folder / ("app.war" if self.packaging == "war" else "app.jar")

    def check_arguments(self, folder: Path) -> list[str]:
        """What follows `tenon check`."""
        archive = str(self.archive(folder))
        if self.packaging == "war":
            return [archive, "--provided", str(self.built / "container" / "*")]
        return [archive] if self.packaging == "boot" else [archive, str(folder / "lib"), "--main", self.main]

    def flat_class_path(self, folder: Path) -> list[Path]:
        """The application as plain jars, for tools that know no other packaging."""
        own = self.archive(folder) if self.packaging == "jars" else self.built / "classes.jar"
        if not own.exists():
            with zipfile.ZipFile(own, "w") as archive:
                add_folder(archive, self.built / ("target/classes" if self.packaging == "boot" else "classes"), "")
        return [own, *files_in(folder / "lib")]

    def provided(self) -> list[Path]:
        return files_in(self.built / "container")

    def java_arguments(self, folder: Path) -> Command:
        if self.packaging == "boot":
            return ["-jar", self.archive(folder)]
        if self.packaging == "war":
            container = class_path([self.built / "launcher", *self.provided()])
            return ["-cp", container, self.main, self.archive(folder)]
        return ["-cp", class_path(self.flat_class_path(folder)), self.main, *self.arguments]

    def run_workload(self, jdk: Path, folder: Path) -> Outcome:
        """Runs the workload on HotSpot, in a scratch folder, where every host name is the loopback or unknown."""
        scratch = folder / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.copytree(SOURCES / self.name, scratch)
        (scratch / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        properties = ["jdk.net.hosts.file=hosts", f"java.io.tmpdir={scratch}", *self.properties]
        command = [jdk / "bin" / "java", *QUICK_START, *(f"-D{it}" for it in properties), *self.java_arguments(folder)]
        outcome = capture(command, scratch)
        shutil.rmtree(scratch)
        return outcome


def capture(command: Command, folder: Path) -> Outcome:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=LIMIT_SECONDS,
        )
        return Outcome(done.returncode, done.stdout.decode(errors="replace"))
    except subprocess.TimeoutExpired as stopped:
        return Outcome(None, (stopped.stdout or b"").decode(errors="replace"))


def load(names: Sequence[str] = ()) -> list[App]:
    """The applications of these names, or all."""
    tables = tomllib.loads((SOURCES / "apps.toml").read_text(encoding="utf-8"))
    if unknown := set(names) - set(tables):
        sys.exit(f"unknown application {', '.join(sorted(unknown))}: choose from {', '.join(tables)}")
    return [App(name, **table) for name, table in tables.items() if name in names or not names]


def files_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_file, folder.rglob("*")))


def link_all(files: Sequence[Path], folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for file in files:
        (folder / file.name).symlink_to(file)


def add_folder(archive: zipfile.ZipFile, folder: Path, prefix: str) -> None:
    for file in files_in(folder):
        archive.write(file, prefix + file.relative_to(folder).as_posix())


def repackage_boot_jar(original: Path, libraries: Sequence[Path], target: Path) -> None:
    """Copies what Spring Boot's plugin made, with other libraries."""
    entries = {f"BOOT-INF/lib/{library.name}": library for library in libraries}
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(target, "w") as archive:
        for entry in source.infolist():
            if entry.filename == "BOOT-INF/classpath.idx":
                archive.writestr(entry, "".join(f'- "{name}"\n' for name in entries))
            elif not entry.filename.endswith(".jar"):
                archive.writestr(entry, source.read(entry))
        for name, library in entries.items():
            archive.writestr(zipfile.ZipInfo(name), library.read_bytes())
