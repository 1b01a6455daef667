"""Taking changes out of a draft, once they are applied or unwanted, and discarding a whole draft.

Call these functions during a turn. A mounted overlay must not be edited, so stop the holder first.
"""

import os
import stat
from contextlib import suppress

from rosh.base.files import names_in
from rosh.base.paths import inside_any
from rosh.base.removal import remove_tree
from rosh.draft import bases, history, holder
from rosh.draft.changes import Comparison
from rosh.draft.store import Draft
from rosh.draft.tree import Tree
from rosh.draft.view import OPAQUE, is_opaque, is_whiteout
from rosh.git import repository


def discard(draft: Draft) -> None:
    holder.stop(draft.path())
    os.rename(draft.path(), f"{draft.shelf}/.old-{os.urandom(6).hex()}")
    for name in names_in(draft.shelf):  # also what a killed process has left
        folder = f"{draft.shelf}/{name}"
        abandoned = name.startswith(".trial-") and not holder.is_alive(folder)
        if abandoned or name.startswith((".old-", ".new-")):
            remove_tree(folder)


def forget_applied(draft: Draft, applied: Comparison) -> None:
    """Let the draft follow the workspace again at these paths.

    The draft and the workspace are alike there, so it does no harm if this is cut short.
    """
    upper, known = Tree(draft.path("changes")), bases.load(draft)
    paths = sorted([*applied.settled, *(change.path for change in applied.changes)])
    for path in paths:
        if upper.is_folder(path):
            _open_up(draft, upper, path, known)
    for path in reversed(paths):
        known.pop(path, None)
        # A folder that still holds changes stays, and a deleted one has no entries to remove.
        with suppress(OSError), upper.reach(path) as place:
            (os.rmdir if upper.is_folder(path) else os.unlink)(place)
    # A file in a new folder has no base yet. If it stays in the draft, it still counts as new.
    _keep_bases(draft, dict.fromkeys(applied.held, bases.ABSENT) | known)
    with suppress(FileNotFoundError):
        os.unlink(draft.path("announced"))


def forget_paths(draft: Draft, paths: list[str]) -> None:
    """Drop the changes at and below these paths, so that the real files show there again."""
    upper, known = Tree(draft.path("changes")), bases.load(draft)
    for path in paths:
        names = path.split("/")
        for depth in range(1, len(names)):
            folder = "/".join(names[:depth])
            _undelete(draft, upper, folder)
            if upper.is_folder(folder):
                _open_up(draft, upper, folder, known)
        _remove(upper, path)
    _keep_bases(draft, {path: base for path, base in known.items() if not inside_any(path, paths)})


def forget_git(draft: Draft) -> None:
    """Drop the draft's own index and branches, which would hide the person's next commits."""
    for folder in (f"{draft.workspace}/.git", *repository.own_folders(draft.workspace)):
        for upper, path in history.uppers_of(draft, folder):
            _remove(upper, path)


def _keep_bases(draft: Draft, kept: dict[str, str]) -> None:
    bases.save(draft, kept)
    for name in set(names_in(draft.path("bases"))) - set(kept.values()):
        os.unlink(draft.path(f"bases/{name}"))


def _remove(upper: Tree, path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError), upper.reach(path) as place:
        if path == ".":
            remove_tree(upper.top)
        elif upper.is_folder(path):
            remove_tree(place)
        else:
            os.unlink(place)


def _undelete(draft: Draft, upper: Tree, folder: str) -> None:
    """Bring back a folder that the draft has deleted, with nothing in it."""
    found, real = upper.status(folder), Tree(draft.workspace).status(folder)
    if found and is_whiteout(found) and real and stat.S_ISDIR(real.st_mode):
        with upper.reach(folder) as place:
            os.unlink(place)
            os.mkdir(place)
            os.setxattr(place, OPAQUE, b"y")
            os.chmod(place, stat.S_IMODE(real.st_mode))


def _open_up(draft: Draft, upper: Tree, folder: str, known: dict[str, str]) -> None:
    """Turn a folder that hides the real one into one that hides each deleted name by itself."""
    with upper.reach(folder) as place:
        if not is_opaque(place):
            return
        for name in Tree(draft.workspace).names(folder):
            if upper.is_folder(f"{folder}/{name}"):
                os.setxattr(f"{place}/{name}", OPAQUE, b"y")
            elif f"{folder}/{name}" in known and not os.path.lexists(f"{place}/{name}"):
                os.mknod(f"{place}/{name}", stat.S_IFCHR, 0)
        os.removexattr(place, OPAQUE)
