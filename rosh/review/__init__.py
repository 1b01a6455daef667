"""Puts an `ask` to a person. With nobody to ask, this file is all that is imported."""

import os

from rosh import places
from rosh.audit import state_folder
from rosh.hints import Mapping, NamedTuple
from rosh.judge.verdict import Verdict
from rosh.policy.model import Policy
from rosh.run.permit import Call

SOCKET = "approve.sock"
LOCKED = "the policy is locked, so this account cannot approve its own lines"


class Question(NamedTuple):
    text: str
    folder: str
    verdict: Verdict
    policy: Policy
    call: Call = Call()  # the arguments and variables that the line can expand


class Answer(NamedTuple):
    approver: str | None = None  # the name of the user who approved
    note: str | None = None  # a sentence to open the refusal with


def put(question: Question, environment: Mapping[str, str], own_terminal: bool) -> Answer:
    """Wait for a person's answer, at this terminal or at the user's console."""
    if question.verdict.verdict != "ask":
        return Answer()
    if question.policy.locked:
        return Answer(note=LOCKED if own_terminal else None)
    if own_terminal and (terminal := _terminal()) is not None:
        from rosh.review.console import ask_here

        return ask_here(question, environment, terminal)
    if has_console(environment):
        from rosh.review.transport import ask

        if (answer := ask(console_folder(environment), question, environment)) is not None:
            return answer
    return Answer(note="--ask has no terminal to ask at" if own_terminal else None)


def has_console(environment: Mapping[str, str]) -> bool:
    """Also true after a console has crashed, which only connecting would show."""
    return os.path.lexists(os.path.join(console_folder(environment), SOCKET))


def console_folder(environment: Mapping[str, str]) -> str:
    """The folder of the console's socket.

    An agent and a console must agree on it, though the agent may have dropped XDG_RUNTIME_DIR or
    set a TMPDIR of its own, on which platformdirs would fall back.
    """
    for base in (environment.get("XDG_RUNTIME_DIR", ""), f"/run/user/{os.geteuid()}"):
        if base.startswith("/") and os.path.isdir(base):
            status = os.lstat(base)
            if status.st_uid == os.geteuid() and status.st_mode & 0o777 == 0o700:
                return places.runtime({"XDG_RUNTIME_DIR": base})
    return os.path.join(state_folder(environment), "console")


def _terminal() -> int | None:
    """The controlling terminal, unless this is a background job, which a read would stop."""
    try:
        descriptor = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        return None
    if os.tcgetpgrp(descriptor) == os.getpgrp():
        return descriptor
    os.close(descriptor)
    return None
