"""The parser's lowest layer: a place in the text, the next token, nesting and errors.

Each layer is a subclass of the last: source, words, expansions, redirects, simple, conditional,
compound, grammar. Bash reads a word twice, first to find its end and later to expand it, with
different code. The layers read it once, and raise "unsupported" where the two could differ.
"""

from __future__ import annotations

from rosh.syntax.nodes import ParseError, Redirect, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

    from rosh.base.terms import ParseFault
    from rosh.syntax.offsets import Excerpt

LIMIT_NESTING = 64
TOO_DEEP = f"this is nested deeper than the limit of {LIMIT_NESTING} levels"

QUOTING = frozenset("'\"\\$`")
ENDS_WORD = frozenset(("", *" \t\n;&|<>()"))
SPECIAL = QUOTING | ENDS_WORD
PROCESS = ("<(", ">(")
_BLANKS = (" ", "\t")
_LONG_OPERATORS = {*PROCESS, ";;", ";&", ";;&", "&&", "&>", "&>>", "||", "|&"}
_LONG_OPERATORS |= {"<<", "<<<", "<<-", "<&", "<>", ">>", ">&", ">|"}
COMPLEX = "$word"  # the token of any word that is more than plain characters

# For `closer`, which counts parentheses. This matches a parenthesis, or quoted text to step over.
# The last group matches text at which rosh gives up: bash counts up to three times, by different
# rules, and those could disagree on it.
_COUNTED = r"""(?sx) [()] | \\. | '[^']*' | `[^`'"()\\\#]*`
    | "(?>(?: [^"\\`$] | \\. | \$\{[^"'`{}()\\]*\} | \$(?![({]) )*)"
    | ( ["'`] | \$' | (?<=[\s;&|()])\# | \bcase\s )"""


class Findings:
    """What the parsers of one text and of its backquotes and here-documents share."""

    posix = True
    open_document = False
    extglob = False  # an earlier line has `shopt -s extglob`
    extglob_follows = False  # the current line has it, or an earlier one
    bang_parenthesis = False  # a `!(` has been read as a negation
    depth = 0
    documents = 0  # here-documents so far
    tangles = 0  # expansions so far whose quotes or braces mislead bash's brace expansion


