"""What bubblewrap starts in an overlay: it adds the kernel layer, and becomes bash.

This runs in a Python of its own, so every import here is paid for by every such line.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys

from rosh.run import kernel, sandbox

PLAN, CHANNEL = ".rosh-plan", ".rosh-channel"  # in the scratch folder
_HOSTS_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "console")


def main() -> None:
    scratch = os.open(sys.argv[2], os.O_PATH)
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    channel.connect(f"/proc/self/fd/{scratch}/{CHANNEL}")
    with open(f"/proc/self/fd/{scratch}/{PLAN}", "rb") as file:
        level, writable, hidden, opens, workspace, *bash = marshal.loads(file.read())
    try:
        for folder in writable:
            os.makedirs(folder, exist_ok=True)
        if os.geteuid() == 0:
            _protect_devices()
        view = os.open(workspace, os.O_PATH)
        decode = os.fsdecode
        sandbox.confine(level, [*map(decode, writable)], frozenset(map(decode, hidden)), opens)
    except OSError as error:
        channel.send(ascii(error).encode())
        os._exit(126)
    # The descriptor keeps the overlay alive after the line, for rosh to see what was written.
    passed = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, view.to_bytes(4, sys.byteorder))
    channel.sendmsg([b"."], [passed])
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.execve(*bash)


def _protect_devices() -> None:
    """These are the host's own nodes. Root owns them, and needs no capability to chmod them."""
    for name in _HOSTS_DEVICES:
        if os.path.exists(f"/dev/{name}"):
            kernel.make_read_only(f"/dev/{name}")
    null = os.stat("/dev/null")
    for stream in (0, 1, 2):  # an inherited /dev/null still leads to the writable mount
        if os.path.exists(f"/proc/self/fd/{stream}") and os.path.samestat(os.fstat(stream), null):
            os.dup2(os.open("/dev/null", os.O_RDWR), stream)
