"""Changes to the machine that can be shown first, and that are made all together or not at all."""

import difflib
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from rosh.base import settings_file
from rosh.base.errors import UsageError
from rosh.base.text import escape


class Change(NamedTuple):
    shown: str
    make: Callable[[], object]
    take_back: Callable[[], object] = lambda: None


def read(path: str) -> str | None:
    """A file's text with its own line ends, or None if there is no such file."""
    try:
        return Path(path).read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 ({error}); convert it first") from None


def edit(path: str, new: str | None, mode: int = 0o644) -> list[Change]:
    """The change, if one is needed, that gives a file this text. None stands for no file."""
    old = read(path)
    if old == new:
        return []

    def put(text: str | None) -> None:
        if text is None:
            Path(path).unlink(missing_ok=True)
        elif read(path) != text:
            settings_file.write(path, text, mode)

    names = [os.devnull if text is None else path for text in (old, new)]
    rows = difflib.unified_diff(
        (old or "").splitlines(), (new or "").splitlines(), names[0], names[1], n=1, lineterm=""
    )
    shown = "\n".join(escape(row.expandtabs()) for row in rows)
    return [Change(shown, lambda: put(new), lambda: put(old))]


def apply(changes: Iterable[Change]) -> None:
    with ExitStack() as made:
        for change in changes:
            made.callback(change.take_back)  # first, since Ctrl-C may come as `make` returns
            change.make()
        made.pop_all()
