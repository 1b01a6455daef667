"""How a draft differs from the workspace, and which of the differences may reach it."""

import errno
import os
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from rosh.base.files import status_of
from rosh.base.paths import inside, inside_any
from rosh.draft import bases
from rosh.draft.bases import ABSENT, UNSURE, is_gits, mode_of, signature
from rosh.draft.store import Draft, read_list
from rosh.draft.tree import Tree
from rosh.draft.view import NOWHERE, View
from rosh.git import repository
from rosh.git.ignoring import Ignoring

# Why a change stays in the draft.
Hold = Literal["git", "secret", "ignored", "special", "unnamed"]

_CARRIED = 0o170777  # the kind and the permissions, without set-user-ID and its like
_CHUNK = 1 << 20
_LONGEST_PATH = 4000  # bytes; past the kernel's limit, a file would seem to be missing


class Version(NamedTuple):
    """A file, link or folder, and where its content can be read."""

    mode: int
    size: int
    tree: Tree
    path: str

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    def content(self) -> bytes:
        return self.tree.content(self.path)


class Change(NamedTuple):
    path: str  # relative to the workspace
    old: Version | None  # the base, or the real file if the base is not known
    new: Version | None
    real: str  # the signature of what is in the workspace
    conflict: bool
    base_known: bool


class Comparison(NamedTuple):
    changes: list[Change]  # a folder comes before what it holds
    held: dict[str, Hold]
    settled: list[str]  # paths that the draft has touched, but that need no change in the workspace


def compare(
    draft: Draft,
    environment: Mapping[str, str],
    is_secret: Callable[[str], bool],
    named: Collection[str] = (),
) -> Comparison:
    """The changes at or below the `named` paths, or all. Call this during a turn."""
    bases.survey(draft)
    return _Comparer(draft, environment, is_secret, named).run()


