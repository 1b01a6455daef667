"""rosh as an account's login shell. The script of `roshctl setup login` starts it.

Scripts that are installed say `from rosh.login import main`, so that name can never move.
"""

from __future__ import annotations

import os
import sys

from rosh import cli
from rosh.base import process, user
from rosh.base.errors import PolicyError
from rosh.cli import guarded
from rosh.policy import layers
from rosh.run.permit import Streams
from rosh.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# Only a forced command keeps sshd from serving `internal-sftp` itself, past the shell. rosh knows
# this text and never evaluates it. To an ordinary shell it means "carry on", so the account still
# gets in between an undo and sshd's reload.
FORCED = 'eval "${SSH_ORIGINAL_COMMAND:-exec $SHELL -l}"'


def main() -> NoReturn:
    process.finish("rosh", _run)


def _run() -> int:
    # Otherwise a policy file that is lost, or an account that is renamed, would open the shell.
    if not layers.is_locked():
        path = f"{layers.SYSTEM_FOLDER}/users/{user.name()}.toml"
        raise PolicyError(f"nothing was run: a login needs `locked = true` in {path}")
    match sys.argv[1:]:
        case ["-c", line] if line != FORCED:
            return _carry(line)
        case ["-c", _]:
            if line := os.environ.get("SSH_ORIGINAL_COMMAND", ""):
                return _carry(line)
            del sys.argv[1:]
    return cli.main()


def _carry(line: str) -> int:
    """Run one line. An agent's envelope is not accepted, since rosh would write a file for it."""
    if os.path.basename(line.partition(" ")[0]) in ("internal-sftp", "sftp-server"):
        line = "sftp-server -R"
    session = Session(process.environment(), process.folder())
    if _asks_for_help(words := line.split()):
        from rosh.repl import manual

        topic = words[1:]
        print(
            *manual.describe(session, topic) if topic else manual.overview(session, False), sep="\n"
        )
        return 0
    if line.startswith(guarded.GUARD):
        return guarded.carry(session, line)
    return session.carry(line, Streams(terminal=session.policy.pty == "always")).result.status


def _asks_for_help(words: list[str]) -> bool:
    """As at the prompt: bash's own `help` says nothing of what the account may run."""
    plain = all(letter.isalnum() or letter in "._+-" for word in words for letter in word)
    return plain and words[:1] == ["help"]
