"""Simple commands and their assignments."""

from rosh.syntax.nodes import Assignment, Redirect, Simple, Text, Word
from rosh.syntax.redirects import OPERATORS, Redirects
from rosh.syntax.source import COMPLEX, SPECIAL
from rosh.syntax.words import bare, may_expand_braces, new

OPENERS = frozenset(("(", "{", "[[", "if", "while", "until", "for", "select", "case"))
CLOSERS = frozenset(("}", "then", "elif", "else", "fi", "do", "done", "esac"))
RESERVED = OPENERS | CLOSERS | {"!", "]]", "in", "function", "coproc"}
_DECLARERS = frozenset(("declare", "typeset", "local", "export", "readonly"))
_AFTER_NAME = SPECIAL.union("+=[")


class SimpleCommands(Redirects):
    def simple(self) -> Simple:
        assignments: list[Assignment] = []
        words: list[Word | Assignment] = []
        redirects: list[Redirect] = []
        start = end = self.at
        command = ""
        while True:
            token = self.look()
            at = self.at
            if token in OPERATORS or (
                self.plain and token[0] in "0123456789{" and self.at_redirect()
            ):
                redirects.append(self.redirect())
                if not words and len(redirects) > 1:
                    self._check_leading_target(at)
            elif not self.plain and token != COMPLEX:
                break
            elif (not words or command in _DECLARERS) and (name := self._assigned_name()):
                assignment = self._assignment(name, bool(words), bool(redirects))
                if words:
                    words.append(assignment)
                else:
                    assignments.append(assignment)
            else:
                if not words:
                    command = token
                    # Bash 5.2 runs `$(<f ! x)` as it prints it back: `! x <f`.
                    if redirects and (token in RESERVED or token == "time"):
                        raise self.quirk("a reserved word after a redirect", at, at + len(token))
                words.append(self.word_or_pattern() if words else self.word())
                if self.text[at] == "{":
                    self.check_descriptor(at)
            end = self.at
        if end == start:
            raise self.unexpected("a command")
        if token == "(" and command in ("eval", "let", "alias") and self.text[at - 1] == "=":
            raise self.quirk(f"an array after `{command}`", start, at + 1)
        if not words and redirects:  # `$(<file)` reads the file in bash alone
            self.findings.posix = False
        if command == "shopt" and {"-s", "extglob"} <= set(self.text[start:end].split()):
            self.findings.extglob_follows = True
        span = self.origin[start], self.origin[end]
        return new(Simple, (tuple(assignments), tuple(words), tuple(redirects), *span))

    def _check_leading_target(self, start: int) -> None:
        import re

        # After a leading redirect, bash lexes even the next one's target as an assignment.
        if re.search(r"[<>&|-][ \t]*[A-Za-z_]\w*(?:\[|\+?=)", self.text[start : self.at]):
            raise self.quirk("a target that looks like an assignment", start, self.at)

    def _assigned_name(self) -> str:
        end = self.until(_AFTER_NAME)
        name, assigns = self.text[self.at : end], self.text.startswith(("=", "+=", "["), end)
        return name if assigns and name.isascii() and name.isidentifier() else ""

    def _assignment(self, name: str, declared: bool, redirected: bool) -> Assignment:
        """Read an assignment.

        After `declare` or a redirect, bash's lexer may not expect a subscript or an array, so fewer
        forms are supported there.
        """
        text, start = self.text, self.at
        self.at += len(name)
        subscript = self._assigned_subscript() if text.startswith("[", self.at) else None
        if subscript and (declared or redirected) and _has_separator(text[start : self.at]):
            raise self.quirk("blanks or operators in this subscript", start, self.at)
        append = self._equals(start)
        value = None
        elements: tuple[Assignment, ...] = ()
        if text.startswith("(", self.at):
            elements = self._elements()
            if subscript or redirected or not self.at_end_of_word():
                raise self.quirk("an array in this place", start, self.at)
        else:
            value = self.rest_of_word()
            if declared and may_expand_braces(bare(value.parts)):
                raise self.quirk("brace expansion in a declaration", start, self.at)
            # Before 0.5.11, dash splits the value in `export a=$b`.
            if declared and any(not (isinstance(p, Text) or p.quoted) for p in value.parts):
                self.findings.posix = False
        span = self.origin[start], self.origin[self.at]
        return Assignment(name, subscript, append, value, elements, *span)

    def _assigned_subscript(self) -> Word:
        """Wherever bash expected no assignment, an operator in here would end the word."""
        import re

        start = self.at
        word = self.subscript()
        if any(isinstance(p, Text) and re.search(r"[\n;&|<>()#]", p.value) for p in word.parts):
            raise self.quirk("an operator in this subscript", start, self.at)
        return word

    def _equals(self, start: int) -> bool:
        """Take `=` or `+=`, and say whether it appends."""
        append = self.text.startswith("+=", self.at)
        if not append and not self.text.startswith("=", self.at):
            raise self.quirk("a subscript with no `=` after it", start, self.at)
        if append:
            self.findings.posix = False
        self.at += len("+=" if append else "=")
        return append

    def _elements(self) -> tuple[Assignment, ...]:
        import re

        opened = self.at
        self.at += 1
        self.findings.posix = False
        elements = []
        while True:
            if self.look() == "\n" and self.waiting:
                raise self.quirk(
                    "a line break here, before a here-document's body", opened, self.at
                )
            self.newlines()
            if not self.at_word() or self.at_redirect():
                break
            start, subscript, append = self.at, None, False
            glob = re.compile(r"\[[\w!^.-]*\](?!\+?=)").match(self.text, start)
            if self.text[start] == "[" and not glob:
                subscript = self._assigned_subscript()
                append = self._equals(start)
            value = self.rest_of_word()
            elements.append(
                Assignment("", subscript, append, value, (), self.origin[start], value.end)
            )
        self.close(")", "(", opened)
        # Bash 5.2 does not take such a backslash for an escape.
        if self.in_substitution and "\\" in self.text[opened : self.at]:
            raise self.quirk("a backslash in an array inside a substitution", opened, self.at)
        return tuple(elements)


def _has_separator(text: str) -> bool:
    return any(character.isspace() or character in ";&|<>()" for character in text)
