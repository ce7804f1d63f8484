#!/usr/bin/env python3
"""Breaks real applications by changing one jar, and counts the linkage errors that each checker foresees.

Each change downgrades, upgrades or drops a library of an application in tools/apps. If the workload then dies on
HotSpot of a linkage error, a checker scores by a new finding that names that error's class or member: one that it does
not report for the unchanged application. Tenon's misses are printed, each with its command.

What HotSpot, jdeps and JarHC did is kept in target/corpora/experiment, so only Tenon runs again.
"""

import json
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import applications
import changes
import peers
from applications import App, Outcome, capture
from linkage_errors import Thrown, thrown_in
from workspace import CORPORA, QUICK_START, argument_parser, find_jdk, find_tenon, jdk_version

TENON_ERRORS, TENON_ALL = "tenon check, errors", "tenon check, errors and warnings"
CHECKERS = [TENON_ERRORS, TENON_ALL, "jdeps", "JarHC"]

Findings = dict[str, Counter[str]]


@dataclass(frozen=True)
class Deployment:
    """An application with one set of libraries, in a folder that also keeps what was run on it."""

    app: App
    folder: Path
    jdk: Path

    def record(self, tool: str) -> Path:
        return self.folder / f"{tool}-{jdk_version(self.jdk)}.txt"

    def cached(self, tool: str, execute: Callable[[], Outcome]) -> Outcome:
        """A record is a line with the exit status, then the output."""
        record = self.record(tool)
        if not record.exists():
            partial = record.with_suffix(".partial")
            status, output = execute()
            partial.write_text(f"{json.dumps(status)}\n{output}", encoding="utf-8")
            partial.replace(record)
        first_line, _, output = record.read_text(encoding="utf-8").partition("\n")
        return Outcome(json.loads(first_line), output)

    def hotspot(self) -> Outcome:
        return self.cached("hotspot", lambda: self.app.run_workload(self.jdk, self.folder))

    def run_jdeps(self) -> Outcome:
        merged = peers.merge_jars(self.app.flat_class_path(self.folder), self.folder / "merged.jar")
        program, *arguments = peers.jdeps_command(self.jdk, [merged], self.app.provided())
        outcome = capture([program, *(f"-J{flag}" for flag in QUICK_START), *arguments], self.folder)
        merged.unlink()
        return outcome

    def run_jarhc(self) -> Outcome:
        program, *arguments = peers.jarhc_command(self.jdk, self.app.flat_class_path(self.folder), self.app.provided())
        return capture([program, *QUICK_START, *arguments], self.folder)

    def peer_findings(self) -> Findings:
        findings = {}
        for peer, execute, parse in (
            ("jdeps", self.run_jdeps, peers.jdeps_findings),
            ("JarHC", self.run_jarhc, peers.jarhc_findings),
        ):
            outcome = self.cached(peer, execute)
            if outcome.status != 0:
                print(f"{peer} failed: see {self.record(peer)}")
            findings[peer] = Counter(parse(outcome.output))
        return findings

    def check_command(self, tenon: Path) -> list[str]:
        return [str(tenon), "check", "--jdk", str(self.jdk), *self.app.check_arguments(self.folder)]

    def tenon_findings(self, tenon: Path) -> Findings:
        done = subprocess.run([*self.check_command(tenon), "--format", "json"], capture_output=True, text=True)
        if done.returncode not in (0, 1):
            print(
                f"tenon exited with {done.returncode}: {shlex.join(self.check_command(tenon))}\n  {done.stderr[:300]}"
            )
        reported = json.loads(done.stdout)["findings"] if done.returncode in (0, 1) else []

        def of(*severities: str) -> Counter[str]:
            return Counter(f"{it['error']}: {it['message']}" for it in reported if it["severity"] in severities)

        return {TENON_ERRORS: of("error"), TENON_ALL: of("error", "warning")}


