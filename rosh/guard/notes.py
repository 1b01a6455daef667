"""What the guards of a line have left out, for its notes."""

from __future__ import annotations

import os

from rosh.base.notes import Note, listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal["git", "archive", "credential", "converter", "changed-database", "journal-mode"]

_LARGEST = 1 << 26
_MESSAGES: dict[Kind, str] = {
    "git": "git left out the content of secret files",
    "archive": "secret members of the archive were left out",
    "credential": "a credential was masked in git's settings",
    "converter": "git took files that have a text converter for text",
    "changed-database": "a database changed while sqlite3 read it without a lock; ask again",
    "journal-mode": "whatever PRAGMA journal_mode says here, the database is in WAL mode",
}


def collect(descriptor: int) -> tuple[Note, ...]:
    """The notes from the file that the guards write.

    The line can write to that file too, so it supplies only file names, and never a message.
    """
    text = os.fsdecode(os.pread(descriptor, min(os.fstat(descriptor).st_size, _LARGEST), 0))
    records = [record.partition(" ") for record in sorted(set(text.split("\0")))]
    return tuple(
        Note("left-out", f"{message}: {listing(names)}")
        for kind, message in _MESSAGES.items()
        if (names := [name[:200] for found, _, name in records if found == kind])
    )
