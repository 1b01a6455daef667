"""The account that is to log in to rosh: finding it, trying things as it, and its shell."""

import os
import pwd
import re
import shlex
import subprocess
import sys
from pathlib import Path

from rosh import resources
from rosh.ctl.login_changes import Change
from rosh.judge.environment import SYSTEM_PATH
from rosh.process import UsageError

Account = pwd.struct_passwd

_PATH = {"PATH": ":".join(SYSTEM_PATH)}
_FIRST_WRITABLE = 'for path; do if [ -w "$path" ]; then echo "$path"; break; fi; done'
_INSTALL = "install rosh as root where everyone can read it, such as a venv in /opt/rosh"


def check_name(name: str) -> None:
    """The name becomes a file's name, and a pattern in sshd's configuration."""
    if not re.fullmatch(r"\w[\w.-]*\$?", name, re.ASCII):
        raise UsageError(f"`{name}` is not a plain account name: letters, digits, `_`, `.` and `-`")


def find(name: str) -> Account:
    try:
        account = pwd.getpwnam(name)
    except KeyError:
        raise UsageError(f"there is no account `{name}`; make it with: useradd -m {name}") from None
    if account.pw_uid == 0:
        raise UsageError(f"`{name}` is root, and nobody could undo this; use an ordinary account")
    if os.environ.get("SUDO_UID") == str(account.pw_uid):
        raise UsageError(f"`{name}` is your own account, and would lose sudo; use another one")
    if (first := pwd.getpwuid(account.pw_uid).pw_name) != name:
        raise UsageError(f"`{name}` shares its uid with `{first}`, so rosh cannot tell them apart")
    return account


def using(shell: str) -> list[Account]:
    return [account for account in pwd.getpwall() if account.pw_shell == shell]


def change_shell(name: str, old: str, new: str) -> list[Change]:
    def usermod(shell: str) -> None:
        if pwd.getpwnam(name).pw_shell == shell:
            return
        command = ["usermod", "--shell", shell, name]
        done = subprocess.run(command, env=_PATH, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise UsageError(f"the shell of {name} cannot be changed: {done.stderr.strip()}")

    shown = f"$ {shlex.join(['usermod', '--shell', new, name])}"
    return [] if old == new else [Change(shown, lambda: usermod(new), lambda: usermod(old))]


def check_can_run(account: Account, launcher: str) -> None:
    """Raise UsageError unless the account can run all of rosh, and cannot replace it."""
    name = account.pw_name
    for command in ([launcher, "--version"], [sys.executable, "-I", "-c", "import rosh.repl"]):
        if failure := _failure(account, command):
            raise UsageError(f"{name} cannot run {command[0]}: {failure}\n  hint: {_INSTALL}")
    parts = (launcher, sys.executable, resources.SCHEMAS, resources.POLICIES)
    paths = {path for part in parts for path in (Path(part), Path(part).resolve())}
    above = {folder for path in paths for folder in path.parents}
    paths.update(folder for folder in above if not folder.stat().st_mode & 0o1000)  # not sticky
    found = _run(account, ["/bin/sh", "-c", _FIRST_WRITABLE, "sh", *map(str, sorted(paths))])
    if writable := found.stdout.strip():
        raise UsageError(f"{name} can write {writable}, and so replace rosh\n  hint: {_INSTALL}")


def check_logs_in(account: Account, shell: str) -> None:
    """Run a line as sshd would. Only a locked policy makes rosh overlook a bad ROSH_SANDBOX."""
    failure = _failure(account, [shell, "-c", "true"], ROSH_SANDBOX="unlocked")
    if "ROSH_SANDBOX" in failure:
        failure = "its policy file does not say `locked = true`"
    if failure:
        raise UsageError(f"a trial login as {account.pw_name} failed: {failure}")


def _failure(account: Account, command: list[str], **variables: str) -> str:
    try:
        done = _run(account, command, **variables)
    except OSError as error:
        return error.strerror or str(error)
    said = done.stderr.strip()
    said = said.splitlines()[-1] if said.startswith("Traceback") else said
    return (said or f"status {done.returncode}") if done.returncode else ""


def _run(
    account: Account, command: list[str], **variables: str
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        user=account.pw_uid,
        group=account.pw_gid,
        extra_groups=os.getgrouplist(account.pw_name, account.pw_gid),
        env={**_PATH, "HOME": account.pw_dir, **variables},
        cwd="/",
        start_new_session=True,  # away from root's terminal
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
