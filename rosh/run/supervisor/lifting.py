"""Making a folder in an overlay one that can be renamed.

The kernel renames only folders that lie wholly in the upper layer. `mv` then copies, but `git mv`
and most programs give up. So the folder's files are moved into a new one, which takes its place.
"""

import errno
import os
import stat

SPARE_NAME = ".rosh-move"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def lift(parent: int, name: str) -> None:
    """After an OSError, the folder holds what it did."""
    old = os.open(name, _FOLDER, dir_fd=parent)
    try:
        spare = f"{SPARE_NAME}-{os.urandom(6).hex()}"
        os.mkdir(spare, 0o700, dir_fd=parent)
        new = os.open(spare, _FOLDER, dir_fd=parent)
        try:
            _replace(parent, name, old, spare, new)
        finally:
            os.close(new)
    finally:
        os.close(old)


def _replace(parent: int, name: str, old: int, spare: str, new: int) -> None:
    before = os.fstat(old)
    try:
        for entry in os.listdir(old):
            _move(entry, old, new)
        os.rename(spare, name, src_dir_fd=parent, dst_dir_fd=parent)
    except (OSError, RecursionError):
        for entry in os.listdir(new):
            os.rename(entry, entry, src_dir_fd=new, dst_dir_fd=old)
        os.rmdir(spare, dir_fd=parent)
        raise OSError(errno.EXDEV, os.strerror(errno.EXDEV)) from None
    os.fchmod(new, stat.S_IMODE(before.st_mode))
    os.utime(new, ns=(before.st_atime_ns, before.st_mtime_ns))


def _move(entry: str, old: int, new: int) -> None:
    try:
        os.rename(entry, entry, src_dir_fd=old, dst_dir_fd=new)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        lift(old, entry)
        os.rename(entry, entry, src_dir_fd=old, dst_dir_fd=new)
