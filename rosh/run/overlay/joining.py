"""A line's way into a draft's namespaces. Only a child can enter a PID namespace, so this forks.

stand-in    stays outside. To the runner it is bash: it stops and ends when bash does.
  reaper    adopts the line's orphans, which would otherwise go to the holder and escape the runner
    line    where `join` returns
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys

from rosh.base import process
from rosh.base.errors import REFUSED
from rosh.run.children import close_all_but, has_children, shell_status
from rosh.run.overlay import mounts
from rosh.run.sandbox import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import NoReturn

_KILLED = 128 + _signal.SIGKILL
_STOPS = {_signal.SIGTSTP, _signal.SIGTTIN, _signal.SIGTTOU}


def join(namespaces: Mapping[str, int], arrange: Callable[[], None], new_session: bool) -> None:
    """Enter these namespaces, and call `arrange` with the right to mount. Raises OSError."""
    with open("/proc/self/comm", "wb") as own_name:
        own_name.write(b"rosh")  # or `killall -9 python3`, meant for a server, would end the line
    process.hide_arguments()  # or a later `pgrep -f NAME` would find rosh, with this line's text
    sys.meta_path.clear()  # from here on, a module could be one that a line has written
    mounts.enter_users(mounts.owner(namespaces["mnt"]))
    mounts.enter(namespaces["pid"])
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals() - _STOPS)
    reports, reporter = os.pipe()
    if reaper := os.fork():
        _stand_in(reaper, reports)
    if new_session:
        os.setsid()
    for name in namespaces.keys() - {"user", "pid"}:
        mounts.enter(namespaces[name])
    try:
        arrange()
        mounts.enter_users(namespaces["user"])  # in which the account has its own number again
    except OSError:
        os.write(reporter, bytes([REFUSED, False]))
        raise
    kernel.adopt_orphans()
    if line := os.fork():
        _reap(line, reporter)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)


def _stand_in(reaper: int, reports: int) -> NoReturn:
    status, jobs_remain = _KILLED, False
    try:
        close_all_but(reports)
        if report := os.read(reports, 2):
            status, jobs_remain = report[0], bool(report[1])
        if not jobs_remain:
            os.waitpid(reaper, 0)  # or the runner would take it for a background job
    finally:
        os._exit(status)


def _reap(line: int, reporter: int) -> NoReturn:
    """Pass on the line's status, and stay until its last process is gone."""
    try:
        close_all_but(reporter)
        kernel.drop_privileges(keep_reading=False)
        while True:
            child, status = os.wait()
            if child == line:
                os.write(reporter, bytes([shell_status(status), has_children()]))
    finally:
        os._exit(0)
