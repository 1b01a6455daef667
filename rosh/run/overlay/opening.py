"""Opening a draft: starting its holder under bubblewrap, unless it has one.

The holder's overlays are mounted aside, under SPARE. Each line moves them into place for itself.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import stat
import sys
from contextlib import ExitStack, suppress

from rosh.base.errors import RunError
from rosh.base.files import status_of
from rosh.base.paths import inside, inside_any
from rosh.base.resources import PACKAGE
from rosh.draft import holder
from rosh.draft.holder import SPARE
from rosh.draft.store import Draft, read_list, write_list
from rosh.draft.tree import Tree
from rosh.draft.view import is_whiteout
from rosh.run.overlay import bubblewrap

_HOLD = "import sys; sys.path.append(sys.argv[1]); from rosh.draft.holder import main; main()"


def open_draft(draft: Draft, program: str, covered: list[str]) -> holder.Visit:
    """Call this during a turn. Afterwards the draft's `layers` lists what is covered."""
    workspace = os.stat(draft.workspace)
    identity = [f"{workspace.st_dev}:{workspace.st_ino}"]
    if read_list(draft.path("identity")) != identity:  # as after a fresh clone to the same place
        holder.stop(draft.path())
        write_list(draft.path("identity"), identity)
    if visit := holder.visit(draft.path()):
        return visit
    with ExitStack() as stack:
        lock = holder.take_lock(draft.path())
        stack.callback(os.close, lock)
        _restore_withheld(draft)
        errors = _start(draft, [program, *_options(draft, _choose_layers(draft, covered))], lock)
    with open(errors, errors="replace") as said:
        if visit := holder.visit(draft.path()):
            return visit
        bubblewrap.forget(program, draft.workspace)
        reason = " ".join(said.read().split()) or "it gave no reason"
        raise RunError(f"nothing was run: bubblewrap could not mount {draft.path()}: {reason}")


def _restore_withheld(draft: Draft) -> None:
    """Put the removed secrets back. The next line removes those that its own policy hides."""
    covered = read_list(draft.path("layers"))
    for secret in read_list(draft.path("withheld")):
        for folder in (folder for folder in covered if inside(secret, folder)):
            upper, path = Tree(draft.upper(folder)), os.path.relpath(secret, folder)
            with suppress(FileNotFoundError, NotADirectoryError), upper.reach(path) as place:
                if is_whiteout(os.lstat(place)):
                    os.unlink(place)
    write_list(draft.path("withheld"), [])


def _choose_layers(draft: Draft, covered: list[str]) -> list[str]:
    """A folder keeps the layer that it had, and the workspace has one of its own."""
    earlier = [path for path in read_list(draft.path("layers")) if _is_plain_folder(path)]
    added = [path for path in covered if not inside_any(path, earlier)]
    chosen = sorted({draft.workspace, *earlier, *added})
    write_list(draft.path("layers"), chosen)
    return chosen


def _is_plain_folder(path: str) -> bool:
    return os.path.isdir(path) and os.path.realpath(path) == path


def _options(draft: Draft, layers: list[str]) -> list[str]:
    from rosh.base.removal import remove_tree  # slow to load, and only the first line needs it

    options = ["--as-pid-1", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net"]
    options += ["--cap-drop", "ALL", "--ro-bind", "/", "/", "--proc", "/proc"]
    options += ["--remount-ro", "/proc", "--dev", "/dev", "--dev-bind", "/dev", f"{SPARE}/dev"]
    options += ["--bind", draft.path("tmp"), f"{SPARE}/tmp"]
    for number, folder in enumerate(layers):
        upper, work = draft.upper(folder), draft.path(f"work/{number}")
        if not status_of(upper):
            os.mkdir(upper)
        os.chmod(upper, stat.S_IMODE(os.stat(folder).st_mode))  # it stands for the folder itself
        remove_tree(work)
        os.makedirs(work, exist_ok=True)
        options += ["--overlay-src", folder, "--overlay", upper, work, f"{SPARE}/{number}"]
    python = os.path.realpath(sys.executable)
    options += ["--chdir", "/", python, "-I", "-S", "-B", "-c", _HOLD]
    return [*options, os.path.dirname(PACKAGE)]


def _start(draft: Draft, command: list[str], lock: int) -> int:
    """Start the holder apart from this process and its session. Gives a pipe with its errors."""
    with ExitStack() as stack:
        errors, complaints = os.pipe()
        stack.callback(os.close, complaints)
        folder = os.open(draft.path(), os.O_PATH)
        stack.callback(os.close, folder)
        listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        stack.callback(listener.close)
        with suppress(FileNotFoundError):
            os.unlink(holder.address(folder))
        listener.bind(holder.address(folder))
        listener.listen()
        passed = (listener.fileno(), folder, lock)
        first = max(2, complaints, *passed) + 1
        places = range(first, first + len(passed))
        actions: list[tuple[int | str, ...]] = [
            *((os.POSIX_SPAWN_DUP2, old, new) for old, new in zip(passed, places, strict=True)),
            (os.POSIX_SPAWN_DUP2, complaints, 2),
            *((os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1)),
        ]
        numbers = map(str, (holder.IDLE, holder.IDLE_WITH_JOBS, *places))
        starter = os.posix_spawn(
            "/bin/sh",
            ["sh", "-c", 'cd /; "$@" &', "sh", *command, *numbers],
            {},
            file_actions=actions,
            setsid=True,
            setsigmask=(),
            setsigdef=[_signal.SIGCHLD],
        )
        with suppress(ChildProcessError):  # the caller may ignore SIGCHLD
            os.waitpid(starter, 0)
        return errors