def deployments(app: App, jdk: Path, seed: int, count: int) -> Iterator[Deployment]:
    """The unchanged application, then each change."""
    jars = app.build(jdk)
    home = CORPORA / "experiment" / f"{app.name}-{app.fingerprint()[:6]}"
    home.mkdir(parents=True, exist_ok=True)
    plan = changes.plan(jars, f"{seed} {app.name}", count, home / f"plan-{seed}-{count}.json")
    for name, libraries in [("unchanged", jars), *((change.name, change.apply(jars)) for change in plan)]:
        if not (deployed := home / name / "deployed").exists():
            app.deploy(libraries, home / name)
            deployed.touch()
        yield Deployment(app, home / name, jdk)


class Score:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.named: Counter[str] = Counter()
        self.noticed: Counter[str] = Counter()
        self.silent: Counter[str] = Counter()
        self.noise: Counter[str] = Counter()
        self.apps = 0

    def add_unchanged(self, findings: Findings) -> None:
        self.apps += 1
        for checker, found in findings.items():
            self.silent[checker] += not found
            self.noise[checker] += found.total()

    def add_failure(self, thrown: Thrown, before: Findings, after: Findings) -> list[str]:
        """Returns the checkers that foresaw the error."""
        new = {checker: after[checker] - before[checker] for checker in after}
        foresaw = [checker for checker in new if any(map(thrown.is_named_in, new[checker]))]
        self.named.update(foresaw)
        self.noticed.update(checker for checker in new if new[checker])
        return foresaw

    def print(self, checkers: list[str]) -> None:
        print(f"\n{self.outcomes.total()} changes to {self.apps} applications:")
        for outcome, count in self.outcomes.most_common():
            print(f"{count:5} {outcome}")
        total = self.outcomes["die of a linkage error"]
        print(
            "\n| Checker | Names the error | Reports anything new | Silent when unchanged | Findings when unchanged |"
        )
        print("|---|---|---|---|---|")
        for checker in checkers:
            shares = (
                f"{it[checker]} of {total} ({it[checker] / (total or 1):.1%})" for it in (self.named, self.noticed)
            )
            print(
                f"| {checker} | {' | '.join(shares)} | {self.silent[checker]} of {self.apps} | {self.noise[checker]} |"
            )


def judge(app_deployments: Iterator[Deployment], tenon: Path | None, with_peers: bool, score: Score) -> None:
    def findings(deployment: Deployment) -> Findings:
        return (deployment.tenon_findings(tenon) if tenon else {}) | (deployment.peer_findings() if with_peers else {})

    unchanged = next(app_deployments)
    if unchanged.hotspot().status != 0:
        sys.exit(f"the unchanged application fails: see {unchanged.record('hotspot')}")
    before = findings(unchanged)
    score.add_unchanged(before)
    for changed in app_deployments:
        outcome = changed.hotspot()
        if outcome.status == 0:
            flagged = tenon and changed.tenon_findings(tenon)[TENON_ERRORS] - before[TENON_ERRORS]
            score.outcomes["run their workload, though Tenon has a new error" if flagged else "run their workload"] += 1
        elif thrown := thrown_in(outcome.output):
            score.outcomes["die of a linkage error"] += 1
            foresaw = score.add_failure(thrown, before, findings(changed))
            if tenon and TENON_ERRORS not in foresaw:
                verdict = "only a warning" if TENON_ALL in foresaw else "missed"
                print(f"{verdict}: {thrown}\n  {shlex.join(changed.check_command(tenon))}")
                print(f"  HotSpot's output: {changed.record('hotspot')}", flush=True)
        else:
            score.outcomes["fail in another way"] += 1


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--changes", type=int, default=30, metavar="N", help="for each application (default: 30)")
    parser.add_argument("--no-tenon", action="store_true", help="leave Tenon out")
    parser.add_argument("--no-peers", action="store_true", help="leave jdeps and JarHC out")
    parser.add_argument("names", nargs="*", metavar="APP", help="default: all of tools/apps/apps.toml")
    args = parser.parse_args()
    jdk = find_jdk(args.jdk)
    tenon = None if args.no_tenon else find_tenon(args.tenon)
    score = Score()
    for app in applications.load(args.names):
        print(f"# {app.name}", flush=True)
        judge(deployments(app, jdk, args.seed, args.changes), tenon, not args.no_peers, score)
    score.print([checker for checker in CHECKERS if checker in score.silent])
    return 0


if __name__ == "__main__":
    sys.exit(main())
