"""What bubblewrap starts in a throwaway overlay: it adds the kernel layer, and becomes bash.

This runs in a Python of its own, so every import here is paid for by every such line.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

from rosh.run import sandbox
from rosh.run.overlay.plan import Plan, prepare

PLAN, CHANNEL = ".rosh-plan", ".rosh-channel"  # in the scratch folder


def main() -> None:
    scratch = os.open(sys.argv[2], os.O_PATH)
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    channel.connect(f"/proc/self/fd/{scratch}/{CHANNEL}")
    with open(f"/proc/self/fd/{scratch}/{PLAN}", "rb") as file:
        plan = Plan.unpack(file.read())
    try:
        prepare(plan)
        views = [os.open(folder, os.O_PATH) for folder in (plan.workspace or "/", "/tmp")]
        sandbox.system().confine(plan.confinement)
    except OSError as error:
        channel.send(ascii(error).encode())
        os._exit(126)
    # The descriptors keep the overlay alive after the line, for rosh to see what was written.
    numbers = b"".join(view.to_bytes(4, sys.byteorder) for view in views)
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.execve(plan.bash, plan.arguments, plan.environment)
