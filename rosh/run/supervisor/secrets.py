"""Whether a file that a line has come upon is a secret."""

from __future__ import annotations

import os
import stat

from rosh.base import npmrc
from rosh.base.files import names_in
from rosh.base.paths import OWN_MARK, inside, inside_any
from rosh.base.patterns import longest_piece, matches, pieces
from rosh.git import credentials
from rosh.run.sandbox import kernel
from rosh.run.sandbox.confinement import Confinement, Supervision
from rosh.run.supervisor.lookup import Place

_MOST_FOLDERS = 4096
_MOST_ADOPTED = 500  # each holds a descriptor

# A pattern, a text that all its matches hold, and whether it hides them.
_Form = tuple[str, str, bool]


class Names:
    """The patterns and the hidden paths, as a test of a path's text."""

    def __init__(self, supervision: Supervision, hidden: frozenset[str]) -> None:
        self._hidden = hidden
        self._lists = [
            [(pattern, longest_piece(pattern), hides) for pattern, hides in patterns]
            for patterns in supervision.patterns
        ]
        self._heads = {form: pieces(form[0])[0] for forms in self._lists for form in forms}
        self._folders: dict[str, tuple[bool, list[list[_Form]]]] = {}

    def hide(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        closed, lists = self._folders.get(folder) or self._narrow(folder)
        if closed or path in self._hidden:
            return True
        for forms in lists:
            for pattern, needle, hides in forms:
                if needle in path and matches(pattern, path if "/" in pattern else name):
                    if hides:
                        return True
                    break
        return False

    def allow(self, path: str) -> bool:
        """Whether a rule of the policy's own says that this path can be read."""
        name = path.rpartition("/")[2]
        for pattern, _, hides in self._lists[0]:
            if matches(pattern, path if "/" in pattern else name):
                return not hides
        return False

    def _narrow(self, folder: str) -> tuple[bool, list[list[_Form]]]:
        """Most patterns are about other folders, and every open would pay for trying them."""
        if len(self._folders) > _MOST_FOLDERS:
            self._folders.clear()
        start = folder + "/"

        def may_match(form: _Form) -> bool:
            head = self._heads[form]
            return "/" not in form[0] or start.startswith(head) or head.startswith(start)

        lists = [list(filter(may_match, forms)) for forms in self._lists]
        self._folders[folder] = inside_any(folder, self._hidden), lists
        return self._folders[folder]


class Secrets:
    def __init__(self, confinement: Confinement, supervision: Supervision) -> None:
        self.names = Names(supervision, confinement.hidden)
        self._spared, self._layers = supervision.spared, confinement.layers
        self._has_rules = bool(supervision.patterns)  # a policy without path rules hides nothing
        self._own = {folder: os.stat(folder).st_dev for folder in confinement.own}
        self._in_draft = confinement.shared
        self._adopted: set[tuple[int, int]] = set()
        self._linked: dict[str, set[tuple[int, int]]] = {}

    def holds(self, place: Place) -> bool:
        """Whether the line must not get at the content of this file."""
        status = place.status
        real = place.real.removesuffix(" (deleted)")
        named = self.names.hide(real) or any(map(self.names.hide, place.names))
        named = named or self._holds_credential(real)
        if not named and status.st_nlink < 2:
            return False
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISFIFO(status.st_mode):
            return False  # a folder can be listed, and a secret's name may lead to /dev/null
        if not real.startswith("/") or inside_any(real, self._spared) or self.is_own(real, status):
            return False
        if self._in_draft and _is_marked(place.handle):
            return False
        return named or _identity(status) in self._linked_in(os.path.dirname(real))

    def _holds_credential(self, real: str) -> bool:
        held = self._has_rules and (credentials.held_by(real) or npmrc.holds_credential(real))
        return held and not self.names.allow(real)

    def may_hold(self, path: str) -> bool:
        """Whether a file of this name can be a secret, which its content may yet decide."""
        return self.names.hide(path) or os.path.basename(path) == npmrc.NAME

    def is_own(self, real: str, status: os.stat_result) -> bool:
        """What the line has written itself is no secret from it, whatever its name."""
        if _identity(status) in self._adopted:
            return True
        return not inside_any(real, self._layers) and any(
            inside(real, folder) and status.st_dev == device for folder, device in self._own.items()
        )

    def adopt(self, path: str, handle: str) -> None:
        """Note that all of the file at `path` is the line's work."""
        wanted = inside_any(path, self._layers) and self.may_hold(path)
        if wanted and self._in_draft:
            _mark(handle)
        if wanted and len(self._adopted) < _MOST_ADOPTED:
            # The descriptor stays open, so that no other file can get the same number.
            self._adopted.add(_identity(os.fstat(os.open(handle, os.O_PATH))))

    def _linked_in(self, folder: str) -> set[tuple[int, int]]:
        """The secrets in a folder, for telling a hard link that stands beside one."""
        if folder not in self._linked:
            paths = filter(self.names.hide, (f"{folder}/{name}" for name in names_in(folder)))
            self._linked[folder] = {
                _identity(os.lstat(path)) for path in paths if os.path.lexists(path)
            }
        return self._linked[folder]


def _mark(path: str) -> None:
    """Tell a draft's later lines that this file is no secret. A copy of the mark does not count."""
    try:
        os.setxattr(path, OWN_MARK, kernel.birth_time(path))
    except OSError:
        return  # the file is then hidden from them, with a note


def _is_marked(path: str) -> bool:
    try:
        return os.getxattr(path, OWN_MARK) == kernel.birth_time(path)
    except OSError:
        return False


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
