"""Finding the file that a caller's path leads to.

The result is an O_PATH descriptor, and every check and act goes through that. So it does not matter
what happens to the path, or to the links on it, in the meantime.
"""

from __future__ import annotations

import errno
import os
import stat

from rosh.run.sandbox import kernel
from rosh.run.sandbox.kernel import AT_FDCWD, failure
from rosh.run.supervisor.listener import Call

_MOST_LINKS = 40  # the kernel's own limit
_PLAIN = os.O_PATH | os.O_NOFOLLOW
# What the kernel shows of any process, and `ps` reads.
_PUBLIC = ("stat", "statm", "status", "cmdline", "comm", "cgroup", "loginuid", "oom_score")


class Place:
    """A file that has been found, and not opened. Use it in a `with`."""

    __slots__ = ("descriptor", "handle", "names", "real", "status")

    def __init__(self, descriptor: int, names: tuple[str, ...] = ()) -> None:
        self.descriptor = descriptor
        self.handle = str(descriptor)  # from the supervisor's folder, a path to this very file
        self.names = names  # what it was called at each symbolic link on the way
        try:
            self.status = os.fstat(descriptor)
            self.real = os.readlink(self.handle)
        except OSError:
            os.close(descriptor)
            raise

    def __enter__(self) -> Place:
        return self

    def __exit__(self, *error: object) -> None:
        os.close(self.descriptor)

    def child(self, name: str) -> str:
        return os.path.join(self.real, name.rstrip("/"))


class Lookup:
    def __init__(self, stand_in: int) -> None:
        self._stand_in = str(stand_in)
        self._is_proc: dict[int, bool] = {}

    def find(self, call: Call, folder: int, path: str, follow: bool = True) -> Place:
        """What `path` means to the caller, from its descriptor `folder`."""
        if path and "/" not in path and (beside := _beside(call, folder, path)):
            return self._unless_ours(beside)
        start = AT_FDCWD if path.startswith("/") else _descriptor(call, folder)
        try:
            place = Place(kernel.find_without_links(start, os.fsencode(path), follow))
        except OSError as error:
            if error.errno not in (errno.ELOOP, errno.ENOSYS, errno.EPERM):
                raise
            place = self._walk(call, start, path, follow)
        finally:
            if start != AT_FDCWD:
                os.close(start)
        return self._unless_ours(place)

    def behind(self, call: Call, descriptor: int) -> Place:
        """The file behind one of the caller's descriptors."""
        return self._unless_ours(Place(_descriptor(call, descriptor)))

    def parent(self, call: Call, folder: int, path: str) -> tuple[Place, str]:
        """The folder that holds a path's last component, and that with any slashes after it."""
        if not path:
            raise failure(errno.ENOENT)
        cut = path.rstrip("/").rfind("/") + 1
        return self.find(call, folder, path[:cut] or "."), path[cut:]

    def _walk(self, call: Call, start: int, path: str, follow: bool) -> Place:
        """Follow links by hand, since the kernel would take /proc/self for the supervisor."""
        here = os.open("/", _PLAIN) if start == AT_FDCWD else os.dup(start)
        ahead, names = path.split("/"), []
        try:
            while ahead:
                name = ahead.pop(0) or "."
                found = os.open(name, _PLAIN, dir_fd=here)
                if not (stat.S_ISLNK(os.fstat(found).st_mode) and (ahead or follow)):
                    here = _replace(here, found)
                    continue
                with self._unless_ours(Place(found)) as link:
                    names.append(os.path.normpath("/".join([link.real, *ahead])))
                    target = self._target(call, link)
                if len(names) > _MOST_LINKS:
                    raise failure(errno.ELOOP)
                if target is None:
                    here = _replace(here, os.open(name, os.O_PATH, dir_fd=here))
                    continue
                if target.startswith("/"):
                    here = _replace(here, os.open("/", _PLAIN))
                ahead[:0] = target.split("/")
        except OSError:
            os.close(here)
            raise
        return Place(here, tuple(names))

    def _target(self, call: Call, link: Place) -> str | None:
        """None for a process's link to an open file, which only the kernel can follow."""
        if self._in_proc(link):
            if link.real == "/proc/self":
                return call.status("Tgid")
            if link.real == "/proc/thread-self":
                return f"{call.status('Tgid')}/task/{call.thread}"
            if any(part.isdigit() for part in link.real.split("/")):
                return None
        return os.readlink("", dir_fd=link.descriptor)

    def _in_proc(self, place: Place) -> bool:
        device = place.status.st_dev
        if device not in self._is_proc:
            self._is_proc[device] = kernel.file_system(place.handle) == kernel.PROC
        return self._is_proc[device]

    def _unless_ours(self, place: Place) -> Place:
        """Refuse the private /proc files of the supervisor and the stand-in.

        The kernel would let the supervisor open those, and the line would then get them.
        """
        if self._in_proc(place) and not stat.S_ISDIR(place.status.st_mode):
            parts = place.real.split("/")
            if parts[1] == "proc":
                ours = parts[2] == self._stand_in or os.path.exists(f"/proc/self/task/{parts[2]}")
            else:  # another mount, which may number the processes differently
                ours = any(part.isdigit() for part in parts)
            if ours and parts[-1] not in _PUBLIC:
                os.close(place.descriptor)
                raise failure(errno.EACCES)
        return place


def _beside(call: Call, folder: int, name: str) -> Place | None:
    """The short way for a bare name, which is how programs walk trees. None for a link or error."""
    try:
        place = Place(os.open(f"{_link(call, folder)}/{name}", _PLAIN))
    except OSError:
        return None
    if stat.S_ISLNK(place.status.st_mode):
        os.close(place.descriptor)
        return None
    return place


def _link(call: Call, number: int) -> str:
    return f"/proc/{call.thread}/cwd" if number == AT_FDCWD else f"/proc/{call.thread}/fd/{number}"


def _descriptor(call: Call, number: int) -> int:
    try:
        return os.open(_link(call, number), os.O_PATH)
    except FileNotFoundError:
        raise failure(errno.EBADF) from None


def _replace(old: int, new: int) -> int:
    os.close(old)
    return new
