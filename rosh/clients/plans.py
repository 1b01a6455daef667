"""What points each client at rosh: the scripts to write, and the setting that names one."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from shlex import join, quote
from typing import Any, NamedTuple

from rosh.base import places
from rosh.base.errors import UsageError
from rosh.clients import agents, homes, programs
from rosh.clients.agents import Way
from rosh.clients.settings import Setting
from rosh.run.launch import find_bash

SIGNATURE = "Written by `roshctl setup"

_PLUGINS = Path(__file__).with_name("plugins")
_VERSIONED = '{\n  "version": 1\n}\n'
_TOOL = (
    "Run a bash line in rosh, a shell that can read and cannot change anything. "
    "A line that would make a change is refused, or put to the user."
)

_GEMINI_SHELL = """\
# A script that begins `#!/usr/bin/env bash`, such as a version manager's shim, gets the real bash.
case $1 in /*) exec {bash} "$@" ;; esac
# The lines themselves must find the real bash too.
own={folder} rest=:$PATH:
case $rest in *:"$own":*) rest=${{rest%%:"$own":*}}:${{rest#*:"$own":}} ;; esac
rest=${{rest#:}} PATH=${{rest%:}}
"""
_GEMINI_WITHOUT_HOOK = """\
# Gemini CLI starts its hooks with this shell too. rosh's hook is not needed here.
if [ "$2" = {hook} ]; then exit 0; fi
"""
_GEMINI_STARTER = """\
[ -x {shell} ] || {{ echo "$0: run roshctl setup gemini --write again" >&2; exit 1; }}
PATH={folder}:$PATH exec gemini "$@"
"""


class Plan(NamedTuple):
    scripts: dict[str, str]  # by path
    setting: Setting | None
    start: str  # the command that starts the client


class Wish(NamedTuple):
    """What the person has asked `roshctl setup` for."""

    client: str
    way: Way
    policy: str | None
    plan_only: bool


def plan(wish: Wish, environment: Mapping[str, str]) -> Plan:
    if not environment.get("HOME", "").startswith("/"):
        raise UsageError("HOME must name your home folder, which holds the client's settings")
    folder = str(agents.folder_of(wish.client, environment))
    start = agents.AGENTS[wish.client].commands[0]
    if wish.way == "shell":
        return _shell(wish, folder, environment)
    if wish.way == "extension":
        return Plan(_extension(wish, folder, environment), None, start)
    if wish.way == "hook":
        return Plan({}, _hook(wish, folder, environment), start)
    if wish.way == "both":
        starter = _gemini_starter(wish, environment)
        return Plan(starter.scripts, _hook(wish, folder, environment), start)
    return Plan({}, _server_setting(wish, folder, environment), start)


def _server_setting(wish: Wish, folder: str, environment: Mapping[str, str]) -> Setting:
    file, key = {
        "amp": (_json_or_jsonc(f"{folder}/settings"), "amp.mcpServers"),
        "cline": (homes.cline_servers(environment), "mcpServers"),
        "kiro": (f"{folder}/settings/mcp.json", "mcpServers"),
        "openhands": (f"{folder}/mcp.json", "mcpServers"),
        "qwen": (f"{folder}/settings.json", "mcpServers"),
        "windsurf": (f"{folder}/mcp_config.json", "mcpServers"),
        "zed": (f"{folder}/settings.json", "context_servers"),
    }[wish.client]
    comments = wish.client in ("amp", "qwen", "zed")
    return Setting(file, (key, "rosh"), server(wish.policy), comments=comments, mark=False)


def _json_or_jsonc(stem: str) -> str:
    return f"{stem}.jsonc" if os.path.exists(f"{stem}.jsonc") else f"{stem}.json"


def server(policy: str | None) -> dict[str, Any]:
    """rosh as an entry in a list of MCP servers."""
    command, *arguments = programs.roshctl(policy, "mcp")
    return {"command": command, "args": arguments}


def _shell_script(wish: Wish, environment: Mapping[str, str], steps: str = "") -> tuple[str, str]:
    """The path and the text of the script that the client starts as its shell.

    If rosh is removed, a script fails. A client would skip a broken link, and run plain bash.
    """
    # Gemini CLI and Claude Code take only a shell that is named bash.
    name = "bash" if wish.client in ("gemini", "claude") else "rosh"
    text = f'{_heading(wish)}{steps}exec {programs.rosh(wish.policy)} "$@"\n'
    return f"{_own_folder(wish, environment)}/{name}", text


def _own_folder(wish: Wish, environment: Mapping[str, str]) -> str:
    return f"{places.config(environment)}/clients/{wish.client}"


def _heading(wish: Wish, start: str = "#!/bin/sh\n#") -> str:
    return f"{start} {SIGNATURE} {wish.client}`; --undo removes it.\n"


def _shell(wish: Wish, folder: str, environment: Mapping[str, str]) -> Plan:
    if wish.client == "gemini":
        return _gemini_starter(wish, environment)
    shell, text = _shell_script(wish, environment)
    if wish.client == "pi":
        setting = Setting(f"{folder}/settings.json", ("shellPath",), shell, mark=False)
    elif wish.client == "opencode":
        setting = Setting(_json_or_jsonc(f"{folder}/opencode"), ("shell",), shell, comments=True)
    else:
        setting = Setting(f"{folder}/settings.json", ("env", "CLAUDE_CODE_SHELL"), shell)
    return Plan({shell: text}, setting, wish.client)


def _gemini_starter(wish: Wish, environment: Mapping[str, str]) -> Plan:
    if ":" in (folder := _own_folder(wish, environment)):
        raise UsageError(f"{folder} holds a colon, so it cannot be put on PATH")
    names = {"bash": quote(find_bash()), "folder": quote(folder), "shell": quote(f"{folder}/bash")}
    steps = _GEMINI_SHELL.format(**names)
    if wish.way == "both":
        steps += _GEMINI_WITHOUT_HOOK.format(hook=quote(_hook_command(wish)))
    shell, text = _shell_script(wish, environment, steps)
    starter = f"{homes.home(environment)}/.local/bin/gemini-rosh"
    scripts = {shell: text, starter: _heading(wish) + _GEMINI_STARTER.format(**names)}
    return Plan(scripts, None, quote(starter))


def _extension(wish: Wish, folder: str, environment: Mapping[str, str]) -> dict[str, str]:
    scripts: dict[str, str] = {}
    settings: dict[str, Any] = {"hook": programs.roshctl(wish.policy, "hook", wish.client)}
    if wish.client == "pi":
        shell, text = _shell_script(wish, environment)
        scripts[shell] = text
        settings |= {"rosh": shell, "bash": find_bash(), "description": _TOOL}
    source = (_PLUGINS / f"{wish.client}.js").read_text()
    place = f"{folder}/{'extensions' if wish.client == 'pi' else 'plugins'}/rosh.js"
    scripts[place] = _heading(wish, "//") + source.replace(
        "SETTINGS", json.dumps(settings, indent=2)
    )
    return scripts


def _hook_command(wish: Wish) -> str:
    words = programs.roshctl(wish.policy, "hook", wish.client)
    # Only status 2 blocks, and a roshctl that is gone or killed cannot give it.
    return join([*words, "--plan-only"] if wish.plan_only else words) + " || exit 2"


def _hook(wish: Wish, folder: str, environment: Mapping[str, str]) -> Setting:
    command = _hook_command(wish)
    handler = {"type": "command", "command": command}

    def listed(file: str, event: str, entry: dict[str, Any]) -> Setting:
        return Setting(file, ("hooks", event), entry, listed=True)

    match wish.client:
        case "claude":
            return listed(
                f"{folder}/settings.json", "PreToolUse", {"matcher": "Bash", "hooks": [handler]}
            )
        case "codex":
            entry = {"matcher": "Bash", "hooks": [handler]}
            return listed(f"{folder}/hooks.json", "PreToolUse", entry)._replace(mark=False)
        case "gemini":
            entry = {"matcher": "run_shell_command", "hooks": [{"name": "rosh"} | handler]}
            return listed(f"{folder}/settings.json", "BeforeTool", entry)._replace(
                comments=True, mark=False
            )
        case "copilot":
            setting = listed(
                f"{folder}/hooks/rosh.json", "preToolUse", {"type": "command", "bash": command}
            )
            return setting._replace(empty=_VERSIONED)
        case "vscode":  # which reads a user's hooks from Copilot's default folder
            file = f"{homes.home(environment)}/.copilot/hooks/rosh-vscode.json"
            return listed(file, "PreToolUse", handler)._replace(empty=_VERSIONED)
    guarded = {"command": command, "matcher": "Shell", "failClosed": True}
    return listed(f"{folder}/hooks.json", "preToolUse", guarded)._replace(
        empty=_VERSIONED, mark=False
    )
