"""A cgroup for one line, with which the kernel holds it to its limits between two looks.

It is made beside rosh's own, and only where the cgroup above both was delegated, as by systemd's
`Delegate=yes` with `DelegateSubgroup=`. Being able to write there is not enough: the tree belongs
to its manager. A cgroup that has processes cannot give its children limits, hence "beside".
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from math import inf

from rosh.run.limits import machine

_MARKS = ("user.delegate", "trusted.delegate")
_PREFIX = "rosh-line-"
_OWN_LIMITS = ("memory.max", "memory.high", "pids.max", "cpu.max")


class Cgroup:
    """Any of its files may be missing, since a controller need not be there. Measuring goes on."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._admitted: set[int] = set()

    def admit(self, pids: Iterable[int]) -> None:
        """Move these processes into the cgroup. Their later children start inside it."""
        present = set(pids)
        inside = set(map(int, _read(f"{self._folder}/cgroup.procs").split()))
        for pid in present - inside - self._admitted:
            self.put("cgroup.procs", pid)
        self._admitted = present

    def ran_out(self) -> bool:
        return self._count("memory.events", "oom") > 0

    def refused_a_task(self) -> bool:
        return self._count("pids.events", "max") > 0

    def kill(self) -> None:
        self.put("cgroup.kill", 1)

    def remove(self) -> None:
        with suppress(OSError):  # then a later line sweeps it away
            os.rmdir(self._folder)

    def put(self, name: str, value: int) -> None:
        _write(f"{self._folder}/{name}", str(value))

    def _count(self, name: str, event: str) -> int:
        rows = map(str.split, _read(f"{self._folder}/{name}").splitlines())
        return sum(int(count) for key, count in rows if key == event)


def make(memory: float, tasks: float) -> Cgroup | None:
    """None unless a cgroup is delegated."""
    ancestry = list(machine.cgroups())
    if len(ancestry) < 2 or not _is_delegated(ancestry[1]):
        return None
    own, parent = ancestry[:2]
    if any(_read(f"{own}/{name}").split()[:1] not in ([], ["max"]) for name in _OWN_LIMITS):
        return None  # moving the line out would free it of these
    for name in os.listdir(parent):
        if name.startswith(_PREFIX) and not os.path.exists(f"/proc/{name.removeprefix(_PREFIX)}"):
            Cgroup(f"{parent}/{name}").remove()
    for controller in ("memory", "pids"):
        _write(f"{parent}/cgroup.subtree_control", f"+{controller}")
    folder = f"{parent}/{_PREFIX}{os.getpid()}"
    try:
        os.mkdir(folder)
    except OSError:
        return None
    made = Cgroup(folder)
    if memory != inf:
        made.put("memory.max", int(memory))
        made.put("memory.oom.group", 1)
    if tasks != inf:
        made.put("pids.max", int(tasks))
    return made


def _is_delegated(folder: str) -> bool:
    for mark in _MARKS:
        with suppress(OSError):
            return os.getxattr(folder, mark) == b"1"
    return False


def _read(path: str) -> str:
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""


def _write(path: str, text: str) -> None:
    with suppress(OSError), open(path, "wb", buffering=0) as file:
        file.write(text.encode())
