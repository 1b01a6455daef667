"""What every client's hook has in common: a call of its shell tool, and rosh's ruling on it."""

import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Protocol

from rosh.base import process
from rosh.base.errors import UsageError
from rosh.policy.importers.conversion import Conversion

Event = dict[str, Any]


class ShellCall(NamedTuple):
    line: str
    folder: str
    arguments: Event  # all of the tool's, with the line as `command`
    # Whether the hook can open the client's own dialog, and a person is there to answer it.
    dialog: Literal["attended", "unattended", "none"] = "none"
    rewritable: bool = True
    mode: Literal["plan", "other", "unknown"] = "unknown"


class Ruling(NamedTuple):
    # `pass` leaves the line as it is, to the client's own rules.
    kind: Literal["allow", "ask", "deny", "pass"]
    reason: str = ""
    arguments: Event | None = None  # the tool's, with the line rewritten to run through rosh
    remark: str = ""  # for the model


PASS = Ruling("pass")


class Dialect(Protocol):
    """What the module of each client has."""

    def read(self, event: Event) -> ShellCall | Ruling:
        """The call of the shell tool. For any other tool, the ruling. Raises UsageError."""

    def own_rules(
        self, event: Event, call: ShellCall, environment: Mapping[str, str], /
    ) -> Conversion:
        """The client's refusals, and the exceptions to them. Raises PolicyError."""

    def write(self, ruling: Ruling) -> Event | None: ...


def tool_of(event: Event, expected: str, key: str = "tool_name") -> str:
    if not isinstance(tool := event.get(key), str):
        raise UsageError(f"its input has no `{key}`")
    if event.get("hook_event_name", expected) != expected:
        raise UsageError(f"it answers only {expected}")
    return tool


def shell_call(arguments: Any, folder: Any) -> ShellCall:
    if not isinstance(arguments, dict) or not isinstance(line := arguments.get("command"), str):
        raise UsageError("its input has no `tool_input.command`")
    folder = folder or process.folder()
    if not (isinstance(folder, str) and os.path.isabs(folder) and os.path.isdir(folder)):
        raise UsageError(f"`cwd` is not the whole path of a folder: {folder}")
    return ShellCall(line, folder, arguments)


def moved(call: ShellCall, folder: Any) -> ShellCall:
    """The call in the folder that its own arguments name, if they do."""
    return shell_call(call.arguments, os.path.join(call.folder, folder)) if folder else call


def pre_tool_use(ruling: Ruling, decides: bool = True) -> Event | None:
    """The answer that Claude Code defined, and that Codex and VS Code took over."""
    if ruling.kind == "pass":
        return None
    output: Event = {"hookEventName": "PreToolUse"}
    if decides:
        output |= {"permissionDecision": ruling.kind, "permissionDecisionReason": ruling.reason}
    if ruling.arguments:
        output["updatedInput"] = ruling.arguments
    if ruling.remark:
        output["additionalContext"] = ruling.remark
    return {"hookSpecificOutput": output}
