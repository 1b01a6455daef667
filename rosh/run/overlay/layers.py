"""Which folders an overlay covers, and how the secrets are kept out of its view."""

from __future__ import annotations

import os
import stat
import sys

from rosh.base.files import status_of
from rosh.base.obstacles import Obstacle
from rosh.base.paths import inside, inside_any
from rosh.base.records import Record
from rosh.base.resources import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

PRIVATE = ("/tmp", "/dev")  # made anew, so nothing of the host's shows there unless it is bound


class Layers(Record):
    covered: list[str]  # the folders to put an overlay on; none lies in another
    writable: list[str]  # the folders in them that may be written


def choose(workspace: str | None, caches: tuple[str, ...]) -> Layers:
    """A cache that does not exist yet is made inside, in an overlay on its nearest parent."""
    mounts = _mounts()
    writable = [workspace] if workspace else []
    covered = set(writable)
    for cache in map(os.path.realpath, caches):
        parent = cache
        while not os.path.exists(parent):
            parent = os.path.dirname(parent)
        usable = os.path.isdir(parent) and os.access(parent, os.W_OK)
        usable = usable and parent not in PRIVATE and not _mount_in(parent, mounts)
        if usable and not (workspace and inside(cache, workspace)):
            covered.add(parent)
            writable.append(cache)
    outermost = (path for path in covered if not inside_any(path, covered - {path}))
    return Layers(sorted(outermost), writable)


def installation() -> set[str]:
    """The folders that rosh's own programs need inside a line, also if they lie under /tmp."""
    folders = {PACKAGE, sys.prefix, sys.base_prefix}
    return set(map(os.path.realpath, folders)) - {*PRIVATE}


def uncoverable(workspace: str | None) -> Obstacle | None:
    mount = workspace and _mount_in(os.path.realpath(workspace), _mounts())
    clause = f"an overlay cannot cover {mount}, a mount in the workspace"
    return Obstacle("mount-inside", clause) if mount else None


def _mounts() -> list[str]:
    with open("/proc/self/mounts", "rb") as table:
        spelled = [row.split(b" ")[1] for row in table]
    # The kernel writes spaces and backslashes in octal, and all other bytes as they are.
    return [os.fsdecode(path.decode("unicode_escape").encode("latin-1")) for path in spelled]


def _mount_in(folder: str, mounts: list[str]) -> str | None:
    """A mount below the folder, if there is one. An overlay would not show its files."""
    return next((path for path in mounts if path != folder and inside(path, folder)), None)


def removable(secret: str, covered: Collection[str]) -> bool:
    """Whether a secret file can be deleted from its overlay, which is better than a mask.

    Tools do without a missing .env or .npmrc, but stop at one that they cannot read. Deleting
    copies the folders above it, and a user namespace can copy only those of its one user and group.
    """
    found, folder = status_of(secret), os.path.dirname(secret)
    if not found or not stat.S_ISREG(found.st_mode) or not inside_any(folder, covered):
        return False
    wanted = stat.S_IRWXU
    while (found := status_of(folder)) and found.st_mode & wanted == wanted:
        if (found.st_uid, found.st_gid) != (os.geteuid(), os.getegid()):
            break
        if folder in covered:
            return True
        folder = os.path.dirname(folder)
    return False


def to_mask(hidden: frozenset[str], removed: Collection[str]) -> Iterator[str]:
    """The secrets to put a mount on.

    Landlock cannot hide a file in a folder whose new files are readable. A mount can.
    """
    for path in sorted(hidden.difference(removed)):
        within_another = inside_any(os.path.dirname(path), hidden)
        if os.path.exists(path) and not os.path.islink(path) and not within_another:
            yield path
