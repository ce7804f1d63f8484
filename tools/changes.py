"""Seeded changes to an application's libraries: one jar downgraded, upgraded or dropped."""

import json
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import maven
from maven import Jar

KINDS = {"downgrade": 2, "upgrade": 1, "drop": 1}
# A jar moves by at most this many releases.
REACH = 40
FINAL_RELEASE = re.compile(r"\d{1,4}(\.\d+)*([.-](Final|RELEASE|GA|jre))?")


class Change(NamedTuple):
    old: Jar
    new: Jar | None

    @property
    def name(self) -> str:
        return f"{self.old.path.stem}-{f'to-{self.new.version}' if self.new else 'dropped'}"

    def apply(self, jars: Sequence[Jar]) -> list[Jar]:
        return [kept for jar in jars if (kept := self.new if jar == self.old else jar)]


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def nearby_versions(jar: Jar, kind: str) -> list[str]:
    releases = sorted(filter(FINAL_RELEASE.fullmatch, maven.known_versions(jar)), key=numbers)
    if kind == "downgrade":
        return [it for it in releases if numbers(it) < numbers(jar.version)][-REACH:]
    return [it for it in releases if numbers(it) > numbers(jar.version)][:REACH]


def draw(jars: Sequence[Jar], seed: str, count: int) -> list[Change]:
    """Up to `count` distinct changes. A draw that Maven Central cannot serve is passed over."""
    maven.resolve_each([[jar.at("RELEASE")] for jar in jars], transitive=False)
    chance = random.Random(seed)
    drawn: dict[tuple[Jar, str | None], None] = {}
    for _ in range(count * 20):
        jar, (kind,), position = chance.choice(jars), chance.choices([*KINDS], [*KINDS.values()]), chance.random()
        if kind == "drop":
            drawn[jar, None] = None
        elif versions := nearby_versions(jar, kind):
            drawn[jar, versions[int(position * len(versions))]] = None

    changes: list[Change] = []
    waiting = list(drawn)
    while batch := waiting[: count - len(changes)]:
        del waiting[: len(batch)]
        fetched, _ = maven.resolve_each([[jar.at(it)] if it else [] for jar, it in batch], transitive=False)
        for (jar, version), found in zip(batch, fetched, strict=True):
            if found or not version:
                changes.append(Change(jar, found[0] if found else None))
    return changes


def plan(jars: Sequence[Jar], seed: str, count: int, record: Path) -> list[Change]:
    """The changes of a seed. They are recorded, since new releases would alter a later draw."""
    if not record.exists():
        record.write_text(json.dumps(draw(jars, seed, count)))
    return [Change(Jar(*old), new and Jar(*new)) for old, new in json.loads(record.read_text())]
