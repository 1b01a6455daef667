"""Opening a file for the line. The supervisor is under the line's Landlock rules as it does so."""

from __future__ import annotations

import _thread
import errno
import os
import stat
import time

from rosh.base.paths import inside_any
from rosh.git import credentials
from rosh.run.sandbox import kernel
from rosh.run.sandbox.confinement import Confinement, Supervision
from rosh.run.sandbox.kernel import AT_FDCWD, failure
from rosh.run.supervisor import sending, staging, view
from rosh.run.supervisor.journal import Journal
from rosh.run.supervisor.listener import Call, terminal_of
from rosh.run.supervisor.lookup import Lookup, Place
from rosh.run.supervisor.secrets import Secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

WAKE = signal.SIGUSR1  # ends an open that nobody waits for any more
_CREATE_NEW = os.O_CREAT | os.O_EXCL
_TTY = os.makedev(5, 0)
_FIRST_PTS_MAJOR = 136
_MOST_TRIES = 40
# These programs open the file at every start, and give the same answer without it. What a line
# could want from an .npmrc or a .netrc needs the network, which has a note of its own.
_HABITS = {
    ".npmrc": ("npm", "npx", "pnpm", "yarn"),
    ".netrc": ("git-lfs",),
    "environ": ("ps", "top", "pgrep"),
}


class Opens:
    def __init__(
        self,
        confinement: Confinement,
        supervision: Supervision,
        lookup: Lookup,
        secrets: Secrets,
        journal: Journal,
    ) -> None:
        self._confinement, self._supervision = confinement, supervision
        self._lookup, self._secrets, self._journal = lookup, secrets, journal
        self._overlay = "overlay" in confinement.openings
        self._streams = view.given_streams() if "processes" in confinement.openings else None

    def openat(self, call: Call) -> None:
        self._open(call, call.integer(0), call.path(1), call.integer(2), call.arguments[3])

    def open(self, call: Call) -> None:
        self._open(call, AT_FDCWD, call.path(0), call.integer(1), call.arguments[2])

    def creat(self, call: Call) -> None:
        flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
        self._open(call, AT_FDCWD, call.path(0), flags, call.arguments[1])

    def _open(self, call: Call, folder: int, path: str, flags: int, mode: int) -> None:
        gits_rules = self._overlay and path.rpartition("/")[2] == staging.RULES
        if gits_rules and (rules := self._rules_with_secrets(call, folder, path, flags)):
            return call.give(kernel.nameless_file(rules), flags)
        only_new = flags & _CREATE_NEW == _CREATE_NEW
        follow = not (only_new or flags & os.O_NOFOLLOW)
        for _ in range(_MOST_TRIES):
            try:
                place = self._lookup.find(call, folder, path, follow)
            except FileNotFoundError:
                if not flags & os.O_CREAT:
                    self._note_missing(path)
                    raise
                if (again := self._create(call, folder, path, flags, mode)) is None:
                    return None
                path = again
                continue
            with place:
                if only_new:
                    raise failure(errno.EEXIST)
                return self._reopen(call, place, flags)
        raise failure(errno.ELOOP)

    def _rules_with_secrets(self, call: Call, folder: int, path: str, flags: int) -> bytes | None:
        """What git gets in place of a .gitignore, if there are secrets for it to leave out."""
        if not staging.wants_rules(call, flags, self._supervision):
            return None
        with self._lookup.parent(call, folder, path)[0] as parent:
            names = staging.secrets_in(parent, self._secrets, self._supervision)
            for name in names:
                self._journal.add("unstaged", parent.child(name))
            return staging.rules(parent, names, self._secrets) if names else None

    def _create(self, call: Call, folder: int, path: str, flags: int, mode: int) -> str | None:
        """If the name turns out to be taken, nothing is opened, and a path to try comes back."""
        parent, name = self._lookup.parent(call, folder, path)
        with parent:
            os.umask(int(call.status("Umask"), 8))
            try:
                made = os.open(name, flags | os.O_EXCL, mode & 0o7777, dir_fd=parent.descriptor)
            except FileExistsError:
                follows = not flags & (os.O_EXCL | os.O_NOFOLLOW)
                if not (follows and os.path.islink(f"{parent.handle}/{name}")):
                    return path
                target = os.readlink(name, dir_fd=parent.descriptor)  # a link to nothing
                return os.path.join(path.removesuffix(name), target)
            except OSError as error:
                self._note_write(error, parent.child(name), parent)
                raise
            self._adopt(call, parent.child(name), made)
        call.give(made, flags)
        return None

    def _reopen(self, call: Call, place: Place, flags: int) -> None:
        kind, access, handle = place.status.st_mode, flags & os.O_ACCMODE, place.handle
        if self._streams is not None:
            view.check_access(place, flags)
            if view.is_closed(place, self._streams):
                return self._withhold(call, place, flags)
        empties = bool(flags & os.O_TRUNC) and access in (os.O_WRONLY, os.O_RDWR)
        replaces = self._overlay and empties and stat.S_ISREG(kind)
        if access != os.O_WRONLY and not replaces and self._hides(call, place):
            return self._withhold(call, place, flags)
        if stat.S_ISDIR(kind) and flags & os.O_CREAT:
            raise failure(errno.EISDIR)
        flags = flags & ~(_CREATE_NEW | os.O_NOFOLLOW) | os.O_NOCTTY
        if stat.S_ISFIFO(kind) and place.real.startswith("/") and not flags & os.O_NONBLOCK:
            return _open_slowly(call, os.dup(place.descriptor), flags)
        if stat.S_ISCHR(kind) and place.status.st_rdev == _TTY:
            handle = _terminal(call) or handle
        try:
            opened = os.open(handle, flags)
        except OSError as error:
            if access != os.O_RDONLY:
                # A database tries O_RDWR first, and then makes do with reading.
                sure = access == os.O_WRONLY or bool(flags & os.O_TRUNC)
                self._note_write(error, place.real, place, sure)
            raise
        if replaces:
            self._adopt(call, place.real, opened)
        if self._supervision.sends:
            self._note_sent(call, place, flags, opened)
        return call.give(opened, flags)

    def _note_sent(self, call: Call, place: Place, flags: int, opened: int) -> None:
        """A file that cannot be named in the log is not sent."""
        try:
            if name := sending.sent(call, place, flags, self._supervision):
                self._journal.add_sent(name)
        except OSError:
            os.close(opened)
            raise

    def _hides(self, call: Call, place: Place) -> bool:
        return self._secrets.holds(place) and not self._is_gits(call, place.real)

    def _is_gits(self, call: Call, real: str) -> bool:
        """Whether git is opening a secret that it must be able to read.

        Git would report a tracked file that it cannot read as changed. It also needs its settings,
        whose credentials its guard masks.
        """
        needed = real in self._supervision.tracked or credentials.held_by(real)
        return needed and call.executable() in self._supervision.git

    def _adopt(self, call: Call, real: str, opened: int) -> None:
        if self._overlay and not self._is_gits(call, real):  # what git checks out is still secret
            self._secrets.adopt(real, f"/proc/self/fd/{opened}")

    def _withhold(self, call: Call, place: Place, flags: int) -> None:
        """In an overlay a secret reads as empty, since build tools stop at an unreadable one."""
        if not os.access(place.handle, os.R_OK, effective_ids=True):
            raise failure(errno.EACCES)  # as it would be without rosh
        habitual = not call.programs().isdisjoint(_HABITS.get(os.path.basename(place.real), ()))
        # A project's .npmrc is hidden for its content, and npm does miss the other settings in it.
        if not habitual or not self._secrets.names.hide(place.real):
            self._journal.add("secret", place.real)
        if not self._overlay or flags & os.O_ACCMODE != os.O_RDONLY:
            raise failure(errno.EACCES)
        call.give(kernel.nameless_file(), flags)

    def _note_write(self, error: OSError, path: str, at: Place, sure: bool = True) -> None:
        refused = error.errno in (errno.EACCES, errno.EROFS)
        if refused and not inside_any(path, self._confinement.writable) and could_write(at):
            self._journal.add("write", path, sure)

    def _note_missing(self, path: str) -> None:
        under_tmp = self._overlay and path.startswith("/tmp/")
        if under_tmp and not os.path.lexists("/".join(path.split("/")[:3])):
            self._journal.add("missing", path)


