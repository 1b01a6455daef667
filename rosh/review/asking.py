"""Puts an `ask` to a person. With nobody to ask, no more of this package is imported."""

import os

from rosh.core.decide import Decision
from rosh.review.answer import LOCKED, Answer, console_folder, has_console


def put(decision: Decision, own_terminal: bool) -> Answer:
    """Wait for a person's answer, at this terminal or at the user's console."""
    environment = decision.context.inherited
    if not decision.approvable:
        return Answer(remark=LOCKED if own_terminal and decision.context.policy.locked else None)
    if own_terminal and (terminal := _terminal()) is not None:
        from rosh.review.console import ask_here

        return ask_here(decision, terminal)
    if has_console(environment):
        from rosh.review.transport import ask

        if (answer := ask(console_folder(environment), decision)) is not None:
            return answer
    return Answer(remark="--ask has no terminal to ask at" if own_terminal else None)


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
