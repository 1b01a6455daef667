"""Running a permit on the caller's own descriptors. No output passes through rosh."""

from __future__ import annotations

import os

from rosh.base.errors import RunError
from rosh.base.notes import BACKGROUND
from rosh.run.children import close_all_but, shell_status
from rosh.run.launch import Launch
from rosh.run.permit import Permit, Result, Streams
from rosh.run.process import keeper
from rosh.run.process.keeper import END, ENDINGS, WAKERS, Keeper, Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import Any
else:
    import _signal as signal

_GRACE = 0.5  # seconds for jobs that may not outlive their line
_lingering: set[int] = set()  # children that stay for an earlier line's background jobs


def run(permit: Permit, streams: Streams) -> Result:
    """Run the text in bash and wait for it. Raises RunError if nothing was run.

    On the main thread, a signal that would end rosh ends the line instead.
    """
    for child in _lingering.copy():
        if _wait(child, os.WNOHANG) is not None:
            _lingering.discard(child)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS + WAKERS)
    try:
        launch, remaining = Launch(permit), False
        try:
            report, jobs_ended = _supervise(launch, streams, set(mask))
            remaining = report.remaining
            result = launch.finish(report.status)
            if jobs_ended and BACKGROUND not in result.notes:
                result = result._replace(notes=(*result.notes, BACKGROUND))
            return report.breach.mark(result) if report.breach else result
        finally:
            launch.close(in_use=remaining)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _supervise(launch: Launch, streams: Streams, mask: set[int]) -> tuple[Report, bool]:
    """The keeper's report, and whether jobs that outlived bash had to be ended."""
    keepers_orders, orders = os.pipe()
    reports, keepers_reports = os.pipe()
    endings = []

    def relay(number: int, _: object) -> None:
        # The terminal has sent its Ctrl-C to the whole group, and a pager may well survive it.
        typed = number in (signal.SIGINT, signal.SIGQUIT) and _in_foreground()
        if not typed:
            endings.append(number)
        os.write(orders, bytes([number if typed else number | END]))

    def keep() -> None:
        Keeper(launch, streams, keepers_orders, keepers_reports).keep(mask)

    handlers = {}
    try:
        try:
            child = keeper.fork(keep)
        finally:
            os.close(keepers_reports)
        handlers = _handle_endings(relay)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        packed = os.read(reports, 4096)
        signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)
        report = keeper.unpacked(packed) if packed else None
        jobs_ended = False
        if report and report.remaining and not streams.background and not launch.draft:
            jobs_ended = _end_jobs(orders, reports)
            report = report._replace(remaining=False)
        if report and report.remaining and not endings:
            stand_in = keeper.fork(lambda: _stand_in(orders, reports, mask))
            _lingering.update((child, stand_in))
            if launch.draft:  # its jobs end with the draft, not with the caller's group
                os.setpgid(stand_in, stand_in)
            return report, False
        keepers_status = _wait(child, 0)
        if report and report.error:
            raise RunError(report.error)
        if endings:
            return Report(128 + endings[0], remaining=False, error="", breach=None), False
        if not report:
            raise OSError(f"the process that watches the line ended with status {keepers_status}")
        return report, jobs_ended
    finally:
        for descriptor in (keepers_orders, orders, reports):
            os.close(descriptor)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _end_jobs(orders: int, reports: int) -> bool:
    """Wait a moment for the jobs, as a process substitution needs. Say whether any were left."""
    import select

    keepers_exit = select.poll()
    keepers_exit.register(reports)
    if keepers_exit.poll(_GRACE * 1000):
        return False
    os.write(orders, bytes([signal.SIGKILL | END]))
    return True


def _handle_endings(handler: Callable[[int, object], None]) -> dict[int, Any]:
    """Returns the signal handlers that were replaced. Only the main thread can set any."""
    heeded = [number for number in ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        return {number: signal.signal(number, handler) for number in heeded}
    except ValueError:
        return {}


def _stand_in(orders: int, reports: int, mask: set[int]) -> None:
    """Take rosh's place in the process group, so that the keeper still learns of its killing."""
    close_all_but(orders, reports)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM} - mask)
    os.read(reports, 1)


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _wait(child: int, options: int) -> int | None:
    """A child's status, or None while it runs."""
    try:
        ended, status = os.waitpid(child, options)
    except ChildProcessError:
        return 0
    return shell_status(status) if ended else None
