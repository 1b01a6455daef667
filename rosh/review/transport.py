"""The socket between a waiting shell and the console.

A connection carries one question, in three JSON lines: the console's greeting, the shell's request,
and the console's answer. Before it answers, the console may ask once for a trial, and the shell
sends one more line for that.

The greeting says how long a line may wait. It also names a file that the shell must create beside
the socket. That proves the caller unconfined: a confined command may have Unix sockets, but it
cannot create the file.
"""

import contextlib
import fcntl
import json
import os
import select
import socket
import struct
from collections.abc import Iterator
from typing import Any

from rosh import __version__
from rosh.base import user
from rosh.base.errors import UsageError
from rosh.core.decide import Decision
from rosh.review.answer import SOCKET, Answer

GRACE = 10.0  # seconds; a console that is silent for this long is stopped or stuck
CLOSED = "the approval console closed before it answered"
SILENT = "the approval console does not respond"
OTHER_VERSION = "the approval console is another version; restart it"


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def peer(connection: socket.socket) -> tuple[int, int]:
    """The process and the user at the other end, as the kernel knows them."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid, uid, _ = struct.unpack("iII", credentials)
    return pid, uid


def ask(folder: str, decision: Decision) -> Answer | None:
    """The console's answer, or None if no console is open. Every failure is a refusal."""
    try:
        with _private(folder) as inside, socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(GRACE)
            try:
                connection.connect(f"{inside}/{SOCKET}")
            except (ConnectionRefusedError, FileNotFoundError):
                return None  # left by a console that crashed
            if peer(connection)[1] != os.geteuid():
                return Answer(remark="the approval console belongs to another user")
            with connection.makefile("rb", buffering=0) as replies:
                greeting = json.loads(replies.readline())
                if "note" in greeting:
                    return Answer(remark=str(greeting["note"]))
                if greeting["version"] != __version__:
                    return Answer(remark=OTHER_VERSION)
                os.close(os.open(proof_file(inside, greeting["proof"]), os.O_CREAT, 0o600))
                connection.settimeout(greeting["timeout"] + GRACE)
                connection.sendall(encoded_request(decision))
                reply = json.loads(replies.readline())
                if "trial" in reply:
                    _send_trial(connection, decision)
                    reply = json.loads(replies.readline())
        return (
            Answer(user.name()) if reply["approved"] is True else Answer(remark=str(reply["note"]))
        )
    except (FileNotFoundError, NotADirectoryError):
        return None
    except TimeoutError:
        return Answer(remark=SILENT)
    except (ConnectionError, ValueError, LookupError, TypeError):
        return Answer(remark=CLOSED)
    except (OSError, UsageError) as error:
        return Answer(remark=f"the approval console cannot be used: {error}")


def _send_trial(connection: socket.socket, decision: Decision) -> None:
    """Run a trial and send its result. If the person answers meanwhile, the trial is ended."""
    from rosh.review.trial import Attempt

    with contextlib.closing(Attempt(decision)) as attempt:
        ready = select.select([connection.fileno(), attempt.fileno()], [], [])[0]
        if connection.fileno() not in ready:
            with contextlib.suppress(ConnectionError):  # the answer is then waiting to be read
                connection.sendall(encode({"trial": attempt.result()}))


def proof_file(folder: str, number: int) -> str:
    return f"{folder}/proof-{number:x}"


def encoded_request(decision: Decision) -> bytes:
    from rosh.review.request import Request  # not needed to find that a socket is stale

    return encode(Request.make(decision)._asdict())


@contextlib.contextmanager
def listen(folder: str) -> Iterator[socket.socket]:
    """The console's socket, which is removed afterwards."""
    os.makedirs(folder, 0o700, exist_ok=True)
    with _private(folder) as inside, contextlib.ExitStack() as stack:
        lock = os.open(f"{inside}/approve.lock", os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        stack.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError("another `roshctl approve` is already open for this user") from None
        path = f"{inside}/{SOCKET}"
        remove(path)
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(path)
        stack.callback(remove, path)
        os.chmod(path, 0o600)
        listener.listen(socket.SOMAXCONN)
        yield listener


@contextlib.contextmanager
def _private(folder: str) -> Iterator[str]:
    """Check the folder, and name it by descriptor.

    It then cannot be swapped after the check, and a socket's path stays within its 108 bytes.
    """
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise UsageError(f"{folder} must belong to this user and have mode 0700")
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
