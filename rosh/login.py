"""rosh as an account's login shell. The script of `roshctl setup login` starts it."""

import os
import sys

from rosh import cli, process
from rosh.hints import NoReturn
from rosh.policy import layers
from rosh.policy.model import PolicyError
from rosh.policy.system import account

# Only a forced command keeps sshd from serving `internal-sftp` itself, past the shell. rosh knows
# this text and never evaluates it. To an ordinary shell it means "carry on", so the account still
# gets in between an undo and sshd's reload.
FORCED = 'eval "${SSH_ORIGINAL_COMMAND:-exec $SHELL -l}"'


def main() -> NoReturn:
    process.finish("rosh", _run)


def _run() -> int:
    # Otherwise a policy file that is lost, or an account that is renamed, would open the shell.
    if not layers.is_locked():
        path = f"{layers.SYSTEM_FOLDER}/users/{account()[0]}.toml"
        raise PolicyError(f"nothing was run: a login needs `locked = true` in {path}")
    if sys.argv[1:] == ["-c", FORCED]:
        sys.argv[1:] = _asked(os.environ.get("SSH_ORIGINAL_COMMAND", ""))
    cli.main()


def _asked(command: str) -> list[str]:
    """rosh's arguments for a client's request. Any sftp server becomes one that only reads."""
    if os.path.basename(command.partition(" ")[0]) in ("internal-sftp", "sftp-server"):
        command = "sftp-server -R"
    return ["-c", "--", command] if command else []
