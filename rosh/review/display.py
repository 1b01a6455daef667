"""Draws a question on the person's terminal, whatever that terminal can do."""

import os
from collections.abc import Mapping
from typing import TextIO

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Size
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import Layout
from prompt_toolkit.output import ColorDepth, DummyOutput
from prompt_toolkit.output.vt100 import Vt100_Output


def is_dumb(environment: Mapping[str, str]) -> bool:
    return environment.get("TERM", "") in ("dumb", "unknown", "")


def application(
    terminal: TextIO, environment: Mapping[str, str], layout: Layout, keys: KeyBindings
) -> Application[str]:
    output = Vt100_Output.from_pty(terminal, environment.get("TERM"), enable_bell=False)
    # Nothing here needs the cursor's row. If a terminal did not report it, prompt-toolkit would
    # print a warning into the question.
    output.enable_cpr = False
    paper = _Paper(terminal, output) if is_dumb(environment) else None
    plain = environment.get("NO_COLOR")
    return Application(
        layout,
        key_bindings=keys,
        erase_when_done=True,
        refresh_interval=0.25,
        color_depth=ColorDepth.MONOCHROME if plain else ColorDepth.ANSI_COLORS_ONLY,
        input=create_input(terminal),
        output=paper or output,
        after_render=paper.print if paper else None,
    )


class _Paper(DummyOutput):
    """Output for a terminal that cannot move its cursor.

    After each change, the question is printed again from the first row that differs.
    """

    def __init__(self, terminal: TextIO, sized: Vt100_Output) -> None:
        self._terminal, self._sized = terminal, sized
        self._printed = ""

    def get_size(self) -> Size:
        return self._sized.get_size()

    def print(self, app: Application[str]) -> None:
        screen, columns = app.renderer.last_rendered_screen, range(self.get_size().columns)
        rows = [screen.data_buffer[y] for y in range(screen.height)] if screen else []
        text = "\n".join("".join(row[x].char for x in columns).rstrip() for row in rows).rstrip()
        if text.startswith(self._printed):
            self._terminal.write(text.removeprefix(self._printed))
        else:
            same = os.path.commonprefix([text, self._printed])  # noqa: RUF071
            self._terminal.write("\n" + text[same.rfind("\n") + 1 :])
        self._terminal.flush()
        self._printed = text
