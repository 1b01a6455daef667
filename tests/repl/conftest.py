from contextlib import ExitStack

import pytest

from rosh.run import sandbox
from tests.conftest import BIN
from tests.screen import Screen

NEW_PROMPT = b"\x1b[?2004h"  # the editor asks for bracketed paste each time it starts


class Prompt(Screen):
    def ready(self, since=0):
        """Wait for an empty prompt that was drawn after that many bytes of output."""

        def drawn():
            return NEW_PROMPT in self.output[since:] and self.current.endswith("$")

        self.wait_until(drawn, "a new prompt")

    def press(self, keys):
        """Send keys that end a line or a command, and wait for the next prompt."""
        since = len(self.output)
        self.send(keys)
        self.ready(since)

    def run(self, line):
        """The rows that a short line prints."""
        self.press(f"\x0c{line}\r")
        top = next(number for number, row in enumerate(self.rows) if "$ " in row)
        return self.rows[top + 1 + line.count("\r") : self.display.cursor.y]

    @property
    def below(self):
        return self.rows[self.display.cursor.y + 1]


@pytest.fixture
def start(place):
    """Starts rosh in ~/project, and waits for its prompt."""
    place.env["HOME"] = str(place.top)
    place.write("notes.txt", "alpha\nbeta\n")
    place.write("src/app.py", "print('hello')\n")
    place.write(".env", "TOKEN=hunter2\n")
    with ExitStack() as stack:

        def start(*arguments, argv=(BIN / "rosh",), rows=30, columns=100, wait=True, **env):
            prompt = Prompt([*argv, *arguments], place.env | env, place.project, rows, columns)
            stack.enter_context(prompt)
            if wait:
                prompt.ready()
            return prompt

        yield start


@pytest.fixture
def prompt(start):
    return start()


@pytest.fixture
def confined(need):
    need(not sandbox.obstacle(), "Landlock and seccomp")


@pytest.fixture
def repository(place):
    place.write("README.md", "read me\n")
    place.git("init", "-q", "-b", "trunk")
    place.git("add", "README.md")
    place.git("commit", "-q", "-m", "First")
