"""Writes a catalogue entry from the commands that a cloud's client says it has.

The entry holds the tree of reading commands and their options. The program's global options, and
whatever needs a person's judgement, are in its opt-in file, which is merged over this entry.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

EXTRAS = Path(__file__).resolve().parents[2] / "policies/extras"


class Command(NamedTuple):
    words: tuple[str, ...]  # after the program's name
    options: Mapping[str, bool]  # by spelling: whether it takes a value
    secret: bool = False  # it reads, but its answer can hold a credential


class Guard(NamedTuple):
    """The values for which an option or operand is refused."""

    refuse: str
    when: Sequence[str]


class Grammar(NamedTuple):
    program: str
    values: Guard  # for every value
    left_out: re.Pattern[str]  # the options that write, reveal a secret or pick a server
    hostnames: re.Pattern[str]  # the options whose value becomes part of the server's name
    positional: bool  # whether commands have operands; if not, those are further values of a list


# With `--region other.example/`, https://REGION-run.googleapis.com would be another server.
HOSTNAME = Guard("can pick another server", ("--*", "*.*", "*/*", "*\\*", "*#*", "*@*", "*:*"))


def write(grammar: Grammar, version: str, commands: Iterable[Command]) -> None:
    families = defaultdict(list)
    for command in sorted(commands, key=lambda command: command.words):
        families[command.words[:-1]].append(command)
    paths = sorted({path[:depth] for path in families for depth in range(1, len(path) + 1)})
    program = grammar.program
    rows = [f"# Written by scripts/clouds/{program}.py from {program} {version}. Do not edit."]
    for path in paths:
        rows += _family(grammar, path, families.get(path, []))
    (EXTRAS / program / f"{program}.toml").write_text("\n".join(rows) + "\n")


def _family(grammar: Grammar, path: Sequence[str], commands: Sequence[Command]) -> Iterator[str]:
    """A service or group. Its commands share one list of options, which keeps the file small."""
    table = ".".join(f"subcommands.{word}" for word in path)
    yield f'\n[{table}]\nuse = ["global"]'
    yield 'summary = "manages resources"\nzh = "管理资源"'
    reading = [command for command in commands if not command.secret]
    if reading:
        yield from _options(grammar, reading)
    for command in commands:
        yield f"subcommands.{command.words[-1]} = {_inline(_command(grammar, command))}"


def _options(grammar: Grammar, commands: Sequence[Command]) -> Iterator[str]:
    listed = [option for command in commands for option in command.options.items()]
    unwanted = [name for name, _ in listed if grammar.left_out.fullmatch(name)]
    # A client may take the beginning of an option for the whole.
    listed = [pair for pair in listed if not any(name.startswith(pair[0]) for name in unwanted)]
    switches = {name for name, takes_value in listed if not takes_value}
    valued = {name for name, takes_value in listed if takes_value}
    # One that takes a value only in some commands is a switch, and that value a guarded operand.
    mixed = switches & valued
    valued -= mixed
    hostnames = set(filter(grammar.hostnames.fullmatch, valued))
    further = {} if grammar.positional else {"operands": [_operand(grammar)]}
    yield f'groups.own.flags = "{" ".join(sorted(switches - mixed))}"'
    if mixed:
        yield f'groups.own.options."{" ".join(sorted(mixed))}" = {_inline(further)}'
    for names, guard in ((valued - hostnames, grammar.values), (hostnames, HOSTNAME)):
        if names:
            key = " ".join(sorted(names))
            yield f'groups.own.options."{key}=TEXT" = {_inline(guard._asdict() | further)}'


def _command(grammar: Grammar, command: Command) -> dict[str, object]:
    if command.secret:
        return {"refuse": "can print a credential", "zh": "可能输出凭据", "risk": "unsafe"}
    if command.words[-1].startswith("list"):
        table = {"summary": "lists resources", "zh": "列出资源"}
    else:
        table = {"summary": "reads details", "zh": "读取详情"}
    operands = {"operands": [_operand(grammar)]} if grammar.positional else {}
    return table | {"use": ["global", "own"]} | operands


def _operand(grammar: Grammar) -> dict[str, object]:
    return {"role": "TEXT...", **grammar.values._asdict()}


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_inline(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
