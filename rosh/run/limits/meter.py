"""Comparing what a line holds with what it may hold."""

import time
from math import inf

from rosh.base.sizes import as_text
from rosh.run.limits import cgroup, machine, memory
from rosh.run.limits.storage import Folders, Mounts, unnamed_files
from rosh.run.permit import Limits
from rosh.run.process.family import Family

_WALKING = 0.05  # seconds of each look that may go to the folders, which can be vast
_LEEWAY = 1 << 20  # bytes that a line may write in a full draft, so that it can look and clear up


class Meter:
    def __init__(self, limits: Limits, folders: list[str], overlay: bool, since: int) -> None:
        defaults = machine.defaults(folders[0] if folders and not overlay else None)
        self._memory = limits.of("memory", defaults["memory"])
        self._processes = limits.of("processes", defaults["processes"])
        self._scratch = limits.of("scratch", defaults["scratch"])
        # A runtime starts threads for each core, so a low limit on processes must not cap threads.
        self._threads = max(self._processes, machine.tasks())
        self._family = Family()
        self._paths, self._folders = folders, Folders(folders)
        self._fresh = Folders(folders, since) if since else None
        self._folders_in_memory = any(map(machine.is_in_memory, folders))
        self._mounts = Mounts() if overlay else None
        self._cgroup = cgroup.make(self._memory, self._threads)

    def excess(self) -> str | None:
        """The note for a limit that the line has passed, if there is one."""
        members = self._family.members()
        if self._cgroup:
            self._cgroup.admit(members)
        if len(members) > self._processes:
            return _ended(f"ran too many processes at once (processes = {self._processes:g})")
        use = memory.rough(members)
        if use.threads > self._threads or (self._cgroup and self._cgroup.refused_a_task()):
            return _ended(f"ran more than {self._threads:g} threads and processes at once")

        unnamed = unnamed_files(members, self._paths)
        in_folders = self._folders.size(time.monotonic() + _WALKING) + unnamed.deleted
        in_mounts = self._mounts.size(members) if self._mounts else 0
        if in_folders == inf and self._scratch != inf:
            return _ended("nested its scratch folders too deeply for them to be measured")
        if in_folders + in_mounts > self._scratch:
            limit = f"scratch = {as_text(self._scratch)}"
            if not self._fresh:
                return _ended(f"wrote too much to scratch space ({limit})")
            written = self._fresh.size(time.monotonic() + _WALKING) + unnamed.deleted + in_mounts
            if written > min(_LEEWAY, self._scratch):
                return _ended(f"made the draft too large ({limit}); delete files to make room")

        in_files = unnamed.memfds + in_mounts + (in_folders if self._folders_in_memory else 0)
        if use.total(in_files) > self._memory:
            use = memory.exact(members)
        if use.total(in_files) > self._memory or (self._cgroup and self._cgroup.ran_out()):
            return _ended(f"used too much memory (memory = {as_text(self._memory)})")
        return None

    def kill(self) -> None:
        if self._cgroup:
            self._cgroup.kill()
        self._family.kill()

    def close(self) -> None:
        if self._cgroup:
            self._cgroup.remove()


def _ended(deed: str) -> str:
    return f"the line was ended at a limit: it {deed}"
