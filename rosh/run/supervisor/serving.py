"""The supervisor's loop: each call that waits goes to the code that answers it."""

from __future__ import annotations

import errno
import os

from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.syscalls import number_of
from rosh.run.supervisor.changes import Changes
from rosh.run.supervisor.journal import Journal
from rosh.run.supervisor.listener import Call, hurry
from rosh.run.supervisor.lookup import Lookup
from rosh.run.supervisor.opens import Opens
from rosh.run.supervisor.secrets import Secrets
from rosh.run.supervisor.sockets import Sockets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def _pin_thread(call: Call) -> None:
    """A program such as ag pins its threads to processors, and complains if it cannot.

    The call only seems to work. Were it let through, the thread's number could by then belong to
    another process.
    """
    is_own = os.path.exists(f"/proc/{call.thread}/task/{call.integer(0)}")
    call.answer(0 if is_own else errno.EPERM)


class Server:
    def __init__(self, confinement: Confinement, stand_in: int, journal: Journal) -> None:
        supervision = confinement.supervision
        assert supervision
        lookup, secrets = Lookup(stand_in), Secrets(confinement, supervision)
        opens = Opens(confinement, supervision, lookup, secrets, journal)
        sockets = Sockets(confinement, lookup, journal)
        handlers = Changes(confinement, lookup, secrets, journal).handlers()
        handlers |= {"open": opens.open, "openat": opens.openat, "creat": opens.creat}
        handlers |= {"socket": sockets.socket, "connect": sockets.connect}
        handlers |= {"sched_setaffinity": _pin_thread}
        self._handlers = {number_of(name): handler for name, handler in handlers.items()}

    def serve(self, listener: int) -> NoReturn:
        """Any error but a call's own ends the supervisor, and so the line."""
        try:
            hurry(listener)
            os.chdir("/proc/self/fd")  # see Place.handle
            while True:
                try:
                    call = Call(listener)
                except (FileNotFoundError, InterruptedError):
                    continue  # the caller was killed, or this process was stopped
                try:
                    self._handlers[call.number](call)
                except OSError as error:
                    call.answer(error.errno or errno.EIO)
        finally:
            os._exit(1)
