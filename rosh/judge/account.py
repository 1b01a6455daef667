"""The judge's notes on one line: what it found, and what it has spent on finding it."""

from rosh.hints import Callable, Collection, Mapping, NamedTuple, Protocol
from rosh.judge.disk import Disk
from rosh.judge.scope import Outcome, Scope
from rosh.judge.secrets import Secrets
from rosh.judge.verdict import Host, Reason, Step
from rosh.policy.entry import Entry
from rosh.policy.model import Policy, Rule
from rosh.syntax.nodes import Command, Function, Script

# In characters judged a second time (loops, functions, eval) or made by expansion.
WORK_LIMIT = 400_000


class Context(NamedTuple):
    """Where a line would run."""

    folder: str
    workspace: str | None
    environment: Mapping[str, str]  # as bash will get it
    no_sandbox: str | None  # why the kernel cannot confine it
    no_overlay: Callable[[], str | None]
    arguments: tuple[str, ...]  # $0, $1 and so on
    # What earlier lines at the prompt have left:
    variables: Mapping[str, str]
    arrays: Collection[str]
    stack: tuple[str, ...]
    callers_path: str = ""  # PATH with the workspace's folders still in it


class Spanned(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class LimitError(Exception):
    """The line asks for more work than the judge will do. The text says which limit."""


class Account:
    def __init__(
        self,
        text: str,
        policy: Policy,
        context: Context,
        disk: Disk,
        walk: "Callable[[Account, Command, Scope], Outcome]",
    ) -> None:
        self.text, self.policy, self.context, self.disk = text, policy, context, disk
        self.walk = walk  # words and commands hold further commands
        self.secrets = Secrets.of(policy, context.environment.get("HOME"), disk)
        self.reasons: list[Reason] = []
        self.steps: list[Step] = []
        self.scripts: dict[str, Script] = {}

        # What running the line will take.
        self.opens: set[str] = set()
        self.environment: dict[str, str] = {}
        self.assigned: dict[str, Spanned] = {}  # each variable that it sets, and where
        self.repositories: dict[str, str] = {}  # git's own folder, and where git runs
        self.found: set[str] = set()  # secrets inside the trees that it reads
        self.credentials: set[str] = set()
        self.listed: set[str] = set()  # folders whose names may become arguments
        self.unseen = False  # it may open files that the judge cannot name
        self.exposed = False  # a program other than git may come upon a secret
        self.hosts: dict[tuple[str, int], Host] = {}
        self.insertions: dict[int, set[str]] = {}

        # Descriptors: what each was pointed at, and where one is opened again for writing.
        self.sources: dict[str, set[str]] = {}
        self.reopened: list[tuple[str, Reason]] = []

        # Where the walk is.
        self.source = text  # the text that the nodes' offsets point into
        self.outer: Spanned | None = None  # inside inner text: the words that hold it
        self.exact = True  # offsets are exact places in the line
        self.posix = False  # inside `sh -c`
        self.depth = 0
        self.calls: list[str] = []
        self.defined: dict[int, tuple[Function, Scope, str, Spanned | None]] = {}
        self.jumped: Scope | None = None  # at a break, continue or return
        self.aborted: Scope | None = None  # where an error can abandon the rest of a line
        self.visited: set[int] = set()
        self.work = 0

    def note(
        self, verdict: str, message: str, at: Spanned, hint: str = "", rule: str | None = None
    ) -> None:
        self.reasons.append(self.reason(verdict, message, at, hint, rule))

    def reason(
        self, verdict: str, message: str, at: Spanned, hint: str = "", rule: str | None = None
    ) -> Reason:
        at = self.outer or at
        return Reason(verdict, message, at.start, at.end, hint or None, rule)

    def refuse(self, message: str, at: Spanned, hint: str = "", rule: str | None = None) -> None:
        self.note("ask", message, at, hint, rule)

    def confine(self, message: str, at: Spanned, rule: str | None = None) -> None:
        self.note("allow", message, at, "", rule)

    def lose_sight(self, message: str, at: Spanned) -> None:
        """Confine the line because it may run or read anything."""
        self.confine(message, at)
        self.unseen = self.exposed = True

    def may_abort(self, scope: Scope) -> None:
        self.aborted = scope.join(self.aborted)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > WORK_LIMIT:
            raise LimitError("its loops, functions and expansions come to too many words to judge")

    def written(self, at: Spanned) -> str:
        return self.source[at.start : at.end]

    def quote(self, at: Spanned) -> str:
        return quoted(self.written(at))


def quoted(text: str) -> str:
    """A piece of the line, cut to fit in a message."""
    text = text.replace("\0", "...")
    return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"


def cite(rule: Rule | Entry) -> str:
    if isinstance(rule, Entry):
        return f"{rule.name} in {rule.source}"
    return f'"{rule.pattern}" = {rule.verdict} in {rule.source}'
