"""Calls that change names or metadata.

Most are only looked at, for a note, and Landlock then decides. The supervisor acts itself where its
own check must hold: a new name for a file in an overlay, and a mode or time in the scratch folder.
"""

from __future__ import annotations

import errno
import os
import stat
import struct

from rosh.base.paths import inside, inside_any
from rosh.run.sandbox import kernel
from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.kernel import AT_FDCWD, failure
from rosh.run.supervisor.journal import Journal
from rosh.run.supervisor.lifting import SPARE_NAME, lift
from rosh.run.supervisor.listener import Call
from rosh.run.supervisor.lookup import Lookup, Place
from rosh.run.supervisor.opens import could_write
from rosh.run.supervisor.secrets import Secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Which arguments hold a folder's descriptor and a path. A call may lack either.
    Where = tuple[int | None, int | None]

_NO_FOLLOW, _FOLLOW, _EMPTY_PATH = 0x100, 0x400, 0x1000
_EXCHANGE = 2
_UNCHANGED = 0xFFFFFFFF


class Changes:
    def __init__(
        self, confinement: Confinement, lookup: Lookup, secrets: Secrets, journal: Journal
    ) -> None:
        self._confinement, self._lookup = confinement, lookup
        self._secrets, self._journal = secrets, journal
        self._overlay = "overlay" in confinement.openings

    def handlers(self) -> dict[str, Callable[[Call], None]]:
        plain, at, held = (None, 0), (0, 1), (0, None)
        return {
            "mkdir": lambda call: self._watch(call, plain, exists=False),
            "mkdirat": lambda call: self._watch(call, at, exists=False),
            "mknod": lambda call: self._watch(call, plain, exists=False),
            "mknodat": lambda call: self._watch(call, at, exists=False),
            "symlink": lambda call: self._watch(call, (None, 1), exists=False),
            "symlinkat": lambda call: self._watch(call, (1, 2), exists=False),
            "rmdir": lambda call: self._watch(call, plain, exists=True),
            "unlink": lambda call: self._watch(call, plain, exists=True),
            "unlinkat": lambda call: self._watch(call, at, exists=True),
            "truncate": lambda call: self._watch(call, plain, exists=True),
            "rename": lambda call: self._rename(call, plain, (None, 1), 0),
            "renameat": lambda call: self._rename(call, at, (2, 3), 0),
            "renameat2": lambda call: self._rename(call, at, (2, 3), call.integer(4)),
            "link": lambda call: self._link(call, plain, (None, 1), 0),
            "linkat": lambda call: self._link(call, at, (2, 3), call.integer(4)),
            "chmod": lambda call: self._chmod(call, plain, 1, 0),
            "fchmod": lambda call: self._chmod(call, held, 1, 0),
            "fchmodat": lambda call: self._chmod(call, at, 2, 0),
            "fchmodat2": lambda call: self._chmod(call, at, 2, call.integer(3)),
            "chown": lambda call: self._chown(call, plain, 1, 0),
            "lchown": lambda call: self._chown(call, plain, 1, _NO_FOLLOW),
            "fchown": lambda call: self._chown(call, held, 1, 0),
            "fchownat": lambda call: self._chown(call, at, 2, call.integer(4)),
            "utime": lambda call: self._utime(call, plain, _times(call, 1, None), 0),
            "utimes": lambda call: self._utime(call, plain, _times(call, 1, 1000), 0),
            "futimesat": lambda call: self._utime(call, at, _times(call, 2, 1000), 0),
            "utimensat": lambda call: self._utime(
                call, at if call.arguments[1] else held, _times(call, 2, 1), call.integer(3)
            ),
        }

    def _parent(self, call: Call, where: Where) -> tuple[Place, str]:
        return self._lookup.parent(call, *_arguments(call, where))

    def _find(self, call: Call, where: Where, flags: int) -> Place:
        folder, path = _arguments(call, where)
        if where[1] is None or (not path and flags & _EMPTY_PATH):
            return self._lookup.behind(call, folder)
        return self._lookup.find(call, folder, path, follow=not flags & _NO_FOLLOW)

    def _watch(self, call: Call, where: Where, exists: bool) -> None:
        self._note(call, where, exists)
        call.proceed()

    def _note(self, call: Call, where: Where, exists: bool | None) -> None:
        """Note a change that the kernel will refuse, unless it would have failed anyway."""
        try:
            parent, name = self._parent(call, where)
        except OSError:
            return
        with parent:
            path = parent.child(name)
            if inside_any(path, self._confinement.writable) or not could_write(parent):
                return
            if exists in (None, os.path.lexists(f"{parent.handle}/{name}")):
                self._journal.add("write", path)

    def _rename(self, call: Call, old: Where, new: Where, flags: int) -> None:
        self._note(call, new, exists=None)
        if not self._overlay:  # only the scratch folder can change, and it holds no secret
            return self._watch(call, old, exists=True)
        source, name = self._parent(call, old)
        with source:
            target, new_name = self._parent(call, new)
            with target:
                self._check_move(source, name, target.child(new_name))
                if flags & _EXCHANGE:
                    self._check_move(target, new_name, source.child(name))
                try:
                    kernel.rename(source.descriptor, name, target.descriptor, new_name, flags)
                except OSError as error:
                    if error.errno != errno.EXDEV or not self._may_lift(source, name, target):
                        raise
                    lift(source.descriptor, name.rstrip("/"))
                    kernel.rename(source.descriptor, name, target.descriptor, new_name, flags)
                self._adopt(target, new_name)
        return call.answer()

    def _may_lift(self, source: Place, name: str, target: Place) -> bool:
        """Whether `lift` may rebuild this folder. It moves the files to a temporary path on the
        way, so each secret among them must be a secret under that path too."""
        folder = source.child(name.rstrip("/"))
        if source.status.st_dev != target.status.st_dev or os.path.islink(folder):
            return False
        covered = inside_any(folder, self._confinement.layers) and os.path.isdir(folder)
        return covered and not self._would_uncover(folder, f"/{SPARE_NAME}")

    def _link(self, call: Call, old: Where, new: Where, flags: int) -> None:
        if not self._overlay:
            return self._watch(call, new, exists=False)
        self._note(call, new, exists=False)
        with self._find(call, old, flags if flags & _FOLLOW else flags | _NO_FOLLOW) as source:
            self._refuse_secret(source)
            target, name = self._parent(call, new)
            with target:
                os.link(source.handle, name, dst_dir_fd=target.descriptor, follow_symlinks=True)
                self._adopt(target, name)
        return call.answer()

    def _adopt(self, parent: Place, name: str) -> None:
        """A file that was no secret under its old name is none under its new one."""
        handle = f"{parent.handle}/{name}"
        if os.path.isfile(handle) and not os.path.islink(handle):
            self._secrets.adopt(parent.child(name), handle)

    def _refuse_secret(self, place: Place) -> None:
        if self._secrets.holds(place):
            self._journal.add("secret", place.real)
            raise failure(errno.EACCES)

    def _check_move(self, parent: Place, name: str, new: str) -> None:
        """All renames pass through this one thread, so none can come between check and act."""
        found = os.open(name.rstrip("/"), os.O_PATH | os.O_NOFOLLOW, dir_fd=parent.descriptor)
        with Place(found) as place:
            self._refuse_secret(place)
            covered = inside_any(place.real, self._confinement.layers)
            is_folder = stat.S_ISDIR(place.status.st_mode)
            if covered and is_folder and self._would_uncover(place.real, new):
                raise failure(errno.EXDEV)  # `mv` then copies, and so opens each file

    def _would_uncover(self, old: str, new: str) -> bool:
        """Whether a folder holds a file that is a secret only by where it lies."""
        hide = self._secrets.names.hide
        waiting = [old]
        while waiting:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    elif hide(entry.path) and not hide(new + entry.path.removeprefix(old)):
                        return True
        return False

    def _in_scratch(self, call: Call, where: Where, flags: int) -> Place:
        """The file that a call names, if it lies in the scratch folder. Otherwise this raises.

        The path is proof enough, since Landlock lets no outside file be linked or moved there.
        """
        place = self._find(call, where, flags)
        if any(inside(os.path.dirname(place.real), own) for own in self._confinement.own):
            return place
        with place:
            if os.geteuid() in (0, place.status.st_uid) and place.real.startswith("/"):
                self._journal.add("write", place.real)
        raise failure(errno.EPERM)

    def _chmod(self, call: Call, where: Where, mode: int, flags: int) -> None:
        with self._in_scratch(call, where, flags) as place:
            if stat.S_ISLNK(place.status.st_mode):
                raise failure(errno.EOPNOTSUPP)
            os.chmod(place.handle, call.integer(mode) & 0o1777)  # nothing becomes set-user-ID
        call.answer()

    def _chown(self, call: Call, where: Where, owner: int, flags: int) -> None:
        with self._in_scratch(call, where, flags) as place:
            user, group = (call.integer(n) & 0xFFFFFFFF for n in (owner, owner + 1))
            os.chown(place.handle, *(-1 if n == _UNCHANGED else n for n in (user, group)))
        call.answer()

    def _utime(self, call: Call, where: Where, times: bytes | None, flags: int) -> None:
        with self._in_scratch(call, where, flags) as place:
            kernel.set_times(place.handle, times)
        call.answer()


def _arguments(call: Call, where: Where) -> tuple[int, str]:
    folder, path = where
    return (
        AT_FDCWD if folder is None else call.integer(folder),
        "" if path is None else call.path(path),
    )


def _times(call: Call, place: int, unit: int | None) -> bytes | None:
    """Two times as utimensat takes them. `unit` is the nanoseconds in the call's own fraction."""
    if not call.arguments[place]:
        return None
    if unit is None:
        accessed, modified = struct.unpack("2q", call.memory(place, 16))
        return struct.pack("4q", accessed, 0, modified, 0)
    accessed, first, modified, second = struct.unpack("4q", call.memory(place, 32))
    # The bound is 2**30, and not a second, so that UTIME_NOW and UTIME_OMIT pass.
    if not (0 <= first < 1 << 30 and 0 <= second < 1 << 30):
        raise failure(errno.EINVAL)
    return struct.pack("4q", accessed, first * unit, modified, second * unit)
