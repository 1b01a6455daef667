"""Whether a request is a command that the line spells out."""

from __future__ import annotations

from rosh.judge.bash.scope import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# No text that was decoded from bytes holds either of these.
_START, _END = "\ud800", "\ud801"


def fits(pattern: Sequence[str], words: Sequence[str]) -> bool:
    """Whether the words fit a pattern in which UNKNOWN is any text, of any number of words."""
    text = "".join(f"{_START}{word}{_END}" for word in words)
    # A word that is computed as a whole may come to no word at all.
    marked = (
        f"{_START}{part}{_END}" if part.strip(UNKNOWN) or not part else part for part in pattern
    )
    first, *pieces = "".join(marked).split(UNKNOWN)
    if not pieces:
        return text == first
    *middle, last = pieces
    done = len(first)
    for piece in middle:
        if (found := text.find(piece, done)) < 0:
            return False
        done = found + len(piece)
    return text.startswith(first) and text[done:].endswith(last)
