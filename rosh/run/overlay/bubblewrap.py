"""Finding bubblewrap, and finding out whether it works here."""

import functools
import os
import time

from rosh.base.obstacles import Obstacle
from rosh.run import scratch

SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
MISSING = Obstacle("no-bubblewrap", "bubblewrap (bwrap) is not installed")
_OLDEST = (0, 11)
_REMEMBERED = 3600  # seconds


def find(path: str, workspace: str | None) -> str | None:
    """The program on a PATH or in a system folder, but never one that the workspace supplies."""
    untrusted = (f"{os.path.realpath(workspace)}/",) if workspace else ()
    for folder in (*path.split(":"), *SYSTEM_FOLDERS):
        program = f"{folder}/bwrap"
        if folder.startswith("/") and os.path.isfile(program) and os.access(program, os.X_OK):
            real, holder = os.path.realpath(program), f"{os.path.realpath(folder)}/"
            if folder in SYSTEM_FOLDERS:  # even where the workspace is /usr
                return real
            if not real.startswith(untrusted) and not holder.startswith(untrusted):
                return real
    return None


def isolation(network: bool) -> list[str]:
    """The options that every overlay has."""
    options = ["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--unshare-uts"]
    if not network:
        options.append("--unshare-net")
    options += ["--cap-drop", "ALL"]
    if os.geteuid() == 0:
        options += ["--cap-add", "CAP_SYS_ADMIN"]  # boot.py needs it once, and drops it
    # Root owns the entries of /proc, and their modes are shared by every mount of it.
    options += ["--ro-bind", "/", "/", "--proc", "/proc", "--remount-ro", "/proc"]
    return [*options, "--dev", "/dev", "--perms", "1777", "--tmpfs", "/tmp"]


@functools.cache
def fault(program: str, workspace: str | None) -> Obstacle | None:
    """Why this program cannot make an overlay, if it cannot.

    A trial takes milliseconds, so a success leaves a marker file for later processes. An outdated
    marker is no danger: the line then fails to start, and the marker is removed.
    """
    marker = _marker(program, workspace)
    if marker and _holds(marker):
        return None
    import contextlib

    found = _try_out(program)
    if marker and not found:
        with contextlib.suppress(OSError), open(marker, "w") as file:
            file.write(_circumstances())
    return found


def _holds(marker: str) -> bool:
    try:
        with open(marker) as file:
            recent = abs(time.time() - os.fstat(file.fileno()).st_mtime) < _REMEMBERED
            return recent and file.read() == _circumstances()
    except OSError:
        return False


def _circumstances() -> str:
    """What a remembered success depends on. Inside an agent's own sandbox, bubblewrap may fail."""
    with open("/proc/self/status") as status:
        filters = [row for row in status if row.startswith(("Seccomp", "NoNewPrivs"))]
    return f"{os.readlink('/proc/self/ns/user')}\n{''.join(filters)}"


def forget(program: str, workspace: str | None) -> None:
    import contextlib

    fault.cache_clear()
    if marker := _marker(program, workspace):
        with contextlib.suppress(OSError):
            os.unlink(marker)


def _marker(program: str, workspace: str | None) -> str | None:
    found = os.stat(program)
    parent = next(scratch.parents(None, workspace), None)
    return parent and f"{parent}/bwrap-{found.st_ino}-{found.st_ctime_ns}"


def _try_out(program: str) -> Obstacle | None:
    import re

    lower = os.path.dirname(os.path.realpath(__file__))  # any folder with no mount in it
    trial = [*isolation(network=False), "--overlay-src", lower, "--tmp-overlay", "/tmp"]
    try:
        said = _output(program, *trial, "--chdir", "/", "/bin/sh", "-c", "echo works")
        if said == "works":
            return None
        version = re.search(r"(\d+)\.(\d+)\S*", _output(program, "--version"))
    except OSError as error:
        return Obstacle("no-bubblewrap", f"bubblewrap cannot be started ({error.strerror})")
    if version and (int(version[1]), int(version[2])) < _OLDEST:
        return Obstacle(
            "no-bubblewrap", f"bubblewrap {version[0]} is too old: an overlay needs 0.11"
        )
    reason = " ".join(said.split()) or "it gave no reason"
    return Obstacle("no-namespaces", f"bubblewrap is blocked here ({reason})")


def _output(*command: str) -> str:
    import contextlib

    reader, writer = os.pipe()
    with open(reader, errors="replace") as pipe:
        try:
            streams = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_DUP2, writer, 2)]
            child = os.posix_spawn(command[0], command, {}, file_actions=streams)
        finally:
            os.close(writer)
        said = pipe.read().strip()
    with contextlib.suppress(ChildProcessError):  # the caller may ignore SIGCHLD
        os.waitpid(child, 0)
    return said
