"""Words into arguments, as far as that can be known before the line runs."""

from __future__ import annotations

import os

from rosh.base.records import Record
from rosh.judge.bash import variables
from rosh.judge.bash.scope import (
    COUNTERS,
    DEFAULT_IFS,
    IN_SCRATCH,
    NUMBER,
    OPAQUE,
    PIPE,
    SCRATCH,
    UNKNOWN,
    Scope,
    in_scratch,
)
from rosh.judge.inquiry import Inquiry
from rosh.judge.judgement import Step
from rosh.syntax.nodes import Arithmetic, Assignment, Parameter, Part, Substitution, Text, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from rosh.base.terms import Spanned

    Origin = Literal[
        "literal",
        "folded",  # from a known variable, or the only match of a glob
        "glob",  # one of several matches, whose order depends on the locale
        "number",  # all that is computed in it is a number
        "placeholder",  # a wrapper fills it in
        "found",  # find fills it in with a file of a tree that has been searched for secrets
        "scratch",  # a path in the line's own TMPDIR
        "array",  # an assignment of a list, given to `declare`
        "computed",
    ]


_SPECIAL = frozenset("{~*?[(")


class Argument(Record):
    """One argument. A NUL in its text stands for whatever is computed there."""

    text: str
    start: int
    end: int
    origin: Origin = "literal"


