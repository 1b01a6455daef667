"""Checking that only root can change the files of the system policy."""

import os
import stat

from rosh.base.errors import PolicyError


def check_only_root_writes(path: str, administrator: int) -> None:
    """Refuse a path if another account could change it, or any folder or link on the way to it."""
    try:
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)  # also fails on a circle of links
        weak = _weak_point(path, (0, administrator), exact=1 if is_folder else 2)
    except OSError as error:
        from rosh.policy.validation import unreadable

        raise unreadable(path, error) from None
    if weak:
        import shlex

        fix = f"chown -h root {shlex.quote(weak)} && chmod go-w {shlex.quote(weak)}"
        what = "it" if weak == path else weak
        raise PolicyError(
            f"{path}: is part of the system policy, but others than root can write {what}\n"
            f"  hint: as root, run: {fix}"
        )


def _weak_point(path: str, owners: tuple[int, int], exact: int) -> str | None:
    """The first place on the way to a path that an account other than `owners` could change.

    The last `exact` components must be closed to others. Further up, a sticky folder such as /tmp
    will do, since nobody else can replace root's entries in it.
    """
    status, parent = os.lstat(path), os.path.dirname(path)
    if status.st_uid not in owners:
        return path
    if stat.S_ISLNK(status.st_mode):
        target = os.path.join(parent, os.readlink(path).rstrip("/") or "/")
        if weak := _weak_point(target, owners, exact):
            return weak
    elif status.st_mode & 0o022 and (exact > 0 or not status.st_mode & stat.S_ISVTX):
        return path
    return None if parent == path else _weak_point(parent, owners, exact - 1)
