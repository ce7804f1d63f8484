#!/usr/bin/env python3
"""Tests the Maven plugin and the recipes of docs/ci.md, as they are printed there, with real builds.

Installs the plugin into Maven's local repository. Needs mvn, gradle and actionlint on PATH.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import maven
from workspace import QUICK_START, ROOT, argument_parser, class_path, find_jdk, find_tenon

CORE, DATABIND = "com.fasterxml.jackson.core:jackson-core", "com.fasterxml.jackson.core:jackson-databind:2.17.2"
OLD_YAML = "com.fasterxml.jackson.dataformat:jackson-dataformat-yaml:2.9.10"
SERVLET_API = (
    "<dependency><groupId>jakarta.servlet</groupId><artifactId>jakarta.servlet-api</artifactId>"
    "<version>6.0.0</version><scope>provided</scope></dependency>"
)
MAIN = """package shop;
public class Main {
    public static void main(String[] args) { new com.fasterxml.jackson.databind.ObjectMapper(); }
}"""
ERROR = "NoClassDefFoundError: com/fasterxml/jackson/core/"
PINNED_PLUGINS = "".join(
    f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
    for name, version in [("compiler", "3.13.0"), ("war", "3.4.0")]
)


def recipe(language: str) -> str:
    """The first block of code in a language on the manual's page."""
    return str(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S)[0])


def expect(folder: Path, command: list[str], passes: bool, *parts: str) -> None:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    absent = [part for part in parts if part not in done.stdout]
    if (done.returncode == 0) != passes or absent:
        sys.exit(f"{done.stdout}\n{' '.join(command)}: exit status {done.returncode}, absent: {absent}")
    print(f"ok: {' '.join(command)[:100].splitlines()[0]}", flush=True)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_project(
    folder: Path, dependencies: list[str], packaging: str = "jar", more: str = "", rest: str = ""
) -> None:
    write(folder / "src/main/java/shop/Main.java", MAIN)
    write(
        folder / "pom.xml",
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>"
        f"<version>1</version><packaging>{packaging}</packaging>{rest}"
        "<properties><maven.compiler.release>17</maven.compiler.release></properties>"
        f"<dependencies>{''.join(maven.dependency(it, transitive=True) for it in dependencies)}{more}</dependencies>"
        f"<build><plugins>{PINNED_PLUGINS}{recipe('xml')}</plugins></build></project>",
    )


def test_maven(folder: Path) -> None:
    verify, check = ["mvn", "-B", "verify"], ["mvn", "-B", "tenon:check"]
    write_project(folder, [DATABIND])
    expect(folder, check, False, "Compile first")
    expect(folder, verify, True, "no errors")
    expect(folder, [*check, "-Dtenon.executable=absent"], False, "Cannot start absent", "cargo install")
    expect(folder, [*check, "-Dtenon.mainClasses=shop.Absent"], False, "shop.Absent", "could not make the check")

    write_project(folder, [OLD_YAML, DATABIND])
    jars = class_path([folder / "target/classes", *(jar.path for jar in maven.resolve([OLD_YAML, DATABIND]))])
    expect(folder, ["java", "-cp", jars, "shop.Main"], False, ERROR)
    origin = f"jackson-core-2.9.10.jar is {CORE}:2.9.10, from the project -> {OLD_YAML}"
    loser = f"version 2.17.2, wanted by the project -> {DATABIND}, lost to {CORE}:2.9.10"
    expect(folder, verify, False, ERROR, origin, loser)
    expect(folder, [*check, "-Dtenon.arguments=--write-baseline,known.toml"], True, "accepted")
    expect(folder, [*check, "-Dtenon.arguments=--baseline,known.toml"], True, "accepted")

    managed = f"<dependencies>{maven.dependency(f'{CORE}:2.9.10', transitive=True)}</dependencies>"
    write_project(folder, [DATABIND], rest=f"<dependencyManagement>{managed}</dependencyManagement>")
    expect(folder, verify, False, ERROR, loser)

    write(
        folder / "src/main/java/shop/Page.java", "package shop; class Page extends jakarta.servlet.http.HttpServlet {}"
    )
    write_project(folder, [DATABIND], "war", SERVLET_API)
    expect(folder, verify, True, "no errors", "shop-1.war")
    write_project(folder, [OLD_YAML, DATABIND], "war", SERVLET_API)
    shutil.rmtree(folder / "target")
    expect(folder, verify, False, ERROR, origin, loser)

    write_project(folder, [DATABIND])
    for part in ("src", "target"):
        shutil.rmtree(folder / part)
    expect(folder, verify, True, "no code to check")


def test_gradle(folder: Path) -> None:
    write(folder / "src/main/java/shop/Main.java", MAIN)
    write(folder / "settings.gradle", "rootProject.name = 'shop'\n")
    for force, passes, part in [("", True, "no errors"), (f"runtimeOnly '{CORE}:2.9.10!!'", False, ERROR)]:
        dependencies = f"implementation('{DATABIND}') {{ exclude module: 'jackson-bom' }}\n{force}"
        head = f"plugins {{ id 'java' }}\nrepositories {{ mavenCentral() }}\ndependencies {{\n{dependencies}\n}}\n"
        write(folder / "build.gradle", head + recipe("groovy"))
        expect(folder, ["gradle", "--no-daemon", "--configuration-cache", "check"], passes, part)


def test_actions(folder: Path) -> None:
    """Lints the workflow, and runs its commands but for the one that installs Tenon."""
    write(folder / "workflow.yml", recipe("yaml"))
    expect(folder, ["actionlint", "workflow.yml"], True)
    script = "\n".join(it for it in re.findall(r"run: (.+)", recipe("yaml")) if "cargo install" not in it)
    for dependencies, passes in [([DATABIND], True), ([OLD_YAML, DATABIND], False)]:
        write_project(folder, dependencies)
        shutil.rmtree(folder / "target", ignore_errors=True)
        expect(folder, ["bash", "-ec", script.replace("mvn ", "mvn -Dtenon.skip ")], passes)
        if (ERROR in (folder / "tenon.sarif").read_text()) == passes:
            sys.exit(f"tenon.sarif is wrong for {dependencies}")


TESTS: dict[str, Callable[[Path], None]] = {"maven": test_maven, "gradle": test_gradle, "actions": test_actions}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=list(TESTS), action="append", help="default: all")
    args = parser.parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    os.environ["PATH"] = os.pathsep.join([str(tenon.parent), str(jdk / "bin"), os.environ["PATH"]])
    os.environ.update(JAVA_HOME=str(jdk), MAVEN_OPTS=os.environ.get("MAVEN_OPTS", " ".join(QUICK_START)))
    expect(ROOT / "maven-plugin", ["mvn", "-B", "install"], True)
    for name in args.only or TESTS:
        with tempfile.TemporaryDirectory(prefix="tenon build ") as scratch:
            TESTS[name](Path(scratch))


if __name__ == "__main__":
    main()
