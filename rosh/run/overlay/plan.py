"""What a process does inside an overlay's view, before it becomes bash."""

from __future__ import annotations

import marshal
import os

from rosh.base.records import Record
from rosh.run.sandbox import kernel
from rosh.run.sandbox.confinement import Confinement, recoded

_HOSTS_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "console")


class Plan(Record):
    confinement: Confinement
    removed: dict[str, int]  # the secrets to delete from the view, each with its real device
    workspace: str | None
    bash: str
    arguments: tuple[str, ...]
    environment: dict[str, str]

    def packed(self) -> bytes:
        """Texts travel as bytes, since the Python that unpacks them has no locale."""
        fields = self._asdict()
        confinement = fields.pop("confinement").packed()
        return marshal.dumps((confinement, recoded(fields, os.fsencode)))

    @staticmethod
    def unpack(packed: bytes) -> Plan:
        confinement, fields = marshal.loads(packed)
        return Plan(Confinement.unpack(confinement), **recoded(fields, os.fsdecode))


def prepare(plan: Plan) -> None:
    """Make the missing caches, and take the secrets out of the view. Raises OSError."""
    for folder in plan.confinement.writable:
        os.makedirs(folder, exist_ok=True)
    for secret, device in plan.removed.items():
        remove_secret(secret, device)
    if os.geteuid() == 0:
        _protect_devices()


def remove_secret(secret: str, real_device: int) -> None:
    """Delete a secret from the overlay, and under no circumstances from the disk."""
    if not os.path.lexists(secret):
        return
    if os.stat(os.path.dirname(secret)).st_dev == real_device:
        raise OSError(f"no overlay covers {secret}")
    try:
        os.unlink(secret)
    except FileNotFoundError:
        return  # another of the draft's lines was quicker


def _protect_devices() -> None:
    """These are the host's own nodes. Root owns them, and needs no capability to chmod them."""
    for name in _HOSTS_DEVICES:
        if os.path.exists(f"/dev/{name}"):
            kernel.make_read_only(f"/dev/{name}")
    null = os.stat("/dev/null")
    for stream in (0, 1, 2):  # an inherited /dev/null still leads to the writable mount
        if os.path.exists(f"/proc/self/fd/{stream}") and os.path.samestat(os.fstat(stream), null):
            os.dup2(os.open("/dev/null", os.O_RDWR), stream)
