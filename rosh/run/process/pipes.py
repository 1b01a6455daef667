"""Running a permit on the caller's own descriptors. No output passes through rosh."""

from __future__ import annotations

import os

from rosh.base.errors import RunError
from rosh.run.launch import Launch, shell_status
from rosh.run.permit import Permit, Result, Streams
from rosh.run.process import keeper
from rosh.run.process.keeper import END, ENDINGS, WAKERS, Keeper

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

_lingering: list[int] = []  # children that stay for an earlier line's background jobs


def run(permit: Permit, streams: Streams) -> Result:
    """Run the text in bash and wait for it. Call this from the main thread.

    Raises RunError if nothing was run.
    """
    _lingering[:] = [child for child in _lingering if _wait(child, os.WNOHANG) is None]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS + WAKERS)
    try:
        launch, remaining = Launch(permit), False
        try:
            status, remaining = _supervise(launch, set(mask))
            return launch.finish(status)
        finally:
            launch.close(in_use=remaining)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _supervise(launch: Launch, mask: set[int]) -> tuple[int, bool]:
    """Return the line's status, and whether it left background jobs."""
    keepers_orders, orders = os.pipe()
    reports, keepers_reports = os.pipe()
    endings = []

    def relay(number: int, _: object) -> None:
        # The terminal has sent its Ctrl-C to the whole group, and a pager may well survive it.
        typed = number in (signal.SIGINT, signal.SIGQUIT) and _in_foreground()
        if not typed:
            endings.append(number)
        os.write(orders, bytes([number if typed else number | END]))

    # Where the caller ignores SIGCHLD, the kernel would discard bash's status.
    handlers = {signal.SIGCHLD: signal.signal(signal.SIGCHLD, signal.SIG_DFL)}
    try:
        try:
            child = keeper.fork(lambda: Keeper(launch, keepers_orders, keepers_reports).keep(mask))
        finally:
            os.close(keepers_reports)
        for number in ENDINGS:
            if signal.getsignal(number) != signal.SIG_IGN:
                handlers[number] = signal.signal(number, relay)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        report = os.read(reports, 4096)
        signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)
        remaining = bool(report and report[1]) and not endings
        if remaining:
            _lingering.extend((child, keeper.fork(lambda: _stand_in(orders, reports, mask))))
        else:
            keepers_status = _wait(child, 0)
        if report[2:]:
            raise RunError(os.fsdecode(report[2:]))
        if not report and not endings:
            raise OSError(f"the process that watches the line ended with status {keepers_status}")
        return 128 + endings[0] if endings else report[0], remaining
    finally:
        for descriptor in (keepers_orders, orders, reports):
            os.close(descriptor)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _stand_in(orders: int, reports: int, mask: set[int]) -> None:
    """Take rosh's place in the process group, so that the keeper still learns of its killing."""
    keeper.close_all_but(orders, reports)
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
