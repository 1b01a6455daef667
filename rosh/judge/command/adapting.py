"""For a program that cannot work as usual in the sandbox: its entry's `first` and `note`."""

from __future__ import annotations

from rosh.base.notes import Note
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed


def adapt(invocation: Invocation, levels: list[Parsed]) -> None:
    """The note is left out where the line has the options already, and so expects their effect."""
    inquiry, entry = invocation.inquiry, levels[0].entry
    if entry.first:
        given = any(parsed.has(*entry.first) for parsed in levels)
        # In a draft it can write what it needs to.
        if given or inquiry.policy.writes == "draft":
            return
        if not invocation.insert(invocation.words[0], set(entry.first)):
            return
    inquiry.needs.notes.append(Note("setting", entry.note))
