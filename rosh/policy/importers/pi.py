"""Reading pi-permission-system's configuration as a rosh policy."""

import difflib
import json
import re

import json5

from rosh.base.errors import PolicyError
from rosh.base.patterns import matches
from rosh.policy.importers import wildcards
from rosh.policy.importers.conversion import Conversion
from rosh.policy.model import Table
from rosh.policy.validation import Keys, decoded, error_at, schema_fault, suggestion

_SURFACES = ("bash", "path", "path_read", "external_directory", "external_directory_read")
_LOOKALIKES = ("patch", "batch")  # tools, and not misspelt surfaces


def convert(path: str, source: bytes) -> Conversion:
    config = _checked(path, decoded(path, source))
    permission = config["permission"]
    fallback = permission.get("*", "ask")
    conversion = Conversion("pi-permission-system")
    conversion.settings["wrappers"] = "ask"
    for key in config:
        if key not in ("permission", "$schema"):
            conversion.pass_over(key)
    for key in permission:
        if not any(matches(key, surface) for surface in _SURFACES):
            conversion.pass_over(f"permission.{key}")

    for pattern, verdict, reason in [("*", fallback, ""), *_rules(permission, "bash")]:
        conversion.add("rules", pattern, verdict, reason)
    wildcards.add_paths(conversion, "paths", _rules(permission, "path", "path_read"))
    outside = _rules(permission, "external_directory", "external_directory_read")
    if outside or fallback != "ask":
        wildcards.add_paths(conversion, "outside_workspace", [("*", fallback, ""), *outside])
    else:
        conversion.opens_outside = True  # as `strict` does, which is this tool's own recipe
    if fault := schema_fault(conversion.table, "policy"):
        raise error_at(path, None, fault[1])
    return conversion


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
        if close and not key.endswith("_write") and not {"*", "?"} & set(key):
            problem = f"unknown key `{key}` in `permission`; {suggestion(key, close)}"
            raise error_at(path, _line(text, ["permission", key]), problem)
    for key in config.keys() & _SURFACES:
        raise error_at(path, _line(text, [key]), f"`{key}` belongs inside `permission`")
    return config


def _rules(permission: Table, *surfaces: str) -> list[wildcards.Written]:
    """The rules of some surfaces, in that order. A key may name its surfaces by a wildcard."""
    rules: list[wildcards.Written] = []
    for surface in surfaces:
        for key, written in permission.items():
            if key == "*" or not matches(key, surface):
                continue
            for pattern, rule in ({"*": written} if isinstance(written, str) else written).items():
                rule = {"action": rule} if isinstance(rule, str) else rule
                rules.append((pattern, rule["action"], rule.get("reason", "")))
    return rules


def _line(text: str, keys: Keys) -> int | None:
    place = 0
    for key in keys:
        if found := re.compile(rf"""{re.escape(str(key))}["']?\s*:""").search(text, place):
            place = found.start()
    return text.count("\n", 0, place) + 1
