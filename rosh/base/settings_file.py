"""Replacing a person's settings file, so that no reader and no crash sees half of it."""

import os
import stat
import tempfile
from contextlib import suppress


def write(path: str | os.PathLike[str], text: str, mode: int = 0o644) -> None:
    """Replace the file's text, keeping its mode, its owner and any symbolic link to it.

    A new file gets `mode` less the umask, and its folder is created. Line ends are not translated.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    os.makedirs(folder, exist_ok=True)
    old = os.stat(target) if os.path.exists(target) else None
    if old and not stat.S_ISREG(old.st_mode):
        raise OSError(f"{path}: not a regular file")
    if old and not os.access(target, os.W_OK):
        raise PermissionError(f"{path}: the file is read-only")
    descriptor, temporary = tempfile.mkstemp(prefix=f".{name}.", dir=folder)
    try:
        with open(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            if old:
                with suppress(PermissionError):  # only root can give a file away
                    os.fchown(descriptor, old.st_uid, old.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode) if old else mode & ~_umask())
            os.fsync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
