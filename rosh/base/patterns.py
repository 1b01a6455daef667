"""Wildcard patterns: `*` matches any run of characters, and `?` any one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def matches(pattern: str, text: str) -> bool:
    """Whether the pattern matches all of the text.

    Each piece between two stars is matched at its earliest place, with no backtracking. So no
    pattern can make this slow, and nothing has to be compiled at start-up.
    """
    if "*" not in pattern:
        return len(text) == len(pattern) and _fits(pattern, text, 0)
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(text) - len(last)
    if position > end or not _fits(first, text, 0) or not _fits(last, text, end):
        return False
    for piece in middle:
        if "?" in piece:
            places = range(position, end - len(piece) + 1)
            position = next((place for place in places if _fits(piece, text, place)), -1)
        else:
            position = text.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


def matches_any(patterns: Iterable[str], text: str) -> bool:
    return any(matches(pattern, text) for pattern in patterns)


def matches_command(pattern: str, text: str) -> bool:
    """Like `matches`, but a trailing ` *` also matches the bare command."""
    if pattern[:1] not in ("*", "?", " ", text[:1]):  # most rules are about another program
        return False
    return matches(pattern, text) or (pattern.endswith(" *") and matches(pattern[:-2], text))


def pieces(pattern: str) -> list[str]:
    """The plain texts between a pattern's wildcards."""
    return pattern.replace("?", "*").split("*")


def longest_piece(pattern: str) -> str:
    """A text that every match holds, and so a quick way to rule a pattern out."""
    return max(pieces(pattern), key=len) if "*" in pattern or "?" in pattern else pattern


def _fits(piece: str, text: str, place: int) -> bool:
    if "?" not in piece:
        return text.startswith(piece, place)
    return all(want in ("?", text[place + offset]) for offset, want in enumerate(piece))
