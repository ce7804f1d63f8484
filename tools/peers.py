"""The other checkers, jdeps and JarHC: how to run them, and the findings in what they print."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import maven
from applications import link_all
from workspace import CORPORA, Command, class_path, jdk_version, run

JARHC = "org.jarhc:jarhc:3.0.0"


def feature(jdk: Path) -> str:
    return jdk_version(jdk).split(".")[0]


def jdeps_command(jdk: Path, jars: Sequence[Path], provided: Sequence[Path] = ()) -> Command:
    look_up: Command = ["-cp", class_path(provided)] if provided else []
    return [jdk / "bin" / "jdeps", "--multi-release", feature(jdk), "--missing-deps", *look_up, *jars]


def merge_jars(jars: Sequence[Path], target: Path) -> Path:
    """One jar with the classes that a class path yields. Given modular jars, jdeps reports on modules or gives up."""
    with zipfile.ZipFile(target, "w") as merged:
        seen: set[str] = set()
        for jar in jars:
            with zipfile.ZipFile(jar) as archive:
                for name in archive.namelist():
                    is_class = name.endswith(".class") and not name.endswith("module-info.class")
                    if is_class and not name.startswith("META-INF/") and name not in seen:
                        seen.add(name)
                        merged.writestr(name, archive.read(name))
    return target


def jdeps_findings(output: str) -> list[str]:
    return [" ".join(line.split()) for line in output.splitlines() if line.startswith(" ") and "not found" in line]


def jarhc_command(jdk: Path, jars: Sequence[Path], provided: Sequence[Path] = ()) -> Command:
    """JarHC's check of binary compatibility alone. It is fetched on first use."""
    home = CORPORA / "jarhc"
    path = class_path([home, home / "lib" / "*"])
    if not (home / "OfflineJarhc.class").exists():
        link_all([jar.path for jar in maven.resolve([JARHC])], home / "lib")
        source = Path(__file__).with_name("OfflineJarhc.java")
        run([jdk / "bin" / "javac", "--release", "17", "-proc:none", "-cp", path, "-d", home, source])
    options = ["--sections", "bc", "--ignore-missing-annotations"]
    for jar in provided:
        options += ["--provided", str(jar)]
    return [
        jdk / "bin" / "java",
        "-Dfile.encoding=UTF-8",
        "-Dstdout.encoding=UTF-8",
        "-cp",
        path,
        "OfflineJarhc",
        *options,
        *jars,
    ]


def jarhc_findings(output: str) -> list[str]:
    """The last column of its table has a class, then a bullet for each problem."""
    findings, subject = [], ""
    for cell in (line.rpartition("|")[2].strip() for line in output.splitlines()):
        if cell.startswith("•"):
            findings.append(f"{subject} {cell}")
        elif " " not in cell:
            subject = cell
    return findings
