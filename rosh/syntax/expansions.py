"""What follows a `$`: parameters, arithmetic and subscripts."""

from rosh.syntax.nodes import Arithmetic, Parameter, ParseError, Part, Text, Word
from rosh.syntax.source import PROCESS, QUOTING, deferred
from rosh.syntax.words import ENCLOSED, IN_BRACES, Words

_NAME = r"(?a)[A-Za-z_]\w*|[\d@*#?$!-]"
_HEAD = r"(?a)(#|!(?=[\w#])|)([A-Za-z_]\w*|\d+|[@*#?$!-])"
_OPERATOR = r":?[-=+?]|:|##?|%%?|/[/#%]?|\^\^?|,,?|~~?|(?:@[A-Za-z]?|\*|)(?=\})"
_VALUES = ("-", ":-", "=", ":=", "+", ":+")
_POSIX = ("", *_VALUES, "?", ":?", "#", "##", "%", "%%")
_OPERAND = QUOTING.union("}/<>")
_EXPRESSION = QUOTING.union("][(){}:;")


class Expansions(Words):
    def dollar(self, parts: list[Part], quoted: bool) -> None:
        import re

        text, start = self.text, self.at
        after = text[start + 1 : start + 2]
        if after == "(":
            if text.startswith("(", start + 2) and self.is_arithmetic(start + 1):
                parts.append(self.arithmetic(start, start + 1, quoted))
            else:
                parts.append(self.substitution("$(", quoted))
        elif after == "{":
            parts.append(self._parameter(quoted))
        elif after == "[":
            parts.append(self._old_arithmetic(quoted))
        elif after == "'" and not quoted:
            parts.append(self.ansi_quotes())
        elif after == '"' and not quoted:
            if self.within:
                raise self.quirk('`$"..."` inside `${ }`', start, start + 2)
            self.findings.posix = False
            self.at += 1
            self.double_quotes(parts)
        elif match := re.compile(_NAME).match(text, start + 1):
            self.at = end = match.end()
            if after == "$" and text.startswith(("(", "{"), end):
                raise self.quirk("a bracket straight after `$$`", start, end + 1)
            self._check_joining(start, r'(?a)["\\]+\w')
            span = self.origin[start], self.origin[end]
            parts.append(Parameter(match[0], "", None, "", (), quoted, *span))
        else:
            self.at += 1
            self._check_joining(start, r'["\\]+[\w({\[@*#?$!-]')
            parts.append(Text("$", quoted))

    def _check_joining(self, start: int, pattern: str) -> None:
        import re

        # Bash strips the inner quotes of "${x:-"$"(id)}" first, and so runs id.
        if self.within == ENCLOSED and re.compile(pattern).match(self.text, self.at):
            raise self.quirk("a `$` that nested quotes join to other text", start, self.at + 1)

    def _parameter(self, quoted: bool) -> Parameter:
        import re

        text, start, within = self.text, self.at, self.within
        head = re.compile(_HEAD).match(text, start + 2)
        if not head:
            raise self._bad_parameter(start)
        self.descend(start)
        self.within = ENCLOSED if quoted else within or IN_BRACES
        prefix, name = head.groups()
        self.at = head.end()
        subscript = None
        if text.startswith("[", self.at) and name.isidentifier():
            subscript = self.subscript()
        found = re.compile(_OPERATOR).match(text, self.at)
        operator = found[0] if found else ""
        lists_names = operator in ("*", "@")
        if not found or (operator and prefix == "#") or (lists_names and (subscript or not prefix)):
            raise self._bad_parameter(start)
        self.at = found.end()
        operands = self._operands(operator, quoted)
        if not text.startswith("}", self.at):
            raise self.unclosed("`${`", start, 2)
        self.at += 1

        inside = text[head.end() : self.at]
        if operands or subscript:
            enclosed = self.within == ENCLOSED
            if (enclosed and re.search("['\"]", inside)) or re.search(r"(?<!\$)\{|\\\$\{", inside):
                self.findings.tangles += 1
                self.findings.posix = False
            if enclosed and "\\" in inside:
                self.findings.posix = False
        if subscript or prefix == "!" or operator not in _POSIX:
            self.findings.posix = False
        if name in "@*#" and (prefix or operator):
            self.findings.posix = False
        self.within = within
        self.ascend()
        span = self.origin[start], self.origin[self.at]
        return Parameter(name, prefix, subscript, operator, operands, quoted, *span)

    def _bad_parameter(self, start: int) -> ParseError:
        end = self.text.find("}", start)
        if end < 0:
            return self.unclosed("`${`", start, 2)
        if self.text[start + 2] in " \t\n|":
            message = "`${ command; }` runs a command in bash 5.3 and is an error before it"
        else:
            message = "this `${ }` is not a form of parameter expansion that rosh knows"
        return self.error("unsupported", message, start, end + 1)

    def _operands(self, operator: str, quoted: bool) -> tuple[Word, ...]:
        if not operator or operator[0] in "@*":
            return ()
        if operator == ":":
            start = self.at
            offset = self.expression(":}")
            if not self.text.startswith(":", self.at):
                return (offset,)
            if any(isinstance(part, Text) and "?" in part.value for part in offset.parts):
                raise self.quirk("`? :` in the offset of a substring", start, self.at)
            self.at += 1
            return offset, self.expression("}")
        if operator[0] != "/":
            return (self._operand("}", quoted and operator in _VALUES),)
        pattern = self._operand("/}", False, slash_first=operator == "//")
        if not self.text.startswith("/", self.at):
            return (pattern,)
        self.at += 1
        return pattern, self._operand("}", False)

    def _operand(self, stops: str, quoted: bool, slash_first: bool = False) -> Word:
        """Patterns are read as unquoted words even in double quotes; default values are not."""
        text, start = self.text, self.at
        parts: list[Part] = []
        while character := self.run(_OPERAND, parts, quoted):
            at = self.at
            if character in stops and not (slash_first and character == "/" and at == start):
                break
            if text.startswith(PROCESS, at):
                raise self.quirk("a process substitution inside `${ }`", at, at + 2)
            if character not in QUOTING:
                parts.append(Text(character, quoted))
                self.at += 1
            elif not quoted or text.startswith(("$'", '$"'), at):
                self.quoting(character, parts)
            else:
                self._enclosed(character, parts, '$`\\"}')
        return self.finish(parts, start)

    def _enclosed(self, character: str, parts: list[Part], escapable: str) -> None:
        """Read a quote, escape or expansion where single quotes pair up but protect nothing."""
        import re

        start = self.at
        if character == '"':
            self.double_quotes(parts)
            if re.search(r'\\[^$`"\\]', self.text[start : self.at]):
                raise self.quirk("a backslash in nested double quotes", start, self.at)
        elif character == "'":
            if re.search(r'["\\]', self.single_quotes()):
                raise self.quirk("single quotes that protect nothing here", start, self.at)
            inner = self.inner(start + 1, self.at - 1)
            inner.within = ENCLOSED
            try:
                parts += Text("'", True), *inner.document(), Text("'", True)
            except ParseError as error:
                raise deferred(error, "in single quotes that protect nothing here") from None
        else:
            self.live(character, parts, escapable)

    def is_arithmetic(self, first: int) -> bool:
        """Whether the `((` at `first` is closed by `))`. If not, it opens two subshells."""
        return self.text.startswith(")", self.closer(first + 1) + 1)

    def arithmetic(self, start: int, first: int, quoted: bool) -> Arithmetic:
        import re

        self.at = first + 2
        expression = self.expression(")")
        self.end_arithmetic(first)
        if not re.fullmatch(
            r"(?a)(?>(?:(?!\*\*|\+\+|--)[\w\s$(){}<>=!&|^~?:%/*+-])*)", self.text[first : self.at]
        ):
            self.findings.posix = False
        return Arithmetic(expression, quoted, self.origin[start], self.origin[self.at])

    def end_arithmetic(self, first: int) -> None:
        if self.at != self.closer(first + 1) or self.continued(self.at, self.at + 1):
            raise self.quirk("the parentheses of this arithmetic", first, self.at + 1)
        self.at += 2

    def _old_arithmetic(self, quoted: bool) -> Arithmetic:
        import re

        start = self.at
        self.at += 1
        self.findings.tangles += 1
        expression = self.subscript()
        # Only some of bash's scanners know `$[`, so its inside must look harmless to the others.
        if re.search(r"""['"\\`]|\$[({]""", self.text[start : self.at]):
            raise self.quirk("quotes or expansions in `$[ ]`; write `$(( ))`", start, self.at)
        return Arithmetic(expression, quoted, self.origin[start], self.origin[self.at])

    def subscript(self) -> Word:
        start = self.at
        self.at += 1
        self.findings.posix = False
        word = self.expression("]")
        if not self.text.startswith("]", self.at):
            raise self.unclosed("`[`", start)
        self.at += 1
        return word

    def expression(self, stops: str) -> Word:
        """Read arithmetic up to one of `stops` outside its own brackets, or the end of the text."""
        import re

        text, start = self.text, self.at
        within, documents = self.within, self.findings.documents
        self.descend(start)
        self.within = ENCLOSED
        opener, closer = "[]" if stops == "]" else "()"
        depth, may_substitute = 0, stops[0] not in ");"
        parts: list[Part] = []
        while character := self.run(_EXPRESSION, parts, True):
            at = self.at
            if character in stops and not depth:
                break
            if character in QUOTING:
                self._enclosed(character, parts, '$`\\"')
                continue
            may_substitute |= character == "["
            if character in "{}" or (may_substitute and text.startswith(PROCESS, at - 1)):
                raise self.quirk(f"this `{character}` in arithmetic or a subscript", at, at + 1)
            if character == opener:
                depth += 1
            elif character == closer:
                depth -= 1
            parts.append(Text(character, True))
            self.at += 1
        # What is left of `\$(id)` after expansion runs when bash evaluates a subscript.
        if character and any(isinstance(p, Text) and re.search("[$`]", p.value) for p in parts):
            raise self.quirk(
                "a literal `$` or backquote in arithmetic or a subscript", start, self.at
            )
        if documents != self.findings.documents:
            raise self.quirk("a here-document in arithmetic or a subscript", start, self.at)
        self.within = within
        self.ascend()
        return self.finish(parts, start)
