"""Finding the files and ports that a line sees differently from its brokered command."""

from __future__ import annotations

import os
import stat

from rosh.base.files import names_in
from rosh.base.paths import inside, inside_any
from rosh.base.patterns import matches_any
from rosh.judge.files.disk import Disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_KERNELS = ("/proc", "/sys", "/dev")
_LISTENING = b"0A"


class WatchedDisk(Disk):
    """Remembers each path that a verdict rests on, the links along the way included."""

    def __init__(self, folder: str, search_path: str) -> None:
        super().__init__()
        self._folder, self._programs = folder, search_path.split(":")
        self._visited: set[str] = set()
        self._listed: set[str] = set()  # what may be a folder whose files are read

    def _step(self, real: str, name: str, links: int) -> str:
        self._visited.add(os.path.normpath(f"{real}/{name}"))
        return super()._step(real, name, links)

    def resolve(self, path: str) -> str:
        if os.path.dirname(path) in self._programs:
            return Disk().resolve(path)  # the program itself is always the real one
        real = super().resolve(path)
        if path != self._folder:
            self._listed.add(real)
        return real

    def tree(
        self, folders: list[str], gaps: set[str]
    ) -> Iterator[tuple[str, list[str], list[str], list[str]]]:
        for found in super().tree(folders, gaps):
            self._listed.add(found[0])
            yield found

    def within(self, folder: str) -> str | None:
        """A path that the verdict rests on, in that folder."""
        return max((path for path in self._visited if inside(path, folder)), default=None)

    def differing(self, root: int) -> str | None:
        """A path that the verdict rests on, and that differs in the line, whose `/` is `root`."""
        entries = [path for folder in self._listed for path in _entries(root, folder)]
        return _first_differing(root, sorted({*self._visited, *entries}))


def differing_by_name(root: int, folder: str, top: str | None, names: Iterable[str]) -> str | None:
    """A settings file that differs in the line, in the program's folder or one above it."""
    folders = [folder]
    while top and folders[-1] != top and inside(folders[-1], top):
        folders.append(os.path.dirname(folders[-1]))
    for name in names:
        parent, pattern = os.path.split(name)
        found = [path for each in folders for path in _entries(root, os.path.join(each, parent))]
        wanted = [path for path in found if matches_any([pattern], os.path.basename(path))]
        if path := _first_differing(root, wanted):
            return path
    return None


def _entries(root: int, folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    names = {*names_in(folder), *names_in(f"/proc/self/fd/{root}{folder}")}
    return [os.path.join(folder, name) for name in sorted(names)]


def _first_differing(root: int, paths: Iterable[str]) -> str | None:
    for path in paths:
        if "\0" in path or inside_any(path, _KERNELS):
            continue
        if _summary(path) != _summary(f"/proc/self/fd/{root}{path}"):
            return path
    return None


def _summary(path: str) -> tuple[int, ...]:
    try:
        found = os.lstat(path)
    except OSError:
        return ()
    if stat.S_ISDIR(found.st_mode):
        return (stat.S_IFDIR,)
    # A write can put the old time of modification back, but not that of the last change.
    return found.st_mode, found.st_size, found.st_ctime_ns


def served_ports(process: int | str) -> set[int]:
    """The TCP ports that are listened on in a process's network. See proc_net(5)."""
    ports = set()
    for table in ("tcp", "tcp6"):
        try:
            with open(f"/proc/{process}/net/{table}", "rb") as rows:
                next(rows)
                for _, local, _, state, *_ in map(bytes.split, rows):
                    if state != _LISTENING:
                        break  # the listeners come first
                    ports.add(int(local.rpartition(b":")[2], 16))
        except FileNotFoundError:
            continue  # no IPv6
    return ports
