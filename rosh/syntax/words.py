"""Words and their quotes."""

from rosh.syntax.nodes import Part, Text, Word
from rosh.syntax.source import ENDS_WORD, PROCESS, QUOTING, SPECIAL, Source

_IN_DOCUMENT = frozenset("\\$`")
_IN_QUOTES = _IN_DOCUMENT | {'"'}
_GROUP_SIGNS = ("?", "*", "+", "@", "!")
_LIVE = r"`|\$[({\[]"

# Where a word's reader stands, counted from the nearest command.
OUTSIDE = 0
IN_BRACES = 1  # in an unquoted `${ }`
ENCLOSED = 2  # in arithmetic, or in a `${ }` that is in double quotes or a here-document

new = tuple.__new__  # makes a node in half the time of its class, for the commonest ones


def merged(parts: list[Part]) -> tuple[Part, ...]:
    """The parts, with neighbouring texts of the same quoting joined."""
    if len(parts) < 2:
        return tuple(parts)
    result: list[Part] = []
    run: list[str] = []
    quoted = False
    for part in parts:
        if run and not (isinstance(part, Text) and part.quoted == quoted):
            result.append(Text("".join(run), quoted))
            run = []
        if isinstance(part, Text):
            run.append(part.value)
            quoted = part.quoted
        else:
            result.append(part)
    if run:
        result.append(Text("".join(run), quoted))
    return tuple(result)


def bare(parts: tuple[Part, ...]) -> str:
    """The unquoted text, with a NUL for each other part."""
    return "".join([p.value if isinstance(p, Text) and not p.quoted else "\0" for p in parts])


def may_expand_braces(text: str) -> bool:
    inside = text.partition("{")[2].rpartition("}")[0]
    return "," in inside or ".." in inside


