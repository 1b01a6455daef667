"""The workspace, and the environment in which a line is judged and run."""

from __future__ import annotations

import os

from rosh.base import user
from rosh.base.call import State
from rosh.base.paths import SYSTEM_PATH, inside
from rosh.base.patterns import longest_piece, matches, matches_any
from rosh.base.secret_values import looks_secret
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.bash.variables import is_name
from rosh.judge.files.disk import Disk
from rosh.policy.model import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

# What sshd and login set, beside the names that a line could export anyway.
_LOGIN_NAMES = ("USER", "LOGNAME", "SHELL", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "PWD")
# Editors and agents set these for every shell. Only git commands that change something use them.
_FOR_CHANGES = {"GIT_EDITOR", "GIT_PAGER", "GIT_ASKPASS", "GIT_TERMINAL_PROMPT"}


def find_workspace(folder: str, home: str | None) -> str | None:
    """The folder's git top level, else the folder. The root and the home folder never count."""
    never = ("/", home and os.path.realpath(home))
    start = top = os.path.realpath(folder)
    while top not in never:
        if os.path.lexists(top + "/.git"):
            return top
        top = os.path.dirname(top)
    return None if start in never else start


def cleaned(inherited: Mapping[str, str], policy: Policy, workspace: str | None) -> dict[str, str]:
    """The environment without secrets, and without what could choose or configure a program."""
    environment = dict(inherited)
    if policy.locked:
        kept = _matching(environment, (*policy.variables.exportable, *_LOGIN_NAMES))
        environment = {name: inherited[name] for name in kept}
        environment["HOME"] = user.home()
    variables = policy.variables
    unwanted = _matching(environment, variables.dropped + variables.secret)
    for name, value in list(environment.items()):
        if name in unwanted or looks_secret(value):
            del environment[name]
    if not policy.locked and any(name.startswith("GIT_") for name in unwanted - _FOR_CHANGES):
        environment |= _for_git(inherited, policy, workspace)
    environment.update(policy.environment)
    environment["PATH"] = _trusted(environment.get("PATH", ""), workspace) or ":".join(SYSTEM_PATH)
    if libraries := _trusted(environment.pop("LD_LIBRARY_PATH", ""), workspace):
        environment["LD_LIBRARY_PATH"] = libraries
    return environment


def _for_git(inherited: Mapping[str, str], policy: Policy, workspace: str | None) -> dict[str, str]:
    """The harmless GIT_ variables, such as those by which a container sets `safe.directory`.

    `GIT_*` in a policy's `dropped` spares these. A policy can still drop one by its own name.
    """
    from rosh.git import variables

    def harmless() -> tuple[str, ...]:
        return policy.commands["git"].harmless_config if "git" in policy.commands else ()

    kept = variables.kept(inherited, workspace, harmless)
    named = _matching(kept, set(policy.variables.dropped) - {"GIT_*"})
    return {name: value for name, value in kept.items() if name not in named}


def vetted(state: State, policy: Policy) -> State:
    """The state without the variables that no line may set or export.

    The line reports its own state, and a confined line may have run anything.
    """
    rules = policy.variables

    def settable(name: str) -> bool:
        return is_name(name) and (name == "OLDPWD" or not matches_any(rules.protected, name))

    exported = {name for name in state.exported if matches_any(rules.exportable, name)}
    return state._replace(
        variables={
            name: value
            for name, value in state.variables.items()
            if settable(name)
            and (name in exported or name not in state.exported or name == "OLDPWD")
        },
        exported=frozenset(exported),
        arrays={name: values for name, values in state.arrays.items() if settable(name)},
    )


def _matching(names: Iterable[str], patterns: Iterable[str]) -> set[str]:
    """The names that match a pattern, without regard to case."""
    upper = [(name.upper(), name) for name in names]
    joined = "\n".join(name for name, _ in upper)
    return {
        name
        for pattern in map(str.upper, patterns)
        # For speed: skip a pattern whose longest fixed piece is in none of the names.
        if longest_piece(pattern) in joined
        for folded, name in upper
        if matches(pattern, folded)
    }


def _trusted(search_path: str, workspace: str | None) -> str:
    """A list of folders without those that a cloned repository could fill."""
    disk = Disk()

    def trusted(folder: str) -> bool:
        if folder in SYSTEM_PATH:
            return True
        if not folder.startswith("/") or (real := disk.resolve(folder)) == UNKNOWN:
            return False
        return not workspace or not (inside(real, workspace) or inside(folder, workspace))

    return ":".join(filter(trusted, search_path.split(":")))