class Expansion:
    """Expands words in order. Expanding can set variables, so `scope` moves along."""

    def __init__(self, inquiry: Inquiry, scope: Scope) -> None:
        self.inquiry, self.scope = inquiry, scope

    def fields(self, word: Word) -> list[Argument]:
        """The arguments that a word becomes: braces, tilde, substitutions, splitting, globs."""
        text = ""
        for part in word.parts:
            if type(part) is not Text or not (part.quoted or _SPECIAL.isdisjoint(part.value)):
                break
            text += part.value
        else:
            return [Argument(text, word.start, word.end)]
        if any(type(p) is Text and not p.quoted and "(" in p.value for p in word.parts):
            self.text(word)  # an extended pattern, which only bash expands
            self.inquiry.needs.mark_gathers()
            return [Argument(UNKNOWN, word.start, word.end, "computed")]
        if not any(type(p) is Text and not p.quoted and "{" in p.value for p in word.parts):
            return self._split(word.parts, word)

        from rosh.judge.bash import braces

        try:
            alternatives = braces.expand(self.inquiry, word.parts)
        except braces.OddBracesError as error:
            if error.risky:
                message = f"the braces in {self.inquiry.quote(word)} can make new expansions"
                self.inquiry.ask("evaluation", message, word, "quote them if they are plain text")
            self.text(word)
            return [Argument(UNKNOWN, word.start, word.end, "computed")]
        return [field for parts in alternatives for field in self._split(parts, word)]

    def text(self, word: Word) -> str:
        """A word's value where bash neither splits nor globs it: a constant, or text with NULs."""
        values = [self._part(part) for part in self._tilde(word.parts, assigned=True)]
        if values in ([NUMBER], [SCRATCH]):
            return values[0]
        return IN_SCRATCH if in_scratch(values) else "".join(map(_plain, values))

    def arithmetic(self, word: Word, at: Spanned, sure: bool = False) -> None:
        from rosh.judge.bash import arithmetic

        values = [self._part(part) for part in word.parts]
        if any(UNKNOWN in value and value != NUMBER for value in values):
            message = f"{self.inquiry.quote(at)} evaluates text that may not be a number"
            self.inquiry.lose_sight("evaluation", message, at)
        text = "".join(map(_plain, values))
        before = self.scope
        self.scope = arithmetic.evaluate(self.inquiry, self.scope, text, at, sure)
        if not sure:
            self.inquiry.exits.may_abort(before.join(self.scope))

    def assigned(self, assignment: Assignment) -> str:
        """The value that an assignment gives its variable."""
        if assignment.subscript:
            self.arithmetic(assignment.subscript, assignment)
        for element in assignment.elements:
            self.inquiry.exits.may_abort(self.scope)
            if element.subscript or not element.value:
                self.assigned(element)
            else:
                self.fields(element.value)
        if assignment.value is None:
            return OPAQUE
        value = self.text(assignment.value)
        if value == IN_SCRATCH:
            self.inquiry.findings.temporary.add(assignment.name)
        if assignment.subscript:
            self.inquiry.exits.may_abort(self.scope)
            return OPAQUE
        return UNKNOWN if assignment.append else value

    def _split(self, parts: tuple[Part, ...], word: Word) -> list[Argument]:
        fields: list[list[tuple[str, bool]]] = [[]]
        origin: Origin = "literal"
        parts = self._tilde(parts, assigned=False)
        before = self.scope.value("IFS")
        values = [self._part(part) for part in parts]
        usual_ifs = before == self.scope.value("IFS") == DEFAULT_IFS
        for number, (part, value) in enumerate(zip(parts, values, strict=True)):
            if isinstance(part, Text):
                fields[-1].append((value, part.quoted))
                origin = "computed" if value == UNKNOWN else origin
                continue
            whole = part.quoted or (isinstance(part, Substitution) and part.opener in ("<(", ">("))
            if _runs_on(part, parts[number + 1 : number + 2]) or not (whole or usual_ifs):
                value = UNKNOWN
            if UNKNOWN in value:
                origin = "number" if value == NUMBER and origin != "computed" else "computed"
                fields[-1].append((UNKNOWN, True))
                continue
            origin = "folded" if origin == "literal" else origin
            self.inquiry.budget.spend(len(value))
            for count, piece in enumerate([value] if whole else _at_blanks(value)):
                if count:
                    fields.append([])
                if piece or whole:
                    fields[-1].append((piece, whole))
        if len(fields) == 1 and in_scratch(values):
            origin = "scratch"
        return [found for field in fields if field for found in self._glob(field, origin, word)]

    def _glob(self, pieces: list[tuple[str, bool]], origin: Origin, word: Word) -> list[Argument]:
        text = "".join(piece for piece, _ in pieces)
        bare = "".join(piece for piece, quoted in pieces if not quoted)
        if "*" not in bare and "?" not in bare and "]" not in bare.partition("[")[2]:
            return [Argument(text, word.start, word.end, origin)]
        if UNKNOWN in text:
            return [Argument(text, word.start, word.end, "computed")]

        from rosh.judge.bash import globs

        self.inquiry.needs.mark_gathers()
        if self.inquiry.cursor.posix:
            self.inquiry.lose_sight(
                "dialect", "sh may match file names differently from bash", word
            )
        folders = self.scope.folders
        paths = globs.expand(self.inquiry, folders[0] if len(folders) == 1 else UNKNOWN, pieces)
        if paths is None:
            import re

            lead = re.split(r"[*?\[]", text)[0]
            return [Argument(lead + UNKNOWN, word.start, word.end, "computed")]
        origin = "glob" if len(paths) > 1 else "folded"
        return [Argument(path, word.start, word.end, origin) for path in paths or [text]]

    def _tilde(self, parts: tuple[Part, ...], assigned: bool) -> tuple[Part, ...]:
        bare = [part.value for part in parts if isinstance(part, Text) and not part.quoted]
        if not any("~" in text for text in bare):
            return parts
        first = parts[0]
        lead = first.value if isinstance(first, Text) and not first.quoted else ""
        import re

        # Bash also expands a tilde after `=` or `:` in whatever looks like an assignment.
        if (assigned or re.match(r"\w+(\[|\+?=)", lead)) and any(
            ":~" in text or "=~" in text for text in bare
        ):
            return (*parts, Text(UNKNOWN, True))
        if not lead.startswith("~"):
            return parts
        prefix, slash, rest = lead.partition("/")
        if prefix == "~":
            home = self.scope.value("HOME")
        else:
            home = os.path.expanduser(prefix) if prefix[1].isalpha() else UNKNOWN
        if (len(parts) > 1 and not slash) or ":" in prefix or UNKNOWN in home:
            home = UNKNOWN
        return (Text(home, True), Text(slash + rest, False), *parts[1:])

    def _part(self, part: Part) -> str:
        match part:
            case Text():
                return part.value
            case Parameter():
                return self._parameter(part)
            case Arithmetic():
                self.arithmetic(part.expression, part)
                return NUMBER
            case Substitution():
                inquiry, cursor = self.inquiry, self.inquiry.cursor
                exact = cursor.exact and part.opener != "`"
                first = len(inquiry.findings.steps)
                with inquiry.within(cursor._replace(exact=exact), own_process=True):
                    inquiry.walk(inquiry, part.body, self.scope)
                if part.opener in ("<(", ">("):
                    return PIPE
                scratch = inquiry.policy.writes != "refused"
                return (
                    IN_SCRATCH
                    if scratch and _is_mktemp(inquiry.findings.steps[first:])
                    else UNKNOWN
                )
            case _:
                from typing import assert_never  # type: ignore[unreachable]

                return assert_never(part)

    def _parameter(self, part: Parameter) -> str:
        inquiry = self.inquiry
        value = self.scope.value(part.name)
        if value == OPAQUE and part.name in inquiry.findings.temporary:
            # As after `local f=$(mktemp)`. If this guess is wrong, the kernel refuses the write.
            value = IN_SCRATCH
        variables.note_read(inquiry, self.scope, part.name)
        if inquiry.cursor.posix and part.name in COUNTERS and part.name.isalpha():
            value = UNKNOWN  # dash leaves $UID and $RANDOM empty
        if not (part.prefix or part.operator or part.subscript):
            inquiry.budget.spend(len(value) // 8)
            return value
        inquiry.exits.may_abort(self.scope)
        every = part.subscript is not None and _literal(part.subscript) in ("@", "*")
        if part.subscript and not every:
            self.arithmetic(part.subscript, part)
        listing = part.operator in ("*", "@") or (every and not part.operator)
        if part.prefix == "!" and not listing:
            from rosh.judge.bash import arithmetic

            name = UNKNOWN if part.subscript else value
            variables.note_read(inquiry, self.scope, name)
            self.scope = arithmetic.reference(inquiry, self.scope, name, part)
        elif part.prefix == "!" and not every:  # `${!API*}` lists the names that start so
            names = [name for name in inquiry.context.inherited if name.startswith(part.name)]
            variables.note_withheld(inquiry, names)
        for operand in part.operands:
            if part.operator == ":":
                self.arithmetic(operand, part)
            else:
                self.text(operand)
        if part.operator == "@P":
            inquiry.ask(
                "evaluation",
                f"{inquiry.quote(part)} runs the commands in the variable's value",
                part,
            )
        elif part.operator in ("=", ":="):
            if part.prefix:
                inquiry.ask(
                    "variable-name",
                    f"{inquiry.quote(part)} sets a variable by a computed name",
                    part,
                )
            stored = OPAQUE if part.subscript else UNKNOWN
            self.scope = variables.assign(inquiry, self.scope, part.name, stored, part)
        if part.prefix == "#" and not part.operator:
            return NUMBER
        plain = not part.prefix and not part.subscript and part.operator in (":-", "-", ":?")
        is_set = value in (NUMBER, SCRATCH, IN_SCRATCH) or (value and UNKNOWN not in value)
        return value if plain and is_set else UNKNOWN


def _at_blanks(value: str) -> list[str]:
    """The value split by the default IFS. A blank at either end leaves an empty piece there."""
    import re

    return re.split("[ \t\n]+", value)


def _is_mktemp(steps: list[Step]) -> bool:
    return len(steps) == 1 and steps[0].name == "mktemp" and steps[0].verdict == "allow"


def _plain(value: str) -> str:
    return UNKNOWN if UNKNOWN in value else value


def _literal(word: Word) -> str:
    return "".join(part.value if isinstance(part, Text) else UNKNOWN for part in word.parts)


def _runs_on(part: Part, following: tuple[Part, ...]) -> bool:
    """Whether brace expansion has lengthened a variable's name: `$a{b,c}` is `$ab $ac`."""
    if not isinstance(part, Parameter) or part.quoted or not following:
        return False
    after = following[0]
    if not isinstance(after, Text) or after.quoted or not after.value:
        return False
    braced = part.end - part.start == len(part.name) + len("${}")
    return not braced and variables.is_name("a" + after.value[0])
