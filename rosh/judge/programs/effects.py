"""What a program in another language does, as the sed and awk readers report it."""

from __future__ import annotations

from rosh.base.records import Record

RUN_HINT = "put the command in the line itself, where it can be checked"


class Effects(Record):
    """Each text completes a sentence that starts "the sed program" or "the awk program"."""

    refuse: str = ""  # it writes, runs a command, or cannot be read with certainty
    hint: str = ""
    confined: str = ""  # it opens a file whose name is computed
    reads: tuple[str, ...] = ()  # the files that it opens by name
    writes: bool = False  # it is refused for writing a file
