"""SQL as tokens, in the part of each dialect that every reader splits in the same way.

A client, its server and a parser each find strings and comments for themselves, and a server's
settings change how. So whatever they could disagree on is refused here, before any parser sees it.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from rosh.base.text import quoted
from rosh.judge.programs.objection import Objection

if TYPE_CHECKING:
    from rosh.judge.programs.sql.dialect import DialectName

Kind = Literal["word", "quoted", "string", "number", "symbol"]


class Token(NamedTuple):
    kind: Kind
    text: str
    spaced: bool  # a space or a comment comes before it

    @property
    def keyword(self) -> str:
        return self.text.lower() if self.kind in ("word", "symbol") else ""

    @property
    def name(self) -> str:
        """What it would name. MySQL's "x" is a string or a name, as the server's mode has it."""
        if self.kind == "quoted":
            return self.text[1:-1].casefold()
        return self.text.casefold() if self.kind == "word" else ""


Statement = list[Token]

# A comment may hold no quote or semicolon, in case the client or server does not see it as one.
_SPACE = r"""[ \t\r\n]+ | --(?:[ \t][^\r\n'"`\\;$]*)?(?:\r?\n|\Z) | /\*[ \t\n][^*/'"`\\;$]*\*/"""
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_WORD = rf"[{_LETTER}][{_LETTER}0-9$]*"
# Servers differ on whether `1into` is one word or two.
_NUMBER = rf"(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)(?![{_LETTER}0-9$.])"
# Whether a backslash escapes a quote depends on the server's settings.
_STRING = r"'(?>(?:[^'\\]|''|\\(?!'))*)'"
_QUOTED: dict[DialectName, str] = {
    "postgres": r'"[^"\\]+"(?!")',
    "mysql": r'"[^"\\]*"(?!") | `[^`\\]+`(?!`)',
    "sqlite": r'"[^"]*"(?!") | `[^`]+`(?!`) | \[[^\]]+\]',
}
_SYMBOL: dict[DialectName, str] = {
    "postgres": r"[-+*/%<>=!~|&^(),.;:@\#?\[\]]",
    "mysql": r"[-+*/%<>=!~|&^(),.;@] | \\[gG]",  # the client's \G ends a statement
    "sqlite": r"[-+*/%<>=!~|&(),.;]",
}
_ENDS = (";", "\\g")
_HINT = "leave out comments, dollar quotes and client commands, and write a quote in a string as ''"


def statements(text: str, dialect: DialectName) -> list[Statement]:
    found: list[Statement] = [[]]
    for token in _tokens(text, dialect):
        if token.keyword in _ENDS:
            found.append([])
        else:
            found[-1].append(token)
    return [statement for statement in found if statement]


def _tokens(text: str, dialect: DialectName) -> list[Token]:
    patterns: dict[Kind, str] = {
        # PostgreSQL's U&"..." spells a name with escapes.
        "word": rf"""(?![uU]&['"]) {_WORD}""",
        "quoted": _QUOTED[dialect],
        "string": _STRING,
        "number": _NUMBER,
        "symbol": rf"(?!--|/\*) (?:{_SYMBOL[dialect]})",
    }
    groups = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items())
    token = re.compile(f"{_SPACE}|{groups}", re.VERBOSE)
    tokens, place, spaced = [], 0, False
    while place < len(text):
        found = token.match(text, place)
        if not found:
            unclear = quoted(text[place : place + 20])
            raise Objection(f"could be read in more than one way at {unclear}", _HINT)
        tokens += [Token(kind, found[0], spaced) for kind in patterns if found[kind]]
        place, spaced = found.end(), found.lastgroup is None
    return tokens
