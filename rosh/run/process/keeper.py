"""The keeper: a process between rosh and bash, which sees to it that nothing is left behind.

Agents end a command by killing its process group. That misses any child in a group of its own,
as timeout's are, and leaves rosh no time to act. So the keeper stands outside the group, adopts
the line's orphans, and kills them all when its pipe from rosh closes.

Rosh sends orders of one byte: a signal's number, plus END if the line must not survive it. The
keeper sends one report: bash's status, whether children remain, and any error's text.
"""

from __future__ import annotations

import fcntl
import os
import time

from rosh.base.errors import RunError
from rosh.run.launch import Launch, shell_status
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


def fork(work: Callable[[], object]) -> int:
    """Do `work` in a child, which never returns into its parent's code."""
    if child := os.fork():
        return child
    try:
        work()
        os._exit(0)
    finally:
        os._exit(126)


def close_all_but(*kept: int) -> None:
    """A process that lingers must not hold the caller's pipes open."""
    low = 0
    for descriptor in sorted(kept):
        if low < descriptor:
            os.closerange(low, descriptor)
        low = descriptor + 1
    try:  # the limit may be a billion, and some Pythons would try each number
        highest = max(map(int, os.listdir("/proc/self/fd")))
    except FileNotFoundError:
        highest = os.sysconf("SC_OPEN_MAX")
    os.closerange(low, highest + 1)


class Keeper:
    """Made in a child of rosh in which ENDINGS and WAKERS are blocked."""

    def __init__(self, launch: Launch, orders: int, reports: int) -> None:
        self._launch, self._orders, self._reports = launch, orders, reports
        self._group = os.getpgrp()
        self._status: int | None = None

    def keep(self, mask: set[int]) -> None:
        """Run the line with the signal mask `mask`, and stay until its last process is gone."""
        kernel.adopt_orphans()
        gate, opener = os.pipe()
        errors, complaints = os.pipe()
        self._bash = fork(lambda: self._become_bash(gate, opener, complaints, mask))
        os.setsid()
        os.write(opener, b".")
        close_all_but(self._orders, self._reports, errors, *self._launch.locks())
        fcntl.fcntl(self._orders, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self._orders, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        reported = False
        try:
            while self._obey() and self._reap():
                if self._status is not None and not reported:
                    self._report(True, os.read(errors, 4000))
                    reported = True
                signal.sigwait(WAKERS)
        finally:
            self._kill_all()
            self._launch.remove_scratch()
        if not reported:
            self._report(False, os.read(errors, 4000))

    def _become_bash(self, gate: int, opener: int, complaints: int, mask: set[int]) -> NoReturn:
        try:
            os.close(opener)
            if not os.read(gate, 1):  # until then, a kill of the group would take the keeper too
                raise RunError("nothing was run: rosh was interrupted")
            for number in ENDINGS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            self._launch.start()
        except Exception as error:
            known = isinstance(error, RunError)
            os.write(complaints, os.fsencode(str(error) if known else f"internal error: {error!r}"))
            raise

    def _report(self, remaining: bool, error: bytes) -> None:
        status = 128 + signal.SIGKILL if self._status is None else self._status
        os.write(self._reports, bytes([status, remaining]) + error)

    def _reap(self) -> bool:
        """Collect the children that have ended, and say whether any remain."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._bash:
                    self._status = shell_status(ended[1])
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


def _signal_all(number: int, spared_group: int | None = None) -> bool:
    """Signal this process's descendants, and say whether any could be reached."""
    children: dict[int, list[tuple[int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group = file.read().rpartition(b")")[2].split()[:3]
        except (OSError, ValueError):
            continue
        children.setdefault(int(parent), []).append((int(name), int(group)))
    reached, family = False, children.pop(os.getpid(), [])
    for process, its_group in family:
        family += children.pop(process, [])
        try:
            if its_group != spared_group:
                os.kill(process, number)
                reached = True
        except OSError:
            continue  # gone, or an approved sudo
    return reached
