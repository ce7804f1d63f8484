#!/usr/bin/env python3
"""Runs real programs and outside test suites on HotSpot and on Tenon, compares the results, and prints a table.

Tenon runs as the `java` of a folder made by `tenon home`, so child processes run on it too; one that loads HotSpot is a
failure. Exits 0 only if every program agrees. What each printed is kept in target/corpora/programs.

With --check, no program runs: `tenon check` must find no error in any.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import applications
import maven
from workspace import CORPORA, argument_parser, child_cpu_seconds, class_path, find_jdk, find_tenon, jdk_version, run

SOURCES = Path(__file__).resolve().parent / "programs"
LIMIT_SECONDS = 1800


class Outcome(NamedTuple):
    status: int
    output: bytes
    tests: Counter[str]
    loaded_hotspot: bool
    cpu_seconds: float


@dataclass(frozen=True)
class Program:
    """A table of programs.toml, which explains the fields."""

    script: str
    check: str
    dependencies: list[str] = field(default_factory=list)
    suite: bool = False
    sources: Path = SOURCES

    def variables(self) -> dict[str, str]:
        jars = [jar.path for jar in maven.resolve(self.dependencies)] if self.dependencies else []
        return {"JARS": class_path(jars), "FIRST": class_path(jars[:1])}

    def run(self, home: Path, folder: Path, variables: dict[str, str]) -> Outcome:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.sources, folder)
        (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        path = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
        # The dynamic linker notes each library that any process loads.
        watch = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(folder / "ld")}
        environment = {**os.environ, **variables, **watch, "JAVA_HOME": str(home), "PATH": path, "LC_ALL": "C.UTF-8"}
        command = ["timeout", "--signal=KILL", str(LIMIT_SECONDS), "sh", "-ec", self.script]
        before = child_cpu_seconds()
        done = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        (folder / "output.txt").write_bytes(done.stdout + done.stderr)
        results = folder / "results.txt"
        # Some tests have identity hashes in their names.
        tests = re.sub(r"@[0-9a-f]+", "", results.read_text("utf-8")).split("\n")[:-1] if results.exists() else []
        loaded = any(b"server/libjvm.so" in log.read_bytes() for log in folder.glob("ld.*"))
        return Outcome(done.returncode, done.stdout, Counter(tests), loaded, child_cpu_seconds() - before)


def from_application(app: applications.App, jdk: Path) -> Program:
    """An application checks its own results, and logs times and ports, so only its exit status is compared."""
    app.build(jdk)
    properties = [f"-D{it}" for it in ["jdk.net.hosts.file=hosts", *app.properties]]
    arguments = shlex.join(map(str, [*properties, *app.java_arguments(app.home)]))
    check = f'"$TENON" check {shlex.join(app.check_arguments(app.home))}'
    return Program(f'java -Djava.io.tmpdir="$PWD" {arguments} >&2', check, sources=applications.SOURCES / app.name)


def judge(program: Program, hotspot: Outcome, tenon: Outcome) -> tuple[bool, str]:
    if hotspot.status != 0 or not hotspot.loaded_hotspot or (program.suite and not hotspot.tests):
        return False, "fails on HotSpot"
    if tenon.loaded_hotspot:
        return False, "a process loaded HotSpot"
    if (tenon.status, tenon.output) != (0, hotspot.output):
        return False, f"differs (exit status {tenon.status})"
    same, total = (hotspot.tests & tenon.tests).total(), hotspot.tests.total()
    return same >= 0.999 * total, f"{same:,} of {total:,} tests the same" if program.suite else "same"


def check_all(programs: dict[str, Program], jdk: Path, tenon: Path, root: Path) -> int:
    print("| Program | Exit status | Summary |\n|---|--:|---|")
    failures = 0
    for name, program in programs.items():
        variables = {**program.variables(), "TENON": str(tenon)}
        outcome = replace(program, script=program.check).run(jdk, root / name / "check", variables)
        failures += outcome.status != 0
        summary = outcome.output.decode().rstrip().rpartition("\n")[2].partition(" (")[0]
        print(f"| {name} | {outcome.status} | {summary} |", flush=True)
    return 1 if failures else 0


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--load-seconds", default="300", metavar="N", help="how long Tomcat serves 64 clients")
    parser.add_argument("--check", action="store_true", help="check each program, and run none")
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help="default: all")
    args = parser.parse_args()
    jdk = find_jdk(args.jdk)
    tables = tomllib.loads((SOURCES / "programs.toml").read_text(encoding="utf-8"))
    known: dict[str, Callable[[], Program]] = {
        it.name: partial(from_application, it, jdk) for it in applications.load()
    }
    known |= {name: partial(Program, **table) for name, table in tables.items()}
    if unknown := set(args.names) - set(known):
        sys.exit(f"unknown program {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    root = CORPORA / "programs" / jdk_version(jdk)
    programs, binary = {name: known[name]() for name in args.names or known}, find_tenon(args.tenon)
    if args.check:
        return check_all(programs, jdk, binary, root)
    run([binary, "home", "--jdk", jdk, root / "home"])

    print(f"| Program | JDK {jdk_version(jdk)} | CPU seconds, HotSpot | Tenon |\n|---|---|--:|--:|")
    failures = 0
    for name, program in programs.items():
        variables = {**program.variables(), "LOAD_SECONDS": args.load_seconds}
        hotspot = program.run(jdk, root / name / "hotspot", variables)
        tenon = program.run(root / "home", root / name / "tenon", variables)
        agrees, verdict = judge(program, hotspot, tenon)
        failures += not agrees
        print(f"| {name} | {verdict} | {hotspot.cpu_seconds:.1f} | {tenon.cpu_seconds:.1f} |", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
