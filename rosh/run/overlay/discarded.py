"""The note that tells which of a line's writes have vanished with its overlay."""

from __future__ import annotations

import os
import stat

from rosh.base.files import names_in, status_of
from rosh.base.notes import Note, listing
from rosh.run.overlay.plan import Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def notes(plan: Plan, view: str, tmp: str) -> tuple[Note, ...]:
    """`view` and `tmp` lead to the workspace and to /tmp, as the line has left them."""
    if named := listing(_written(plan, view, tmp)):
        message = f"writes were discarded, and the workspace is unchanged: {named}"
        return (Note("discarded", message),)
    return ()


def _written(plan: Plan, view: str, tmp: str) -> Iterator[str]:
    if plan.workspace and (changed := list(_changes(plan, view, plan.workspace))):
        yield from _worth_naming(changed, view, plan.workspace, plan.environment)
    if plan.workspace != "/tmp":
        # Tools leave folders and empty lock files in /tmp. Any other file may be meant to last.
        for name in sorted(names_in(tmp)):
            found = status_of(f"{tmp}/{name}")
            if found and stat.S_ISREG(found.st_mode) and found.st_size:
                yield f"/tmp/{name}"


def _changes(plan: Plan, view: str, workspace: str) -> Iterator[str]:
    """The paths that differ between the line's view and the workspace.

    A write copies every folder above it into the overlay, which gives those a new ctime. So only
    they are entered, and the size of the tree does not matter.
    """
    folders = [""]
    for folder in folders:
        names = {*names_in(f"{view}/{folder}"), *names_in(f"{workspace}/{folder}")}
        for path in (folder + name for name in sorted(names)):
            outside = f"{workspace}/{path}"
            if outside in plan.confinement.masked and outside not in plan.removed:
                continue  # the view shows a mask
            seen = status_of(f"{view}/{path}")
            real = None if outside in plan.removed else status_of(outside)
            if seen and not seen.st_nlink:
                continue  # someone outside has replaced it meanwhile
            if _summary(seen) != _summary(real):
                yield path
            elif seen and real and stat.S_ISDIR(real.st_mode) and _was_copied(seen, real):
                folders.append(f"{path}/")


def _was_copied(seen: os.stat_result, real: os.stat_result) -> bool:
    return seen.st_ctime_ns != real.st_ctime_ns


def _summary(found: os.stat_result | None) -> tuple[int, ...]:
    if not found:
        return ()
    if stat.S_ISDIR(found.st_mode):  # its time also moves for a file that came and went
        return (found.st_mode,)
    return found.st_mode, found.st_size, found.st_mtime_ns


def _worth_naming(
    changed: list[str], view: str, workspace: str, environment: dict[str, str]
) -> Iterator[str]:
    """First the tracked files, then the others that git does not ignore, and last `.git`."""
    from rosh.git.ignoring import Ignoring

    def read_in_view(path: str) -> bytes:
        return Ignoring.read(f"{view}/{path}")

    def counts(top: str) -> bool:
        """Whether anything here is not ignored. A tool's cache often ignores all of itself."""
        waiting = [top]
        while waiting:
            path = waiting.pop()
            found = status_of(f"{view}/{path}") or status_of(f"{workspace}/{path}")
            is_folder = found is not None and stat.S_ISDIR(found.st_mode)
            if ignoring.ignores(path, is_folder):
                continue
            names = names_in(f"{view}/{path}") if is_folder else []
            if not names:
                return True
            waiting += [f"{path}/{name}" for name in names]
        return False

    ignoring = Ignoring(workspace, environment, read_in_view)
    files = [path for path in changed if not path.startswith(".git/")]
    yield from filter(ignoring.tracks, files)
    yield from (path for path in files if not ignoring.tracks(path) and counts(path))
    # `git status` refreshes the index, which is no loss.
    if set(changed) - {*files, ".git/index"}:
        yield ".git"
