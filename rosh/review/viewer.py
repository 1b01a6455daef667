"""Opens a whole line in another program."""

import asyncio
import contextlib
import os
import signal
import stat
import subprocess
import tempfile
from collections.abc import Mapping
from typing import TextIO

from rosh.base.text import escape
from rosh.review.config import Viewer
from rosh.review.request import Request
from rosh.review.trial import Trial


class Viewing:
    """The viewer for one question. `close` removes the file, unless the user chose its place."""

    def __init__(self, settings: Viewer, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._environment = environment
        self._temporary: list[str] = []

    async def open(self, request: Request, trial: Trial | None, terminal: TextIO) -> str:
        """Show the line. Returns a sentence if that failed."""
        settings = self._settings
        try:
            path = self._write(_content(request, trial))
        except (OSError, ValueError) as error:
            return f"the viewer's file cannot be written: {error}"
        arguments = [argument.replace("{file}", path) for argument in settings.args]
        if not any("{file}" in argument for argument in settings.args):
            arguments.append(path)
        argv = [self._expand(settings.command), *arguments]
        detach = settings.mode == "detach"
        stream = subprocess.DEVNULL if detach else terminal.fileno()
        try:
            process = subprocess.Popen(
                argv,
                stdin=stream,
                stdout=stream,
                stderr=stream,
                env=self._environment,
                start_new_session=detach,
            )
        except (OSError, ValueError) as error:
            return f"the viewer cannot be started: {error}; see [viewer] in rosh-config(5)"
        if detach:
            return ""
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C there is the viewer's
        try:
            while process.poll() is None:
                await asyncio.sleep(0.05)
        finally:
            signal.signal(signal.SIGINT, before)
            process.terminate()
        return f"the viewer ended with status {process.returncode}" if process.returncode else ""

    def close(self) -> None:
        for path in self._temporary:
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _write(self, content: str) -> str:
        """A new 0600 file is renamed into place, so that no link of either kind is written to."""
        path = self._expand(self._settings.file_path)
        if os.path.lexists(path) and not stat.S_ISREG(os.lstat(path).st_mode):
            raise OSError(f"{path} is a link, or not a regular file")
        descriptor, fresh = tempfile.mkstemp(".txt", "rosh-line-", os.path.dirname(path) or None)
        self._temporary.append(fresh)
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(content)
        if path:
            os.replace(fresh, path)
        return path or fresh

    def _expand(self, path: str) -> str:
        home = self._environment.get("HOME") or os.path.expanduser("~")
        return home + path[1:] if path.startswith("~/") else path


def _content(request: Request, trial: Trial | None) -> str:
    """Escaped like the preview, since a viewer may pass control characters to its terminal."""
    rows = ["\t".join(map(escape, row.split("\t"))) for row in request.text.split("\n")]
    rows += [f"# with {escape(value)}" for value in request.values]
    if trial:
        rows += [f"# {escape(row)}" for row in (trial.outcome, *trial.changes, *trial.remarks)]
    return "\n".join(rows) + "\n"
