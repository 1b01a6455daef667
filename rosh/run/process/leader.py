"""The process that leads a terminal's session, and runs bash there as its foreground job.

The kernel drops Ctrl-Z for a process group that has no parent in its session, so bash cannot be
the leader itself. The leader stays outside the sandbox, waits, reports, and holds the line to
its limits.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, NoReturn

from rosh.base.errors import RunError
from rosh.run.children import close_all_but, has_children, shell_status
from rosh.run.launch import Launch
from rosh.run.limits import Watch
from rosh.run.process import keeper
from rosh.run.process.family import Family
from rosh.run.sandbox import kernel

# Each report is one packet. The last one is bash's status, in digits.
STARTED = b"started"
STOPPED = b"stopped"
FAILED = b"failed: "
BREACH = b"breach: "  # then the status for it, a space, and its message

_KEYS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_HELD = (*_KEYS, signal.SIGHUP, signal.SIGTERM, signal.SIGWINCH, signal.SIGCHLD)
_KILLINGS = 100


class Member(NamedTuple):
    group: int
    stoppable: bool  # it is not stopped yet, and does not ignore Ctrl-Z


def lead(launch: Launch, channel: int, stdin: int) -> NoReturn:
    """Wait for a word from rosh, start the job, and stay until the terminal hangs up."""
    watch = None
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, _HELD)
        for number in _HELD:
            signal.signal(number, signal.SIG_DFL)
        # pexpect waits for a pipe that an exec would close, and this process never executes.
        close_all_but(*{0, 1, 2, channel, stdin})
        kernel.adopt_orphans()
        if os.read(channel, 1):
            watch = launch.watch()
            _follow(keeper.fork(lambda: _become_bash(launch, channel, stdin)), channel, watch)
    finally:
        try:
            _kill_all()
            if watch and watch.limited:  # unlike an approved line, it may not leave a daemon
                if has_children():
                    Family().kill()
                watch.close()
            launch.remove_scratch()
        finally:
            os._exit(0)


def _become_bash(launch: Launch, channel: int, stdin: int) -> None:
    try:
        os.setpgid(0, 0)
        os.tcsetpgrp(0, os.getpid())
        os.dup2(stdin, 0)
        os.write(channel, STARTED)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        launch.start()
    except Exception as error:
        message = str(error) if isinstance(error, RunError) else f"nothing was run: {error!r}"
        os.write(channel, FAILED + os.fsencode(message))


def _follow(job: int, channel: int, watch: Watch) -> None:
    # SIGHUP comes when rosh has finished with the terminal, or has died.
    while watch.wait((signal.SIGCHLD, signal.SIGHUP)) != signal.SIGHUP:
        for child, status in _changes():
            if child != job:
                continue  # an orphan of the line's
            if os.WIFSTOPPED(status):
                os.write(channel, STOPPED)
                continue
            job = 0
            watch.look_back()
            if breach := watch.breach:
                os.write(channel, BREACH + f"{breach.status} {breach.message}".encode())
            os.write(channel, b"%d" % shell_status(status))


def _changes() -> Iterator[tuple[int, int]]:
    """The children that have stopped or ended, each with its status."""
    with suppress(ChildProcessError):
        while (change := os.waitpid(-1, os.WUNTRACED | os.WNOHANG))[0]:
            yield change


def _kill_all() -> None:
    # A process may fork while the others are killed, and an approved sudo cannot be killed at all.
    for _ in range(_KILLINGS):
        if not send(os.getpid(), signal.SIGKILL):
            return
        time.sleep(0.005)


def members(leader: int) -> list[Member]:
    """The living processes in a leader's session, apart from itself. See proc_pid_stat(5)."""
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError, ValueError, IndexError):
            if pid != leader and os.getsid(pid) == leader:
                with open(f"/proc/{pid}/stat", "rb") as file:
                    fields = file.read().rpartition(b")")[2].split()
                state, group, ignored = fields[0], fields[2], int(fields[30])
                ignores = bool(ignored & (1 << (signal.SIGTSTP - 1)))
                if state not in b"ZX":
                    found.append(Member(int(group), state not in b"Tt" and not ignores))
    return found


def send(leader: int, number: int, spare: int = 0) -> bool:
    """Signal the session's process groups, and say whether there were any.

    There can be several: `timeout` makes one of its own, which the terminal's keys do not reach.
    """
    found = members(leader)
    if number == signal.SIGSTOP:  # a supervisor that is stopped in mid-answer gives a wrong one
        found = [member for member in found if member.stoppable]
    groups = {member.group for member in found} - {spare, leader}
    for group in groups:
        with suppress(OSError):
            os.killpg(group, number)
    return bool(groups)
