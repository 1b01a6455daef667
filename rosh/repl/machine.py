"""The machine's processes, users and units, for completion. No process is started to list them."""

import os
import pwd
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import assert_never

from rosh.base.files import names_in
from rosh.base.terms import Completion

UNIT_FOLDERS = (
    "/etc/systemd/system",
    "/run/systemd/system",
    "/run/systemd/transient",
    "/run/systemd/generator",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
)
# systemd keeps a link here for each unit that has been started, instances of templates too.
STARTED_UNITS = "/run/systemd/units"
_UNIT_ENDINGS = (".service", ".socket", ".timer", ".target", ".mount", ".path", ".slice", ".scope")


def names(kind: Completion) -> dict[str, str]:
    """Each name of that kind, with a few words about it."""
    match kind:
        case "pid":
            return dict(_processes())
        case "process":
            return dict.fromkeys(sorted(name for _, name in _processes()), "")
        case "user":
            return {user.pw_name: user.pw_gecos.rstrip(",") for user in sorted(pwd.getpwall())}
        case "unit":
            return dict.fromkeys(sorted(_units()), "")
    assert_never(kind)


def _processes() -> Iterator[tuple[str, str]]:
    for pid in sorted(filter(str.isdigit, names_in("/proc")), key=int):
        with suppress(OSError):  # it has ended
            yield pid, os.fsdecode(Path("/proc", pid, "comm").read_bytes()).removesuffix("\n")


def _units() -> Iterator[str]:
    for folder in (*UNIT_FOLDERS, STARTED_UNITS):
        for name in names_in(folder):
            if name.endswith(_UNIT_ENDINGS) and "@." not in name:  # `name@.service` is a template
                yield name.removeprefix("invocation:")
