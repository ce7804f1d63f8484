#!/usr/bin/env python3
"""Writes a jar of renamed copies of real classes, each with exactly one mutation.

A mutant of p.Foo is called p.Foo__KIND__NUMBER. Put the output ahead of the original jars.
The same seed and inputs give the same mutants, and a larger count only adds to them.
"""

from __future__ import annotations

import argparse
import functools
import math
import random
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

UTF8, CLASS, NAME_AND_TYPE = 1, 7, 12
POOL_SIZES = {3: 5, 4: 5, 5: 9, 6: 9, 7: 3, 8: 3, 9: 5, 10: 5, 11: 5, 12: 5, 15: 4, 16: 3, 17: 5, 18: 5, 19: 3, 20: 3}
IINC, GOTO, JSR, RET, TABLESWITCH, LOOKUPSWITCH, WIDE = 132, 167, 168, 169, 170, 171, 196
LOCAL_OPS = {*range(21, 26), *range(54, 59), IINC, RET}
SHORT_LOCAL_OPS = {*range(26, 46), *range(59, 79)}
BRANCH_OPS = {*range(153, 169), 198, 199}
POOL_OPS = {19, 20, *range(178, 188), 189, 192, 193, 197}
LENGTHS = (
    dict.fromkeys(range(256), 1)
    | dict.fromkeys({16, 18, 188, *LOCAL_OPS}, 2)
    | dict.fromkeys({17, IINC, *BRANCH_OPS, *POOL_OPS}, 3)
    | {197: 4, 185: 5, 186: 5, 200: 5, 201: 5, TABLESWITCH: 0, LOOKUPSWITCH: 0, WIDE: 0}
)
FAMILIES: list[Sequence[int]] = [
    range(1, 16),
    range(21, 26),
    range(26, 46),
    range(46, 54),
    range(54, 59),
    range(59, 79),
    range(79, 87),
    range(87, 96),
    range(96, 132),
    range(133, 153),
    (*range(153, 169), 198, 199),
    (*range(172, 178), 191),
    range(178, 182),
    range(182, 185),
    (187, 189, 192, 193),
    (19, 20),
]
TYPES = [
    b"I",
    b"J",
    b"D",
    b"F",
    b"Z",
    b"B",
    b"V",
    b"[I",
    b"[B",
    b"",
    b"L;",
    b"La//b;",
    b"La.b;",
    b"Q",
    b"Ljava/lang/Object;",
    b"Ljava/lang/String;",
    b"Ljava/lang/Runnable;",
    b"Lno/Such;",
    b"[Ljava/lang/Object;",
    b"[" * 255 + b"I",
    b"[" * 256 + b"I",
    b"J" * 128,
]
NAMES = [
    b"",
    b"<init>",
    b"<clinit>",
    b"<x>",
    b"a.b",
    b"a/b",
    b"a;",
    b"[a",
    b"a-b",
    b"1a",
    b"/a",
    b"a/",
    b"a//b",
    b"clone",
    b"finalize",
    b"getClass",
    b"notify",
    b"\xc0\x80",
    b"\xe2\x82\xac",
]
CLASSES = [
    b"java/lang/" + name
    for name in b"Object String Throwable Error Number Enum Record Runnable Cloneable AbstractStringBuilder "
    b"constant/ConstantDesc".split()
] + [b"jdk/internal/misc/VM", b"[I", b"no/Such"]
ATTRIBUTES = (
    b"Code ConstantValue StackMapTable Exceptions InnerClasses EnclosingMethod Synthetic "
    b"Signature SourceFile SourceDebugExtension LineNumberTable LocalVariableTable Deprecated "
    b"LocalVariableTypeTable RuntimeVisibleAnnotations RuntimeInvisibleAnnotations Module "
    b"AnnotationDefault BootstrapMethods MethodParameters NestHost NestMembers Record "
    b"PermittedSubclasses Unknown"
).split()
FIELD_TYPE = re.compile(rb"\[*(?:[BCDFIJSZV]|L[^;]+;)")
MENTION = re.compile(rb"L([^;<]+)[;<]")


class NotApplicable(Exception):
    """The class has nothing that this kind of mutation could change."""


def number(data: bytes | bytearray, at: int, size: int = 2, signed: bool = False) -> int:
    return int.from_bytes(data[at : at + size], "big", signed=signed)


def u2(value: int) -> bytes:
    return (value & 0xFFFF).to_bytes(2, "big")


def utf8(text: bytes) -> bytes:
    return bytes([UTF8]) + u2(len(text)) + text


@dataclass(frozen=True)
class Span:
    """A member or attribute, with the places of its table's count and its Code's length."""

    start: int
    end: int
    count_at: int
    code_length_at: int | None = None


