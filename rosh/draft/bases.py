"""What each of the workspace's files was when the draft first changed it: its base.

The kernel does not say when it copies a file into the draft. So the draft is surveyed before and
after each line, and the real file of each newly changed path is noted. If that file is younger than
the start of the line, there is no telling which came first, and its base is UNSURE.
"""

from __future__ import annotations

import os
import stat

from rosh.base.files import names_in, status_of
from rosh.draft.store import Draft, read_list, write_list
from rosh.draft.tree import Tree
from rosh.draft.view import is_opaque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

ABSENT, UNSURE = "absent", "unsure"  # any other base is a signature
_LARGEST_COPY = 1 << 20
_MOST_COPIES = 2000  # in one survey, which a line waits for


def signature(found: os.stat_result | None) -> str:
    """A text that changes when the file does. It omits the ctime, which a rename would change."""
    if not found:
        return ABSENT
    if stat.S_ISDIR(found.st_mode):
        return f"{found.st_mode:o}"
    return f"{found.st_mode:o}-{found.st_size}-{found.st_mtime_ns}-{found.st_ino}"


def mode_of(base: str) -> int:
    return 0 if base in (ABSENT, UNSURE) else int(base.partition("-")[0], 8)


def is_gits(name: str) -> bool:
    """Whether a name may mean `.git`. Some file systems ignore case, and final dots and spaces."""
    return name.lower().rstrip(". ") == ".git"


def load(draft: Draft) -> dict[str, str]:
    """Bases by path. A folder that the draft has deleted is there twice, once with a `/` added."""
    items = read_list(draft.path("base-list"))
    return dict(zip(items[::2], items[1::2], strict=False))


def save(draft: Draft, bases: dict[str, str]) -> None:
    write_list(draft.path("base-list"), (item for pair in bases.items() for item in pair))


def survey(draft: Draft, line_starts: bool = False, stale: Collection[str] = ()) -> bool:
    """Note the bases of newly changed paths, and say if there were any. Call it during a turn.

    At the `stale` paths, the draft has been showing a file that the workspace no longer has.
    """
    if line_starts:
        with open(draft.path("started.new"), "wb"):
            pass  # a file's time is compared with other files' times, so both use one clock
    known = load(draft)
    bases = _Survey(draft, known).run()
    bases |= {path: UNSURE for path in stale if path in bases and path not in known}
    if bases != known:
        save(draft, bases)
    if line_starts:
        os.replace(draft.path("started.new"), draft.path("started"))
    return not bases.keys() <= known.keys()


def written_lately(draft: Draft) -> bool:
    """Whether a path that has a base was written since the last line started."""
    started = draft.last_start()
    written = (status_of(draft.path(f"changes/{path}")) for path in load(draft))
    return any(found and found.st_ctime_ns >= started for found in written)


class _Survey:
    def __init__(self, draft: Draft, known: dict[str, str]) -> None:
        self._draft, self._known, self._real = draft, known, Tree(draft.workspace)
        self._started = draft.last_start()
        self._withheld = set(read_list(draft.path("withheld")))
        self._bases: dict[str, str] = {}
        self._copies = 0

    def run(self) -> dict[str, str]:
        """Gives all bases. A new folder is not entered, since no file in it can have a base."""
        upper, folders, deleted = self._draft.path("changes"), [""], []
        closed = []  # folders that cannot be listed; their files keep the bases that they had
        for folder in folders:
            if not os.access(f"{upper}/{folder}", os.R_OK | os.X_OK):
                closed.append(folder)
                continue
            for path in self._note(folder, names_in(f"{upper}/{folder}")):
                found = status_of(f"{upper}/{path}")
                if found and stat.S_ISDIR(found.st_mode) and not is_opaque(f"{upper}/{path}"):
                    folders.append(f"{path}/")
                else:
                    deleted.append(f"{path}/")
        earlier = (*closed, *(folder for folder in deleted if folder in self._known))
        self._bases |= {path: b for path, b in self._known.items() if path.startswith(earlier)}
        newly = [folder for folder in deleted if folder not in self._known]
        for folder in newly:
            self._bases[folder] = self._bases[folder[:-1]]
            newly += [f"{path}/" for path in self._note(folder, self._real.names(folder[:-1]))]
        return self._bases

    def _note(self, folder: str, names: list[str]) -> list[str]:
        """Give these names their bases, and return the paths whose base is a folder."""
        inner = []
        for path in (folder + name for name in names if not is_gits(name)):
            if f"{self._draft.workspace}/{path}" not in self._withheld:
                self._bases[path] = self._known.get(path) or self._take(path)
                if stat.S_ISDIR(mode_of(self._bases[path])):
                    inner.append(path)
        return inner

    def _take(self, path: str) -> str:
        try:
            found = self._real.status(path)
        except OSError:
            return UNSURE
        if found and not stat.S_ISDIR(found.st_mode):
            if found.st_ctime_ns >= self._started:
                return UNSURE
            if found.st_size <= _LARGEST_COPY and self._copies < _MOST_COPIES:
                self._copy(path, signature(found))
        return signature(found)

    def _copy(self, path: str, base: str) -> None:
        """Keep the content of a base, for patches, and to tell a mere `touch` from a conflict."""
        self._copies += 1
        copy = self._draft.path(f"bases/{base}")
        try:
            with open(f"{copy}.new", "wb") as file:
                file.write(self._real.content(path))
            if signature(self._real.status(path)) == base:
                os.replace(f"{copy}.new", copy)
        except OSError:
            return
