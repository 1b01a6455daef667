"""Changing the workspace, all or nothing. Nothing else in rosh writes to a workspace.

First every new file is written whole into a staging folder in the workspace, so a full disk stops
the apply early. Then the steps are listed in a journal, and taken. A step only renames: it moves
the old file into the staging folder, and the new file out of it. If the journal is still there
afterwards, `recover` undoes the steps.
"""

import os
import shutil
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from rosh.base.removal import remove_tree
from rosh.draft.bases import ABSENT, mode_of, signature
from rosh.draft.changes import Change, Version
from rosh.draft.store import Draft, interrupted_apply, read_list, write_list
from rosh.draft.tree import Tree

_ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class ChangedMeanwhile(Exception):
    """The workspace's file is not the one that was checked for conflicts."""


class _Step(NamedTuple):
    path: str
    old: str  # signatures
    new: str

    @property
    def only_mode(self) -> bool:
        return stat.S_ISDIR(mode_of(self.old)) and stat.S_ISDIR(mode_of(self.new))


def commit(draft: Draft, changes: list[Change]) -> None:
    """Call this during a turn. After an OSError or ChangedMeanwhile, all is as it was."""
    real, stage = Tree(draft.workspace), f"{draft.workspace}/.rosh-apply-{os.urandom(6).hex()}"
    with _guarded(draft):
        write_list(interrupted_apply(draft), [stage])
        os.mkdir(stage, 0o700)
        steps = [_stage(real, c, f"{stage}/new-{number}") for number, c in enumerate(changes)]
        _flush(stage)
        write_list(_journal(draft), (field for step in steps for field in step))
        _flush(draft.shelf)
        _take(real, stage, steps)
        for folder in {os.path.dirname(step.path) for step in steps}:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                _flush(f"{draft.workspace}/{folder}")  # unless a step has removed or closed it
        os.unlink(_journal(draft))
        _flush(draft.shelf)


def recover(draft: Draft) -> bool:
    """Clear up after an apply, and say whether it had to be undone. Call this during a turn."""
    if not (staging := read_list(interrupted_apply(draft))):
        return False
    fields = read_list(_journal(draft))
    if fields:
        steps = list(map(_Step, fields[::3], fields[1::3], fields[2::3]))
        _undo(Tree(draft.workspace), staging[0], steps)
        os.unlink(_journal(draft))
    remove_tree(staging[0])
    os.unlink(interrupted_apply(draft))
    return bool(fields)


def _journal(draft: Draft) -> str:
    return f"{draft.shelf}/.journal"


@contextmanager
def _guarded(draft: Draft) -> Iterator[None]:
    """Recover at the end. If this process is killed, a child outside its group does so at once."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    watched, alive = os.pipe()
    if not (guard := os.fork()):
        try:
            os.setsid()
            os.close(alive)
            if not os.read(watched, 1):
                recover(draft)  # the child has inherited the lock, so it is still in the turn
        finally:
            os._exit(0)
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
        try:
            recover(draft)
        finally:
            os.write(alive, b".")
            os.close(alive)
            os.close(watched)
            with suppress(ChildProcessError):  # the caller may ignore SIGCHLD
                os.waitpid(guard, 0)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _stage(real: Tree, change: Change, staged: str) -> _Step:
    new = change.new
    if not new:
        return _Step(change.path, change.real, ABSENT)
    if new.is_folder:
        os.mkdir(staged, 0o700)  # its own mode may not let files in, so that comes last
        return _Step(change.path, change.real, f"{new.mode:o}")
    if stat.S_ISLNK(new.mode):
        os.symlink(os.fsdecode(new.content()), staged)
    else:
        _copy(new, staged)
    if old := real.status(change.path):
        with suppress(PermissionError):  # only root can give a file away
            os.lchown(staged, old.st_uid, old.st_gid)
    return _Step(change.path, change.real, signature(os.lstat(staged)))


def _copy(version: Version, staged: str) -> None:
    with version.tree.open(version.path) as source, open(staged, "xb") as target:
        shutil.copyfileobj(source, target)
        target.flush()
        os.fchmod(target.fileno(), stat.S_IMODE(version.mode))
        os.fsync(target.fileno())


def _flush(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _take(real: Tree, stage: str, steps: list[_Step]) -> None:
    """Move the old files aside, then move the new ones in, and last set the folders' modes."""
    moves = [(number, step) for number, step in enumerate(steps) if not step.only_mode]
    for number, step in reversed(moves):
        if step.old != ABSENT:
            aside = f"{stage}/old-{number}"
            with real.reach(step.path) as place:
                os.rename(place, aside)
            if signature(os.lstat(aside)) != step.old or _holds_files(aside):
                raise ChangedMeanwhile(step.path)
    for number, step in moves:
        if step.new != ABSENT:
            with real.reach(step.path) as place:
                if os.path.lexists(place):
                    raise ChangedMeanwhile(step.path)
                os.rename(f"{stage}/new-{number}", place)
    for step in reversed(steps):
        if stat.S_ISDIR(mode_of(step.new)):
            _set_mode(real, step.path, mode_of(step.new))


def _undo(real: Tree, stage: str, steps: list[_Step]) -> None:
    """This can be cut short and run again. A file that was edited since is left alone."""
    numbered = list(enumerate(steps))
    placed = [
        (number, step)
        for number, step in numbered
        if step.new != ABSENT and not os.path.lexists(f"{stage}/new-{number}")
    ]
    for number, step in numbered:
        opened = stat.S_ISDIR(mode_of(step.new)) and not os.path.lexists(f"{stage}/new-{number}")
        if (opened or step.only_mode) and real.is_folder(step.path):
            _set_mode(real, step.path, mode_of(step.old) if step.only_mode else 0o700)
    for number, step in reversed(placed):
        if stat.S_ISDIR(mode_of(step.new)):
            unedited = real.is_folder(step.path) and not real.names(step.path)
        else:
            unedited = signature(real.status(step.path)) == step.new
        if unedited:
            with real.reach(step.path) as place:
                os.rename(place, f"{stage}/new-{number}")
    for number, step in numbered:
        if os.path.lexists(f"{stage}/old-{number}") and not real.status(step.path):
            with real.reach(step.path) as place:
                os.rename(f"{stage}/old-{number}", place)


def _set_mode(real: Tree, folder: str, mode: int) -> None:
    """A folder keeps its set-group-ID and sticky bits, which a draft does not carry."""
    with real.reach(f"{folder}/") as place:
        before = stat.S_IMODE(os.stat(place).st_mode)
        if before & 0o777 != mode & 0o777:
            os.chmod(place, before & ~0o777 | mode & 0o777)


def _holds_files(path: str) -> bool:
    return stat.S_ISDIR(os.lstat(path).st_mode) and bool(os.listdir(path))
