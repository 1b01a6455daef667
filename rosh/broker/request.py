"""What a client asks for. Any process of the line can write a request, so it is only parsed."""

from __future__ import annotations

import _socket
import fcntl
import os
import stat
import struct

from rosh.base.records import Record
from rosh.broker.client import MOST_DESCRIPTORS, PASSED_ON

_LONGEST = 8 << 20  # bytes; more than the kernel lets a program have as arguments and variables
_CREDENTIALS = struct.Struct("3i")


class Request(Record):
    words: tuple[str, ...]
    folder: str
    environment: dict[str, str]
    descriptors: dict[int, int]  # by the number that each has for the client
    ignored: frozenset[int]  # signals
    root: int  # a descriptor of `/` as the client sees it
    client: int  # its process


def descriptors_from(channel: _socket.socket, size: int, most: int) -> tuple[bytes, list[int]]:
    """One message, and the descriptors that came with it."""
    data, extras, _, _ = channel.recvmsg(size, _socket.CMSG_LEN(4 * most), _socket.MSG_CMSG_CLOEXEC)
    rights = [body for _, kind, body in extras if kind == _socket.SCM_RIGHTS]
    return data, [number for body in rights for number in memoryview(body).cast("i")]


def receive(connection: _socket.socket) -> Request:
    """Raises ValueError or OSError if what comes is no request."""
    size, (root, *received) = descriptors_from(connection, 4, MOST_DESCRIPTORS + 1)
    length = int.from_bytes(size)
    if length > _LONGEST or len(body := connection.recv(length, _socket.MSG_WAITALL)) != length:
        raise ValueError("the request is too long, or was cut short")
    numbers, ignored, folder, count, *rest = os.fsdecode(body).split("\0")
    words, variables = rest[: int(count)], rest[int(count) :]
    if not words:
        raise ValueError("the request has no command")
    given = dict(zip(map(int, numbers.split()), received, strict=True))
    peer = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, _CREDENTIALS.size)
    return Request(
        words=tuple(words),
        folder=folder,
        environment={name: value for name, _, value in (v.partition("=") for v in variables)},
        descriptors={number: held for number, held in given.items() if _is_fit(number, held)},
        ignored=frozenset(map(int, ignored.split())) & frozenset(PASSED_ON),
        root=root,
        client=_CREDENTIALS.unpack(peer)[0],
    )


def _is_fit(number: int, descriptor: int) -> bool:
    """Whether the command may have this descriptor: a standard stream, or the pipe of a `<(...)`.

    A line can open any file for neither reading nor writing, a credential too. The command would
    then read it as /dev/stdin.
    """
    flags, kind = fcntl.fcntl(descriptor, fcntl.F_GETFL), os.fstat(descriptor).st_mode
    if flags & os.O_PATH or flags & os.O_ACCMODE == os.O_ACCMODE or stat.S_ISDIR(kind):
        return False
    return number in (0, 1, 2) or (number > 2 and stat.S_ISFIFO(kind))
