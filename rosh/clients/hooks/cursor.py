"""Cursor's preToolUse hook, and its beforeShellExecution hook, which can only block."""

from collections.abc import Mapping

from rosh.clients import homes
from rosh.clients.hooks import events, sources
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.policy.importers import claude
from rosh.policy.importers.conversion import Conversion


def read(event: Event) -> ShellCall | Ruling:
    folder = event.get("cwd") or next(iter(event.get("workspace_roots") or ()), None)
    if event.get("hook_event_name") == "beforeShellExecution":
        return events.shell_call(event, folder)._replace(rewritable=False)
    if events.tool_of(event, "preToolUse") != "Shell":
        return PASS
    call = events.shell_call(event.get("tool_input"), folder)
    return events.moved(call, call.arguments.get("cwd") or call.arguments.get("working_directory"))


def write(ruling: Ruling) -> Event | None:
    """There is always an answer: under `failClosed`, Cursor treats silence as a failure."""
    if ruling.kind == "deny":
        return {"permission": "deny", "user_message": ruling.reason, "agent_message": ruling.reason}
    return {"permission": "allow"} | (
        {"updated_input": ruling.arguments} if ruling.arguments else {}
    )


def own_rules(event: Event, call: ShellCall, environment: Mapping[str, str]) -> Conversion:
    conversion = Conversion("Cursor")
    roots = event.get("workspace_roots") or sources.projects(call.folder, environment)
    files = [
        f"{homes.cursor(environment)}/cli-config.json",
        *(f"{r}/.cursor/cli.json" for r in roots),
    ]
    rules = [
        r for file in files for r in sources.refusals_in(file, sources.settings_in(file), roots)
    ]
    claude.add(conversion, map(sources.as_claudes, rules), roots)
    return conversion