class Words(Source):
    within = OUTSIDE
    lexed = True  # false in text that only bash's expander reads, such as a here-document

    def dollar(self, parts: list[Part], quoted: bool) -> None:
        raise NotImplementedError

    def substitution(self, opener: str, quoted: bool) -> Part:
        raise NotImplementedError

    def backquote(self, quoted: bool, in_quotes: bool) -> Part:
        raise NotImplementedError

    def word(self) -> Word:
        """Take the next token, which must be a word."""
        token = self.look()
        start = self.at
        if self.plain and "{" not in token and "~" not in token and "^" not in token:
            self.at = end = start + len(token)
            parts = (new(Text, (token, False)),)
            return new(Word, (parts, self.origin[start], self.origin[end]))
        return self.rest_of_word()

    def word_or_pattern(self) -> Word:
        """Take a word that may be an extended pattern, such as `!(*.pyc)`.

        This is only for places where bash rejects the `(` if extglob is off after all, as it is
        when the `shopt` did not run. The parentheses stay in the word, as unquoted text.
        """
        self.look()
        start = self.at
        word = self.word()
        parts = list(word.parts)
        if not self._at_group(parts):
            return word
        if not self.findings.extglob:
            message = "an extended pattern needs `shopt -s extglob` on an earlier line"
            raise self.error("invalid", message, self.at - 1, self.at + 1)
        while self._at_group(parts):
            parts.append(self._plain_group())
            self.unquoted(parts)
        if "{" in bare(tuple(parts)):
            raise self.quirk("braces beside an extended pattern", start, self.at)
        self.findings.posix = False
        return self.finish(parts, start)

    def _at_group(self, parts: list[Part]) -> bool:
        return self.text.startswith("(", self.at) and bare(tuple(parts[-1:])).endswith(_GROUP_SIGNS)

    def _plain_group(self) -> Text:
        start, depth = self.at, 0
        for place in range(start, len(self.text)):
            character = self.text[place]
            if character == "(":
                depth += 1
            elif character == ")":
                depth -= 1
            elif character in SPECIAL and character not in "| ":
                raise self.quirk("this character in an extended pattern", place, place + 1)
            if depth == 0:
                self.at = place + 1
                return Text(self.text[start : self.at], False)
        raise self.unclosed("`(`", start)

    def note_negation(self) -> None:
        """Call this at a `!` that is about to be read as a negation."""
        if self.text.startswith("!(", self.at):
            self.findings.bang_parenthesis = True

    def rest_of_word(self) -> Word:
        start, tangles = self.at, self.findings.tangles
        parts: list[Part] = []
        self.unquoted(parts)
        word = self.finish(parts, start)
        source = self.text[start : self.at]
        if "{" in source:
            self._check_braces(word, start, tangles != self.findings.tangles)
        if "~" in source or "[^" in source:
            text = bare(word.parts)
            import re

            if "[^" in text or "=~" in text or ":~" in text or re.match(r"~[-+\d]", text):
                self.findings.posix = False
        return word

    def finish(self, parts: list[Part], start: int) -> Word:
        """Make the word that began at `start` and ends here."""
        return new(Word, (merged(parts), self.origin[start], self.origin[self.at]))

    def run(self, stops: frozenset[str], parts: list[Part], quoted: bool) -> str:
        """Take the literal text up to one of `stops`, and return that character."""
        end = self.until(stops)
        if end > self.at:
            parts.append(new(Text, (self.text[self.at : end], quoted)))
            self.at = end
        return self.text[end : end + 1]

    def unquoted(self, parts: list[Part]) -> None:
        """Read up to a blank or an operator."""
        while True:
            character = self.run(SPECIAL, parts, False)
            if character in QUOTING:
                self.quoting(character, parts)
            elif (opener := self.text[self.at : self.at + 2]) in PROCESS:
                self.findings.posix = False
                parts.append(self.substitution(opener, False))
            else:
                return

    def at_end_of_word(self) -> bool:
        ahead = self.text[self.at : self.at + 2]
        return ahead[:1] in ENDS_WORD and ahead not in PROCESS

    def quoting(self, character: str, parts: list[Part]) -> None:
        """Read the quote, escape or expansion that starts here, outside double quotes."""
        start = self.at
        if character == '"':
            self.double_quotes(parts)
        elif character == "'":
            value = self.single_quotes()
            if self.within == ENCLOSED and _is_live(value):
                raise self.quirk("an expansion in single quotes in a quoted `${ }`", start, self.at)
            parts.append(new(Text, (value, True)))
        elif character == "$":
            self.dollar(parts, False)
        elif character == "`":
            parts.append(self.backquote(False, False))
        elif escaped := self.text[start + 1 : start + 2]:
            parts.append(Text(escaped, True))
            self.at += 2
        else:
            # A last backslash stands for itself, but bash drops it after some multi-line texts.
            if "\n" in self.raw:
                raise self.quirk("a backslash at the very end", start, start + 1)
            self.findings.posix = False
            parts.append(Text("\\", True))
            self.at += 1

    def single_quotes(self) -> str:
        start = self.at
        end = self.text.find("'", start + 1)
        if end < 0:
            raise self.unclosed("quote", start)
        self.at = end + 1
        return self.raw[self.to_raw(start) + 1 : self.to_raw(end)]

    def ansi_quotes(self) -> Text:
        """`$'...'`."""
        import re

        from rosh.syntax.escapes import unescape

        start = self.at
        match = re.compile(r"(?s)'((?>(?:[^'\\]+|\\.)*))'").match(self.raw, self.to_raw(start + 1))
        if not match:
            raise self.unclosed("quote", start, 2)
        self.at = self.from_raw(match.end())
        self.findings.posix = False
        try:
            value = unescape(match[1])
        except ValueError:
            raise self.quirk("an escape in this `$'...'`", start, self.at) from None
        # In `${ }` bash may paste the value in unquoted, and then expand it.
        if self.within and (not self.lexed or re.search(r"[!-*/<>?\[-\]`{}~\x01\x7f]", value)):
            raise self.quirk("this `$'...'` inside `${ }`", start, self.at)
        return Text(value, True)

    def double_quotes(self, parts: list[Part]) -> None:
        start, count = self.at, len(parts)
        self.at += 1
        while (character := self.run(_IN_QUOTES, parts, True)) != '"':
            if not character:
                raise self.unclosed("quote", start)
            self.live(character, parts, '$`\\"')
        self.at += 1
        if len(parts) == count:
            parts.append(Text("", True))

    def document(self) -> list[Part]:
        """Read the whole text as bash reads the body of an unquoted here-document."""
        self.lexed = False
        parts: list[Part] = []
        while character := self.run(_IN_DOCUMENT, parts, True):
            self.live(character, parts, "$`\\")
        return parts

    def live(self, character: str, parts: list[Part], escapable: str) -> None:
        """Read the escape or expansion that starts here, in quoted text."""
        if character == "$":
            self.dollar(parts, True)
        elif character == "`":
            parts.append(self.backquote(True, '"' in escapable))
        else:
            pair = self.text[self.at : self.at + 2]
            parts.append(new(Text, (pair[-1] if pair[-1] in escapable else pair, True)))
            self.at += len(pair)

    def _check_braces(self, word: Word, start: int, tangled: bool) -> None:
        """Bash expands braces in the word's source, so they can assemble other expansions."""
        import re

        source, text = self.text[start : self.at], bare(word.parts)
        if tangled and re.search(r"(?<!\$)\{|\\\$\{", source) and may_expand_braces(source):
            raise self.quirk("braces beside quotes nested in an expansion", start, self.at)
        if "{" not in text or not may_expand_braces(source):
            return
        self.findings.posix = False
        if re.search(r"\$[,}]", text):
            raise self.quirk("a `$` that brace expansion joins to other text", start, self.at)
        if re.search(r"\{(?:[A-Z]\.\.[a-z]|[a-z]\.\.[A-Z])", text):
            raise self.quirk("a range that holds a backquote and a backslash", start, self.at)
        last = re.search(r"\$\w+[,}]", source) and re.search(r"\}[\w{]", text)
        if last or re.search(r"\$\w+\{", source):
            raise self.quirk("a `$name` that brace expansion makes longer", start, self.at)


def _is_live(quoted: str) -> bool:
    """Whether a text holds a substitution or an expansion that bash could act on."""
    import re

    return re.search(_LIVE, quoted) is not None
