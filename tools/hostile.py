#!/usr/bin/env python3
"""Gives each command inputs that are built to exhaust it, under a cap of 2 GB and 10 seconds of CPU time.

Each must end in an answer or a message, never a signal or a panic. With --growth, each input is
made at a tenth of it too, and the table shows by how much the time grew.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from hostile_inputs import INPUTS
from workspace import Command, argument_parser, find_jdk, find_tenon

MEMORY, SECONDS = 2 << 30, 10
COMMANDS = {
    "verify": ["verify"],
    "check": ["check"],
    "explain": ["explain", "C0"],
    "dump": ["dump", "-v", "-p"],
    "dump as JSON": ["dump", "--format", "json"],
}


class Outcome(NamedTuple):
    status: int
    seconds: float
    megabytes: int
    last_words: str


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def measure(command: Command, folder: Path) -> Outcome:
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        words = errors.read(150).decode(errors="replace").strip().partition("\n")[0]
    return Outcome(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, words)


def try_input(name: str, scale: float, tenon: Path, jdk: Path) -> dict[str, Outcome]:
    with tempfile.TemporaryDirectory() as scratch:
        # Another process makes the input, since a child's peak memory starts at its parent's.
        maker: Command = [sys.executable, Path(__file__).with_name("hostile_inputs.py"), name, str(scale)]
        path = subprocess.check_output(maker, cwd=scratch, text=True).strip()
        return {it: measure([tenon, *COMMANDS[it], "--jdk", jdk, path], Path(scratch)) for it in COMMANDS}


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--growth", action="store_true", help="compare with inputs of a tenth of the size")
    parser.add_argument("names", nargs="*", metavar="INPUT", help="default: all of tools/hostile_inputs.py")
    args = parser.parse_args()
    if unknown := set(args.names) - set(INPUTS):
        parser.error(f"unknown input {', '.join(sorted(unknown))}: choose from {', '.join(INPUTS)}")
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    print(f"| Input | {' | '.join(COMMANDS)} | Most MB | Message |\n|---|{'--:|' * (len(COMMANDS) + 1)}---|")
    failures = 0
    for name in args.names or INPUTS:
        outcomes = try_input(name, 1, tenon, jdk)
        cells = {command: f"{it.seconds:.2f} s" for command, it in outcomes.items()}
        for command, small in try_input(name, 0.1, tenon, jdk).items() if args.growth else []:
            cells[command] += f" ({outcomes[command].seconds / small.seconds:.0f}x)"
        broken = {command: it for command, it in outcomes.items() if it.status not in (0, 1, 2)}
        cells |= {command: f"FAILS ({it.status}) at {it.seconds:.1f} s" for command, it in broken.items()}
        failures += len(broken)
        words = next((it.last_words for it in [*broken.values(), *outcomes.values()] if it.last_words), "")
        peak = max(it.megabytes for it in outcomes.values())
        print(f"| {name} | {' | '.join(cells.values())} | {peak} | {words} |", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
