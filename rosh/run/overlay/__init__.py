"""The overlay: bubblewrap gives a line a view in which its writes work, and then vanish.

Bubblewrap makes the mounts and namespaces. Landlock forbids mounting, so it can only come
afterwards: bubblewrap starts rosh.run.overlay.boot, which confines itself and becomes bash.
"""

from __future__ import annotations

import _socket
import marshal
import os
import stat
import sys

from rosh.base.errors import RunError
from rosh.base.files import names_in
from rosh.base.obstacles import Obstacle
from rosh.base.paths import inside_any
from rosh.base.resources import PACKAGE
from rosh.run.overlay import bubblewrap
from rosh.run.overlay.boot import CHANNEL, PLAN
from rosh.run.permit import Permit, Restrictions
from rosh.run.sandbox import confinement_for
from rosh.run.scratch import Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

_PRIVATE = ("/tmp", "/dev")  # made anew, so nothing of the host's shows there unless it is bound
_BOOT = "import sys; sys.path.append(sys.argv[1]); from rosh.run.overlay.boot import main; main()"
_NAMED = 3


def obstacle(path: str, workspace: str | None = None) -> Obstacle | None:
    """Why no overlay can be had here, if none can. `path` is a PATH."""
    program = bubblewrap.find(path, workspace)
    fault = bubblewrap.fault(program, workspace) if program else bubblewrap.MISSING
    return fault or _uncoverable(workspace)


def _uncoverable(workspace: str | None) -> Obstacle | None:
    mount = workspace and _mount_in(os.path.realpath(workspace), _mounts())
    clause = f"an overlay cannot cover {mount}, a mount in the workspace"
    return Obstacle("mount-inside", clause) if mount else None


class Overlay:
    """One line's overlay. rosh.run.launch calls `plan`, `start`, `finish` and `close`, in turn."""

    def __init__(self, permit: Permit, restrictions: Restrictions, scratch: Scratch) -> None:
        self._permit, self._restrictions, self._scratch = permit, restrictions, scratch
        self._folder = os.path.realpath(permit.folder)
        self._workspace = os.path.realpath(permit.workspace) if permit.workspace else None
        self._removed: set[str] = set()  # the secrets that the line finds missing
        self._channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)

    def plan(self, bash: str, arguments: list[str], environment: dict[str, str]) -> None:
        permit, scratch = self._permit, self._scratch
        if fault := _uncoverable(self._workspace):
            raise RunError(f"nothing was run: {fault}")
        covered, writable = _layers(self._workspace, self._restrictions.caches)
        self._removed = {path for path in self._restrictions.hidden if _removable(path, covered)}
        program = bubblewrap.find(permit.environment.get("PATH", ""), permit.workspace)
        if not program:
            raise RunError(f"nothing was run: {bubblewrap.MISSING}")
        python = os.path.realpath(sys.executable)
        needed = {self._folder, PACKAGE, os.path.realpath(sys.base_prefix), python}
        bound = [path for path in needed - {*_PRIVATE} if inside_any(path, _PRIVATE)]
        command = [program, *bubblewrap.isolation("network" in self._restrictions.openings)]
        for path in sorted(bound):
            command += ["--ro-bind", path, path]
        for path in covered:
            command += ["--overlay-src", path, "--tmp-overlay", path]
        command += ["--bind", scratch.path, scratch.path, *self._masks([*bound, *covered])]
        command += ["--chdir", self._folder, python, "-I", "-S", "-B", "-c", _BOOT]
        self._command = [*command, os.path.dirname(PACKAGE), scratch.path]

        # The address of a socket is short, and the scratch folder's path may not be.
        self._channel.bind(f"/proc/self/fd/{scratch.lock}/{CHANNEL}")
        encode = os.fsencode  # the Python inside has no locale
        own = (*_PRIVATE, scratch.path)
        plan = (
            confinement_for(self._restrictions, own, tuple(writable)).packed(),
            {encode(path): os.stat(os.path.dirname(path)).st_dev for path in self._removed},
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
        for path in sorted(self._restrictions.hidden - self._removed):
            absent = inside_any(path, _PRIVATE) and not inside_any(path, shown)
            if (
                absent
                or os.path.islink(path)
                or inside_any(os.path.dirname(path), self._restrictions.hidden)
            ):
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
                4096, _socket.CMSG_SPACE(8), _socket.MSG_DONTWAIT | _socket.MSG_CMSG_CLOEXEC
            )
        except BlockingIOError:
            if status > 128:
                return
            bubblewrap.forget(self._command[0], self._permit.workspace)
            raise RunError("nothing was run: bubblewrap could not set up the overlay") from None
        if not passed:
            raise RunError(f"nothing was run: the sandbox could not be set up: {error.decode()}")
        view, tmp = memoryview(passed[0][2]).cast("i")
        try:
            _announce(self._written(f"/proc/self/fd/{view}", f"/proc/self/fd/{tmp}"))
        finally:
            os.close(view)
            os.close(tmp)

    def _written(self, view: str, tmp: str) -> Iterator[str]:
        if self._workspace:
            masked = self._restrictions.hidden - self._removed
            yield from _changes(view, self._workspace, masked, self._removed)
        if self._workspace != "/tmp":
            # Folders and empty locks there are the tools' own. A file may be meant for later.
            for name in sorted(names_in(tmp)):
                found = _lstat(f"{tmp}/{name}")
                if found and stat.S_ISREG(found.st_mode) and found.st_size:
                    yield f"/tmp/{name}"

    def close(self) -> None:
        self._channel.close()


