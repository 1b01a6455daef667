"""Whether a program is really BusyBox or toybox.

The catalogue describes, and is tested against, the GNU programs and their usual companions. These
two have options and languages of their own under the same names, so nothing is proved of them.
"""

from __future__ import annotations

import os

from rosh.base.paths import SYSTEM_PATH
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.files.disk import Disk
from rosh.judge.inquiry import Inquiry
from rosh.policy.entry import Entry

_NAMES = {"busybox": "BusyBox", "toybox": "toybox"}
_STUB = 256  # bytes; BusyBox can install a program as a script that is only a #! row


def check(inquiry: Inquiry, word: Argument, entry: Entry) -> None:
    # Inside another command, such as env, a builtin's name means the program of that name.
    if entry.builtin and "/" not in word.text and not inquiry.cursor.command:
        return
    if title := behind(inquiry, word):
        message = f"{quoted(word.text)} is {title}'s, which may read its arguments differently"
        inquiry.lose_sight("dialect", message, word)


def behind(inquiry: Inquiry, word: Argument) -> str | None:
    """The name "BusyBox" or "toybox" if the program is really one of those, or else None."""
    path, disk = inquiry.context.environment["PATH"], inquiry.disk
    return disk.remember(("behind", word.text, path), lambda: _behind(word.text, path, disk))


def _behind(program: str, search_path: str, disk: Disk) -> str | None:
    folders = search_path.split(":")
    paths = [program] if "/" in program else [f"{folder}/{program}" for folder in folders]
    path = next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)
    if not path:
        return None
    try:
        size, target = os.stat(path).st_size, disk.resolve(path)
        if size < _STUB:
            with open(path, "rb") as script:
                target = os.fsdecode(script.readline()).strip()
    except OSError:
        return None
    for name, title in _NAMES.items():
        if os.path.basename(target).startswith(name):  # also busybox.nosuid and the like
            return title
    # A hard link or a copy can be told only by its size.
    return disk.remember(("multicall", search_path), lambda: _sizes(folders)).get(size)


def _sizes(folders: list[str]) -> dict[int, str]:
    return {
        os.stat(f"{folder}/{name}").st_size: title
        for folder in {*folders, *SYSTEM_PATH}
        for name, title in _NAMES.items()
        if os.access(f"{folder}/{name}", os.X_OK)
    }
