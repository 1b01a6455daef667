"""Running a line on another host's rosh login, through the user's own OpenSSH and its settings."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from rosh.base.errors import REFUSED, USAGE
from rosh.cli.guarded import GREETING, guarded
from rosh.library.output import Capture, gathered
from rosh.library.results import Note, Result
from rosh.run.limits import KILLED, OUT_OF_TIME

_CONNECTING = 15  # seconds
_SSH_FAILED = 255
# No prompt can be answered, and the host gets no terminal, agent, display or tunnel.
_OPTIONS = (
    *("-T", "-a", "-x", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes"),
    *("-o", f"ConnectTimeout={_CONNECTING}"),
)
_NOT_ROSH = (
    "this account's shell is not a locked rosh, or that rosh needs an upgrade\n"
    "  hint: on that host, as root, run: roshctl setup login ACCOUNT --write"
)


async def run(host: str, line: str, timeout: float, max_output: int) -> Result:
    """A failure is returned and not raised, so that the other hosts' results are not lost."""
    try:
        ssh = await asyncio.create_subprocess_exec(
            *("ssh", *_OPTIONS, "--", host, guarded(line, timeout)),
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:  # the line is too long, or holds a NUL
        return _not_run(f"ssh cannot be started with this line: {error}")
    stdout, stderr = Capture("the output", max_output), Capture("standard error", max_output)
    try:
        # The host enforces `timeout` itself. This later one is for a host that hangs.
        async with asyncio.timeout(timeout + _CONNECTING):
            greeted, _ = await asyncio.gather(_hear(ssh, stdout), _read(ssh.stderr, stderr))
            status = await ssh.wait()
    except TimeoutError:
        silence = Note("limit", f"the host did not finish within {timeout:g} seconds")
        return gathered(stdout, stderr, Result("", "", OUT_OF_TIME), (silence,))
    finally:
        if ssh.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(ssh.pid, signal.SIGKILL)  # with any ProxyCommand
    said = stderr.text()
    if not greeted and status == _SSH_FAILED:
        return _not_run(f"ssh failed: {said.strip()}")
    if not greeted:
        return _not_run(f"{_NOT_ROSH}\n{said}".strip())
    return gathered(stdout, stderr, _ending(status, said))


def _ending(status: int, said: str) -> Result:
    """Over ssh, only the status and the rows that start with `rosh: ` tell how a line ended."""
    rows = [row for row in said.splitlines() if row.startswith("rosh: ")]
    refused = status in (REFUSED, USAGE) and bool(rows) and not rows[0].startswith("rosh: note: ")
    ended = rows[:1] if status in (KILLED, OUT_OF_TIME) else []
    notes = tuple(Note("limit", row.removeprefix("rosh: note: ")) for row in ended)
    return Result("", "", status, refused, notes)


async def _hear(ssh: Process, capture: Capture) -> bool:
    """Take in the output, and say whether it began with a locked rosh's greeting."""
    first = b""
    if ssh.stdout:
        with suppress(asyncio.IncompleteReadError):
            first = await ssh.stdout.readexactly(len(GREETING))
    await _read(ssh.stdout, capture)
    return first == GREETING


async def _read(stream: asyncio.StreamReader | None, capture: Capture) -> None:
    while stream and (data := await stream.read(1 << 16)):
        capture.add(data)


def _not_run(why: str) -> Result:
    return Result("", f"rosh: refused, nothing was run: {why}\n", REFUSED, refused=True)
