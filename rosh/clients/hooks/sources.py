"""Where a running client keeps its rules: in files, and on its own command line."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from rosh.base.errors import PolicyError
from rosh.core.environment import find_workspace
from rosh.policy.files import present, read_bytes
from rosh.policy.importers import claude
from rosh.policy.importers.claude import Permission
from rosh.policy.validation import decoded, jsonc_value

_SHELLS = ("sh", "dash", "bash", "zsh")


def text_of(path: str) -> str:
    """Empty if there is no such file. Raises PolicyError if there is one that cannot be read."""
    return decoded(path, read_bytes(path)) if present(path) else ""


def settings_in(path: str, comments: bool = False) -> dict[str, Any]:
    return parsed(path, text_of(path), comments)


def parsed(name: str, text: str, comments: bool = False) -> dict[str, Any]:
    if not text.strip():
        return {}
    try:
        settings = jsonc_value(name, text) if comments else json.loads(text)
    except ValueError as error:
        raise PolicyError(f"{name}: its rules cannot be read ({error}); correct it") from None
    if not isinstance(settings, dict):
        raise PolicyError(f"{name}: the whole file must be an object; correct it")
    return settings


def files_in(folder: str, ending: str) -> list[str]:
    """Raises OSError for a folder that is there but closed, since it may hold rules."""
    names = sorted(os.listdir(folder)) if present(folder) else []
    return [f"{folder}/{name}" for name in names if name.endswith(ending) and name[0] != "."]


def projects(folder: str, environment: Mapping[str, str]) -> list[str]:
    """The top of the workspace, and each folder from there down to this one."""
    real = Path(folder).resolve()
    top = find_workspace(folder, environment.get("HOME")) or real
    return [str(above) for above in (*reversed(real.parents), real) if above.is_relative_to(top)]


def given(*options: str) -> Iterator[tuple[str, list[str]]]:
    """Each of these options on the client's command line, with the values after it."""
    arguments = _client_arguments()
    for place, argument in enumerate(arguments):
        option, equals, attached = argument.partition("=")
        if option in options:
            rest = takewhile(lambda word: word and word[0] != "-", arguments[place + 1 :])
            yield option, [attached, *rest] if equals else list(rest)


def tools_in(values: list[str]) -> list[str]:
    """The `Tool` and `Tool(…)` in some values, between which are commas or spaces."""
    return re.findall(r"[^\s,(]+(?:\((?:\\.|[^)])*\))?", " ".join(values))


def refusals_in(file: str, settings: Any, bases: list[str]) -> list[Permission]:
    """The `ask` and `deny` lists of `permissions`, which several clients have."""
    return [rule for rule in claude.permissions(file, settings, bases) if rule.verdict != "allow"]


def as_claudes(rule: Permission) -> Permission:
    """Copilot and Cursor call the tool Shell, and name a command without its arguments."""
    tool, specifier = rule.text.partition("(")[0].lower(), rule.specifier
    if tool == "read":
        whole = re.sub(r"\A/+", "//", specifier)  # Claude Code's way to start at the root
        return rule._replace(text=f"Read({whole})")
    if tool not in ("shell", "bash"):
        return rule
    words = re.sub(r"\A(\S+):", r"\1 ", specifier.removesuffix(":*"))
    return rule._replace(text=f"Bash({words if words.endswith('*') else f'{words} *'})")


def _client_arguments() -> list[str]:
    """The arguments of the process that started this hook, above any shell in between."""
    process = Path("/proc", str(os.getppid()))
    while (process / "comm").read_text(errors="replace").strip() in _SHELLS:
        parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1].decode()
        if parent == "0":
            break
        process = Path("/proc", parent)
    return os.fsdecode((process / "cmdline").read_bytes()).split("\0")
