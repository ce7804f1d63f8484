#!/usr/bin/env python3
"""Times whole runs of short programs beside HotSpot's, and prints the table as Markdown.

The two VMs take turns and must print the same. Each figure is a median. HotSpot has its default class-data archive
unless the row says otherwise; from JDK 25 on, one row gives it an AOT cache trained on the same program.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

from workspace import CORPORA, ROOT, Command, argument_parser, class_path, find_jdk, find_tenon, jdk_version, run

CLASSES = 5000
JARS = 10
UNIT = """package part{jar};
import java.util.*;
public class Unit{n} extends {parent} implements Comparable<Object> {{
    static final Map<String, Integer> SIZES = new HashMap<>();
    static {{ SIZES.put("unit{n}", {n}); }}
    private final List<String> names{n} = new ArrayList<>();
    private long total{n};
    public void add{n}(String name) {{ if (!name.isEmpty()) {{ names{n}.add(name); total{n} += name.length(); }} }}
    public long sum{n}(int[] values) {{ long sum = total{n}; for (int it : values) sum += it * {n}L; return sum; }}
    public int parse{n}(String text) {{
        try {{ return Integer.parseInt(text); }} catch (NumberFormatException e) {{ return SIZES.get(text); }}
    }}
    public Collection<String> sorted{n}() {{ return names{n}.isEmpty() ? List.of() : new TreeSet<>(names{n}); }}
    @Override public int compareTo(Object other) {{ return toString().compareTo(other.toString()); }}
    @Override public String toString() {{ return "Unit{n}" + names{n} + total{n}; }}
}}
"""


@dataclass(frozen=True)
class Row:
    label: str
    arguments: Command
    hotspot_options: tuple[str, ...] = ()
    is_first_run: bool = False


@dataclass(frozen=True)
class Sample:
    milliseconds: float
    output: bytes


def pack(classes: Path, pattern: str, jar: Path) -> None:
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(classes.glob(pattern)):
            archive.write(file, file.relative_to(classes))


def build(jdk: Path, folder: Path) -> None:
    """Compiles the programs into `main.jar` and the many classes into `part*.jar`, unless that has been done."""
    if (folder / "main.jar").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        sources, classes = Path(scratch), Path(scratch, "classes")
        for n in range(CLASSES):
            unit = UNIT.format(n=n, jar=n * JARS // CLASSES, parent=f"Unit{n - 1}" if n % 4 else "Object")
            (sources / f"Unit{n}.java").write_text(unit)
        files = [*sources.glob("*.java"), *(ROOT / "tools" / "startup").glob("*.java")]
        run([jdk / "bin" / "javac", "--release", "17", "-g", "-d", classes, *files])
        for jar in range(JARS):
            pack(classes, f"part{jar}/*.class", folder / f"part{jar}.jar")
        pack(classes, "*.class", folder / "main.jar")


def sample(command: Command, cache: Path) -> Sample:
    started = time.perf_counter()
    output = subprocess.run(command, env={**os.environ, "TENON_CACHE": str(cache)}, stdout=subprocess.PIPE, check=True)
    return Sample((time.perf_counter() - started) * 1e3, output.stdout)


def megabytes(command: Command, cache: Path) -> float:
    """The peak resident size. A child of this process would start with Python's, so GNU time measures it."""
    variables = {**os.environ, "TENON_CACHE": str(cache)}
    done = subprocess.run(["time", "-f", "%M", *command], env=variables, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def measure(row: Row, commands: list[Command], cache: Path, runs: int) -> str:
    def prepared() -> Path:
        if row.is_first_run:
            shutil.rmtree(cache, ignore_errors=True)
        return cache

    rounds = [[sample(command, prepared()) for command in commands] for _ in range(runs + 1)][1:]
    if len({each.output for samples in rounds for each in samples}) != 1:
        sys.exit(f"{row.label}: the outputs differ")
    theirs, ours = (statistics.median(each.milliseconds for each in side) for side in zip(*rounds, strict=True))
    sizes = " | ".join(f"{megabytes(command, prepared()):.0f} MB" for command in commands)
    return f"| {row.label} | {theirs:.1f} ms | {ours:.1f} ms | {ours / theirs:.2f} | {sizes} |"


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=31, metavar="N", help="default: 31")
    args = parser.parse_args()
    if args.runs < 1 or not shutil.which("time"):
        parser.error("expected at least one run, and GNU time on PATH")
    jdk, tenon, folder = find_jdk(args.jdk), find_tenon(args.tenon), CORPORA / "startup"
    build(jdk, folder)
    java, hello = jdk / "bin" / "java", ["-cp", str(folder / "main.jar"), "Hello"]
    modern: Command = [*hello[:2], "Modern"]
    rows = [
        Row("Hello world", [*hello]),
        Row("A thread, lambdas, streams and concatenation", modern),
        Row(f"{CLASSES:,} classes from jars", ["-cp", class_path(sorted(folder.glob("*.jar"))), "Many", str(CLASSES)]),
        Row("Hello world with an empty cache; HotSpot has `-Xshare:off`", [*hello], ("-Xshare:off",), True),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        if int(jdk_version(jdk).split(".")[0]) >= 25:
            run([java, f"-XX:AOTCacheOutput={scratch}/modern.aot", *modern])
            options = (f"-XX:AOTCache={scratch}/modern.aot", "-XX:AOTMode=on")
            rows.insert(2, Row("The same; HotSpot has a trained AOT cache", modern, options))
        print(f"| JDK {jdk_version(jdk)} | HotSpot | Tenon | Ratio | HotSpot's memory | Tenon's |")
        print("|---|---:|---:|---:|---:|---:|")
        for row in rows:
            launchers: list[Command] = [[java, *row.hotspot_options], [tenon, "run", "--jdk", jdk]]
            commands = [[*launcher, *row.arguments] for launcher in launchers]
            print(measure(row, commands, Path(scratch, "cache"), args.runs), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
