"""What bubblewrap starts in a throwaway overlay: it adds the kernel layer, and becomes bash.

This runs in a Python of its own, so every import here is paid for by every such line.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys
import time

from rosh.run import sandbox
from rosh.run.children import close_all_but, has_children, shell_status
from rosh.run.overlay.plan import Plan, prepare
from rosh.run.sandbox import kernel

PLAN, CHANNEL = ".rosh-plan", ".rosh-channel"  # in the scratch folder
JOBS_ENDED = b"jobs"  # a second message on the channel
_GRACE, _PAUSE = 0.1, 0.005  # seconds; a process substitution ends just after bash


def main() -> None:
    scratch = os.open(sys.argv[2], os.O_PATH)
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    channel.connect(f"/proc/self/fd/{scratch}/{CHANNEL}")
    with open(f"/proc/self/fd/{scratch}/{PLAN}", "rb") as file:
        plan = Plan.unpack(file.read())
    try:
        prepare(plan)
        views = [os.open(folder, os.O_PATH) for folder in (plan.workspace or "/", "/tmp")]
        _stay_behind(channel)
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


def _stay_behind(channel: _socket.socket) -> None:
    """Fork, and return in the child. The parent waits for it, and exits with its status.

    The parent also reports whether the line left jobs running. The jobs die with the namespace, so
    rosh could not find that out from outside.
    """
    kernel.adopt_orphans()
    endings = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGQUIT, _signal.SIGTERM)
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, endings)
    if not (line := os.fork()):
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
        return
    status = 126
    try:
        kernel.drop_privileges(keep_reading=False)
        close_all_but(channel.fileno())
        while (ended := os.wait())[0] != line:
            continue  # an orphan
        status, deadline = shell_status(ended[1]), time.monotonic() + _GRACE
        while has_children() and time.monotonic() < deadline:
            time.sleep(_PAUSE)
        if has_children():
            channel.send(JOBS_ENDED)
    finally:
        os._exit(status)
