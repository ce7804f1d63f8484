#!/usr/bin/env python3
"""Times Tenon's interpreter beside HotSpot's, with -Xint on both sides, and prints the table as Markdown.

Each kernel runs in a process of its own and measures its CPU time, without start-up. The two VMs take turns and must
print the same checksum. The best time of each counts, since noise only ever adds.
"""

import statistics
import subprocess
import sys
import tempfile

from workspace import ROOT, Command, argument_parser, find_jdk, find_tenon, jdk_version, run


def output(command: Command) -> list[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()


def best_times(commands: list[Command], kernel: str, runs: int) -> list[float]:
    """The milliseconds that each command takes for a kernel."""
    rounds = [[output([*command, kernel]) for command in commands] for _ in range(runs)]
    if len({checksum for results in rounds for checksum, _ in results}) != 1:
        sys.exit(f"{kernel}: the checksums differ")
    return [min(int(time) for _, time in results) / 1e6 for results in zip(*rounds, strict=True)]


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="default: 3")
    parser.add_argument("names", nargs="*", metavar="KERNEL", help="default: all")
    args = parser.parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    with tempfile.TemporaryDirectory() as classes:
        run([jdk / "bin" / "javac", "-d", classes, ROOT / "tools" / "kernels" / "Kernels.java"])
        options = ["-Xint", "-cp", classes, "Kernels"]
        commands: list[Command] = [[jdk / "bin" / "java", *options], [tenon, "run", "--jdk", jdk, *options]]
        kernels = output(commands[0])
        if args.runs < 1 or not set(args.names) <= set(kernels):
            parser.error(f"expected at least one run, and kernels among {' '.join(kernels)}")
        print(f"| JDK {jdk_version(jdk)} | HotSpot -Xint | Tenon | Times as fast |\n|---|---:|---:|---:|")
        ratios = []
        for kernel in args.names or kernels:
            theirs, ours = best_times(commands, kernel, args.runs)
            ratios.append(theirs / ours)
            print(f"| {kernel} | {theirs:.0f} ms | {ours:.0f} ms | {ratios[-1]:.2f} |", flush=True)
        print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
