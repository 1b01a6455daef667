"""Adding options to a line that has been judged, such as those that make grep skip a secret."""

from __future__ import annotations

from rosh.base.errors import RunError
from rosh.syntax import ParseError, nodes, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping


def with_options(text: str, insertions: Mapping[int, set[str]]) -> str:
    """The text with options at those places. Raises RunError if that changes anything else."""
    new, done, added = "", 0, []
    for place, options in sorted(insertions.items()):
        new += text[done:place]
        words = "".join(f" {option}" for option in sorted(options))
        added.append(range(len(new), len(new) + len(words)))
        new, done = new + words, place
    new += text[done:]
    try:
        same = list(_outline(parse(new).lines, added)) == list(_outline(parse(text).lines, []))
    except ParseError:
        same = False
    if not same:
        raise RunError(
            "nothing was run: the options that rosh adds would change the line's meaning"
        )
    return new


def _outline(node: object, added: list[range]) -> Iterator[object]:
    """A tree without its offsets, and without the words that start in the added stretches."""
    if isinstance(node, nodes.Word) and any(node.start in stretch for stretch in added):
        return
    if isinstance(node, tuple):
        yield type(node)
        for child in node:
            yield from _outline(child, added)
    elif type(node) is not int:
        yield node
