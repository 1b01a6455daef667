"""The holder: the first process of a draft's namespaces, which keeps its mounts and jobs alive.

It listens on a socket in the draft's folder. Whoever connects is told how many others are
connected, and is handed the namespaces. A line stays connected while it runs. Any byte that a
caller sends ends the holder, and with it every process in the draft.

The holder sees only the real files, so nothing that a line writes can become its code.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import fcntl
import os
import select
import sys
import time

from rosh.base.records import Record

NAMESPACES = ("user", "mnt", "pid", "ipc", "uts", "net")
SOCKET, LOCK = "socket", "mounted"  # in the draft's folder; the holder has the lock while it lives
SPARE = "/dev/.rosh"  # here it mounts the draft's /tmp, the host's /dev, and each overlay
IDLE, IDLE_WITH_JOBS = 60, 3600  # seconds since the last line, after which it ends
_TICK = 1.0


class Visit(Record):
    """A connection to the holder, with the draft's namespaces. It keeps the holder alive."""

    connection: _socket.socket
    lines: int  # how many were running already
    namespaces: dict[str, int]

    def close(self) -> None:
        for descriptor in self.namespaces.values():
            os.close(descriptor)
        self.connection.close()


def visit(folder: str) -> Visit | None:
    """None if the draft in this folder has no holder."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    handle = os.open(folder, os.O_PATH)
    try:
        connection.connect(address(handle))
        room = _socket.CMSG_SPACE(4 * len(NAMESPACES))
        lines, passed, _, _ = connection.recvmsg(16, room, _socket.MSG_CMSG_CLOEXEC)
    except (FileNotFoundError, ConnectionError):
        lines = b""
    finally:
        os.close(handle)
    if not lines:
        connection.close()
        return None
    descriptors = memoryview(passed[0][2]).cast("i")
    return Visit(connection, int(lines), dict(zip(NAMESPACES, descriptors, strict=True)))


def address(folder: int) -> str:
    """A socket's address holds only 108 bytes, so this goes through the folder's descriptor."""
    return f"/proc/self/fd/{folder}/{SOCKET}"


def lines_running(folder: str) -> int:
    if found := visit(folder):
        found.close()
    return found.lines if found else 0


def is_alive(folder: str) -> bool:
    if found := visit(folder):
        found.close()
    return found is not None


def stop(folder: str) -> None:
    """End every process in the draft, and wait until that is done."""
    if found := visit(folder):
        found.connection.send(b"x")
        found.close()
    os.close(take_lock(folder))


def take_lock(folder: str) -> int:
    """Wait until the draft has no holder. The kernel leaves two mounts of one layer undefined."""
    lock = os.open(f"{folder}/{LOCK}", os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def main() -> None:
    """Bubblewrap starts this, with descriptors for the listener, the folder and the lock."""
    idle, idle_with_jobs, listener, folder, lock = map(int, sys.argv[2:])
    needed = {0, 1, 2, listener, folder, lock}
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - needed:
        os.closerange(descriptor, descriptor + 1)  # it must not hold its starter's pipes open
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)  # without handlers, process 1 gets no signals
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)  # the kernel then reaps the orphans
    try:
        _serve(_socket.socket(fileno=listener), folder, idle, idle_with_jobs)
    finally:
        while os.getpid() == 1 and _has_jobs():  # elsewhere, -1 would be all the user's processes
            os.kill(-1, _signal.SIGKILL)
            time.sleep(0.005)


def _serve(listener: _socket.socket, folder: int, idle: int, idle_with_jobs: int) -> None:
    opened = (os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in NAMESPACES)
    numbers = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in opened)
    callers: list[_socket.socket] = []
    last_use = time.monotonic()
    while os.access(SOCKET, os.F_OK, dir_fd=folder):  # else the draft has been deleted
        ready = select.select([listener, *callers], [], [], _TICK)[0]
        if callers:
            last_use = time.monotonic()
        for caller in [caller for caller in callers if caller in ready]:
            if _asks_to_stop(caller):
                return
            callers.remove(caller)
            caller.close()
        if listener in ready:
            caller = _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
            rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)]
            try:
                caller.sendmsg([b"%d" % len(callers)], rights)
                callers.append(caller)
            except ConnectionError:
                caller.close()
        elif time.monotonic() - last_use > (idle_with_jobs if _has_jobs() else idle):
            return


def _asks_to_stop(caller: _socket.socket) -> bool:
    """False if the caller has only closed its connection."""
    try:
        return bool(caller.recv(1))
    except ConnectionError:
        return False


def _has_jobs() -> bool:
    for name in os.listdir("/proc"):
        try:
            if name.isdigit() and name != "1":
                with open(f"/proc/{name}/stat", "rb") as file:
                    if file.read().rpartition(b")")[2].split()[0] != b"Z":
                        return True
        except (OSError, IndexError):
            continue  # it has just ended
    return False
