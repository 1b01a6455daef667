"""The immutable tree of a line. `start` and `end` are offsets into the text that was parsed."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import ParseFault


class Text(Record):
    """Literal characters, with quotes and escapes removed.

    Only unquoted text takes part in brace, tilde and file name expansion. An empty pair of quotes
    is an empty, quoted Text.
    """

    value: str
    quoted: bool


class Parameter(Record):
    """`$name` or `${PREFIXname[subscript]OPERATORoperands}`.

    `prefix` is "", "#" or "!". `operator` is as written (":-", "##", "//", "^^", "@Q", "*" and "@"
    after a "!" prefix), or ":" for a substring, whose operands are arithmetic.
    """

    name: str
    prefix: str
    subscript: Word | None
    operator: str
    operands: tuple[Word, ...]
    quoted: bool
    start: int
    end: int


class Substitution(Record):
    """Commands inside a word. `opener` is "$(", "`", "<(" or ">("."""

    opener: str
    body: Sequence
    quoted: bool
    start: int
    end: int


class Arithmetic(Record):
    """`$(( ))` or `$[ ]` inside a word, and `(( ))` as a command."""

    expression: Word
    quoted: bool
    start: int
    end: int


Part = Text | Parameter | Substitution | Arithmetic


class Word(Record):
    parts: tuple[Part, ...]
    start: int
    end: int


class Assignment(Record):
    """`name[subscript]=value`, or `+=`. An array's elements are assignments with an empty name."""

    name: str
    subscript: Word | None
    append: bool
    value: Word | None
    elements: tuple[Assignment, ...]
    start: int
    end: int


class Redirect(Record):
    """`descriptor` is "" for the operator's default, digits, or the name in `{name}>`.

    The target of a here-document ("<<" and "<<-") is its body, as a word of quoted parts.
    """

    descriptor: str
    operator: str
    target: Word
    start: int
    end: int


class Simple(Record):
    """One command. Its words hold assignments only after `declare`, `export` and their kin."""

    assignments: tuple[Assignment, ...]
    words: tuple[Word | Assignment, ...]
    redirects: tuple[Redirect, ...]
    start: int
    end: int


class Pipeline(Record):
    """Two or more commands, or any number after `!` or `time`.

    `|&` is a `2>&1` redirect added to the command on its left.
    """

    commands: tuple[Command, ...]
    negated: bool
    timed: bool
    start: int
    end: int


class Chain(Record):
    """Commands joined by `&&` and `||`; `operators[i]` follows `commands[i]`."""

    commands: tuple[Command, ...]
    operators: tuple[str, ...]


class Sequence(Record):
    """Commands that run one after the other; also the inside of `{ }`."""

    commands: tuple[Command, ...]


class Subshell(Record):
    """Commands in a process of their own. `kind` is "(", "&" or "coproc"."""

    kind: str
    body: Command
    start: int
    end: int


class If(Record):
    """Each branch is a condition and its body."""

    branches: tuple[tuple[Sequence, Sequence], ...]
    otherwise: Sequence | None


class While(Record):
    """`while` and `until`, and `for (( ; ; ))` after its first expression.

    Only the arithmetic loop has a `step`, which also runs after `continue`.
    """

    condition: Sequence
    body: Sequence
    until: bool
    step: Arithmetic | None


class For(Record):
    """`for` or `select`. Without `in`, `words` is None. The span is the name's."""

    name: str
    words: tuple[Word, ...] | None
    body: Sequence
    select: bool
    start: int
    end: int


class Case(Record):
    """Each arm is its patterns, its body and its terminator (";;", ";&" or ";;&")."""

    subject: Word
    arms: tuple[tuple[tuple[Word, ...], Sequence, str], ...]


class Conditional(Record):
    """`[[ ]]`, as its primary tests in order: an operator and one or two operands each."""

    tests: tuple[tuple[str, tuple[Word, ...]], ...]
    start: int
    end: int


class Function(Record):
    """A definition. The span is the name's."""

    name: str
    body: Command
    start: int
    end: int


class Redirected(Record):
    """A compound command with redirects."""

    command: Command
    redirects: tuple[Redirect, ...]


Command = (
    Simple
    | Pipeline
    | Chain
    | Sequence
    | Subshell
    | If
    | While
    | For
    | Case
    | Conditional
    | Arithmetic
    | Function
    | Redirected
)


class Script(Record):
    """A whole text.

    Bash reads and runs one of `lines` at a time, and an expansion error abandons only that one.
    `posix` is true if dash reads the text exactly as bash does. `bang_parenthesis` is true if the
    tree takes a `!(` for a negation, which under the option extglob would start a pattern.
    """

    lines: tuple[Sequence, ...]
    posix: bool
    bang_parenthesis: bool = False


class ParseError(Exception):
    """Text that yields no tree.

    `kind` is "invalid" (bash rejects it), "incomplete" (bash would read on), "unsupported" (bash
    may accept it, but the tree cannot account for it) or "limit".
    """

    def __init__(self, kind: ParseFault, message: str, start: int, end: int) -> None:
        super().__init__(message)
        self.kind, self.message, self.start, self.end = kind, message, start, end
