"""`[[ ]]`, whose patterns and regular expressions are lexed unlike other words."""

from rosh.syntax.nodes import Conditional, Parameter, Part, Text, Word
from rosh.syntax.simple import SimpleCommands
from rosh.syntax.source import PROCESS, QUOTING

_UNARY = frozenset("-" + letter for letter in "abcdefghknoprstuvwxzGLNORS")
_PATTERN = ("=", "==", "!=")
_BINARY = (*_PATTERN, "=~", "<", ">", "-nt", "-ot", "-ef", "-eq", "-ne", "-lt", "-le", "-gt", "-ge")

Tests = list[tuple[str, tuple[Word, ...]]]


class Conditionals(SimpleCommands):
    def conditional(self, start: int) -> Conditional:
        tests: Tests = []
        self._tests(tests)
        self.close("]]", "[[", start)
        return Conditional(tuple(tests), self.origin[start], self.origin[self.at])

    def _tests(self, tests: Tests) -> None:
        while True:
            while self.newlines() == "!":
                self.note_negation()
                self.at += 1
            start = self.at
            if self.take("("):
                self.descend(start)
                self._tests(tests)
                self.close(")", "(", start)
                self.ascend()
            else:
                tests.append(self._test())
            self.newlines()
            if not (self.take("&&") or self.take("||")):
                return

    def _test(self) -> tuple[str, tuple[Word, ...]]:
        operator = self.look()
        if operator in _UNARY:
            self.at += len(operator)
            return operator, (self._test_word(),)
        left = self._test_word()
        operator = self.look()
        if operator in ("]]", "&&", "||", ")"):
            return "-n", (left,)
        if operator not in _BINARY:
            raise self.unexpected("a comparison or `]]`")
        self.at += len(operator)
        if operator == "=~" or operator in _PATTERN:
            return operator, (left, self._pattern(operator == "=~"))
        return operator, (left, self._test_word())

    def _need_word(self) -> None:
        if not self.at_word() or self.look() == "]]" or self.at_redirect():
            raise self.unexpected("a word to test")

    def _test_word(self) -> Word:
        self._need_word()
        return self.word()

    def _pattern(self, regex: bool) -> Word:
        import re

        if not (regex and self.look()[:1] in ("(", "|")):
            self._need_word()
        text, start = self.text, self.at
        parts: list[Part] = []
        while True:
            self.unquoted(parts)
            last = parts[-1] if parts else None
            extglob = isinstance(last, Text) and not last.quoted and last.value[-1] in "?*+@!"
            if text.startswith("(", self.at) and (regex or extglob):
                self._group(parts)
            elif text.startswith("|", self.at) and regex:
                parts.append(Text("|", False))
                self.at += 1
            else:
                break
        # Extended globs stay on inside the pattern's substitutions, where `!(` is then no subshell.
        if "!(" in text[start : self.at] and re.search(r"[$<>]\(|`", text[start : self.at]):
            raise self.quirk("`!(` beside a substitution in a pattern", start, self.at)
        return self.finish(parts, start)

    def _group(self, parts: list[Part]) -> None:
        """Between parentheses, blanks and operators are text. Bash finds the end by counting."""
        import re

        start, depth = self.at, 0
        while character := self.run(QUOTING.union("()"), parts, False):
            at = self.at
            if self.text.startswith(("$(", "$["), at) or (
                depth and self.text.startswith(PROCESS, at - 1)
            ):
                raise self.quirk("a substitution in a pattern's parentheses", at, at + 1)
            if character in QUOTING:
                self.quoting(character, parts)
                last = parts[-1]
                if (
                    character == "$"
                    and isinstance(last, Parameter)
                    and not last.quoted
                    and re.search("[()]", self.text[at : self.at])
                ):
                    raise self.quirk(
                        "parentheses in `${ }` inside a pattern's parentheses", at, self.at
                    )
                continue
            parts.append(Text(character, False))
            self.at += 1
            depth += 1 if character == "(" else -1
            if not depth:
                return
        raise self.unclosed("`(`", start)
