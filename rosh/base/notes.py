"""A note says why an allowed line's answer may differ from the one that plain bash would give."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

    NoteCode = Literal[
        "discarded",
        "draft",
        "stale",
        "no-overlay",
        "limit",
        "background",
        "left-out",
        "setting",
        "hidden-secret",
        "refused-write",
        "closed-socket",
        "closed-processes",  # a command could see only the line's own processes
        "not-shown",  # the line named a path in /tmp, and an overlay has its own /tmp
        "supervisor",  # the supervisor died, which ended the line
    ]

_MOST_NAMED = 3


class Note(Record):
    code: NoteCode
    message: str  # follows "rosh: note: ", and is escaped when it is shown


BACKGROUND = Note(
    "background", "what the line left running was ended with it; start and use a job in one line"
)


def listing(names: Iterable[str]) -> str:
    """The first few names. No more than that is taken from `names`, which may be a slow search."""
    first = [name for _, name in zip(range(_MOST_NAMED + 1), names, strict=False)]
    return ", ".join(first[:_MOST_NAMED]) + (" and more" if first[_MOST_NAMED:] else "")
