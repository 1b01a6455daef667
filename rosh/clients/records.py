"""What `roshctl setup` did for a client, kept so that it can be checked and taken back."""

import importlib.util
import json
import os
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rosh.base import places
from rosh.base.errors import UsageError
from rosh.clients import settings
from rosh.clients.agents import Way
from rosh.clients.plans import Plan
from rosh.clients.settings import Setting

NO_MCP = (
    "the server needs the extra `mcp`; in rosh's source, run pip install '.[mcp]', "
    "or pipx install --force '.[mcp]'"
)


class Record(NamedTuple):
    plan: Plan
    program: str  # the rosh that the plan starts
    policy: str | None
    before: str | None  # the settings file's text; None if there was no such file
    folders: list[str]  # made for the plan's files
    way: Way | None = None  # None in a record that an earlier release wrote
    plan_only: bool = False


def file(client: str, environment: Mapping[str, str]) -> str:
    return f"{places.state(environment)}/clients/{client}.json"


def dump(record: Record) -> str:
    setting = record.plan.setting and record.plan.setting._asdict()
    plan = record.plan._asdict() | {"setting": setting}
    return json.dumps(record._asdict() | {"plan": plan}, indent=2) + "\n"


def load(client: str, environment: Mapping[str, str]) -> Record | None:
    path = file(client, environment)
    try:
        record = json.loads(Path(path).read_bytes())
        plan = Plan(**record["plan"])
        if fields := record["plan"]["setting"]:
            plan = plan._replace(setting=Setting(**fields | {"keys": tuple(fields["keys"])}))
        return Record(**record | {"plan": plan})
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise UsageError(f"{path} is damaged; remove it, and set {client} up again") from None


def fault(record: Record) -> str | None:
    """Why the client no longer reaches rosh, if it does not."""
    for path in (record.program, *record.plan.scripts):
        if not os.access(path, os.X_OK):
            return f"{path} is missing or not executable"
    if setting := record.plan.setting:
        path = setting.file
        text = Path(path).read_bytes().decode(errors="replace") if os.path.exists(path) else None
        if settings.applied(text, setting) != text:
            return f"{path} no longer points at rosh"
        if switch := _switched_off(setting, str(text)):
            return f"`{switch}` in {path} switches it off"
        if record.way == "mcp" and not importlib.util.find_spec("mcp"):
            return NO_MCP
        if path.endswith("/hooks.json") and setting.keys[-1] == "PreToolUse":  # only Codex's
            return _untrusted(setting, str(text))
    return None


def _switched_off(setting: Setting, text: str) -> str | None:
    """The key by which the same file turns rosh's entry off, or turns all hooks off."""
    entry = settings.entry(text, setting)
    if not isinstance(entry, dict):
        return None
    switches = {"disabled": entry.get("disabled"), "enabled": entry.get("enabled") is False}
    if setting.keys[0] == "hooks":
        value = partial(settings.value_at, text, setting.file)
        switches |= {
            # Claude Code does not wait for such a hook's answer.
            "async": any(handler.get("async") for handler in entry.get("hooks", ())),
            "disableAllHooks": value("disableAllHooks"),
            "hooksConfig.enabled": value("hooksConfig", "enabled") is False,
            "hooksConfig.disabled": "'rosh'" in str(value("hooksConfig", "disabled")),
        }
    return next((key for key, off in switches.items() if off), None)


def _untrusted(setting: Setting, text: str) -> str | None:
    """Codex passes over a hook, without a word, until a person has trusted it."""
    place = settings.place_in_list(text, setting)
    try:
        config = tomllib.loads(Path(setting.file).with_name("config.toml").read_text("utf-8-sig"))
        state = config["hooks"]["state"][f"{setting.file}:pre_tool_use:{place}:0"]
        if state["trusted_hash"] and state.get("enabled", True):
            return None
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        pass
    return "its hook is written, but Codex runs it only once you trust it under /hooks"
