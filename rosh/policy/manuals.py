"""What a program's --help says of its options and subcommands. Such text has no standard."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

Value = Literal["required", "none", "unclear"]

_SPELLING = re.compile(r"(?:^|(?<=[\s,|]))(--[A-Za-z0-9][\w-]*|-[A-Za-z0-9](?![\w-]))")
_REQUIRED = re.compile(r"=|\s+(?:<|\{|[A-Z][A-Z0-9_]*(?:$|[,=:\[]))")
_OPTION_ROW = re.compile(r"(?: {0,8}|\t)--?\w")
# The description follows a wide gap, unless that only separates two spellings.
_GAP = re.compile(r"(?:\s{2,}|\t)(?![\s<-])")
_COMMANDS_HEADING = re.compile(
    r"(?i)(?:(?=\S).*commands?\b.*:|(?:\w+ )*commands)\s*|\s+\{[\w,-]+\}.*"
)
_COMMAND_ROW = re.compile(r"\s+([a-z][\w-]*(?:, [a-z][\w-]*)*)[:*]?(?:\s{2,}|\t| - )\s*(\S.*)")


class Option(NamedTuple):
    spellings: dict[str, Value]  # whether each is shown with a value
    rest: str  # what is shown beside the spellings, such as `=FILE` or `[=WHEN]`
    summary: str


def options(text: str) -> Iterator[Option]:
    rows = text.splitlines()
    for number, row in enumerate(rows):
        if not _OPTION_ROW.match(row):
            continue
        listed, *described = _GAP.split(row.strip(), maxsplit=1)
        rest = _SPELLING.sub("", listed).strip(" \t,|")
        spellings = {found[0]: _value(found, rest) for found in _SPELLING.finditer(listed)}
        described += takewhile(_continues, rows[number + 1 : number + 4])
        if spellings:
            yield Option(spellings, rest, " ".join(" ".join(described).split()))


def _continues(row: str) -> bool:
    return row[:1].isspace() and bool(row.strip()) and not _OPTION_ROW.match(row)


def _value(spelling: re.Match[str], rest: str) -> Value:
    if not rest:
        return "none"
    return "required" if _REQUIRED.match(spelling.string, spelling.end()) else "unclear"


def values(text: str) -> dict[str, Value]:
    """Whether each spelling takes a value. It is unclear if two rows disagree."""
    found: dict[str, Value] = {}
    for option in options(text):
        for name, value in option.spellings.items():
            found[name] = value if found.get(name, value) == value else "unclear"
    return found


def subcommands(text: str) -> dict[tuple[str, ...], str]:
    """The names of each subcommand, with its summary."""
    found, listing = {}, False
    for row in text.splitlines():
        if _COMMANDS_HEADING.fullmatch(row):
            listing = True
        elif row[:1].strip():
            listing = False
        elif listing and (command := _COMMAND_ROW.fullmatch(row)):
            found[tuple(command[1].split(", "))] = " ".join(command[2].split())
    return found


def description(text: str) -> str:
    """The first row of prose, if one comes before the lists."""
    for row in text.splitlines():
        if _OPTION_ROW.match(row):
            break
        prose = row[:1].isalpha() and len(row.split()) > 2 and not row.rstrip().endswith(":")
        if prose and not re.search(r"(?i)usage|copyright|\d\.\d|[\[<]", row):
            return row.strip()
    return ""
