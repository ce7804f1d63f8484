"""Finds the linkage error in a failed program's output, and tells whether a checker's finding is about it."""

import re
from typing import NamedTuple

ERRORS = (
    "NoClassDefFound|NoSuchMethod|NoSuchField|AbstractMethod|IllegalAccess|IncompatibleClassChange|Instantiation"
    "|Verify|UnsupportedClassVersion|ClassFormat|ClassCircularity|Linkage"
)
# "Could not initialize" repeats an earlier failure of any kind.
THROWN = re.compile(rf"\bjava\.lang\.((?:{ERRORS})Error): (?!Could not initialize)(\S.*)")
QUALIFIED_NAME = re.compile(r"[a-z]\w*(?:\.[\w$]+)+")
METHOD_NAME = re.compile(r"([\w$<>]+)\(")


class Thrown(NamedTuple):
    error: str
    message: str

    def __str__(self) -> str:
        return f"{self.error}: {self.message}"

    def subjects(self) -> list[str]:
        """The names that a finding must mention to count as this error: a class, a member, or both."""
        message = self.message.replace("/", ".")
        if self.error == "NoSuchFieldError":
            return re.findall(r"[\w$]+", message)[-1:]
        if self.error == "NoSuchMethodError" and (method := re.search(r"([\w$.]+)\.([\w$<>]+)\(", message)):
            return [method[1], method[2]]
        method_names = METHOD_NAME.findall(message) if self.error == "AbstractMethodError" else []
        return QUALIFIED_NAME.findall(message)[:1] + method_names[:1]

    def is_named_in(self, finding: str) -> bool:
        text = finding.replace("/", ".")
        return all(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text) for name in self.subjects())


def thrown_in(output: str) -> Thrown | None:
    """The last one printed. Causes come after what wraps them, and errors that were survived before the fatal one."""
    found = THROWN.findall(output)
    return Thrown(found[-1][0], found[-1][1].strip()) if found else None
