"""Taking what has been applied out of a draft, and discarding a draft as a whole.

Call these during a turn. They end the draft's processes, since a mounted layer must not be edited.
"""

import os
import stat
from contextlib import suppress

from rosh.base.files import names_in
from rosh.base.removal import remove_tree
from rosh.draft import bases, holder
from rosh.draft.changes import Comparison
from rosh.draft.store import Draft, read_list
from rosh.draft.tree import Tree
from rosh.draft.view import OPAQUE, is_opaque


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

    The two are alike there, so it does no harm if this is cut short.
    """
    upper, known = Tree(draft.path("changes")), bases.load(draft)
    paths = sorted([*applied.settled, *(change.path for change in applied.changes)])
    for path in paths:
        if _is_folder(upper, path):
            _open_up(draft, upper, path, known)
    for path in reversed(paths):
        known.pop(path, None)
        # A folder that still holds changes stays, and a deleted one has no entries to remove.
        with suppress(OSError), upper.reach(path) as place:
            (os.rmdir if _is_folder(upper, path) else os.unlink)(place)
    # What stays in a new folder was new, whatever the workspace has there by the next survey.
    bases.save(draft, dict.fromkeys(applied.held, bases.ABSENT) | known)
    for name in set(names_in(draft.path("bases"))) - set(known.values()):
        os.unlink(draft.path(f"bases/{name}"))
    with suppress(FileNotFoundError):
        os.unlink(draft.path("announced"))


def forget_git(draft: Draft, gits_folders: tuple[str, ...]) -> None:
    """The draft's own index and branches would hide the commits that a person goes on to make."""
    places = [(draft.path("changes"), ".git")]
    for covered in read_list(draft.path("layers")):
        inner = (folder for folder in gits_folders if f"{folder}/".startswith(f"{covered}/"))
        places += [(draft.upper(covered), os.path.relpath(folder, covered)) for folder in inner]
    for top, folder in places:
        tree = Tree(top)
        with suppress(FileNotFoundError, NotADirectoryError), tree.reach(folder) as place:
            if folder == ".":
                remove_tree(top)
            elif _is_folder(tree, folder):
                remove_tree(place)
            else:
                os.unlink(place)


def _is_folder(tree: Tree, path: str) -> bool:
    found = tree.status(path)
    return found is not None and stat.S_ISDIR(found.st_mode)


def _open_up(draft: Draft, upper: Tree, folder: str, known: dict[str, str]) -> None:
    """Turn a folder that hides the real one into one that hides each deleted name by itself."""
    with upper.reach(folder) as place:
        if not is_opaque(place):
            return
        for name in Tree(draft.workspace).names(folder):
            if _is_folder(upper, f"{folder}/{name}"):
                os.setxattr(f"{place}/{name}", OPAQUE, b"y")
            elif f"{folder}/{name}" in known and not os.path.lexists(f"{place}/{name}"):
                os.mknod(f"{place}/{name}", stat.S_IFCHR, 0)
        os.removexattr(place, OPAQUE)
