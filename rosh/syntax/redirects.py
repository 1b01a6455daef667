"""Redirects, and the here-documents that start at the next newline."""

from __future__ import annotations

from rosh.syntax.expansions import Expansions
from rosh.syntax.nodes import ParseError, Part, Redirect, Text, Word
from rosh.syntax.source import deferred
from rosh.syntax.words import merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OPERATORS = frozenset(("<", ">", ">>", ">|", "<>", "<&", ">&", "<<", "<<-", "<<<", "&>", "&>>"))


class Redirects(Expansions):
    in_substitution = False
    outer_waits = False  # a here-document from outside this substitution has no body yet

    def at_redirect(self) -> bool:
        token = self.look()
        if not self.plain:
            return token in OPERATORS
        if not self.text.startswith(("<", ">"), self.at + len(token)):
            return False
        if token[0] == "{" and token[-1] == "}":
            return token.isascii() and token[1:-1].isidentifier()
        return token.isascii() and token.isdigit()

    def check_descriptor(self, start: int) -> None:
        """The word just read may turn out to be the `{a[i]}` of a redirect."""
        text, end = self.text, self.at
        if text[start] == "{" and text.startswith(("]}<", "]}>"), end - 2):
            raise self.quirk("an array element as a descriptor", start, end)

    def redirect(self) -> Redirect:
        operator, descriptor, start = self.look(), "", self.at
        if self.plain:
            if operator.isdigit() and len(operator) > 9:
                raise self.quirk("so large a descriptor", start, start + len(operator))
            self.at += len(operator)
            if len(operator) > 1:
                self.findings.posix = False
            descriptor, operator = operator.strip("{}"), self.look()
        self.at += len(operator)
        if operator in ("<<<", "&>", "&>>"):
            self.findings.posix = False
        duplicates = operator in ("<&", ">&")
        if not self.at_word() or (
            self.at_redirect() and not (duplicates and self.look().isdigit())
        ):
            raise self.unexpected(f"the target of `{operator}`", may_follow=False)
        first = self.at
        target = self._duplicated() if duplicates else self.word()
        self.check_descriptor(first)
        redirect = Redirect(descriptor, operator, target, self.origin[start], target.end)
        if operator in ("<<", "<<-"):
            self._await_body(redirect, first)
        return redirect

    def _duplicated(self) -> Word:
        start = self.at
        if self.text[start] == "-":  # a token of its own: `>&-rm x` runs rm
            self.at += 1
            word = self.finish([Text("-", False)], start)
        else:
            word = self.word()
        source = self.text[start : self.at]
        if len(source) > 1 or source not in "0123456789-":
            self.findings.posix = False
            # If it is no number, bash takes it for a file's name and expands it a second time.
            texts = [part.value for part in word.parts if isinstance(part, Text)]
            if not set("".join(texts)).isdisjoint("$`('\"\\*?[{~"):
                raise self.quirk("this target, which it expands twice", start, self.at)
        elif not self.at_end_of_word() or self.text.startswith(("<", ">"), self.at):
            self.findings.posix = False
        return word

    def _await_body(self, redirect: Redirect, start: int) -> None:
        parts = redirect.target.parts
        texts = [part for part in parts if isinstance(part, Text)]
        delimiter = "".join([text.value for text in texts])
        source = self.text[start : self.at]
        odd = "$'" in source or '$"' in source or "\n" in delimiter or delimiter.startswith("\t")
        if odd or len(texts) < len(parts):
            raise self.quirk("this delimiter of a here-document", start, self.at)
        self.findings.documents += 1
        self.waiting.append((redirect, delimiter, any(text.quoted for text in texts)))

    def newline(self) -> None:
        """Take a newline, with any comment before it and any here-documents after it."""
        if self.outer_waits:
            raise self.quirk(
                "a line break here, before a here-document's body", self.at, self.at + 1
            )
        at = self.raw.find("\n", self.to_raw(self.at)) + 1 or len(self.raw)
        for redirect, delimiter, quoted in self.waiting:
            at = self._body(at, redirect, delimiter, quoted)
        self.waiting.clear()
        self.at = self.from_raw(at)

    def newlines(self) -> str:
        """Take any newlines, and return the token after them."""
        while (token := self.look()) == "\n":
            self.newline()
        return token

    def _body(self, raw_start: int, redirect: Redirect, delimiter: str, quoted: bool) -> int:
        """Read one body. Takes and returns an offset into the raw text."""
        strip = redirect.operator == "<<-"
        start = self.from_raw(raw_start)
        if quoted:
            raw_end, raw_next = self._delimit(self.raw, raw_start, redirect, delimiter)
            end, value = self.from_raw(raw_end), self.raw[raw_start:raw_end]
        else:
            end, after = self._delimit(self.text, start, redirect, delimiter)
            raw_next = self.to_raw(after - 1) + 1 if after > start else len(self.raw)
            value = self.text[start:end]
            if raw_next - raw_start != after - start:
                self.findings.posix = False
        parts: list[Part]
        if quoted or not ("$" in value or "`" in value or "\\" in value):
            import re

            parts = [Text(re.sub(r"(?m)^\t+", "", value) if strip else value, True)]
        else:
            if end == len(self.text) and value.endswith("\\"):
                raise self.quirk("a backslash at the very end", end - 1, end)
            try:
                parts = self.inner(start, end, r"(?m)^(\t+)" if strip else "").document()
            except ParseError as error:
                raise deferred(error, "in this here-document") from None
            if strip and "\t" in value and not all(isinstance(part, Text) for part in parts):
                self.findings.posix = False
        if value and not value.endswith("\n"):
            parts.append(Text("\n", True))
        self.bodies[redirect.start] = Word(merged(parts), self.origin[start], self.origin[end])
        return raw_next

    def _delimit(self, text: str, at: int, redirect: Redirect, delimiter: str) -> tuple[int, int]:
        """Where the delimiter's line starts, and where the next line does."""
        while at < len(text) and (found := text.find(delimiter, at)) >= 0:
            start = text.rfind("\n", at, found) + 1 or at
            at = text.find("\n", found) + 1 or len(text)
            line = text[start:at].removesuffix("\n")
            if redirect.operator == "<<-":
                line = line.lstrip("\t")
            if line == delimiter:
                return start, at
            # Inside `$( )`, some versions end the body at `EOF)` and run the rest of that line.
            if self.in_substitution and line.startswith(delimiter) and ")" in line:
                message = "inside `$( )`, a here-document's delimiter needs a line to itself"
                raise ParseError("unsupported", message, redirect.start, redirect.end)
        self.findings.posix = False
        self.findings.open_document |= self.outermost
        return len(text), len(text)

    def with_bodies(self, node: Any) -> Any:
        """A copy in which bodies replace delimiters. Substitutions have had theirs already."""
        if isinstance(node, Redirect):
            body = self.bodies.get(node.start) if node.operator in ("<<", "<<-") else None
            return node._replace(target=body) if body else node
        if isinstance(node, Word) or not isinstance(node, tuple):
            return node
        children = []
        for child in node:  # a comprehension would double the depth of the stack
            children.append(self.with_bodies(child))
        return tuple.__new__(type(node), children)
