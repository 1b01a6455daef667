"""One question on a terminal: the preview, and the keys that answer it."""

import asyncio
import math
import termios
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TextIO

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import ConditionalContainer, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.processors import BeforeInput

from rosh.base import user
from rosh.review.analysis import Analysis
from rosh.review.answer import Answer
from rosh.review.display import application, is_dumb
from rosh.review.grants import Grants, describe, offered
from rosh.review.preview import preview, trial_rows
from rosh.review.request import Request
from rosh.review.rows import WARNING, Row, sentence
from rosh.review.trial import Trial
from rosh.review.viewer import Viewing

# Keys count only after this many seconds in which the question was on the screen and nothing was
# typed. It outlasts a person's reaction to the question before, and the delay of a repeating key.
QUIET = 0.7
_COUNTDOWN = 30  # seconds before the time-out
BLOCKED = "it is labelled unsafe, and auto_block_unsafe refuses such lines without asking"
REFUSED = "the user refused it"


@dataclass
class Waiting:
    """A line that waits. Whoever settles `answer` first decides: a key, the clock, a hang-up."""

    request: Request
    caller: str
    analysis: Analysis
    answer: "asyncio.Future[Answer]"
    deadline: float  # on the monotonic clock
    remembered: bool = False  # an earlier `a` approved it
    start_trial: Callable[[], object] | None = None  # whoever runs it then sets `trial`
    trial: Trial | None = None

    def settle(self, answer: Answer) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)


