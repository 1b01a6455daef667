"""The overlay: bubblewrap gives a line a view in which its writes work, and then vanish.

Bubblewrap makes the mounts and namespaces. Landlock forbids mounting, so it can only come
afterwards: bubblewrap starts rosh.run.inside, which confines itself and becomes bash.
"""

import _socket
import contextlib
import marshal
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import NoReturn

from rosh.run import bubblewrap, landlock
from rosh.run.inside import CHANNEL, PLAN
from rosh.run.permit import Permit, RunError
from rosh.run.scratch import Scratch

_PRIVATE = ("/tmp", "/dev")  # made anew, so nothing of the host's shows there unless it is bound
_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_BOOT = "import sys; sys.path.append(sys.argv[1]); from rosh.run.inside import main; main()"
_NAMED = 3


def obstacle(path: str, workspace: str | None = None) -> str | None:
    """None if an overlay can be had here, else a clause that says why not. `path` is a PATH."""
    program = bubblewrap.find(path, workspace)
    return bubblewrap.fault(program, workspace) if program else bubblewrap.MISSING


class Overlay:
    """One line's overlay. rosh.run.launch calls `plan`, `start`, `finish` and `close`, in turn."""

    def __init__(self, permit: Permit, scratch: Scratch, folder: str | None) -> None:
        self._permit, self._scratch = permit, scratch
        self._folder = os.path.realpath(folder or ".")
        self._workspace = os.path.realpath(permit.workspace) if permit.workspace else None
        self._channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)

    def plan(self, bash: str, arguments: list[str], environment: dict[str, str]) -> None:
        permit, scratch = self._permit, self._scratch
        covered, writable = _layers(self._workspace, permit.layers)
        program = bubblewrap.find(permit.environment.get("PATH", ""), permit.workspace)
        if not program:
            raise RunError(f"nothing was run: {bubblewrap.MISSING}")
        python = os.path.realpath(sys.executable)
        needed = {self._folder, _PACKAGE, os.path.realpath(sys.base_prefix), python}
        bound = [path for path in needed - {*_PRIVATE} if _under(path, _PRIVATE)]
        command = [program, *bubblewrap.isolation("network" in permit.opens)]
        for path in sorted(bound):
            command += ["--ro-bind", path, path]
        for path in covered:
            command += ["--overlay-src", path, "--tmp-overlay", path]
        command += ["--bind", scratch.path, scratch.path, *self._masks([*bound, *covered])]
        command += ["--chdir", self._folder, python, "-I", "-S", "-B", "-c", _BOOT]
        self._command = [*command, os.path.dirname(_PACKAGE), scratch.path]

        # The address of a socket is short, and the scratch folder's path may not be.
        self._channel.bind(f"/proc/self/fd/{scratch.lock}/{CHANNEL}")
        encode = os.fsencode  # the Python inside has no locale
        plan = (
            landlock.abi(),
            [encode(path) for path in (*_PRIVATE, scratch.path, *writable)],
            [encode(path) for path in permit.hidden],
            permit.opens,
            encode(self._workspace or "/"),
            bash,
            [encode(argument) for argument in arguments],
            {encode(name): encode(value) for name, value in environment.items()},
        )
        scratch.create(PLAN, marshal.dumps(plan))

    def _masks(self, shown: list[str]) -> list[str]:
        """Landlock cannot hide a file in a folder whose new files are readable. A mount can."""
        unreadable = self._scratch.create(".rosh-mask")
        os.chmod(unreadable, 0)
        options = []
        for path in sorted(self._permit.hidden):
            absent = _under(path, _PRIVATE) and not _under(path, shown)
            if absent or os.path.islink(path) or _under(os.path.dirname(path), self._permit.hidden):
                continue
            if os.path.isdir(path):  # left empty, since tools stop at a folder they cannot list
                options += ["--tmpfs", path, "--remount-ro", path]
            elif os.path.exists(path):
                options += ["--ro-bind", unreadable, path]
        return options

    def start(self) -> NoReturn:
        os.execve(self._command[0], self._command, {})

    def finish(self, status: int) -> None:
        """Say what was discarded. Raise RunError if bash never started."""
        try:
            error, passed, _, _ = self._channel.recvmsg(
                4096, _socket.CMSG_SPACE(4), _socket.MSG_DONTWAIT | _socket.MSG_CMSG_CLOEXEC
            )
        except BlockingIOError:
            if status > 128:
                return
            bubblewrap.forget(self._command[0], self._permit.workspace)
            raise RunError("nothing was run: bubblewrap could not set up the overlay") from None
        if not passed:
            raise RunError(f"nothing was run: the sandbox could not be set up: {error.decode()}")
        view = int.from_bytes(passed[0][2], sys.byteorder)
        try:
            if self._workspace:
                _announce(_changes(f"/proc/self/fd/{view}", self._workspace, self._permit.hidden))
        finally:
            os.close(view)

    def close(self) -> None:
        self._channel.close()


