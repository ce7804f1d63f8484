#!/usr/bin/env python3
"""Prints how the CPU time and the memory of each command grow with its input, as Markdown.

The inputs are a small real jar, a large one, and ten copies of the large one, each in packages of its own. They are
fetched into target/corpora on first use. `run` runs a program that loads and links every class. It needs GNU time.
"""

import shutil
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import maven
from bench import ORACLE, made_once, seconds, warm_up
from workspace import Command, argument_parser, child_cpu_seconds, find_jdk, find_tenon, jdk_version, run

SMALL, SMALL_CLASS = "org.jsoup:jsoup:1.18.1", "org.jsoup.Jsoup"
LARGE, LARGE_CLASS = "com.hazelcast:hazelcast:5.5.0", "com.hazel0000.core.Hazelcast"


class Input(NamedTuple):
    folder: Path
    subject: str
    runs: int

    def class_count(self) -> int:
        names = (name for jar in self.folder.iterdir() for name in zipfile.ZipFile(jar).namelist())
        return sum(name.endswith(".class") for name in names)


def fetched(coordinates: str) -> Path:
    def fetch(folder: Path) -> None:
        shutil.copy(maven.resolve([coordinates], transitive=False)[0].path, folder)

    return made_once(f"scaling-{coordinates.split(':')[1]}", fetch)


def copies(count: int) -> Path:
    """Copies of the large jar's classes. With no manifest there is no main class, so `check` searches them all."""

    def make(folder: Path) -> None:
        with zipfile.ZipFile(next(fetched(LARGE).iterdir())) as original:
            classes = {name: original.read(name) for name in original.namelist() if name.endswith(".class")}
        # A package's new name is as long as its old one, so that the class files stay valid.
        for package in (f"hazel{number:04}" for number in range(count)):
            with zipfile.ZipFile(folder / f"{package}.jar", "w", zipfile.ZIP_DEFLATED) as copy:
                for name, data in classes.items():
                    copy.writestr(name.replace("hazelcast", package), data.replace(b"hazelcast", package.encode()))

    return made_once(f"scaling-{count}", make)


def commands(given: Input, jdk: Path) -> dict[str, Command]:
    source = ORACLE / "LinkOracle.java"
    linker = made_once(f"LinkOracle-{jdk_version(jdk)}", lambda out: run([jdk / "bin/javac", "-d", out, source]))
    return {
        "verify": ["verify", given.folder],
        "check": ["check", given.folder],
        "explain": ["explain", given.subject, given.folder],
        "dump": ["dump", given.folder],
        "dump -v -p": ["dump", "-v", "-p", given.folder],
        "dump --format json": ["dump", "--format", "json", given.folder],
        "dump --hex": ["dump", "--hex", given.folder],
        "run": ["run", "-cp", linker, "LinkOracle", "--threads", "2", "--quiet", given.folder],
    }


def cost(command: Command) -> tuple[float, int]:
    """CPU seconds, and peak memory in kB."""
    before = child_cpu_seconds()
    peak = warm_up("tenon", command)
    return child_cpu_seconds() - before, peak


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="COMMAND", help="verify, check, explain, dump or run; default: all")
    args = parser.parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    inputs = [
        Input(fetched(SMALL), SMALL_CLASS, 5),
        Input(copies(1), LARGE_CLASS, 3),
        Input(copies(10), LARGE_CLASS, 1),
    ]
    rows = [commands(given, jdk) for given in inputs]
    names = [name for name in rows[0] if not args.names or name.split()[0] in args.names]
    if not names or not shutil.which("time"):
        parser.error("expected commands of Tenon's, and GNU time on PATH")
    sizes = " | ".join(f"{given.class_count():,} classes" for given in inputs)
    print(f"| JDK {jdk_version(jdk)} | {sizes} | CPU time, ten to one |\n|---|--:|--:|--:|--:|")
    for name in names:
        lines: list[Command] = [[tenon, row[name][0], "--jdk", jdk, *row[name][1:]] for row in rows]
        costs = [min(cost(line) for _ in range(given.runs)) for line, given in zip(lines, inputs, strict=True)]
        cells = " | ".join(f"{seconds(cpu)}, {peak / 1024:.0f} MiB" for cpu, peak in costs)
        print(f"| `{name}` | {cells} | {costs[2][0] / costs[1][0]:.1f} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
