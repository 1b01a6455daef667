"""Writing policy files: a new one, one more rule, or an imported table."""

from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit import items

from rosh.base import settings_file
from rosh.base.errors import PolicyError
from rosh.policy.files import present, read_bytes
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
    source = read_bytes(path) if present(path) else TEMPLATE.encode()
    before = checked_toml(path, source, "policy")
    text = decoded(path, source)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    if key not in document:
        document[key] = tomlkit.table()
    _append(document[key], pattern, rule)
    edited = tomlkit.dumps(document)
    edited = edited.replace("\n", "\r\n") if "\r\n" in text else edited
    edited = "\ufeff" + edited if source.startswith("\ufeff".encode()) else edited

    after = checked_toml(path, edited.encode(), "policy")
    others = [name for name in before.get(key, {}) if name != pattern]
    if list(after[key]) != [*others, pattern] or after | {key: 0} != before | {key: 0}:
        raise PolicyError(f"{path}: its layout leaves no place for a last rule; edit it by hand")
    settings_file.write(path, edited)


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
