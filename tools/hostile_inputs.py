"""Inputs that are built to exhaust time, memory or stack. Each has a class C0, and is made in the current folder.

As a program, it takes an input's name and a factor for its size, and prints the path to give Tenon.
"""

import io
import os
import struct
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from class_writer import ABSTRACT, INTERFACE, OBJECT, PUBLIC, STATIC, Class, table, u2

RETURN = b"\xb1"
MANIFEST = "META-INF/MANIFEST.MF"
Maker = Callable[[int], str]
INPUTS: dict[str, tuple[Maker, int]] = {}


def size(count: int) -> Callable[[Maker], Maker]:
    def register(make: Maker) -> Maker:
        INPUTS[make.__name__.replace("_", "-")] = make, count
        return make

    return register


def jar(classes: Iterable[Class], files: dict[str, bytes] | None = None, path: str = "input.jar") -> str:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for it in classes:
            archive.writestr(f"{it.name}.class", it.encode())
        for name, data in (files or {}).items():
            archive.writestr(name, data)
    return path


def overlapping(names: Iterable[str], data: bytes) -> bytes:
    """A zip archive whose entries all share one deflated copy of the data."""
    packed = zlib.compress(data, wbits=-15)
    sizes = struct.pack("<HHHIIII", 20, 0, 8, 0, 0, len(packed), len(data))
    body = b"PK\3\4" + sizes + bytes(4) + packed
    records = [b"PK\1\2\0\0" + sizes + struct.pack("<H16x", len(it)) + it.encode() for it in names]
    directory = b"".join(records)
    return body + directory + struct.pack("<4s4xHHII2x", b"PK\5\6", *[len(records)] * 2, len(directory), len(body))


def interface(name: str, parents: Iterable[str] = ()) -> Class:
    return Class(name, OBJECT, list(parents), PUBLIC | INTERFACE | ABSTRACT)


@size(1000)
def zip_bomb(count: int) -> str:
    Path("input.jar").write_bytes(overlapping((f"C{it}.class" for it in range(count)), bytes(200 << 20)))
    return "input.jar"


