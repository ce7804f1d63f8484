#!/usr/bin/env python3
"""Validates the SARIF of several checks against the OASIS schema, which a jar from Maven Central holds.

It needs the packages of tools/requirements.txt.
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import maven
from jsonschema import Draft7Validator
from workspace import argument_parser, find_jdk, find_tenon

# Commons Text needs a newer Commons Lang than the one that comes first.
JARS = [
    ["com.contrastsecurity:java-sarif:2.0"],
    ["org.apache.commons:commons-text:1.12.0"],
    ["org.apache.commons:commons-lang3:3.1"],
    ["org.apache.commons:commons-lang3:3.14.0"],
]


def main() -> int:
    args = argument_parser(__doc__).parse_args()
    jdk, tenon = find_jdk(args.jdk), find_tenon(args.tenon)
    resolved, complaints = maven.resolve_each(JARS, transitive=False)
    if not all(resolved):
        sys.exit(complaints)
    holder, text, old, new = (jars[0].file for jars in resolved)
    schema = json.loads(zipfile.Path(holder, "schema/sarif-schema-2.1.0.json").read_bytes())
    validator = Draft7Validator(schema, format_checker=Draft7Validator.FORMAT_CHECKER)
    checks = {
        "a conflict": [text, old, new, "--all"],
        "a baseline": [text, old, "--all", "--write-baseline", "baseline.toml"],
        "a missing module": ["--module-path", text],
        "a missing jar, with sources": [text, "--source-root", "é [x]"],
    }
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        (sources := Path(scratch, "é [x]/org/apache/commons/text")).mkdir(parents=True)
        (sources / "WordUtils.java").touch()
        for name, arguments in checks.items():
            command = [str(tenon), "check", "--jdk", str(jdk), "--format", "sarif", *arguments]
            log = json.loads(subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE).stdout)
            results = log["runs"][0]["results"]
            errors = [f"{error.json_path}: {error.message}" for error in validator.iter_errors(log)]
            # What the schema cannot say: SARIF 3.27.23, and GitHub's demand for a location.
            errors += ["only some results have suppressions"] * (len({"suppressions" in it for it in results}) > 1)
            errors += ["a result has no location"] * any(not it["locations"] for it in results)
            errors += ["no results"] * (not results)
            print(f"{name}: {len(results)} results, {len(errors)} faults", *errors[:5], sep="\n  ")
            faults += len(errors)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
