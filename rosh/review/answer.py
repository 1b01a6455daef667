"""A person's answer to an `ask`, and where the console that gives it listens."""

from __future__ import annotations

import os

from rosh.base import places
from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

SOCKET = "approve.sock"
LOCKED = "the policy is locked, so this account cannot approve its own lines"


class Answer(Record):
    approver: str | None = None  # the name of the user who approved
    remark: str | None = None  # why the line was not approved; the refusal starts with it


def has_console(environment: Mapping[str, str]) -> bool:
    """Also true after a console has crashed, which only connecting would show."""
    return os.path.lexists(os.path.join(console_folder(environment), SOCKET))


def console_folder(environment: Mapping[str, str]) -> str:
    """The folder of the console's socket.

    An agent and a console must agree on it, though the agent may have dropped XDG_RUNTIME_DIR.
    """
    for base in (environment.get("XDG_RUNTIME_DIR", ""), f"/run/user/{os.geteuid()}"):
        if base.startswith("/") and os.path.isdir(base):
            status = os.lstat(base)
            if status.st_uid == os.geteuid() and status.st_mode & 0o777 == 0o700:
                return os.path.join(base, "rosh")
    return os.path.join(places.state(environment), "console")
