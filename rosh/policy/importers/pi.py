"""Reading pi-permission-system's configuration as a rosh policy."""

import difflib
import json
import re
from typing import NamedTuple

import json5

from rosh.base.errors import PolicyError
from rosh.policy.model import Table
from rosh.policy.validation import Keys, decoded, error_at, schema_fault, suggestion

_SURFACES = ("bash", "path", "path_read", "external_directory", "external_directory_read")
_LOOKALIKES = ("patch", "batch")  # tools, and not misspelt surfaces


class Converted(NamedTuple):
    table: Table  # as a policy file's
    notes: list[str]  # on what did not carry over


def convert(path: str, source: bytes) -> Converted:
    text = decoded(path, source)
    config = _checked(path, text)
    permission = config["permission"]
    fallback = permission.get("*", "ask")
    bash = _patterns(permission, "bash")
    table = {
        "format": 1,
        "summary": "imported from pi-permission-system",
        "extends": "readonly",
        "wrappers": "ask",
        "rules": bash if "*" in bash else {"*": fallback} | bash,
        "paths": _paths(_patterns(permission, "path", "path_read")),
    }
    unused = [key for key in config if key not in ("permission", "$schema")]
    unused += [f"permission.{key}" for key in permission if key not in (*_SURFACES, "*")]
    notes = [f"`{key}` has no meaning in a shell, and is left out" for key in unused]
    if outside := _patterns(permission, "external_directory", "external_directory_read"):
        table["outside_workspace"] = _paths(
            outside if "*" in outside else {"*": fallback} | outside
        )
    elif fallback != "allow":
        notes.append(
            "with no `external_directory`, reading outside the workspace is allowed; "
            f'for pi\'s fallback there, add outside_workspace = "{fallback}"'
        )
    table = {key: value for key, value in table.items() if value}
    if fault := schema_fault(table, "policy"):
        raise error_at(path, None, fault[1])
    return Converted(table, notes)


def _checked(path: str, text: str) -> Table:
    try:
        # json5 leaves an escaped surrogate pair as two halves, which json joins.
        config: Table = json.loads(json.dumps(json5.loads(text)))
    except RecursionError:
        raise PolicyError(f"{path}: is nested too deeply") from None
    except ValueError as error:
        found = re.fullmatch(r"<string>:(\d+) (.*)", str(error), re.DOTALL)
        line, problem = (int(found[1]), found[2]) if found else (1, str(error))
        hint = "look for a missing comma, quote or brace at or before that place"
        if not text.lstrip().startswith(("{", "/")):
            hint = 'the file must hold only an object: {"permission": {...}}'
        raise error_at(path, line, f"not valid JSONC: {problem}\n  hint: {hint}") from None
    if fault := schema_fault(config, "pi"):
        raise error_at(path, _line(text, fault[0]), fault[1])
    # pi takes any other key for a tool's name, but leaving out "paths" would lose its denials.
    for key in config["permission"].keys() - {*_SURFACES, *_LOOKALIKES}:
        close = difflib.get_close_matches(key.lower(), _SURFACES, n=1, cutoff=0.75)
        if close and not key.endswith("_write"):
            problem = f"unknown key `{key}` in `permission`; {suggestion(key, close)}"
            raise error_at(path, _line(text, ["permission", key]), problem)
    for key in config.keys() & _SURFACES:
        raise error_at(path, _line(text, [key]), f"`{key}` belongs inside `permission`")
    return config


def _patterns(permission: Table, *surfaces: str) -> Table:
    """The rules of some surfaces, in that order. A bare verdict stands for the pattern `*`."""
    rules: Table = {}
    for surface in surfaces:
        written = permission.get(surface, {})
        for pattern, value in ({"*": written} if isinstance(written, str) else written).items():
            rules.pop(pattern, None)
            rules[pattern] = _rule(value)
    return rules


def _rule(value: str | Table) -> str | Table:
    if isinstance(value, str):
        return value
    verdict: str = value["action"]
    return {"verdict": verdict, "reason": value["reason"]} if value.get("reason") else verdict


def _paths(patterns: Table) -> Table:
    """Path rules, less the leading allows: idle in pi, they would bare readonly's secrets."""
    rules: Table = {}
    for pattern, rule in patterns.items():
        if pattern == "*":
            rules.clear()
        if rule == "allow" and not rules:
            continue
        rules[pattern] = rule
        # pi matches these against the whole path, and rosh against the last component.
        if "/" not in pattern and pattern.strip("*") and pattern[0] == pattern[-1] == "*":
            rules[f"{pattern}/*"] = rule
    return rules


def _line(text: str, keys: Keys) -> int | None:
    place = 0
    for key in keys:
        if found := re.compile(rf"""{re.escape(str(key))}["']?\s*:""").search(text, place):
            place = found.start()
    return text.count("\n", 0, place) + 1
