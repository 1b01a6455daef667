"""File name expansion, done when the line is judged so that the judge sees what bash will."""

import os
import re
from fnmatch import fnmatchcase

from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.inquiry import Inquiry

_PLAIN_BRACKET = r"\[[!^]?[\w.+-]+\]"


def expand(inquiry: Inquiry, folder: str, pieces: list[tuple[str, bool]]) -> list[str] | None:
    """The paths that a field's (text, quoted) pieces match, or None if that cannot be told."""
    components = _components(pieces)
    if components is None or (folder == UNKNOWN and components[0][0]):
        return None
    paths = [""]
    for number, (text, pattern) in enumerate(components):
        slash = "/" if number else ""
        if pattern is None:
            paths = [path + slash + text for path in paths]
            continue
        matched: list[str] = []
        for path in paths:
            names = inquiry.disk.names(os.path.join(folder, path + slash))
            if names is None or (re.search(r"[?\[]", pattern) and not "".join(names).isascii()):
                return None  # whether `?` is a byte or a character depends on the locale
            inquiry.budget.spend(8 + len(names) // 2)
            visible = (name for name in names if name[0] != "." or text[0] == ".")
            matched += (path + slash + name for name in visible if fnmatchcase(name, pattern))
        paths = matched
    inquiry.budget.spend(len(paths) * 8)
    if components[-1][1] is None:
        places = [(path, *os.path.split(os.path.join(folder, path))) for path in paths]
        real = {above: inquiry.disk.resolve(above) for _, above, _ in places}
        if UNKNOWN in real.values():
            return None
        paths = [
            path
            for path, above, name in places
            if os.path.lexists(inquiry.disk.locate(f"{real[above].rstrip('/')}/{name}"))
        ]
    return sorted(paths)


def _components(pieces: list[tuple[str, bool]]) -> list[tuple[str, str | None]] | None:
    """Each component's text, and its fnmatch pattern if it is one."""
    texts, patterns, wild = [""], [""], [False]
    for text, quoted in pieces:
        if not quoted and ("\\" in text or "[" in re.sub(_PLAIN_BRACKET, "", text)):
            return None
        for number, piece in enumerate(text.split("/")):
            if number:
                texts.append("")
                patterns.append("")
                wild.append(False)
            texts[-1] += piece
            patterns[-1] += (
                re.sub(r"[*?\[]", r"[\g<0>]", piece) if quoted else piece.replace("[^", "[!")
            )
            wild[-1] |= not quoted and any(special in piece for special in "*?[")
    return [
        (text, pattern if is_wild else None)
        for text, pattern, is_wild in zip(texts, patterns, wild, strict=True)
    ]
