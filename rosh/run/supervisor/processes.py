"""Starting the stand-in and the supervisor, and their part in the line's life and end."""

from __future__ import annotations

import _socket
import _thread
import gc
import os
import struct

from rosh.run.children import close_all_but, has_children, shell_status
from rosh.run.sandbox import kernel, landlock, seccomp
from rosh.run.sandbox.confinement import Confinement
from rosh.run.supervisor.journal import Journal
from rosh.run.supervisor.opens import WAKE
from rosh.run.supervisor.serving import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import NoReturn
else:
    import _signal as signal

_KILLED = 128 + signal.SIGKILL


def start(confinement: Confinement) -> None:
    """Returns in a confined and supervised grandchild, with this process's descriptors and mask.

    Nothing is imported from here on: in an overlay, the line could have rewritten it.
    """
    landlock.restrict(confinement)
    journal = Journal(confinement.journal, keep_name="processes" in confinement.openings)
    server, stand_in = Server(confinement, os.getpid(), journal), os.getpid()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    reports, reporter = os.pipe()
    kernel.adopt_orphans()
    if supervisor := os.fork():
        _stand_in(supervisor, reports, journal)
    kernel.adopt_orphans()
    ours, theirs = _socket.socketpair()
    if bash := os.fork():
        try:
            gc.freeze()  # an old object would close its descriptor, whose number is used again
            close_all_but(ours.fileno(), reporter, journal.descriptor)
            _supervise(server, ours)
            _reap(bash, stand_in, reporter)
        finally:
            os._exit(1)
    landlock.restrict(confinement)
    listener = seccomp.restrict(confinement)
    theirs.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    os.close(listener)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _supervise(server: Server, channel: _socket.socket) -> None:
    os.setpgid(0, 0)  # out of reach of the terminal's keys, and of the line's `kill 0`
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # so that nobody waits for it to stop
    signal.signal(WAKE, lambda *_: None)
    _, passed, _, _ = channel.recvmsg(1, _socket.CMSG_SPACE(4))
    if passed:  # else the child has failed, and says why
        _thread.start_new_thread(server.serve, struct.unpack("i", passed[0][2]))


def _reap(bash: int, stand_in: int, reporter: int) -> NoReturn:
    """Pass on what becomes of bash, and stay until the line's last process is gone."""
    while True:
        try:
            child, status = os.waitpid(-1, os.WUNTRACED | os.WCONTINUED)
        except ChildProcessError:
            os._exit(0)
        if child != bash or os.getppid() != stand_in:
            continue
        os.kill(stand_in, signal.SIGSTOP if os.WIFSTOPPED(status) else signal.SIGCONT)
        if os.WIFEXITED(status) or os.WIFSIGNALED(status):
            os.write(reporter, bytes([shell_status(status), has_children()]))
            bash = 0


def _stand_in(supervisor: int, reports: int, journal: Journal) -> NoReturn:
    status = _KILLED
    try:
        close_all_but(reports, journal.descriptor)
        if report := os.read(reports, 2):
            status, jobs_remain = report
            if not jobs_remain:
                os.waitpid(supervisor, 0)  # or the runner would take it for a background job
        else:
            journal.add("lost")
            _kill_all()
    finally:
        os._exit(status)


def _kill_all() -> None:
    """Kill all descendants. This process adopts a killed child's children, and kills them next."""
    while True:
        with open("/proc/thread-self/children", "rb") as file:
            for child in file.read().split():
                os.kill(int(child), signal.SIGKILL)
        try:
            os.wait()
        except ChildProcessError:
            return
