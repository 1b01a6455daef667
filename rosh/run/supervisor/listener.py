"""The kernel's side of supervision: calls that wait, and their answers. See seccomp_unotify(2)."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from fcntl import ioctl

from rosh.run.sandbox.kernel import failure

_RECEIVE, _SEND, _ID_VALID = 0xC0502100, 0xC0182101, 0x40082102
_ADD_DESCRIPTOR, _SET_FLAGS = 0x40182103, 0x40082104
_CONTINUE, _AND_SEND, _SYNC_WAKE_UP = 1, 2, 1
_NOTIFICATION = struct.Struct("QI4xi12x6q")
_BLANK = bytes(_NOTIFICATION.size)
_response = struct.Struct("QqiI").pack
_addition = struct.Struct("QIIII").pack
_PATH_MAX = 4096


class Call:
    """One system call, which its thread cannot leave until it is answered."""

    __slots__ = ("_id", "_listener", "arguments", "number", "thread")

    def __init__(self, listener: int) -> None:
        """Wait for the next call."""
        fields = _NOTIFICATION.unpack(ioctl(listener, _RECEIVE, _BLANK))
        self._listener, self._id = listener, fields[0]
        self.thread: int = fields[1]
        self.number: int = fields[2]
        self.arguments: tuple[int, ...] = fields[3:]

    def integer(self, place: int) -> int:
        """An argument that is a C int. The kernel ignores the upper half of its register."""
        return (self.arguments[place] + 0x80000000 & 0xFFFFFFFF) - 0x80000000

    def memory(self, place: int, size: int) -> bytes:
        """A copy of what an argument points at. The caller can change the original at any time."""
        data = _memory.read(self.thread, self.arguments[place], size)
        if len(data) < size:
            raise failure(errno.EFAULT)
        return data

    def path(self, place: int) -> str:
        for size in (256, _PATH_MAX):
            text, end, _ = _memory.read(self.thread, self.arguments[place], size).partition(b"\0")
            if end:
                return os.fsdecode(text)
        raise failure(errno.ENAMETOOLONG if len(text) == _PATH_MAX else errno.EFAULT)

    def status(self, field: str) -> str:
        """A row of the caller's proc_pid_status(5)."""
        _, found, rest = self._about("status").partition(f"\n{field}:")
        if not found:  # the caller was killed meanwhile, and a zombie lacks rows such as Umask
            raise failure(errno.ESRCH)
        return rest.split(None, 1)[0]

    def terminal(self) -> int:
        return terminal_of(str(self.thread))

    def programs(self) -> set[str]:
        """The names that the caller and its script go by, which it can choose freely."""
        words = self._about("cmdline").replace("\0", " ").split()[:2]
        return {os.path.basename(word).partition(".")[0] for word in words}

    def words(self) -> list[str]:
        """The start of the caller's command line, which it can choose freely."""
        return self._about("cmdline").split("\0")

    def executable(self) -> str:
        return os.readlink(f"/proc/{self.thread}/exe")

    def _about(self, name: str) -> str:
        with open(f"/proc/{self.thread}/{name}", "rb", buffering=0) as file:
            return os.fsdecode(file.read(4096))

    def waiting(self) -> bool:
        try:
            ioctl(self._listener, _ID_VALID, struct.pack("Q", self._id))
        except FileNotFoundError:
            return False
        return True

    def answer(self, error: int = 0) -> None:
        self._send(0, -error, 0)

    def proceed(self) -> None:
        """Let the kernel make the call. It reads memory anew, so no earlier check holds for it."""
        self._send(0, 0, _CONTINUE)

    def _send(self, value: int, error: int, flags: int) -> None:
        try:
            ioctl(self._listener, _SEND, _response(self._id, value, error, flags))
        except FileNotFoundError:
            return  # the caller was killed

    def give(self, descriptor: int, flags: int) -> None:
        """Answer with a descriptor, which is closed here. `flags` are those of the open."""
        # A file cannot be executed while it is open for writing. So after an open for writing, the
        # caller is answered only once the supervisor has closed its own descriptor.
        at_once = _AND_SEND if flags & os.O_ACCMODE == os.O_RDONLY else 0
        try:
            addition = _addition(self._id, at_once, descriptor, 0, flags & os.O_CLOEXEC)
            number = ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(addition))
        finally:
            os.close(descriptor)
        if not at_once:
            self._send(number, 0, 0)


class _Memory:
    """Reads of other processes, through buffers that are made once. Only one thread reads."""

    def __init__(self) -> None:
        self._buffer = ctypes.create_string_buffer(_PATH_MAX)
        self._view = memoryview(self._buffer)
        self._local = (ctypes.c_long * 2)(ctypes.addressof(self._buffer), _PATH_MAX)
        self._remote = (ctypes.c_long * 2)()
        self._read = ctypes.CDLL(None, use_errno=True).process_vm_readv
        self._counts = ctypes.c_long(1), ctypes.c_long(0)

    def read(self, thread: int, address: int, size: int) -> bytes:
        """Fewer bytes come back where the mapping ends."""
        remote, (one, none) = self._remote, self._counts
        remote[0], remote[1] = address, size
        count = self._read(thread, self._local, one, remote, one, none)
        if count < 0:
            raise failure(ctypes.get_errno())
        return self._view[:count].tobytes()


_memory = _Memory()


def terminal_of(process: str) -> int:
    """The device number of a process's controlling terminal, or 0."""
    with open(f"/proc/{process}/stat", "rb", buffering=0) as file:
        return int(file.read(4096).rpartition(b")")[2].split()[4])


def hurry(listener: int) -> None:
    """Have the caller and the supervisor hand one processor to and fro, where the kernel can."""
    try:
        ioctl(listener, _SET_FLAGS, _SYNC_WAKE_UP)
    except OSError:
        return  # before Linux 6.6


def can_give(listener: int) -> bool:
    """Whether a descriptor can be a call's answer, as it can from Linux 5.14."""
    try:
        ioctl(listener, _ADD_DESCRIPTOR, _addition(0, _AND_SEND, listener, 0, 0))
    except OSError as error:
        return error.errno == errno.ENOENT  # it got as far as looking for the call
    return False


def can_read_memory() -> bool:
    own = ctypes.c_char(b"!")
    try:
        return _memory.read(os.getpid(), ctypes.addressof(own), 1) == own.value
    except OSError:
        return False
