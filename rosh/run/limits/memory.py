"""The memory that processes hold. See proc_pid_status(5) and proc_pid_smaps(5).

Reserved address space does not count, and neither do pages of files that the kernel can drop.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Use(NamedTuple):
    private: int = 0  # bytes, in memory or in swap
    shared: int = 0  # bytes of shared memory that are mapped
    threads: int = 0

    def total(self, in_files: float) -> float:
        """The use with `in_files`, which is the bytes in memfds and on tmpfs.

        Mapped shared memory is mostly those same files, so only the larger of the two counts.
        """
        return self.private + max(self.shared, in_files)


def rough(pids: Iterable[int]) -> Use:
    """Quick, but a page that forked processes share counts for each of them."""
    return _sum(map(_rough, pids))


def exact(pids: Iterable[int]) -> Use:
    """Each page counts once. The kernel has to walk every page table for this."""
    return _sum(map(_exact, pids))


def _sum(uses: Iterable[Use]) -> Use:
    return Use(*map(sum, zip(*uses, strict=True)))


def _rough(pid: int) -> Use:
    rows = _numbers(f"/proc/{pid}/status")
    private = sum(rows.get(name, 0) for name in (b"RssAnon", b"VmSwap", b"VmPTE"))
    return Use(private * 1024, rows.get(b"RssShmem", 0) * 1024, rows.get(b"Threads", 0))


def _exact(pid: int) -> Use:
    rows = _numbers(f"/proc/{pid}/smaps_rollup")
    if b"Pss_Anon" not in rows:  # a process can close that file to its own account
        return _rough(pid)
    tables = _numbers(f"/proc/{pid}/status").get(b"VmPTE", 0)
    return Use((rows[b"Pss_Anon"] + rows[b"SwapPss"] + tables) * 1024, rows[b"Pss_Shmem"] * 1024)


def _numbers(path: str) -> dict[bytes, int]:
    """The rows that read `Name: 12 kB`. A process that has ended has none."""
    try:
        with open(path, "rb", buffering=0) as file:
            rows = [row.split() for row in file.read().split(b"\n")]
    except OSError:
        return {}
    return {row[0].rstrip(b":"): int(row[1]) for row in rows if row[1:] and row[1].isdigit()}
