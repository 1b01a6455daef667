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

_CLIENT, _SHIM = f"{PACKAGE}/broker/client.py", f"{PACKAGE}/broker/shim"


def insertions(commands: Iterable[Brokered]) -> dict[int, set[str]]:
    prefix = f"{shell_word(_python())} -I -S {shell_word(_CLIENT)} "
    return {command.place: {prefix} for command in commands if command.place is not None}


def link(commands: Iterable[Brokered], scratch: str | None, environment: dict[str, str]) -> None:
    """Make the links that the commands without a place need, and put them on the PATH."""
    names = {command.words[0] for command in commands if command.place is None}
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
    environment |= {"ROSH_BROKER_PYTHON": _python(), "ROSH_BROKER_CLIENT": _CLIENT}


def _python() -> str:
    """An overlay shows this one, and perhaps not the link to it."""
    return os.path.realpath(sys.executable)
