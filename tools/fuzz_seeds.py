"""The small, valid inputs that each fuzz target starts from."""

import io
import itertools
import re
import struct
import subprocess
import tempfile
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import maven
from workspace import QUICK_START, ROOT, run

# Old enough for type inference and `jsr`; Scala; Kotlin; and rich in annotations.
LIBRARIES = [
    "org.jodd:jodd-core:3.5.2",
    "junit:junit:3.8.1",
    "org.scala-lang:scala-library:2.12.18",
    "org.jetbrains.kotlin:kotlin-stdlib:2.2.21",
    "com.google.guava:guava:33.3.1-jre",
]
MANIFEST = "META-INF/MANIFEST.MF"
HEADERS = (
    b"Manifest-Version: 1.0\r\nMulti-Release: true\r\nClass-Path: a.jar\r\n  b/\r\n\r\nName: p/\r\nSealed: true\r\n"
)
DESCRIPTORS = {
    "META-INF/services/java.lang.Runnable": b"# providers\napp.Main\n",
    "META-INF/spring.factories": b"org.springframework.context.ApplicationListener=\\\n  app.Main,app.Other\n",
    "META-INF/plexus/components.xml": b"<component><implementation>app.Main</implementation></component>",
    "META-INF/maven/g/a/pom.xml": b"<project><dependencies><dependency><groupId>g</groupId><artifactId>lib</artifactId>"
    b"<optional>true</optional></dependency></dependencies></project>",
}
WEB_XML = b"<web-app><!-- c --><servlet><servlet-class>app.Main</servlet-class></servlet></web-app>"

Files = dict[str, bytes]


def write(target: str, jdk: Path, corpus: Path) -> None:
    makers = {"verify": classes, "dump": classes, "application": applications, "jar": jars, "image": images}
    seeds = list(makers[target](jdk) if target in makers else texts())
    corpus.mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)


