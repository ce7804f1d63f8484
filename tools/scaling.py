#!/usr/bin/env python3
"""Prints how the time and memory of `tenon check` grow with the number of jars.

Each jar is a renamed copy of a small real library, with a service file, a missing dependency and a class that the
next jar has too. The application calls into every one.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import maven
from workspace import Command, argument_parser, find_jdk, find_tenon, run

LIBRARY = "commons-cli:commons-cli:1.5.0"
COUNTS = [313, 625, 1250, 2500]
# Each of these is replaced by a name of the same length, so that the class files stay valid.
SOURCES = {
    "Use": "package p0000; public class Use implements Runnable { public void run() {"
    ' new org.apache.commons.cli.HelpFormatter().printHelp("", new org.apache.commons.cli.Options());'
    " java.util.ServiceLoader.load(Use.class).forEach(Use::run); q0000.Gone.call(); } }",
    "Gone": "package q0000; public class Gone { public static void call() {} }",
    "Twin": "package t0000; public class Twin { String p0000; }",
    "Main": "package m0000; public class Main { public static void main(String[] a) { new p0000.Use().run(); } }",
}


def templates(jdk: Path, folder: Path) -> dict[str, bytes]:
    (library,) = maven.resolve([LIBRARY])
    for name, text in SOURCES.items():
        (folder / f"{name}.java").write_text(text)
    run([jdk / "bin/javac", "-cp", library.path, "-d", folder, *folder.glob("*.java")])
    files = {it.relative_to(folder).as_posix(): it.read_bytes() for it in folder.glob("[ptm]0000/*.class")}
    with zipfile.ZipFile(library.path) as jar:
        files.update({name: jar.read(name) for name in jar.namelist() if name.endswith(".class")})
    return {**files, "META-INF/services/p0000.Use": b"p0000.Use\n"}


def renamed(data: bytes, number: int) -> bytes:
    data = data.replace(b"apache/commons", b"apache/com%04d" % number).replace(b"t0000", b"t%04d" % (number // 2))
    for letter in (b"p", b"q", b"m"):
        data = data.replace(letter + b"0000", letter + b"%04d" % number)
    return data


def build(files: dict[str, bytes], folder: Path, count: int) -> None:
    """Adds to lib/ the jars that it lacks, and writes app.jar for them."""
    (folder / "lib").mkdir(exist_ok=True)
    own = {name: data for name, data in files.items() if name.startswith("m0000")}
    with zipfile.ZipFile(folder / "app.jar", "w") as app:
        for number in range(count):
            for name, data in own.items():
                app.writestr(renamed(name.encode(), number).decode(), renamed(data, number))
            if not (path := folder / f"lib/lib{number:04}.jar").exists():
                with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as jar:
                    for name in files.keys() - own.keys():
                        jar.writestr(renamed(name.encode(), number).decode(), renamed(files[name], number))


def cost(command: Command, folder: Path, errors: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a check that must find so many errors."""
    with tempfile.TemporaryFile("w+") as output:
        _, _, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=output).pid, 0)
        output.seek(0)
        if not (summary := output.read().rstrip().rpartition("\n")[2]).startswith(f"{errors:,} errors"):
            sys.exit(f"expected {errors} errors: {summary}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the jars in this new folder, and leave them")
    args = parser.parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    with tempfile.TemporaryDirectory() as scratch:
        folder, files = args.keep or Path(scratch), templates(jdk, Path(scratch))
        folder.mkdir(exist_ok=not args.keep)
        print("| Jars | CPU seconds | Peak MB | ms per jar | KB per jar |\n|--:|--:|--:|--:|--:|")
        for count in COUNTS:
            build(files, folder, count)
            command: Command = [tenon, "check", "--jdk", jdk, "app.jar", "lib"]
            seconds, peak = min(cost(command, folder, count) for _ in range(3))
            print(
                f"| {count:,} | {seconds:.2f} | {peak:.0f} | {seconds / count * 1e3:.2f} | {peak / count * 1024:.0f} |"
            )


if __name__ == "__main__":
    main()
