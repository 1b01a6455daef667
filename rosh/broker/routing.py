"""Leading a line's brokered commands to the client.

Where a command has a place of its own in the line, the client is written before it. The others,
as inside `bash -c` or `watch`, are found by name: a folder of links comes first on the PATH.
"""

from __future__ import annotations

import os
import sys

from rosh.base.errors import RunError
from rosh.base.resources import PACKAGE
from rosh.base.text import shell_word
from rosh.broker import client
from rosh.judge.needs import Brokered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_SHIM = f"{PACKAGE}/broker/shim"


def insertions(commands: Iterable[Brokered]) -> dict[int, set[str]]:
    return {command.place: {_prefix()} for command in commands if command.place is not None}


def link(commands: Iterable[Brokered], scratch: str | None, environment: dict[str, str]) -> None:
    """Make the links that the commands without a place need, and put them on the PATH."""
    unplaced = [c for c in commands if c.place is None and "/" not in c.words[0]]
    names = {command.words[0] for command in unplaced}
    if not names:
        return
    if not scratch or ":" in scratch:
        raise RunError(f"nothing was run: `{min(names)}` needs a scratch folder that PATH can name")
    if not os.access(_SHIM, os.X_OK):  # bash would pass over it, and start the program confined
        raise RunError(f"nothing was run: {_SHIM} cannot be started; reinstall rosh")
    folder = f"{scratch}/{client.FOLDER}"
    os.mkdir(folder)
    for name in names:
        os.symlink(_SHIM, f"{folder}/{name}")
    environment["PATH"] = f"{folder}:{environment['PATH']}"
    environment |= {"ROSH_BROKER_PYTHON": _python(), "ROSH_BROKER_CLIENT": _client()}
    for name in {command.words[0] for command in unplaced if command.builtin}:
        environment[f"BASH_FUNC_{name}%%"] = _function(name, unplaced)


def _function(name: str, commands: list[Brokered]) -> str:
    """A bash function that sends a builtin such as `kill` to the broker, as PATH cannot.

    An argument such as `%1` names one of this shell's jobs, so the builtin keeps those.
    """
    forms = {" ".join(c.words[1 : c.named]) for c in commands if c.words[0] == name}
    wanted = "|".join(f"{shell_word(form)}*" for form in sorted(forms))
    own = f'builtin {name} "$@"'
    brokered = f'{_prefix()}{name} "$@"'
    return f'() {{ case "$*" in *%*) {own} ;; {wanted}) {brokered} ;; *) {own} ;; esac; }}'


def _prefix() -> str:
    return f"{shell_word(_python())} -I -S {shell_word(_client())} "


def _client() -> str:
    """Python compiles a script each time that it runs it, so the compiled form is better."""
    source, compiled = client.__file__, client.__spec__.cached
    if compiled and os.path.exists(compiled):
        source = max(compiled, source, key=os.path.getmtime)
    return os.path.realpath(source)


def _python() -> str:
    """The interpreter's real path, since an overlay may not show the link to it."""
    return os.path.realpath(sys.executable)
