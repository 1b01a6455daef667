"""`!!` and `!$`. They are replaced in the typed text, so the judge sees what the person sees."""

import re
from collections.abc import Sequence

from rosh.repl.tokens import WORDS, scan

# In `!$x` and `!$(...)`, the dollar starts an expansion.
_REFERENCE = re.compile(r"""\\.|!!|!\$(?![\w({'"@*#?])""", re.DOTALL)


def recalled(text: str, history: Sequence[str]) -> str:
    """The text with the last line for `!!`, and its last word for `!$`. Quoted ones stay."""
    if "!" not in text or not history:
        return text
    tokens = scan(text)

    def replacement(found: re.Match[str]) -> str:
        around = [token for token in tokens if token.start <= found.start() < token.end]
        if found[0].startswith("\\") or not around or around[-1].kind not in WORDS:
            return found[0]
        return history[-1] if found[0] == "!!" else _last_word(history[-1])

    return _REFERENCE.sub(replacement, text)


def _last_word(line: str) -> str:
    words = [token for token in scan(line) if token.kind in WORDS]
    last = max(words, key=lambda token: (token.end, -token.start), default=None)
    return line[last.start : last.end] if last else ""
