"""Landlock: which files a line may open, and how. See landlock(7)."""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import struct

from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.kernel import syscall

NEWEST_ABI = 11  # the last one that this file was checked against
TRUNCATE_ABI, SCOPE_ABI, UNIX_ABI = 3, 6, 9

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_ASK_VERSION, _PATH_BENEATH = 1, 1  # a flag of the first call, and a kind of rule for the second

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_REFER, _TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 15, 1 << 16
_TCP, _UDP = 0b0011, 0b1100
_ABSTRACT_SOCKETS, _SIGNALS = 1, 2
# What each ABI added to the rights over files, the rights over the network, and the scopes.
_ADDED = (
    (1, _REFER - 1, 0, 0),
    (2, _REFER, 0, 0),
    (TRUNCATE_ABI, _TRUNCATE, 0, 0),
    (4, 0, _TCP, 0),
    (5, _IOCTL_DEV, 0, 0),
    (SCOPE_ABI, 0, 0, _ABSTRACT_SOCKETS | _SIGNALS),
    (UNIX_ABI, _RESOLVE_UNIX, 0, 0),
    (10, 0, _UDP, 0),
)

_USE = _READ_FILE | _WRITE_FILE | _TRUNCATE | _IOCTL_DEV
_OWN = ~(_MAKE_DEVICES | _RESOLVE_UNIX)
# The rest of /dev is disks, memory and other people's terminals.
_DEVICES = {
    "/dev/null": _USE,
    "/dev/zero": _USE,
    "/dev/full": _USE,
    "/dev/tty": _USE,
    "/dev/random": _READ_FILE,
    "/dev/urandom": _READ_FILE,
    "/dev/kmsg": _READ_FILE,
    "/dev/shm": _READ_FILE,
}


def abi() -> int:
    """The running kernel's ABI. Raises OSError if it has no Landlock."""
    level = min(syscall(_CREATE_RULESET, None, 0, _ASK_VERSION), NEWEST_ABI)
    if level >= SCOPE_ABI:
        try:
            os.close(Rules(0, 0, _ABSTRACT_SOCKETS | _SIGNALS).descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return SCOPE_ABI - 1  # some RHEL 9 kernels claim ABI 6, and lack the signal scope
    return level


def restrict(confinement: Confinement) -> None:
    """Let this process read all that is not masked, and write to its folders and its streams."""
    level, opens = confinement.level, confinement.openings
    if "processes" in opens:
        return  # any ruleset would hide other processes, so seccomp.narrow does this job
    files, network, scopes = (sum(row[n] for row in _ADDED if row[0] <= level) for n in (1, 2, 3))
    if opens & {"network", "overlay"}:
        network = 0
    if "unix" in opens:
        files, scopes = files & ~_RESOLVE_UNIX, scopes & ~_ABSTRACT_SOCKETS
    if confinement.shared:  # with the network open, abstract sockets are the host's
        scopes &= _ABSTRACT_SOCKETS if "network" in opens else 0
    rules = Rules(files, network, scopes)
    rules.grant_path("/", _READ_DIR | _EXECUTE)
    _grant_reading(rules, confinement.masked)
    _grant_streams(rules)
    for path in confinement.writable:
        rules.grant_path(path, _OWN | _RESOLVE_UNIX if confinement.shared else _OWN)
    rules.restrict()


def reading_rules(level: int, hidden: frozenset[str]) -> Rules:
    """A Landlock layer that only hides these paths. A second layer must restrict the rest."""
    # From ABI 2, a layer that does not grant moves between folders refuses them.
    rules = Rules(_READ_FILE | _REFER if level >= 2 else _READ_FILE, 0, 0)
    if level >= 2:
        rules.grant_path("/", _REFER)
    _grant_reading(rules, hidden)
    return rules


class Rules:
    def __init__(self, files: int, network: int, scopes: int) -> None:
        self._files = files
        self.readable: list[str] = []
        handled = struct.pack("3Q", files, network, scopes)
        self.descriptor = syscall(_CREATE_RULESET, handled, len(handled), 0)

    def restrict(self) -> None:
        syscall(_RESTRICT_SELF, self.descriptor, 0)
        os.close(self.descriptor)

    def grant(self, descriptor: int, rights: int) -> None:
        rule = struct.pack("=Qi", rights & self._files, descriptor)
        syscall(_ADD_RULE, self.descriptor, _PATH_BENEATH, rule, 0)

    def grant_path(
        self, path: str, rights: int, never: frozenset[tuple[int, int]] = frozenset()
    ) -> None:
        """Grant rights at a path, unless its device and inode are among `never`.

        A path that is gone or out of reach is granted nothing, which is the safe side.
        """
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            return
        try:
            found = os.fstat(descriptor)
            if not stat.S_ISLNK(found.st_mode) and (found.st_dev, found.st_ino) not in never:
                self.grant(descriptor, rights)
                if rights & _READ_FILE:
                    self.readable.append(path)
        except OSError:
            pass
        finally:
            os.close(descriptor)


def _grant_reading(rules: Rules, hidden: frozenset[str]) -> None:
    """Landlock can only grant. To hide a path, grant all beside it and beside each parent."""
    closed = {path: _identity(path) for path in (*hidden, "/dev")}
    closed = {path: identity for path, identity in closed.items() if identity}
    parents: set[str] = set()
    for path in closed:
        while path != "/" and (path := os.path.dirname(path)) not in parents:
            parents.add(path)
    # A rule belongs to an inode, so it must not be given to a hard link or a bind mount of these.
    never = frozenset(filter(None, (*closed.values(), *map(_identity, parents))))
    for parent in parents:
        among_devices = _within(parent, ["/dev"]) and not _within(parent, ["/dev/shm"])
        if among_devices or _within(parent, hidden):
            continue
        try:
            with os.scandir(parent) as entries:
                paths = [entry.path for entry in entries if not entry.is_symlink()]
        except OSError:
            continue
        for path in paths:
            rules.grant_path(path, _READ_FILE, never)
    for path, rights in _DEVICES.items():
        rules.grant_path(path, rights, never)


def _within(path: str, folders: frozenset[str] | list[str]) -> bool:
    while path not in folders:
        if path == os.path.dirname(path):
            return False
        path = os.path.dirname(path)
    return True


def _identity(path: str) -> tuple[int, int] | None:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _grant_streams(rules: Rules) -> None:
    """/dev/stdin and its like open the file behind the descriptor anew. Allow what it allows."""
    for stream in (0, 1, 2):
        try:
            if not os.get_inheritable(stream):  # the caller closed it, and the number was reused
                continue
            kind = os.fstat(stream).st_mode
            if os.isatty(stream):
                rules.grant(stream, _USE)
            elif stat.S_ISREG(kind) or stat.S_ISFIFO(kind):
                mode = fcntl.fcntl(stream, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_PATH)
                if stream == 0 and mode in (os.O_RDONLY, os.O_RDWR):
                    rules.grant(stream, _READ_FILE)
                elif stream != 0 and mode in (os.O_WRONLY, os.O_RDWR):
                    rules.grant(stream, _WRITE_FILE | _TRUNCATE)
        except OSError:
            pass  # closed, or a pipe without a name, which Landlock leaves alone
