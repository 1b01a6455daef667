"""What the sandbox has kept from a line. The supervisor writes it down, and rosh makes notes."""

from __future__ import annotations

import os

from rosh.base.patterns import matches_any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Event = Literal["secret", "unstaged", "write", "network", "service", "missing", "lost", "sent"]

_MOST_OF_A_KIND = 64
# Programs try these as a matter of course, and give the same answer without them.
_ROUTINE: dict[Event, tuple[str, ...]] = {
    "write": (
        "/dev/tty", "/proc/*", "*/__pycache__", "*/__pycache__/*", "*.pyc",
        "*/.cache", "*/.cache/*", "/var/cache/*", "*/.*_cache", "*/.*_cache/*",
        "*/.npm", "*/.npm/*", "*-wal", "*-shm",
        "*.lock", "*.lck", "*/lock", "*/lock-*", "/run/lock/*", "*/.git/lfs", "*/.git/lfs/*",
        "*/.config", "*/.config/go", "*/telemetry", "*/telemetry/*", "/tmp/hsperfdata_*",
        "*/.lesshst*", "*/.*_history", "*/.config/procps", "*/.local", "*/.local/state",
    ),
    "service": (
        "*/nscd/socket", "/run/systemd/userdb/*", "/dev/log", "/run/systemd/journal/*",
        "/var/lib/sss/pipes/*", "/run/systemd/resolve/*", "@userdb-*",
    ),
}  # fmt: skip


class Journal:
    def __init__(self, path: str | None, keep_name: bool = False) -> None:
        """The file is unlinked, which puts it out of the line's reach.

        `keep_name` is for a command in the process view. That can write nothing anyway, and lsof
        would list the journal as a deleted file.
        """
        self.descriptor = os.open(path or os.devnull, os.O_WRONLY | os.O_APPEND)
        if path and not keep_name:
            os.unlink(path)
        self._written: dict[tuple[Event, bool], set[str]] = {}

    def add(self, event: Event, subject: str = "", sure: bool = True) -> None:
        """What is not `sure` is often a mere trial, and counts only if the line fails."""
        written = self._written.setdefault((event, sure), set())
        if subject in written or len(written) >= _MOST_OF_A_KIND:
            return
        if matches_any(_ROUTINE.get(event, ()), subject):
            return
        written.add(subject)
        try:
            os.write(self.descriptor, _row(event, sure, subject))
        except OSError:
            return  # a full disk must not change what the line's call comes to

    def add_sent(self, path: str) -> None:
        """Unlike a note, this has no limit, and raises OSError if it cannot be written whole."""
        written = self._written.setdefault(("sent", True), set())
        if path not in written:
            with open(self.descriptor, "ab", closefd=False) as file:
                file.write(_row("sent", True, path))
            written.add(path)


def _row(event: Event, sure: bool, subject: str) -> bytes:
    return os.fsencode("\0".join((event, "1" if sure else "0", subject, "")))


def read(descriptor: int, failed: bool) -> dict[str, list[str]]:
    """The subjects of each event that counts."""
    fields = os.fsdecode(os.pread(descriptor, os.fstat(descriptor).st_size, 0)).split("\0")
    found: dict[str, dict[str, None]] = {}
    for event, sure, subject in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        if failed or sure == "1":
            found.setdefault(event, {})[subject] = None
    return {event: list(subjects) for event, subjects in found.items()}
