#!/usr/bin/env python3
"""Compares `tenon verify` with HotSpot, class by class.

Exits 0 only if at least one class was compared, none was wrongly accepted, and the other
disagreements are within --tolerate. A class that only one side lists is a disagreement.
A class that crashes or hangs HotSpot has no verdict: it is named and left out.

HotSpot verifies methods in an order that depends on memory addresses, so a class with two faults
may report either. Hence mutants of rejected classes are left out, and messages never quite match.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CACHE = Path(tempfile.gettempdir()) / f"tenon-oracle-{os.getuid()}"
OK, CRASH = "ok", "(crash)"


class Verdict(NamedTuple):
    error: str
    message: str = ""


MISSING = Verdict("(missing)")


def cached(files: Sequence[Path], settings: object, build: Callable[[Path], object]) -> Path:
    """A directory that `build` fills once for these file contents and settings."""
    key = hashlib.sha256(repr(settings).encode())
    for file in files:
        with file.open("rb") as stream:
            key.update(hashlib.file_digest(stream, "sha256").digest())
    result = CACHE / key.hexdigest()[:32]
    if not result.exists():
        CACHE.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            (partial := Path(scratch, "result")).mkdir()
            build(partial)
            if not result.exists():
                partial.rename(result)
    return result


def expand(paths: Sequence[Path]) -> list[Path]:
    return [
        jar.absolute()
        for path in paths
        for jar in (sorted(filter(Path.is_file, path.glob("*.jar"))) if path.is_dir() else [path])
    ]


def class_names(jars: Sequence[Path]) -> list[str]:
    names: set[str] = set()
    for path in jars:
        with zipfile.ZipFile(path) as jar:
            names.update(
                entry[:-6].replace("/", ".")
                for entry in jar.namelist()
                if entry.endswith(".class")
                and not entry.startswith("META-INF/")
                and entry.rpartition("/")[2] != "module-info.class"
            )
    return sorted(names)


def parse(tsv: bytes) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    for line in filter(None, tsv.decode(errors="replace").split("\n")):
        name, *fields = line.split("\t", 2)
        verdicts[name] = Verdict("(repeated)") if name in verdicts else Verdict(*fields or ["(malformed)"])
    return verdicts


def make_mutants(jars: Sequence[Path], seed: int, count: int) -> Path:
    command = [sys.executable, str(HERE / "mutants.py"), "--seed", str(seed), "--count", str(count)]
    return (
        cached(
            [*sorted(HERE.glob("mutant*.py")), HERE / "mutations.py", HERE / "original.py", *jars],
            (seed, count),
            lambda out: subprocess.run([*command, "--out", out / "mutants.jar", *jars], check=True),
        )
        / "mutants.jar"
    )


def run_hotspot(jdk: Path, jars: Sequence[Path], names: Sequence[str]) -> dict[str, Verdict]:
    tool = [HERE / "LinkOracle.java", jdk / "release"]
    classes = cached(tool, "classes", lambda out: subprocess.run([jdk / "bin/javac", "-d", out, tool[0]], check=True))

    def link(batch: Sequence[str], listing: Path) -> bytes:
        """Halves a batch that brings HotSpot down until the culprits stand alone."""
        listing.write_text("".join(name + "\n" for name in batch), encoding="utf-8")
        command: list[str | Path] = [
            jdk / "bin/java",
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-CreateCoredumpOnCrash",
            "-XX:+DisplayVMOutputToStderr",
            "-Xlog:disable",
            "-cp",
            classes,
            "LinkOracle",
            "--threads",
            str(min(os.cpu_count() or 1, 4)),
            "--only",
            listing,
            *jars,
        ]
        try:
            done = subprocess.run(command, capture_output=True, timeout=60 + len(batch) / 100)
            if done.returncode == 0:
                return done.stdout
            if not batch:
                sys.exit(f"the oracle cannot run:\n{done.stderr.decode(errors='replace')}")
        except subprocess.TimeoutExpired:
            if not batch:
                raise
        if len(batch) == 1:
            return f"{batch[0]}\t{CRASH}\n".encode()
        return link(batch[: len(batch) // 2], listing) + link(batch[len(batch) // 2 :], listing)

    def build(out: Path) -> None:
        link([], out / "names")  # so that a broken set-up is not blamed on the classes
        (out / "verdicts.tsv").write_bytes(link(names, out / "names"))

    return parse((cached([*tool, *jars], names, build) / "verdicts.tsv").read_bytes())


def judge_mutants(jdk: Path, jars: Sequence[Path]) -> dict[str, Verdict]:
    """HotSpot's verdicts on those mutants in the first jar whose originals it accepts."""
    originals = {name: re.sub(r"__[a-z]+(_[a-z0-9]+)?__\d+$", "", name) for name in class_names(jars[:1])}
    verdicts = run_hotspot(jdk, jars, sorted({*originals, *originals.values()}))
    kept = {name: verdicts[name] for name, original in originals.items() if verdicts[original].error == OK}
    print(f"left out {len(originals) - len(kept)} mutants of classes that HotSpot rejects anyway")
    return kept


