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
    from rosh.clients.agents import AGENTS  # late, since a line in an envelope imports this package

    automatic = (client for client, agent in AGENTS.items() if agent.is_automatic)
    return [(client, *_status(client, environment)) for client in automatic]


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
    plan = record.plan
    if plan.setting or record.way == "extension":
        how = f"set up in {plan.setting.file if plan.setting else list(plan.scripts)[-1]}"
    else:
        how = f"set up, if started as {plan.start}"
    how += ", for plan mode only" if record.plan_only else ""
    return True, f"{how}, with the policy {record.policy}" if record.policy else how


def in_use(environment: Mapping[str, str]) -> list[tuple[str, bool, str]]:
    """Like `status`, for the clients that are on this machine or have been set up."""
    import os

    from rosh.clients import agents, records

    known = {row[0]: row for row in status(environment)}
    return [
        known.get(
            client, (client, False, "roshctl prints the steps, and cannot tell if you took them")
        )
        for client in agents.AGENTS
        if agents.is_here(client, environment) or os.path.exists(records.file(client, environment))
    ]
