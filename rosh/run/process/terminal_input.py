"""A terminal's settings, and the keys that wait in it. See termios(3)."""

import os
import select
import signal
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_SIGNAL_KEYS = {
    termios.VINTR: signal.SIGINT,
    termios.VQUIT: signal.SIGQUIT,
    termios.VSUSP: signal.SIGTSTP,
}


@contextmanager
def raw(keyboard: int | None) -> Iterator[None]:
    """Pass every key on as it is. What has been typed already is kept."""
    if keyboard is None:
        yield
        return
    saved = termios.tcgetattr(keyboard)
    try:
        tty.setraw(keyboard, termios.TCSANOW)
        yield
    finally:
        with suppress(termios.error):  # it may have hung up
            termios.tcsetattr(keyboard, termios.TCSANOW, saved)


@contextmanager
def _without(terminal: int, flags: int) -> Iterator[None]:
    saved, changed = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    changed[tty.LFLAG] &= ~flags
    changed[tty.CC][termios.VMIN], changed[tty.CC][termios.VTIME] = b"\1", b"\0"
    termios.tcsetattr(terminal, termios.TCSANOW, changed)
    try:
        yield
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, saved)


def _signals_in(keys: bytes | bytearray, terminal: int) -> list[int]:
    """The signals that these keys will raise on this terminal."""
    modes = termios.tcgetattr(terminal)
    if not modes[tty.LFLAG] & termios.ISIG:
        return []
    typed = ((modes[tty.CC][index], number) for index, number in _SIGNAL_KEYS.items())
    return [number for key, number in typed if key != b"\0" and key in keys]


def type_keys(keys: bytearray, master: int, terminal: int) -> list[int]:
    """Move keys into a terminal, and return the signals that its foreground has had from them.

    The kernel processes the keys later, unless it is asked for input while none is waiting. So this
    asks: if a child died of Ctrl-C before bash had the signal, bash would go on with the line.
    """
    numbers = _signals_in(keys, terminal)
    if numbers and not termios.tcgetattr(terminal)[tty.LFLAG] & termios.NOFLSH:
        termios.tcflush(terminal, termios.TCIFLUSH)  # as the key itself is about to
    with suppress(BlockingIOError):
        del keys[: os.write(master, keys)]
    _waiting(terminal)
    return numbers


def type_quietly(keys: bytearray, master: int, terminal: int) -> None:
    """Move keys into a terminal without an echo, since they have been shown once already."""
    if keys and not _signals_in(keys, terminal):
        with _without(terminal, termios.ECHO):
            type_keys(keys, master, terminal)


def type_end_of_file(master: int, terminal: int) -> None:
    """With nobody at the keyboard, whatever reads a row gets the end of the file."""
    modes = termios.tcgetattr(terminal)
    if modes[tty.LFLAG] & termios.ICANON and not _waiting(terminal):
        os.write(master, modes[tty.CC][termios.VEOF])


def unread(terminal: int) -> bytes:
    """Take back what was typed and never read: whole rows, Ctrl-D, and a row without its end."""
    keys = b""
    modes = termios.tcgetattr(terminal)
    while modes[tty.LFLAG] & termios.ICANON and _waiting(terminal):
        keys += os.read(terminal, 4096) or modes[tty.CC][termios.VEOF]
    with _without(terminal, termios.ICANON):
        while _waiting(terminal):
            keys += os.read(terminal, 4096)
    return keys


def _waiting(terminal: int) -> bool:
    return bool(select.select([terminal], [], [], 0)[0])
