"""This process's descendants. It adopts orphans, so no process of a line can leave them."""

import os
import time
from contextlib import suppress
from signal import SIGKILL, SIGSTOP

_KILLINGS = 100
_PAUSE = 0.005

# A process's number, and the inode of its folder in /proc, which tells a reused number apart.
_Process = tuple[int, int]


class Family:
    """Remembers whose child each process is, so that a second look reads only the new ones."""

    def __init__(self) -> None:
        self._strangers: set[_Process] = set()
        self._members: set[_Process] = set()

    def members(self) -> list[int]:
        with os.scandir("/proc") as entries:
            alive = {(int(entry.name), entry.inode()) for entry in entries if entry.name.isdigit()}
        self._strangers &= alive
        self._members &= alive
        children: dict[int, list[_Process]] = {}
        for process in alive - self._strangers - self._members:
            with suppress(OSError, IndexError):
                children.setdefault(_parent(process[0]), []).append(process)
        _take_descendants(self._members, os.getpid(), children)
        # A process whose parent has just ended may be about to be adopted by this one. So only
        # descendants of process 0 count as strangers, and the others are looked at again.
        _take_descendants(self._strangers, 0, children)
        return sorted(pid for pid, _ in self._members)

    def send(self, number: int, spared_group: int | None = None) -> bool:
        """Signal the members, and say whether any could be reached."""
        reached = False
        for pid in self.members():
            with suppress(OSError):  # gone, or an approved sudo
                if spared_group is None or os.getpgid(pid) != spared_group:
                    os.kill(pid, number)
                    reached = True
        return reached

    def kill(self) -> None:
        """Stop them all first: else each death would make room for a survivor's next fork."""
        stopped: set[int] = set()
        for _ in range(_KILLINGS):
            running = [pid for pid in self.members() if pid not in stopped]
            if not running:
                break
            for pid in running:
                with suppress(OSError):
                    os.kill(pid, SIGSTOP)
            stopped.update(running)
            time.sleep(_PAUSE)
        self.send(SIGKILL)


def _take_descendants(known: set[_Process], root: int, children: dict[int, list[_Process]]) -> None:
    parents = [root, *(pid for pid, _ in known)]
    for parent in parents:
        for child in children.pop(parent, ()):
            known.add(child)
            parents.append(child[0])


def _parent(pid: int) -> int:
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return int(file.read().rpartition(b")")[2].split()[1])