def could_write(place: Place) -> bool:
    """Whether its mode lets this account write to it. If not, the sandbox made no difference."""
    status, user = place.status, os.geteuid()
    if user == 0:
        return True
    if status.st_uid == user:
        return bool(status.st_mode & stat.S_IWUSR)
    in_group = status.st_gid in (os.getegid(), *os.getgroups())
    return bool(status.st_mode & (stat.S_IWGRP if in_group else stat.S_IWOTH))


def _terminal(call: Call) -> str | None:
    """What /dev/tty means to a caller that has left the supervisor's session."""
    device = call.terminal()
    if device == terminal_of("self"):
        return None
    if os.major(device) != _FIRST_PTS_MAJOR:
        raise failure(errno.ENXIO)
    return f"/dev/pts/{os.minor(device)}"


def _open_slowly(call: Call, fifo: int, flags: int) -> None:
    """A named pipe's open waits for its other end, which the supervisor may have to open too."""
    finished, using = _thread.allocate_lock(), _thread.allocate_lock()
    finished.acquire()

    def attempt() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [WAKE])
        try:
            _thread.start_new_thread(watch, (_thread.get_ident(),))
            call.give(kernel.open_interruptibly(f"/proc/self/fd/{fifo}", flags), flags)
        except (OSError, RuntimeError) as error:
            call.answer(getattr(error, "errno", errno.EAGAIN))
        finally:
            os.close(fifo)
            with using:
                finished.release()

    def watch(opener: int) -> None:
        """An open that outlived its caller would take the pipe's next partner from someone else."""
        while True:
            time.sleep(0.02)
            with using:
                if not finished.locked():
                    return
                if not call.waiting():
                    signal.pthread_kill(opener, WAKE)

    try:
        _thread.start_new_thread(attempt, ())
    except RuntimeError:
        os.close(fifo)
        raise failure(errno.EAGAIN) from None
