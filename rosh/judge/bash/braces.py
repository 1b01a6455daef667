"""Brace expansion, for the forms that every bash reads the same way."""

import re
from itertools import groupby

from rosh.judge.inquiry import Inquiry
from rosh.syntax.nodes import Part, Text

# An unquoted character, or any other part of the word.
Atom = str | Part
_RANGE = (
    r"(?a)(?:([-+]?\d{1,18})\.\.([-+]?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.[-+]?(\d{1,18}))?"
)


class OddBracesError(Exception):
    """Braces that rosh does not expand, since bash has special rules for them.

    `risky` says that they could assemble a new expansion, such as `${x@P}`.
    """

    def __init__(self, risky: bool) -> None:
        self.risky = risky


def expand(inquiry: Inquiry, parts: tuple[Part, ...]) -> list[tuple[Part, ...]]:
    atoms: list[Atom] = []
    for part in parts:
        atoms += part.value if isinstance(part, Text) and not part.quoted else [part]
    bare = "".join(atom if isinstance(atom, str) else " " for atom in atoms)
    if "}" not in bare or ("," not in bare and ".." not in bare):
        return [parts]
    if "$" in bare:
        raise OddBracesError(risky=True)  # `{$,}{x@P}` becomes `${x@P}`
    closers = _pair(bare)
    return [_parts(word) for word in _expand(inquiry, atoms, bare, closers, 0, len(atoms))]


def _pair(bare: str) -> dict[int, list[int]]:
    """For each opening brace, the places of its own commas and of its closing brace."""
    pairs: dict[int, list[int]] = {}
    opened: list[int] = []
    balanced = True
    for place, character in enumerate(bare):
        if character == "{":
            opened.append(place)
            pairs[place] = []
        elif character in ",}" and opened:
            pairs[opened.pop() if character == "}" else opened[-1]].append(place)
        elif character == "}":
            balanced = False
    if opened or not balanced:
        raise OddBracesError(risky=".." in bare)
    return pairs


def _expand(
    inquiry: Inquiry, atoms: list[Atom], bare: str, pairs: dict[int, list[int]], low: int, high: int
) -> list[list[Atom]]:
    words: list[list[Atom]] = [[]]
    done = search = low
    while (opening := bare.find("{", search, high)) >= 0:
        marks = pairs[opening]
        inquiry.budget.spend(marks[-1] - opening)
        choices: list[list[Atom]] = []
        if len(marks) > 1:
            for left, right in zip([opening, *marks], marks, strict=False):
                choices += _expand(inquiry, atoms, bare, pairs, left + 1, right)
        elif ".." in (inside := bare[opening + 1 : marks[0]]):
            choices = [list(item) for item in _count(inquiry, inside)]
        else:
            search = opening + 1
            continue
        between = atoms[done:opening]
        longest = max(map(len, words)) + len(between) + max(map(len, choices))
        inquiry.budget.spend(len(words) * len(choices) * (1 + longest // 4))
        words = [word + between + choice for word in words for choice in choices]
        done = search = marks[-1] + 1
    inquiry.budget.spend(len(words) * (high - done) // 4)
    return [word + atoms[done:high] for word in words]


def _count(inquiry: Inquiry, inside: str) -> list[str]:
    found = re.fullmatch(_RANGE, inside)
    if not found:
        raise OddBracesError(risky="{" in inside)
    first, last, letter, last_letter, stride = found.groups()
    if letter and letter.islower() != last_letter.islower():
        raise OddBracesError(risky=True)  # between Z and a lie a backslash and a backquote
    begin, end = (ord(letter), ord(last_letter)) if letter else (int(first), int(last))
    direction = 1 if begin <= end else -1
    numbers = range(begin, end + direction, direction * (int(stride or 1) or 1))
    inquiry.budget.spend(len(numbers) * 3)
    if letter:
        return [chr(number) for number in numbers]
    padded = any(re.match(r"-?0\d", bound) for bound in (first, last))
    width = max(len(first), len(last)) if padded else 0
    return [str(number).zfill(width) for number in numbers]


def _parts(atoms: list[Atom]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for bare, run in groupby(atoms, lambda atom: isinstance(atom, str)):
        if bare:
            parts.append(Text("".join(map(str, run)), False))
        else:
            parts += (atom for atom in run if not isinstance(atom, str))
    return tuple(parts)
