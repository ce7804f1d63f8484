#!/usr/bin/env python3
"""Times Tenon beside its peers, and prints wall time, CPU time and peak memory as Markdown.

Corpora are fetched into target/corpora on first use. Each command runs once to warm the page cache and to measure its
memory, which needs GNU time. Then the commands of a benchmark take turns, and the medians are printed.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import applications
import maven
import peers
from workspace import CORPORA, ROOT, Command, argument_parser, find_jdk, find_tenon, jdk_version, run

PYSPARK = "pyspark==3.5.5"
SMALL_LIBRARY, SMALL_PACKAGE = "commons-cli:commons-cli:1.9.0", b"org/apache/commons/cli"
HELLO = 'public class Hello { public static void main(String[] args) { System.out.println("Hello"); } }'
ORACLE = ROOT / "tools" / "oracle"
THREADS = ["--threads", "2"]

# The first command is the one that the others are compared with.
Contest = dict[str, Command]


class Timing(NamedTuple):
    wall: float
    cpu: float


def made_once(name: str, make: Callable[[Path], object]) -> Path:
    """A folder of target/corpora, which appears whole or not at all."""
    folder = CORPORA / name
    if not folder.exists():
        CORPORA.mkdir(parents=True, exist_ok=True)
        print(f"preparing {folder}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CORPORA) as scratch:
            (partial := Path(scratch, name)).mkdir()
            make(partial)
            partial.rename(folder)
    return folder


def fetch_spark(folder: Path) -> None:
    run([sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", folder.parent, PYSPARK])
    for jar in (folder.parent / "pyspark" / "jars").glob("*.jar"):
        jar.rename(folder / jar.name)


def small_jar() -> Path:
    def fetch(folder: Path) -> None:
        shutil.copy(maven.resolve([SMALL_LIBRARY])[0].path, folder / "small.jar")

    return made_once("small", fetch) / "small.jar"


def relocated_copies(count: int) -> Path:
    """Copies of the small jar, each in a package of its own."""

    def make(folder: Path) -> None:
        with zipfile.ZipFile(small_jar()) as original:
            classes = {it: original.read(it) for it in original.namelist() if it.startswith(SMALL_PACKAGE.decode())}
        for index in range(count):
            package = b"copy/n%0*d" % (len(SMALL_PACKAGE) - len("copy/n"), index)
            with zipfile.ZipFile(folder / f"{index:04}.jar", "w", zipfile.ZIP_DEFLATED) as copy:
                for name, data in classes.items():
                    copy.writestr(package.decode() + name[len(package) :], data.replace(SMALL_PACKAGE, package))

    return made_once(f"copies-{count}", make)


def installed_maven() -> list[Path]:
    launcher = shutil.which("mvn") or sys.exit("mvn is not on PATH")
    home = Path(launcher).resolve().parent.parent
    return [home / "lib", home / "boot"]


@dataclass(frozen=True)
class Benchmarks:
    binary: Path
    jdk: Path
    jdk25: Path | None

    def tenon(self, command: str, *arguments: str | Path) -> Command:
        return [self.binary, command, "--jdk", self.jdk, *THREADS, *arguments]

    def oracle(self, jdk: Path, main: str, corpus: Path) -> Command:
        sources = {ORACLE / "LinkOracle.java", ORACLE / f"{main}.java"}
        classes = made_once(f"{main}-{jdk_version(jdk)}", lambda out: run([jdk / "bin/javac", "-d", out, *sources]))
        return [jdk / "bin/java", "-cp", classes, main, *THREADS, "--quiet", corpus]

    def verify_spark(self) -> Contest:
        spark = made_once("spark", fetch_spark)
        contest = {"tenon verify": self.tenon("verify", spark), "HotSpot": self.oracle(self.jdk, "LinkOracle", spark)}
        if self.jdk25:
            contest["ClassFile.verify (JDK 25)"] = self.oracle(self.jdk25, "PeerVerify", spark)
        return contest

    def check_spark(self) -> Contest:
        spark = made_once("spark", fetch_spark)
        check = self.tenon("check", spark, "--main", "org.apache.spark.deploy.SparkSubmit")
        return {"tenon verify": self.tenon("verify", spark), "tenon check": check}

    def check_maven(self) -> Contest:
        folders = installed_maven()
        jars = [jar for folder in folders for jar in sorted(folder.glob("*.jar"))]
        return {
            "tenon check": self.tenon("check", *folders, "--main", "org.apache.maven.cli.MavenCli"),
            "jdeps --missing-deps": peers.jdeps_command(self.jdk, jars),
            "JarHC": peers.jarhc_command(self.jdk, jars),
        }

    def small_jar(self) -> Contest:
        def compile_hello(out: Path) -> None:
            (out / "Hello.java").write_text(HELLO)
            run([self.jdk / "bin/javac", "--release", "17", out / "Hello.java"])

        return {
            "tenon check": self.tenon("check", small_jar()),
            "tenon verify": self.tenon("verify", small_jar()),
            "HotSpot's hello world": [self.jdk / "bin/java", "-cp", made_once("hello", compile_hello), "Hello"],
        }

    def spring_boot(self) -> Contest:
        (app,) = applications.load(["spring-boot"])
        app.build(self.jdk)
        return {
            "tenon check": self.tenon("check", *app.check_arguments(app.home)),
            "HotSpot: start, two requests": [self.jdk / "bin/java", *app.java_arguments(app.home)],
        }

    def many_jars(self) -> Contest:
        return {f"tenon check, {n} jars": self.tenon("check", relocated_copies(n)) for n in (250, 500, 1000, 2500)}


BENCHMARKS = {
    "verify-spark": Benchmarks.verify_spark,
    "check-spark": Benchmarks.check_spark,
    "check-maven": Benchmarks.check_maven,
    "small-jar": Benchmarks.small_jar,
    "spring-boot": Benchmarks.spring_boot,
    "many-jars": Benchmarks.many_jars,
}


def warm_up(name: str, command: Command) -> int:
    """Returns peak memory in kB. A child of Python would report at least Python's own, hence GNU time."""
    done = subprocess.run(["time", "--format", " %M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    complaints = done.stderr.decode(errors="replace")
    # Tenon exits with 1 when it has findings.
    if done.returncode > name.startswith("tenon"):
        sys.exit(f"{name} failed with status {done.returncode}:\n{complaints}")
    return int(complaints.split()[-1])


def time_once(command: Command) -> Timing:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    _, _, usage = os.wait4(os.posix_spawn(command[0], tuple(command), os.environ, file_actions=quiet), 0)
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms"


def compare(title: str, contest: Contest, runs: int) -> None:
    memory = [warm_up(name, command) for name, command in contest.items()]
    rounds = [[time_once(command) for command in contest.values()] for _ in range(runs)]
    medians = [Timing(*map(statistics.median, zip(*its, strict=True))) for its in zip(*rounds, strict=True)]
    print(f"\n| {title} | Wall | CPU | Peak memory | Wall, times the first row |\n|---|---:|---:|---:|---:|")
    for name, (wall, cpu), peak in zip(contest, medians, memory, strict=True):
        ratio = wall / medians[0].wall
        print(f"| {name} | {seconds(wall)} | {seconds(cpu)} | {peak / 1024:.0f} MiB | {ratio:.1f} |", flush=True)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--jdk25", type=Path, metavar="HOME", help="for ClassFile.verify, if --jdk is older than 25")
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=f"default: {' '.join(BENCHMARKS)}")
    args = parser.parse_args()
    if args.runs < 1 or not set(args.names) <= set(BENCHMARKS):
        parser.error(f"expected at least one run, and benchmarks among {' '.join(BENCHMARKS)}")
    if not shutil.which("time"):
        parser.error("GNU time is not on PATH")
    jdk = find_jdk(args.jdk)
    jdk25 = find_jdk(args.jdk25) if args.jdk25 else jdk if int(peers.feature(jdk)) >= 25 else None
    benchmarks = Benchmarks(find_tenon(args.tenon), jdk, jdk25)
    print(f"JDK {jdk_version(jdk)}, {os.cpu_count()} cores, medians of {args.runs} runs")
    if not jdk25:
        print("ClassFile.verify is left out: pass --jdk25 HOME", file=sys.stderr)
    for name in args.names or BENCHMARKS:
        compare(name, BENCHMARKS[name](benchmarks), args.runs)
    return 0


if __name__ == "__main__":
    sys.exit(main())
