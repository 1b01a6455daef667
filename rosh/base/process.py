"""What this process was started with, and how it ends. Both commands begin here."""

from __future__ import annotations

import os
import sys

from rosh.base.errors import REFUSED, USAGE, PolicyError, RunError, UsageError
from rosh.base.text import escape_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


def environment() -> dict[str, str]:
    """The caller's environment. In the C locale Python puts in an LC_CTYPE of its own."""
    inherited = dict(os.environ)
    if "LC_CTYPE" in inherited and os.access("/proc/self/environ", os.R_OK):
        with open("/proc/self/environ", "rb") as file:
            _, found, rest = (b"\0" + file.read()).partition(b"\0LC_CTYPE=")
        del inherited["LC_CTYPE"]
        if found:
            inherited["LC_CTYPE"] = os.fsdecode(rest.partition(b"\0")[0])
    return inherited


def folder() -> str:
    """The current folder as bash will name it: PWD if that is true, else the real path.

    A deleted folder has the kernel's name for it, which ends in " (deleted)". Nothing is found
    under that name, as nothing is in the folder, and `..` still leads to its parent.
    """
    try:
        real = os.getcwd()
    except FileNotFoundError:
        return os.readlink("/proc/self/cwd")
    named = os.environ.get("PWD", "")
    return named if named == os.path.abspath(named) and os.path.realpath(named) == real else real


def hide_arguments() -> None:
    """Blank this process's command line, in which `pgrep -f NAME` would always find the name."""
    try:
        with open("/proc/self/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        start, end = int(fields[45]), int(fields[46])  # arg_start and arg_end in proc(5)
        with open("/proc/self/mem", "r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), b"rosh".ljust(end - start, b"\0"), start)
    except OSError:
        return  # inside another sandbox; pgrep then lists rosh, as it lists any shell that waits


def require_linux() -> None:
    if sys.platform != "linux":
        raise RunError(
            f"nothing was run: rosh needs Linux, and this is {sys.platform}\n"
            "  hint: run it, with your agent, in a container or a virtual machine: "
            "a dev container, Lima or OrbStack on macOS, WSL 2 on Windows"
        )


def finish(name: str, work: Callable[[], int], failure: int = REFUSED) -> NoReturn:
    """Exit with the status of `work`. No error becomes a traceback, or a success."""
    status, message = failure, ""
    try:
        status = work()
        if sys.stdout:
            sys.stdout.flush()
    except (UsageError, PolicyError) as error:
        status, message = USAGE, str(error)
    except (RunError, OSError) as error:
        closed = isinstance(error, BrokenPipeError)
        status, message = (141, "") if closed else (failure, str(error))
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        status, message = failure, f"internal error: {error!r}"
    try:
        if message:
            sys.stderr.write(f"{name}: {escape_rows(message)}\n")
        sys.stderr.flush()
    finally:
        os._exit(status)  # tearing the interpreter down would cost every line milliseconds