@size(1000)
def nested_zip_bomb(count: int) -> str:
    inner = overlapping((f"C{it}.class" for it in range(6)), bytes(10 << 20))
    wars = {
        f"WEB-INF/lib/{it}.jar": inner.replace(b"C1", b"%c%c" % (65 + it % 26, 65 + it // 26)) for it in range(count)
    }
    return jar([], wars, "input.war")


@size(100)
def large_nested_jars(count: int) -> str:
    with zipfile.ZipFile(inner := io.BytesIO(), "w") as archive:
        archive.writestr("zeros", bytes(100 << 20))
    Path("input.war").write_bytes(overlapping((f"WEB-INF/lib/{it}.jar" for it in range(count)), inner.getvalue()))
    return "input.war"


@size(12_000_000)
def long_manifest(count: int) -> str:
    return jar([Class("C0")], {MANIFEST: b"a: b\n" * count})


@size(30_000)
def many_signatures(count: int) -> str:
    files = {f"META-INF/{it}.{kind}": b"" for it in range(count) for kind in ("SF", "RSA")}
    return jar([Class("C0")], {MANIFEST: b"a: b\n", **files})


@size(2000)
def class_path_cycle(count: int) -> str:
    for it in range(count):
        jar([Class(f"C{it}")], {MANIFEST: f"Class-Path: {(it + 1) % count}.jar 0.jar ./\n".encode()}, f"{it}.jar")
    return "0.jar"


@size(100)
def link_cycle(count: int) -> str:
    Path("classes").mkdir()
    Path("classes/C0.class").write_bytes(Class("C0").encode())
    os.mkfifo("classes/Pipe.class")
    for it in range(count):
        Path(f"classes/{it}").symlink_to(".")
    return "classes"


@size(100_000)
def nested_superclasses(count: int) -> str:
    return jar(Class(f"C{it}", f"C{it + 1}" if it + 1 < count else OBJECT) for it in range(count))


@size(100_000)
def superclass_cycle(count: int) -> str:
    return jar(Class(f"C{it}", f"C{(it + 1) % count}") for it in range(count))


@size(1800)
def interface_diamonds(count: int) -> str:
    levels = (interface(f"I{it}", (f"I{it // 2 * 2 + up}" for up in (2, 3) if it < count - 2)) for it in range(count))
    user = Class("C0", OBJECT, ["I0", "I1"])
    user.method("call", user.call("C0", "absent") + RETURN)
    user.method("get", b"\xb2" + u2(user.member(9, "C0", "absent", "I")) + RETURN)
    return jar([user, *levels])


@size(100_000)
def chain_of_calls(count: int) -> str:
    classes = (Class(f"C{it}") for it in range(count))
    return jar(it.method("run", it.call(f"C{at + 1}", "run") + RETURN) for at, it in enumerate(classes))


@size(50_000)
def cycle_of_initializers(count: int) -> str:
    classes = (Class(f"C{it}").method("run", RETURN) for it in range(count))
    return jar(it.method("<clinit>", it.call(f"C{(at + 1) % count}", "run") + RETURN) for at, it in enumerate(classes))


@size(20_000)
def many_implementations(count: int) -> str:
    def implementation(name: str) -> Class:
        it = Class(name, OBJECT, ["I"])
        it.method("<init>", b"\x2a\xb7" + u2(it.member(10, OBJECT, "<init>", "()V")) + RETURN, flags=PUBLIC)
        return it.method("run", b"\x2a\xb9" + u2(it.member(11, "I", "run", "()V")) + b"\1\0" + RETURN, flags=PUBLIC)

    return jar([interface("I").method("run", RETURN, flags=PUBLIC), *(implementation(f"C{it}") for it in range(count))])


@size(20_000)
def many_members(count: int) -> str:
    parent, child = Class("C1"), Class("C0", "C1")
    for it in range(count):
        parent.method(f"m{it}", RETURN, flags=PUBLIC)
        child.method(f"m{it}", b"\xb2" + u2(child.member(9, "C1", f"m{it}", "I")) + RETURN, flags=PUBLIC)
    return jar([parent, child])


def slow_to_infer(name: str, count: int) -> Class:
    """Each turn of a loop carries a type one local further, and every instruction has many handlers."""
    it, wide = Class(name, version=49), b"\xc4"
    start = b"".join(b"\x01" + wide + b"\x3a" + u2(local) for local in range(count + 1))
    loop = b"".join(wide + b"\x19" + u2(local + 1) + wide + b"\x3a" + u2(local) for local in range(count))
    loop += b"\x13" + u2(it.constant(8, u2(it.utf8("s")))) + wide + b"\x3a" + u2(count)
    code = start + loop + b"\xc8" + struct.pack(">i", -len(loop)) + b"\xbf"
    handlers = [u2(len(start), len(code) - 1, len(code) - 1, 0)] * count
    return it.method("run", code, locals=65535, handlers=handlers)


@size(4000)
def slow_inference(count: int) -> str:
    return jar([slow_to_infer("C0", count)])


@size(8000)
def nested_subroutines(count: int) -> str:
    code = b"\xa8\0\3\x57" * count + RETURN
    return jar([Class("C0", version=49).method("run", code, locals=65535)])


@size(60_000)
def slow_type_checking(count: int) -> str:
    it = Class("C0")
    code = b"\x03\x3b\x0b\x43" * (count // 4) + RETURN + b"\xbf"
    frame = b"\xff" + u2(len(code) - 1, count) + bytes(count) + u2(1) + b"\7" + u2(it.type("java/lang/Throwable"))
    handlers = [u2(0, len(code) - 1, len(code) - 1, 0)] * count
    frames = it.attribute("StackMapTable", table([frame]))
    return jar([it.method("run", code, locals=65535, handlers=handlers, attributes=[frames])])


@size(500_000)
def nested_annotations(count: int) -> str:
    it = Class("C0")
    kind, name = it.utf8("LA;"), it.utf8("value")
    body = u2(1, kind, 1, name) + (b"[" + u2(1) + b"@" + u2(kind, 1, name)) * count + b"s" + u2(name)
    it.attributes.append(it.attribute("RuntimeVisibleAnnotations", body))
    return jar([it])


@size(12_000)
def nested_signature(count: int) -> str:
    it = Class("C0")
    it.attributes.append(it.attribute("Signature", u2(it.utf8("LA<" * count + "LA;" + ">;" * count))))
    return jar([it])


@size(60_000)
def nested_dynamic_constants(count: int) -> str:
    """Each constant has the next one twice as an argument, and the last has the first."""
    it = Class("C0")
    descriptor = f"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;[L{OBJECT};)L{OBJECT};"
    it.method("make", b"\x01\xb0", descriptor, PUBLIC | STATIC | 0x80, locals=4)
    handle, signature = it.constant(15, b"\6" + u2(it.member(10, "C0", "make", descriptor))), it.signature("c", "LC0;")
    constants = [it.constant(17, u2(number, signature)) for number in range(count)]
    rows = [u2(handle, 2, following, following) for following in constants[1:] + constants[:1]]
    it.attributes.append(it.attribute("BootstrapMethods", table(rows)))
    return jar([it.method("run", b"\x13" + u2(constants[0]) + RETURN)])


@size(20_000)
def repeated_long_name(count: int) -> str:
    """A small file whose listing is very large."""
    it = Class("C0")
    return jar([it.method("run", it.call("C0", "n" * 65_000) * count + RETURN)])


@size(200_000)
def long_service_file(count: int) -> str:
    it = Class("C0")
    load = it.call("java/util/ServiceLoader", "load", "(Ljava/lang/Class;)Ljava/util/ServiceLoader;")
    it.method("run", b"\x13" + u2(it.type("C0")) + load + RETURN)
    return jar([it], {"META-INF/services/C0": b"".join(b"P%d\n" % number for number in range(count))})


@size(500_000)
def nested_xml(count: int) -> str:
    files = {"WEB-INF/classes/C0.class": Class("C0").encode(), "WEB-INF/web.xml": b"<servlet-class><!--" * count}
    return jar([], files, "input.war")


@size(500_000)
def nested_toml(count: int) -> str:
    Path("tenon.toml").write_text("version = 1\nloader = " + "[" * count)
    return jar([Class("C0")])


if __name__ == "__main__":
    maker, full = INPUTS[sys.argv[1]]
    print(maker(int(full * float(sys.argv[2]))))
