"""The coding agents that can use rosh as their shell. See docs/agents.md."""

from __future__ import annotations

from rosh.base import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def handed_rules(environment: Mapping[str, str]) -> str:
    """The folder of the files in which hooks hand a client's own refusals to rosh."""
    return f"{places.state(environment)}/clients/rules"


def status(environment: Mapping[str, str]) -> list[tuple[str, bool, str]]:
    """Each client that roshctl can set up, whether it is set up, and how or why not."""
    from rosh.clients.plans import CLIENTS  # late, since a wrapped line imports this package

    return [(client, *_status(client, environment)) for client in CLIENTS]


def _status(client: str, environment: Mapping[str, str]) -> tuple[bool, str]:
    from rosh.base.errors import UsageError
    from rosh.clients import records

    try:
        if not (record := records.load(client, environment)):
            return False, "not set up by roshctl"
        if fault := records.fault(record):
            return False, fault
    except (UsageError, OSError) as error:
        return False, str(error)
    setting = record.plan.setting
    how = f"set up in {setting.file}" if setting else f"set up, if started as {record.plan.start}"
    return True, f"{how}, with the policy {record.policy}" if record.policy else how
