"""The messages between a Shell and a worker: plain values, and descriptors, on a stream socket.

Both ends are rosh, in the same Python, and no line holds the socket, so marshal is safe here.
"""

import marshal
import socket
from array import array
from collections.abc import Sequence
from typing import Any

_HEAD = 8  # bytes, which hold the length of the rest
_ROOM = socket.CMSG_SPACE(3 * array("i").itemsize)


def send(channel: socket.socket, message: Any, descriptors: Sequence[int] = ()) -> None:
    body = marshal.dumps(message)
    data = len(body).to_bytes(_HEAD) + body
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", descriptors))]
    # The caller may not ignore SIGPIPE, as Python does by default.
    sent = channel.sendmsg([data], rights if descriptors else [], socket.MSG_NOSIGNAL)
    if sent < len(data):
        channel.sendall(data[sent:], socket.MSG_NOSIGNAL)


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """Raises EOFError or ConnectionError if the other end has gone."""
    head, rights, _, _ = channel.recvmsg(_HEAD, _ROOM, socket.MSG_CMSG_CLOEXEC)
    descriptors = [number for _, _, data in rights for number in array("i", data)]
    head += _exactly(channel, _HEAD - len(head))
    return marshal.loads(_exactly(channel, int.from_bytes(head))), descriptors


def _exactly(channel: socket.socket, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (more := channel.recv(size - len(data))):
            raise EOFError
        data += more
    return data
