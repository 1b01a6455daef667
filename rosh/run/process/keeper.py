"""The keeper: a process between rosh and bash, which sees to it that nothing is left behind.

Agents end a command by killing its process group. That misses any child in a group of its own,
as timeout's are, and leaves rosh no time to act. So the keeper stands outside the group, adopts
the line's orphans, and kills them all when its pipe from rosh closes.

Rosh sends orders of one byte: a signal's number, plus END if the line must not survive it. The
keeper sends one Report. It also holds the line to its limits, background jobs included.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import time

from rosh.base.errors import RunError
from rosh.base.records import Record
from rosh.run.children import close_all_but, shell_status
from rosh.run.launch import Launch
from rosh.run.limits import KILLED, Breach
from rosh.run.permit import Streams
from rosh.run.sandbox import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import NoReturn
else:
    import _signal as signal

END = 0x80
ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
WAKERS = (signal.SIGCHLD, signal.SIGIO)
_GRACE = 1.0  # seconds between a signal that ends the line and SIGKILL
_PAUSE = 0.005
_LONGEST_ERROR = 1000  # bytes; so that a report is one atomic write to its pipe


class Report(Record):
    status: int  # bash's
    remaining: bool  # background jobs are still running
    error: str  # why nothing was run, if so
    breach: Breach | None

    def packed(self) -> bytes:
        breach = (self.breach.status, self.breach.message) if self.breach else None
        return marshal.dumps((self.status, self.remaining, self.error, breach))


def unpacked(packed: bytes) -> Report:
    status, remaining, error, breach = marshal.loads(packed)
    return Report(status, remaining, error, Breach(*breach) if breach else None)


def fork(work: Callable[[], object]) -> int:
    """Do `work` in a child, which never returns into its parent's code."""
    if child := os.fork():
        return child
    try:
        work()
        os._exit(0)
    finally:
        os._exit(126)


class Keeper:
    """Make this in a child of rosh, with the signals in ENDINGS and WAKERS blocked."""

    def __init__(self, launch: Launch, streams: Streams, orders: int, reports: int) -> None:
        self._launch, self._streams = launch, streams
        self._orders, self._reports = orders, reports
        self._group = os.getpgrp()
        self._status: int | None = None
        self._orphaned = False  # the background jobs have lost their supervisor

    def keep(self, mask: set[int]) -> None:
        """Run the line with the signal mask `mask`, and stay until its last process is gone."""
        kernel.adopt_orphans()
        # Where the caller ignores SIGCHLD, the kernel would discard bash's status.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        gate, opener = os.pipe()
        errors, complaints = os.pipe()
        self._bash = fork(lambda: self._become_bash(gate, opener, complaints, mask))
        os.setsid()
        os.write(opener, b".")
        close_all_but(self._orders, self._reports, errors, *self._launch.locks())
        fcntl.fcntl(self._orders, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self._orders, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        watch, reported = self._launch.watch(), False
        try:
            while self._obey() and self._reap() and not self._orphaned:
                # Background jobs are measured first: once rosh has gone, there can be no note.
                if self._status is not None and not reported and not watch.look():
                    self._report(errors, remaining=True, breach=None)
                    reported = True
                if watch.breach:
                    break
                watch.wait(WAKERS)
            watch.look_back()
        finally:
            self._kill_all()
            watch.close()
            self._launch.remove_scratch()
        if not reported:
            self._report(errors, remaining=False, breach=watch.breach)

    def _become_bash(self, gate: int, opener: int, complaints: int, mask: set[int]) -> NoReturn:
        try:
            os.close(opener)
            # Wait until the keeper has left the group, so that killing the group cannot kill it.
            if not os.read(gate, 1):
                raise RunError("nothing was run: rosh was interrupted")
            for number in ENDINGS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            _redirect(self._streams)
            self._launch.start()
        except Exception as error:
            known = isinstance(error, RunError)
            os.write(complaints, os.fsencode(str(error) if known else f"internal error: {error!r}"))
            raise

    def _report(self, errors: int, remaining: bool, breach: Breach | None) -> None:
        status = KILLED if self._status is None else self._status
        error = os.fsdecode(os.read(errors, _LONGEST_ERROR))
        os.write(self._reports, Report(status, remaining, error, breach).packed())

    def _reap(self) -> bool:
        """Collect the children that have ended, and say whether any remain."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._bash:
                    self._status = shell_status(ended[1])
                elif self._status is not None and self._launch.leaves_a_supervisor():
                    self._orphaned = True
        except ChildProcessError:
            return False
        return True

    def _obey(self) -> bool:
        """Carry out rosh's orders, and say whether the line may go on."""
        try:
            orders = os.read(self._orders, 256)
        except BlockingIOError:
            return True
        for order in orders:
            if order & END:
                _signal_all(order & ~END)
                _signal_all(signal.SIGCONT)
                deadline = time.monotonic() + _GRACE
                while self._reap() and time.monotonic() < deadline:
                    time.sleep(_PAUSE)
                return False
            _signal_all(order, spared_group=self._group)
        return bool(orders) and self._obey()

    def _kill_all(self) -> None:
        # A process may fork while the others are killed, hence the loop.
        while self._reap() and _signal_all(signal.SIGKILL):
            time.sleep(_PAUSE)
        self._reap()


def _redirect(streams: Streams) -> None:
    """Put the streams at 0, 1 and 2. Each is copied first, since one may be in another's place."""
    sources = (streams.stdin, streams.stdout, streams.stderr)
    copies = {
        target: fcntl.fcntl(source, fcntl.F_DUPFD_CLOEXEC, 3)
        for target, source in enumerate(sources)
        if source != target
    }
    for target, copy in copies.items():
        os.dup2(copy, target)


def _signal_all(number: int, spared_group: int | None = None) -> bool:
    from rosh.run.process.family import Family

    return Family().send(number, spared_group)
