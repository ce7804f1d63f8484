#!/usr/bin/env python3
"""Times `tenon run` beside HotSpot, on small kernels and on real programs, and prints the tables as Markdown.

The VMs take turns, and each figure is a median. A kernel runs in a process of its own, times itself from its first,
cold round on, and must give the same checksum everywhere. A real program is timed as a whole process.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import applications
import maven
from bench import made_once, time_once, warm_up
from workspace import ROOT, Command, argument_parser, class_path, find_jdk, find_tenon, jdk_version, run

WORKLOADS = ROOT / "tools" / "workloads"


def output(command: Command) -> list[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()


def jars(*coordinates: str) -> str:
    return class_path(jar.path for jar in maven.resolve(coordinates))


@dataclass(frozen=True)
class Programs:
    """Each method gives the command that runs a program on a `JAVA_HOME`."""

    jdk: Path
    scratch: Path

    def javac(self, home: Path) -> Command:
        archive = jars("org.apache.commons:commons-lang3:3.17.0:jar:sources")
        sources = made_once("commons-lang3-sources", zipfile.ZipFile(archive).extractall)
        files = sorted(sources.rglob("*.java"))
        return [home / "bin/javac", "-nowarn", "-encoding", "ISO-8859-1", "-d", self.scratch / "classes", *files]

    def maven(self, home: Path) -> Command:
        project = self.scratch / "tested"
        if not project.exists():
            shutil.copytree(ROOT / "tools" / "programs" / "tested", project)
            run(["mvn", "--batch-mode", "--file", project, "clean", "package"])
        options: Command = ["--batch-mode", "--offline", "--file", project]
        return [shutil.which("env") or "env", f"JAVA_HOME={home}", "mvn", *options, "clean", "package"]

    def spring_boot(self, home: Path) -> Command:
        (app,) = applications.load(["spring-boot"])
        app.build(self.jdk)
        return [home / "bin/java", *app.java_arguments(app.home)]

    def groovy(self, home: Path) -> Command:
        libraries = jars("org.apache.groovy:groovy-json:4.0.28")
        return [home / "bin/java", "-cp", libraries, "groovy.ui.GroovyMain", WORKLOADS / "orders.groovy"]

    def clojure(self, home: Path) -> Command:
        return [home / "bin/java", "-cp", jars("org.clojure:clojure:1.12.0"), "clojure.main", WORKLOADS / "primes.clj"]

    def h2(self, home: Path) -> Command:
        options: Command = ["-url", "jdbc:h2:mem:", "-script", WORKLOADS / "stock.sql", "-showResults"]
        return [home / "bin/java", "-cp", jars("com.h2database:h2:2.2.224"), "org.h2.tools.RunScript", *options]


PROGRAMS: dict[str, Callable[[Programs, Path], Command]] = {
    "javac": Programs.javac,
    "maven": Programs.maven,
    "spring-boot": Programs.spring_boot,
    "groovy": Programs.groovy,
    "clojure": Programs.clojure,
    "h2": Programs.h2,
}


def time_kernels(launchers: list[Command], kernels: list[str], runs: int) -> None:
    print("\n| Kernel | HotSpot | Its first compiler | Tenon | Times HotSpot's | Times the first compiler's |")
    print("|---|---:|---:|---:|---:|---:|")
    ratios = []
    for kernel in kernels:
        rounds = [[output([*launcher, kernel]) for launcher in launchers] for _ in range(runs)]
        if len({checksum for results in rounds for checksum, _ in results}) != 1:
            sys.exit(f"{kernel}: the checksums differ")
        times = [statistics.median(int(time) for _, time in side) / 1e6 for side in zip(*rounds, strict=True)]
        ratios.append((times[2] / times[0], times[2] / times[1]))
        cells = [*(f"{time:.0f} ms" for time in times), *(f"{ratio:.2f}" for ratio in ratios[-1])]
        print(f"| {kernel} | {' | '.join(cells)} |", flush=True)
    means = " | ".join(f"{statistics.geometric_mean(side):.2f}" for side in zip(*ratios, strict=True))
    print(f"| geometric mean | | | | {means} |")


def time_programs(programs: Programs, homes: list[Path], names: list[str], runs: int) -> None:
    print("\n| Program | HotSpot | Tenon | Ratio | HotSpot's memory | Tenon's |\n|---|---:|---:|---:|---:|---:|")
    for name in names:
        commands = [PROGRAMS[name](programs, home) for home in homes]
        sizes = " | ".join(f"{warm_up(name, command) / 1024:.0f} MB" for command in commands)
        rounds = [[time_once(command).wall for command in commands] for _ in range(runs)]
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {name} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f} | {sizes} |", flush=True)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="default: 3")
    parser.add_argument("names", nargs="*", metavar="NAME", help="kernels or programs; default: all")
    args = parser.parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    with tempfile.TemporaryDirectory() as folder:
        home, options = Path(folder, "home"), ["-cp", folder, "Kernels"]
        run([tenon, "home", "--jdk", jdk, home])
        run([jdk / "bin/javac", "-d", folder, *(ROOT / "tools" / "kernels").glob("*.java")])
        java: Command = [jdk / "bin/java"]
        launchers: list[Command] = [java, [*java, "-XX:TieredStopAtLevel=1"], [home / "bin/java"]]
        kernels = output([*java, *options])
        names = args.names or [*kernels, *PROGRAMS]
        if args.runs < 1 or not set(names) <= {*kernels, *PROGRAMS} or not shutil.which("time"):
            parser.error(f"expected a run, GNU time on PATH, and names among {' '.join([*kernels, *PROGRAMS])}")
        print(f"JDK {jdk_version(jdk)}, {os.cpu_count()} cores, medians of {args.runs} runs")
        if chosen := [name for name in names if name in kernels]:
            time_kernels([[*launcher, *options] for launcher in launchers], chosen, args.runs)
        if chosen := [name for name in names if name in PROGRAMS]:
            time_programs(Programs(jdk, Path(folder)), [jdk, home], chosen, args.runs)
    return 0


if __name__ == "__main__":
    sys.exit(main())
