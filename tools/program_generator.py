"""Writes a random Java program from a seed, to set compilers against interpreters.

A program is one class whose `run` gives a hash of all that it computed, and of the exceptions that it caught. Its
inputs are tame at first and wild later, so that code is compiled for one case and then meets others.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

NUMBERS = ["int", "int", "int", "long", "long", "double", "float"]
STORED = [*NUMBERS, "byte", "char", "short"]
EDGES = [0, 1, -1, 2, 3, 7, 8, 31, 32, 63, 255, 65535, 2147483647, -2147483648]
METHODS = 3

MEMBERS = """
    interface Shape { int apply(int x); }
    static class A implements Shape {
        int i; long l; double d; byte b; volatile int v; A next;
        A(int i) { this.i = i; }
        public int apply(int x) { return x + i; }
    }
    static class B extends A { B(int i) { super(~i); l = i; } public int apply(int x) { return x * 3 ^ i++; } }
    static final class C extends B { C(int i) { super(i); } public synchronized int apply(int x) { return 99 / x; } }
    static long hash; static int si; static long sl; static A kept = new A(5); static final A[] all = new A[4];
    static final String[] texts = { "plain text", "w\\u0131de t\\u0113xt", "" };
    static void note(long value) { hash = hash * 31 + value; }
    static void note(double value) { note(Double.doubleToLongBits(value)); }
    static void note(RuntimeException thrown) {
        note(thrown.toString().hashCode());
        for (var frame : thrown.getStackTrace()) {
            if (frame.getClassName().startsWith("P")) note(frame.getLineNumber());
        }
    }
"""

RUN = """
    public static long run() {
        for (int round = 0; round < 240; round++) {
            int wild = round < 160 ? round & 3 : (round - 200) * (round % 7 == 0 ? 0x1234567 : 1);
            A a = round < 120 || round % 3 == 0 ? new A(round) : round % 11 == 0 ? null : new B(wild);
            try {
                note(m0(wild, (long) wild << (round & 63), round == 230 ? Double.NaN : wild / 3.0, a));
            } catch (RuntimeException thrown) {
                note(thrown);
            }
        }
        for (A a : all) note(a == null ? 0 : a.i + a.l + a.b + a.v + a.d);
        HASHES
        return hash + si + sl + kept.i;
    }
