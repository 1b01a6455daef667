"""A regular expression as wildcard patterns, for the tools that write their rules with one."""

import re
import warnings
from re import _parser  # type: ignore[attr-defined]  # re offers no public tree
from typing import Any, NamedTuple

_MOST_PATTERNS = 256
_END = "\0"  # stands for `$` while patterns are put together
_BOUNDARY = "\1"  # and this for `\b`


class Patterns(NamedTuple):
    texts: list[str]  # together they match all that the expression does
    exact: bool  # they also match nothing that the expression does not


def from_start(expression: str) -> Patterns | None:
    """Patterns for the texts that begin with a match. None if they would match everything."""
    try:
        with warnings.catch_warnings(action="error"):  # as on [[:alpha:]], which re would misread
            tree = _parser.parse(expression)
    except (re.error, Warning, RecursionError, OverflowError):
        return None
    if tree.state.flags & re.IGNORECASE:
        return None
    found = _sequence(tree)
    texts = list(dict.fromkeys(_finished(text) for text in found.texts))
    exact = found.exact and not any(_BOUNDARY in text[:-1] for text in found.texts)
    return Patterns(texts, exact) if all(text.strip("*? ") for text in texts) else None


def _finished(text: str) -> str:
    """rosh joins a command's words by single spaces, so a word ends at one or with the command."""
    text, ends, _ = text.partition(_END)
    if not ends:
        text += " *" if text.endswith(_BOUNDARY) else "*"
    return re.sub(r"([* ])\1+", r"\1", text.replace(_BOUNDARY, ""))


def _sequence(nodes: Any) -> Patterns:
    texts, exact = [""], True
    for kind, value in nodes:
        part = _node(kind.name, value)
        if len(texts) * len(part.texts) > _MOST_PATTERNS:
            part = Patterns(["*"], False)
        texts, exact = [head + tail for head in texts for tail in part.texts], exact and part.exact
    return Patterns(texts, exact)


def _node(kind: str, value: Any) -> Patterns:
    match kind:
        case "LITERAL":
            character = chr(value).replace(_END, "")
            return Patterns([character.replace("*", "?")], character not in ("*", "?"))
        case "CATEGORY" if value.name == "CATEGORY_SPACE":
            return Patterns([" "], True)
        case "ANY":
            return Patterns(["?"], True)
        case "IN" if all(_is_listed(*member) for member in value):
            return _either([_sequence([member]) for member in value])
        case "IN" | "NOT_LITERAL":
            return Patterns(["?"], False)
        case "BRANCH":
            return _either([_sequence(branch) for branch in value[1]])
        case "SUBPATTERN" if not value[1]:
            return _sequence(value[-1])
        case "MAX_REPEAT" | "MIN_REPEAT":
            return _repeated(value[0], value[1], _sequence(value[2]))
        case "AT":
            marks = {"AT_BEGINNING": [""], "AT_END": [_END], "AT_BOUNDARY": [_BOUNDARY]}
            return Patterns(marks.get(value.name, [""]), value.name in marks)
    return Patterns(["*"], False)


def _is_listed(kind: Any, value: Any) -> bool:
    return bool(kind.name == "LITERAL" or str(value) == "CATEGORY_SPACE")


def _either(choices: list[Patterns]) -> Patterns:
    texts = [text for choice in choices for text in choice.texts]
    return Patterns(list(dict.fromkeys(texts)), all(choice.exact for choice in choices))


def _repeated(least: int, most: int, once: Patterns) -> Patterns:
    if most == 1 or once.texts == [" "]:
        return once if least else _either([Patterns([""], True), once])
    exact = once == (["?"], True) and least <= 1 and most == _parser.MAXREPEAT
    return Patterns([f"{text}*" for text in once.texts] if least else ["*"], exact)
