"""bashlex as a second, independent parser, for lines that no kernel sandbox stands behind."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rosh.syntax.nodes import Assignment, Redirect, Script, Simple, Text, Word

# bashlex copies the rest of the text for each line, and loops for ever on a word such as `a'${'`.
LIMIT_LENGTH = 65_536
LIMIT_STEPS = 2_000_000  # calls and returns, which need neither a clock nor a signal

Finding = tuple[str, str]  # "command" and its name, or "redirect" and its operator
_COMPUTED = ""  # stands for a name that is not plain text


def disagreement(text: str, script: Script) -> str | None:
    """Why bashlex does not back the first parser, in words that follow "the second parser"."""
    if all(line.lstrip(" \t")[:1] in ("", "#") for line in text.split("\n")):
        return None
    if len(text) > LIMIT_LENGTH:
        return "cannot read a line this large"
    try:
        theirs = Counter(_second(_parse(text)))
    except Exception:  # bashlex fails with many kinds, and none may let the line through
        return "cannot read this line"
    ours = Counter(_first(script))
    for kind, name in theirs - ours:
        if name != _COMPUTED:
            return f"finds a {kind}, `{name}`, that the first did not"
    # A name with quotes or expansions has no spelling in common, so those are only counted.
    if _commands(theirs) > _commands(ours):
        return "finds a command that the first did not"
    return None


def _commands(findings: Counter[Finding]) -> int:
    return sum(count for (kind, _), count in findings.items() if kind == "command")


def _parse(text: str) -> Any:
    import bashlex

    steps = itertools.count()

    def step(*_: object) -> None:
        if next(steps) > LIMIT_STEPS:
            raise TimeoutError

    profiler = sys.getprofile()
    sys.setprofile(step)
    try:
        return bashlex.parse(text)
    finally:
        sys.setprofile(profiler)


def _second(trees: Any) -> Iterator[Finding]:
    stack = list(trees)
    while stack:
        node = stack.pop()
        if node.kind == "redirect":
            yield "redirect", node.type
            if hasattr(node.output, "kind"):
                stack.append(node.output)
        elif node.kind == "command":
            words = [part for part in node.parts if part.kind == "word"]
            if words:
                plain = words[0].pos[1] - words[0].pos[0] == len(words[0].word)
                yield "command", words[0].word if plain and not words[0].parts else _COMPUTED
        for field in ("parts", "list", "redirects"):
            stack += getattr(node, field, ())
        if hasattr(node, "command"):
            stack.append(node.command)


def _first(script: Script) -> Iterator[Finding]:
    stack: list[object] = [script]
    while stack:
        node = stack.pop()
        if isinstance(node, Redirect):
            yield "redirect", node.operator
        elif isinstance(node, Simple) and node.words:
            yield "command", _name(node.words[0])
        if isinstance(node, tuple):
            stack += node


def _name(word: Word | Assignment) -> str:
    match word:
        case Word(parts=(Text(value, _),)):
            return value
    return _COMPUTED
