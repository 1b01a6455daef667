"""What a line has written: in its folders, in files without a name, and in an overlay's mounts."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from math import inf
from typing import NamedTuple

from rosh.base.files import names_in
from rosh.base.paths import inside_any
from rosh.run.limits import machine

_BLOCK = 512  # the unit of st_blocks
_LEAST = 4096  # bytes that any file counts for, since empty ones can fill a file system too
_DEEPEST = 200
_ENTER = stat.S_IRUSR | stat.S_IXUSR
_BUBBLEWRAPS_OWN = ("/oldroot", "/newroot")  # seen only while it is still setting up


class Folders:
    """The size of some trees. A walk that takes too long goes on at the next call."""

    def __init__(self, paths: list[str], since: int = 0) -> None:
        """Files with a ctime before `since` are left out."""
        self._paths, self._since = paths, since
        self._walk: Iterator[float] | None = None
        self._last: float = 0
        self._so_far: float = 0

    def size(self, deadline: float) -> float:
        if self._walk is None:
            linked: set[int] = set()
            self._walk = (
                size for path in self._paths for size in _sizes(path, None, linked, 0, self._since)
            )
            self._so_far = 0
        for size in self._walk:
            self._so_far += size
            if time.monotonic() > deadline:
                return max(self._last, self._so_far)
        self._walk, self._last = None, self._so_far
        return self._last


def _sizes(
    name: str, parent: int | None, linked: set[int], depth: int, since: int
) -> Iterator[float]:
    """The line can swap a folder for a link at any moment, so all goes through descriptors."""
    if depth > _DEEPEST:
        yield inf
        return
    with suppress(OSError), ExitStack() as stack:
        folder = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        stack.callback(os.close, folder)
        path, mode = f"/proc/self/fd/{folder}", stat.S_IMODE(os.fstat(folder).st_mode)
        if not os.access(path, os.R_OK | os.X_OK):  # a closed folder must not hide its files
            os.chmod(path, mode | _ENTER)
            stack.callback(os.chmod, path, mode)
        for entry in stack.enter_context(os.scandir(path)):
            try:
                found = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            size = _LEAST if found.st_ino in linked else max(found.st_blocks * _BLOCK, _LEAST)
            yield 0 if since and found.st_ctime_ns < since else size
            if stat.S_ISDIR(found.st_mode):
                yield from _sizes(entry.name, folder, linked, depth + 1, since)
            elif found.st_nlink > 1:
                linked.add(found.st_ino)


class Unnamed(NamedTuple):
    memfds: int  # bytes
    deleted: int


def unnamed_files(pids: Iterable[int], folders: list[str]) -> Unnamed:
    """The open files that no walk finds: memfds, and those deleted from these folders."""
    memfds, deleted = {}, {}
    for pid in pids:
        for descriptor in names_in(f"/proc/{pid}/fd"):
            link = f"/proc/{pid}/fd/{descriptor}"
            with suppress(OSError):
                # The name comes first, since a stat could hang on a network file system.
                name = os.readlink(link)
                is_memfd = name.startswith("/memfd:")
                if not name.endswith(" (deleted)") or not (is_memfd or inside_any(name, folders)):
                    continue
                found = os.stat(link)
                if is_memfd:
                    memfds[found.st_ino] = found.st_blocks * _BLOCK
                elif not found.st_nlink:
                    deleted[found.st_ino] = found.st_blocks * _BLOCK
    return Unnamed(sum(memfds.values()), sum(deleted.values()))


class Mounts:
    """The file systems in memory that were mounted for a line: /tmp, /dev and the overlays."""

    def __init__(self) -> None:
        self._hosts = {mount.device for mount in machine.mounts("self")}
        # Held open, they can still be measured when the line has ended.
        self._open: dict[int | str, int] = {}

    def size(self, pids: list[int]) -> int:
        if not self._open:
            self._find(pids)
        total = 0
        for descriptor in self._open.values():
            found = os.fstatvfs(descriptor)
            total += (found.f_blocks - found.f_bfree) * found.f_frsize
            total += (found.f_files - found.f_ffree) * 1024  # what the kernel keeps for each file
        return total

    def _find(self, pids: list[int]) -> None:
        for pid in pids:
            mounts = [mount for mount in machine.mounts(pid) if mount.device not in self._hosts]
            if any(inside_any(mount.path, _BUBBLEWRAPS_OWN) for mount in mounts):
                continue
            for mount in mounts:
                # All of bubblewrap's temporary overlays write to one tmpfs, and report its use.
                temporary = mount.kind == "overlay" and "upperdir=/tmp-overlay-" in mount.options
                key = "overlays" if temporary else mount.device
                if (temporary or mount.kind == "tmpfs") and key not in self._open:
                    self._hold(key, f"/proc/{pid}/root{mount.path}", mount.device)
            if self._open:
                return

    def _hold(self, key: int | str, path: str, device: int) -> None:
        with suppress(OSError):
            descriptor = os.open(path, os.O_PATH | os.O_DIRECTORY)
            if os.fstat(descriptor).st_dev == device:  # else another mount lies over it
                self._open[key] = descriptor
            else:
                os.close(descriptor)
