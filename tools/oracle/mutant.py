"""A renamed copy of a class, and the steps that mutations are made of."""

import random
import re
from collections.abc import Sequence
from typing import TypeVar

from original import CLASS, UTF8, Original, Site, Span, number

T = TypeVar("T")

TYPES = [
    *b"I J D F Z B V [I [B  L; La//b; La.b; Q Ljava/lang/Object; Ljava/lang/String; Ljava/lang/Runnable;".split(b" "),
    *[b"Lno/Such;", b"[Ljava/lang/Object;", b"[" * 255 + b"I", b"[" * 256 + b"I", b"J" * 128],
]
CLASSES = [
    b"java/lang/" + name
    for name in b"Object String Throwable Error Number Enum Record Runnable Cloneable AbstractStringBuilder "
    b"constant/ConstantDesc".split()
] + [b"jdk/internal/misc/VM", b"[I", b"no/Such"]
FIELD_TYPE = re.compile(rb"\[*(?:[BCDFIJSZV]|L[^;]+;)")


class NotApplicable(Exception):
    """The class has nothing that this kind of mutation could change."""


def u2(value: int) -> bytes:
    return (value & 0xFFFF).to_bytes(2, "big")


def utf8(text: bytes) -> bytes:
    return bytes([UTF8]) + u2(len(text)) + text


class Mutant:
    """Every choice is drawn from `rng`, so the same seed makes the same mutant."""

    def __init__(self, original: Original, name: bytes, rng: random.Random) -> None:
        self.original, self.name, self.rng = original, name, rng
        self.header, self.body = bytearray(original.header), bytearray(original.body)
        self.pool = [self.renamed(entry) for entry in original.pool]

    def renamed(self, entry: bytes) -> bytes:
        old = self.original.name
        if old not in entry or entry[0] != UTF8:
            return entry
        text = entry[3:]
        return utf8(self.name if text == old else text.replace(b"L%b;" % old, b"L%b;" % self.name))

    def encode(self) -> bytes:
        return b"".join([self.header, u2(len(self.pool)), *self.pool, self.body])

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise NotApplicable
        return self.rng.choice(options)

    def site(self, kind: str, first_bytes: set[int] | None = None) -> Site:
        sites = self.original.sites[kind]
        return self.pick([s for s in sites if first_bytes is None or self.body[s.at] in first_bytes])

    def member(self) -> Span:
        return self.pick(self.original.spans["field"] + self.original.spans["method"])

    def attribute(self) -> Span:
        spans = self.original.spans
        return self.pick(spans[self.pick([k for k in sorted(spans) if k.startswith("attr") and spans[k]])])

    def constant(self, *tags: int) -> int:
        return self.pick([i for i, entry in enumerate(self.pool) if entry and entry[0] in tags])

    def add(self, entry: bytes) -> int:
        self.pool.append(entry)
        return len(self.pool) - 1

    def some_class(self) -> int:
        if self.rng.random() < 0.5:
            return self.constant(CLASS)
        return self.add(bytes([CLASS]) + u2(self.add(utf8(self.pick(CLASSES)))))

    def some_index(self) -> int:
        return self.pick([0, len(self.pool), *self.rng.choices(range(len(self.pool)), k=8)])

    def target(self, site: Site) -> int:
        """Usually the start of an instruction in the same method."""
        return self.pick(site.instructions) + self.pick([0, 0, 0, 0, 1, -1])

    def put(self, at: int, value: int, size: int = 2) -> None:
        self.body[at : at + size] = (value % 256**size).to_bytes(size, "big")

    def nudge(self, at: int, size: int = 2) -> None:
        old = number(self.body, at, size)
        self.put(at, self.pick([old - 1, old - 1, old + 1, old + 1, old - 2, old + 2, 0, -1]), size)

    def flip(self, at: int) -> None:
        self.put(at, number(self.body, at) ^ (1 << self.rng.randrange(16)))

    def splice(self, span: Span, copies: int, data: bytes | None = None) -> None:
        """Replaces a member or attribute and keeps the enclosing count and length true."""
        new = (self.body[span.start : span.end] if data is None else data) * copies
        self.put(span.count_at, number(self.body, span.count_at) + copies - 1)
        if (at := span.code_length_at) is not None:
            self.put(at, number(self.body, at, 4) + len(new) - (span.end - span.start), 4)
        self.body[span.start : span.end] = new

    def other_descriptor(self, index: int) -> int:
        text = self.pool[index][3:]
        part = self.pick(list(FIELD_TYPE.finditer(text)))
        return self.add(utf8(text[: part.start()] + self.pick(TYPES) + text[part.end() :]))
