"""Where the words of a half-typed line are, for colours, aliases and completion.

The parser gives no tree for unfinished text, and this scanner accepts anything. It decides nothing:
whatever is made of its tokens goes to the judge.
"""

import re
from typing import NamedTuple

WORDS = ("command", "keyword", "assignment", "argument", "target")

_BLANK = re.compile(r"(?:[ \t]|\\\n)+")
_COMMENT = re.compile(r"#[^\n]*")
_REDIRECT = re.compile(r"&>>?|(?:\d+|\{\w+\})?(?:<<[<-]?|[<>]&|<>|>[>|]|[<>](?!\())")
_OPERATOR = re.compile(r";;&?|;&|&&|\|[|&]?|[;&()\n]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^\]]*\])?\+?=")
_SINGLE = re.compile(r"'[^']*'?|\$'(?:\\.?|[^'\\])*'?", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:[A-Za-z_]\w*|[\d?$!#@*-])")
_DEEPEST = 40
# What follows each reserved word.
_KEYWORDS = {
    **dict.fromkeys(("if", "then", "elif", "else", "while", "until", "do"), "command"),
    **dict.fromkeys(("{", "}", "!", "time", "coproc", "fi", "done", "esac"), "command"),
    "for": "list",
    "select": "list",
    "case": "subject",
    "function": "name",
    "[[": "test",
}
# Where no command can start: the word that ends that stretch, and what follows it.
_ENDINGS = {
    ("list", "in"): "argument",
    ("list", "do"): "command",
    ("subject", "in"): "pattern",
    ("pattern", "esac"): "command",
    ("test", "]]"): "command",
}


class Token(NamedTuple):
    """`kind` is one of WORDS, "operator", "redirect", "comment", "string" or "variable"."""

    kind: str
    start: int
    end: int
    command: int = -1  # of a word: where its command starts


def scan(text: str) -> list[Token]:
    """The tokens in the order in which they start; a word comes before those inside it."""
    scanner = _Scanner(text)
    scanner.commands(0, "", 0)
    return sorted(scanner.tokens, key=lambda token: (token.start, token.kind not in WORDS))


class _Scanner:
    """Each method takes an offset, and returns the offset after what it has read."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[Token] = []
        self.documents: list[tuple[str, bool]] = []  # delimiters, and whether tabs are stripped

    def commands(self, at: int, closer: str, depth: int) -> int:
        text, expected, redirect, first = self.text, "command", "", -1
        while at < len(text) and depth < _DEEPEST:
            if found := _BLANK.match(text, at):
                at = found.end()
            elif text[at] == closer and expected not in ("pattern", "test"):
                return at + 1
            elif found := _COMMENT.match(text, at):
                at = self._add("comment", at, found.end())
            elif text.startswith("((", at) and expected in ("command", "list"):
                at = self._until(at + 1, ")", depth + 1)
            elif expected != "test" and (found := _REDIRECT.match(text, at)):
                first, redirect = at if first < 0 else first, found[0]
                at = self._add("redirect", at, found.end())
            elif expected == "test" and text[at] in "&|<>()\n":
                at = self._add("operator", at, at + 1)
            elif found := _OPERATOR.match(text, at):
                at, redirect, first = self._add("operator", at, found.end()), "", -1
                if found[0] == "\n":
                    at = self._documents(at)
                elif found[0] == "(" and expected != "pattern":
                    at = self.commands(at, ")", depth + 1)
                expected = _after_operator(found[0], expected)
            else:
                start, at = at, self._word(at, closer, depth)
                word, first = text[start:at], start if first < 0 else first
                if redirect.endswith(("<<", "<<-")) and not redirect.endswith("<<<"):
                    self.documents.append((re.sub(r"""['"\\]""", "", word), redirect[-1] == "-"))
                kind, expected = ("target", expected) if redirect else _classify(word, expected)
                self.tokens.append(Token(kind, start, at, first))
                redirect, first = "", -1 if kind == "keyword" else first
        return len(text)

    def _word(self, at: int, closer: str, depth: int) -> int:
        text, start = self.text, at
        if text.startswith(("<(", ">("), at):
            at = self.commands(at + 2, ")", depth + 1)
        while at < len(text) and text[at] != closer:
            if text[at] == "(" and at > start and text[at - 1] in "=?*+@!":
                at = self._until(at + 1, ")", depth + 1)  # an array, or an extended pattern
            elif text[at] in " \t\n;&|<>()":
                break
            else:
                at = self._piece(at, depth, quoted=False)
        return min(max(at, start + 1), len(text))

    def _piece(self, at: int, depth: int, quoted: bool) -> int:
        """One character, escape, string or expansion."""
        text = self.text
        if text[at] not in "\\'\"$`":
            return at + 1
        if text[at] == "\\":
            return at + 2
        if not quoted and (found := _SINGLE.match(text, at)):
            return self._add("string", at, found.end())
        if text[at] == '"':
            return self._add("string", at, self._until(at + 1, '"', depth + 1))
        if text[at] == "`":
            return self.commands(at + 1, "`", depth + 1)
        if text.startswith("$((", at):
            return self._add("variable", at, self._until(at + 2, ")", depth + 1))
        if text.startswith("$(", at):
            return self.commands(at + 2, ")", depth + 1)
        if text.startswith("${", at):
            return self._add("variable", at, self._until(at + 2, "}", depth + 1))
        found = _VARIABLE.match(text, at)
        return self._add("variable", at, found.end()) if found else at + 1

    def _until(self, at: int, closer: str, depth: int) -> int:
        text = self.text
        while at < len(text) and depth < _DEEPEST:
            if text[at] == closer:
                return at + 1
            if text[at] == "(" and closer == ")":
                at = self._until(at + 1, ")", depth + 1)
            else:
                at = self._piece(at, depth, quoted=closer == '"')
        return len(text)

    def _documents(self, at: int) -> int:
        for delimiter, tabs in self.documents:
            ending = re.compile(f"(?m)^{chr(9) + '*' if tabs else ''}{re.escape(delimiter)}$\n?")
            found = ending.search(self.text, at)
            at = self._add("string", at, found.end() if found else len(self.text))
        self.documents.clear()
        return at

    def _add(self, kind: str, start: int, end: int) -> int:
        self.tokens.append(Token(kind, start, end))
        return end


def _classify(word: str, expected: str) -> tuple[str, str]:
    """A word's kind, and what is expected after it."""
    if (expected, word) in _ENDINGS:
        return "keyword", _ENDINGS[expected, word]
    if expected == "command" and word in _KEYWORDS:
        return "keyword", _KEYWORDS[word]
    if expected in ("command", "program"):
        return ("assignment", "program") if _ASSIGNMENT.match(word) else ("command", "argument")
    return "argument", "command" if expected == "name" else expected


def _after_operator(operator: str, expected: str) -> str:
    if operator in (";;", ";&", ";;&"):
        return "pattern"
    if expected in ("pattern", "subject") and operator != ")":
        return expected
    return "command"
