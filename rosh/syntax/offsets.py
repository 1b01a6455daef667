"""Text with pieces taken out, and the way back to where each character came from."""

import re
from bisect import bisect_left, bisect_right


class Excerpt:
    """`text` without whatever the first group of `pattern` matches.

    `origin[start + n]` is the place of the given text's nth character in the user's text, and
    indexing an excerpt answers the same for what is left.
    """

    def __init__(self, text: str, origin: "range | Excerpt", start: int, pattern: str) -> None:
        self._origin, self._start = origin, start
        self.cuts: list[int] = []  # where a piece is missing, as offsets into what is left
        self._pieces: list[int] = []  # where each piece began
        self._lost = [0]  # the total length of the first n pieces
        kept, done = [], 0
        for match in re.finditer(pattern, text) if pattern else ():
            first, last = match.span(1)
            if first < last:
                kept.append(text[done:first])
                self.cuts.append(first - self._lost[-1])
                self._pieces.append(first)
                self._lost.append(self._lost[-1] + last - first)
                done = last
        self.text = "".join(kept) + text[done:]

    def __getitem__(self, offset: int) -> int:
        return self._origin[self._start + self.before(offset)]

    def before(self, offset: int) -> int:
        """Where a character was before the pieces were taken out."""
        return offset + self._lost[bisect_right(self.cuts, offset)]

    def after(self, offset: int) -> int:
        """The reverse of `before`: where a character is in what is left."""
        return offset - self._lost[bisect_left(self._pieces, offset)]
