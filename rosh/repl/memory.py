"""What the prompt keeps from line to line. The folder and variables are in the Shell."""

import os
from typing import TYPE_CHECKING

from rosh.judge.verdict import Verdict
from rosh.line import Shell
from rosh.repl.history import FileHistory, history_file
from rosh.run.permit import State

if TYPE_CHECKING:
    from rosh.run.terminal import Job


class Memory:
    def __init__(self, shell: Shell) -> None:
        shell.track()
        shell.advice = "`why` says what decided, and what could allow it"
        self.shell = shell
        self.dumb = shell.inherited.get("TERM", "dumb") in ("dumb", "unknown", "")
        self.colour = not self.dumb and not shell.inherited.get("NO_COLOR")
        self.history = FileHistory(history_file(shell.inherited, shell.policy.locked))
        self.aliases: dict[str, str] = {}
        self.vi = False
        self.jobs: dict[int, tuple[str, Job]] = {}  # by number; the latest to stop comes last
        self.refusal: tuple[str, Verdict] | None = None
        self.ahead = bytearray()  # keys that were typed, and that nothing has read yet
        self.warning = self.warned = False  # of stopped jobs: by this line, and by the one before

    @property
    def state(self) -> State:
        assert self.shell.call.state
        return self.shell.call.state

    @state.setter
    def state(self, state: State) -> None:
        self.shell.call = self.shell.call._replace(state=state)

    @property
    def variables(self) -> dict[str, str]:
        special = {"PWD": self.state.folder, "?": str(self.state.status)}
        return {**self.shell.environment, **self.state.variables, **special}

    def set_status(self, status: int) -> None:
        self.state = self.state._replace(status=status)

    def leave_missing_folder(self) -> bool:
        """Move up from a folder that has been deleted, since bash could not even `cd` from it."""
        folder = self.state.folder
        while folder != "/" and not (os.path.isdir(folder) and os.access(folder, os.X_OK)):
            folder = os.path.dirname(folder) or "/"
        moved = folder != self.state.folder
        self.state = self.state._replace(folder=folder)
        return moved
