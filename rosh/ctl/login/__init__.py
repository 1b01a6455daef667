"""`roshctl setup login USER`: make rosh an account's login shell. See docs/login.md."""

import argparse
import fcntl
import os

from rosh.base.errors import PolicyError, UsageError
from rosh.ctl.changes import Change, apply, edit, read
from rosh.ctl.login import accounts, files, groups, sshd
from rosh.ctl.login.files import BASES, SHELL, SHELLS, SSHD_CONFIG, Choices, Record
from rosh.ctl.output import say
from rosh.policy import layers

_RELOAD = "reload sshd: systemctl reload ssh (or sshd)"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("user", metavar="USER", help="an existing account, other than root")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="make the changes, as root")
    action.add_argument("--undo", action="store_true", help="take the changes back, as root")
    parser.add_argument(
        "--policy", choices=BASES, default=BASES[0], help="what the account may read and run"
    )
    parser.add_argument(
        "--approvers", metavar="GROUP", help="let this group's members approve the account's lines"
    )
    parser.add_argument(
        "--downloads", action="store_true", help="allow downloads by scp, sftp, rsync and git"
    )
    parser.add_argument("--syslog", action="store_true", help="also send the audit log to syslog")
    server = parser.add_mutually_exclusive_group()
    server.add_argument("--sshd-config", metavar="FILE", help=f"in place of {SSHD_CONFIG}")
    server.add_argument("--no-sshd", action="store_true", help="for a machine that has no sshd")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    name, acting = arguments.user, arguments.write or arguments.undo
    accounts.check_name(name)
    if arguments.undo and _choices(arguments) != Choices():
        raise UsageError("--undo takes everything back; to drop an option, use --write without it")
    if acting and os.geteuid() != 0:
        raise UsageError("only root can change a login; run this with sudo")
    os.umask(0o022)  # the account must be able to read what is written
    if acting:  # two runs at once would each write sshd's file without the other's line
        fcntl.flock(os.open(os.path.dirname(SHELLS), os.O_RDONLY), fcntl.LOCK_EX)

    changes, notes = _undoing(name) if arguments.undo else _setting_up(name, arguments)
    advice = [] if arguments.undo else groups.advice(accounts.find(name))
    print("\n\n".join(change.shown for change in changes), flush=True)
    if acting:
        try:
            apply(changes)
        except (UsageError, PolicyError, OSError) as error:
            raise UsageError(f"{error}\nThe changes above were not made.") from None
        finally:
            files.tidy()
    else:
        notes = ["Nothing was changed. To make these changes, run this as root with --write."]
    say("", *notes, *advice)
    return 0


def check(account: accounts.Account) -> str | None:
    """Raise UsageError if a login no longer holds. Gives its sshd configuration. Needs root."""
    name = account.pw_name
    if not (record := files.recorded(name)):
        raise UsageError(f"there is no {files.record_file(name)}")
    accounts.check_logs_in(account, SHELL, "--version")  # which leaves no record in its log
    if path := record.sshd_config:
        config, block_file = read(path) or "", files.block_file(name)
        if sshd.including(config, block_file) != config or read(block_file) is None:
            raise UsageError(f"{path} does not include {block_file}, so forwarding is open")
        sshd.check_closes(path, name)
    return path


def _choices(arguments: argparse.Namespace) -> Choices:
    return Choices(arguments.policy, arguments.downloads, arguments.syslog, arguments.approvers)


