"""What a program's --help says of its options and subcommands. Such text has no standard."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

Value = Literal["required", "none", "unclear"]

_SPELLING = re.compile(r"(?:^|(?<=[\s,|]))(--[A-Za-z0-9][\w-]*|-[A-Za-z0-9?](?![\w-]))")
_WHOLE_WORD = re.compile(r"(?:^|(?<=[\s,|]))(-[A-Za-z0-9?][\w-]*)")
_REQUIRED = re.compile(r"=|\s+(?:<|\{|[A-Z][A-Z0-9_]*(?:$|[,=:\[]))")
_OPTION_ROW = re.compile(r"(?: {0,8}|\t)--?[\w?]")
# The description follows a wide gap, unless that only separates two spellings.
_GAP = re.compile(r"(?:\s{2,}|\t)(?![\s<-])")
_COMMANDS_HEADING = re.compile(
    r"(?i)(?:(?=\S).*commands?\b.*:|(?:\w+ )*commands)\s*|\s+\{[\w,-]+\}.*"
)
# argparse's usage names every subcommand, also those that have no row of their own.
_COMMANDS_IN_USAGE = re.compile(r"\{([a-z][\w-]*(?:,[a-z][\w-]*)*)\}\s+\.\.\.")
_NO_DESCRIPTION = re.compile(r"(?i)usage|copyright|licen[cs]e|free software|warranty|\d\.\d|[\[<]")
_COMMAND_ROW = re.compile(r"\s+([a-z][\w-]*(?:, [a-z][\w-]*)*)[:*]?(?:\s{2,}|\t| - )\s*(\S.*)")


class Option(NamedTuple):
    spellings: dict[str, Value]  # whether each is shown with a value
    rest: str  # what is shown beside the spellings, such as `=FILE` or `[=WHEN]`
    summary: str


def has_whole_words(text: str) -> bool:
    """Whether long options have one dash, as in Go's programs: `-config FILE`."""
    firsts = [row.split()[0] for row in text.splitlines() if _OPTION_ROW.match(row)]
    long = [word for word in firsts if re.match(r"-[a-z]{3}", word)]
    return bool(long) and not re.search(r"(?m)^\s*(?:-\S+ +)?--\w", text)


def options(text: str) -> Iterator[Option]:
    rows, spelling = text.splitlines(), _WHOLE_WORD if has_whole_words(text) else _SPELLING
    for number, row in enumerate(rows):
        if not _OPTION_ROW.match(row):
            continue
        listed, *described = _GAP.split(row.strip(), maxsplit=1)
        rest = spelling.sub("", listed).strip(" \t,|")
        spellings = {found[0]: _value(found, rest) for found in spelling.finditer(listed)}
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
    described = {name for names in found for name in names}
    usage = _COMMANDS_IN_USAGE.search(text)
    bare = [name for name in usage[1].split(",") if name not in described] if usage else []
    return found | {(name,): "" for name in bare}


def description(text: str) -> str:
    """The first row of prose, if one comes before the lists."""
    for row in text.splitlines():
        if _OPTION_ROW.match(row):
            break
        prose = row[:1].isalpha() and len(row.split()) > 2 and not row.rstrip().endswith(":")
        if prose and not _NO_DESCRIPTION.search(row):
            return row.strip()
    return ""
