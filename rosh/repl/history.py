"""Earlier lines, in a private file that several shells can add to at once."""

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prompt_toolkit.history import History

from rosh.base import places, user
from rosh.repl.notices import say

_READ = 1 << 20  # bytes from the end of the file


def history_file(environment: Mapping[str, str], locked: bool) -> str | None:
    """Under a locked policy, neither a variable nor a link may choose where rosh writes."""
    if not locked:
        return os.path.join(places.state(environment), "history")
    folder = places.state({"HOME": os.path.realpath(user.home())})
    return os.path.join(folder, "history") if os.path.realpath(folder) == folder else None


class FileHistory(History):
    """Each entry is a row, and the further rows of a block start with a tab.

    An entry is appended in one write that also starts a new row, so neither another shell nor a
    write that was cut short can run into it.
    """

    def __init__(self, path: str | None) -> None:
        super().__init__()
        self.path = path

    def add(self, text: str) -> None:
        """As with bash's `ignoreboth`, a repeat or a line that starts with a space is left out."""
        if not text.startswith(" ") and (text := text.strip()) and [text] != self.lines()[-1:]:
            self.append_string(text)

    def lines(self) -> list[str]:
        """The oldest first."""
        if not self._loaded:
            self._loaded_strings, self._loaded = list(self.load_history_strings()), True
        return self.get_strings()

    def load_history_strings(self) -> Iterator[str]:
        data = b""
        with suppress(OSError), open(self._open(os.O_RDONLY), "rb") as file:
            skipped = file.seek(max(0, os.fstat(file.fileno()).st_size - _READ))
            data = file.read().partition(b"\n")[2] if skipped else file.read()
        entries: list[str] = []
        # An editor may have added a BOM and CRs, and a power cut NULs.
        data = data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\0", b"")
        for row in os.fsdecode(data).split("\n"):
            if row.startswith("\t") and entries:
                entries[-1] += "\n" + row[1:]
            elif row[:1].strip():
                entries.append(row)
        return reversed(entries)

    def store_string(self, string: str) -> None:
        if not self.path:
            return
        try:
            os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
            with open(self._open(os.O_WRONLY | os.O_APPEND | os.O_CREAT), "wb", 0) as file:
                os.fchmod(file.fileno(), 0o600)
                file.write(os.fsencode("\n" + string.replace("\n", "\n\t")))
        except OSError as error:
            say(f"history will not be saved: {self.path}: {error.strerror}")
            self.path = None

    def _open(self, flags: int) -> int:
        # Without O_NONBLOCK, a FIFO in its place would hang the prompt.
        descriptor = os.open(self.path or "", flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
            os.close(descriptor)
            raise OSError(0, "not a plain file with one name")
        return descriptor
