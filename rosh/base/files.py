"""Reading a file that anyone may have put there, and making rosh's own folders."""

import os
import stat


class UnfitFile(OSError):
    """The path names something other than a regular file of a sensible size."""


class TooLarge(UnfitFile):
    """The file is regular, so a program could read what rosh has not seen."""


def read_regular(path: str, largest: int, follow: bool = True) -> bytes:
    """The bytes of a regular file. Raises OSError.

    Anything else is refused unopened: a device may act on being opened, and a FIFO would wait.
    """
    found = os.stat(path, follow_symlinks=follow)
    if stat.S_ISLNK(found.st_mode):
        raise UnfitFile("is a symbolic link; put a regular file there")
    if not stat.S_ISREG(found.st_mode):
        raise UnfitFile("is a folder, pipe or device; put a regular file there")
    if found.st_size > largest:
        raise TooLarge(f"is larger than {largest // 1024} KiB; is it the right file?")
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY | (0 if follow else os.O_NOFOLLOW)
    with open(os.open(path, flags), "rb") as file:
        content = file.read(found.st_size + 1) or b""
    if len(content) > found.st_size:  # as in /proc, where each reader gets other content
        raise UnfitFile("grew while it was read; put a regular file there")
    return content


def names_in(folder: str) -> list[str]:
    """The names in a folder. A folder that is missing or unreadable counts as empty."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def status_of(path: str) -> os.stat_result | None:
    """Like os.lstat, but None if the path is missing or out of reach."""
    try:
        return os.lstat(path)
    except OSError:
        return None


def make_private(folder: str, levels: int) -> None:
    """Make a folder with mode 0700, and up to `levels - 1` of its missing parents likewise."""
    if levels and not os.path.isdir(folder):
        make_private(os.path.dirname(folder), levels - 1)
        os.makedirs(folder, 0o700, exist_ok=True)
