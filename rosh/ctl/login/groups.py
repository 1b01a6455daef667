"""The groups that bear on a login: its approvers, and those that let it read logs."""

import grp
import os
import re

from rosh.base.errors import UsageError
from rosh.ctl.login.accounts import Account

_FOR_LOGS = {
    "adm": "most files in /var/log",
    "systemd-journal": "the whole journal, where journalctl otherwise shows only its own entries",
}


def check_exists(group: str) -> None:
    if not re.fullmatch(r"\w[\w .@-]*", group, re.ASCII):
        raise UsageError(f"`{group}` is not a plain group name")
    if _number(group) is None:
        raise UsageError(f"there is no group `{group}`; make it with groupadd")


def advice(account: Account) -> list[str]:
    """rosh grants no right of its own, so logs that the account cannot read stay unread."""
    name = account.pw_name
    held = os.getgrouplist(name, account.pw_gid)
    lacking = [group for group in _FOR_LOGS if _number(group) not in (None, *held)]
    if not lacking:
        return []
    return [
        f"{name} reads only what its groups may. For logs, it lacks:",
        *(f"  {group}: {_FOR_LOGS[group]}" for group in lacking),
        f"Logs can hold private data. To let it read them: usermod -aG {','.join(lacking)} {name}",
    ]


def _number(group: str) -> int | None:
    try:
        return grp.getgrnam(group).gr_gid
    except KeyError:
        return None
