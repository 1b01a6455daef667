"""Parsing a file and checking it against its schema, with errors that give a line and a fix.

Imported only when the cache misses, or something is wrong.
"""

import difflib
import io
import ipaddress
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import fastjsonschema

from rosh.base import jsonc, resources
from rosh.base.errors import PolicyError
from rosh.policy import limits
from rosh.policy.model import Table

Keys = Sequence[str | int]

FORMAT = 1
_MOST_PARSES = 200  # in the search for a key's line; after that, a nearby line is reported
_TYPES = {
    "string": "text in quotes",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "array": "a list",
    "object": "a table",
}


def checked_toml(path: str, source: bytes, schema_name: str) -> Table:
    text = decoded(path, source)
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise PolicyError(f"{path}: is nested too deeply") from None
    except ValueError as error:
        raise _malformed(path, text, str(error)) from None
    version = table.get("format")
    if isinstance(version, int) and version > FORMAT:
        problem = f"format {version} is newer than this rosh, which reads {FORMAT}; upgrade rosh"
        raise error_at(path, _toml_line(text, ["format"]), problem)
    fault = schema_fault(table, schema_name)
    if schema_name == "policy":
        fault = _misplaced(table, fault[0] if fault else ()) or fault or _unusable(table)
    if fault:
        raise error_at(path, _toml_line(text, fault[0]), fault[1])
    return table


def _misplaced(table: Table, at_fault: Keys) -> tuple[Keys, str] | None:
    """Finds a setting that was written below a [table] heading, and so landed in that table.

    The schema notices most of them. But `wrappers` and `outside_workspace` take "ask" as a value,
    and would pass for rules.
    """
    found = [at_fault] if len(at_fault) == 2 and at_fault[1] in _settings() else []
    for name in ("rules", "paths", "hosts", "environment"):
        if isinstance(table.get(name), dict):
            found += [(name, k) for k in ("wrappers", "outside_workspace") if k in table[name]]
    for inside, key in found:
        return (inside, key), f"`{key}` is inside [{inside}]; move it above the first [table]"
    return None


def _unusable(table: Table) -> tuple[Keys, str] | None:
    """Finds a limit, host or overlay folder that fits the schema, and yet could never work."""
    for name, value in table.get("limits", {}).items():
        try:
            limits.amount(name, value)
        except ValueError as error:
            return ("limits", name), f"{error}, not {_shown(value)}"
    for host in table.get("hosts", ()):
        try:
            ipaddress.ip_network(host, strict=False)
        except ValueError:
            if not re.fullmatch(r"[\w*?-]+(\.[\w*?-]+)*", host, re.ASCII):
                forms = "a host's ASCII name without scheme or port, an address or a range"
                return ("hosts", host), f"`{host}` is not {forms}"
    for folder in table.get("overlay", ()):
        if not re.fullmatch(r"(~|\$HOME)?/.*|~|\$\w+", folder):
            return ("overlay",), f"`{folder}` must start with / or ~/, or be a whole `$NAME`"
    return None


def _settings() -> list[str]:
    return [key for key, v in schema("policy")["properties"].items() if v.get("type") != "object"]


