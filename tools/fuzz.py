#!/usr/bin/env python3
"""Runs libFuzzer on the targets of crates/fuzz, one after another, and prints what each covered.

The build has overflow checks and debug assertions. An input that panics, or takes 10 seconds or 2 GB, is kept in
target/fuzz/faults, and the exit status is then 1. The corpora in target/fuzz/corpus grow from run to run.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import fuzz_seeds
from workspace import ROOT, Command, child_cpu_seconds, find_jdk, host_platform, run

FOLDER = ROOT / "target" / "fuzz"
# Each target, with its share of the time and its largest input.
TARGETS = {
    "verify": (6, 4096),
    "application": (5, 32768),
    "dump": (3, 4096),
    "jar": (2, 8192),
    "text": (1, 2048),
    "image": (1, 4096),
}
COVERAGE = ["level=4", "inline-8bit-counters", "pc-table", "trace-compares"]


def build() -> Path:
    """Naming the platform keeps the instrumentation out of build scripts and macros."""
    host = host_platform()
    flags = ["-Cpasses=sancov-module", *(f"-Cllvm-args=-sanitizer-coverage-{it}" for it in COVERAGE)]
    options: Command = ["--target", host, "--target-dir", FOLDER, "--config", f"build.rustflags={flags}"]
    run(["cargo", "build", "--package", "tenon-fuzz", "--features", "libfuzzer", *options], ROOT)
    return FOLDER / host / "debug" / "tenon-fuzz"


def fuzz(binary: Path, jdk: Path, target: str, seconds: int) -> bool:
    corpus, faults, log = FOLDER / "corpus" / target, FOLDER / "faults", FOLDER / f"{target}.log"
    faults.mkdir(exist_ok=True)
    if not corpus.exists():
        fuzz_seeds.write(target, jdk, corpus)
    limits = [f"-max_total_time={seconds}", f"-max_len={TARGETS[target][1]}", "-timeout=10", "-rss_limit_mb=2048"]
    command: Command = [binary, *limits, "-print_final_stats=1", f"-artifact_prefix={faults}/{target}-", corpus]
    before = child_cpu_seconds()
    with log.open("w") as output, tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "TENON_FUZZ": target, "JAVA_HOME": str(jdk), "TMPDIR": scratch}
        status = subprocess.run(command, stdout=output, stderr=output, env=environment).returncode
    text = log.read_text(errors="replace")
    inputs, edges = (int([0, *re.findall(it, text)][-1]) for it in (r"executed_units: (\d+)", r" cov: (\d+)"))
    verdict = f"see {log.relative_to(ROOT)}" if status else "none"
    print(f"| {target} | {child_cpu_seconds() - before:.0f} | {inputs:,} | {edges:,} | {verdict} |", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, metavar="HOME", help="default: JAVA_HOME, else the java on PATH")
    parser.add_argument("--seconds", type=int, default=3600, metavar="N", help="in all; default: an hour")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: {', '.join(TARGETS)}")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"unknown target {', '.join(sorted(unknown))}")
    jdk, binary = find_jdk(args.jdk), build()
    shares = {target: TARGETS[target][0] for target in args.targets or TARGETS}
    print("| Target | CPU seconds | Inputs | Edges | Faults |\n|---|--:|--:|--:|---|")
    seconds = {target: max(1, args.seconds * share // sum(shares.values())) for target, share in shares.items()}
    passed = [fuzz(binary, jdk, target, seconds[target]) for target in shares]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
