"""Codex's PreToolUse hook. Codex takes `ask` for a failure and runs the line, so none is sent."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from typing import Literal

from rosh.clients import homes
from rosh.clients.hooks import events, sources
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.policy.importers import codex
from rosh.policy.importers.conversion import Conversion

SYSTEM = "/etc/codex"


def read(event: Event) -> ShellCall | Ruling:
    if events.tool_of(event, "PreToolUse") != "Bash":
        return PASS
    return events.shell_call(event.get("tool_input"), event.get("cwd"))._replace(mode=_mode(event))


def write(ruling: Ruling) -> Event | None:
    return events.pre_tool_use(ruling)


def own_rules(_: Event, call: ShellCall, environment: Mapping[str, str]) -> Conversion:
    conversion, rules = Conversion("Codex"), list(_required())
    # The call may name a folder outside the project. The hook itself starts in the project.
    projects = [*sources.projects(".", environment), *sources.projects(call.folder, environment)]
    for layer in dict.fromkeys(
        [SYSTEM, homes.codex(environment), *(f"{p}/.codex" for p in projects)]
    ):
        for file in sources.files_in(f"{layer}/rules", ".rules"):
            rules += codex.prefixes(conversion, file, sources.text_of(file))
    codex.add(conversion, (rule for rule in rules if rule.verdict != "allow"))
    return conversion


def _required() -> Iterator[codex.Prefix]:
    """An administrator's rules, which are written in TOML."""
    table = tomllib.loads(sources.text_of(f"{SYSTEM}/requirements.toml"))
    for rule in table.get("rules", {}).get("prefix_rules", []):
        pattern = [word.get("any_of") or word["token"] for word in rule["pattern"]]
        yield from codex.expanded(pattern, rule["decision"], rule.get("justification", ""))


def _mode(event: Event) -> Literal["plan", "other", "unknown"]:
    """`permission_mode` is `default` in plan mode too. The transcript has the mode of each turn."""
    if event.get("permission_mode") == "plan":
        return "plan"
    try:
        with open(event["transcript_path"], "rb") as rows:
            entries = [json.loads(row) for row in rows if b'"type":"turn_context"' in row]
        turns = {
            e["payload"]["turn_id"]: e["payload"] for e in entries if e["type"] == "turn_context"
        }
        mode = turns[event["turn_id"]].get("collaboration_mode") or {"mode": "default"}
        return "plan" if mode["mode"] == "plan" else "other"
    except (OSError, ValueError, LookupError, TypeError):
        return "unknown"
