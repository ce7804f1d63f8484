"""Writes class files that no compiler would."""

import struct
from collections.abc import Sequence

PUBLIC, STATIC, INTERFACE, ABSTRACT = 0x1, 0x8, 0x200, 0x400
OBJECT = "java/lang/Object"


def u2(*values: int) -> bytes:
    return struct.pack(f">{len(values)}H", *values)


def table(rows: Sequence[bytes]) -> bytes:
    return u2(len(rows)) + b"".join(rows)


class Class:
    def __init__(
        self, name: str, parent: str = OBJECT, interfaces: Sequence[str] = (), flags: int = PUBLIC, version: int = 55
    ) -> None:
        self.name, self.version = name, version
        self.pool: dict[bytes, int] = {}
        self.header = u2(flags, self.type(name), self.type(parent), len(interfaces), *map(self.type, interfaces))
        self.fields: list[bytes] = []
        self.methods: list[bytes] = []
        self.attributes: list[bytes] = []

    def constant(self, tag: int, body: bytes) -> int:
        return self.pool.setdefault(bytes([tag]) + body, len(self.pool) + 1)

    def utf8(self, text: str) -> int:
        return self.constant(1, u2(len(text.encode())) + text.encode())

    def type(self, name: str) -> int:
        return self.constant(7, u2(self.utf8(name)))

    def signature(self, name: str, descriptor: str) -> int:
        return self.constant(12, u2(self.utf8(name), self.utf8(descriptor)))

    def member(self, tag: int, owner: str, name: str, descriptor: str) -> int:
        return self.constant(tag, u2(self.type(owner), self.signature(name, descriptor)))

    def call(self, owner: str, name: str, descriptor: str = "()V") -> bytes:
        """An `invokestatic`."""
        return b"\xb8" + u2(self.member(10, owner, name, descriptor))

    def attribute(self, name: str, body: bytes) -> bytes:
        return struct.pack(">HI", self.utf8(name), len(body)) + body

    def method(
        self,
        name: str,
        code: bytes,
        descriptor: str = "()V",
        flags: int = PUBLIC | STATIC,
        locals: int = 1,
        handlers: Sequence[bytes] = (),
        attributes: Sequence[bytes] = (),
    ) -> "Class":
        body = struct.pack(">HHI", 4, locals, len(code)) + code + table(handlers) + table(attributes)
        self.methods.append(u2(flags, self.utf8(name), self.utf8(descriptor), 1) + self.attribute("Code", body))
        return self

    def encode(self) -> bytes:
        head = b"\xca\xfe\xba\xbe" + u2(0, self.version, len(self.pool) + 1) + b"".join(self.pool)
        return head + self.header + table(self.fields) + table(self.methods) + table(self.attributes)
