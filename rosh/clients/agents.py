"""The agents that `roshctl setup` knows, and the ways in which each can reach rosh."""

import os
import shutil
from collections.abc import Mapping
from typing import Literal, NamedTuple

from rosh.clients import homes

# `steps` are printed for a person to follow. roshctl makes the other changes itself.
# `both` is the shell and the hook, for a client whose shell is rosh only under another command.
Way = Literal["shell", "hook", "both", "extension", "mcp", "steps"]


class Agent(NamedTuple):
    title: str
    ways: tuple[Way, ...]  # the first is the default
    commands: tuple[str, ...]  # the agent is installed if one of these is on PATH
    planning: Way | None = None  # the way that can apply rosh to its read-only mode alone

    @property
    def is_automatic(self) -> bool:
        return self.ways != ("steps",)


AGENTS = {
    "pi": Agent("pi", ("shell", "extension"), ("pi",), "extension"),
    "opencode": Agent("opencode", ("shell",), ("opencode",), "extension"),
    "gemini": Agent("Gemini CLI", ("both", "hook", "shell"), ("gemini",)),
    "claude": Agent("Claude Code", ("shell", "hook"), ("claude",), "hook"),
    "codex": Agent("Codex", ("hook", "steps"), ("codex",), "hook"),
    "copilot": Agent("Copilot CLI", ("hook",), ("copilot",)),
    "vscode": Agent("VS Code", ("hook",), ("code", "code-insiders")),
    "cursor": Agent("Cursor", ("hook",), ("cursor", "cursor-agent")),
    "amp": Agent("Amp", ("mcp",), ("amp",)),
    "cline": Agent("Cline", ("mcp",), ("cline",)),
    "kiro": Agent("Kiro", ("mcp",), ("kiro", "kiro-cli")),
    "openhands": Agent("OpenHands", ("mcp",), ("openhands",)),
    "qwen": Agent("Qwen Code", ("mcp",), ("qwen",)),
    "windsurf": Agent("Windsurf", ("mcp",), ("windsurf",)),
    "zed": Agent("Zed", ("mcp",), ("zed", "zeditor")),
    "aider": Agent("aider", ("steps",), ("aider",)),
    "goose": Agent("goose", ("steps",), ("goose",)),
    "mini-swe-agent": Agent("mini-swe-agent", ("steps",), ("mini-swe-agent",)),
    "mcp": Agent("any other client of MCP", ("steps",), ()),
}


def folder_of(client: str, environment: Mapping[str, str]) -> str | None:
    """Where a client keeps its settings, if roshctl has to know."""
    home = homes.home(environment)
    folders = {
        "pi": homes.pi(environment),
        "opencode": homes.configuration("opencode"),
        "gemini": homes.gemini(environment),
        "claude": homes.claude(environment),
        "codex": homes.codex(environment),
        "copilot": homes.copilot(environment),
        "vscode": homes.vscode(),
        "cursor": f"{home}/.cursor",
        "amp": homes.configuration("amp"),
        "cline": homes.cline(environment),
        "kiro": f"{home}/.kiro",
        "openhands": f"{home}/.openhands",
        "qwen": f"{home}/.qwen",
        "windsurf": f"{home}/.codeium/windsurf",
        "zed": homes.configuration("zed"),
        "goose": homes.configuration("goose"),
        "mini-swe-agent": homes.configuration("mini-swe-agent"),
    }
    return folders.get(client)


def is_here(client: str, environment: Mapping[str, str]) -> bool:
    path, folder = environment.get("PATH"), folder_of(client, environment)
    on_path = any(shutil.which(command, path=path) for command in AGENTS[client].commands)
    return on_path or (folder is not None and os.path.isdir(folder))
