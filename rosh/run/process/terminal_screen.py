"""What a command has done to the screen, and how to undo it if the command does not."""

import re

# xterm's private modes that are off at a prompt: application keys, reverse video, the second
# screen, mouse and focus reports, bracketed paste and held output. Two are on: wrap and the cursor.
_NORMAL = dict.fromkeys((1, 5, 47, 1047, 1049, 1000, 1002, 1003, 1004, 1006, 2004, 2026), b"l")
_NORMAL |= {7: b"h", 25: b"h"}
_MODE = re.compile(rb"\x1b\[\?([\d;]{1,40})([hl])")
_REGION = re.compile(rb"\x1b\[[\d;]{1,9}r")
_LONGEST = 48
# Plain text, the ASCII character set and the numeric keypad.
_PLAIN = b"\x1b[0m\x1b(B\x0f\x1b>"
# Resetting the scrolling region moves the cursor, so it is saved and put back.
_WHOLE_SCREEN = b"\x1b7\x1b[r\x1b8"


class Screen:
    """Watches a command's output go by."""

    def __init__(self) -> None:
        self._tail = b""  # a sequence can be split between two reads
        self._changed: dict[int, bytes] = {}
        self._styled = self._region = False

    @property
    def mid_row(self) -> bool:
        """Whether the cursor may be anywhere but at the start of a row."""
        return bool(self._tail) and not self._tail.endswith(b"\r\n")

    def see(self, output: bytes) -> None:
        output = self._tail + output
        self._tail = output[-_LONGEST:]
        self._styled |= b"\x0e" in output
        if b"\x1b" not in output:
            return
        self._styled = True
        self._region |= bool(_REGION.search(output))
        for numbers, setting in _MODE.findall(output):
            for mode in map(int, filter(None, numbers.split(b";"))):
                if _NORMAL.get(mode, setting) == setting:
                    self._changed.pop(mode, None)
                else:
                    self._changed[mode] = setting

    def undo(self) -> bytes:
        """Nothing after plain text; otherwise what brings the terminal back to normal."""
        modes = b"".join(b"\x1b[?%d%s" % (mode, _NORMAL[mode]) for mode in self._changed)
        return (_WHOLE_SCREEN if self._region else b"") + modes + (_PLAIN if self._styled else b"")

    def redo(self) -> bytes:
        """The modes of a command that was stopped without tidying up, for when it continues."""
        return b"".join(b"\x1b[?%d%s" % pair for pair in self._changed.items())
