"""One line's overlay, whose writes vanish with it.

Bubblewrap makes the mounts and namespaces. Landlock forbids mounting, so it can only come
afterwards: bubblewrap starts rosh.run.overlay.boot, which confines itself and becomes bash.
"""

from __future__ import annotations

import _socket
import os
import sys

from rosh.base.errors import RunError
from rosh.base.notes import BACKGROUND
from rosh.base.paths import inside_any
from rosh.base.resources import PACKAGE
from rosh.run.overlay import bubblewrap, discarded, layers
from rosh.run.overlay.boot import CHANNEL, JOBS_ENDED, PLAN
from rosh.run.overlay.layers import PRIVATE
from rosh.run.overlay.plan import Plan
from rosh.run.permit import Permit, Restrictions
from rosh.run.sandbox import confinement_for
from rosh.run.sandbox.confinement import JOURNAL
from rosh.run.scratch import Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from rosh.base.notes import Note

_BOOT = "import sys; sys.path.append(sys.argv[1]); from rosh.run.overlay.boot import main; main()"


class Overlay:
    """rosh.run.launch calls `plan`, `start`, `finish` and `close`, in turn."""

    def __init__(self, permit: Permit, restrictions: Restrictions, scratch: Scratch) -> None:
        self._permit, self._restrictions, self._scratch = permit, restrictions, scratch
        self._folder = os.path.realpath(permit.folder)
        self._workspace = os.path.realpath(permit.workspace) if permit.workspace else None
        self._channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)

    def plan(self, bash: str, arguments: list[str], environment: dict[str, str]) -> None:
        permit, restrictions, scratch = self._permit, self._restrictions, self._scratch
        if fault := layers.uncoverable(self._workspace):
            raise RunError(f"nothing was run: {fault}")
        program = bubblewrap.find(permit.environment.get("PATH", ""), permit.workspace)
        if not program:
            raise RunError(f"nothing was run: {bubblewrap.MISSING}")
        covered, writable = layers.choose(self._workspace, restrictions.caches)
        own, journal = (*PRIVATE, scratch.path), f"{scratch.path}/{JOURNAL}"
        confinement = confinement_for(restrictions, own, tuple(writable), journal)
        removed = [path for path in confinement.masked if layers.removable(path, covered)]
        self._plan = Plan(
            confinement=confinement,
            removed={path: os.stat(os.path.dirname(path)).st_dev for path in removed},
            workspace=self._workspace,
            bash=bash,
            arguments=tuple(arguments),
            environment=environment,
        )
        scratch.create(PLAN, self._plan.packed())
        # A socket's address holds only 108 bytes, so this goes through the folder's descriptor.
        self._channel.bind(f"/proc/self/fd/{scratch.lock}/{CHANNEL}")
        self._command = [program, *self._options(covered)]

    def _options(self, covered: list[str]) -> list[str]:
        scratch, python = self._scratch.path, os.path.realpath(sys.executable)
        needed = {self._folder, python, *layers.installation()}
        bound = [path for path in needed - {*PRIVATE} if inside_any(path, PRIVATE)]
        options = bubblewrap.isolation("network" in self._restrictions.openings)
        for path in sorted(bound):
            options += ["--ro-bind", path, path]
        for path in covered:
            options += ["--overlay-src", path, "--tmp-overlay", path]
        options += ["--bind", scratch, scratch, *self._masks([*bound, *covered])]
        options += ["--chdir", self._folder, python, "-I", "-S", "-B", "-c", _BOOT]
        return [*options, os.path.dirname(PACKAGE), scratch]

    def _masks(self, shown: list[str]) -> list[str]:
        unreadable = self._scratch.create(".rosh-mask")
        os.chmod(unreadable, 0)
        options = []
        for path in layers.to_mask(self._plan.confinement.masked, self._plan.removed):
            if inside_any(path, PRIVATE) and not inside_any(path, shown):
                continue
            if os.path.isdir(path):  # left empty, since tools stop at a folder they cannot list
                options += ["--tmpfs", path, "--remount-ro", path]
            else:
                options += ["--ro-bind", unreadable, path]
        return options

    def start(self) -> NoReturn:
        os.execve(self._command[0], self._command, {})

    def finish(self, status: int) -> tuple[Note, ...]:
        """Say what was discarded. Raise RunError if bash never started."""
        try:
            error, passed, _, _ = self._channel.recvmsg(
                4096, _socket.CMSG_SPACE(8), _socket.MSG_DONTWAIT | _socket.MSG_CMSG_CLOEXEC
            )
        except BlockingIOError:
            if status > 128:
                return ()
            bubblewrap.forget(self._command[0], self._permit.workspace)
            raise RunError("nothing was run: bubblewrap could not set up the overlay") from None
        if not passed:
            raise RunError(f"nothing was run: the sandbox could not be set up: {error.decode()}")
        view, tmp = memoryview(passed[0][2]).cast("i")
        try:
            notes = discarded.notes(self._plan, f"/proc/self/fd/{view}", f"/proc/self/fd/{tmp}")
        finally:
            os.close(view)
            os.close(tmp)
        return (*notes, BACKGROUND) if self._ended_jobs() else notes

    def _ended_jobs(self) -> bool:
        try:
            return self._channel.recv(len(JOBS_ENDED), _socket.MSG_DONTWAIT) == JOBS_ENDED
        except BlockingIOError:
            return False

    def close(self) -> None:
        self._channel.close()
