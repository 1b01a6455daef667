"""Gemini CLI's BeforeTool hook. It grants nothing: Gemini CLI still asks as it would."""

import os
import re
from collections.abc import Iterator, Mapping
from glob import escape, glob

from rosh.clients import homes
from rosh.clients.hooks import events, sources
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.policy.importers import gemini
from rosh.policy.importers.conversion import Conversion

SYSTEM = "/etc/gemini-cli"


def read(event: Event) -> ShellCall | Ruling:
    if events.tool_of(event, "BeforeTool") != "run_shell_command":
        return PASS
    call = events.shell_call(event.get("tool_input"), event.get("cwd"))
    return events.moved(call, call.arguments.get("dir_path"))


def write(ruling: Ruling) -> Event | None:
    if ruling.kind == "deny":
        return {"decision": "deny", "reason": ruling.reason}
    output = {"hookEventName": "BeforeTool", "tool_input": ruling.arguments}
    return {"hookSpecificOutput": output} if ruling.arguments else None


def own_rules(event: Event, call: ShellCall, environment: Mapping[str, str]) -> Conversion:
    conversion, own = Conversion("Gemini CLI"), homes.gemini(environment)
    project = event.get("cwd") or call.folder
    system = environment.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{SYSTEM}/settings.json"
    files = (
        f"{SYSTEM}/system-defaults.json",
        f"{own}/settings.json",
        f"{project}/.gemini/settings.json",
        system,
    )
    settings = [sources.settings_in(file, comments=True) for file in files]

    def named(key: str, option: str) -> Iterator[str]:
        given = [path for _, values in sources.given(option) for path in values[0].split(",")]
        for path in (*(path for each in settings for path in each.get(key, [])), *given):
            yield os.path.join(project, os.path.expanduser(path))

    # A later tier outweighs an earlier one, whatever the priorities.
    for tier in (
        glob(f"{escape(own)}/extensions/*/policies"),
        [f"{own}/policies", *named("policyPaths", "--policy")],
        [f"{SYSTEM}/policies", *named("adminPolicyPaths", "--admin-policy")],
    ):
        rules = []
        for place in tier:
            for file in [place] if os.path.isfile(place) else sources.files_in(place, ".toml"):
                rules += gemini.rules(conversion, file, sources.text_of(file))
        # A rule over a whole tool still matches the rewritten line.
        gemini.add(conversion, sorted(filter(gemini.has_condition, rules), key=gemini.strength))
    for entry in (entry for each in settings for entry in each.get("tools", {}).get("exclude", [])):
        if found := re.fullmatch(r"(?:run_shell_command|ShellTool)\((.+)\)", entry):
            conversion.add_prefix(found[1], "deny")
    return conversion
