"""What the console and `rosh --ask` share: the time limit, earlier answers, and the terminal."""

import asyncio
import os
import time
from collections.abc import Iterable, Mapping
from typing import TextIO

from rosh.base import user
from rosh.review.analysis import Analysis
from rosh.review.answer import Answer
from rosh.review.config import Config
from rosh.review.dialog import BLOCKED, Waiting
from rosh.review.grants import Grants
from rosh.review.request import Request
from rosh.review.rows import Row, take, wrap


class Desk:
    """The terminal at which a person answers, and the `always` answers that they have given."""

    def __init__(
        self, config: Config, terminal: TextIO, environment: Mapping[str, str], grants: Grants
    ) -> None:
        self.config, self.terminal, self.environment = config, terminal, environment
        self.grants = grants

    async def receive(self, request: Request, caller: str) -> Waiting:
        """Start a line's clock, and settle it at once if that takes no question."""
        loop = asyncio.get_running_loop()
        analysis = Analysis(request.masked, request.label, self.config, self.environment)
        deadline = loop.time() + self.config.timeout
        waiting = Waiting(request, caller, analysis, loop.create_future(), deadline)
        late = Answer(remark=f"nobody answered within {self.config.timeout:g} s")
        clock = loop.call_at(deadline, waiting.settle, late)
        waiting.answer.add_done_callback(lambda _: clock.cancel())
        await self.settle_unasked(waiting)
        return waiting

    async def settle_unasked(self, waiting: Waiting) -> None:
        granted = self.grants.cover(waiting.request)
        unrated = waiting.analysis.rating is None and not waiting.analysis.blocked
        if granted and unrated and self.config.auto_block_unsafe:
            await waiting.analysis.rate()  # a pattern covers lines that nobody has rated
        if waiting.analysis.blocked:
            waiting.settle(Answer(remark=BLOCKED))
        elif granted and not waiting.answer.done():
            waiting.remembered = True
            waiting.settle(Answer(approver=user.name()))

    def report(self, waiting: Waiting) -> None:
        """Leave the line and its answer in the terminal's history."""
        heading = f"{time.strftime('%H:%M:%S')} {waiting.caller}: {outcome(waiting)}"
        self.write(take(wrap(heading, self.width), 2))
        self.write(take(wrap(waiting.request.text, self.width, head="  "), 2))

    @property
    def width(self) -> int:
        return (os.get_terminal_size(self.terminal.fileno()).columns or 80) - 1

    def write(self, rows: Iterable[Row]) -> None:
        self.terminal.writelines("".join(text for _, text in row) + "\n" for row in rows)
        self.terminal.flush()


def outcome(waiting: Waiting) -> str:
    answer = waiting.answer.result()
    if not answer.approver:
        return f"not run, {answer.remark}"
    return "approved by an earlier `a`" if waiting.remembered else "approved"