@dataclass(frozen=True)
class Site:
    """A place in a method, with the starts of all that method's instructions."""

    at: int
    instructions: list[int]


class Original:
    """A well-formed class: its constants, the bytes after them, and places in those bytes."""

    def __init__(self, data: bytes) -> None:
        self.header = data[:8]
        self.pool = [b""]
        at = 10
        while len(self.pool) < number(data, 8):
            size = 3 + number(data, at + 1) if data[at] == UTF8 else POOL_SIZES[data[at]]
            self.pool += [data[at : at + size], b""] if size == 9 and data[at] != UTF8 else [data[at : at + size]]
            at += size
        self.body = data[at:]
        self.name = self.class_name(self.get(2))
        self.parent = self.class_name(self.get(4)) if self.get(4) else b""
        self.interfaces = [self.class_name(self.get(8 + 2 * i)) for i in range(self.get(6))]
        self.spans: dict[str, list[Span]] = defaultdict(list)
        self.sites: dict[str, list[Site]] = defaultdict(list)
        at = 8 + 2 * len(self.interfaces)
        for kind in ("field", "method"):
            count_at, at = at, at + 2
            for _ in range(self.get(count_at)):
                start, at = at, self.scan_attributes(at + 6)
                self.spans[kind].append(Span(start, at, count_at))
        self.scan_attributes(at)

    def get(self, at: int, size: int = 2, signed: bool = False) -> int:
        return number(self.body, at, size, signed)

    def class_name(self, index: int) -> bytes:
        return self.pool[number(self.pool[index], 1)][3:]

    def mentions(self) -> set[bytes]:
        texts = [entry[3:] for entry in self.pool if entry and entry[0] == UTF8]
        return {*texts, *(name for text in texts for name in MENTION.findall(text))}

    def scan_attributes(self, count_at: int, code: Site | None = None) -> int:
        at = count_at + 2
        for _ in range(self.get(count_at)):
            name = self.pool[self.get(at)][3:].decode("latin-1")
            span = Span(at, at + 6 + self.get(at + 2, 4), count_at, code.at - 4 if code else None)
            self.spans["attribute " + name].append(span)
            if name == "Code":
                self.scan_code(at + 6)
            elif name == "StackMapTable" and code:
                self.scan_frames(at + 6, code.instructions)
            at = span.end
        return at

    def scan_code(self, at: int) -> None:
        code = Site(at, [])
        self.sites["code"].append(code)
        start, end = at + 8, at + 8 + self.get(at + 4, 4)
        at = start
        while at < end:
            op, size = self.body[at], LENGTHS[self.body[at]]
            code.instructions.append(at)
            self.sites["instruction"].append(Site(at, code.instructions))
            if op == WIDE:
                size = 6 if self.body[at + 1] == IINC else 4
            elif size == 0:
                table = at + 4 - (at - start) % 4
                words = (
                    4 + self.get(table + 8, 4, True) - self.get(table + 4, 4, True)
                    if op == TABLESWITCH
                    else 2 + 2 * self.get(table + 4, 4)
                )
                self.sites["switch"] += [Site(table + 4 * i, code.instructions) for i in range(words)]
                size = table + 4 * words - at
            at += size
        self.sites["handler"] += [Site(end + 2 + 8 * i, code.instructions) for i in range(self.get(end))]
        self.scan_attributes(end + 2 + 8 * self.get(end), code)

    def scan_frames(self, count_at: int, instructions: list[int]) -> None:
        def types(at: int, count: int) -> int:
            for _ in range(count):
                self.sites["type"].append(Site(at, instructions))
                at += 3 if self.body[at] >= 7 else 1
            return at

        at = count_at + 2
        for _ in range(self.get(count_at)):
            self.sites["frame"].append(Site(at, instructions))
            tag = self.body[at]
            if tag < 128:
                at = types(at + 1, tag // 64)
            elif tag < 255:
                at = types(at + 3, 1 if tag == 247 else max(0, tag - 251))
            else:
                at = types(at + 5, self.get(at + 3))
                at = types(at + 2, self.get(at))


class Mutant:
    """A renamed copy of a class. Each method named in KINDS makes one change to it."""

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

    # Choosing and editing.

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

    # The mutations.

    def none(self) -> None:
        pass

    def opcode_family(self) -> None:
        at = self.site("instruction").at
        self.body[at] = self.pick(self.pick([f for f in FAMILIES if self.body[at] in f]))

    def opcode_any(self) -> None:
        at = self.site("instruction").at
        self.body[at] = self.pick([op for op in range(210) if LENGTHS[op] == LENGTHS[self.body[at]]])

    def opcode_erase(self) -> None:
        at = self.site("instruction").at
        self.put(at, 0, LENGTHS[self.body[at]])

    def opcode_order(self) -> None:
        starts = self.site("instruction").instructions
        i = self.pick(range(len(starts) - 2))
        a, b, c = starts[i : i + 3]
        self.body[a:c] = self.body[b:c] + self.body[a:b]

    def local_index(self) -> None:
        at = self.site("instruction", LOCAL_OPS | SHORT_LOCAL_OPS).at
        if (op := self.body[at]) in LOCAL_OPS:
            self.nudge(at + 1, 1)
        else:
            self.body[at] = op - (op - (26 if op < 59 else 59)) % 4 + self.rng.randrange(4)

    def branch_target(self) -> None:
        site = self.site("instruction", BRANCH_OPS)
        self.put(site.at + 1, self.target(site) - site.at)

    def switch_table(self) -> None:
        self.nudge(self.site("switch").at, 4)

    def subroutine(self) -> None:
        site = self.site("instruction", {JSR, RET})
        if self.body[site.at] == RET:
            self.nudge(site.at + 1, 1)
        elif self.rng.random() < 0.3:
            self.body[site.at] = GOTO
        else:
            self.put(site.at + 1, self.target(site) - site.at)

    def operand_constant(self) -> None:
        at = self.site("instruction", POOL_OPS).at + 1
        tag = self.pool[number(self.body, at)][0]
        self.put(at, self.constant(tag) if self.rng.random() < 0.8 else self.some_index())

    def operand_byte(self) -> None:
        at = self.site("instruction", {18, 185, 186, 188, 197}).at
        self.nudge(at + (1 if self.body[at] in (18, 188) else self.pick(range(3, LENGTHS[self.body[at]]))), 1)

    def max_stack(self) -> None:
        self.nudge(self.site("code").at)

    def max_locals(self) -> None:
        self.nudge(self.site("code").at + 2)

    def code_length(self) -> None:
        self.nudge(self.site("code").at + 4, 4)

    def handler_range(self) -> None:
        site = self.site("handler")
        self.put(site.at + self.pick([0, 2, 4]), self.target(site) - site.instructions[0])

    def handler_type(self) -> None:
        self.put(self.site("handler").at + 6, self.pick([self.some_class] * 4 + [self.some_index])())

    def frame_kind(self) -> None:
        self.body[self.site("frame").at] = self.pick([0, 64, 128, *range(246, 256)])

    def frame_offset(self) -> None:
        at = self.site("frame").at
        self.nudge(at if self.body[at] < 128 else at + 2, 1)

    def frame_type(self) -> None:
        at = self.site("type").at
        self.body[at] = self.pick([7, 8] if self.body[at] >= 7 else [*range(7), 9])

    def frame_operand(self) -> None:
        site = self.site("type", {7, 8})
        new_at = self.target(site) - site.instructions[0]
        self.put(site.at + 1, self.some_class() if self.body[site.at] == 7 else new_at)

    def frames_drop(self) -> None:
        self.splice(self.pick(self.original.spans["attribute StackMapTable"]), 0)

    def pool_tag(self) -> None:
        i = self.constant(*POOL_SIZES)
        tags = [tag for tag, size in POOL_SIZES.items() if size == len(self.pool[i])]
        self.pool[i] = bytes([self.pick(tags * 3 + [0, 2, 13, 21])]) + self.pool[i][1:]

    def pool_index(self) -> None:
        i = self.constant(7, 8, 9, 10, 11, 12, 15, 16, 17, 18)
        entry = self.pool[i]
        at = self.pick(range(len(entry) - 2, 0, -2))
        like = self.pool[number(entry, at) % len(self.pool)]
        new = self.constant(like[0]) if like and self.rng.random() < 0.7 else self.some_index()
        self.pool[i] = entry[:at] + u2(new) + entry[at + 2 :]

    def pool_handle(self) -> None:
        i = self.constant(15)
        self.pool[i] = bytes([15, self.rng.randrange(11)]) + self.pool[i][2:]

    def pool_descriptor(self) -> None:
        i = self.constant(NAME_AND_TYPE)
        self.pool[i] = self.pool[i][:3] + u2(self.other_descriptor(number(self.pool[i], 3)))

    def pool_name(self) -> None:
        i = self.constant(CLASS, NAME_AND_TYPE)
        name = self.pick(NAMES + CLASSES if self.pool[i][0] == CLASS else NAMES)
        self.pool[i] = self.pool[i][:1] + u2(self.add(utf8(name))) + self.pool[i][3:]

    def pool_encoding(self) -> None:
        i = self.constant(UTF8)
        tail = self.pick([b"\0", b"\x80", b"\xc2", b"\xc1\x81", b"\xed\xa0\x80", b"\xf0\x9f\x98\x80"])
        self.pool[i] = utf8(self.pool[i][3:] + tail)

    def class_flags(self) -> None:
        self.flip(0)

    def field_flags(self) -> None:
        self.flip(self.pick(self.original.spans["field"]).start)

    def method_flags(self) -> None:
        self.flip(self.pick(self.original.spans["method"]).start)

    def member_name(self) -> None:
        self.put(self.member().start + 2, self.add(utf8(self.pick(NAMES))))

    def member_descriptor(self) -> None:
        at = self.member().start + 4
        self.put(at, self.other_descriptor(number(self.body, at)))

    def member_duplicate(self) -> None:
        self.splice(self.member(), 2)

    def attribute_length(self) -> None:
        self.nudge(self.attribute().start + 2, 4)

    def attribute_resize(self) -> None:
        span = self.attribute()
        data = bytes(self.body[span.start + 6 : span.end])
        data = self.pick([b"", data[:-1], data[:-2], data + b"\0", data + b"\0\0"])
        self.splice(span, 1, bytes(self.body[span.start : span.start + 2]) + len(data).to_bytes(4, "big") + data)

    def attribute_duplicate(self) -> None:
        self.splice(self.attribute(), 2)

    def attribute_drop(self) -> None:
        self.splice(self.attribute(), 0)

    def attribute_name(self) -> None:
        self.put(self.attribute().start, self.add(utf8(self.pick(ATTRIBUTES))))

    def attribute_content(self) -> None:
        span = self.attribute()
        self.nudge(self.pick(range(span.start + 6, span.end - 1, 2)))

    def version_49(self) -> None:
        self.header[4:] = u2(0) + u2(49)

    def version_50(self) -> None:
        self.header[4:] = u2(0) + u2(50)

    def version_any(self) -> None:
        major = self.pick([44, 45, 46, 48, 51, 52, 53, 55, 56, 60, 61, 62, 69, 70])
        self.header[4:] = u2(self.pick([0, 0, 0, 0, 3, 65535])) + u2(major)

    def superclass(self) -> None:
        self.put(4, self.pick([self.some_class] * 4 + [self.some_index])())

    def interfaces(self) -> None:
        count = len(self.original.interfaces)
        if count and self.rng.random() < 0.3:
            del self.body[8:10]
            self.put(6, count - 1)
        else:
            self.body[8:8] = u2(self.some_class())
            self.put(6, count + 1)

    def truncate(self) -> None:
        end = self.rng.randrange(len(self.body))
        if any(span.start < end < span.end for span in self.original.spans["attribute MethodParameters"]):
            raise NotApplicable  # HotSpot would read past the end of the file, and may crash
        del self.body[end:]

    def trailing_bytes(self) -> None:
        self.body += self.rng.randbytes(self.rng.randint(1, 4))

    def random_byte(self) -> None:
        parts = [self.header, *map(bytearray, self.pool), self.body]
        part = self.rng.choices(parts, [len(part) for part in parts])[0]
        part[self.rng.randrange(len(part))] = self.rng.randrange(256)
        self.pool = [bytes(entry) for entry in parts[1:-1]]


M = Mutant
KINDS: list[Callable[[Mutant], None]] = [
    M.none,
    M.switch_table,
    M.subroutine,
    M.operand_byte,
    M.max_stack,
    M.max_locals,
    M.code_length,
    M.handler_type,
    M.frame_kind,
    M.frame_offset,
    M.frames_drop,
    M.pool_tag,
    M.pool_handle,
    M.pool_encoding,
    M.class_flags,
    M.field_flags,
    M.member_name,
    M.member_descriptor,
    M.member_duplicate,
    M.attribute_length,
    M.attribute_resize,
    M.attribute_duplicate,
    M.attribute_drop,
    M.attribute_name,
    M.attribute_content,
    M.version_49,
    M.version_50,
    M.version_any,
    M.superclass,
    M.interfaces,
    M.truncate,
    M.trailing_bytes,
    *2
    * [
        M.opcode_any,
        M.opcode_erase,
        M.opcode_order,
        M.local_index,
        M.branch_target,
        M.operand_constant,
        M.handler_range,
        M.frame_type,
        M.frame_operand,
        M.pool_index,
        M.pool_descriptor,
        M.pool_name,
        M.method_flags,
        M.random_byte,
    ],
    *4 * [M.opcode_family],
]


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

    def attempt(kind: Callable[[Mutant], None], index: int, rng: random.Random) -> Mutant | None:
        for _ in range(300):
            if original := renamable(rng.choice(rng.choice(lottery))):
                mutant = Mutant(original, original.name + f"__{kind.__name__}__{index}".encode(), rng)
                before = mutant.encode()
                try:
                    kind(mutant)
                except NotApplicable:
                    continue
                if kind is Mutant.none or mutant.encode() != before:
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
