"""`roshctl setup login USER`: make rosh an account's login shell. See docs/login.md."""

import argparse
import fcntl
import json
import os
import pwd
import shlex
import shutil
import sysconfig
from contextlib import suppress

from rosh.ctl import login_account, login_sshd
from rosh.ctl.login_changes import Change, apply, edit, read
from rosh.messages import escape
from rosh.policy import layers
from rosh.policy.model import PolicyError
from rosh.process import UsageError

_SHELLS = "/etc/shells"
_SSHD_CONFIG = "/etc/ssh/sshd_config"
_RELOAD = "systemctl reload ssh (or sshd)"
_FOLDER = f"{layers.SYSTEM_FOLDER}/login"
_SHELL = f"{_FOLDER}/rosh"
_SCRIPT = """\
#!/bin/sh
# Written by `roshctl setup login`. In place of sshd's forced command, rosh gets what the client
# asked for. Whichever sftp server sshd names, rosh is asked for one that only reads.
if [ "$1" = -c ] && [ "$2" = {forced} ]; then
    case ${{SSH_ORIGINAL_COMMAND%% *}} in
        internal-sftp | /*/sftp-server) set -- -c 'sftp-server -R' ;;
        *) set -- ${{SSH_ORIGINAL_COMMAND:+-c -- "$SSH_ORIGINAL_COMMAND"}} ;;
    esac
fi
exec {launcher} "$@"
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("user", metavar="USER", help="an existing account, other than root")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="make the changes, as root")
    action.add_argument("--undo", action="store_true", help="take the changes back, as root")
    parser.add_argument(
        "--downloads", action="store_true", help="allow downloads by scp, sftp, rsync and git"
    )
    parser.add_argument("--syslog", action="store_true", help="also send the audit log to syslog")
    sshd = parser.add_mutually_exclusive_group()
    sshd.add_argument("--sshd-config", metavar="FILE", help=f"in place of {_SSHD_CONFIG}")
    sshd.add_argument("--no-sshd", action="store_true", help="for a machine that has no sshd")


def run(arguments: argparse.Namespace) -> int:
    name, acting = arguments.user, arguments.write or arguments.undo
    login_account.check_name(name)
    if acting and os.geteuid() != 0:
        raise UsageError("only root can change a login; run this with sudo")
    os.umask(0o022)  # the account must be able to read what is written
    if acting:  # two runs at once would each write sshd's file without the other's block
        fcntl.flock(os.open(os.path.dirname(_SHELLS), os.O_RDONLY), fcntl.LOCK_EX)

    changes, notes = _undoing(name) if arguments.undo else _setting_up(name, arguments)
    print("\n\n".join(change.shown for change in changes), flush=True)
    if acting:
        try:
            apply(changes)
        except (UsageError, PolicyError, OSError) as error:
            raise UsageError(f"{error}\nThe changes above were not made.") from None
        finally:
            _tidy()
    else:
        notes = ["Nothing was changed. To make these changes, run this as root with --write."]
    print("", *map(escape, notes), sep="\n")
    return 0


def _setting_up(name: str, arguments: argparse.Namespace) -> tuple[list[Change], list[str]]:
    """The shell comes last, so the account is as it was until all the rest is known to work."""
    account = login_account.find(name)
    launcher = os.path.join(sysconfig.get_path("scripts"), "rosh")
    as_root = os.geteuid() == 0  # nobody else can act as the account, or have sshd read its keys
    if as_root:
        for affected in (account, *login_account.using(_SHELL)):
            login_account.check_can_run(affected, launcher)
    old_shell, old_config = _recorded(name) or (account.pw_shell, None)
    path = arguments.sshd_config or old_config or (None if arguments.no_sshd else _SSHD_CONFIG)
    path = path and os.path.abspath(path)
    if old_config and path != old_config:
        raise UsageError(f"{name} is set up in {old_config}; run --undo first")

    script = _SCRIPT.format(forced=shlex.quote(login_sshd.FORCED), launcher=shlex.quote(launcher))
    changes = [
        *edit(_record(name), json.dumps({"shell": old_shell, "sshd_config": path}) + "\n"),
        *edit(_SHELL, script, 0o755),
        *_locking(name, arguments.downloads, arguments.syslog),
        Change("$ roshctl policy cache", layers.fill_system_cache),
        Change(f"(a trial login as {name})", lambda: login_account.check_logs_in(account, _SHELL)),
    ]
    notes = [f"{name} now logs in to rosh. Its sessions and jobs from before are not affected."]
    if path:
        if (config := read(path)) is None:
            raise UsageError(f"{path} does not exist; give --sshd-config FILE, or --no-sshd")
        config = login_sshd.with_block(config, name)
        if as_root:
            login_sshd.check_closes(config, path, name)
        if sshd_changes := edit(path, config):
            changes += sshd_changes
            notes.append("Forwarding and sftp stay open until you reload sshd: " + _RELOAD)
    shells = (read(_SHELLS) or "").splitlines()
    if _SHELL not in shells:
        changes += edit(_SHELLS, "\n".join([*shells, _SHELL, ""]))
    return changes + login_account.change_shell(name, account.pw_shell, _SHELL), notes


def _undoing(name: str) -> tuple[list[Change], list[str]]:
    """The shell comes first, so it never names a file that is gone. The account itself may be."""
    if not (recorded := _recorded(name)):
        raise UsageError(f"`{name}` was not set up by roshctl: there is no {_record(name)}")
    old_shell, path = recorded
    changes, notes = [], [f"{name} no longer logs in to rosh."]
    with suppress(KeyError):
        if pwd.getpwnam(name).pw_shell == _SHELL:
            changes += login_account.change_shell(name, _SHELL, old_shell)
    if path and (config := read(path)):
        changes += edit(path, login_sshd.without_block(config, name))
        notes.append("Its ssh sessions stay limited until you reload sshd: " + _RELOAD)
    if _is_edited(name):
        notes.append(f"{_policy_file(name)} was kept, since it holds your own settings.")
    else:
        changes += edit(_policy_file(name), None)
    if all(account.pw_name == name for account in login_account.using(_SHELL)):
        if _SHELL in (shells := (read(_SHELLS) or "").splitlines()):
            changes += edit(_SHELLS, "".join(f"{row}\n" for row in shells if row != _SHELL))
        changes += edit(_SHELL, None, 0o755)
    return changes + edit(_record(name), None), notes


def _record(name: str) -> str:
    return f"{_FOLDER}/{name}.json"


def _recorded(name: str) -> tuple[str, str | None] | None:
    """The shell that the account had before, and the sshd configuration that holds its block."""
    if (text := read(_record(name))) is None:
        return None
    try:
        record = json.loads(text)
        return record["shell"], record["sshd_config"]
    except (ValueError, KeyError, TypeError):
        example = json.dumps({"shell": "/bin/bash", "sshd_config": _SSHD_CONFIG})
        raise UsageError(f"{_record(name)} is damaged; it should read like {example}") from None


def _policy_file(name: str) -> str:
    return f"{layers.SYSTEM_FOLDER}/users/{name}.toml"


def _policy(downloads: bool, syslog: bool) -> str:
    rows = [
        "# After an edit, run `roshctl policy cache`.",
        "format = 1",
        f"extends = {json.dumps(['readonly', 'downloads'] if downloads else ['readonly'])}",
        "locked = true",
        'sandbox = "required"',
    ]
    return "\n".join([*rows, "syslog = true\n" if syslog else ""])


def _is_edited(name: str) -> bool:
    own = [_policy(downloads, syslog) for downloads in (False, True) for syslog in (False, True)]
    return read(_policy_file(name)) not in (None, *own)


def _locking(name: str, downloads: bool, syslog: bool) -> list[Change]:
    """An administrator's own file stays as it is. The trial login shows whether it locks."""
    if not _is_edited(name):
        return edit(_policy_file(name), _policy(downloads, syslog))
    if downloads or syslog:
        raise UsageError(
            f"{_policy_file(name)} holds your own settings, so it is not rewritten\n"
            '  hint: drop the option; put `extends = ["downloads"]` or `syslog = true` there'
        )
    return []


def _tidy() -> None:
    """Leave no empty folder, and no cache without a policy."""
    with suppress(OSError):
        os.rmdir(_FOLDER)
    with suppress(OSError):
        os.rmdir(f"{layers.SYSTEM_FOLDER}/users")
    with suppress(OSError):
        if os.listdir(layers.SYSTEM_FOLDER) == ["cache"]:
            shutil.rmtree(layers.system_cache().folder)
        os.rmdir(layers.SYSTEM_FOLDER)
