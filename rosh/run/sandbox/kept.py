"""Landlock's rules for reading, kept from line to line by a process that runs many.

Hiding /etc/shadow takes a rule for each other name in /etc, which costs more than a short line.
The rules depend only on the hidden paths, the folders above them and the mounts, so they hold for
as long as those are unchanged. A line gets them as a layer under its own, which decides the rest.
"""

from __future__ import annotations

import os
import time

from rosh.base.paths import inside_any
from rosh.run.sandbox import landlock
from rosh.run.sandbox.confinement import Confinement

# A file system's clock can tick this slowly, so a folder that changed since then could change
# again and keep its time.
_SETTLED = 2.0  # seconds


class KeptRules:
    def __init__(self) -> None:
        self._basis: object = None
        self._hidden: frozenset[str] = frozenset()
        self._rules: landlock.Rules | None = None

    def renew(self, level: int, hidden: frozenset[str]) -> None:
        """Call this just before each line."""
        basis = _basis(hidden) if hidden else None
        if basis == self._basis:
            return
        if self._rules:
            os.close(self._rules.descriptor)
        self._basis, self._hidden, self._rules = None, hidden, None
        if basis:
            self._rules = landlock.reading_rules(level, hidden)
            self._basis = basis

    def restrict(self, confinement: Confinement) -> bool:
        """Hide the confinement's paths from this process, if these rules are the ones for that."""
        rules = self._rules
        if not rules or confinement.openings or confinement.hidden != self._hidden:
            return False
        if not all(inside_any(folder, rules.readable) for folder in confinement.writable):
            return False
        rules.restrict()
        return True


def _basis(hidden: frozenset[str]) -> object:
    """All that the rules are made from. None if a change to it might not show."""
    paths = {"/", "/dev"}
    for path in hidden:
        while path not in paths:
            paths.add(path)
            path = os.path.dirname(path)
    try:
        found = {path: os.lstat(path) for path in paths}
        with open("/proc/self/mountinfo", "rb", buffering=0) as table:
            mounts = table.read()
    except OSError:
        return None
    if any(time.time() - each.st_ctime < _SETTLED for each in found.values()):
        return None
    return hidden, mounts, {p: (s.st_dev, s.st_ino, s.st_ctime_ns) for p, s in found.items()}