class _Comparer:
    def __init__(
        self,
        draft: Draft,
        environment: Mapping[str, str],
        is_secret: Callable[[str], bool],
        named: Collection[str],
    ) -> None:
        self._top, self._is_secret, self._named = draft.workspace, is_secret, named
        self._real, self._upper = Tree(draft.workspace), Tree(draft.path("changes"))
        self._copies, self._view = Tree(draft.path("bases")), View(draft)
        self._bases, self._withheld = bases.load(draft), set(read_list(draft.path("withheld")))
        self._ignoring = Ignoring(draft.workspace, environment, self._read_in_view)
        self._gits = repository.own_folders(draft.workspace)  # `.git` may be a link to these
        self._found = Comparison([], {}, [])
        self._based: dict[str, set[str]] = {}  # by folder, the names that have a base
        for path in self._bases:
            folder, _, name = path.rpartition("/")
            if name:  # else it is the second entry of a deleted folder, which ends in `/`
                self._based.setdefault(folder, set()).add(name)

    def run(self) -> Comparison:
        waiting = self._paths_in("")
        while waiting:
            if self._examine(path := waiting.pop()):
                waiting += self._paths_in(path)
        return self._found._replace(changes=list(self._consistent(self._found.changes)))

    def _paths_in(self, folder: str) -> list[str]:
        names = self._based.get(folder, set()).union(self._upper.names(folder))
        return [os.path.join(folder, name) for name in sorted(names, reverse=True)]

    def _examine(self, path: str) -> bool:
        """Sort one path into the comparison, and say whether to look below it."""
        absolute, base = f"{self._top}/{path}", self._bases.get(path, ABSENT)
        if len(os.fsencode(self._upper.top + absolute)) > _LONGEST_PATH:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG), path)
        place = self._view.locate(absolute)
        if place == absolute or (place == NOWHERE and absolute in self._withheld):
            return False
        new = None if place == NOWHERE else _version(self._upper, path, self._upper.status(path))
        is_folder = stat.S_ISDIR(mode_of(base)) or bool(new and new.is_folder)
        if hold := self._hold(path, new, is_folder):
            self._found.held[path] = hold
            return False
        found = self._real.status(path)
        real = _version(self._real, path, found)
        known, old = self._base_version(base, real, signature(found))
        both_folders = new and real and new.is_folder and real.is_folder
        untouched = known and _same(old, new)
        if untouched or _same(real, new) or (both_folders and not (old and old.is_folder)):
            self._found.settled.append(path)
        else:
            conflict = not known or not _same(old, real)
            self._found.changes.append(Change(path, old, new, signature(found), conflict, known))
        return is_folder

    def _base_version(
        self, base: str, real: Version | None, real_signature: str
    ) -> tuple[bool, Version | None]:
        """Gives True and the base. If the base is not known, gives False and the real file."""
        if base == real_signature:
            return True, real
        if base == ABSENT:
            return True, None
        mode = mode_of(base) & _CARRIED
        if stat.S_ISDIR(mode):
            return True, Version(mode, 0, self._copies, base)
        if base != UNSURE and (copy := self._copies.status(base)):
            return True, Version(mode, copy.st_size, self._copies, base)
        return False, real

    def _hold(self, path: str, new: Version | None, is_folder: bool) -> Hold | None:
        on_the_way = any(inside(name, path) for name in self._named)
        if self._named and not on_the_way and not inside_any(path, self._named):
            return "unnamed"
        if is_gits(os.path.basename(path)) or f"{self._top}/{path}" in self._gits:
            return "git"
        if f"{self._top}/{path}" in self._withheld or self._is_secret(f"{self._top}/{path}"):
            return "secret"
        if new and stat.S_IFMT(new.mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
            return "special"
        if on_the_way or not self._is_ignored(path, is_folder):
            return None
        # An ignored file is applied only if a named folder around it is ignored too, as `build` is.
        around = (name for name in self._named if inside(path, name))
        return None if any(self._ignoring.ignores(name, True) for name in around) else "ignored"

    def _is_ignored(self, path: str, is_folder: bool) -> bool:
        """A folder that takes the place of an ignored file is a write to that file."""
        real = status_of(f"{self._top}/{path}")
        kinds = {is_folder, stat.S_ISDIR(real.st_mode)} if real else {is_folder}
        return any(self._ignoring.ignores(path, kind) for kind in kinds)

    def _read_in_view(self, path: str) -> bytes:
        place = self._view.locate(f"{self._top}/{path}")
        if not inside(place, self._upper.top):
            return Ignoring.read(place, follow=False)
        try:
            with self._upper.open(path) as file:
                return file.read(_CHUNK)
        except OSError:
            return b""

    def _consistent(self, changes: list[Change]) -> Iterator[Change]:
        """Make the changes to folders agree with the changes to the files in them.

        A folder is deleted only if all its files are. A new folder is left out if all its files
        are. A new file is a conflict if the person has removed the folder that it belongs in.
        """
        kept: dict[str, Change] = {}
        needed: set[str] = set()
        for change in reversed(changes):
            path, old, new = change.path, change.old, change.new
            if old and old.is_folder and not (new and new.is_folder):
                if any(f"{path}/{name}" not in kept for name in self._real.names(path)):
                    if not new:
                        continue
                    change = change._replace(conflict=True)
            elif not old and path not in needed and self._view.names(f"{self._top}/{path}"):
                continue  # a new folder, all of whose files stay in the draft
            kept[path] = change
            needed.add(os.path.dirname(path))
        for change in reversed(kept.values()):
            parent = os.path.dirname(change.path)
            if change.new and parent and parent not in kept and not self._real.is_folder(parent):
                change = change._replace(conflict=True)
            yield change


def _version(tree: Tree, path: str, found: os.stat_result | None) -> Version | None:
    return Version(found.st_mode & _CARRIED, found.st_size, tree, path) if found else None


def _same(one: Version | None, other: Version | None) -> bool:
    if not one or not other or one == other:
        return one == other
    if one.mode != other.mode or one.is_folder:
        return one.mode == other.mode
    if one.size != other.size:
        return False
    if stat.S_ISLNK(one.mode):
        return one.content() == other.content()
    with one.tree.open(one.path) as first, other.tree.open(other.path) as second:
        while chunk := first.read(_CHUNK):
            if chunk != second.read(_CHUNK):
                return False
    return True
