"""VS Code's PreToolUse hook. It grants nothing: VS Code still asks as it would."""

import re
from collections.abc import Mapping

from rosh.clients import homes
from rosh.clients.hooks import VSCODE_OTHER_WAYS, VSCODE_TERMINALS, events, sources
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.policy.importers import regexes
from rosh.policy.importers.conversion import Conversion

_APPROVALS = "chat.tools.terminal.autoApprove"


def read(event: Event) -> ShellCall | Ruling:
    tool = events.tool_of(event, "PreToolUse")
    if tool in VSCODE_OTHER_WAYS:
        return Ruling("deny", f"rosh: refused, nothing was run: use run_in_terminal, not {tool}")
    if tool not in VSCODE_TERMINALS:
        return PASS
    return events.shell_call(event.get("tool_input"), event.get("cwd"))


def write(ruling: Ruling) -> Event | None:
    return events.pre_tool_use(ruling, decides=ruling.kind == "deny")


def own_rules(_: Event, call: ShellCall, environment: Mapping[str, str]) -> Conversion:
    """A command that is set to false there must be asked about."""
    conversion = Conversion("VS Code")
    projects = [f"{folder}/.vscode" for folder in sources.projects(call.folder, environment)]
    for folder in (homes.vscode(), *projects):
        settings = sources.settings_in(f"{folder}/settings.json", comments=True)
        for key, value in settings.get(_APPROVALS, {}).items():
            if (value.get("approve") if isinstance(value, dict) else value) is not False:
                continue
            if found := re.fullmatch(r"/(.+)/([a-z]*)", key):
                conversion.add_expression(key, _patterns(found[1], flags=found[2]), "ask")
            else:
                conversion.add_prefix(key, "ask")
    return conversion


def _patterns(expression: str, flags: str) -> regexes.Patterns | None:
    """VS Code looks for the expression anywhere in a command, unless it is tied to the start."""
    if "i" in flags:  # rosh's patterns cannot ignore case
        return None
    anchored = expression.startswith("^") and "|" not in expression
    return regexes.from_start(expression if anchored else f".*(?:{expression})")
