"""Maps a well-formed class file: its constants, and where its members, attributes, instructions and frames lie."""

import re
from collections import defaultdict
from dataclasses import dataclass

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
MENTION = re.compile(rb"L([^;<]+)[;<]")


def number(data: bytes | bytearray, at: int, size: int = 2, signed: bool = False) -> int:
    return int.from_bytes(data[at : at + size], "big", signed=signed)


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
