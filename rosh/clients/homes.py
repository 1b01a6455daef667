"""The folders in which the clients keep their settings, moved by the variables that they heed."""

import os
from collections.abc import Mapping

from rosh.base import user


def home(environment: Mapping[str, str]) -> str:
    return (environment.get("HOME") or user.home()).rstrip("/")


def configuration(program: str) -> str:
    """The folder of a program that follows the platform's convention."""
    import platformdirs  # late, since most hooks have no use for it

    return platformdirs.user_config_dir(program, appauthor=False)


def pi(environment: Mapping[str, str]) -> str:
    return _placed(environment, "PI_CODING_AGENT_DIR", "~/.pi/agent")


def claude(environment: Mapping[str, str]) -> str:
    return _placed(environment, "CLAUDE_CONFIG_DIR", "~/.claude")


def codex(environment: Mapping[str, str]) -> str:
    return _placed(environment, "CODEX_HOME", "~/.codex")


def gemini(environment: Mapping[str, str]) -> str:
    return _placed(environment, "GEMINI_CLI_HOME", "~") + "/.gemini"


def copilot(environment: Mapping[str, str]) -> str:
    return _placed(environment, "COPILOT_HOME", "~/.copilot")


def cursor(environment: Mapping[str, str]) -> str:
    return _placed(environment, "CURSOR_CONFIG_DIR", "~/.cursor")


def cline(environment: Mapping[str, str]) -> str:
    """Since version 4, Cline's editor extensions and its command share this folder."""
    top = _placed(environment, "CLINE_DIR", "~/.cline")
    return _placed(environment, "CLINE_DATA_DIR", f"{top}/data")


def cline_servers(environment: Mapping[str, str]) -> str:
    usual = f"{cline(environment)}/settings/cline_mcp_settings.json"
    return _placed(environment, "CLINE_MCP_SETTINGS_PATH", usual)


def vscode() -> str:
    return f"{configuration('Code')}/User"


def _placed(environment: Mapping[str, str], variable: str, default: str) -> str:
    named = environment.get(variable) or default
    return os.path.abspath(home(environment) + named[1:] if f"{named}/".startswith("~/") else named)
