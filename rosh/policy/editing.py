"""Writing policy files: a new one, one more rule, or an imported table."""

import os
import re
from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit import items

from rosh.base import settings_file
from rosh.base.errors import PolicyError
from rosh.policy.files import present, read_bytes
from rosh.policy.layers import is_file
from rosh.policy.model import Table
from rosh.policy.validation import checked_toml, decoded

TEMPLATE = """\
# Your own rules for rosh, applied over the shipped policy. See rosh-policy(5).
format = 1

# Opt in to more shipped files; `roshctl policy list` names them.
# extends = ["docker"]

# Lines that `roshctl policy test` checks.
# allows = ["git log --oneline"]
# refuses = ["git push"]

# Patterns over commands: "allow", "ask" or "deny". The last match wins.
# An allowed command still runs confined, so it still cannot write.
[rules]
# "terraform show *" = "allow"
# "git push *" = { verdict = "deny", reason = "pushes go through review" }

# Patterns over paths. "secret" hides a file's content, and leaves its name visible.
[paths]
# "*.tfstate" = "secret"
# "~/private/*" = "deny"
"""


def add_rule(path: str, key: str, pattern: str, rule: str | Table) -> None:
    """Make the rule the last of its table, where it wins. A broken file is left as it is."""
    source, before, document = _open(path)
    if key not in document:
        document[key] = tomlkit.table()
    _append(document[key], pattern, rule)
    edited = _as_saved(document, source)
    after = checked_toml(path, edited.encode(), "policy")
    others = [name for name in before.get(key, {}) if name != pattern]
    is_last = list(after[key]) == [*others, pattern]
    rest_unchanged = after == before | {key: after[key]}
    if not (is_last and rest_unchanged):
        raise PolicyError(f"{path}: its layout leaves no place for a last rule; edit it by hand")
    settings_file.write(path, edited)


def use(path: str, names: list[str]) -> list[str]:
    """Make the file extend these shipped names, and keep the files that it extends.

    Gives the shipped names that it extended before.
    """
    _, table, _ = _open(path)
    written = table.get("extends", [])
    parents = [written] if isinstance(written, str) else written
    _set(path, "extends", [*names, *filter(is_file, parents)])
    return [name for name in parents if not is_file(name)]


def own_catalogue(path: str) -> str:
    """The folder of a policy file's own catalogue entries, which is created if need be.

    A file without a `catalogue` key is given one, for a folder named `commands` beside it.
    """
    _, table, _ = _open(path)
    name = table.get("catalogue", "commands")
    folder = os.path.join(os.path.dirname(os.path.realpath(path)), name)
    os.makedirs(folder, exist_ok=True)
    if "catalogue" not in table:
        _set(path, "catalogue", name)
    return folder


def _set(path: str, key: str, value: str | list[str]) -> None:
    """Set a key at the top of the file, and save it only if nothing else has changed."""
    source, before, document = _open(path)
    if key in document:
        document[key] = value
    else:
        _insert(document, key, value)
    edited = _as_saved(document, source)
    if checked_toml(path, edited.encode(), "policy") != before | {key: value}:
        raise PolicyError(f"{path}: its layout leaves no place for `{key}`; edit it by hand")
    settings_file.write(path, edited)


def _insert(document: tomlkit.TOMLDocument, key: str, value: str | list[str]) -> None:
    """Add a key below its commented-out example, or else as a paragraph above the first table.

    tomlkit would put it between the first table and the comments that introduce that table.
    """
    body = document.body
    top = list(takewhile(lambda pair: not isinstance(pair[1], items.Table | items.AoT), body))
    comments = [item.trivia.comment if isinstance(item, items.Comment) else "" for _, item in top]
    if len(top) == len(body) and not tomlkit.dumps(document).endswith("\n"):
        document[key] = value  # there is no table, and tomlkit ends the open last row
        return
    pair = (tomlkit.key(key), tomlkit.item(value))
    for place, comment in enumerate(comments):
        if re.match(rf"#\s*{key}\s*=.*[]\"']$", comment):
            body.insert(place + 1, pair)
            return
    place = len(top)
    if place < len(body):
        # An editor's `#:schema` must stay on the first row.
        while place and comments[place - 1] and not comments[place - 1].startswith("#:"):
            place -= 1
        body.insert(place, (None, tomlkit.nl()))
    body.insert(place, pair)
    if place and not isinstance(body[place - 1][1], items.Whitespace):
        body.insert(place, (None, tomlkit.nl()))


def _open(path: str) -> tuple[bytes, Table, tomlkit.TOMLDocument]:
    source = read_bytes(path) if present(path) else TEMPLATE.encode()
    table = checked_toml(path, source, "policy")
    return source, table, tomlkit.parse(decoded(path, source))


def _as_saved(document: tomlkit.TOMLDocument, source: bytes) -> str:
    """The document's text, with CRLF line ends and a byte order mark if the file had them."""
    text = tomlkit.dumps(document)
    text = text.replace("\n", "\r\n") if b"\r\n" in source else text
    return "\ufeff" + text if source.startswith("\ufeff".encode()) else text


def _append(rules: Any, pattern: str, rule: str | Table) -> None:
    item: items.Item = tomlkit.item(rule) if isinstance(rule, str) else _inline(rule)
    if any(isinstance(other, items.Table) for name, other in rules.items() if name != pattern):
        # In TOML, nothing but another [rules."pattern"] can follow one.
        item = tomlkit.item({"verdict": rule} if isinstance(rule, str) else rule)
    if pattern in rules:
        old = rules[pattern].trivia
        item.trivia.comment_ws, item.trivia.comment = old.comment_ws, old.comment
        del rules[pattern]
    # Comments after the table's last blank line introduce the next table, so they stay with it.
    body = rules.value.body if isinstance(rules, items.Table) else []
    tail = list(takewhile(lambda pair: pair[0] is None, reversed(body)))
    while tail and not isinstance(tail[-1][1], items.Whitespace):
        tail.pop()
    del body[len(body) - len(tail) :]
    rules[pattern] = item
    body.extend(reversed(tail))


def as_toml(table: Table) -> str:
    """A policy's text, with a rule to a line."""
    document = tomlkit.document()
    for key, value in table.items():
        if isinstance(value, dict):
            value = {k: _inline(v) if isinstance(v, dict) else v for k, v in value.items()}
        document[key] = value
    return tomlkit.dumps(document)


def _inline(rule: Table) -> items.InlineTable:
    table = tomlkit.inline_table()
    table.update(rule)
    return table
