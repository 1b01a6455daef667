"""Arranging one line's view of a draft, from the holder's mounts.

This runs inside the draft, with the right to mount and before any confinement. The draft's other
processes can move and link its folders meanwhile, so the secrets are masked first, while each
still lies at its real path.
"""

from __future__ import annotations

import os

from rosh.base.files import names_in
from rosh.base.paths import inside, inside_any
from rosh.base.records import Record
from rosh.draft.holder import SPARE
from rosh.run.overlay import mounts


class Arrangement(Record):
    layers: list[str]  # the covered folders, outer ones first
    shown: set[str]  # other folders that stay in sight, read-only, if they lie under /tmp
    masked: list[str]
    unreadable: str  # an empty file to put over a secret
    scratch: str
    terminal: str | None  # the device behind the line's streams


def stale_files(workspace: str) -> list[str]:
    """The files that the person has replaced, but whose old version a job still keeps in view."""
    found = set()
    for process in filter(str.isdigit, names_in("/proc")):
        descriptors = (f"fd/{number}" for number in names_in(f"/proc/{process}/fd"))
        for link in (f"/proc/{process}/{name}" for name in ("exe", "cwd", *descriptors)):
            try:
                path = os.readlink(link)
                named = inside(path, workspace) and not path.endswith(" (deleted)")
                if named and not os.stat(link).st_nlink:
                    found.add(os.path.relpath(path, workspace))
            except OSError:
                continue  # it has just ended
    return sorted(found)


def arrange(arrangement: Arrangement) -> None:
    """Raises OSError."""
    layers, scratch = arrangement.layers, arrangement.scratch
    mounts.branch_off()
    own = mounts.copy(_on_the_host(scratch))
    mounts.make_writable(own)
    tmp = mounts.copy(f"{SPARE}/tmp")
    for number, folder in enumerate(layers):
        mounts.refresh(f"{SPARE}/{number}")
        if os.path.isdir(_on_the_host(folder)):  # a cache may have been deleted
            _attach(mounts.copy(f"{SPARE}/{number}"), folder)
    for path in arrangement.masked:
        if os.path.realpath(path) != path:
            continue  # the draft has put a link in the way, and so hides the secret itself
        if os.path.isdir(path):  # left empty, since tools stop at a folder they cannot list
            mounts.blank(path)
        elif os.path.exists(path):
            mounts.attach(mounts.copy(_on_the_host(arrangement.unreadable)), path)
    if arrangement.terminal:
        _show_terminal(arrangement.terminal)

    in_tmp = [
        path
        for path in {*layers, *arrangement.shown}
        if inside(path, "/tmp") and os.path.isdir(path)
    ]
    outermost = [path for path in in_tmp if not inside_any(os.path.dirname(path), in_tmp)]
    kept = {folder: mounts.copy(folder) for folder in outermost}
    mounts.attach(tmp, "/tmp")
    for folder, mount in kept.items():
        _attach(mount, folder)
    # So that no line leaves its scratch folder's name behind in the draft.
    mounts.blank(_made(os.path.dirname(scratch)), writable=True)
    _attach(own, scratch)
    mounts.blank(SPARE)


def _on_the_host(path: str) -> str:
    return SPARE + path if inside(path, "/dev") else path


def _attach(mount: int, folder: str) -> None:
    mounts.attach(mount, _made(folder))


def _made(folder: str) -> str:
    if os.path.realpath(folder) != folder:
        raise OSError(f"the draft has put a link in the way of {folder}; discard the draft")
    os.makedirs(folder, exist_ok=True)
    return folder


def _show_terminal(device: str) -> None:
    """Programs such as `tty` look for their terminal's name in /dev."""
    if not os.path.lexists("/dev/console"):
        os.close(os.open("/dev/console", os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK))
    if os.path.isfile("/dev/console") and os.path.exists(_on_the_host(device)):
        mounts.attach(mounts.copy(_on_the_host(device)), "/dev/console")
