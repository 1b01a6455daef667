"""Where the walk over a line is, and how much more of it the judge will do."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned
    from rosh.judge.bash.scope import Scope
    from rosh.policy.model import CommandKind

# The most work for one line, counted in characters that expansion makes or that are judged a second
# time, as in loops, functions and eval.
WORK_LIMIT = 400_000
DEPTH_LIMIT = 16


class LimitError(Exception):
    """The line asks for more work than the judge will do. The text says which limit."""


class Cursor(Record):
    """Where the walk is. `Inquiry.within` changes it for the length of a `with` block."""

    source: str  # the text that the nodes' offsets point into
    outer: Spanned | None = None  # inside the text of `eval` or `bash -c`: the words that hold it
    exact: bool = True  # offsets are exact places in the line
    posix: bool = False  # inside `sh -c`
    loose: bool = False  # inside a search by denials.py; such searches do not nest
    calls: tuple[str, ...] = ()  # the functions that are running
    depth: int = 0  # how many commands this one is inside, as in `env timeout 5 ls`
    command: str = ""  # the command that is being judged
    typed: str = ""  # its name as the line spells it, which may be an alias: `npm audit`
    in_git: bool = False  # that command is git
    kind: CommandKind | None = None  # what it does if it is refused, where the policy says so
    risky: bool = False  # its entry gives a risk, so it is known to make a change

    @property
    def in_line(self) -> bool:
        """Whether a word's span is its true place in the line, so that text can be added there."""
        return self.exact and not self.outer


class Exits:
    """The states in which the shell may leave the usual order of commands."""

    def __init__(self) -> None:
        self.jumped: Scope | None = None  # at a break, continue or return
        self.aborted: Scope | None = None  # where an error can abandon the rest of a line

    def may_abort(self, scope: Scope) -> None:
        self.aborted = scope.join(self.aborted)


class Budget:
    def __init__(self) -> None:
        self.spent = 0
        self.visited: set[int] = set()  # the nodes that have been judged, by id

    def spend(self, work: int) -> None:
        self.spent += work
        if self.spent > WORK_LIMIT:
            raise LimitError("its loops, functions and expansions come to too many words to judge")
