"""The clients' hooks. A module for each knows its event, its answer and its own rules.

`ruling.py` decides, in the same way for all. Each client checks its own rules only after the hook
has rewritten the line, when they no longer match. So the hook reads them, and rosh enforces them.
"""

import importlib
from typing import cast

from rosh.clients.hooks.events import Dialect, Event

CLIENTS = ("claude", "codex", "gemini", "copilot", "vscode", "cursor", "opencode", "pi")
CURSOR_EVENTS = ("preToolUse", "beforeShellExecution")
VSCODE_TERMINALS = ("run_in_terminal", "runTerminalCommand")
VSCODE_OTHER_WAYS = ("send_to_terminal", "create_and_run_task")


def sender(event: Event, client: str) -> str:
    """Cursor and VS Code also load other clients' hooks, and send them events of their own."""
    if event.get("tool_name") in (*VSCODE_TERMINALS, *VSCODE_OTHER_WAYS):
        return "vscode"
    if event.get("hook_event_name") in CURSOR_EVENTS and "toolName" not in event:
        return "cursor"
    return client


def dialect(client: str) -> Dialect:
    return cast(Dialect, importlib.import_module(f"{__name__}.{client}"))
