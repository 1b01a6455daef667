"""opencode's `permission`, as rosh's rules. The last match wins, across all its keys."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from rosh.base.errors import PolicyError
from rosh.base.patterns import matches
from rosh.policy.importers import wildcards
from rosh.policy.importers.conversion import BEYOND_A_COMMAND, WEAKEST_FIRST, Conversion
from rosh.policy.model import Table

_SURFACES = ("bash", "read", "external_directory")
# pi-permission-system's files have the same shape, but none of these keys.
_OWN_KEYS = {"agent", "mode", "model", "provider", "mcp", "plugin", "instructions", "tools"}
_OWN_TOOLS = {"webfetch", "websearch", "doom_loop", "glob", "list", "todowrite", "lsp"}


def is_its_own(path: str, config: Table) -> bool:
    permission = config.get("permission", {})
    if isinstance(permission, dict) and {"path", "path_read"} & permission.keys():
        return False
    has_its_name = os.path.basename(path).startswith("opencode.")
    if has_its_name or "opencode.ai" in str(config.get("$schema")):
        return True
    if not isinstance(permission, dict):
        return isinstance(permission, str)
    return "permission" in config and bool(
        _OWN_KEYS & config.keys() or _OWN_TOOLS & permission.keys()
    )


def convert(path: str, config: Table) -> Conversion:
    conversion = Conversion("opencode")
    for key in config:
        if key in ("agent", "mode") and isinstance(config[key], dict):
            for name, agent in config[key].items():
                _leave_agent(conversion, path, f"{key}.{name}", agent)
        elif key == "permissions":
            conversion.leave_out(key, "deny", "rosh reads only the table `permission`")
        elif key not in ("$schema", "permission", "tools"):
            conversion.pass_over(key)
    if isinstance(config.get("permission"), dict):
        for key in config["permission"]:
            if not any(matches(key, surface) for surface in _SURFACES):
                conversion.pass_over(f"permission.{key}")
    add(conversion, path, [config])
    if outside := outside_rules([config], path):
        wildcards.add_paths(conversion, "outside_workspace", [("*", "ask", ""), *outside])
    else:
        conversion.opens_outside = True
    return conversion


def add(conversion: Conversion, path: str, configs: list[Table]) -> None:
    """The rules for commands and reads. Each of `configs` outweighs those before it."""

    def written(surface: str) -> Iterator[wildcards.Written]:
        for config in configs:
            for rule in _rules(path, config, surface):
                if "{env:" in rule[0] or "{file:" in rule[0]:
                    conversion.leave_out(rule[0], rule[1], "rosh fills in no variable or file")
                else:
                    yield rule

    for pattern, verdict, _ in written("bash"):
        if verdict != "allow" and re.search(BEYOND_A_COMMAND, pattern):
            conversion.leave_spanning(pattern, verdict)
        conversion.add("rules", pattern, verdict)
    wildcards.add_paths(conversion, "paths", written("read"))


def outside_rules(configs: list[Table], path: str = "opencode") -> list[wildcards.Written]:
    return [rule for config in configs for rule in _rules(path, config, "external_directory")]


def _leave_agent(conversion: Conversion, path: str, name: str, agent: Any) -> None:
    verdicts = [rule[1] for surface in _SURFACES for rule in _rules(path, agent, surface)]
    verdicts.sort(key=WEAKEST_FIRST.index)
    conversion.leave_out(name, verdicts[-1] if verdicts else "allow", "a policy is for all agents")


def _rules(path: str, config: Any, surface: str) -> Iterator[wildcards.Written]:
    """`tools` is the older way to switch a whole tool off, and `permission` outweighs it."""
    try:
        for key, on in config.get("tools", {}).items():
            if not on and matches(key, surface):
                yield "*", "deny", ""
        for key, written in _as_table(config.get("permission", {})).items():
            for pattern, verdict in _as_table(written).items() if matches(key, surface) else ():
                if verdict not in WEAKEST_FIRST:
                    problem = f"must be allow, ask or deny, not {json.dumps(verdict)}"
                    raise PolicyError(f"{path}: `{pattern}` in `{key}` {problem}")
                yield pattern, verdict, ""
    except AttributeError:
        raise PolicyError(f"{path}: `permission` must hold verdicts, or objects of them") from None


def _as_table(value: Any) -> Any:
    return {"*": value} if isinstance(value, str) else value
