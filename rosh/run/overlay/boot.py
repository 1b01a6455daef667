"""What bubblewrap starts in an overlay: it adds the kernel layer, and becomes bash.

This runs in a Python of its own, so every import here is paid for by every such line.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys

from rosh.run import sandbox
from rosh.run.sandbox import kernel
from rosh.run.sandbox.confinement import Confinement

PLAN, CHANNEL = ".rosh-plan", ".rosh-channel"  # in the scratch folder
_HOSTS_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "console")


def main() -> None:
    scratch = os.open(sys.argv[2], os.O_PATH)
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    channel.connect(f"/proc/self/fd/{scratch}/{CHANNEL}")
    with open(f"/proc/self/fd/{scratch}/{PLAN}", "rb") as file:
        packed, removed, workspace, *bash = marshal.loads(file.read())
    confinement = Confinement.unpack(packed)
    try:
        for folder in confinement.writable:
            os.makedirs(folder, exist_ok=True)
        for secret, device in removed.items():
            _remove(secret, device)
        if os.geteuid() == 0:
            _protect_devices()
        views = [os.open(folder, os.O_PATH) for folder in (workspace, "/tmp")]
        sandbox.system().confine(confinement)
    except OSError as error:
        channel.send(ascii(error).encode())
        os._exit(126)
    # The descriptors keep the overlay alive after the line, for rosh to see what was written.
    numbers = b"".join(view.to_bytes(4, sys.byteorder) for view in views)
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.execve(*bash)


def _remove(secret: bytes, real_device: int) -> None:
    """Delete a secret from the overlay, and under no circumstances from the disk."""
    if os.stat(os.path.dirname(secret)).st_dev == real_device:
        raise OSError(f"no overlay covers {os.fsdecode(secret)}")
    if os.path.lexists(secret):
        os.unlink(secret)


def _protect_devices() -> None:
    """These are the host's own nodes. Root owns them, and needs no capability to chmod them."""
    for name in _HOSTS_DEVICES:
        if os.path.exists(f"/dev/{name}"):
            kernel.make_read_only(f"/dev/{name}")
    null = os.stat("/dev/null")
    for stream in (0, 1, 2):  # an inherited /dev/null still leads to the writable mount
        if os.path.exists(f"/proc/self/fd/{stream}") and os.path.samestat(os.fstat(stream), null):
            os.dup2(os.open("/dev/null", os.O_RDWR), stream)
