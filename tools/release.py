#!/usr/bin/env python3
"""Builds the release archive for this machine into target/dist, and tries it out with nothing but a JDK.

The archive unpacks to a prefix such as /usr/local: the binary, shell completions, the manual and the licences.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from workspace import ROOT, argument_parser, find_jdk, find_tenon, host_platform, run

COMPLETIONS = {
    "bash": "bash-completion/completions/tenon",
    "fish": "fish/vendor_completions.d/tenon.fish",
    "zsh": "zsh/site-functions/_tenon",
}
HELLO = 'class Hello { public static void main(String[] a) { System.out.println("hello from " + a[0]); } }'


def licences() -> str:
    """The licence files of every crate in the binary, and of the C libraries inside those crates."""
    tree = ["cargo", "tree", "--locked", "--package", "tenon-jvm", "--edges", "normal", "--prefix", "none"]
    linked = {tuple(line.split()[:2]) for line in subprocess.check_output(tree, cwd=ROOT, text=True).splitlines()}
    listing = ["cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", host_platform()]
    users: dict[str, list[str]] = {}
    for package in json.loads(subprocess.check_output(listing, cwd=ROOT))["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            files = sorted(Path(package["manifest_path"]).parent.rglob("*"))
            found = [it for it in files if it.is_file() and it.name.startswith(("LICEN", "COPYING", "NOTICE"))]
            for text in {it.read_text(errors="replace") for it in found} or {package["license"]}:
                users.setdefault(text, []).append(f"{package['name']} {package['version']}")
    return "".join(sorted(f"==== {', '.join(names)} ====\n\n{text}\n\n" for text, names in users.items()))


def assemble(tenon: Path, prefix: Path) -> None:
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(tenon, prefix / "bin" / "tenon")
    run([tenon, "manual", prefix / "share/man/man1"])
    for shell, name in COMPLETIONS.items():
        (path := prefix / "share" / name).parent.mkdir(parents=True)
        path.write_bytes(subprocess.check_output([tenon, "completions", shell]))
    shutil.copytree(ROOT / "docs", (documents := prefix / "share/doc/tenon") / "docs")
    for name in ["README.md", "CHANGELOG.md", "LICENSE"]:
        shutil.copy(ROOT / name, documents)
    (documents / "THIRD-PARTY-LICENSES").write_text(licences(), encoding="utf-8")


def try_out(archive: Path, jdk: Path) -> None:
    """Unpacks it elsewhere, and checks and runs a program with only the JDK's folder on PATH."""
    with tempfile.TemporaryDirectory() as scratch:
        run(["tar", "--extract", "--strip-components=1", "--file", archive], folder := Path(scratch))
        (folder / "Hello.java").write_text(HELLO)
        run([jdk / "bin/javac", "-d", "classes", "Hello.java"], folder)
        alone = ["env", "-i", f"PATH={jdk / 'bin'}", f"HOME={folder}", "bin/tenon"]
        trials = {"no errors": ["check", "classes", "--main", "Hello"]}
        if host_platform() == "x86_64-unknown-linux-gnu":
            trials["hello from Tenon"] = ["run", "-cp", "classes", "Hello", "Tenon"]
        for expected, arguments in trials.items():
            if expected not in (output := subprocess.check_output([*alone, *arguments], cwd=folder, text=True)):
                sys.exit(f"tenon {arguments[0]} from the archive printed: {output}")


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    args = argument_parser(__doc__).parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    version = subprocess.check_output([tenon, "--version"], text=True).split()[-1]
    name = f"tenon-{version}-{host_platform()}"
    (archive := ROOT / "target/dist" / f"{name}.tar.gz").parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        assemble(tenon, Path(scratch, name))
        tar.add(Path(scratch, name), name, filter=without_owner)
    try_out(archive, jdk)
    Path(f"{archive}.sha256").write_text(f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}\n")
    print(archive)


if __name__ == "__main__":
    main()
