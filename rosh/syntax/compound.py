"""Compound commands: subshells, groups, branches and loops."""

from rosh.syntax.conditional import Conditionals
from rosh.syntax.nodes import (
    Arithmetic,
    Case,
    Command,
    For,
    If,
    Redirected,
    Sequence,
    Subshell,
    While,
    Word,
)

TERMINATORS = (";;", ";&", ";;&")


class Compounds(Conditionals):
    # Bash 5.2 prints a substitution back from its tree, and runs that text. Beside a here-document
    # it drops a `;`, which joins two commands. This says whether the current substitution has a
    # `;`, `&` or compound command that could be hit.
    misprinted = False

    def commands(self) -> Sequence:
        raise NotImplementedError

    def compound(self) -> Command:
        """The next token must be one of OPENERS."""
        token, start = self.look(), self.at
        self.descend(start)
        self.misprinted = True
        self.at += len(token)
        if token in ("[[", "select"):
            self.findings.posix = False
        command: Command
        if token == "(":
            command = self._parenthesis(start)
        elif token == "{":
            command = self._block("}", token, start)
        elif token == "[[":
            command = self.conditional(start)
        elif token == "if":
            command = self._if(start)
        elif token == "case":
            command = self._case(start)
        elif token in ("for", "select"):
            command = self._for(token, start)
        else:
            condition = self._block("do", token, start)
            command = While(condition, self._block("done", token, start), token == "until", None)
        self.ascend()
        redirects = []
        while self.at_redirect():
            redirects.append(self.redirect())
        if not redirects:
            return command
        if self.at_word():  # not even a reserved word is recognised after a redirect's target
            raise self.unexpected("`;` or a new line")
        return Redirected(command, tuple(redirects))

    def _some_commands(self) -> Sequence:
        body = self.commands()
        if not body.commands and self.look():
            raise self.unexpected("a command")
        return body

    def _block(self, closer: str, opener: str, start: int) -> Sequence:
        body = self._some_commands()
        self.close(closer, opener, start)
        return body

    def _parenthesis(self, start: int) -> Command:
        doubled, documents = self.text.startswith("(", self.at), self.findings.documents
        if doubled:
            self.findings.posix = False
            if self.is_arithmetic(start):
                return self.arithmetic(start, start, False)
            # Bash pushes the text back with the character after it, and mishandles a line's end.
            end = self.closer(start + 1)
            if self.waiting or self.text.startswith("\n", end + 1) or self.continued(end, end + 1):
                raise self.quirk("this `((`; write `( (` for two subshells", start, start + 2)
        body = self._block(")", "(", start)
        if doubled and documents != self.findings.documents:
            raise self.quirk("a here-document after `((`; write `( (`", start, start + 2)
        return Subshell("(", body, self.origin[start], self.origin[self.at])

    def _if(self, start: int) -> If:
        branches: list[tuple[Sequence, Sequence]] = []
        while not branches or self.take("elif"):
            branches.append((self._block("then", "if", start), self._some_commands()))
        otherwise = self._some_commands() if self.take("else") else None
        self.close("fi", "if", start)
        return If(tuple(branches), otherwise)

    def _needed_word(self, what: str) -> Word:
        if not self.at_word() or self.at_redirect():
            raise self.unexpected(what, may_follow=False)
        return self.word()

    def _case_pattern(self) -> Word:
        if not self.at_word() or self.at_redirect():
            raise self.unexpected("a pattern", may_follow=False)
        return self.word_or_pattern()

    def _for(self, keyword: str, start: int) -> Command:
        name, first = self.look(), self.at
        if keyword == "for" and self.text.startswith("((", first):
            return self._arithmetic_for(start)
        span = self._needed_word("a variable's name")[1:]
        if not (name.isascii() and name.isidentifier()):
            raise self.error("unsupported", "this is not a variable's name", first, self.at)
        if self.look() == "{":
            raise self.unexpected("`in` or `do`")
        words = None
        if not self.take(";") and self.newlines() == "in":
            self.at += 2
            words = []
            while self.at_word():
                words.append(self.word_or_pattern())
            if not self.take(";") and self.look() != "\n":
                raise self.unexpected("`;` or a new line")
        body = self._loop_body(keyword, start)
        return For(name, None if words is None else tuple(words), body, keyword == "select", *span)

    def _arithmetic_for(self, start: int) -> Sequence:
        first = self.at
        self.findings.posix = False
        self.closer(first + 1)
        self.at += 1
        expressions = []
        for stop in ";;)":
            self.at += 1
            word = self.expression(";)")
            if not self.text.startswith("))" if stop == ")" else stop, self.at):
                message = "`for (( ))` takes three expressions, with `;` between them"
                raise self.error("invalid", message, first, self.at + 1)
            expressions.append(Arithmetic(word, False, word.start, word.end))
        self.end_arithmetic(first)
        self.take(";")
        before, condition, step = expressions
        body = self._loop_body("for", start)
        return Sequence((before, While(Sequence((condition,)), body, False, step)))

    def _loop_body(self, keyword: str, start: int) -> Sequence:
        if self.newlines() == "{":
            self.findings.posix = False
            self.at += 1
            return self._block("}", "{", self.at - 1)
        self.close("do", keyword, start)
        return self._block("done", keyword, start)

    def _case(self, start: int) -> Case:
        subject = self._needed_word("a word to match")
        self.newlines()
        self.close("in", "case", start)
        arms = []
        while self.newlines() not in ("esac", ""):
            opened = self.at
            # In a substitution, bash 5.2 prints `(esac)` back as `esac)`, and runs that text.
            if self.take("(") and self.look() == "esac":
                raise self.quirk("`esac` as a pattern", opened, self.at + 4)
            patterns = [self._case_pattern()]
            while self.take("|"):
                patterns.append(self._case_pattern())
            if not self.take(")"):
                raise self.unexpected("`)`", may_follow=False)
            body, terminator = self.commands(), self.look()
            if terminator not in TERMINATORS:
                arms.append((tuple(patterns), body, ";;"))
                break
            if terminator != ";;":
                self.findings.posix = False
            self.at += len(terminator)
            arms.append((tuple(patterns), body, terminator))
        self.close("esac", "case", start)
        return Case(subject, tuple(arms))
