"""The system calls that Python's os module lacks. Each raises OSError when it fails."""

import ctypes
import os
import struct

from rosh.run.sandbox.syscalls import number_of

_libc = ctypes.CDLL(None, use_errno=True)

AT_FDCWD = -100
PROC = 0x9FA0  # the kind of file system that /proc is

_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_MOUNT_SETATTR, _MOUNT_ATTR_RDONLY = 442, 1
_OPENAT2, _RESOLVE_NO_SYMLINKS = 437, 4
_HOW = {
    follow: struct.pack("3Q", os.O_PATH | os.O_CLOEXEC | flag, 0, _RESOLVE_NO_SYMLINKS)
    for follow, flag in ((True, 0), (False, os.O_NOFOLLOW))
}
_STATX_BTIME = 0x800
_BIRTH_TIME = slice(80, 92)  # in struct statx: seconds and nanoseconds
_CAPABILITY_VERSION = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1
_CAP_DAC_READ_SEARCH = 1 << 2
_CAP_KILL, _CAP_SYS_PTRACE = 1 << 5, 1 << 19
_CAP_SYSLOG = 1 << 2  # in the second word


# Every supervised open makes this call, so it has fixed argument types, which are faster.
_openat2 = _libc["syscall"]
_openat2.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_long)


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def _call(name: str, *arguments: object) -> int:
    # syscall and prctl are variadic, so a plain int would leave half of its register undefined.
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, name)(*wide)
    if result < 0:
        raise failure(ctypes.get_errno())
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
    syscall(_MOUNT_SETATTR, AT_FDCWD, os.fsencode(mount), 0, attributes, len(attributes))


def find_without_links(folder: int, path: bytes, follow: bool) -> int:
    """An O_PATH descriptor. It fails with ELOOP if a symbolic link would have to be followed."""
    found: int = _openat2(_OPENAT2, folder, path, _HOW[follow], 24)
    if found < 0:
        raise failure(ctypes.get_errno())
    return found


def open_interruptibly(path: str, flags: int) -> int:
    """Like os.open, but a signal makes it fail with EINTR, where os.open would try again."""
    return _call("open", os.fsencode(path), flags | os.O_CLOEXEC)


def nameless_file(content: bytes = b"") -> int:
    """A descriptor for reading a regular file that has no name."""
    with open(_call("memfd_create", b"hidden", 0), "wb") as file:
        file.write(content)
        return os.open(f"/proc/self/fd/{file.fileno()}", os.O_RDONLY)


def birth_time(path: str) -> bytes:
    """As statx(2) gives it. Unlike a file's other times, no program can set it or copy it."""
    answer = ctypes.create_string_buffer(256)
    _call("syscall", number_of("statx"), AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
    return answer.raw[_BIRTH_TIME]


def file_system(path: str) -> int:
    """The number that statfs(2) gives for the kind of file system."""
    answer = (ctypes.c_long * 16)()
    _call("statfs", os.fsencode(path), answer)
    return int(answer[0])


def rename(old_folder: int, old: str, new_folder: int, new: str, flags: int) -> None:
    syscall(
        number_of("renameat2"), old_folder, os.fsencode(old), new_folder, os.fsencode(new), flags
    )


def set_times(path: str, times: bytes | None) -> None:
    """os.utime cannot leave one of the two times as it is."""
    _call("utimensat", AT_FDCWD, os.fsencode(path), times, 0)


def forbid_new_privileges() -> None:
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def drop_privileges(keep_reading: bool, keep_looking: bool = False) -> None:
    """Give up all capabilities for good. Root may keep those for reading and seeing processes.

    Root normally regains them at exec, but under no-new-privs an exec can add nothing.
    """
    forbid_new_privileges()
    header = struct.pack("Ii", _CAPABILITY_VERSION, 0)
    kept = kept_high = 0
    if keep_reading and os.geteuid() == 0:
        sets = (ctypes.c_uint32 * 6)()
        _call("capget", header, sets)
        # Docker's root has only the wider of the two. Landlock stops its writes all the same.
        kept = sets[0] & _CAP_DAC_READ_SEARCH or sets[0] & _CAP_DAC_OVERRIDE
        if keep_looking:
            kept |= sets[0] & (_CAP_KILL | _CAP_SYS_PTRACE)
            kept_high = sets[3] & _CAP_SYSLOG
    _call("capset", header, struct.pack("6I", kept, kept, 0, kept_high, kept_high, 0))
