"""The files as a line in the draft sees them, worked out with no mount.

In an overlay's upper folder, a character device stands for a deleted name, and an attribute marks a
folder that hides the real one. See the kernel's filesystems/overlayfs.rst.
"""

from __future__ import annotations

import os
import stat

from rosh.base.files import names_in, status_of
from rosh.base.paths import OWN_MARK, inside
from rosh.draft.store import Draft, read_list

OPAQUE = "user.overlay.opaque"
NOWHERE = "/dev/null/missing"  # a path that cannot exist


def is_whiteout(found: os.stat_result) -> bool:
    return stat.S_ISCHR(found.st_mode)


def is_opaque(folder: str) -> bool:
    try:
        return os.getxattr(folder, OPAQUE, follow_symlinks=False) == b"y"
    except OSError:
        return False


class View:
    """Paths are absolute, with no link before their last part. A View remembers its answers."""

    def __init__(self, draft: Draft) -> None:
        covered = {*read_list(draft.path("layers")), draft.workspace}
        # Each folder's sources, the uppermost first.
        self._folders: dict[str, tuple[str, ...]] = {"/": ("",), "/tmp": (draft.path("tmp"),)}
        self._folders |= {folder: (draft.upper(folder), folder) for folder in covered}
        self._tops, self._tmp = list(self._folders), draft.path("tmp")

    def locate(self, path: str) -> str:
        """Where the file that a line finds at this path really is."""
        if path in self._tops:
            return path
        folder, name = os.path.split(path)
        if name in ("", ".", ".."):
            return self.locate(os.path.normpath(path)) if self._sources(folder) else NOWHERE
        for source in self._sources(folder):
            if found := status_of(f"{source}/{name}"):
                hides = source != folder.rstrip("/") and is_whiteout(found)
                return NOWHERE if hides else f"{source}/{name}"
        return path if any(inside(top, path) for top in self._tops) else NOWHERE

    def is_own(self, path: str) -> bool:
        """Whether all of a file is the work of the draft's lines, and none of it the person's."""
        place = self.locate(path)
        try:
            marked = OWN_MARK in os.listxattr(place, follow_symlinks=False)
        except (OSError, ValueError):  # a path that is not known yet holds a NUL
            return False
        return place != path and (marked or inside(place, self._tmp))

    def names(self, folder: str) -> list[str]:
        names = {name for source in self._sources(folder) for name in names_in(source or "/")}
        return [name for name in names if self.locate(os.path.join(folder, name)) != NOWHERE]

    def _sources(self, folder: str) -> tuple[str, ...]:
        if folder not in self._folders:
            parent, name = os.path.split(folder)
            sources = []
            for path in (f"{source}/{name}" for source in self._sources(parent)):
                found = status_of(path)
                if found and not stat.S_ISDIR(found.st_mode):
                    break
                if found:
                    sources.append(path)
                    if path != folder and is_opaque(path):
                        break
            self._folders[folder] = tuple(sources)
        return self._folders[folder]
