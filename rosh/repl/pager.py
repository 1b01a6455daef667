"""Pagers at the prompt: `less`, with everything that runs a program or writes a file turned off."""

import shlex
import shutil
from collections.abc import Collection, Mapping

# Options, key bindings and preprocessors that the account could have set.
_DROPPED = ("LESS", "MORE", "MANLESS", "MANOPT", "MANROFF", "SYSTEMD_LESS")
_SECURE = {
    "LESSSECURE": "1",
    "LESSHISTFILE": "-",
    "LESSKEY": "/dev/null",
    "LESSKEYIN": "/dev/null",
    "MORESECURE": "1",
    "SYSTEMD_PAGERSECURE": "1",
}
_PAGERS = ("PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER")


def paged(environment: Mapping[str, str], programs: Collection[str], dumb: bool) -> dict[str, str]:
    """A line's environment, with long output going to a secure `less` if there is one."""
    changed = {name: value for name, value in environment.items() if not name.startswith(_DROPPED)}
    changed |= _SECURE | {"LESS": "-R"}
    if "more" in programs:  # before util-linux 2.41 it has no secure mode, but obeys these
        changed |= dict.fromkeys(("SHELL", "VISUAL", "EDITOR"), "/bin/false")
    if not dumb and (less := shutil.which("less", path=environment.get("PATH", ""))):
        # With -FX, less just prints what fits on one screen, and leaves it there. A manual page
        # gets the full screen as usual.
        changed |= dict.fromkeys(_PAGERS, f"{shlex.quote(less)} -FX")
        changed["MANPAGER"] = shlex.quote(less)
    return changed
