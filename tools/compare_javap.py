#!/usr/bin/env python3
"""Compares `tenon dump` with a JDK's javap, class by class, and the time that each takes.

A target is a jar, a folder of jars or the name of one of the JDK's modules. What javap prints is cached.
"""

import difflib
import gzip
import hashlib
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from bench import time_once, warm_up
from workspace import CORPORA, QUICK_START, Command, argument_parser, find_jdk, find_tenon, jdk_version

ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8"}
REQUIRED_SHARE = 0.999
BATCH = 4000


def class_urls(jdk: Path, target: str) -> list[str]:
    path = Path(target)
    if path.is_dir():
        return [url for jar in sorted(path.glob("*.jar")) for url in class_urls(jdk, str(jar))]
    if path.is_file():
        names = [name for name in zipfile.ZipFile(path).namelist() if name.endswith(".class")]
        return [f"jar:{path.resolve().as_uri()}!/{name}" for name in dict.fromkeys(names)]
    listing = subprocess.check_output([jdk / "bin/jimage", "list", jdk / "lib/modules"], text=True)
    names = listing.split(f"Module: {target}\n")[1].split("Module: ")[0].split()
    return [f"jrt:/{target}/{name}" for name in names if name.endswith(".class")]


def output(command: Command, urls: list[str]) -> bytes:
    batches = (urls[start : start + BATCH] for start in range(0, len(urls), BATCH))
    return b"".join(subprocess.run([*command, *it], stdout=subprocess.PIPE, env=ENVIRONMENT).stdout for it in batches)


def javap_output(jdk: Path, flags: list[str], urls: list[str]) -> bytes:
    key = hashlib.sha256(repr((jdk, jdk_version(jdk), flags, urls)).encode()).hexdigest()[:24]
    cache = CORPORA / "javap" / f"{key}.gz"
    if not cache.is_file():
        printed = output([jdk / "bin/javap", *(f"-J{option}" for option in QUICK_START), *flags], urls)
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_bytes(gzip.compress(printed, 1))
    return gzip.decompress(cache.read_bytes())


def by_class(printed: bytes) -> dict[bytes, bytes]:
    parts = re.split(rb"(?:^|\n)Classfile ", printed)[1:]
    return {part.partition(b"\n")[0]: part.rstrip() for part in parts}


def compare(jdk: Path, tenon: Path, flags: list[str], target: str, sample: int, shown: int) -> bool:
    urls = class_urls(jdk, target)[::sample]
    # Only these two options print the line that tells where a class starts.
    marked = flags if "-v" in flags else [*flags, "-sysinfo"]
    expected = by_class(javap_output(jdk, marked, urls))
    actual = by_class(output([tenon, "dump", "--jdk", jdk, *marked], urls))
    different = [name for name in expected if expected[name] != actual.get(name)]
    for name in different[:shown]:
        sides = (side.get(name, b"").decode(errors="replace").split("\n") for side in (expected, actual))
        lines = difflib.unified_diff(next(sides), next(sides), n=0, lineterm="")
        print(name.decode(), *(line[:220] for line in list(lines)[3:9]), sep="\n  ")
    equal = len(expected) - len(different)
    print(f"JDK {jdk_version(jdk)} {' '.join(flags)} {target}: {equal} of {len(urls)} classes equal")
    return equal >= REQUIRED_SHARE * len(urls)


def best_time(command: Command) -> tuple[float, float]:
    """The least wall time and the least CPU time of five runs."""
    warm_up(str(command[0]), command)
    runs = [time_once(command) for _ in range(5)]
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def race(jdk: Path, tenon: Path, flags: list[str], jar: str) -> None:
    names = [url.partition("!/")[2].removesuffix(".class") for url in class_urls(jdk, jar) if "!/META-INF/" not in url]
    one = ["-cp", jar, names[len(names) // 2]]
    for label, theirs, ours in ("one class", one, one), (f"{len(names)} classes", ["-cp", jar, *names], [jar]):
        peer = best_time([jdk / "bin/javap", *flags, *theirs])
        own = best_time([tenon, "dump", "--jdk", jdk, *flags, *ours])
        for clock, slow, fast in zip(("wall", "CPU"), peer, own, strict=True):
            print(f"{label}, {clock}: javap {slow:.3f} s, tenon {fast:.3f} s, {slow / fast:.0f} times as fast")


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET")
    parser.add_argument("--flags", action="append", help="such as --flags='-c -l'; default: -v -p")
    parser.add_argument("--sample", type=int, default=1, metavar="N", help="take every Nth class")
    parser.add_argument("--show", type=int, default=5, metavar="N", help="print the first N differences")
    parser.add_argument("--time", metavar="JAR", help="time both tools on this jar and on one of its classes")
    options = parser.parse_args()
    jdk, tenon = find_jdk(options.jdk), find_tenon(options.tenon)
    passed = True
    for flags in map(str.split, options.flags or ["-v -p"]):
        for target in options.targets:
            passed &= compare(jdk, tenon, flags, target, options.sample, options.show)
        if options.time:
            race(jdk, tenon, flags, options.time)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
