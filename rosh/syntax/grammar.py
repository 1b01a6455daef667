"""Lines, lists, pipelines and functions, and the commands inside substitutions."""

from rosh.syntax.compound import TERMINATORS, Compounds
from rosh.syntax.nodes import (
    Chain,
    Command,
    Function,
    ParseError,
    Pipeline,
    Redirect,
    Redirected,
    Sequence,
    Simple,
    Subshell,
    Substitution,
    Text,
    Word,
)
from rosh.syntax.simple import CLOSERS, OPENERS, RESERVED
from rosh.syntax.source import deferred
from rosh.syntax.words import ENCLOSED, OUTSIDE

_ENDS_LIST = CLOSERS | {"", ")", *TERMINATORS}


class Parser(Compounds):
    def lines(self) -> tuple[Sequence, ...]:
        """Read the whole text."""
        lines = []
        while self.newlines():
            commands: list[Command] = []
            while self._item(commands) and self.look() not in ("\n", ""):
                pass
            if self.look() not in ("\n", ""):
                raise self.unexpected("`;` or a new line")
            if self.waiting:
                self.newline()
            line = Sequence(tuple(commands))
            lines.append(self.with_bodies(line) if self.bodies else line)
            self.bodies.clear()
            if self.outermost:  # bash parses a whole line before it runs any of it
                self.findings.extglob = self.findings.extglob_follows
        return tuple(lines)

    def commands(self) -> Sequence:
        """Read up to a token that cannot start a command."""
        commands: list[Command] = []
        while self.newlines() not in _ENDS_LIST:
            if not self._item(commands) and self.look() != "\n":
                break
        return Sequence(tuple(commands))

    def _item(self, commands: list[Command]) -> bool:
        """Read pipelines joined by `&&` and `||`, and say whether `;` or `&` followed."""
        start = self.at
        command = self._pipeline()
        token = self.look()
        if token in ("&&", "||"):
            links, operators = [command], []
            while token in ("&&", "||"):
                self.at += 2
                self.newlines()
                operators.append(token)
                links.append(self._pipeline())
                token = self.look()
            command = Chain(tuple(links), tuple(operators))
        separated = token in (";", "&")
        if separated:
            self.at += 1
        if separated and (self.waiting or self.bodies):
            self.misprinted = True
        if token == "&":
            command = Subshell("&", command, self.origin[start], self.origin[self.at])
        commands.append(command)
        return separated

    def _pipeline(self) -> Command:
        token, start = self.look(), self.at
        negated = timed = False
        while token in ("!", "time"):
            if token == "time" or self.at > start:
                self.findings.posix = False
            self.note_negation()
            self.at += len(token)
            if token == "time":
                timed = True
                if self.take("-p"):
                    self.take("--")
            else:
                negated = not negated
            token = self.look()
        prefixed = self.at > start
        if prefixed and token in (";", "\n", ""):
            self.findings.posix = False
            commands = []
        else:
            commands = [self._command()]
            if timed:
                self._check_timed(commands[0], start)
            while (token := self.look()) in ("|", "|&"):
                if token == "|&":
                    commands[-1] = self._with_errors_piped(commands[-1])
                self.at += len(token)
                if self.newlines() == "time":  # a program here, a keyword after some newlines
                    self._check_piped_time()
                commands.append(self._command())
        if len(commands) == 1 and not prefixed:
            return commands[0]
        end = self.at
        while self.text[end - 1] in " \t":
            end -= 1
        return Pipeline(tuple(commands), negated, timed, self.origin[start], self.origin[end])

    def _check_timed(self, command: Command, start: int) -> None:
        match command:
            case Simple(words=(Word(parts=(Text("-p" | "--", False),)), *_)):
                raise self.quirk("these options of `time`", start, self.at)
            case Simple(assignments=(), words=words) if all(isinstance(w, Word) for w in words):
                return
        # Bash 5.2 finds the end of `$(time ...)` as if `time` were a program's name.
        if self.in_substitution:
            raise self.quirk("what `time` times in this substitution", start, start + 4)

    def _check_piped_time(self) -> None:
        before = self.at - 1
        while self.text[before] in " \t":
            before -= 1
        if self.text[before] not in "|&":
            raise self.quirk("`time` on a new line of a pipeline", self.at, self.at + 4)

    def _with_errors_piped(self, command: Command) -> Command:
        self.findings.posix = False
        span = self.origin[self.at], self.origin[self.at + 2]
        redirect = Redirect("2", ">&", Word((Text("1", False),), *span), *span)
        if isinstance(command, Simple | Redirected):
            return command._replace(redirects=(*command.redirects, redirect))
        return Redirected(command, (redirect,))

    def _command(self) -> Command:
        token, start = self.look(), self.at
        if token not in RESERVED:
            command = self.simple()
            if self.look() == "(":
                if len(command.words) == 1 and not command.assignments and not command.redirects:
                    return self._function(token, start, False)
                raise self.unexpected("a word or the command's end")
            return command
        if token in OPENERS:
            return self.compound()
        if token not in ("function", "coproc"):
            raise self.unexpected("a command")
        self.findings.posix = False
        self.at += len(token)
        if token == "coproc":
            return self._coprocess(start)
        if not self.at_word():
            raise self.unexpected("a function's name", may_follow=False)
        name, start = self.look(), self.at
        self.word()
        return self._function(name, start, True)

    def _function(self, name: str, start: int, keyword: bool) -> Function:
        import re

        if self.look() == "(" and (
            not keyword or re.compile(r"\([ \t]*\)").match(self.text, self.at)
        ):
            self.at += 1
            if not self.take(")"):
                raise self.unexpected("the `)` of a function's definition", may_follow=False)
        if self.newlines() not in OPENERS:
            raise self.unexpected("a function's body")
        if not (name.isascii() and name.isidentifier()):
            self.findings.posix = False
            if not re.fullmatch(r"[\w:./-]+", name):
                raise self.quirk("this name for a function", start, start + 1)
        span = self.origin[start], self.origin[start + len(name)]
        return Function(name, self.compound(), *span)

    def _coprocess(self, start: int) -> Subshell:
        import re

        # Bash 5.2 prints `$(coproc x)` back as `coproc COPROC x`, and runs that.
        if self.in_substitution:
            raise self.quirk("`coproc` inside a substitution", start, start + 6)
        token, first = self.look(), self.at
        if token in OPENERS:
            body = self.compound()
        elif token in RESERVED:
            raise self.unexpected("a command")
        else:
            body = self.simple()
            # The first word may be the coprocess's name, so the second is lexed as a command's.
            for word in body.words[1:2]:
                text = word.parts[0] if isinstance(word, Word) else None
                if (
                    not isinstance(text, Text)
                    or text.value in RESERVED
                    or re.search(r"[=\[]", text.value)
                ):
                    raise self.quirk("a `coproc` that may have a name", first, self.at)
            if self.look() == "(":
                raise self.quirk("a `coproc` that may have a name", first, self.at)
        return Subshell("coproc", body, self.origin[start], self.origin[self.at])

    def substitution(self, opener: str, quoted: bool) -> Substitution:
        start, documents = self.at, self.findings.documents
        self.descend(start)
        # After `$((` bash finds the end by counting parentheses, not by parsing.
        counted = self.closer(start + 1) if self.text.startswith("(", start + 2) else None
        outer = self.within, self.lexed, self.in_substitution, self.outer_waits
        waiting, bodies, misprinted = self.waiting, self.bodies, self.misprinted
        self.within, self.lexed, self.in_substitution = OUTSIDE, True, True
        self.outer_waits |= bool(waiting)
        self.waiting, self.bodies, self.misprinted = [], {}, False
        self.at += 2
        try:
            body = self.commands()
            if not self.look():
                raise self.unclosed(f"`{opener}`", start, 2)
            self.close(")", opener, start)
        except ParseError as error:
            raise error if counted is None else deferred(error, f"after `{opener}(`") from None
        if self.waiting:
            raise self.quirk("a here-document whose body is outside its `$( )`", start, self.at)
        if counted is not None:
            self.findings.posix = False
            if counted != self.at - 1 or documents != self.findings.documents:
                raise self.quirk(f"this `{opener}(`; write `{opener} (`", start, start + 3)
        if self.bodies:
            if self.misprinted:
                what = "`;`, `&` or a compound command beside a here-document in a substitution"
                raise self.quirk(what, start, self.at)
            body = self.with_bodies(body)
        self.within, self.lexed, self.in_substitution, self.outer_waits = outer
        self.waiting, self.bodies, self.misprinted = waiting, bodies, misprinted
        self.ascend()
        return Substitution(opener, body, quoted, self.origin[start], self.origin[self.at])

    def backquote(self, quoted: bool, in_quotes: bool) -> Substitution:
        import re

        start = self.at
        match = re.compile(r"(?s)`(?>(?:[^`\\]+|\\.)*)`").match(self.text, start)
        if not match:
            raise self.unclosed("backquote", start)
        self.at = match.end()
        if "\\" in match[0] or "<<" in match[0]:
            self.findings.posix = False
        if self.within == ENCLOSED and "\\" in match[0]:
            raise self.quirk("a backslash in backquotes in this place", start, self.at)
        if in_quotes and '"' in match[0]:
            self.findings.tangles += 1
        self.descend(start)
        escapes = r'(\\)[$`\\"]' if in_quotes else r"(\\)[$`\\]"
        try:
            lines = self.inner(start + 1, self.at - 1, escapes).lines()
        except ParseError as error:
            raise deferred(error, "between these backquotes") from None
        self.ascend()
        body = Sequence(tuple(command for line in lines for command in line.commands))
        return Substitution("`", body, quoted, self.origin[start], self.origin[self.at])