def _mounts() -> list[str]:
    with open("/proc/self/mounts", "rb") as table:
        spelled = [row.split(b" ")[1] for row in table]
    # The kernel writes spaces and backslashes in octal, and all other bytes as they are.
    return [os.fsdecode(path.decode("unicode_escape").encode("latin-1")) for path in spelled]


def _mount_in(folder: str, mounts: list[str]) -> str | None:
    """An overlay sees one file system only."""
    return next((path for path in mounts if path != folder and inside_any(path, [folder])), None)


def _layers(workspace: str | None, caches: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The folders to cover, and the folders in them that may be written.

    A cache that does not exist yet is made inside, in an overlay on its nearest parent.
    """
    mounts = _mounts()
    writable = [workspace] if workspace else []
    covered = set(writable)
    for cache in map(os.path.realpath, caches):
        parent = cache
        while not os.path.exists(parent):
            parent = os.path.dirname(parent)
        usable = os.path.isdir(parent) and os.access(parent, os.W_OK)
        usable = usable and parent not in _PRIVATE and not _mount_in(parent, mounts)
        if usable and not (workspace and inside_any(cache, [workspace])):
            covered.add(parent)
            writable.append(cache)
    return sorted(path for path in covered if not inside_any(path, covered - {path})), writable


def _removable(secret: str, covered: list[str]) -> bool:
    """Whether a secret file can be deleted from its overlay, which is better than a mask.

    Tools do without a missing .env or .npmrc, but stop at one that they cannot read. Deleting
    copies the folders above it, and a user namespace can copy only those of its one user and group.
    """
    found, folder = _lstat(secret), os.path.dirname(secret)
    if not found or not stat.S_ISREG(found.st_mode) or not inside_any(folder, covered):
        return False
    wanted = stat.S_IRWXU
    while (found := _lstat(folder)) and found.st_mode & wanted == wanted:
        if (found.st_uid, found.st_gid) != (os.geteuid(), os.getegid()):
            break
        if folder in covered:
            return True
        folder = os.path.dirname(folder)
    return False


def _changes(view: str, workspace: str, masked: frozenset[str], removed: set[str]) -> Iterator[str]:
    """The paths that differ between the line's view and the workspace.

    A write copies every folder above it into the overlay, which gives those a new ctime. So only
    they are entered, and the size of the tree does not matter.
    """
    folders = [""]
    for folder in folders:
        names = {*names_in(f"{view}/{folder}"), *names_in(f"{workspace}/{folder}")}
        for path in (folder + name for name in sorted(names)):
            outside = f"{workspace}/{path}"
            if outside in masked:
                continue
            seen, real = _lstat(f"{view}/{path}"), None if outside in removed else _lstat(outside)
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
    from rosh.base.text import escape

    paths = [escape(path) for _, path in zip(range(_NAMED + 1), changes, strict=False)]
    if paths:
        named = ", ".join(paths[:_NAMED]) + (" and more" if paths[_NAMED:] else "")
        notice = f"rosh: writes were discarded, and the workspace is unchanged: {named}\n"
        try:
            if os.get_inheritable(2):  # else the caller closed it, and the number was reused
                os.write(2, os.fsencode(notice))
        except OSError:
            return
