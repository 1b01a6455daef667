"""Finding out whether a line can be supervised here."""

from __future__ import annotations

import _thread
import os

from rosh.base.obstacles import Obstacle
from rosh.run.sandbox import kernel, seccomp
from rosh.run.supervisor import listener

_YAMA = "/proc/sys/kernel/yama/ptrace_scope"


def obstacle() -> Obstacle | None:
    if not listener.can_read_memory() or _only_root_traces():
        return Obstacle("no-tracing", "a process may not read its children's memory here")
    # A filter cannot be removed, but it binds only one thread. So the trial gets its own thread.
    found: list[Obstacle | None] = []
    finished = _thread.allocate_lock()
    finished.acquire()

    def attempt() -> None:
        try:
            found.append(_try_listening())
        finally:
            finished.release()

    _thread.start_new_thread(attempt, ())
    finished.acquire()
    return found[0]


def _only_root_traces() -> bool:
    try:
        with open(_YAMA, "rb") as file:
            return int(file.read()) > 1
    except OSError:
        return False


def _try_listening() -> Obstacle | None:
    try:
        kernel.forbid_new_privileges()
        descriptor = seccomp.listen_to_nothing()
    except OSError as error:
        return Obstacle("no-listener", f"seccomp gives no listener here ({error.strerror})")
    try:
        if listener.can_give(descriptor):
            return None
        return Obstacle("no-listener", "this kernel cannot answer a call with a descriptor")
    finally:
        os.close(descriptor)
