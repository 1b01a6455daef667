"""Changing one value in a JSON file, so that its comments, layout and line ends stay as they are.

The JSON libraries drop comments when they write, so the edit is a splice.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Keys = Sequence[str | int]

_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int  # where its value starts
    end: int


def check(text: str) -> None:
    """Raises ValueError if the text is more than JSON with comments and trailing commas."""
    json.loads(_plain(text))


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, making the objects above it. An index past a list's end appends to it."""
    plain = _plain(text)
    start = _skip(plain, 0)
    for depth, key in enumerate(keys):
        members, close = _members(plain, start)
        if not (member := _by_key(members).get(key)):
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _insert(text, start, members, close, key, value)
        start, end = member.value, member.end
    return text[:start] + _render(text, value, _indent(text, start)) + text[end:]


def remove(text: str, keys: Keys) -> str:
    """Take out a value that is there, with its comma."""
    plain, bare = _plain(text), _bare(text)
    start = _skip(plain, 0)
    for key in keys:
        members, _ = _members(plain, start)
        member = _by_key(members)[key]
        start = member.value
    head, tail = text[: member.start], text[member.end :]
    if bare[comma := _skip(bare, member.end)] == ",":
        tail = text[member.end : comma] + text[comma + 1 :].lstrip(" ")
    elif len(members) > 1:
        comma = _skip(bare, members[-2].end)
        head = head[:comma] + head[comma + 1 :]
    if re.match(r"[ \t]*\r?\n", tail):
        return re.sub(r"(\r?\n)?[ \t]*\Z", "", head) + tail
    return head + tail


def _blanked(pattern: str, text: str) -> str:
    """The text with spaces for what matches outside strings, so that every offset holds."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0])

    return re.sub(f"{_STRING}|{pattern}", blank, text)


def _bare(text: str) -> str:
    return _blanked(r"\A\ufeff|//[^\n]*|/\*[\s\S]*?\*/", text)


def _plain(text: str) -> str:
    return _blanked(r",(?=\s*[]}])", _bare(text))


def _skip(plain: str, at: int, also: str = "") -> int:
    while plain[at] in " \t\r\n" + also:
        at += 1
    return at


def _members(plain: str, start: int) -> tuple[list[_Member], int]:
    """The members of the object or list that starts here, and where it closes."""
    members: list[_Member] = []
    at = start + 1
    while plain[at := _skip(plain, at, ",")] not in "]}":
        key, value = _DECODER.raw_decode(plain, at) if plain[start] == "{" else (len(members), at)
        value = _skip(plain, value, ":")
        members.append(_Member(key, at, value, _DECODER.raw_decode(plain, value)[1]))
        at = members[-1].end
    return members, at


def _by_key(members: list[_Member]) -> dict[str | int, _Member]:
    """Of two members with one name, the last counts."""
    return {member.key: member for member in members}


def _insert(
    text: str, start: int, members: list[_Member], close: int, key: str | int, value: object
) -> str:
    name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    outer, newline = _indent(text, start), _newline(text)
    end = len(text[:close].rstrip(" \t\r\n"))
    head, tail = text[:end], text[end:]
    if members and _bare(text)[_skip(_bare(text), members[-1].end)] != ",":
        head = f"{head[: members[-1].end]},{head[members[-1].end :]}"
    if members and "\n" not in text[start:close]:
        return f"{head} {name}{json.dumps(value, ensure_ascii=False)}{tail}"
    indent = _indent(text, members[-1].start) if members else outer + _unit(text)
    if "\n" not in text[end:close]:
        tail = newline + outer + text[close:]
    return head + newline + indent + name + _render(text, value, indent) + tail


def _render(text: str, value: object, indent: str) -> str:
    rendered = json.dumps(value, indent=_unit(text), ensure_ascii=False)
    return rendered.replace("\n", _newline(text) + indent)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _unit(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _indent(text: str, at: int) -> str:
    row = text[text.rfind("\n", 0, at) + 1 : at]
    return row[: len(row) - len(row.lstrip(" \t"))]
