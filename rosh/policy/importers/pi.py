"""Reading pi-permission-system's configuration as a rosh policy."""

import difflib
import re

from rosh.base.patterns import matches
from rosh.policy.importers import wildcards
from rosh.policy.importers.conversion import Conversion
from rosh.policy.model import Table
from rosh.policy.validation import Keys, error_at, schema_fault, suggestion

_SURFACES = ("bash", "path", "path_read", "external_directory", "external_directory_read")
_LOOKALIKES = ("patch", "batch")  # tools, and not misspelt surfaces


def convert(path: str, text: str, config: Table) -> Conversion:
    _check(path, text, config)
    permission = config["permission"]
    fallback = permission.get("*", "ask")
    conversion = Conversion("pi-permission-system")
    conversion.settings["wrappers"] = "ask"
    conversion.settings["writes"] = "refused"
    for key in config:
        if key not in ("permission", "$schema"):
            conversion.pass_over(key)
    # Without `path`, the file could as well be opencode's, where `read` is what closes a file.
    reads = ["path", "path_read"]
    if isinstance(permission.get("read"), dict) and not permission.keys() & reads:
        reads = ["read", *reads]
    elif any(verdict == "deny" for _, verdict, _ in _rules(permission, "read")):
        conversion.leave_out("permission.read", "deny", "put its patterns in `path`")
    for key in permission:
        if not any(matches(key, surface) for surface in (*_SURFACES, *reads)):
            conversion.pass_over(f"permission.{key}")

    for pattern, verdict, reason in [("*", fallback, ""), *_rules(permission, "bash")]:
        conversion.add("rules", pattern, verdict, reason)
    wildcards.add_paths(conversion, "paths", _rules(permission, *reads))
    outside = _rules(permission, "external_directory", "external_directory_read")
    if outside or fallback != "ask":
        wildcards.add_paths(conversion, "outside_workspace", [("*", fallback, ""), *outside])
    else:
        conversion.opens_outside = True  # reads outside stay allowed, as under `strict`
    return conversion


def _check(path: str, text: str, config: Table) -> None:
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
