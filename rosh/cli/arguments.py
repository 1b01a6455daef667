"""rosh's own arguments, which are bash's with a few more."""

from __future__ import annotations

from rosh.base.errors import UsageError
from rosh.base.records import Record


class Option(Record):
    names: tuple[str, ...]
    value: str  # what its value is called; empty if it takes none
    summary: str


OPTIONS = (
    Option(("-c",), "", "run the first operand as a line"),
    Option(("-s",), "", "read commands from standard input"),
    Option(("-e",), "", "stop at the first command that fails"),
    Option(("-u",), "", "treat an unset variable as an error"),
    Option(("-x",), "", "print each command before it runs"),
    Option(("-o",), "OPTION", "set pipefail, errexit, nounset or xtrace"),
    Option(("-i",), "", "accepted for bash's callers; a terminal gets the prompt anyway"),
    Option(("-l", "--login"), "", "accepted for bash's callers; no start-up file is read"),
    Option(("--norc", "--noprofile", "--noediting"), "", "accepted for bash's callers"),
    Option(("--policy",), "POLICY", "use this policy: strict, readonly, ops, dev, draft or a file"),
    Option(("--tighten",), "FILE", "also obey this file's rules, which can only refuse more"),
    Option(("--ask",), "", "ask at this terminal about lines that need approval"),
    Option(("--pty",), "", "run the line under a pseudo-terminal"),
    Option(("--help",), "", "show this help"),
    Option(("--version",), "", "show the version"),
)
SHELL_OPTIONS = ("pipefail", "errexit", "nounset", "xtrace")
_NAMES_WIDTH = 17  # columns, in the help


def parse(arguments: list[str]) -> tuple[dict[str, str], tuple[str, ...], list[str]]:
    """The options given, each with its value; the flags to pass on to bash; and the operands."""
    known = {name: option for option in OPTIONS for name in option.names}
    given: dict[str, str] = {}
    flags: list[str] = []
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word in ("-", "--"):
            break
        long, equals, attached = word.partition("=")
        for name in [long] if word.startswith("--") else [f"-{letter}" for letter in word[1:]]:
            if name not in known or (equals and not known[name].value):
                raise UsageError(f"unknown option {word}; see rosh --help")
            if known[name].value and not equals and not rest:
                raise UsageError(f"{name} needs a value")
            if name == "--tighten" and name in given:  # the first file's refusals would be lost
                raise UsageError("--tighten can be given only once; put the rules in one file")
            value = given[name] = rest.pop(0) if known[name].value and not equals else attached
            if name == "-o" and value not in SHELL_OPTIONS:
                raise UsageError(f"-o takes one of {', '.join(SHELL_OPTIONS)}, not `{value}`")
            if name == "-o":
                flags += ["-o", value]
            elif name in ("-e", "-u", "-x"):
                flags.append(name)
    if "-c" in given and not rest:
        raise UsageError("-c needs a line to run")
    return given, tuple(flags), rest


def usage() -> str:
    rows = []
    for option in OPTIONS:
        names = f"{', '.join(option.names)} {option.value}".strip()
        if len(names) > _NAMES_WIDTH:
            rows.append(f"  {names}\n")
            names = ""
        rows.append(f"  {names:<{_NAMES_WIDTH}} {option.summary}\n")
    return (
        "usage: rosh [OPTIONS] -c LINE [NAME [ARGUMENTS]]\n"
        "       rosh [OPTIONS] [SCRIPT [ARGUMENTS]]\n\n"
        "A shell that can look at anything and change nothing.\n\n"
        + "".join(rows)
        + "\nA refused line exits 126, and a syntax, usage or policy error exits 2.\n"
        "roshctl checks lines, edits policies and sets up agents.\n"
    )
