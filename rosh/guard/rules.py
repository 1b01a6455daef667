"""The policy's path rules, in the form in which they travel to a guard."""

from __future__ import annotations

import marshal
import os

from rosh.base.patterns import matches
from rosh.base.records import Record

# Patterns, each with whether it hides. The last match wins. A pattern without a slash is
# matched against the last component.
Layer = tuple[tuple[str, bool], ...]


class Rules(Record):
    layers: tuple[Layer, ...]  # a path is hidden if any of them hides it

    def hides(self, path: str) -> bool:
        """For an absolute path, which need not exist."""
        path = os.path.normpath("/" + path.lstrip("/"))
        return any(_hides(layer, path) for layer in self.layers)

    def hides_member(self, name: str, folders: tuple[str, ...]) -> bool:
        """An archive does not say where it was made, so the root and these folders all count."""
        if name.endswith("/"):
            return False
        return any(self.hides(f"{folder}/{name}") for folder in ("", *folders))

    def encode(self) -> str:
        return marshal.dumps(self.layers).hex()

    @staticmethod
    def decode(text: str) -> Rules:
        return Rules(marshal.loads(bytes.fromhex(text)))


def _hides(layer: Layer, path: str) -> bool:
    name = path.rpartition("/")[2]
    for pattern, hides in reversed(layer):
        if matches(pattern, path if "/" in pattern else name):
            return hides
    return False
