"""The system calls for entering namespaces and arranging mounts. Each raises OSError."""

import fcntl
import os
import struct

from rosh.run.sandbox.kernel import AT_FDCWD, syscall
from rosh.run.sandbox.syscalls import number_of

_OWNER = 0xB701  # NS_GET_USERNS
_NEW_MOUNT_NAMESPACE = 0x20000
_EMPTY_PATH, _RECURSIVE = 0x1000, 0x8000
_CLONE, _FROM_DESCRIPTOR, _RECONFIGURE = 1, 4, 7
_READ_ONLY, _NO_SET_ID, _NO_DEVICES, _PRIVATE = 1, 2, 4, 1 << 18


def _call(name: str, *arguments: int | str | bytes | None) -> int:
    encoded = (os.fsencode(each) if isinstance(each, str) else each for each in arguments)
    return syscall(number_of(name), *encoded)


def enter(namespace: int) -> None:
    _call("setns", namespace, 0)


def enter_users(namespace: int) -> None:
    """The kernel refuses to enter the user namespace that a process is in already, as root is."""
    if not os.path.samestat(os.fstat(namespace), os.stat("/proc/self/ns/user")):
        enter(namespace)


def owner(namespace: int) -> int:
    """The user namespace in which one may change this namespace."""
    return fcntl.ioctl(namespace, _OWNER)


def branch_off() -> None:
    """Go on in a copy of the mounts. What the host mounts later, writable, reaches neither."""
    _set_attributes(AT_FDCWD, "/", _RECURSIVE, propagation=_PRIVATE)
    _call("unshare", _NEW_MOUNT_NAMESPACE)


def refresh(mount: str) -> None:
    """Reconfiguring, even with no change, drops the cached names that no process is using."""
    context = _call("fspick", AT_FDCWD, mount, 0)
    try:
        _call("fsconfig", context, _RECONFIGURE, None, None, 0)
    finally:
        os.close(context)


def copy(path: str) -> int:
    """A detached mount of this path, with the mounts below it."""
    return _call("open_tree", AT_FDCWD, path, _CLONE | _RECURSIVE | os.O_CLOEXEC)


def make_writable(mount: int) -> None:
    _set_attributes(mount, "", _EMPTY_PATH, cleared=_READ_ONLY)


def attach(mount: int, path: str) -> None:
    """A link at the end of the path is not followed."""
    try:
        _call("move_mount", mount, "", AT_FDCWD, path, _FROM_DESCRIPTOR)
    finally:
        os.close(mount)


def blank(path: str, writable: bool = False) -> None:
    """Put an empty folder over this one."""
    flags = _NO_SET_ID | _NO_DEVICES | (0 if writable else _READ_ONLY)
    _call("mount", "tmpfs", path, "tmpfs", flags, "mode=755")


def _set_attributes(at: int, path: str, flags: int, cleared: int = 0, propagation: int = 0) -> None:
    attributes = struct.pack("4Q", 0, cleared, propagation, 0)
    _call("mount_setattr", at, path, flags, attributes, len(attributes))
