#!/usr/bin/env python3
"""Feeds mutants to `tenon verify` by the hundred thousand, and has HotSpot judge only those that it accepts.

Exits 0 only if Tenon gave a verdict on each in time, and HotSpot rejects none that Tenon accepts. `check` and `dump`
get every tenth batch too, and must not crash. A batch that fails is left in the current folder.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import compare
import mutants
from compare import CRASH, OK

BATCH = 20_000
LIMIT_SECONDS = 600


def batch(tenon: str, jdk: Path, jars: list[Path], is_thorough: bool) -> tuple[int, list[str]]:
    """How many mutants of the first jar Tenon accepts, and what went wrong."""
    path = ["-cp", os.pathsep.join(map(str, jars))]
    commands = [["verify", "--format", "tsv", *path]] + [["check", *path], ["dump", "-v", str(jars[0])]] * is_thorough
    faults = []
    verdicts: dict[str, compare.Verdict] = {}
    for command in commands:
        output = subprocess.PIPE if command[0] == "verify" else subprocess.DEVNULL
        limited = ["timeout", str(LIMIT_SECONDS), tenon, *command, "--jdk", str(jdk)]
        done = subprocess.run(limited, stdout=output, stderr=subprocess.PIPE)
        if done.returncode not in (0, 1):
            faults.append(f"{command[0]} ended with status {done.returncode}: {done.stderr[-300:]!r}")
        verdicts |= compare.parse(done.stdout or b"")
    names = compare.class_names(jars[:1])
    faults += [f"no verdict on {name}" for name in names if name not in verdicts][:3]
    accepted = [name for name in names if verdicts.get(name, compare.MISSING).error == OK]
    hotspot = compare.run_hotspot(jdk, jars, accepted)
    faults += [f"wrongly accepted {it}: {hotspot[it]}" for it in accepted if hotspot[it].error not in (OK, CRASH)]
    return sum(hotspot[it].error != CRASH for it in accepted), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenon", required=True, metavar="BIN")
    parser.add_argument("--jdk", type=Path, required=True, action="append", metavar="HOME", help="several take turns")
    parser.add_argument("--mutants", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--seed", type=int, default=1000, metavar="S")
    parser.add_argument("paths", type=Path, nargs="+", metavar="JAR_OR_DIR")
    args = parser.parse_args()
    jars, judged, failures = compare.expand(args.paths), 0, 0
    stream = mutants.generate(jars, args.seed, args.mutants)
    for number, start in enumerate(range(0, args.mutants, BATCH)):
        count = min(BATCH, args.mutants - start)
        with tempfile.TemporaryDirectory() as scratch:
            mutants.write_jar(jar := Path(scratch, f"mutants-{number}.jar"), itertools.islice(stream, count))
            accepted, faults = batch(args.tenon, args.jdk[number % len(args.jdk)], [jar, *jars], number % 10 == 0)
            if faults:
                shutil.copy(jar, ".")
        judged, failures = judged + accepted, failures + len(faults)
        print(
            *faults, f"{start + count:,} mutants, {judged:,} judged by HotSpot, {failures} faults", sep="\n", flush=True
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
