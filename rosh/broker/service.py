"""The broker itself: the parent of a line's bash, which gives each request to a worker."""

from __future__ import annotations

import _socket
import fcntl
import gc
import os

from rosh.broker import client, request, routing
from rosh.broker.line import Line
from rosh.run.children import close_all_but, shell_status
from rosh.run.process import keeper

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import NoReturn
else:
    import _signal as signal

_STOPS = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}


class Broker:
    """A permit's companion. rosh.run.launch calls `prepare`, and then `start`."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._status: int | None = None

    def prepare(self, scratch: str | None, environment: dict[str, str]) -> None:
        self._line = self._line._replace(scratches=scratch and os.path.dirname(scratch))
        routing.link(self._line.commands, scratch, environment)

    def start(self) -> None:
        """Fork. The child returns, to become bash, and this process stays as the broker."""
        self._door, lines_end = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        # This process must stop when the line does, since that is how the runner finds out. It
        # blocks all other signals, which are meant for bash.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - _STOPS)
        self._bash = os.fork()
        if not self._bash:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            self._door.close()
            os.dup2(lines_end.fileno(), client.DOOR)
            lines_end.close()
            return
        try:
            lines_end.close()
            self._stand_in()
        finally:
            os._exit(126)

    def _stand_in(self) -> NoReturn:
        gc.disable()  # collecting an old socket would close whatever now has its number
        door = self._door.detach()
        self._door = _socket.socket(fileno=fcntl.fcntl(door, fcntl.F_DUPFD_CLOEXEC, 3))
        close_all_but(self._door.fileno())
        for _ in range(3):  # no descriptor from a client may land on a standard stream
            os.open(os.devnull, os.O_RDWR)
        from rosh.broker import worker  # only here, where it loads while bash starts

        self._serve = worker.serve
        self._listen()
        while self._accept() and self._reap(os.WNOHANG):
            if self._status is not None:
                if self._accept():
                    keeper.fork(self._stay_for_background_jobs)
                    os._exit(self._status)
                break
            signal.sigwait(keeper.WAKERS)
        self._reap(0)  # each worker ends with its client
        os._exit(126 if self._status is None else self._status)

    def _stay_for_background_jobs(self) -> None:
        self._listen()
        while self._accept():
            self._reap(os.WNOHANG)
            signal.sigwait(keeper.WAKERS)

    def _listen(self) -> None:
        fcntl.fcntl(self._door, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self._door, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)

    def _accept(self) -> bool:
        """Start a worker for each waiting request. Say whether any process could send another."""
        while True:
            try:
                knock, connections = request.descriptors_from(self._door, 1, 1)
            except BlockingIOError:
                return True
            if not knock:
                return False
            for connection in connections:
                self._hand_over(connection)

    def _hand_over(self, connection: int) -> None:
        def work() -> None:
            self._door.close()
            self._serve(self._line, _socket.socket(fileno=connection))

        try:
            keeper.fork(work)
        except OSError:
            return  # too many processes: the client sees its connection close, and says so
        finally:
            os.close(connection)

    def _reap(self, options: int) -> bool:
        """Collect the children that have ended. Say whether bash runs or has left its status."""
        try:
            while (ended := os.waitpid(-1, options))[0]:
                if ended[0] == self._bash and self._status is None:
                    self._status = shell_status(ended[1])
        except ChildProcessError:
            return self._status is not None
        return True
