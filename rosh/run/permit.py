"""What the runner accepts and what it gives back."""

from __future__ import annotations

from rosh.base.call import Call, State
from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from rosh.base.notes import Note
    from rosh.base.terms import LimitName, Opening
    from rosh.draft.store import Draft
    from rosh.run.companion import Companion
    from rosh.run.process.terminal import Job
    from rosh.run.sandbox.confinement import Supervision


class Restrictions(Record):
    """What the kernel holds a line to. With the defaults it may read anything, and do no more."""

    hidden: frozenset[str] = frozenset()  # real paths of files and folders that stay unreadable
    openings: frozenset[Opening] = frozenset()
    caches: tuple[str, ...] = ()  # the tools' folders, which an overlay covers with the workspace
    supervision: Supervision | None = None  # with this, secrets are hidden as they are opened
    draft: Draft | None = None  # keeps the overlay's writes, and the line's background jobs
    no_overlay: str | None = None  # why a line that asked for an overlay has none


class Limits(Record):
    """How much a whole line may use: bytes, processes and seconds. Infinity is no limit."""

    chosen: Mapping[LimitName, float]  # each takes the place of its default
    ceilings: Mapping[LimitName, float]  # each can only lower what would hold without it

    def of(self, name: LimitName, default: float) -> float:
        return min(self.chosen.get(name, default), self.ceilings.get(name, float("inf")))


class Permit(Record):
    """Permission to run one text in one folder.

    Only rosh.core.grant makes one for a user's line. probe.py makes them for its own fixed lines.
    """

    text: str
    folder: str
    environment: Mapping[str, str]  # all of bash's, apart from the scratch folder
    restrictions: Restrictions | None  # None runs it unconfined; else nothing runs without them
    workspace: str | None = None
    call: Call = Call()
    git_index: str | None = None  # an index to give git a scratch copy of
    limits: Limits | None = None
    # To make in the scratch folder first. A variable names one as `$TMPDIR/NAME`.
    files: Mapping[str, bytes] = {}
    companion: Companion | None = None


class Streams(Record):
    """Where a line's input and output go. By default they are this process's own."""

    stdin: int = 0
    stdout: int = 1
    stderr: int = 2
    background: bool = True  # the line's jobs may outlive it; never so on a terminal
    terminal: bool = False  # put a pseudo-terminal between the line and this process's streams
    # The prompt stays with a line's terminal itself, since it keeps a stopped one for later.
    attend: Callable[[Job], Result] | None = None


class Result(Record):
    status: int  # 128+N after signal N
    state: State | None = None
    exited: bool = False  # the line ended through `exit`; known only where the state is
    notes: tuple[Note, ...] = ()
    sent: tuple[str, ...] = ()  # the files that a download opened
