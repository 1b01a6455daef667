"""The sandbox on Linux: no privileges, Landlock and seccomp."""

from __future__ import annotations

import errno
import os
import sys

from rosh.base.obstacles import Obstacle
from rosh.run.sandbox import kernel, landlock, seccomp
from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.syscalls import MACHINES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rosh.run.sandbox.kept import KeptRules

# A Landlock rule belongs to an inode, and these can give a file a new one at each look:
# 9p (WSL's /mnt/c), FUSE and virtiofs, Docker Desktop's fakeowner, and VirtualBox's shares.
_FORGETFUL = (0x01021997, 0x65735546, 0x6A656A63, 0x786F4256)
_NO_LANDLOCK = {
    errno.ENOSYS: Obstacle("no-landlock", "this kernel has no Landlock"),
    errno.EOPNOTSUPP: Obstacle("landlock-off", "Landlock is switched off in this kernel"),
}


class Linux:
    _kept: KeptRules | None = None  # for the whole process

    def obstacle(self) -> Obstacle | None:
        if sys.platform != "linux":
            return Obstacle("system", "it needs Linux")
        if os.uname().machine not in MACHINES or sys.maxsize < 2**32:
            return Obstacle("machine", "it needs a 64-bit Python on x86_64 or aarch64")
        try:
            landlock.abi()
        except OSError as error:
            blocked = Obstacle("landlock-blocked", f"Landlock is blocked ({error.strerror})")
            return _NO_LANDLOCK.get(error.errno or 0, blocked)
        try:
            seccomp.probe()
        except OSError as error:
            return Obstacle("no-seccomp", f"seccomp filters are not available ({error.strerror})")
        return None

    def supervisor_obstacle(self) -> Obstacle | None:
        from rosh.run.supervisor import trial

        return trial.obstacle()

    def can_hide(self, paths: Iterable[str]) -> bool:
        return not any(map(_forgets_rules, {os.path.dirname(path) for path in paths}))

    def level(self) -> int:
        return landlock.abi()

    def expect(self, hidden: frozenset[str]) -> None:
        from rosh.run.sandbox.kept import KeptRules

        Linux._kept = Linux._kept or KeptRules()
        Linux._kept.renew(self.level(), hidden)

    def confine(self, confinement: Confinement) -> None:
        looks = "processes" in confinement.openings
        if looks and not confinement.supervision:
            raise OSError("only a supervisor can hide secrets from a view of other processes")
        kernel.drop_privileges("overlay" not in confinement.openings, keep_looking=looks)
        if confinement.supervision:
            from rosh.run.supervisor import processes

            processes.start(confinement)
        else:
            if self._kept and self._kept.restrict(confinement):
                confinement = confinement._replace(hidden=frozenset())
            landlock.restrict(confinement)
            seccomp.restrict(confinement)
        seccomp.narrow(confinement)


def _forgets_rules(folder: str) -> bool:
    try:
        return kernel.file_system(folder) in _FORGETFUL
    except OSError:
        return False  # nothing in it can be read either
