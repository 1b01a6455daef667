"""The part of sshd's configuration that leaves an account nothing but its shell."""

import itertools
import shutil
import subprocess

from rosh.base.errors import UsageError
from rosh.base.paths import SYSTEM_PATH
from rosh.login import FORCED

# These act before a script's first line, and ~/.pam_environment or ~/.ssh/environment may set them.
_BLANKED = "LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH LD_DEBUG LD_PROFILE GCONV_PATH LOCPATH SHELLOPTS"
_SETTINGS = {
    "ForceCommand": FORCED,
    "DisableForwarding": "yes",
    # Before OpenSSH 10.0, DisableForwarding misses X11 and the agent.
    "AllowAgentForwarding": "no",
    "X11Forwarding": "no",
    "PermitTunnel": "no",
    "PermitUserRC": "no",
    "SetEnv": " ".join(f"{name}=" for name in _BLANKED.split()),
}
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "[::]": "::1"}  # one address that each wildcard stands for


def block(name: str) -> str:
    settings = (f"    {key} {value}\n" for key, value in _SETTINGS.items())
    return f"# Written by `roshctl setup login`.\nMatch User {name}\n{''.join(settings)}"


def including(config: str, block_file: str) -> str:
    """The configuration with an `Include` of the block as its first row.

    sshd takes each setting from the first Match that fits. A Match in an included file ends with
    that file, so it does not capture the rows that follow.
    """
    if excluding(config, block_file) != config:
        return config
    ending = "\r\n" if "\r\n" in config else "\n"
    return f"Include {block_file}{ending}{config}"


def excluding(config: str, block_file: str) -> str:
    rows = config.splitlines(keepends=True)
    return "".join(row for row in rows if row.split()[:2] != ["Include", block_file])


def check_has_room(path: str, name: str) -> None:
    """Raise UsageError if sshd already gives the account a forced command or a chroot."""
    for settings in _each_way_in(path, name):
        _check_room(settings, path, name)


def _check_room(settings: dict[str, str], path: str, name: str) -> None:
    if (forced := settings.get("forcecommand", "none")) not in ("none", FORCED):
        raise UsageError(
            f"{path} forces the command `{forced}` on {name}, and rosh would take its place\n"
            f"  hint: if the account can do without it, put it under `Match User *,!{name}`"
        )
    if settings.get("chrootdirectory", "none") != "none":
        raise UsageError(
            f"{path} puts {name} in a ChrootDirectory, where rosh would not be found\n"
            "  hint: leave the account out of it"
        )


def check_closes(path: str, name: str) -> None:
    """Raise UsageError unless sshd, on reading this file, would apply the block to the account."""
    for settings, (key, wanted) in itertools.product(_each_way_in(path, name), _SETTINGS.items()):
        if (value := settings.get(key.lower(), "none")) != wanted:
            raise UsageError(
                f"{path} gives {name} `{key} {value}`\n"
                "  hint: the `Include` of the account's block must come before every Match"
            )


def _each_way_in(path: str, name: str) -> list[dict[str, str]]:
    """The account's settings at each address and port where sshd listens.

    A `Match LocalPort` or `Match LocalAddress` can make them differ.
    """
    settings = []
    for listener in _effective(path, name, "127.0.0.1", "22")["listenaddress"].split():
        address, _, port = listener.rpartition(":")
        if port.isdecimal():  # the other words name a routing domain
            address = _LOOPBACK.get(address, address.strip("[]"))
            settings.append(_effective(path, name, address, port))
    return settings


def _effective(path: str, name: str, address: str, port: str) -> dict[str, str]:
    """What sshd says that it would do for a login of this account at one of its own addresses."""
    program = shutil.which("sshd", path=":".join(SYSTEM_PATH))
    if not program:
        raise UsageError("sshd is not installed\n  hint: install it, or give --no-sshd")
    login = f"user={name},host=localhost,addr=127.0.0.1,laddr={address},lport={port},rdomain=none"
    command = [program, "-T", "-f", path, "-C", login]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = "\n".join(done.stderr.splitlines())
        # The service makes this folder. One that is started by its socket may never have run yet.
        if folder := said.partition("Missing privilege separation directory: ")[2].split():
            raise UsageError(
                f"sshd cannot check {path}, since {folder[0]} is missing\n"
                f"  hint: start sshd, or run: mkdir {folder[0]}"
            )
        raise UsageError(f"sshd would not start with {path}:\n{said}")
    found: dict[str, list[str]] = {}
    for key, _, value in (row.partition(" ") for row in done.stdout.splitlines()):
        found.setdefault(key.lower(), []).append(value)
    return {key: " ".join(values) for key, values in found.items()}
