"""The program that `awk -f` or `sed -f` takes from a file, so that it is judged as if in the line.

The file may change before the line runs, so the entries make such a line confined.
"""

from __future__ import annotations

import os

from rosh.base.files import read_regular
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.files import paths

_LARGEST = 1 << 18
_GAWK_LIBRARY = ("/usr/local/share/awk", "/usr/share/awk")


def text_of(invocation: Invocation, word: Argument) -> str | None:
    """None if it cannot be known. A missing file is empty: the program will only complain of it."""
    inquiry, name = invocation.inquiry, word.text
    places = [paths.absolute(invocation.folders[-1], name)]
    if UNKNOWN in places[0] or name == "-":
        return None
    if "/" not in name:
        places += [f"{folder}/{name}" for folder in _GAWK_LIBRARY]
    for place in (*places, *(f"{place}.awk" for place in places)):
        real = inquiry.disk.resolve(place)
        if real == UNKNOWN or real.startswith(("/dev/", "/proc/")):
            return None
        if not os.path.lexists(inquiry.disk.locate(real)):
            continue
        # A verdict must tell nothing about a file that the line may not read.
        if not paths.check(inquiry, "/", word._replace(text=place), content=True):
            return None
        try:
            return os.fsdecode(read_regular(inquiry.disk.locate(real), _LARGEST))
        except OSError:
            return None
    return ""
