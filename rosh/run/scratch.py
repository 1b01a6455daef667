"""A line's private folder: the only place where it may write."""

from __future__ import annotations

import fcntl
import os
import stat
import time

from rosh.base.errors import RunError
from rosh.base.paths import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PLACES = ("/tmp", "/var/tmp", "/dev/shm")
_ROOM = 1 << 20  # bytes; a place with less than this is full
_GRACE = 60  # seconds; a new folder is not locked yet


class Scratch:
    """Locked while in use, so that any later run can tell that it was left behind."""

    def __init__(self, parent: str) -> None:
        self.path = f"{parent}/{os.urandom(6).hex()}"
        os.mkdir(self.path, 0o700)
        self.lock = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        fcntl.flock(self.lock, fcntl.LOCK_SH)

    def create(self, name: str, content: bytes = b"") -> str:
        path = f"{self.path}/{name}"
        if "/" in name:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        try:
            with open(path, "xb") as file:
                file.write(content)
        except OSError as error:  # that of a write names no path
            raise RunError(
                f"nothing was run: {path} cannot be written ({error.strerror}); "
                "make room there, or point TMPDIR elsewhere"
            ) from None
        return path

    def copy(self, source: str, name: str) -> str:
        """Copy a file with its times. If there is no such file, there is no copy."""
        path = f"{self.path}/{name}"
        if os.path.isfile(source):
            with open(source, "rb") as original, open(path, "xb") as copy:
                found = os.fstat(original.fileno())
                while os.sendfile(copy.fileno(), original.fileno(), None, 1 << 30):
                    pass
            os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))
        return path

    def remove(self) -> None:
        _remove(self.path)

    def release(self) -> None:
        os.close(self.lock)


def make(preferred: str | None, workspace: str | None) -> Scratch | None:
    """A new folder under the caller's TMPDIR or a usual place. None if nothing is writable."""
    for room in (_ROOM, 0):  # a full place is the last resort
        for parent in parents(preferred, workspace):
            try:
                _sweep(parent)
                if _free(parent) >= room:
                    return Scratch(parent)
            except OSError:
                continue
    return None


def _free(folder: str) -> int:
    found = os.statvfs(folder)
    return found.f_bavail * found.f_frsize


def parents(preferred: str | None, workspace: str | None) -> Iterator[str]:
    """This account's private folders for scratch folders, best first, each made on demand."""
    places = [preferred, *_PLACES] if preferred and preferred.startswith("/") else _PLACES
    for place in map(os.path.realpath, places):
        if workspace and inside(place, os.path.realpath(workspace)):
            continue
        parent = os.path.join(place, f"rosh-scratch-{os.geteuid()}")
        try:
            if not os.path.lexists(parent) and os.path.isdir(place):
                os.makedirs(parent, 0o700, exist_ok=True)
            found = os.lstat(parent)
        except OSError:
            continue
        mine = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()
        if mine and not found.st_mode & 0o077:
            yield parent


def required(scratch: Scratch | None) -> Scratch:
    if scratch is None:
        raise RunError(f"nothing was run: no scratch folder can be made in {', '.join(_PLACES)}")
    return scratch


def _sweep(parent: str) -> None:
    for name in os.listdir(parent):
        path = f"{parent}/{name}"
        try:
            if time.time() - os.lstat(path).st_mtime < _GRACE:
                continue
            lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(path)
            finally:
                os.close(lock)
        except OSError:
            continue  # in use, not a folder, or just swept by another run


def _remove(path: str) -> None:
    """What cannot be removed now is left for a later sweep."""
    try:
        with os.scandir(path) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)
        os.rmdir(path)
    except FileNotFoundError:
        pass
    except OSError:
        from rosh.base.removal import remove_tree

        remove_tree(path)
