"""The kinds of mutation. Each makes one change to a mutant, or raises NotApplicable."""

from collections.abc import Callable, Sequence

from mutant import CLASSES, Mutant, NotApplicable, u2, utf8
from original import (
    BRANCH_OPS,
    CLASS,
    GOTO,
    JSR,
    LENGTHS,
    LOCAL_OPS,
    NAME_AND_TYPE,
    POOL_OPS,
    POOL_SIZES,
    RET,
    SHORT_LOCAL_OPS,
    UTF8,
    number,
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
NAMES = b" <init> <clinit> <x> a.b a/b a; [a a-b 1a /a a/ a//b clone finalize getClass notify".split(b" ")
NAMES += [b"\xc0\x80", b"\xe2\x82\xac"]
ATTRIBUTES = (
    b"Code ConstantValue StackMapTable Exceptions InnerClasses EnclosingMethod Synthetic "
    b"Signature SourceFile SourceDebugExtension LineNumberTable LocalVariableTable Deprecated "
    b"LocalVariableTypeTable RuntimeVisibleAnnotations RuntimeInvisibleAnnotations Module "
    b"AnnotationDefault BootstrapMethods MethodParameters NestHost NestMembers Record "
    b"PermittedSubclasses Unknown"
).split()


def none(it: Mutant) -> None:
    pass


def opcode_family(it: Mutant) -> None:
    at = it.site("instruction").at
    it.body[at] = it.pick(it.pick([f for f in FAMILIES if it.body[at] in f]))


def opcode_any(it: Mutant) -> None:
    at = it.site("instruction").at
    it.body[at] = it.pick([op for op in range(210) if LENGTHS[op] == LENGTHS[it.body[at]]])


def opcode_erase(it: Mutant) -> None:
    at = it.site("instruction").at
    it.put(at, 0, LENGTHS[it.body[at]])


def opcode_order(it: Mutant) -> None:
    starts = it.site("instruction").instructions
    i = it.pick(range(len(starts) - 2))
    a, b, c = starts[i : i + 3]
    it.body[a:c] = it.body[b:c] + it.body[a:b]


def local_index(it: Mutant) -> None:
    at = it.site("instruction", LOCAL_OPS | SHORT_LOCAL_OPS).at
    if (op := it.body[at]) in LOCAL_OPS:
        it.nudge(at + 1, 1)
    else:
        it.body[at] = op - (op - (26 if op < 59 else 59)) % 4 + it.rng.randrange(4)


def branch_target(it: Mutant) -> None:
    site = it.site("instruction", BRANCH_OPS)
    it.put(site.at + 1, it.target(site) - site.at)


def switch_table(it: Mutant) -> None:
    it.nudge(it.site("switch").at, 4)


def subroutine(it: Mutant) -> None:
    site = it.site("instruction", {JSR, RET})
    if it.body[site.at] == RET:
        it.nudge(site.at + 1, 1)
    elif it.rng.random() < 0.3:
        it.body[site.at] = GOTO
    else:
        it.put(site.at + 1, it.target(site) - site.at)


def operand_constant(it: Mutant) -> None:
    at = it.site("instruction", POOL_OPS).at + 1
    tag = it.pool[number(it.body, at)][0]
    it.put(at, it.constant(tag) if it.rng.random() < 0.8 else it.some_index())


def operand_byte(it: Mutant) -> None:
    at = it.site("instruction", {18, 185, 186, 188, 197}).at
    it.nudge(at + (1 if it.body[at] in (18, 188) else it.pick(range(3, LENGTHS[it.body[at]]))), 1)


def max_stack(it: Mutant) -> None:
    it.nudge(it.site("code").at)


def max_locals(it: Mutant) -> None:
    it.nudge(it.site("code").at + 2)


def code_length(it: Mutant) -> None:
    it.nudge(it.site("code").at + 4, 4)


def handler_range(it: Mutant) -> None:
    site = it.site("handler")
    it.put(site.at + it.pick([0, 2, 4]), it.target(site) - site.instructions[0])


def handler_type(it: Mutant) -> None:
    it.put(it.site("handler").at + 6, it.pick([it.some_class] * 4 + [it.some_index])())


def frame_kind(it: Mutant) -> None:
    it.body[it.site("frame").at] = it.pick([0, 64, 128, *range(246, 256)])


def frame_offset(it: Mutant) -> None:
    at = it.site("frame").at
    it.nudge(at if it.body[at] < 128 else at + 2, 1)


def frame_type(it: Mutant) -> None:
    at = it.site("type").at
    it.body[at] = it.pick([7, 8] if it.body[at] >= 7 else [*range(7), 9])


def frame_operand(it: Mutant) -> None:
    site = it.site("type", {7, 8})
    new_at = it.target(site) - site.instructions[0]
    it.put(site.at + 1, it.some_class() if it.body[site.at] == 7 else new_at)


def frames_drop(it: Mutant) -> None:
    it.splice(it.pick(it.original.spans["attribute StackMapTable"]), 0)


def pool_tag(it: Mutant) -> None:
    i = it.constant(*POOL_SIZES)
    tags = [tag for tag, size in POOL_SIZES.items() if size == len(it.pool[i])]
    it.pool[i] = bytes([it.pick(tags * 3 + [0, 2, 13, 21])]) + it.pool[i][1:]


def pool_index(it: Mutant) -> None:
    i = it.constant(7, 8, 9, 10, 11, 12, 15, 16, 17, 18)
    entry = it.pool[i]
    at = it.pick(range(len(entry) - 2, 0, -2))
    like = it.pool[number(entry, at) % len(it.pool)]
    new = it.constant(like[0]) if like and it.rng.random() < 0.7 else it.some_index()
    it.pool[i] = entry[:at] + u2(new) + entry[at + 2 :]


def pool_handle(it: Mutant) -> None:
    i = it.constant(15)
    it.pool[i] = bytes([15, it.rng.randrange(11)]) + it.pool[i][2:]


def pool_descriptor(it: Mutant) -> None:
    i = it.constant(NAME_AND_TYPE)
    it.pool[i] = it.pool[i][:3] + u2(it.other_descriptor(number(it.pool[i], 3)))


def pool_name(it: Mutant) -> None:
    i = it.constant(CLASS, NAME_AND_TYPE)
    name = it.pick(NAMES + CLASSES if it.pool[i][0] == CLASS else NAMES)
    it.pool[i] = it.pool[i][:1] + u2(it.add(utf8(name))) + it.pool[i][3:]


def pool_encoding(it: Mutant) -> None:
    i = it.constant(UTF8)
    tail = it.pick([b"\0", b"\x80", b"\xc2", b"\xc1\x81", b"\xed\xa0\x80", b"\xf0\x9f\x98\x80"])
    it.pool[i] = utf8(it.pool[i][3:] + tail)


def class_flags(it: Mutant) -> None:
    it.flip(0)


def field_flags(it: Mutant) -> None:
    it.flip(it.pick(it.original.spans["field"]).start)


def method_flags(it: Mutant) -> None:
    it.flip(it.pick(it.original.spans["method"]).start)


def member_name(it: Mutant) -> None:
    it.put(it.member().start + 2, it.add(utf8(it.pick(NAMES))))


def member_descriptor(it: Mutant) -> None:
    at = it.member().start + 4
    it.put(at, it.other_descriptor(number(it.body, at)))


def member_duplicate(it: Mutant) -> None:
    it.splice(it.member(), 2)


def attribute_length(it: Mutant) -> None:
    it.nudge(it.attribute().start + 2, 4)


def attribute_resize(it: Mutant) -> None:
    span = it.attribute()
    data = bytes(it.body[span.start + 6 : span.end])
    data = it.pick([b"", data[:-1], data[:-2], data + b"\0", data + b"\0\0"])
    it.splice(span, 1, bytes(it.body[span.start : span.start + 2]) + len(data).to_bytes(4, "big") + data)


def attribute_duplicate(it: Mutant) -> None:
    it.splice(it.attribute(), 2)


def attribute_drop(it: Mutant) -> None:
    it.splice(it.attribute(), 0)


def attribute_name(it: Mutant) -> None:
    it.put(it.attribute().start, it.add(utf8(it.pick(ATTRIBUTES))))


def attribute_content(it: Mutant) -> None:
    span = it.attribute()
    it.nudge(it.pick(range(span.start + 6, span.end - 1, 2)))


def version_49(it: Mutant) -> None:
    it.header[4:] = u2(0) + u2(49)


def version_50(it: Mutant) -> None:
    it.header[4:] = u2(0) + u2(50)


def version_any(it: Mutant) -> None:
    major = it.pick([44, 45, 46, 48, 51, 52, 53, 55, 56, 60, 61, 62, 69, 70])
    it.header[4:] = u2(it.pick([0, 0, 0, 0, 3, 65535])) + u2(major)


def superclass(it: Mutant) -> None:
    it.put(4, it.pick([it.some_class] * 4 + [it.some_index])())


def interfaces(it: Mutant) -> None:
    count = len(it.original.interfaces)
    if count and it.rng.random() < 0.3:
        del it.body[8:10]
        it.put(6, count - 1)
    else:
        it.body[8:8] = u2(it.some_class())
        it.put(6, count + 1)


def truncate(it: Mutant) -> None:
    end = it.rng.randrange(len(it.body))
    if any(span.start < end < span.end for span in it.original.spans["attribute MethodParameters"]):
        raise NotApplicable  # HotSpot would read past the end of the file, and may crash
    del it.body[end:]


def trailing_bytes(it: Mutant) -> None:
    it.body += it.rng.randbytes(it.rng.randint(1, 4))


def random_byte(it: Mutant) -> None:
    parts = [it.header, *map(bytearray, it.pool), it.body]
    part = it.rng.choices(parts, [len(part) for part in parts])[0]
    part[it.rng.randrange(len(part))] = it.rng.randrange(256)
    it.pool = [bytes(entry) for entry in parts[1:-1]]


Mutation = Callable[[Mutant], None]
SELDOM: list[Mutation] = [
    *[none, switch_table, subroutine, operand_byte, max_stack],
    *[max_locals, code_length, handler_type, frame_kind, frame_offset],
    *[frames_drop, pool_tag, pool_handle, pool_encoding, class_flags],
    *[field_flags, member_name, member_descriptor, member_duplicate, attribute_length],
    *[attribute_resize, attribute_duplicate, attribute_drop, attribute_name, attribute_content],
    *[version_49, version_50, version_any, superclass, interfaces],
    *[truncate, trailing_bytes],
]
OFTEN: list[Mutation] = [
    *[opcode_any, opcode_erase, opcode_order, local_index, branch_target],
    *[operand_constant, handler_range, frame_type, frame_operand, pool_index],
    *[pool_descriptor, pool_name, method_flags, random_byte],
]
KINDS = [*SELDOM, *2 * OFTEN, *4 * [opcode_family]]
