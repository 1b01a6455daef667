"""A real console on a PTY, and real shells that wait for it."""

import contextlib
import subprocess

from tests.conftest import BIN
from tests.screen import Screen

KEYS = "y once"  # on the screen exactly while keys count


class Desk(Screen):
    def __init__(self, place, config="", env=None, argv=(BIN / "roshctl",)):
        place.write(place.config / "config.toml", config)
        super().__init__([*argv, "approve"], place.env | (env or {}), place.home)
        self.place, self.shells = place, []
        self.wait_for("Waiting for lines")

    def __exit__(self, *error):
        for shell in self.shells:
            shell.kill()
            with contextlib.suppress(ValueError):
                shell.communicate()
        super().__exit__(*error)

    def call(self, line, *arguments, folder=None):
        shell = subprocess.Popen(
            [BIN / "rosh", "-c", line, *arguments],
            env=self.place.env,
            cwd=folder or self.place.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.shells.append(shell)
        return shell

    def wait_for_question(self, line):
        self.wait_until(lambda: f"1 | {line}" in self.text and KEYS in self.text, line)

    def ask(self, line, *arguments, shown=None, **options):
        shell = self.call(line, *arguments, **options)
        self.wait_for_question(line if shown is None else shown)
        return shell

    def finish(self, shell):
        """The shell's status and standard error. The screen is read meanwhile."""
        self.wait_until(lambda: shell.poll() is not None, "the shell's end")
        return shell.returncode, shell.communicate()[1]

    def answer(self, shell, keys):
        self.send(keys)
        return self.finish(shell)
