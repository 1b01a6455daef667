"""Puts an `ask` to a person. With nobody to ask, no more of this package is imported."""

import os
import sys

from rosh.base.text import escape
from rosh.core.decide import Decision
from rosh.review.answer import LOCKED, Answer, console_folder, has_console


def put(decision: Decision, own_terminal: bool) -> Answer:
    """Wait for a person's answer, at this terminal or at the user's console."""
    environment = decision.context.inherited
    if decision.context.policy.locked and decision.context.policy.approvers:
        return _put_to_group(decision)
    if not decision.approvable:
        return Answer(remark=LOCKED if own_terminal and decision.context.policy.locked else None)
    if own_terminal and (terminal := _terminal()) is not None:
        from rosh.review.own_terminal import ask_here

        return ask_here(decision, terminal)
    if has_console(environment):
        from rosh.review.transport import ask

        if (answer := ask(console_folder(environment), decision)) is not None:
            return answer
    return Answer(remark="--ask has no terminal to ask at" if own_terminal else None)


def _put_to_group(decision: Decision) -> Answer:
    from rosh.review.group import Consoles

    with Consoles() as consoles:
        if not consoles.names:
            return Answer()
        if sys.stderr:  # the caller may have closed it
            names = escape(" or ".join(consoles.names))
            print(f"rosh: waiting for {names} to approve this line", file=sys.stderr, flush=True)
        return consoles.ask(decision)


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
