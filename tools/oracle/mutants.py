#!/usr/bin/env python3
"""Writes a jar of renamed copies of real classes, each with exactly one mutation.

A mutant of p.Foo is called p.Foo__KIND__NUMBER. Put the output ahead of the original jars.
The same seed and inputs give the same mutants, and a larger count only adds to them.
"""

import argparse
import functools
import math
import random
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mutant import Mutant, NotApplicable
from mutations import KINDS, Mutation, none
from original import Original


def read_classes(path: Path) -> dict[bytes, bytes]:
    """A jar's class files by internal name."""
    with zipfile.ZipFile(path) as jar:
        return {
            entry[:-6].encode(): jar.read(entry)
            for entry in jar.namelist()
            if entry.endswith(".class") and not re.match(r"META-INF/|java/|(.*/)?module-info\.", entry)
        }


def generate(jars: Sequence[Path], seed: int, count: int) -> Iterator[tuple[str, bytes]]:
    """Yields the internal name and the bytes of each mutant."""
    contents = [read_classes(jar) for jar in jars]
    classes = {name: data for jar in reversed(contents) for name, data in jar.items()}
    lottery = [sorted(jar) for jar in contents for _ in range(math.isqrt(len(jar)))]  # favours small jars

    @functools.cache
    def parse(name: bytes) -> Original | None:
        try:
            return Original(classes[name])
        except (KeyError, IndexError):
            return None

    @functools.cache
    def ancestors(name: bytes) -> list[bytes]:
        found: list[bytes] = []
        while (original := parse(name)) and (name := original.parent) not in found:
            found.append(name)
        return found

    @functools.cache
    def renamable(name: bytes) -> Original | None:
        """A copy is no superclass of the original's subclasses, and no sealed type permits it."""
        original = parse(name)
        if original is None or original.name != name:
            return None
        supers = filter(None, map(parse, [original.parent, *original.interfaces]))
        if any(parent.spans.get("attribute PermittedSubclasses") for parent in supers):
            return None
        return None if any(name in ancestors(n) for n in original.mentions() & classes.keys()) else original

    def attempt(kind: Mutation, index: int, rng: random.Random) -> Mutant | None:
        for _ in range(300):
            if original := renamable(rng.choice(rng.choice(lottery))):
                mutant = Mutant(original, original.name + f"__{kind.__name__}__{index}".encode(), rng)
                before = mutant.encode()
                try:
                    kind(mutant)
                except NotApplicable:
                    continue
                if kind is none or mutant.encode() != before:
                    return mutant
        return None

    if not any(map(renamable, classes)):
        raise SystemExit("no class to mutate in those jars")
    for index in range(count):
        rng = random.Random(f"{seed}/{index}")
        while (mutant := attempt(rng.choice(KINDS), index, rng)) is None:
            pass
        yield mutant.name.decode(), mutant.encode()


def write_jar(out: Path, mutants: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(out, "w") as jar:
        for name, data in mutants:
            jar.writestr(zipfile.ZipInfo(name + ".class"), data, zipfile.ZIP_DEFLATED, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("jars", type=Path, nargs="+", metavar="JAR")
    args = parser.parse_args()
    write_jar(args.out, generate(args.jars, args.seed, args.count))


if __name__ == "__main__":
    main()
