"""What the tools share: where corpora are kept, and how the JDK and Tenon are chosen."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORPORA = ROOT / "target" / "corpora"
# The tools try many builds, whose boot images would crowd the user's own out of the cache.
os.environ.setdefault("TENON_CACHE", str(ROOT / "target" / "tenon-cache"))
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

Command = list[str | Path]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, metavar="HOME", help="default: JAVA_HOME, else the java on PATH")
    parser.add_argument("--tenon", type=Path, metavar="BIN", help="default: build a release binary")
    return parser


def find_jdk(given: Path | None) -> Path:
    java = shutil.which("java")
    home = given or os.environ.get("JAVA_HOME") or (java and Path(java).resolve().parent.parent)
    if not home or not Path(home, "release").is_file():
        sys.exit(f"no JDK at {home or 'JAVA_HOME or on PATH'}: pass --jdk HOME")
    return Path(home).resolve()


def jdk_version(jdk: Path) -> str:
    return str(re.findall(r'^JAVA_VERSION="(.*)"', (jdk / "release").read_text(), re.M)[0])


def find_tenon(given: Path | None) -> Path:
    if not given:
        run(["cargo", "build", "--release", "--locked", "--package", "tenon-jvm"], ROOT)
        return ROOT / "target" / "release" / "tenon"
    if not given.is_file():
        sys.exit(f"no Tenon binary at {given}")
    return given.resolve()


def host_platform() -> str:
    """This machine, as Rust names it."""
    return subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()


def class_path(entries: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, entries))


def run(command: Command, folder: Path | None = None) -> None:
    """Runs a step that must succeed. Its output is shown only if it does not."""
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed with status {done.returncode}:\n{done.stdout}")


def child_cpu_seconds() -> float:
    """The user and system time of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
