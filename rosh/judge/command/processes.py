"""Commands that look at other processes or at the kernel, which a line's sandbox hides.

They start through the broker too, but need not be proved: in their own sandbox the kernel still
refuses every change and every secret.
"""

from __future__ import annotations

import os

from rosh.judge.bash.scope import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Opening
    from rosh.judge.command.invocation import Invocation
    from rosh.policy.entry import Entry

VIEWS: frozenset[Opening] = frozenset({"processes", "interfaces"})
# What the kernel shows of a process only to one that could trace it. See proc(5).
_TRACED = frozenset(
    """auxv cwd exe fd fdinfo io map_files maps ns numa_maps personality root smaps smaps_rollup
    stack syscall task timers wchan""".split()  # noqa: SIM905 (as a list it fills a page)
)


def named_by_paths(invocation: Invocation, entry: Entry) -> bool:
    """Whether a command that only reads files is given some that the sandbox would close."""
    if entry.builtin or entry.effect or invocation.wraps:
        return False
    listed = "NAME" in invocation.values
    return any(_is_traced(path, listed) for path in invocation.maybe_of_processes)


def _is_traced(path: str, listed: bool) -> bool:
    if UNKNOWN in path and not path.startswith("/proc/"):
        # As in `for p in /proc/[0-9]*; do readlink $p/exe; done`.
        return path.rpartition(UNKNOWN)[2].rstrip("/") in ("/exe", "/cwd", "/fd", "/io", "/maps")
    _, top, process, name, *_ = [*os.path.normpath(path).split("/"), "", "", ""]
    if top != "proc" or not process.replace(UNKNOWN, "0").isdigit():
        return False
    if not name:  # `ls -l` shows the links in it, and a computed word may go on below it
        return listed or UNKNOWN in process
    return name in _TRACED or UNKNOWN in name
