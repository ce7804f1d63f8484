#!/usr/bin/env python3
"""Runs seeded random programs on HotSpot, on Tenon's interpreter and on its compiler, and fails if any differ.

A program that differs is kept in target/corpora/random, with the command that runs it.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from program_generator import program
from workspace import CORPORA, QUICK_START, Command, argument_parser, find_jdk, find_tenon, run

BATCH = 250
DRIVER = """public class Driver {
    public static void main(String[] seeds) throws Exception {
        for (String seed : seeds) System.out.println(Class.forName("P" + seed).getMethod("run").invoke(null));
    }
}
"""


def differing(seeds: range, jdk: Path, tenon: Path, folder: Path) -> int:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, source in [("Driver", DRIVER), *((f"P{seed}", program(seed)) for seed in seeds)]:
        (folder / f"{name}.java").write_text(source, encoding="utf-8")
    run([jdk / "bin" / "javac", *(f"-J{it}" for it in QUICK_START), "-nowarn", *folder.glob("*.java")])

    def results(command: Command) -> list[str]:
        whole: Command = [*command, "-cp", folder, "Driver", *map(str, seeds)]
        lines = subprocess.run(whole, stdout=subprocess.PIPE, text=True, timeout=1200).stdout.split()
        return [*lines, "no result"][: len(seeds)]

    # The threshold changes from batch to batch, and every fourth batch collects all the time.
    batch = seeds.start // BATCH
    eager = [
        "-Xbatch",
        f"-XX:CompileThreshold={[50, 10, 100][batch % 3]}",
        *["-XX:CollectEvery=5000"] * (batch % 4 == 3),
    ]
    expected, count = results([jdk / "bin" / "java", "-Xint"]), 0
    for options in [["-Xint"], eager]:
        for seed, wanted, got in zip(seeds, expected, results([tenon, "run", "--jdk", jdk, *options]), strict=False):
            if wanted != got or wanted == "no result":
                print(f"{got}, not {wanted}: tenon run {' '.join(options)} -cp {folder} Driver {seed}", flush=True)
                count += 1
    if not count:
        shutil.rmtree(folder)
    return count


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="default: 0")
    parser.add_argument("--count", type=int, default=10_000, metavar="N", help="default: 10,000")
    args = parser.parse_args()
    jdk, tenon, end = find_jdk(args.jdk), find_tenon(args.tenon), args.first + args.count
    batches = [range(first, min(first + BATCH, end)) for first in range(args.first, end, BATCH)]
    count = sum(differing(seeds, jdk, tenon, CORPORA / "random" / str(seeds.start)) for seeds in batches)
    print(f"{count} differences in {args.count:,} programs")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
