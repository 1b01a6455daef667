"""Keeping the start and the end of a stream, in bounded memory."""

from dataclasses import replace

from rosh.library.results import Note, Result

MAX_OUTPUT = 100_000  # bytes of each stream, by default


class Capture:
    def __init__(self, name: str, most: int | None) -> None:
        """With `most` as None, all is kept."""
        self._name, self._most = name, most
        self._kept = bytearray()
        self._left_out = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        if self._most is not None and (excess := len(self._kept) - self._most) > 0:
            middle = self._most // 2
            del self._kept[middle : middle + excess]
            self._left_out += excess

    def text(self) -> str:
        if not self._left_out:
            return self._kept.decode(errors="replace")
        middle = len(self._kept) // 2
        mark = f"\n[rosh: {self._left_out:,} bytes were cut out here]\n".encode()
        return (self._kept[:middle] + mark + self._kept[middle:]).decode(errors="replace")

    def notes(self) -> tuple[Note, ...]:
        if not self._left_out:
            return ()
        message = f"{self._left_out:,} bytes were cut from the middle of {self._name}"
        return (Note("cut", f"{message}; ask for less, as with head or grep"),)


def gathered(
    stdout: Capture, stderr: Capture, ending: Result, notes: tuple[Note, ...] = ()
) -> Result:
    """The `ending` with the line's output. Its `stderr` is what rosh has said, and comes last."""
    notes += stdout.notes() + stderr.notes()
    said = ending.stderr + "".join(f"rosh: note: {note.message}\n" for note in notes)
    errors = stderr.text()
    if errors and said and not errors.endswith("\n"):
        errors += "\n"
    return replace(ending, stdout=stdout.text(), stderr=errors + said, notes=ending.notes + notes)
