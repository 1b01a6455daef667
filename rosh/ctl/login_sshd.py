"""The block of sshd's configuration that leaves an account nothing but its shell."""

import re
import shutil
import subprocess
import tempfile

from rosh.judge.environment import SYSTEM_PATH
from rosh.process import UsageError

# Only a forced command keeps sshd from serving `internal-sftp` itself, past the shell. The login
# script knows this text and never evaluates it. To an ordinary shell it means "carry on", so the
# account still gets in between an undo and sshd's reload.
FORCED = 'eval "${SSH_ORIGINAL_COMMAND:-exec $SHELL -l}"'

# These act before the first line of any program, and PAM may take them from ~/.pam_environment.
_BLANKED = "LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH LD_DEBUG LD_PROFILE GCONV_PATH LOCPATH SHELLOPTS"
_SETTINGS = {
    "ForceCommand": FORCED,
    "DisableForwarding": "yes",
    # Before OpenSSH 10.0, DisableForwarding misses X11 and the agent.
    "AllowAgentForwarding": "no",
    "X11Forwarding": "no",
    "PermitTunnel": "no",
    "PermitUserRC": "no",
    "AcceptEnv": "LANG LC_*",
    "SetEnv": " ".join(f"{name}=" for name in _BLANKED.split()),
}


def _markers(name: str) -> tuple[str, str]:
    return f"# begin roshctl setup login {name}", f"# end roshctl setup login {name}"


def with_block(config: str, name: str) -> str:
    """The first Match that fits decides each setting, so the block goes before the others."""
    begin, end = _markers(name)
    settings = [f"    {key} {value}" for key, value in _SETTINGS.items()]
    # `Match all` keeps what is later appended to the file from applying to this account alone.
    block = "\n".join([begin, f"Match User {name}", *settings, "Match all", end, ""])
    if begin in config.splitlines():
        return _replaced(config, name, block)
    first = re.search(r"^(# begin roshctl setup login |[ \t]*match\b)", config, re.I | re.M)
    if first:
        return config[: first.start()] + block + config[first.start() :]
    return config + ("\n" if config[-1:].strip("\n") else "") + block


def without_block(config: str, name: str) -> str:
    return _replaced(config, name, "") if _markers(name)[0] in config.splitlines() else config


def _replaced(config: str, name: str, block: str) -> str:
    begin, end = _markers(name)
    pattern = rf"^{re.escape(begin)}\r?\n.*?^{re.escape(end)}\r?$\n?"
    changed, count = re.subn(pattern, lambda _: block, config, flags=re.S | re.M)
    if not count:
        raise UsageError(f"sshd's configuration has `{begin}` but not `{end}`; put that line back")
    return changed


def check_closes(config: str, path: str, name: str) -> None:
    """Raise UsageError unless sshd accepts this text, and would apply the block to the account."""
    check_valid(config, path)
    # Only the user is meant to match, so the address is one that is kept for documentation.
    rows = _sshd(config, path, "-T", "-C", f"user={name},host=,addr=192.0.2.1").splitlines()
    found: dict[str, list[str]] = {}
    for key, _, value in (row.partition(" ") for row in rows):
        found.setdefault(key.lower(), []).append(value)
    settings = {key: " ".join(values) for key, values in found.items()}
    for key, wanted in _SETTINGS.items():
        if (value := settings.get(key.lower())) != wanted:
            raise UsageError(
                f"another Match block, in {path} or a file that it includes, gives {name} "
                f"`{key} {value}`\n  hint: leave the account out of it, with `User *,!{name}`"
            )
    if settings.get("chrootdirectory", "none") != "none":
        raise UsageError(f"{path} puts {name} in a ChrootDirectory, where rosh would not be found")
    if settings.get("permituserenvironment") == "yes":
        raise UsageError(
            f"{path} lets an account's own files set any variable, and no Match block can stop "
            "that\n  hint: set PermitUserEnvironment to `no`, or to a list of harmless names"
        )


def check_valid(config: str, path: str) -> None:
    _sshd(config, path, "-t")


def _sshd(config: str, path: str, *options: str) -> str:
    """What sshd says of a text that is meant for `path`, before it is written there."""
    program = shutil.which("sshd", path=":".join(SYSTEM_PATH))
    if not program:
        raise UsageError("sshd is not installed; install it, or leave it out with --no-sshd")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="rosh-sshd-") as draft:
        draft.write(config)
        draft.flush()
        command = [program, *options, "-f", draft.name]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = done.stderr.strip().replace(draft.name, path)
        raise UsageError(f"sshd would not start with {path}:\n{said}")
    return done.stdout
