"""What the prompt keeps from line to line. The folder and variables are in the Session."""

from typing import TYPE_CHECKING, NamedTuple

from rosh.audit import Logged
from rosh.base.call import State
from rosh.core.context import nearest_folder
from rosh.judge.judgement import Judgement
from rosh.repl.history import FileHistory, history_file
from rosh.review.display import is_dumb
from rosh.session import Session

if TYPE_CHECKING:
    from rosh.run.process.terminal import Job


class Stopped(NamedTuple):
    """A line that Ctrl-Z has stopped."""

    title: str  # the line as it was typed
    job: "Job"
    logged: Logged | None  # its record in the audit log, which awaits its end


class Memory:
    def __init__(self, session: Session) -> None:
        session.track()
        self.session = session
        self.dumb = is_dumb(session.context.inherited)
        self.colour = not self.dumb and not session.context.inherited.get("NO_COLOR")
        self.history = FileHistory(history_file(session.context.inherited, session.policy.locked))
        self.aliases: dict[str, str] = {}
        self.vi = False
        self.jobs: dict[int, Stopped] = {}  # by number; the latest to stop comes last
        self.refusal: tuple[str, Judgement] | None = None
        self.ahead = bytearray()  # keys that were typed, and that nothing has read yet
        # Whether the person was told of stopped jobs on trying to leave.
        self.warned_now = self.warned_before = False

    @property
    def state(self) -> State:
        assert self.session.state
        return self.session.state

    @state.setter
    def state(self, state: State) -> None:
        self.session.move_to(state)

    @property
    def variables(self) -> dict[str, str]:
        special = {"PWD": self.state.folder, "?": str(self.state.status)}
        return {**self.session.context.environment, **self.state.variables, **special}

    def set_status(self, status: int) -> None:
        self.state = self.state._replace(status=status)

    def leave_missing_folder(self) -> bool:
        """Move up from a folder that has been deleted, since bash could not even `cd` from it."""
        folder = nearest_folder(self.session.context, self.state.folder)
        moved = folder != self.state.folder
        self.state = self.state._replace(folder=folder)
        return moved
