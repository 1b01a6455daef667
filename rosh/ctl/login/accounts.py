"""The account that is to log in to rosh: finding it, trying things as it, and its shell."""

import os
import pwd
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from rosh.base import resources
from rosh.base.errors import UsageError
from rosh.base.paths import SYSTEM_PATH
from rosh.ctl.changes import Change

Account = pwd.struct_passwd

_PATH = {"PATH": ":".join(SYSTEM_PATH)}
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


def check_can_run(account: Account) -> None:
    """Raise UsageError unless the account can run all of rosh, and cannot replace any of it."""
    name = account.pw_name
    command = [sys.executable, "-I", "-c", "import rosh.login, rosh.repl"]
    _succeed(account, command, f"{name} cannot run rosh with {sys.executable}", _INSTALL)
    package = resources.PACKAGE
    parts = (sys.executable, package, resources.POLICIES, sysconfig.get_path("purelib"))
    trees = {path for part in parts for path in (Path(part), Path(part).resolve())}
    above = {folder for tree in trees for folder in tree.parents}
    # Look for a path that the account owns, since an owner can make it writable, or can write. A
    # sticky folder does not count, since the account cannot replace root's entries in it.
    weak = ("(", "-user", name, "-o", "-writable", "!", "-perm", "-1000", ")", "-print", "-quit")
    for paths, depth in ((above, ("-maxdepth", "0")), (trees, ())):
        if found := _run(account, ["find", *map(str, sorted(paths)), *depth, *weak]).stdout.strip():
            raise UsageError(f"{name} can write {found}, and so replace rosh\n  hint: {_INSTALL}")


def check_logs_in(account: Account, *command: str) -> list[str]:
    """Raise UsageError unless the account's shell starts. Gives its warnings."""
    return _succeed(account, list(command), f"a trial login as {account.pw_name} failed")


def _succeed(account: Account, command: list[str], problem: str, hint: str = "") -> list[str]:
    try:
        done = _run(account, command)
    except OSError as error:
        said = error.strerror or str(error)
    else:
        rows = done.stderr.splitlines()
        if not done.returncode:
            return rows
        said = rows[-1] if done.stderr.startswith("Traceback") else "\n".join(rows)
        said = said or f"status {done.returncode}"
    raise UsageError(f"{problem}: {said}" + (f"\n  hint: {hint}" if hint else ""))


def _run(account: Account, command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        user=account.pw_uid,
        group=account.pw_gid,
        extra_groups=os.getgrouplist(account.pw_name, account.pw_gid),
        env={**_PATH, "HOME": account.pw_dir},
        cwd="/",
        start_new_session=True,  # away from root's terminal
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
