"""Removing a tree that a line has filled."""

import contextlib
import os
import shutil


def remove_tree(path: str) -> None:
    """Remove a folder and its content. On an error, stop quietly and leave the rest."""
    # A line can make folders that even their owner may not enter. It can also swap one for a
    # link at any moment, so the mode is changed through a descriptor opened with O_NOFOLLOW.
    with contextlib.suppress(OSError, RecursionError):
        _open_up(path, None)
        for _, folders, _, parent in os.fwalk(path):
            for name in folders:
                with contextlib.suppress(OSError):
                    _open_up(name, parent)
        shutil.rmtree(path)


def _open_up(name: str, parent: int | None) -> None:
    folder = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        os.chmod(f"/proc/self/fd/{folder}", 0o700)
    finally:
        os.close(folder)
