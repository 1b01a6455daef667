"""What every process that waits for a line's processes needs."""

import os


def shell_status(wait_status: int) -> int:
    """What a shell calls the status that waitpid gave: 128+N after signal N."""
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def has_children() -> bool:
    """Whether any is still alive. Those that have ended are collected."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def close_all_but(*kept: int) -> None:
    """A process that lingers must not hold the caller's pipes open."""
    low = 0
    for descriptor in sorted(kept):
        if low < descriptor:
            os.closerange(low, descriptor)
        low = descriptor + 1
    try:  # the limit may be a billion, and some Pythons would try each number
        highest = max(map(int, os.listdir("/proc/self/fd")))
    except FileNotFoundError:
        highest = os.sysconf("SC_OPEN_MAX")
    os.closerange(low, highest + 1)
