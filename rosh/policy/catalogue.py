"""The catalogue: entries, read and built only when a line uses them (docs/catalogue.md)."""

from __future__ import annotations

import os
from _collections_abc import Mapping  # as collections.abc has it, without importing collections

from rosh.base.errors import PolicyError
from rosh.policy.entry import ArgumentSpec, Entry
from rosh.policy.files import present
from rosh.policy.model import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from rosh.base.terms import Role

# The values of `Role`, which cannot be read from it without importing typing at start-up.
# tests/policy/test_catalogue.py keeps the two equal.
ROLES: tuple[Role, ...] = (
    "TEXT", "NAME", "FILE", "TREE", "LIST", "OUTPUT", "DIR", "REVPATH", "GITCONFIG", "GITDIR",
    "SED", "AWK", "FILTER", "INPUT", "COMMAND", "PLACEHOLDER", "ASSIGNMENT", "VARIABLE", "BASH",
    "SH", "SUBCOMMAND", "URL", "HOST", "PORT", "DOMAIN", "PROGRAM", "ENVIRONMENT",
)  # fmt: skip
# The keys that a subcommand takes from its parent, unless it sets them itself.
_INHERITED = (
    "opens",
    "confined",
    "credentials",
    "variables",
    "obeys_input",
    "sends",
    "consults",
    "heeds",
    "reader",
)
_EXAMPLES = ("allows", "refuses")
_LONGEST_NAME = 250  # with ".toml", the longest name that a file can have


class Source:
    """The entries of one policy file: those in its catalogue folder, then its own."""

    def __init__(
        self, file: str, inline: Table, folder: str | None, read: Callable[[str], Table]
    ) -> None:
        self._file, self._inline, self._folder, self._read = file, inline, folder, read

    def names(self) -> set[str]:
        files = os.listdir(self._folder) if self._folder else []
        return {name[:-5] for name in files if name.endswith(".toml")}.union(self._inline)

    def tables(self, name: str) -> Iterator[tuple[str, Table]]:
        """The tables that describe a program, each with the file that holds it."""
        if self._folder and _is_file_name(name) and present(path := f"{self._folder}/{name}.toml"):
            yield path, self._read(path)
        if name in self._inline:
            yield self._file, self._inline[name]


def _is_file_name(name: str) -> bool:
    plain = name.isprintable() and "/" not in name
    return plain and 0 < len(name.encode()) <= _LONGEST_NAME


class Catalogue(Mapping[str, Entry]):
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._entries: dict[str, Entry | None] = {}

    def __getitem__(self, name: str) -> Entry:
        if name not in self._entries:
            table = self._table(name)
            self._entries[name] = None if table is None else self.build(name, table, {})
        entry = self._entries[name]
        if entry is None:
            raise KeyError(name)
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({name for source in self._sources for name in source.names()}))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _table(self, name: str) -> Table | None:
        merged = None
        for source in self._sources:
            for file, table in source.tables(name):
                merged = _merge(merged or {}, table | {"files": [file]})
        return merged

    def _resolved(self, name: str, table: Table, seen: tuple[str, ...] = ()) -> Table:
        """An entry's table, merged over that of the entry which its `like` key names."""
        like = table.get("like")
        if not like:
            return table
        if like in seen:
            raise _fault(name, table, like, f"`like` goes round: {' -> '.join((*seen, like))}")
        base: Table | None = None
        for depth, word in enumerate(like.split()):
            above = base or {}
            base = _children(above).get(word) if depth else self._table(word)
            if base is None:
                known = above.get("subcommands", ()) if depth else self
                raise _fault(name, table, like, f"`like` names no entry: `{like}`", known)
            base = _inheriting(self._resolved(like, base, (*seen, like)), above)
        return _merge(_without_examples(base or {}), table) | {"like": ""}

    def build(self, name: str, own: Table, parent: Table) -> Entry:
        table = _inheriting(self._resolved(name, own), parent)
        get = table.get
        return Entry(
            name=name,
            source=table["files"][-1],
            summary=get("summary", ""),
            zh=get("zh", ""),
            syntax=get("syntax", "gnu"),
            options=_options(name, table),
            operands=_operands(name, table, get("operands", ())),
            subcommands=_Subcommands(self, name, table),
            refuse=get("refuse", ""),
            verdict=get("verdict", "ask"),
            confined=get("confined", ""),
            hint=get("hint", ""),
            risk=get("risk"),
            builtin=get("builtin", False),
            effect=get("effect", ""),
            reader=get("reader"),
            default=get("default", ""),
            feeds=get("feeds", False),
            waits=get("waits", False),
            placeholders=tuple(get("placeholders", ())),
            exclude=tuple(get("exclude", ())),
            opens=tuple(get("opens", ())),
            local=get("local", False),
            credentials=tuple(get("credentials", ())),
            variables=tuple(get("variables", ())),
            heeds=tuple(get("heeds", ())),
            obeys_input=get("obeys_input", False),
            sends=get("sends", False),
            consults=tuple(get("consults", ())),
            lists_variables=get("lists_variables", False),
            subcommand_help=get("subcommand_help", False),
            skips=tuple(get("skips", ())),
            first=tuple(get("first", ())),
            pin=get("pin", ""),
            environment=table["environment"],
            harmless_config=tuple(get("harmless_config", ())),
            note=get("note", ""),
            completes=get("completes", {}),
            allows=tuple(get("allows", ())),
            refuses=tuple(get("refuses", ())),
        )