"""


@dataclass
class Method:
    """Writes one method, which may call those with higher numbers."""

    chance: random.Random
    number: int
    variables: dict[str, str] = field(default_factory=lambda: {"x": "int", "y": "long", "z": "double", "a": "A"})
    counters: list[str] = field(default_factory=list)
    names: int = 0

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.chance.choice(choices)()

    def among(self, words: str) -> str:
        return self.chance.choice(words.split())

    def named(self, kind: str) -> list[str]:
        return [name for name, its in self.variables.items() if its == kind]

    def fresh(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def index(self) -> str:
        if self.counters and self.chance.random() < 0.7:
            return self.chance.choice(self.counters) + self.chance.choice(["", "", " + 1", " + x", " + 3"])
        return self.pick(lambda: str(self.chance.randrange(16)), lambda: f"{self.number_of('int', 1)} & 15")

    def place(self) -> str:
        return self.pick(
            lambda: f"{self.chance.choice(STORED)}s[{self.index()}]",
            lambda: f"{self.chance.choice(STORED)}s[{self.index()}]",
            lambda: f"{self.chance.choice([*self.named('A'), 'kept'])}.{self.among('i i l d b v')}",
            lambda: self.among("si sl"),
            lambda: self.chance.choice([name for name, kind in self.variables.items() if kind != "A"]),
            lambda: self.chance.choice([name for name, kind in self.variables.items() if kind != "A"]),
        )

    def number_of(self, kind: str, depth: int) -> str:
        def part() -> str:
            return self.number_of(kind, depth - 1)

        def whole() -> str:
            return self.number_of("int", depth - 1)

        if depth <= 0 or self.chance.random() < 0.15:
            own = self.named(kind) + (self.counters if kind == "int" else []) or ["x"]
            leaf = self.pick(self.place, lambda: self.chance.choice(own), lambda: f"({self.chance.choice(EDGES)})")
            return f"(({kind}) {leaf})"
        choices: list[Callable[[], str]] = [
            lambda: f"({part()} {self.among('+ - *')} {part()})",
            lambda: f"({part()} {self.among('/ %')} {self.pick(lambda: self.among('3 8 -1 10 -7'), lambda: 'x')})",
            lambda: f"({self.condition(depth - 1)} ? {part()} : {part()})",
            lambda: f"Math.{self.among('min max')}({part()}, {part()})",
            lambda: f"{self.among('- Math.abs')}({part()})",
            lambda: (
                f"(({kind}) ({self.chance.choice(STORED)}) {self.number_of(self.chance.choice(NUMBERS), depth - 1)})"
            ),
            lambda: f"(({kind}) {self.call(depth - 1)})",
        ]
        if kind in ("int", "long"):
            box = "Integer" if kind == "int" else "Long"
            choices += [
                lambda: f"({part()} {self.among('& | ^')} {part()})",
                lambda: f"({part()} {self.among('<< >> >>>')} {whole()})",
                lambda: f"{box}.rotateLeft({part()}, {whole()})",
                lambda: f"(({kind}) {box}.{self.among('bitCount numberOfLeadingZeros reverseBytes signum')}({part()}))",
            ]
        else:
            choices.append(lambda: f"(({kind}) Math.{self.among('sqrt floor ceil rint')}({part()}))")
        return self.pick(*choices)

    def call(self, depth: int) -> str:
        argument = self.number_of("int", depth)
        choices: list[Callable[[], str]] = [
            lambda: f"{self.among('a ((Shape)a) kept')}.apply({argument})",
            lambda: f"{self.object(depth)}.apply({argument})",
            lambda: f"texts[x & 1].charAt({argument} & 7)",
            lambda: f"Integer.valueOf({argument}).hashCode()",
            lambda: f"new int[] {{ {argument}, x }}[{self.among('0 1 x&1')}]",
            lambda: f"adder({argument}).apply(x)",
        ]
        if self.number + 1 < METHODS and len(self.counters) < 2:
            callee = self.chance.randrange(self.number + 1, METHODS)
            choices += 2 * [lambda: f"m{callee}({argument} & 3, y, z, {self.object(depth)})"]
        return self.pick(*choices)

    def object(self, depth: int) -> str:
        if depth <= 0 or self.chance.random() < 0.4:
            return self.chance.choice(self.named("A"))
        return self.pick(
            lambda: f"new {self.among('A A B C')}({self.number_of('int', depth - 1)})",
            lambda: f"new A({self.number_of('int', depth - 1)})",
            lambda: f"({self.condition(depth - 1)} ? {self.object(depth - 1)} : {self.object(depth - 1)})",
            lambda: f"(a instanceof B ? (B) a : {self.among('kept a.next all[x&3]')})",
        )

    def condition(self, depth: int) -> str:
        kind, rest = self.chance.choice(NUMBERS), max(depth - 1, 0)
        choices: list[Callable[[], str]] = [
            lambda: f"{self.number_of(kind, depth)} {self.among('< <= > >= == !=')} {self.number_of(kind, depth)}",
            lambda: f"{self.number_of(kind, depth)} {self.among('< >=')} {self.number_of(kind, depth)}",
            lambda: f"x {self.among('< > ==')} {self.chance.randrange(-3, 9)}",
            lambda: (
                f"{self.object(depth)} {self.pick(lambda: 'instanceof ' + self.among('B C Shape'), lambda: '== a')}"
            ),
            lambda: f"flags[{self.index()}]",
        ]
        if depth > 0:
            choices.append(lambda: f"!({self.condition(rest)} {self.among('&& ||')} {self.condition(rest)})")
        return self.pick(*choices)

    def declaration(self) -> str:
        name, kind = self.fresh(), self.chance.choice([*NUMBERS, "A", "A", "A"])
        value = self.object(2) if kind == "A" else self.number_of(kind, 2)
        self.variables[name] = kind
        return f"{kind} {name} = {value};"

    def loop(self, depth: int) -> str:
        name, bound = self.fresh(), self.among("ints.length 9 12 (x&15) (x+8&31)")
        self.counters.append(name)
        body = self.block(depth)
        self.counters.pop()
        first, step = self.among("0 0 1 x%3"), self.among("1 1 2")
        return self.pick(
            lambda: f"for (int {name} = {first}; {name} < {bound}; {name} += {step}) {body}",
            lambda: f"for (int {name} = {bound} - 1; {name} {self.among('> >=')} 0; {name}--) {body}",
            lambda: f"{{ int {name} = 0; do {body} while (++{name} < {bound}); }}",
        )

    def sweep(self) -> str:
        """A loop over arrays without a branch, which may run in vectors."""
        name, kind = self.fresh(), self.chance.choice(STORED)
        is_whole = kind not in ("float", "double")

        def element() -> str:
            return f"{self.chance.choice([kind, kind, kind, 'int'])}s[{name}{self.among('+0 +0 +0 +0 +1 -1')}]"

        def term(depth: int) -> str:
            if depth == 0:
                return self.pick(element, element, lambda: self.among(f"x 3 {name} {kind}s[5]"))
            if is_whole and self.chance.random() < 0.3:
                return f"({self.among('(byte) (char) (long) +')}{term(depth - 1)} {self.among('<< >> >>>')} x)"
            return f"({term(depth - 1)} {self.among('+ - * & | ^' if is_whole else '+ - * /')} {term(depth - 1)})"

        targets = [element(), element(), self.among("x y" if is_whole else "z")]
        chosen = self.chance.sample(targets, self.chance.randrange(1, 3))
        body = " ".join(f"{target} += {term(self.chance.randrange(3))};" for target in chosen)
        return f"for (int {name} = 1; {name} {self.among('<23 <=22 <20+(x&3)')}; {name}++) {{ {body} }}"

    def statement(self, depth: int) -> str:
        def assignment() -> str:
            return f"{self.place()} {self.among('+= -= *=')} {self.number_of(self.chance.choice(NUMBERS), 2)};"

        def leaving() -> str:
            ways = [f"return {self.number_of('long', 1)};", 'throw new IllegalStateException("x" + x);']
            way = self.chance.choice(ways + (["break;", "continue;"] * 2 if self.counters else []))
            return f"if (x > 5 && {self.condition(1)}) {way}"

        def switch() -> str:
            keys = sorted(self.chance.sample(self.chance.choice([range(6), range(-40, 40)]), 4))
            cases = "\n".join(f"case {key}: {assignment()} {self.among('break; break; ;')}" for key in keys)
            return f"switch ({self.number_of('int', 1)} % 41) {{\n{cases}\ndefault: {assignment()}\n}}"

        choices: list[Callable[[], str]] = [assignment, assignment, assignment, self.declaration, self.declaration]
        choices += [
            leaving,
            self.sweep,
            lambda: f"note({self.number_of(self.chance.choice(NUMBERS), 3)});",
            lambda: f"flags[{self.index()}] = {self.condition(1)};",
            lambda: f"{self.chance.choice([*self.named('A'), 'a.next', 'all[x & 3]'])} = {self.object(2)};",
        ]
        if depth > 0:
            choices += [
                switch,
                lambda: f"if ({self.condition(2)}) {self.block(depth)} else {self.block(depth)}",
                lambda: (
                    f"try {self.block(depth)} catch (RuntimeException e{depth}) {{ note(e{depth}); {assignment()} }}"
                ),
                lambda: f"try {self.block(depth)} finally {{ si++; }}",
                lambda: f"synchronized (kept) {self.block(depth)}",
            ]
            choices += 4 * [lambda: self.loop(depth)] * (len(self.counters) < 2)
        return self.pick(*choices)

    def block(self, depth: int) -> str:
        outer = dict(self.variables)
        statements = [self.statement(depth - 1) for _ in range(self.chance.randrange(1, 4))]
        self.variables = outer
        return "{\n" + "\n".join(statements) + "\n}"

    def source(self) -> str:
        statements = "\n".join(self.statement(2) for _ in range(self.chance.randrange(3, 6)))
        result = self.number_of("long", 2)
        return f"static long m{self.number}(int x, long y, double z, A a) {{\n{statements}\nreturn {result};\n}}"


def program(seed: int) -> str:
    """The source of the class `P<seed>`."""
    chance, kinds = random.Random(seed), sorted(set(STORED))
    arrays = "".join(f"static {chance.choice(['final ', ''])}{it}[] {it}s = new {it}[24];\n" for it in kinds)
    methods = "\n".join(Method(chance, number).source() for number in range(METHODS))
    hashes = "".join(f"note(java.util.Arrays.hashCode({it}s));" for it in [*kinds, "flag"])
    shared = "static boolean[] flags = new boolean[24];\nstatic Shape adder(int n) { return x -> x + n; }\n"
    return f"public class P{seed} {{{MEMBERS}{arrays}{shared}{methods}{RUN.replace('HASHES', hashes)}}}\n"