class Dialog:
    """`run` returns once the line is settled, and raises EOFError if the person leaves."""

    def __init__(
        self,
        waiting: Waiting,
        grants: Grants,
        terminal: TextIO,
        environment: Mapping[str, str],
        queued: Callable[[], int] = lambda: 0,
    ) -> None:
        self._waiting, self._grants, self._queued = waiting, grants, queued
        self._terminal, self._environment = terminal, environment
        self._viewer = waiting.analysis.config.viewer
        self._patterns = offered(waiting.request)
        self._by_pattern = False
        self._notice = ""
        self._quiet_since = float("inf")
        self._listening = False  # the keys are on the screen, under a preview that fits
        self._reason = Buffer(multiline=False, accept_handler=self._refuse_with)
        self._preview = Window(FormattedTextControl(self._text, focusable=True, show_cursor=False))
        self._app = self._build()

    async def run(self) -> None:
        waiting = self._waiting
        analysing = asyncio.ensure_future(waiting.analysis.run(self._analysed))
        waiting.answer.add_done_callback(lambda _: self._leave(""))
        viewing = Viewing(self._viewer, self._environment)
        try:
            while not waiting.answer.done():
                self._quiet_since, self._listening = float("inf"), False
                try:
                    action = await self._app.run_async(self._start, handle_sigint=False)
                finally:
                    clear_typeahead(self._app.input)
                if action == "close":
                    raise EOFError
                if action == "view":
                    self._notice = await viewing.open(
                        waiting.request, waiting.trial, self._terminal
                    )
        finally:
            viewing.close()
            analysing.cancel()
            await asyncio.wait([analysing])

    def _start(self) -> None:
        termios.tcflush(self._terminal.fileno(), termios.TCIFLUSH)
        if self._waiting.answer.done():
            self._leave("")

    def _leave(self, action: str) -> None:
        if self._app.future and not self._app.future.done():
            self._app.exit(result=action)

    def _analysed(self) -> None:
        if self._waiting.analysis.blocked:
            self._waiting.settle(Answer(remark=BLOCKED))
        self._app.invalidate()

    def _build(self) -> Application[str]:
        field = Window(BufferControl(self._reason, [BeforeInput("reason: ")]), height=1)
        self._typing = Condition(lambda: self._app.layout.has_focus(field))
        choosing = ~self._typing
        ready = choosing & Condition(lambda: self._listening)
        keys = KeyBindings()
        keys.add(Keys.Any, filter=choosing)(self._restart_quiet)
        keys.add(Keys.BracketedPaste, filter=choosing)(self._restart_quiet)
        keys.add("y", filter=ready)(lambda event: self._approve(event, remember=False))
        keys.add("a", filter=ready)(lambda event: self._approve(event, remember=True))
        keys.add("tab", filter=ready)(self._switch)
        keys.add("n", filter=ready)(lambda _: self._waiting.settle(Answer(remark=REFUSED)))
        keys.add("t", filter=ready)(self._try)
        keys.add("r", filter=ready)(lambda event: event.app.layout.focus(field))
        keys.add(*_key(self._viewer.key), filter=choosing)(lambda _: self._leave("view"))
        keys.add("escape", filter=self._typing)(self._back)
        keys.add("c-c")(lambda _: self._leave("close"))
        keys.add("c-d", filter=choosing)(lambda _: self._leave("close"))
        root = HSplit([self._preview, ConditionalContainer(field, self._typing)])
        self._preview.dont_extend_height = Condition(lambda: True)
        return application(self._terminal, self._environment, Layout(root, self._preview), keys)

    def _restart_quiet(self, _: KeyPressEvent) -> None:
        """Ignore answers for a moment.

        A key that is not an answer was probably meant for another program. The next key may be too.
        """
        self._quiet_since, self._listening = time.monotonic(), False

    def _approve(self, event: KeyPressEvent, remember: bool) -> None:
        following = [press.key for press in event.key_processor.input_queue]
        if following not in ([], [Keys.Enter], [Keys.ControlJ]):  # a paste that was not bracketed
            self._restart_quiet(event)
        elif not self._waiting.answer.done():
            if remember:
                self._grants.add(self._waiting.request, self._by_pattern)
            self._waiting.settle(Answer(approver=user.name()))

    def _try(self, event: KeyPressEvent) -> None:
        waiting = self._waiting
        if waiting.start_trial and not waiting.trial:
            waiting.trial = Trial("The trial is running.")
            waiting.start_trial()
        self._restart_quiet(event)  # the t may be the start of a word, such as `type`

    def _switch(self, _: KeyPressEvent) -> None:
        self._by_pattern = bool(self._patterns) and not self._by_pattern

    def _back(self, event: KeyPressEvent) -> None:
        event.app.layout.focus(self._preview)
        self._restart_quiet(event)

    def _refuse_with(self, buffer: Buffer) -> bool:
        reason = buffer.text.strip()
        self._waiting.settle(Answer(remark=f"{REFUSED}: {reason}" if reason else REFUSED))
        return False

    def _text(self) -> StyleAndTextTuples:
        size = self._app.output.get_size()
        width, height = size.columns - 1, size.rows - 1
        self._quiet_since = min(self._quiet_since, time.monotonic())
        quiet = time.monotonic() - self._quiet_since >= QUIET
        waiting, queued = self._waiting, self._queued()
        title = f"{waiting.caller} asks to run" + (f" ({queued} more waiting)" if queued else "")
        left = max(0, math.ceil(waiting.deadline - time.monotonic()))
        if left <= _COUNTDOWN and not is_dumb(self._environment):
            title += f", {left} s left"
        whose = f"{waiting.request.account}'s" if waiting.request.account else "your"
        warning = f"If you approve, it runs unconfined, with all of {whose} rights."
        notes = [*sentence(self._notice, width, "ansired"), *sentence(warning, width, WARNING)]
        if waiting.trial:
            notes[:0] = trial_rows(waiting.trial, width, height // 2)
        menu = self._menu(width)
        room = height - len(notes) - len(menu)
        rows = preview(waiting.request, title, waiting.analysis, width, room)
        fits = len(rows) <= room
        self._listening = fits and quiet
        if not fits:
            self._quiet_since = float("inf")
            rows = list(sentence("Enlarge the terminal to see the line that waits.", width))
        elif self._typing():
            rows += [*notes, *sentence("Enter refuses with this reason; Esc goes back.", width)]
        else:
            rows += notes + (menu if quiet else [[("", "...")]])
        fragments: StyleAndTextTuples = [piece for row in rows for piece in (*row, ("", "\n"))]
        return fragments[:-1]

    def _menu(self, width: int) -> list[Row]:
        first = f"y once   n refuse   r refuse with a reason   {self._viewer.key} view"
        if self._waiting.start_trial and not self._waiting.trial:
            first += "   t try it"
        scope = describe(self._patterns) if self._by_pattern else "this exact line in this folder"
        other = "this exact line" if self._by_pattern else "a pattern"
        second = f"a always: {scope}" + (f"   Tab {other}" if self._patterns else "")
        return [*sentence(first, width), *sentence(second, width)]


def _key(name: str) -> tuple[str, ...]:
    """prompt-toolkit's spelling of `Alt+C`, `Ctrl+O` or `F2`."""
    modifier, _, key = name.lower().rpartition("+")
    return {"alt": ("escape", key), "ctrl": (f"c-{key}",), "": (key,)}[modifier]
