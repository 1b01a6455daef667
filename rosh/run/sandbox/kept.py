"""Landlock's rules for reading, kept from line to line by a process that runs many.

Hiding /etc/shadow takes a rule for each other name in /etc, which costs more than a short line.
The rules depend only on the hidden paths, the folders above them and the mounts, so they hold for
as long as those are unchanged.

A line gets the kept rules as one Landlock layer, and a new layer of its own for everything else.
An access needs every layer's consent, so the kept rules can only take rights away.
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
        """Call before each line. It builds the rules anew if what they depend on has changed."""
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
        """Apply the kept rules to this process if they fit the line, and say whether they did."""
        rules = self._rules
        if not rules or confinement.openings or confinement.hidden != self._hidden:
            return False
        # A scratch folder can be newer than the rules, which would then keep the line out of it.
        if not all(inside_any(folder, rules.readable) for folder in confinement.writable):
            return False
        rules.restrict()
        return True


def _basis(hidden: frozenset[str]) -> object:
    """Everything that the rules depend on, or None if a later change to it could go unnoticed."""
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
