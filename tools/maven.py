"""Fetches jars from Maven Central through the installed `mvn`, into its local repository."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from workspace import QUICK_START

LIST_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:list"
LISTED = re.compile(r"^ +([^:\s]+):([^:]+):jar:(?:([^:]+):)?([^:]+):(?:compile|runtime):(.+?\.jar)", re.M)
NO_TRANSITIVES = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"


class Jar(NamedTuple):
    group: str
    artifact: str
    classifier: str
    version: str
    file: str

    @property
    def path(self) -> Path:
        return Path(self.file)

    def at(self, version: str) -> str:
        """The coordinates of another version of this jar."""
        return f"{self.group}:{self.artifact}:{version}:jar:{self.classifier}"


def mvn(folder: Path, *args: str) -> subprocess.CompletedProcess[str]:
    environment = {"MAVEN_OPTS": " ".join(QUICK_START), **os.environ}
    command = ["mvn", "--batch-mode", "--quiet", *args]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def write_pom(folder: Path, body: str) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "pom.xml").write_text(
        f"<project><modelVersion>4.0.0</modelVersion><groupId>tenon.corpus</groupId><version>1</version>"
        f"<artifactId>{folder.name}</artifactId><packaging>pom</packaging>{body}</project>"
    )


def dependency(coordinates: str, transitive: bool) -> str:
    """Coordinates are group:artifact:version[:type[:classifier[:scope]]]."""
    tags = ("groupId", "artifactId", "version", "type", "classifier", "scope")
    fields = zip(tags, coordinates.split(":"), strict=False)
    body = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields if value)
    return f"<dependency>{body}{'' if transitive else NO_TRANSITIVES}</dependency>"


def dependency_sections(request: Sequence[str], transitive: bool) -> str:
    """Coordinates of the type `bom` give the versions of the others."""
    boms = (dependency(it.removesuffix("bom") + "pom::import", True) for it in request if it.endswith(":bom"))
    others = (dependency(it, transitive) for it in request if not it.endswith(":bom"))
    managed = f"<dependencyManagement><dependencies>{''.join(boms)}</dependencies></dependencyManagement>"
    return f"{managed}<dependencies>{''.join(others)}</dependencies>"


def list_jars(folder: Path, modules: Sequence[str]) -> tuple[list[list[Jar]], str]:
    """The run-time jars of each module, none for one that cannot be resolved, and Maven's complaints."""
    options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=jars.txt"]
    done = mvn(folder, "--fail-at-end", LIST_GOAL, *options)
    listings = (folder / module / "jars.txt" for module in modules)
    jars = [[Jar(*row) for row in LISTED.findall(it.read_text())] if it.exists() else [] for it in listings]
    return jars, done.stdout + done.stderr


def resolve_each(requests: Sequence[Sequence[str]], transitive: bool) -> tuple[list[list[Jar]], str]:
    """Resolves independent lists of dependencies in one run of Maven."""
    with tempfile.TemporaryDirectory() as scratch:
        root, modules = Path(scratch, "all"), [f"request-{index}" for index in range(len(requests))]
        write_pom(root, f"<modules>{''.join(f'<module>{name}</module>' for name in modules)}</modules>")
        for name, request in zip(modules, requests, strict=True):
            write_pom(root / name, dependency_sections(request, transitive))
        return list_jars(root, modules)


def resolve(dependencies: Sequence[str], transitive: bool = True) -> list[Jar]:
    """The run-time class path of these dependencies. Ends the program if there is none."""
    (jars,), complaints = resolve_each([dependencies], transitive)
    if not jars:
        sys.exit(f"cannot fetch {' '.join(dependencies)}:\n{complaints}")
    return jars


def known_versions(jar: Jar) -> list[str]:
    """The artifact's versions, as far as Maven has heard of them. Resolving the version RELEASE tells it."""
    metadata = "".join(file.read_text() for file in jar.path.parent.parent.glob("maven-metadata-*.xml"))
    return list(dict.fromkeys(re.findall(r"<version>([^<]+)</version>", metadata)))
