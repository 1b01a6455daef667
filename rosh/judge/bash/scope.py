"""What the judge knows about the shell at one point of a line, whichever way it got there."""

from __future__ import annotations

from rosh.base.records import Record
from rosh.syntax.nodes import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# No argument can hold a NUL, so it stands for any stretch of text that is computed at run time.
UNKNOWN = "\0"
NUMBER = "\0number"
# Unknown, and an assignment may not take effect as written: an array, a constant or a local.
OPAQUE = "\0opaque"
# The line's own TMPDIR, and a path inside it. Their names are chosen when the line starts.
SCRATCH, IN_SCRATCH = "\0scratch", "\0inside scratch"
PIPE = "/dev/fd/63"  # what a process substitution expands to

DEFAULT_IFS = " \t\n"
_MOST_FOLDERS = 8
# Always numbers in bash, as long as no line sets or unsets them.
COUNTERS = frozenset(
    {"?", "#", "$", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "LINENO", "OPTIND"}
    | {"UID", "EUID", "PPID", "BASHPID"}
)
# Bash changes these by itself, so the judge never knows their values.
_SET_BY_BASH = frozenset(
    {"_", "REPLY", "OPTARG", "MAPFILE", "COPROC", "COPROC_PID", "PIPESTATUS", "FUNCNAME", "GROUPS"}
    | {"EPOCHREALTIME", "COLUMNS", "LINES", "COMP_WORDBREAKS"}
)


def is_number(value: str) -> bool:
    """Whether arithmetic reads the value as a plain decimal number. A leading zero may not be."""
    digits = value.removeprefix("-")
    plain = digits.isascii() and digits.isdigit() and (digits == "0" or digits[0] != "0")
    return plain or value == NUMBER


def in_scratch(values: list[str]) -> bool:
    """Whether these parts of a word lead into the scratch folder, as far as the line spells it out.

    The kernel is what keeps a computed part from leading out again.
    """
    first, *others = [value for value in values if value] or [""]
    rest = "".join(others)
    if first not in (SCRATCH, IN_SCRATCH) or ".." in rest.split("/"):
        return False
    return first == IN_SCRATCH or rest[:1] in ("", "/")


def either(one: str, other: str) -> str:
    """What is known of a variable that may hold either value."""
    if one == other:
        return one
    if OPAQUE in (one, other):
        return OPAQUE
    if {one, other} == {SCRATCH, IN_SCRATCH}:
        return SCRATCH
    return NUMBER if is_number(one) and is_number(other) else UNKNOWN


class Scope(Record):
    folders: tuple[str, ...]  # every folder that the shell may be in, as `pwd` names it
    stack: tuple[str, ...] | None  # the folders that pushd has saved, if they are known
    variables: Mapping[str, str]  # including the arguments $1, $2 and so on
    functions: Mapping[str, Function | None]  # None if only some branches define it so

    def value(self, name: str) -> str:
        if name in COUNTERS:
            return NUMBER
        if name in _SET_BY_BASH:
            return OPAQUE
        if name == "PWD":
            return self.folders[0] if len(self.folders) == 1 else UNKNOWN
        return self.variables.get(name, UNKNOWN)

    def assign(self, name: str, value: str) -> Scope:
        if self.value(name) in (value, OPAQUE):
            return self
        return self._replace(variables={**self.variables, name: value})

    def with_arguments(self, arguments: Mapping[str, str]) -> Scope:
        named = {name: value for name, value in self.variables.items() if not name.isdigit()}
        return self._replace(variables={**named, **arguments})

    def arguments(self) -> dict[str, str]:
        return {name: value for name, value in self.variables.items() if name.isdigit()}

    def join(self, other: Scope | None) -> Scope:
        """What holds if the shell may be in either state."""
        if other is None or other is self:
            return self
        folders = tuple(dict.fromkeys(self.folders + other.folders))
        if len(folders) > _MOST_FOLDERS:
            folders = (*folders[: _MOST_FOLDERS - 1], UNKNOWN)
        variables, functions = self.variables, self.functions
        if variables is not other.variables:
            names = {**variables, **other.variables}
            variables = {name: either(self.value(name), other.value(name)) for name in names}
        if functions is not other.functions:
            functions = {
                name: function if functions.get(name) is other.functions.get(name) else None
                for name, function in {**functions, **other.functions}.items()
            }
        stack = self.stack if self.stack == other.stack else None
        return Scope(tuple(dict.fromkeys(folders)), stack, variables, functions)


def joined(one: Scope | None, other: Scope | None) -> Scope | None:
    """Like `Scope.join`, where None stands for a state that is never reached."""
    return one.join(other) if one else other


def numbered(values: list[str] | tuple[str, ...]) -> dict[str, str]:
    """The arguments $1 to $9. A computed one may be many or none, so those after it are unknown."""
    known = {}
    for number, value in enumerate(values[:9], 1):
        if UNKNOWN in value:
            break
        known[str(number)] = value
    return known


# The state after a command's success, and after its failure.
Branches = tuple[Scope, Scope]