class _Subcommands(Mapping[str, Entry]):
    def __init__(self, catalogue: Catalogue, name: str, parent: Table) -> None:
        self._catalogue, self._name, self._parent = catalogue, name, parent
        self._tables = _children(parent)
        aliases = {a: key for key, table in self._tables.items() for a in table.get("aliases", ())}
        self._keys = aliases | {key: key for key in self._tables}
        self._entries: dict[str, Entry] = {}

    def __getitem__(self, word: str) -> Entry:
        key = self._keys[word]
        if key not in self._entries:
            name, table = f"{self._name} {key}", self._tables[key]
            self._entries[key] = self._catalogue.build(name, table, self._parent)
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _inheriting(table: Table, parent: Table) -> Table:
    """A subcommand's table, with the keys that it takes from its parent."""
    taken = {key: parent[key] for key in _INHERITED if key in parent}
    joined = {key: parent.get(key, {}) | table.get(key, {}) for key in ("groups", "environment")}
    return taken | table | joined


def _children(table: Table) -> Table:
    """The tables of its subcommands, each marked with the files that it came from."""
    written = table.get("subcommands", {})
    return {key: {"files": table["files"]} | value for key, value in written.items()}


def _without_examples(table: Table) -> Table:
    inner = {key: _without_examples(value) for key, value in _children(table).items()}
    return {k: v for k, v in table.items() if k not in _EXAMPLES} | {"subcommands": inner}


def _merge(old: Table, new: Table) -> Table:
    """A later layer's entry or group, merged over an earlier one's."""
    if not old:
        return new
    old, new = (table | {"subcommands": _children(table)} for table in (old, new))
    merged = old | new
    for key in old.keys() & new.keys():
        before, after = old[key], new[key]
        if key in (*_EXAMPLES, "files"):
            merged[key] = before + after
        elif key == "flags":
            merged[key] = f"{before} {after}"
        elif key == "environment":
            merged[key] = before | after
        elif key in ("subcommands", "groups"):
            merged[key] = before | {k: _merge(before.get(k, {}), v) for k, v in after.items()}
        elif key == "options":
            # The later ones go last, where they also win over another spelling of the key.
            merged[key] = {k: v for k, v in before.items() if k not in after}
            merged[key] |= {k: _long(before.get(k, {})) | _long(v) for k, v in after.items()}
    return merged


def _long(option: str | Table) -> Table:
    """An option as a table. A file may give just its summary, as a string."""
    return {"summary": option} if isinstance(option, str) else option


def _options(name: str, table: Table) -> dict[str, ArgumentSpec]:
    groups = table["groups"]
    for group in table.get("use", ()):
        if group not in groups:
            raise _fault(name, table, group, f"`use` names no group: `{group}`", groups)
    options = {}
    for part in (*(groups[group] for group in table.get("use", ())), table):
        for flag in part.get("flags", "").split():
            spec = (
                ArgumentSpec(*_signature(name, table, flag))
                if "=" in flag
                else ArgumentSpec((flag,))
            )
            options[spec.names[0]] = spec
        for key, value in part.get("options", {}).items():
            names, roles, optional = _signature(name, table, key)
            spec = ArgumentSpec(names, roles, optional, **_fields(name, table, _long(value)))
            options.update(dict.fromkeys(names, spec))
    return options


def _signature(name: str, table: Table, key: str) -> tuple[tuple[str, ...], tuple[Role, ...], bool]:
    """The spellings in `-k --key=TEXT`, the roles of its values, and whether those are optional."""
    spellings, equals, value = key.partition("=")
    optional = bool(equals) and spellings.endswith("[") and value.endswith("]")
    if optional:
        spellings, value = spellings[:-1], value[:-1]
    if " " in value or not spellings.strip():
        problem = f"`{key}` must list spellings, then any value once: `-k --key=TEXT`"
        raise _fault(name, table, key, problem)
    roles = tuple(_role(name, table, role) for role in value.split(",")) if equals else ()
    return tuple(spellings.split()), roles, optional


def _operands(name: str, table: Table, written: Sequence[str | Table]) -> tuple[ArgumentSpec, ...]:
    specs: list[ArgumentSpec] = []
    for operand in written:
        fields = {"role": operand} if isinstance(operand, str) else dict(operand)
        role = fields.pop("role")
        # Assignments end at the first word without `=`, so other operands can follow them.
        if specs and specs[-1].repeats and specs[-1].roles != ("ASSIGNMENT",):
            raise _fault(name, table, f"{specs[-1].roles[0]}...", "only the last operand repeats")
        roles = (_role(name, table, role.removesuffix("...")),)
        specs.append(
            ArgumentSpec((), roles, False, role.endswith("..."), **_fields(name, table, fields))
        )
    return tuple(specs)


def _fields(name: str, table: Table, written: Table) -> dict[str, Any]:
    fields = {key: tuple(v) if isinstance(v, list) else v for key, v in written.items()}
    if "operands" in fields:
        fields["operands"] = _operands(name, table, fields["operands"])
    return fields


def _role(name: str, table: Table, role: str) -> Role:
    if role not in ROLES:
        raise _fault(name, table, role, f"unknown role `{role}`", sorted(ROLES))
    return role


def _fault(
    name: str, table: Table, text: str, problem: str, choices: Iterable[str] | None = None
) -> PolicyError:
    """An error in an entry. Its line is where `text` first stands in the entry's latest file."""
    import re

    from rosh.policy.validation import did_you_mean, error_at

    fix = "" if choices is None else did_you_mean(text, choices) or "see rosh-policy(5)"
    problem = f"in the entry for `{name}`, {problem}" + (f"; {fix}" if fix else "")
    for path in reversed(table["files"]):
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            content = file.read()
        if found := re.search(rf"""["'=,]{re.escape(text)}(?![\w-])""", content):
            return error_at(path, content.count("\n", 0, found.start()) + 1, problem)
    return error_at(table["files"][-1], None, problem)