def _under(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def _layers(workspace: str | None, caches: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The folders to cover, and the folders in them that may be written.

    A cache that does not exist yet is made inside, in an overlay on its nearest parent.
    """
    with open("/proc/self/mounts", "rb") as table:
        spelled = [row.split()[1] for row in table]
    octal = re.compile(rb"\\([0-7]{3})")
    mounts = [os.fsdecode(octal.sub(lambda m: bytes([int(m[1], 8)]), path)) for path in spelled]

    def mount_in(folder: str) -> str | None:  # an overlay sees one file system only
        return next((path for path in mounts if path != folder and _under(path, [folder])), None)

    if workspace and (mount := mount_in(workspace)):
        raise RunError(
            f"nothing was run: an overlay cannot cover {mount}, a mount in the workspace"
        )
    writable = [workspace] if workspace else []
    covered = set(writable)
    for cache in map(os.path.realpath, caches):
        parent = cache
        while not os.path.exists(parent):
            parent = os.path.dirname(parent)
        usable = os.path.isdir(parent) and os.access(parent, os.W_OK) and not mount_in(parent)
        if usable and parent not in _PRIVATE and not (workspace and _under(cache, [workspace])):
            covered.add(parent)
            writable.append(cache)
    return sorted(path for path in covered if not _under(path, covered - {path})), writable


def _changes(view: str, workspace: str, hidden: frozenset[str]) -> Iterator[str]:
    """The paths that differ between the line's view and the workspace.

    A write copies every folder above it into the overlay, which gives those a new ctime. So only
    they are entered, and the size of the tree does not matter.
    """
    folders = [""]
    for folder in folders:
        try:
            names = {*os.listdir(f"{view}/{folder}"), *os.listdir(f"{workspace}/{folder}")}
        except OSError:
            continue
        for path in (folder + name for name in sorted(names)):
            if f"{workspace}/{path}" in hidden:
                continue
            seen, real = _lstat(f"{view}/{path}"), _lstat(f"{workspace}/{path}")
            if seen and not seen.st_nlink:
                continue  # someone outside has replaced it meanwhile
            if _summary(seen) != _summary(real):
                yield path
            elif seen and real and seen.st_ctime_ns != real.st_ctime_ns:
                folders += [f"{path}/"] if stat.S_ISDIR(real.st_mode) else []


def _lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _summary(found: os.stat_result | None) -> tuple[int, ...]:
    if not found:
        return ()
    if stat.S_ISDIR(found.st_mode):  # its time also moves for a file that came and went
        return (found.st_mode,)
    return found.st_mode, found.st_size, found.st_mtime_ns


def _announce(changes: Iterator[str]) -> None:
    from rosh.messages import escape

    paths = [escape(path) for _, path in zip(range(_NAMED + 1), changes, strict=False)]
    if paths:
        named = ", ".join(paths[:_NAMED]) + (" and more" if paths[_NAMED:] else "")
        notice = f"rosh: writes were discarded, and the workspace is unchanged: {named}\n"
        with contextlib.suppress(OSError):
            if os.get_inheritable(2):  # else the caller closed it, and the number was reused
                os.write(2, os.fsencode(notice))
