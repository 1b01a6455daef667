"""A terminal for tests: a real program on a PTY, and the screen that a person would see."""

import os
import termios
import time

import pexpect
import pyte

PATIENCE = 60  # seconds; only a failing test waits this long
_ALTERNATE_SCREEN = 1049


class _Display(pyte.Screen):
    """pyte's screen, with xterm's second screen for full-screen programs."""

    main = None

    def set_mode(self, *modes, **options):
        if options.get("private") and _ALTERNATE_SCREEN in modes and not self.main:
            self.main = dict(self.buffer), self.cursor.x, self.cursor.y
            self.buffer.clear()
        super().set_mode(*modes, **options)

    def reset_mode(self, *modes, **options):
        if options.get("private") and _ALTERNATE_SCREEN in modes and self.main:
            rows, self.cursor.x, self.cursor.y = self.main
            self.main = None
            self.buffer.clear()
            self.buffer.update(rows)
        super().reset_mode(*modes, **options)


class Screen:
    """Use it in a `with`, which ends the program.

    with Screen([BIN / "rosh"], place.env, place.project) as screen:
        screen.enter("echo $((6 * 7))")
        screen.wait_for("42")
    """

    def __init__(self, argv, env, cwd, rows=24, columns=100):
        self.child = pexpect.spawn(
            str(argv[0]),
            [str(argument) for argument in argv[1:]],
            env={"TERM": "xterm-256color", **env},
            cwd=str(cwd),
            dimensions=(rows, columns),
        )
        self.child.delaybeforesend = None
        self.display = _Display(columns, rows)
        self.display.write_process_input = self.send  # answers "where is the cursor?"
        self.output = b""  # every byte so far
        self._stream = pyte.ByteStream(self.display)
        self._open = True

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.close(force=True)

    @property
    def rows(self):
        """The visible rows, without trailing spaces."""
        buffer, columns = self.display.buffer, range(self.display.columns)
        rows = range(self.display.lines)
        return ["".join(buffer[y][x].data for x in columns).rstrip() for y in rows]

    @property
    def text(self):
        return "\n".join(self.rows).rstrip()

    @property
    def current(self):
        """The row that the cursor is in."""
        return self.rows[self.display.cursor.y]

    @property
    def modes(self):
        """The terminal's settings, as termios gives them."""
        return termios.tcgetattr(self.child.child_fd)

    def cells(self, text, row=None):
        """pyte's cells (`fg`, `bold`, `underscore`...) where `text` last appears, or in `row`."""
        for y in reversed(range(self.display.lines)) if row is None else [row]:
            cells = [self.display.buffer[y][x] for x in range(self.display.columns)]
            cells = [cell for cell in cells if cell.data]  # a wide character's second half is empty
            start = "".join(cell.data[0] for cell in cells).rfind(text)
            if start >= 0:
                return cells[start : start + len(text)]
        raise AssertionError(f"{text!r} is not on the screen:\n{self.text}")

    def send(self, keys):
        self.child.send(os.fsencode(keys))

    def enter(self, line):
        self.send(line + "\r")

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def resize(self, rows, columns):
        self.display.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def wait_until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if not self._open or time.monotonic() > deadline:
                raise AssertionError(f"waited in vain for {what}; the screen:\n{self.text}")
            self._read()

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text, repr(text))

    def wait_for_row(self, row):
        """Wait for a whole row, which tells a command's output from the line that was typed."""
        self.wait_until(lambda: row in self.rows, f"the row {row!r}")

    def wait_for_exit(self):
        """The program's status, or minus the signal that ended it."""
        self.wait_until(lambda: not self._open, "the program's end")
        self.child.wait()
        return -self.child.signalstatus if self.child.signalstatus else self.child.exitstatus

    def _read(self):
        try:
            data = self.child.read_nonblocking(65536, timeout=0.05)
        except pexpect.TIMEOUT:
            return
        except pexpect.EOF:
            self._open = False
            return
        self.output += data
        self._stream.feed(data)
