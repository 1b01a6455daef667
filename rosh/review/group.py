"""Approval by a group: who may answer for a locked account, and where their consoles listen.

Each console has an abstract socket with a random name, which the kernel lists. So there is no
folder to set up, no name to squat, and no disk that must have room. Anybody can reach such a socket
or make one, and each end trusts only the account that the kernel names for the other. A confined
command cannot pose as a console, since it cannot listen.
"""

import contextlib
import grp
import json
import os
import pwd
import select
import socket
import time
from collections.abc import Iterator
from typing import Any

from rosh import __version__
from rosh.audit.origin import login_uid
from rosh.base.errors import PolicyError
from rosh.core.decide import Decision
from rosh.policy.layers import lock_of
from rosh.review import transport
from rosh.review.answer import Answer

_PREFIX = "rosh-approve-"


def may_answer(approver: int, asker: int) -> bool:
    """Whether one account may answer for another, by the system policy and the user database."""
    try:
        member, account = pwd.getpwuid(approver), pwd.getpwuid(asker)
        lock = lock_of(account.pw_name)
        if approver == asker or not lock.locked or not lock.approvers:
            return False
        held = os.getgrouplist(member.pw_name, member.pw_gid)
        # A locked member does not count, or two locked accounts could approve each other's lines.
        return grp.getgrnam(lock.approvers).gr_gid in held and not lock_of(member.pw_name).locked
    except (KeyError, PolicyError, OSError):
        return False


def listen() -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"\0{_PREFIX}{os.urandom(8).hex()}")
    listener.listen(socket.SOMAXCONN)
    return listener


class Consoles(contextlib.ExitStack):
    """The open consoles of those who may answer this account's lines."""

    def __init__(self) -> None:
        super().__init__()
        self._members: dict[socket.socket, int] = {}
        for name in _listed():
            connection = socket.socket(socket.AF_UNIX)
            connection.setblocking(False)  # a stranger's socket must not hold this up
            if connection.connect_ex(f"\0{name}") == 0 and _answers_for_us(connection):
                connection.settimeout(transport.GRACE)
                self._members[self.enter_context(connection)] = transport.peer(connection)[1]
            else:
                connection.close()

    @property
    def names(self) -> list[str]:
        return sorted({pwd.getpwuid(uid).pw_name for uid in self._members.values()})

    def ask(self, decision: Decision) -> Answer:
        """Put the line to all of them. The first answer counts; a console that closes drops out."""
        request, start = transport.encoded_request(decision), time.monotonic()
        deadlines = dict.fromkeys(self._members, start + transport.GRACE)
        asked: set[socket.socket] = set()
        answer = Answer(remark=transport.SILENT)
        while (left := max(deadlines.values(), default=0) - time.monotonic()) > 0:
            for connection in select.select(list(deadlines), [], [], left)[0]:
                name = pwd.getpwuid(self._members[connection]).pw_name
                try:
                    message = _receive(connection)
                    if connection not in asked and message.get("version") == __version__:
                        deadlines[connection] = start + message["timeout"] + transport.GRACE
                        connection.sendall(request)
                        asked.add(connection)
                        continue
                    if connection in asked:
                        return _answer_in(message, connection, name)
                    answer = Answer(remark=str(message.get("note", transport.OTHER_VERSION)))
                except (OSError, ValueError, LookupError, TypeError, AttributeError):
                    answer = Answer(remark=transport.CLOSED)
                del deadlines[connection]
        return answer


def _answer_in(reply: Any, connection: socket.socket, name: str) -> Answer:
    if reply["approved"] is not True:
        return Answer(remark=f"at {name}'s console, {reply['note']}")
    if not _answers_for_us(connection):
        return Answer(remark=f"{name} has ceased to be an approver while the line waited")
    return Answer(approver=name)


def _listed() -> Iterator[str]:
    with open("/proc/net/unix", errors="replace") as sockets:
        names = {row.rstrip("\n").partition(f" @{_PREFIX}")[2] for row in sockets}
    return (_PREFIX + name for name in names if name.isascii() and name.isalnum())


def _answers_for_us(connection: socket.socket) -> bool:
    """A member who entered this account by `su` or `sudo` would be approving their own line."""
    uid = transport.peer(connection)[1]
    return uid != login_uid() and may_answer(uid, os.getuid())


def _receive(connection: socket.socket) -> Any:
    with connection.makefile("rb", buffering=0) as replies:
        return json.loads(replies.readline())