def decoded(path: str, source: bytes) -> str:
    """A file's text, without a byte order mark, and with LF for every kind of line end."""
    try:
        return io.StringIO(source.decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        raise error_at(path, line, "is not UTF-8 text; save it again as UTF-8") from None


def jsonc_value(path: str, text: str) -> Any:
    try:
        return jsonc.load(text)
    except jsonc.MalformedError as error:
        hint = "look for a missing comma, quote or brace at or before that place"
        if not text.lstrip().startswith(("{", "/")):
            hint = 'the file must hold only an object: {"permission": {...}}'
        raise error_at(path, error.line, f"not valid JSONC: {error}\n  hint: {hint}") from None


def error_at(path: str, line: int | None, problem: str) -> PolicyError:
    return PolicyError(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


def error_in(path: str, keys: Keys, problem: str) -> PolicyError:
    """An error about a key of a file that has been read without fault."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return error_at(path, _toml_line(file.read(), keys), problem)


def unreadable(path: str, error: OSError) -> PolicyError:
    if not isinstance(error, FileNotFoundError):
        return PolicyError(f"{path}: cannot be read ({error.strerror}); check it and its folders")
    if os.path.islink(path):
        return PolicyError(f"{path}: is a link to a missing file; repair it or remove it")
    folder, name = os.path.split(path)
    near = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return PolicyError(f"{path}: no such file; {did_you_mean(name, near) or 'check the path'}")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower().strip(), by_lower, n=1)
    return f"did you mean `{by_lower[close[0]]}`?" if close else ""


def suggestion(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    return did_you_mean(word, known) or f"the choices are: {', '.join(known) or 'none'}"


def _malformed(path: str, text: str, message: str) -> PolicyError:
    found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", message)
    rows = text.rstrip("\n").split("\n")
    line = min(int(found[1]), len(rows)) if found and found[1] else len(rows)
    problem = message[: found.start()] if found else message
    if "overwrite" in problem or "twice" in problem:
        fix = "each key and [table] can appear only once"
    elif re.search("[\u2018\u2019\u201c\u201d\xa0]", rows[line - 1]):
        fix = "replace its curly quotes or no-break spaces with plain ones"
    elif rows[line - 1].startswith("```"):
        fix = "remove the ``` lines around it"
    elif "\\" in rows[line - 1]:
        fix = "text with a backslash goes in 'single quotes'"
    else:
        fix = 'a line reads `key = "value"`, with a pattern in quotes: `"git push *" = "deny"`'
    return error_at(path, line, f"not valid TOML: {problem}\n  hint: {fix}")


def schema(name: str) -> Table:
    with open(f"{resources.SCHEMAS}/{name.removesuffix('.json')}.json", encoding="utf-8") as file:
        content: Table = json.load(file)
    return content


@cache
def _validator(name: str) -> Callable[[object], object]:
    # The handler for references without a scheme reads the schemas beside this one.
    validator: Callable[[object], object]
    validator = fastjsonschema.compile(schema(name), handlers={"": schema}, use_default=False)
    return validator


def schema_fault(content: object, schema_name: str) -> tuple[Keys, str] | None:
    """The keys that lead to the first fault, and what is wrong there."""
    try:
        _validator(schema_name)(content)
    except RecursionError:
        return (), "is nested too deeply"
    except fastjsonschema.JsonSchemaValueException as error:
        # The library joins keys with dots, which patterns hold too, so look for its spelling.
        return _explain(next(_places(content, str(error.name)), ()), error)
    return None


def _places(value: object, goal: str, keys: Keys = (), name: str = "data") -> Iterator[Keys]:
    if name == goal:
        yield keys
    elif goal.startswith(name):
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from _places(inner, goal, (*keys, key), f"{name}.{key}")
        elif isinstance(value, list):
            for index, inner in enumerate(value):
                yield from _places(inner, goal, (*keys, index), f"{name}[{index}]")


def _explain(keys: Keys, error: Any) -> tuple[Keys, str]:
    value, definition = error.value, error.definition
    where = f"`{_dotted(keys)}`" if keys else "the file"
    match error.rule:
        case "additionalProperties":
            known = definition.get("properties", {})
            key = next(key for key in value if key not in known)
            fix = definition.get("x-hint") if not did_you_mean(key, known) else None
            inside = f" in {where}" if keys else ""
            return (*keys, key), f"unknown key `{key}`{inside}; {fix or suggestion(key, known)}"
        case "type":
            types = error.rule_definition
            wanted = " or ".join(map(_TYPES.__getitem__, types if type(types) is list else [types]))
            return keys, f"{where} must be {wanted}, not {_shown(value)}"
        case "enum":
            fix = suggestion(str(value), map(str, error.rule_definition))
            return keys, f"{where} cannot be {_shown(value)}; {fix}"
        case "required":
            missing = next(key for key in error.rule_definition if key not in value)
            return keys, f"{where} needs the key `{missing}`"
    return keys, f"{where} {definition.get('x-hint') or error.message[len(error.name) + 1 :]}"


def _dotted(keys: Keys) -> str:
    names = [key for key in keys if isinstance(key, str)]
    return ".".join(name if re.fullmatch(r"[\w-]+", name) else f'"{name}"' for name in names)


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return json.dumps(value, default=str, ensure_ascii=False)[:80]


def _toml_line(text: str, keys: Keys) -> int | None:
    """The number of the line on which a key is set.

    tomllib keeps no places, so this parses ever closer beginnings of the file, by bisection.
    """
    rows = text.split("\n")
    low, high = 0, len(rows)  # the key is absent from rows[:low], and set in rows[:high]
    if not keys or not _holds(text, keys):
        return None
    broken: set[int] = set()  # cuts inside a value that spans lines
    for _ in range(_MOST_PARSES):
        cuts = set(range(low + 1, high)) - broken
        if not cuts:
            break
        middle = (low + high) / 2
        cut = min((abs(cut - middle), cut) for cut in cuts)[1]
        held = _holds("\n".join(rows[:cut]) + "\n", keys)
        if held is None:
            broken.add(cut)
        else:
            low, high = (low, cut) if held else (cut, high)
    return low + 1


def _holds(text: str, keys: Keys) -> bool | None:
    """Whether a text sets the key. None if it is not valid TOML."""
    try:
        value: Any = tomllib.loads(text)
        for key in keys:
            value = value[key]
    except ValueError:
        return None
    except (LookupError, TypeError):
        return False
    return True
