"""What this machine, or the cgroup that rosh is in, has to give. The default limits follow it."""

from __future__ import annotations

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from rosh.base.paths import inside

if TYPE_CHECKING:
    from rosh.base.terms import LimitName

_MEBIBYTE = 1 << 20
_MOST_PROCESSES = 4096
_LEAST_SCRATCH = 64 * _MEBIBYTE


class Mount(NamedTuple):
    """A row of proc_pid_mountinfo(5)."""

    device: int
    root: str  # the folder of the file system that is shown
    path: str
    kind: str
    options: str


def defaults(scratch_folder: str | None) -> dict[LimitName, float]:
    """Without a folder, the scratch space is an overlay's, which lies in memory."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    granted = _lowest("memory", ("memory.max", "memory.limit_in_bytes"))
    memory = scratch = _rounded(min(installed / 2, granted * 3 / 4))
    if scratch_folder:
        disk = os.statvfs(scratch_folder)
        scratch = _rounded(max(disk.f_bavail * disk.f_frsize / 2, _LEAST_SCRATCH))
    processes = min(tasks(), _MOST_PROCESSES)
    return {"memory": memory, "processes": processes, "scratch": scratch, "seconds": inf}


def tasks() -> int:
    """Half of the threads and processes that can be had."""
    kernels = [_number(f"/proc/sys/kernel/{name}") for name in ("pid_max", "threads-max")]
    accounts = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    if accounts == resource.RLIM_INFINITY:
        accounts = 1 << 22  # the most that pid_max can be
    return int(min(*kernels, accounts, _lowest("pids", ("pids.max",))) / 2)


def is_in_memory(folder: str) -> bool:
    device = os.stat(folder).st_dev
    return any(mount.device == device and mount.kind == "tmpfs" for mount in mounts("self"))


def mounts(pid: int | str) -> list[Mount]:
    """The mounts that a process sees. A process that has ended has none."""
    found = []
    with suppress(OSError), open(f"/proc/{pid}/mountinfo", "rb") as table:
        for row in table:
            before, after = (half.split(b" ") for half in row.rstrip(b"\n").split(b" - ", 1))
            device = os.makedev(*map(int, before[2].split(b":")))
            found.append(Mount(device, *map(_decoded, (before[3], before[4], after[0], after[2]))))
    return found


def _decoded(field: bytes) -> str:
    """The kernel writes spaces and backslashes in octal, and all other bytes as they are."""
    return os.fsdecode(field.decode("unicode_escape").encode("latin-1"))


def cgroups(controller: str = "") -> Iterator[str]:
    """The folder of this process's cgroup, then those above it. See cgroups(7).

    They are of version 1 if that has the controller, and otherwise of version 2.
    """
    try:
        with open("/proc/self/cgroup", errors="surrogateescape") as table:
            rows = [row.rstrip("\n").split(":", 2) for row in table]
    except FileNotFoundError:
        return
    paths = {name: path for _, names, path in rows for name in names.split(",")}
    first_version = controller != "" and controller in paths
    path = paths.get(controller if first_version else "")
    for mount in mounts("self"):
        if first_version:
            fits = mount.kind == "cgroup" and controller in mount.options.split(",")
        else:
            fits = mount.kind == "cgroup2"
        if fits and path and inside(path, mount.root):
            folder = os.path.normpath(f"{mount.path}/{os.path.relpath(path, mount.root)}")
            while inside(folder, mount.path):
                yield folder
                folder = os.path.dirname(folder)
            return


def _lowest(controller: str, names: tuple[str, ...]) -> float:
    files = (f"{folder}/{name}" for folder in cgroups(controller) for name in names)
    return min(map(_number, files), default=inf)


def _number(path: str) -> float:
    try:
        with open(path, "rb") as file:
            return int(file.read())
    except (OSError, ValueError):  # there is no such file, or it says "max"
        return inf


def _rounded(size: float) -> int:
    return int(size // _MEBIBYTE * _MEBIBYTE)
