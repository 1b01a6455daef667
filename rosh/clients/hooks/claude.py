"""Claude Code's PreToolUse hook."""

import os
from collections.abc import Iterator, Mapping

from rosh.clients import homes
from rosh.clients.hooks import events, sources
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.policy.files import read_bytes
from rosh.policy.importers import claude
from rosh.policy.importers.claude import Permission
from rosh.policy.importers.conversion import Conversion

MANAGED = "/etc/claude-code"
# The permission modes in which a person answers the dialog. In the others, a program may.
_ATTENDED = ("default", "acceptEdits", "plan")


def read(event: Event) -> ShellCall | Ruling:
    if events.tool_of(event, "PreToolUse") != "Bash":
        return PASS
    call = events.shell_call(event.get("tool_input"), event.get("cwd"))
    if mode := event.get("permission_mode"):
        call = call._replace(mode="plan" if mode == "plan" else "other")
    attended = event.get("permission_mode", "default") in _ATTENDED
    return call._replace(dialog="attended" if attended else "unattended")


def write(ruling: Ruling) -> Event | None:
    return events.pre_tool_use(ruling)


def own_rules(_: Event, call: ShellCall, environment: Mapping[str, str]) -> Conversion:
    working = list(
        dict.fromkeys([environment.get("CLAUDE_PROJECT_DIR") or call.folder, call.folder])
    )
    conversion, rules = Conversion("Claude Code"), list[Permission]()
    for name, text, bases in _sources(environment, working):
        settings = sources.parsed(name, text)
        rules += sources.refusals_in(name, settings, bases)
        if settings.get("permissions", {}).get(claude.CLOSES_OUTSIDE):
            conversion.add("outside_workspace", "*", "deny")
    for option, values in sources.given("--disallowedTools", "--disallowed-tools"):
        rules += [Permission("deny", text, option, working) for text in sources.tools_in(values)]
    claude.add(conversion, rules, working)
    return conversion


def _sources(
    environment: Mapping[str, str], working: list[str]
) -> Iterator[tuple[str, str, list[str]]]:
    """Each source's name and text, and the folders from which its `/path` patterns may start."""
    for file, bases in _files(environment, working):
        yield file, sources.text_of(file), bases
    for option, values in sources.given("--settings", "--managed-settings"):
        if values and values[0].lstrip().startswith("{"):
            yield option, values[0], working
        elif values:
            file = os.path.join(working[0], values[0])
            yield file, read_bytes(file).decode("utf-8-sig"), [os.path.dirname(file)]


def _files(environment: Mapping[str, str], working: list[str]) -> Iterator[tuple[str, list[str]]]:
    own = homes.claude(environment)
    for managed in filter(None, (MANAGED, environment.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH"))):
        yield f"{managed}/managed-settings.json", working
        for file in sources.files_in(f"{managed}/managed-settings.d", ".json"):
            yield file, working
    yield f"{own}/remote-settings.json", working  # its copy of what an organisation's server sets
    yield f"{own}/settings.json", [own]
    tops = [sources.projects(folder, environment)[0] for folder in working]
    for project in dict.fromkeys([*working, *tops, *map(_main_checkout, tops)]):
        for name in ("settings.json", "settings.local.json"):
            yield f"{project}/.claude/{name}", list(dict.fromkeys([project, working[0]]))


def _main_checkout(top: str) -> str:
    """A linked work tree shares the local settings of the checkout that it was made from."""
    if not os.path.isfile(f"{top}/.git"):
        return top
    pointer = os.fsdecode(read_bytes(f"{top}/.git")).removeprefix("gitdir:").strip()
    checkout, linked, _ = pointer.partition("/.git/worktrees/")
    return os.path.normpath(os.path.join(top, checkout)) if linked else top
