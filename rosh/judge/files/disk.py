"""The judge's view of the file system. One Disk remembers its answers, so it lasts one line."""

from __future__ import annotations

import errno
import os

from rosh.judge.bash.scope import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    from rosh.draft.view import View

    _T = TypeVar("_T")

_MOST_LINKS = 40  # the kernel's own limit
# Links in /proc lead to another place for each process. These few lead to nothing of note.
_PROC_LINKS = ("/proc/self", "/proc/thread-self", "/proc/mounts", "/proc/net")
_NO_FILES = ("/proc", "/sys", "/dev")


class Disk:
    def __init__(self, walk: bool = True) -> None:
        self.walk = walk  # whether trees may be searched
        self.view: View | None = None  # a draft's, set before the first question
        self._memo: dict[object, Any] = {}
        self._real: dict[str, str] = {"": ""}
        self._names: dict[str, list[str]] = {}

    def remember(self, key: object, work: Callable[[], _T]) -> _T:
        """The result of `work`, which is called only the first time that this key is given."""
        if key not in self._memo:
            self._memo[key] = work()
        answer: _T = self._memo[key]
        return answer

    def locate(self, real: str) -> str:
        """Where to ask the system about a path that has no link before its last part."""
        return self.view.locate(real) if self.view and real.startswith("/") else real

    def is_drafts_own(self, real: str) -> bool:
        """Whether a draft's line wrote this file, which is then no secret, whatever its name."""
        return self.view is not None and real.startswith("/") and self.view.is_own(real)

    def resolve(self, path: str) -> str:
        """The real place of an absolute path, which need not exist. UNKNOWN if it is unclear."""
        if UNKNOWN in path:
            return UNKNOWN
        if len(path) > 4096:
            return UNKNOWN  # the kernel may still open it, from a folder along the way
        return self._resolve(path, 0) or "/"

    def _resolve(self, path: str, links: int) -> str:
        folder, _, name = path.rpartition("/")
        real = self._real.get(folder)
        if real is None:
            real = ""
            for component in folder.split("/"):
                real = self._step(real, component, links)
            self._real[folder] = real
        return self._step(real, name, links)

    def _step(self, real: str, name: str, links: int) -> str:
        if name in ("", ".") or real == UNKNOWN:
            return real
        if name == "..":
            return real.rpartition("/")[0]
        path = f"{real}/{name}"
        if path not in self._real:
            try:
                target = os.readlink(self.locate(path))
            except OSError as error:
                unclear = error.errno == errno.ENAMETOOLONG or _is_process_link(path)
                self._real[path] = UNKNOWN if unclear else path
            else:
                if links > _MOST_LINKS or (path.startswith("/proc/") and path not in _PROC_LINKS):
                    self._real[path] = UNKNOWN
                else:
                    self._real[path] = self._resolve(os.path.join(real or "/", target), links + 1)
        return self._real[path]

    def names(self, folder: str) -> list[str] | None:
        """What a glob finds in a folder, or None if that depends on the process that looks."""
        real = self.resolve(folder)
        if real == UNKNOWN or (real.startswith("/proc/") and real.split("/")[2].isdigit()):
            return None
        if real not in self._names:
            try:
                self._names[real] = self.view.names(real) if self.view else os.listdir(real)
            except OSError:
                self._names[real] = []
        return self._names[real]

    def tree(
        self, folders: list[str], gaps: set[str]
    ) -> Iterator[tuple[str, list[str], list[str], list[str]]]:
        """Each folder with its names, its subfolders and its links, nearest first.

        The caller can take subfolders out of the list, and add real folders to `folders`.
        A folder goes into `gaps` if it cannot be listed, but a line could read the files in it.
        These are the real files also in a draft, whose own files hold no secret of the person's.
        """
        seen = set()
        for folder in folders:
            if folder == "/dev":
                folders.append("/dev/shm")
            if folder in seen or folder in _NO_FILES:
                continue
            seen.add(folder)
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError as error:
                if _is_gap(folder, error):
                    gaps.add(folder)
                continue
            others = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
            inner = [entry.path for entry in others if entry.is_dir(follow_symlinks=False)]
            links = [entry.path for entry in others if entry.is_symlink()]
            yield folder, [entry.name for entry in entries], inner, links
            folders += inner


def _is_gap(folder: str, error: OSError) -> bool:
    if isinstance(error, (FileNotFoundError, NotADirectoryError)):
        return False
    if isinstance(error, PermissionError):  # a name in it can still be guessed
        return os.access(folder, os.X_OK)
    return True  # such as a path that is too long for rosh, but that grep can still walk


def _is_process_link(path: str) -> bool:
    """Whether this can be a link of a process or descriptor that does not exist yet."""
    folder, _, name = path.rpartition("/")
    return path.startswith("/proc/") and (
        name in ("cwd", "root", "exe") or folder.endswith(("/fd", "/map_files"))
    )