def compile_all(jdk: Path, sources: dict[str, str]) -> Files:
    """The class files; none if the sources do not compile together."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in sources.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_text(text, encoding="utf-8")
        javac = [str(jdk / "bin/javac"), *(f"-J{it}" for it in QUICK_START), "-g", "-parameters", "-d", "."]
        subprocess.run([*javac, *sources], cwd=scratch, capture_output=True)
        return {it.relative_to(scratch).as_posix(): it.read_bytes() for it in Path(scratch).rglob("*.class")}


def zoo(jdk: Path) -> Files:
    """The classes that the tests of `dump` use, which have every attribute."""
    folder = ROOT / "crates/jvm/tests/dump"
    return compile_all(jdk, {str(it.relative_to(folder)): it.read_text("utf-8") for it in folder.rglob("*.java")})


def classes(jdk: Path) -> Iterator[bytes]:
    yield from zoo(jdk).values()
    for library in maven.resolve(LIBRARIES, transitive=False):
        with zipfile.ZipFile(library.path) as jar:
            small = [it for it in jar.infolist() if it.filename.endswith(".class") and it.file_size < 4096]
            yield from map(jar.read, small[:: 1 + len(small) // 300])


def applications(jdk: Path) -> Iterator[bytes]:
    def packed(files: Files) -> bytes:
        return b"".join(b"\n==> %s\n%s" % (name.encode(), data) for name, data in files.items())

    yield packed(zoo(jdk))
    for number, path in enumerate(sorted((ROOT / "tests/cases").glob("*.toml"))[::5]):
        case = tomllib.loads(path.read_text("utf-8"))
        sources = {name: text for jar in reversed(case["jar"]) for name, text in jar.get("files", {}).items()}
        files = compile_all(jdk, {name: text for name, text in sources.items() if name.endswith(".java")})
        main = case["main"].encode()
        yield packed({MANIFEST: b"Main-Class: %s\n" % main, **files})
        yield packed(dict(list(files.items())[1:]) | (DESCRIPTORS if number % 4 == 0 else {}))
        if number % 8 == 0:
            yield packed({"WEB-INF/web.xml": WEB_XML, **{f"WEB-INF/classes/{it}": files[it] for it in files}})
            boot = b"Main-Class: org.springframework.boot.loader.JarLauncher\nStart-Class: %s\n" % main
            index = {"BOOT-INF/classpath.idx": b'- "BOOT-INF/lib/a.jar"\n', "BOOT-INF/lib/a.jar": archive(DESCRIPTORS)}
            yield packed({MANIFEST: boot, **index, **{f"BOOT-INF/classes/{it}": files[it] for it in files}})


def archive(files: Files, method: int = zipfile.ZIP_STORED, zip64: bool = False) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as jar:
        for name, data in files.items():
            with jar.open(name, "w", force_zip64=zip64) as entry:
                entry.write(data)
    return out.getvalue()


def jars(jdk: Path) -> Iterator[bytes]:
    files = {MANIFEST: HEADERS, "p/A.class": b"a" * 40, "META-INF/versions/9/p/A.class": b"nine"}
    for method, zip64 in itertools.product([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED], [False, True]):
        yield b"#!/bin/sh\n" + archive({**files, "lib/a.jar": archive(files)}, method, zip64)
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "signed.jar")).write_bytes(archive(files))
        keys = ["-keystore", "keys.p12", "-storepass", "throw-away"]
        run([jdk / "bin/keytool", *keys, "-genkeypair", "-alias", "a", "-dname", "CN=a", "-keyalg", "EC"], path.parent)
        run([jdk / "bin/jarsigner", *keys, path, "a"], path.parent)
        with zipfile.ZipFile(path) as signed:
            yield archive({name: signed.read(name) for name in signed.namelist()})


def texts() -> Iterator[bytes]:
    yield from [HEADERS, *DESCRIPTORS.values(), b'-cp "a b":\'c\\\\d\' # note\n"one\\\n  two"']
    yield b'version = 1\n[[finding]]\nid = "a"\nseverity = "error"\nerror = "e"\nmessage = "m"\n'
    yield b'version = 1\n[[jar]]\nfile = "a"\ncoordinates = "g:a:1"\nvia = ["b"]\nlost = [{version = "2"}]\n'
    for page in (ROOT / "docs").glob("*.md"):
        for block in re.findall(rb"^```toml\n(.*?)^```", page.read_bytes(), re.M | re.S):
            yield block if b"version =" in block else b"version = 1\n" + block


def images(_: Path) -> Iterator[bytes]:
    """An image of three resources: plain, deflated, and with shared strings. `jlink` makes none under 20 MB."""
    strings, locations, data = bytearray(b"\0"), bytearray(), bytearray()
    places: dict[bytes, int] = {}

    def string(text: bytes) -> int:
        strings.extend(text + b"\0")
        return len(strings) - len(text) - 1

    def add(module: bytes, base: bytes, stored: bytes, is_compressed: bool = False) -> int:
        place = places[b"/%s/%s" % (module, base) if module else base] = len(locations)
        values = {1: string(module), 3: string(base), 5: len(data), 6: len(stored) * is_compressed, 7: len(stored)}
        locations.extend(b"".join(struct.pack(">BH", kind << 3 | 1, it) for kind, it in values.items()) + b"\0")
        data.extend(stored)
        return place

    def compressed(name: bytes, payload: bytes, size: int) -> bytes:
        return struct.pack("=IQQIIB", 0xCAFEFAFA, len(payload), size, string(name), 0, 1) + payload

    def slot(name: bytes, count: int) -> int:
        value = 0x01000193
        for byte in name:
            value = value * 0x01000193 & 0xFFFFFFFF ^ byte
        return (value & 0x7FFFFFFF) % count

    pool = struct.pack(">8xHBIBIBII", 3, 23, string(b"A"), 25, string(b"(L;)V"), 0xA8, string(b"p"), string(b"B"))
    add(b"m", b"plain", b"bytes")
    add(b"m", b"deflated", compressed(b"zip", zlib.compress(b"a" * 50), 50), True)
    add(b"m", b"shared", compressed(b"compact-cp", pool, 40), True)
    add(b"packages", b"java.lang", struct.pack("=II", 0, string(b"m")))
    add(b"", b"/modules", struct.pack("=I", add(b"modules", b"m", b"")))
    count = next(it for it in itertools.count(len(places)) if len({slot(name, it) for name in places}) == len(places))
    by_slot = {slot(name, count): place for name, place in places.items()}
    header = struct.pack("=7I", 0xCAFEDADA, 0x10000, 0, len(places), count, len(locations), len(strings))
    tables = struct.pack(f"={2 * count}i", *(~it for it in range(count)), *(by_slot.get(it, 0) for it in range(count)))
    yield header + tables + locations + strings + data
