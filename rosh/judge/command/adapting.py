"""For a program that cannot work as usual in the sandbox.

Its entry's `first` gives options with which it does work, and `note` says how its answer then
differs.
"""

from __future__ import annotations

from rosh.base.notes import Note
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed


def adapt(invocation: Invocation, levels: list[Parsed]) -> None:
    """Add the options and the note. A line that has the options already needs neither."""
    inquiry, entry = invocation.inquiry, levels[0].entry
    if entry.first:
        given = any(parsed.has(*entry.first) for parsed in levels)
        # In a draft it can write what it needs to.
        if given or inquiry.policy.writes == "draft":
            return
        if not invocation.insert(invocation.words[0], set(entry.first)):
            return
    inquiry.needs.notes.append(Note("setting", entry.note))