def run_tenon(tenon: str, jdk: Path, jars: Sequence[Path]) -> dict[str, Verdict]:
    class_path = os.pathsep.join(map(str, jars))
    done = subprocess.run(
        [tenon, "verify", "--jdk", str(jdk), "--format", "tsv", "-cp", class_path], stdout=subprocess.PIPE
    )
    if done.returncode not in (0, 1):  # 1 may just mean that some class was rejected
        print(f"tenon exited with status {done.returncode}")
    return parse(done.stdout)


def percent(part: int, whole: int, digits: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part * 10 ** (digits + 2) // whole / 10**digits:.{digits}f}%" if whole else "n/a"


def report(hotspot: dict[str, Verdict], tenon: dict[str, Verdict], tolerate: float) -> bool:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    total = rejected = same_message = 0
    for name in sorted(hotspot.keys() | tenon.keys()):
        expected, actual = hotspot.get(name, MISSING), tenon.get(name, MISSING)
        if expected.error == CRASH:
            print(f"left out, crashes or hangs HotSpot: {name}")
            continue
        total += 1
        if expected.error != actual.error:
            groups[expected.error, actual.error].append(name)
        elif expected.error != OK:
            rejected += 1
            same_message += expected.message == actual.message
    for (expected_error, actual_error), names in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(f"{len(names)} x HotSpot {expected_error}, Tenon {actual_error}")
        for name in names[:3]:
            print(f"  {name}")
            for side, verdicts in (("HotSpot", hotspot), ("Tenon", tenon)):
                if message := verdicts.get(name, MISSING).message:
                    print(f"    {side}: {message[:200]}")
    wrong = sum(map(len, groups.values()))
    accepted = sum(len(names) for (_, actual_error), names in groups.items() if actual_error == OK)
    print(f"messages match for {same_message} of {rejected} classes rejected with the same error")
    print(
        f"agree {percent(total - wrong, total, 2)} ({total - wrong}/{total}), "
        f"{accepted} wrongly accepted, messages {percent(same_message, rejected, 1)}"
    )
    return total > wrong and accepted == 0 and wrong <= tolerate * total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenon", required=True, metavar="BIN")
    parser.add_argument("--jdk", type=Path, required=True, metavar="HOME")
    parser.add_argument("--mutants", type=int, metavar="N", help="compare N mutants, not the classes")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument("--tolerate", type=float, default=0.0, metavar="FRACTION")
    parser.add_argument("paths", type=Path, nargs="+", metavar="JAR_OR_DIR")
    args = parser.parse_args()
    try:
        jars = expand(args.paths)
        if not jars:
            parser.error("no jars there")
        if args.mutants is None:
            hotspot = run_hotspot(args.jdk, jars, class_names(jars))
        else:
            jars.insert(0, make_mutants(jars, args.seed, args.mutants))
            hotspot = judge_mutants(args.jdk, jars)
        tenon = run_tenon(args.tenon, args.jdk, jars)
    except (OSError, zipfile.BadZipFile, subprocess.SubprocessError) as error:
        sys.exit(f"compare.py: {error}")
    if args.mutants is not None:
        tenon = {name: tenon[name] for name in hotspot if name in tenon}
    return 0 if report(hotspot, tenon, args.tolerate) else 1


if __name__ == "__main__":
    sys.exit(main())
