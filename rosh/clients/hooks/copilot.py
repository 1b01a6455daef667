"""Copilot CLI's preToolUse hook."""

import json
from collections.abc import Mapping

from rosh.clients.hooks import events, sources
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.policy.importers import claude
from rosh.policy.importers.claude import Permission
from rosh.policy.importers.conversion import Conversion

MANAGED = "/etc/github-copilot/managed-settings.json"


def read(event: Event) -> ShellCall | Ruling:
    if "tool_name" in event:  # VS Code loads this hook too, and sends its other tools here
        return PASS
    if events.tool_of(event, "preToolUse", "toolName") != "bash":
        return PASS
    arguments = event.get("toolArgs")
    if isinstance(arguments, str):  # as earlier versions send it
        arguments = json.loads(arguments)
    return events.shell_call(arguments, event.get("cwd"))._replace(dialog="attended")


def write(ruling: Ruling) -> Event | None:
    if ruling.kind == "pass":
        return None
    answer: Event = {"permissionDecision": ruling.kind, "permissionDecisionReason": ruling.reason}
    return answer | {"modifiedArgs": ruling.arguments} if ruling.arguments else answer


def own_rules(_: Event, call: ShellCall, environment: Mapping[str, str]) -> Conversion:
    conversion, here = Conversion("Copilot CLI"), [call.folder]
    rules = sources.refusals_in(MANAGED, sources.settings_in(MANAGED), here)
    for option, values in sources.given("--deny-tool"):
        rules += [Permission("deny", text, option, here) for text in sources.tools_in(values)]
    claude.add(conversion, map(sources.as_claudes, rules), here)
    # By itself it asks before a command reaches outside its folders.
    everywhere = any(sources.given("--allow-all-paths", "--allow-all", "--yolo"))
    conversion.opens_outside = not everywhere
    return conversion
