"""Finding every permission rule that a running Claude Code holds, as far as they can be seen."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from rosh.base.errors import PolicyError
from rosh.core.environment import find_workspace
from rosh.policy.files import present, read_bytes
from rosh.policy.importers.claude import Permission, permissions

MANAGED = "/etc/claude-code"
_SHELLS = ("sh", "dash", "bash", "zsh")


def folders(environment: Mapping[str, str], folder: str) -> list[str]:
    """Where the session started, and where it is."""
    return list(dict.fromkeys([environment.get("CLAUDE_PROJECT_DIR") or folder, folder]))


def refusals(environment: Mapping[str, str], folder: str) -> list[Permission]:
    """The `ask` and `deny` rules. Raises PolicyError if any source cannot be read."""
    working = folders(environment, folder)
    found = list(_from_arguments(_client_arguments(), working))
    for file, bases in _files(environment, working):
        if present(file):
            found += _parsed(file, read_bytes(file), bases)
    return [rule for rule in found if rule.verdict != "allow"]


def _files(environment: Mapping[str, str], working: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each settings file, with the folders from which its `/path` patterns may start."""
    home = environment.get("HOME") or str(Path.home())
    own = environment.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude"
    for managed in filter(None, (MANAGED, environment.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH"))):
        yield f"{managed}/managed-settings.json", working
        if present(drop_ins := f"{managed}/managed-settings.d"):
            for name in sorted(os.listdir(drop_ins)):
                if name.endswith(".json") and not name.startswith("."):
                    yield f"{drop_ins}/{name}", working
    yield f"{own}/remote-settings.json", working  # its copy of what an organisation's server sets
    yield f"{own}/settings.json", [own]
    tops = [find_workspace(folder, home) or folder for folder in working]
    for project in dict.fromkeys([*working, *tops, *map(_main_checkout, tops)]):
        for name in ("settings.json", "settings.local.json"):
            yield f"{project}/.claude/{name}", list(dict.fromkeys([project, working[0]]))


def _main_checkout(top: str) -> str:
    """A linked work tree shares the local settings of the checkout that it was made from."""
    if not os.path.isfile(f"{top}/.git"):
        return top
    pointer = os.fsdecode(read_bytes(f"{top}/.git")).removeprefix("gitdir:").strip()
    checkout, linked, _ = pointer.partition("/.git/worktrees/")
    return os.path.normpath(os.path.join(top, checkout)) if linked else top


def _parsed(name: str, source: bytes, bases: list[str]) -> list[Permission]:
    try:
        text = source.decode("utf-8-sig")
        return permissions(name, json.loads(text.strip() or "{}"), bases)
    except ValueError as error:
        raise PolicyError(f"{name}: its rules cannot be read ({error}); correct it") from None


def _client_arguments() -> list[str]:
    """The arguments of the process that started this hook, above any shell in between."""
    process = Path("/proc", str(os.getppid()))
    while (process / "comm").read_text(errors="replace").strip() in _SHELLS:
        parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1].decode()
        if parent == "0":
            break
        process = Path("/proc", parent)
    return os.fsdecode((process / "cmdline").read_bytes()).split("\0")


def _from_arguments(arguments: list[str], working: list[str]) -> Iterator[Permission]:
    for place, argument in enumerate(arguments):
        option, equals, attached = argument.partition("=")
        following = takewhile(lambda word: not word.startswith("-"), arguments[place + 1 :])
        values = [attached] if equals else list(following)
        if option in ("--disallowedTools", "--disallowed-tools"):
            for text in re.findall(r"[^\s,(]+(?:\((?:\\.|[^)])*\))?", " ".join(values)):
                yield Permission("deny", text, option, working)
        elif option in ("--settings", "--managed-settings") and values:
            if values[0].lstrip().startswith("{"):
                yield from _parsed(option, os.fsencode(values[0]), working)
            else:
                file = os.path.join(working[0], values[0])
                yield from _parsed(file, read_bytes(file), [os.path.dirname(file)])
