"""The line editor: the prompt, the line, its verdict below, and a menu of completions.

It is built from prompt-toolkit's parts and not from its PromptSession, which carries bindings that
start an editor or a shell.
"""

import asyncio
import os
import sys
import textwrap
from functools import lru_cache
from itertools import islice

from prompt_toolkit.application import Application
from prompt_toolkit.auto_suggest import AutoSuggest, Suggestion
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.cursor_shapes import ModalCursorShapeConfig, SimpleCursorShapeConfig
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER, EditingMode
from prompt_toolkit.filters import Condition, has_focus, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples, fragment_list_width
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding import KeyPress, merge_key_bindings
from prompt_toolkit.key_binding.bindings.auto_suggest import load_auto_suggest_bindings
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
    processors,
)
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.widgets import SearchToolbar

from rosh.base.errors import PolicyError
from rosh.base.text import escape
from rosh.repl.completion import Completer
from rosh.repl.heading import heading
from rosh.repl.highlight import STYLE, Highlighter, Speller
from rosh.repl.keys import bindings
from rosh.repl.memory import Memory
from rosh.repl.preview import Preview, preview, unfinished
from rosh.repl.recall import recalled

_ROOM = 36  # columns left for typing; with fewer, the heading gets a row of its own
_SUGGESTIONS_TRIED = 3


class Editor(AutoSuggest):
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.preview = lru_cache(maxsize=64)(self._preview)
        self.heading: StyleAndTextTuples = []
        self.highlighter = Highlighter(self.preview)
        self.completer = Completer(memory)
        self.line = Buffer(
            name=DEFAULT_BUFFER,
            history=memory.history,
            completer=self.completer,
            auto_suggest=self,
            multiline=True,
        )
        keys = bindings(
            self.line, self.completer, lambda text: unfinished(text, memory.aliases), self._recall
        )
        # Nothing here needs the cursor's row, and the terminal's answer could reach a command.
        output = Vt100_Output.from_pty(sys.stdout, term=os.environ.get("TERM"))
        output.enable_cpr = False
        self.app: Application[str] = Application(
            layout=self._layout(),
            key_bindings=merge_key_bindings([load_auto_suggest_bindings(), keys]),
            style=STYLE,
            include_default_pygments_style=False,
            color_depth=ColorDepth.ANSI_COLORS_ONLY if memory.colour else ColorDepth.MONOCHROME,
            reverse_vi_search_direction=True,
            output=output,
        )
        self.app.ttimeoutlen = 0.05  # how long a lone Escape waits for the rest of a sequence

    def read(self) -> str:
        """One line or block. Raises KeyboardInterrupt for Ctrl-C, and EOFError for Ctrl-D."""
        self.preview.cache_clear()
        self.highlighter.generation += 1
        self.heading = list(heading(self.memory.session))
        self.line.reset()
        self.app.layout.focus(self.line)
        self.app.editing_mode = EditingMode.VI if self.memory.vi else EditingMode.EMACS
        self.app.cursor = ModalCursorShapeConfig() if self.memory.vi else SimpleCursorShapeConfig()
        try:
            return self.app.run(pre_run=self._start)
        finally:
            for key in get_typeahead(self.app.input):
                self.memory.ahead += os.fsencode(as_typed(key))

    def _start(self) -> None:
        # The history loads as a task, and must be there before an Up that was typed ahead.
        self.line.load_history_if_not_yet_loaded()
        asyncio.get_running_loop().call_soon(self._type_ahead)

    def _type_ahead(self) -> None:
        typed = os.fsdecode(bytes(self.memory.ahead))
        self.memory.ahead.clear()
        Vt100Parser(self.app.key_processor.feed).feed_and_flush(typed)
        self.app.key_processor.process_keys()

    def get_suggestion(self, buffer: Buffer, document: Document) -> Suggestion | None:
        """The rest of the latest line that starts this way and would be allowed."""
        text = document.text
        if not text.strip():
            return None
        earlier = dict.fromkeys(reversed(self.memory.history.get_strings()))
        longer = (line for line in earlier if line.startswith(text) and "\n" not in line)
        for line in islice(longer, _SUGGESTIONS_TRIED):
            if self.preview(line).kind == "allowed":
                return Suggestion(line[len(text) :])
        return None

    def _recall(self, text: str) -> str:
        return recalled(text, self.memory.history.lines()) if "!" in text else text

    def _preview(self, text: str) -> Preview:
        if (meant := self._recall(text)) != text:
            return Preview("", f"Enter makes this: {meant}")
        try:
            return preview(text, self.memory.session, self.memory.aliases)
        except PolicyError as error:
            return Preview("refused", f"refused: {error}")
        except Exception as error:  # a fault in judging half a line must not cost the line
            return Preview("refused", f"internal error: {error!r}")

    def _verdict(self) -> StyleAndTextTuples:
        shown = self.preview(self.line.text)
        fill = textwrap.TextWrapper(self.app.output.get_size().columns, break_on_hyphens=False).fill
        hint = "\n" + fill(f"hint: {escape(shown.hint)}") if shown.hint else ""
        return [
            (f"class:{shown.kind or 'hint'}", fill(escape(shown.message))),
            ("class:hint", hint),
        ]

    def _cramped(self) -> bool:
        return fragment_list_width(self.heading) + _ROOM > self.app.output.get_size().columns

    def _prefix(self, row: int, wraps: int) -> StyleAndTextTuples:
        if wraps:
            return []
        if row:
            return [("class:hint", "> ")]
        return [("", "$ ")] if self._cramped() else [*self.heading, ("", " $ ")]

    def _layout(self) -> Layout:
        search = SearchToolbar(
            backward_search_prompt="search history: ", forward_search_prompt="search forward: "
        )
        search.control.input_processors = [*(search.control.input_processors or ()), Speller()]
        live = has_focus(self.line) & ~is_done
        control = BufferControl(
            self.line,
            lexer=self.highlighter,
            input_processors=[
                processors.ConditionalProcessor(processors.AppendAutoSuggestion(), live),
                processors.HighlightIncrementalSearchProcessor(),
                processors.HighlightSelectionProcessor(),
                Speller(),
            ],
            include_default_input_processors=False,
            search_buffer_control=search.control,
            preview_search=True,
        )
        line = Window(
            control, get_line_prefix=self._prefix, wrap_lines=True, dont_extend_height=True
        )
        above = _rows(FormattedTextControl(lambda: self.heading))
        below = _rows(FormattedTextControl(self._verdict))
        choosing = Condition(lambda: self.line.complete_state is not None)
        parts = [
            ConditionalContainer(above, Condition(self._cramped)),
            line,
            ConditionalContainer(below, live & ~choosing),
            ConditionalContainer(search, ~is_done),
            CompletionsMenu(max_height=10, scroll_offset=1),
        ]
        return Layout(HSplit(parts), line)


def as_typed(key: KeyPress) -> str:
    """What the terminal sent for a key that the editor did not get to."""
    if key.key == Keys.BracketedPaste:
        return f"\x1b[200~{key.data}\x1b[201~"
    # prompt-toolkit queues two events of its own as keys, each with its name for its data.
    if key.key == Keys.SIGINT:
        return "\x03"
    return "" if key.data == "_Flush" else key.data


def _rows(control: FormattedTextControl) -> Window:
    return Window(control, wrap_lines=True, dont_extend_height=True)
