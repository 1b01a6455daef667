"""`rosh --ask`: the person answers at the terminal of the shell that waits."""

import asyncio

from rosh.base.errors import PolicyError
from rosh.core.decide import Decision
from rosh.review.answer import Answer
from rosh.review.config import load
from rosh.review.desk import Desk, outcome
from rosh.review.dialog import REFUSED, Dialog, Waiting
from rosh.review.grants import Grants
from rosh.review.request import Request
from rosh.review.rows import sentence
from rosh.review.trial import Attempt

_own_grants = Grants()  # the `always` answers, which last until this shell ends


def ask_here(decision: Decision, descriptor: int) -> Answer:
    """Ask at this shell's own terminal, and close the descriptor. Standard output is the line's."""
    environment = decision.context.inherited
    with open(descriptor, "w", errors="backslashreplace") as terminal:
        try:
            desk = Desk(load(environment), terminal, environment, _own_grants)
            return asyncio.run(_ask_one(desk, decision))
        except PolicyError as error:
            return Answer(remark=f"the question cannot be asked: {error}")


async def _ask_one(desk: Desk, decision: Decision) -> Answer:
    waiting = await desk.receive(Request.make(decision), "rosh")
    waiting.start_trial = lambda: _try_here(decision, waiting)
    if not waiting.answer.done():
        try:
            await Dialog(waiting, desk.grants, desk.terminal, desk.environment).run()
        except EOFError:
            waiting.settle(Answer(remark=REFUSED))
    if waiting.answer.result().approver:  # the question has been erased, or was never shown
        desk.write(sentence(f"rosh: {outcome(waiting)}, so it runs unconfined", desk.width))
    return waiting.answer.result()


def _try_here(decision: Decision, waiting: Waiting) -> None:
    loop, attempt = asyncio.get_running_loop(), Attempt(decision)

    def show() -> None:
        loop.remove_reader(attempt)
        waiting.trial = attempt.result()

    def end(_: object) -> None:
        loop.remove_reader(attempt)
        attempt.close()

    loop.add_reader(attempt, show)
    waiting.answer.add_done_callback(end)
