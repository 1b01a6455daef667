"""The system calls that Python's os module lacks. Each raises OSError when it fails."""

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_MOUNT_SETATTR, _MOUNT_ATTR_RDONLY, _AT_FDCWD = 442, 1, -100
_CAPABILITY_VERSION = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1
_CAP_DAC_READ_SEARCH = 1 << 2


def _call(name: str, *arguments: object) -> int:
    # syscall and prctl are variadic, so a plain int would leave half of its register undefined.
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, name)(*wide)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def syscall(number: int, *arguments: int | bytes | None) -> int:
    return _call("syscall", number, *arguments)


def address(data: bytes) -> int:
    """Where `data` lies, for a structure that points at it. The caller keeps it alive."""
    return ctypes.c_void_p.from_buffer(ctypes.c_char_p(data)).value or 0


def adopt_orphans() -> None:
    """Become the parent of every descendant whose own parent ends."""
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def make_read_only(mount: str) -> None:
    """A device on such a mount can still be written, but its mode and times are fixed."""
    attributes = struct.pack("4Q", _MOUNT_ATTR_RDONLY, 0, 0, 0)
    syscall(_MOUNT_SETATTR, _AT_FDCWD, os.fsencode(mount), 0, attributes, len(attributes))


def drop_privileges(keep_reading: bool) -> None:
    """Give up all capabilities for good, except perhaps root's leave to read any file.

    Root normally regains them at exec, but under no-new-privs an exec can add nothing.
    """
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = struct.pack("Ii", _CAPABILITY_VERSION, 0)
    kept = 0
    if keep_reading and os.geteuid() == 0:
        sets = (ctypes.c_uint32 * 6)()
        _call("capget", header, sets)
        # Docker's root has only the wider of the two. Landlock stops its writes all the same.
        kept = sets[0] & _CAP_DAC_READ_SEARCH or sets[0] & _CAP_DAC_OVERRIDE
    _call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
