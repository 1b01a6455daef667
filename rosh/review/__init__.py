"""Puts an `ask` to a person. With nobody to ask, this file is all that is imported."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from rosh import places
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
    if not own_terminal and not os.path.lexists(os.path.join(places.runtime(environment), SOCKET)):
        return Answer()
    return Answer()
