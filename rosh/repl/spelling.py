"""Quoting a name for the line being typed, and reading a half-typed word back."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from rosh.base.text import escape
from rosh.repl.plan import literal
from rosh.syntax import nodes, parse

_ROOT = re.compile(r"(~[\w.-]*|\$\w+|\$\{\w+\}|\"\$\w+\")(?=/|$)")


def quote(name: str) -> str:
    """The name as one word for bash, made only of characters that are safe to show."""
    return "".join(map(_quote, name))


def _quote(character: str) -> str:
    if escape(character) != character:
        return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(character)) + "'"
    plain = character.isalnum() or not character.isascii() or character in "_@%+=:,./-"
    return character if plain else "\\" + character


def unquote(typed: str, variables: Mapping[str, str]) -> tuple[str, str, str] | None:
    """A half-typed word as its leading `~` or variable, what that stands for, and the rest."""
    root = found[0] if (found := _ROOT.match(typed)) else ""
    if root.startswith("~"):
        meaning = variables.get("HOME", "") if root == "~" else os.path.expanduser(root)
    else:
        meaning = variables.get(root.strip('"${}'), "") if root else ""
    for closer in ("", "'", '"'):
        with suppress(nodes.ParseError):
            match parse(f": ''{typed[len(root) :]}{closer}").lines:
                case [nodes.Sequence([nodes.Simple(words=[_, nodes.Word() as word])])]:
                    rest = literal(word, variables)
                    return None if rest is None else (root, meaning, rest)
    return None
