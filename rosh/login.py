"""rosh as an account's login shell. The script of `roshctl setup login` starts it."""

import os
import sys

from rosh import cli, process
from rosh.hints import NoReturn
from rosh.line import Shell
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
    match sys.argv[1:]:
        case ["-c", line] if line != FORCED:
            return _carry(line)
        case ["-c", _]:
            if line := os.environ.get("SSH_ORIGINAL_COMMAND", ""):
                return _carry(line)
            del sys.argv[1:]
    return cli.main()


def _carry(line: str) -> int:
    """Unlike `rosh -c`, this knows no coding agent's wrapper, for which rosh would write a file."""
    if os.path.basename(line.partition(" ")[0]) in ("internal-sftp", "sftp-server"):
        line = "sftp-server -R"
    shell = Shell(process.environment(), process.folder())
    if shell.policy.pty == "always":
        from rosh.run import terminal

        return shell.carry(line, terminal.run).status
    return shell.carry(line).status