class Source:
    """`text` is `raw` without its backslash-newlines, which is how bash sees most of it.

    Comments, single quotes and quoted here-documents keep theirs, and are read from `raw`.
    """

    joined: Excerpt | None = None
    plain = False  # whether the last token was a word of plain characters
    _looked = -1
    _token = ""

    def __init__(self, text: str, origin: range | Excerpt, findings: Findings) -> None:
        self.raw = self.text = text
        self.origin = origin
        self.outermost = isinstance(origin, range)
        self.findings = findings
        self.at = 0
        # Here-documents that await the next newline, with the delimiter and whether it is quoted,
        # and then their bodies, by the start of the redirect.
        self.waiting: list[tuple[Redirect, str, bool]] = []
        self.bodies: dict[int, Word] = {}
        self._closers: dict[int, int] = {}
        if "\\\n" in text:
            from rosh.syntax.offsets import Excerpt

            self.origin = self.joined = Excerpt(text, origin, 0, r"\\\\|(\\\n)")
            self.text = self.joined.text
            import re

            if re.search(r"[^ \t]\\\n", text):
                findings.posix = False

    def to_raw(self, offset: int) -> int:
        return self.joined.before(offset) if self.joined else offset

    def from_raw(self, offset: int) -> int:
        return self.joined.after(offset) if self.joined else offset

    def continued(self, first: int, last: int) -> bool:
        """Whether a backslash-newline stood between two characters."""
        return self.to_raw(last) - self.to_raw(first) != last - first

    def inner(self, start: int, end: int, without: str = "") -> Self:
        """A parser for a stretch that bash cuts out first and reads later."""
        from rosh.syntax.offsets import Excerpt

        excerpt = Excerpt(self.text[start:end], self.origin, start, without)
        return type(self)(excerpt.text, excerpt, self.findings)

    def look(self) -> str:
        """Skip blanks, and return the next token without taking it.

        It is an operator, a plain word, COMPLEX, a newline (a comment too), or "" at the end.
        """
        if self.at == self._looked:
            return self._token
        text, start = self.text, self.at
        while text[start : start + 1] in _BLANKS:
            start += 1
        self.at, self.plain = start, False
        if text.startswith("#", start):
            token = "\n"
        elif (end := self.until(SPECIAL)) > start:
            self.plain = text[end : end + 1] not in QUOTING and text[end : end + 2] not in PROCESS
            token = text[start:end] if self.plain else COMPLEX
        else:
            token = text[start : start + 3]
            while len(token) > 1 and token not in _LONG_OPERATORS:
                token = token[:-1]
            if token in QUOTING or token in PROCESS:
                token = COMPLEX
        self._looked, self._token = self.at, token
        return token

    def until(self, stops: frozenset[str]) -> int:
        """Where the next of these characters is, or the end. A plain line is read without `re`."""
        text = self.text
        for place in range(self.at, len(text)):
            if text[place] in stops:
                return place
        return len(text)

    def at_word(self) -> bool:
        return self.look() == COMPLEX or self.plain

    def take(self, token: str) -> bool:
        found = self.look() == token
        if found:
            self.at += len(token)
        return found

    def close(self, token: str, opener: str, start: int) -> None:
        """Take the token that the `opener` at `start` calls for."""
        if self.take(token):
            return
        if self.look():
            raise self.unexpected(f"`{token}`")
        message = f"the `{opener}` here has no `{token}`"
        raise self.error("incomplete", message, start, start + len(opener))

    def descend(self, start: int) -> None:
        """Enter one more level of nesting, which `ascend` leaves."""
        self.findings.depth += 1
        if self.findings.depth > LIMIT_NESTING:
            raise self.error("limit", TOO_DEEP, start, start + 1)

    def ascend(self) -> None:
        self.findings.depth -= 1

    def closer(self, start: int) -> int:
        """Where the parenthesis at `start` closes, by the count that tells `((` from `( (`."""
        if start in self._closers:
            return self._closers[start]
        opened = []
        import re

        for match in re.compile(_COUNTED).finditer(self.text, start):
            if match[1]:
                what = f"`{match[1].strip()}` like this between `((` and its end"
                raise self.quirk(what, *match.span())
            if match[0] == "(":
                opened.append(match.start())
            elif match[0] == ")":
                self._closers[opened.pop()] = match.start()
                if not opened:
                    return match.start()
        raise self.unclosed("`(`", start)

    def error(self, kind: ParseFault, message: str, start: int, end: int) -> ParseError:
        size = len(self.text)
        return ParseError(kind, message, self.origin[min(start, size)], self.origin[min(end, size)])

    def quirk(self, what: str, start: int, end: int) -> ParseError:
        """The error for text that bash may accept, but could read differently from rosh."""
        return self.error("unsupported", f"rosh cannot be sure how bash reads {what}", start, end)

    def unclosed(self, what: str, start: int, length: int = 1) -> ParseError:
        message = f"the {what} opened here is never closed"
        return self.error("incomplete", message, start, start + length)

    def unexpected(self, wanted: str, may_follow: bool = True) -> ParseError:
        """The next token is wrong. `may_follow` if what is wanted could be on a later line."""
        token, at = self.look(), self.at
        if not token:
            kind: ParseFault = "incomplete" if may_follow else "invalid"
            last = len(self.text.rstrip())
            return self.error(kind, f"the text ends where {wanted} should be", last - 1, last)
        if token == "\n":
            return self.error("invalid", f"the line ends where {wanted} should be", at, at + 1)
        if token == COMPLEX or len(token) > 40:
            return self.error("invalid", f"this word stands where {wanted} should be", at, at + 1)
        return self.error(
            "invalid", f"`{token}` stands where {wanted} should be", at, at + len(token)
        )


def deferred(error: ParseError, place: str) -> ParseError:
    """A syntax error in a place that bash reads only while the line runs, such as backquotes.

    Bash carries on after such an error, so the text is unsupported rather than invalid.
    """
    if error.kind in ("limit", "unsupported"):
        return error
    return ParseError("unsupported", f"{place}, {error.message}", error.start, error.end)
