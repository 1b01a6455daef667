"""What points each client at rosh: the scripts to write, and the setting that names one."""

import os
import sysconfig
from collections.abc import Mapping
from shlex import join, quote
from typing import NamedTuple

from rosh.base import places
from rosh.base.errors import UsageError
from rosh.clients.settings import Setting
from rosh.run.launch import find_bash

CLIENTS = ("pi", "opencode", "gemini", "claude")
SIGNATURE = "# Written by `roshctl setup"

_GEMINI_SHELL = """\
# A script that begins `#!/usr/bin/env bash`, such as a version manager's shim, gets the real bash.
case $1 in /*) exec {bash} "$@" ;; esac
# The lines themselves must find the real bash too.
own={folder} rest=:$PATH:
case $rest in *:"$own":*) rest=${{rest%%:"$own":*}}:${{rest#*:"$own":}} ;; esac
rest=${{rest#:}} PATH=${{rest%:}}
"""
_GEMINI_STARTER = """\
[ -x {shell} ] || {{ echo "$0: run roshctl setup gemini --write again" >&2; exit 1; }}
PATH={folder}:$PATH exec gemini "$@"
"""


class Plan(NamedTuple):
    scripts: dict[str, str]  # by path
    setting: Setting | None
    start: str  # the command that starts the client


def program(name: str) -> str:
    """Where rosh or roshctl is installed."""
    return os.path.join(sysconfig.get_path("scripts"), name)


def rosh(policy: str | None, name: str = "rosh", *arguments: str) -> str:
    """Shell text that starts rosh or roshctl under a policy."""
    return join([program(name), *arguments, *(("--policy", policy) if policy else ())])


def plan(client: str, environment: Mapping[str, str], policy: str | None, hook: bool) -> Plan:
    """The client's shell is a script and not a link. If rosh is ever removed, a script fails,
    while the client would pass over a broken link and quietly run plain bash."""
    home = environment.get("HOME", "")
    if not home.startswith("/"):
        raise UsageError("HOME must name your home folder, which holds the client's settings")

    def placed(variable: str, default: str) -> str:
        named = environment.get(variable) or default
        return os.path.abspath(home + named[1:] if f"{named}/".startswith("~/") else named)

    folder = f"{places.config(environment)}/clients/{client}"
    # Gemini CLI and Claude Code take only a shell that is named bash.
    shell = f"{folder}/{'bash' if client in ('gemini', 'claude') else 'rosh'}"
    heading = f"#!/bin/sh\n{SIGNATURE} {client}`; --undo removes it.\n"
    last = f'exec {rosh(policy)} "$@"\n'
    scripts = {shell: heading + last}
    if client == "pi":
        file = placed("PI_CODING_AGENT_DIR", "~/.pi/agent") + "/settings.json"
        return Plan(scripts, Setting(file, ("shellPath",), shell, mark=False), client)
    if client == "opencode":
        stem = placed("XDG_CONFIG_HOME", "~/.config") + "/opencode/opencode"
        file = f"{stem}.jsonc" if os.path.exists(f"{stem}.jsonc") else f"{stem}.json"
        return Plan(scripts, Setting(file, ("shell",), shell, comments=True), client)
    if client == "gemini":
        if ":" in folder:
            raise UsageError(f"{folder} holds a colon, so it cannot be put on PATH")
        names = {"bash": quote(find_bash()), "folder": quote(folder), "shell": quote(shell)}
        starter = f"{home.rstrip('/')}/.local/bin/gemini-rosh"
        scripts[shell] = heading + _GEMINI_SHELL.format(**names) + last
        scripts[starter] = heading + _GEMINI_STARTER.format(**names)
        return Plan(scripts, None, quote(starter))
    file = placed("CLAUDE_CONFIG_DIR", "~/.claude") + "/settings.json"
    if not hook:
        return Plan(scripts, Setting(file, ("env", "CLAUDE_CODE_SHELL"), shell), client)
    # Only status 2 blocks, and a roshctl that is gone or killed cannot give it.
    command = rosh(policy, "roshctl", "hook", "claude") + " || exit 2"
    entry = {"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}
    return Plan({}, Setting(file, ("hooks", "PreToolUse"), entry, listed=True), client)
