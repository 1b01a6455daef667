"""A change to a person's own policy."""

from __future__ import annotations

from rosh.base.records import Record


class Change(Record):
    names: tuple[str, ...] = ()  # shipped policies and opt-in files to add
    rules: tuple[str, ...] = ()  # patterns over commands to allow
    paths: tuple[str, ...] = ()  # files to allow
    unconfined: tuple[str, ...] = ()  # patterns over commands to run outside the sandbox