def _setting_up(name: str, arguments: argparse.Namespace) -> tuple[list[Change], list[str]]:
    """The shell comes last, so the account is as it was until all the rest is known to work."""
    account = accounts.find(name)
    if os.geteuid() == 0:  # nobody else can act as the account
        for affected in (account, *accounts.using(SHELL)):
            accounts.check_can_run(affected)
    if arguments.approvers is not None:
        groups.check_exists(arguments.approvers)
    record = _record(account, arguments)
    notes = [f"{name} now logs in to rosh. Its sessions and jobs from before are not affected."]

    def try_out() -> None:
        notes.extend(accounts.check_logs_in(account, SHELL, "-c", ""))

    changes = [
        *edit(files.record_file(name), record.text()),
        *edit(SHELL, files.script(), 0o755),
        *_locking(name, _choices(arguments)),
        Change("$ roshctl policy cache", layers.fill_system_cache),
        Change(f"(a trial login as {name})", try_out),
    ]
    if path := record.sshd_config:
        closing = _closing(name, path)
        changes += [
            *closing,
            Change(f"(sshd -T for {name})", lambda: sshd.check_closes(path, name)),
        ]
        if closing:
            notes.append(f"Forwarding and sftp stay open until you {_RELOAD}")
    if SHELL not in (shells := read(SHELLS) or "").splitlines():
        ended = shells if shells[-1:] in ("", "\n") else shells + "\n"
        changes += edit(SHELLS, f"{ended}{SHELL}\n")
    return changes + accounts.change_shell(name, account.pw_shell, SHELL), notes


def _record(account: accounts.Account, arguments: argparse.Namespace) -> Record:
    # If the earlier shell is unknown, an undo must not give the account an unconfined one.
    old = files.recorded(account.pw_name) or Record("/bin/false", None)
    path = arguments.sshd_config or old.sshd_config or SSHD_CONFIG
    config = None if arguments.no_sshd else os.path.abspath(path)
    if old.sshd_config not in (None, config):
        raise UsageError(f"{account.pw_name} is set up in {old.sshd_config}; run --undo first")
    return Record(old.shell if account.pw_shell == SHELL else account.pw_shell, config)


def _locking(name: str, choices: Choices) -> list[Change]:
    """An administrator's own file stays as it is. The trial login shows whether it locks."""
    if not files.policy_is_edited(name):
        return edit(files.policy_file(name), choices.policy())
    if choices != Choices():
        raise UsageError(
            f"{files.policy_file(name)} holds your own settings, so it is not rewritten\n"
            "  hint: drop the option, and edit its `extends`, `syslog` or `approvers`"
        )
    return []


def _closing(name: str, path: str) -> list[Change]:
    """The changes to sshd's configuration that close forwarding and sftp for the account."""
    if (config := read(path)) is None:
        raise UsageError(f"{path} does not exist; give --sshd-config FILE, or --no-sshd")
    if os.geteuid() == 0:  # `sshd -T` must be able to read the host keys
        sshd.check_has_room(path, name)
    block_file = files.block_file(name)
    return edit(block_file, sshd.block(name)) + edit(path, sshd.including(config, block_file))


def _undoing(name: str) -> tuple[list[Change], list[str]]:
    """The shell is restored first, so that it never names a file that is gone.

    This also works for an account that has been deleted.
    """
    if not (record := files.recorded(name)):
        raise UsageError(f"`{name}` is not set up: there is no {files.record_file(name)}")
    users = {account.pw_name for account in accounts.using(SHELL)}
    changes = accounts.change_shell(name, SHELL, record.shell) if name in users else []
    notes = [f"{name} no longer logs in to rosh."]
    if (path := record.sshd_config) and (config := read(path)):
        changes += edit(path, sshd.excluding(config, files.block_file(name)))
        notes.append(f"Its ssh sessions stay limited until you {_RELOAD}")
    changes += edit(files.block_file(name), None)
    if files.policy_is_edited(name):
        notes.append(f"{files.policy_file(name)} was kept, since it holds your own settings.")
    else:
        changes += edit(files.policy_file(name), None)
    if users <= {name}:
        if shells := read(SHELLS):
            rows = shells.splitlines(keepends=True)
            changes += edit(SHELLS, "".join(row for row in rows if row.strip() != SHELL))
        changes += edit(SHELL, None, 0o755)
    return changes + edit(files.record_file(name), None), notes
