"""The kernel layer: whether it can be had here, and putting a process under it."""

from __future__ import annotations

import errno
import os
import sys

from rosh.run.sandbox import kernel, landlock, seccomp
from rosh.run.sandbox.syscalls import MACHINES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Opening

_NO_LANDLOCK = {
    errno.ENOSYS: "this kernel has no Landlock",
    errno.EOPNOTSUPP: "Landlock is switched off in this kernel",
}


def obstacle() -> str | None:
    """None if Landlock and seccomp are usable here, else a clause that says why not."""
    if sys.platform != "linux":
        return "it needs Linux"
    if os.uname().machine not in MACHINES or sys.maxsize < 2**32:
        return "it needs a 64-bit Python on x86_64 or aarch64"
    try:
        landlock.abi()
    except OSError as error:
        return _NO_LANDLOCK.get(error.errno or 0, f"Landlock is blocked ({error.strerror})")
    try:
        seccomp.probe()
    except OSError as error:
        return f"seccomp filters are not available ({error.strerror})"
    return None


def confine(
    level: int, writable: list[str], hidden: frozenset[str], opens: frozenset[Opening]
) -> None:
    """Confine this process and all that it starts, at Landlock ABI `level`. Raises OSError."""
    kernel.drop_privileges(keep_reading="overlay" not in opens)
    landlock.restrict(level, writable, hidden, opens)
    seccomp.restrict(level, opens)
