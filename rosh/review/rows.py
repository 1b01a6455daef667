"""Text as styled rows that fit a terminal. All of it passes through `wrap`, which escapes it."""

from collections.abc import Iterator

from wcwidth import wcwidth

from rosh.base.text import escape

Row = list[tuple[str, str]]  # prompt-toolkit's style, and the text

WARNING = "ansiyellow bold"
_DIM = "ansibrightblack"


def wrap(text: str, width: int, style: str = "", head: str = "", more: str = "") -> Iterator[Row]:
    """Rows of at most `width` cells, the first after `head` and the others after `more`.

    An escaped character is in reverse video, which tells it from a backslash that was typed.
    """
    row, used = [(_DIM, head)], len(head)
    for character in text:
        shown = escape(character)
        cells = max(1, wcwidth(shown)) if shown == character else len(shown)
        if used + cells > width and len(row) > 1:
            yield row
            row, used = [(_DIM, more.ljust(len(head)))], len(head)
        row.append((style if shown == character else "reverse", shown))
        used += cells
    yield row


def sentence(
    text: str, width: int, style: str = "", head: str = "", more: str = ""
) -> Iterator[Row]:
    """Like `wrap`, for prose: a row ends at a space where there is one in its second half."""
    for paragraph in text.split("\n"):
        while paragraph:
            row = next(wrap(paragraph, width, style, head))
            taken = len(row) - 1
            space = paragraph.rfind(" ", taken // 2, taken + 1) if taken < len(paragraph) else -1
            yield row[: space + 1] if space > 0 else row
            paragraph = paragraph[space + 1 if space > 0 else taken :]
            head = more.ljust(len(head))


def take(rows: Iterator[Row], most: int) -> list[Row]:
    """At most that many rows, the last of which ends in a mark if there were more."""
    taken = [row for _, row in zip(range(most + 1), rows, strict=False)]
    if len(taken) > most > 0:
        last = taken[most - 1]
        full = len(last) > 8
        taken[most - 1] = [*(last[:-6] if full else last), (WARNING, " [...]")]
    return taken[:most]
