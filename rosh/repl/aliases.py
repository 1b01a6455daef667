"""Aliases, expanded by bash's rules before the line is judged."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rosh.base.errors import UsageError
from rosh.repl.tokens import WORDS, scan

NAME = re.compile(r"[\w.:+@%,^~!-]+")
_MOST = 200  # expansions in one line


class Expanded(NamedTuple):
    text: str
    edits: tuple[tuple[int, int, int], ...] = ()  # each: where, the old length, the new length

    def typed(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of `text` was typed. Any part of an alias's value is its whole name."""
        for at, old, new in reversed(self.edits):
            start = start + old - new if start >= at + new else min(start, at)
            end = end if end <= at else max(at + old, end + old - new)
        return start, end


def expand(text: str, aliases: Mapping[str, str]) -> Expanded:
    """Replace each unquoted alias that stands where a command may.

    An alias is not expanded inside its own value, and one whose value ends in a blank lets the
    next word be an alias too.
    """
    edits: list[tuple[int, int, int]] = []
    inside: list[tuple[str, int]] = []  # the aliases expanded so far, and where their values end
    position = 0
    while found := _next_alias(text, position, aliases, inside):
        if len(edits) == _MOST:
            raise UsageError(f"the line expands more than {_MOST} aliases")
        position, name = found
        value, end = aliases[name], position + len(name)
        inside = [(n, e + len(value) - len(name) if e >= end else e) for n, e in inside]
        inside.append((name, position + len(value)))
        edits.append((position, len(name), len(value)))
        text = text[:position] + value + text[end:]
    return Expanded(text, tuple(edits))


def _next_alias(
    text: str, position: int, aliases: Mapping[str, str], inside: list[tuple[str, int]]
) -> tuple[int, str] | None:
    if not any(name in text for name in aliases):
        return None
    for token in scan(text):
        name = text[token.start : token.end]
        if token.start < position or token.kind not in WORDS or name not in aliases:
            continue
        if any(name == active and token.start < end for active, end in inside):
            continue
        invited = any(
            aliases[earlier].endswith((" ", "\t"))
            and end <= token.start
            and not text[end : token.start].strip(" \t")
            for earlier, end in inside
        )
        if token.kind == "command" or invited:
            return token.start, name
    return None
