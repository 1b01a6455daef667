"""Reading a tree without ever following a link.

A draft's job can swap any folder for a link while rosh, outside the sandbox, reads the draft.
"""

from __future__ import annotations

import os
import stat
from contextlib import contextmanager

from rosh.base.files import UnfitFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

_FOLDER = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW


class Tree:
    """Paths are relative to the top. A link on the way raises NotADirectoryError."""

    def __init__(self, top: str) -> None:
        self.top = top

    @contextmanager
    def reach(self, path: str) -> Iterator[str]:
        """A name for the path that passes through no link. It holds until the block ends."""
        *folders, name = path.split("/")
        parent = os.open(self.top, _FOLDER)
        try:
            for folder in folders:
                outer, parent = parent, os.open(folder, _FOLDER, dir_fd=parent)
                os.close(outer)
            yield f"/proc/self/fd/{parent}/{name}"
        except OSError as error:
            if error.errno:
                raise OSError(error.errno, error.strerror, path) from None
            raise
        finally:
            os.close(parent)

    def status(self, path: str) -> os.stat_result | None:
        try:
            with self.reach(path) as place:
                return os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_folder(self, path: str) -> bool:
        found = self.status(path)
        return found is not None and stat.S_ISDIR(found.st_mode)

    def names(self, folder: str) -> list[str]:
        try:
            with self.reach(f"{folder}/." if folder else ".") as place:
                return sorted(os.listdir(place))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def open(self, path: str) -> BinaryIO:
        with self.reach(path) as place:
            descriptor = os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise UnfitFile(f"{path} is not a regular file")
        return open(descriptor, "rb")

    def content(self, path: str) -> bytes:
        """A file's bytes, or a link's target."""
        with self.reach(path) as place:
            if os.path.islink(place):
                return os.fsencode(os.readlink(place))
        with self.open(path) as file:
            return file.read()
