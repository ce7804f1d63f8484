#!/usr/bin/env python3
"""Checks a small program on each of the widely used libraries and frameworks of stacks.toml.

Exits 0 only if `tenon check` reports no error but the known ones. The programs are built in target/corpora/stacks.
"""

import hashlib
import json
import shlex
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import maven
from applications import link_all
from workspace import CORPORA, QUICK_START, Command, argument_parser, class_path, find_jdk, find_tenon, run

BOOT = "org.springframework.boot"


@dataclass(frozen=True)
class Stack:
    """A table of stacks.toml, which explains the fields."""

    name: str
    dependencies: list[str] = field(default_factory=list)
    boot: str = ""
    starters: list[str] = field(default_factory=list)
    main: str = f"{BOOT}.SpringApplication.run(Main.class, a);"
    known: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def home(self) -> Path:
        return CORPORA / "stacks" / f"{self.name}-{hashlib.sha256(repr(self).encode()).hexdigest()[:6]}"

    def request(self) -> list[str]:
        if not self.boot:
            return self.dependencies
        starters = [f"{BOOT}:spring-boot-starter{it}" for it in ["", *(f"-{name}" for name in self.starters)]]
        return [f"{BOOT}:spring-boot-dependencies:{self.boot}:bom", *starters, *self.dependencies]

    def build(self, jdk: Path, libraries: list[Path]) -> None:
        link_all(libraries, self.home / "lib")
        mark = f"@{BOOT}.autoconfigure.SpringBootApplication" if self.boot else ""
        source = self.home / "Main.java"
        method = f"public static void main(String[] a) throws Exception {{\n{self.main}}}"
        source.write_text(f"package demo;\n{mark} public class Main {{ {method} }}\n")
        javac: Command = [jdk / "bin" / "javac", *(f"-J{flag}" for flag in QUICK_START), "-proc:none"]
        run([*javac, "-cp", class_path(libraries), "-d", self.home / "classes", source])

    def is_built(self) -> bool:
        return (self.home / "classes" / "demo" / "Main.class").exists()

    def check(self, tenon: Path, jdk: Path) -> bool:
        paths = [str(self.home / "classes"), str(self.home / "lib")]
        command = [str(tenon), "check", "--jdk", str(jdk), *paths, "--main", "demo.Main"]
        done = subprocess.run([*command, "--format", "json"], stdout=subprocess.PIPE)
        report = json.loads(done.stdout)
        print(f"| {self.name} | {report['classes']:,} | {report['errors']} | {report['warnings']} |", flush=True)
        errors = [it["message"] for it in report["findings"] if it["severity"] == "error"]
        new = [message for message in errors if not any(part in message for part in self.known)]
        if new:
            print(f"{new[0]}: {shlex.join(command)}", file=sys.stderr)
        return not new


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="STACK", help="default: all")
    args = parser.parse_args()
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    if unknown := set(args.names) - set(tables):
        parser.error(f"unknown stack {', '.join(sorted(unknown))}")
    stacks = [Stack(name, **tables[name]) for name in args.names or tables]
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    if missing := [stack for stack in stacks if not stack.is_built()]:
        resolved, complaints = maven.resolve_each([stack.request() for stack in missing], transitive=True)
        for stack, jars in zip(missing, resolved, strict=True):
            if jars:
                stack.build(jdk, [jar.path for jar in jars])
        if unfetched := [stack.name for stack in missing if not stack.is_built()]:
            sys.exit(f"{complaints}\ncannot fetch {', '.join(unfetched)}")
    print("| Stack | Classes | Errors | Warnings |\n|---|--:|--:|--:|")
    return 0 if all([stack.check(tenon, jdk) for stack in stacks]) else 1


if __name__ == "__main__":
    sys.exit(main())
