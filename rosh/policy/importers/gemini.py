"""Gemini CLI's policy files, as rosh's rules. The match with the highest priority wins."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rosh.policy.importers import regexes, wildcards
from rosh.policy.importers.conversion import WEAKEST_FIRST, Conversion
from rosh.policy.model import Table
from rosh.policy.validation import checked_toml

if TYPE_CHECKING:
    from collections.abc import Iterable

    from rosh.base.terms import Verdict

_VERDICTS: dict[str, Verdict] = {"allow": "allow", "ask_user": "ask", "deny": "deny"}
_SHELL = {"run_shell_command", "ShellTool", "*"}
_CONDITIONS = ("commandPrefix", "commandRegex", "argsPattern")
_KEYS = {
    *_CONDITIONS,
    *("toolName", "decision", "priority", "denyMessage", "deny_message", "name", "description"),
    *("modes", "subagent", "interactive", "mcpName", "toolAnnotations"),
    *("allowRedirection", "allow_redirection"),
    *("allowCommandSubstitution", "allow_command_substitution"),
}


def convert(path: str, text: str) -> Conversion:
    conversion = Conversion("Gemini CLI")
    add(conversion, rules(conversion, path, text))
    return conversion


def rules(conversion: Conversion, path: str, text: str) -> list[Table]:
    """A file's rules, weakest first."""
    table = checked_toml(path, text.encode(), "gemini")
    for key in table.keys() - {"rule"}:
        conversion.leave_out(key, "deny", "rosh reads only [[rule]]")
    return sorted(table.get("rule", []), key=strength)


def strength(rule: Table) -> tuple[int, int]:
    return rule.get("priority", 0), WEAKEST_FIRST.index(_VERDICTS[rule["decision"]])


def has_condition(rule: Table) -> bool:
    return any(key in rule for key in _CONDITIONS)


def add(conversion: Conversion, weakest_first: Iterable[Table]) -> None:
    for rule in weakest_first:
        verdict, tools = _VERDICTS[rule["decision"]], _listed(rule.get("toolName", "*"))
        conditions = [text for key in _CONDITIONS for text in _listed(rule.get(key, []))]
        what = ", ".join(tools) + (f": {', '.join(conditions)}" if conditions else "")
        modes = rule.get("modes") or ["default"]
        sometimes = "default" not in modes or "subagent" in rule or "interactive" in rule
        others = "mcpName" in rule or "toolAnnotations" in rule
        if others or not (_SHELL | {"read_file"}).intersection(tools):
            conversion.pass_over(what)
        elif verdict == "allow" and (unknown := rule.keys() - _KEYS):
            # If it is a misspelt condition, the rule would allow every command.
            conversion.leave_out(what, verdict, f"rosh does not know its key `{min(unknown)}`")
        elif sometimes and (verdict == "allow" or not conditions):
            conversion.leave_out(what, verdict, "it holds only in some modes or subagents")
        else:
            if _SHELL.intersection(tools):
                _add_commands(conversion, rule, what, verdict)
            if "read_file" in tools or ("*" in tools and "argsPattern" in rule):
                _add_reads(conversion, rule, what, verdict)


def _add_commands(conversion: Conversion, rule: Table, what: str, verdict: Verdict) -> None:
    reason = rule.get("denyMessage", "")
    expression = rule.get("commandRegex", "")
    if verdict == "allow" and expression.startswith("^"):
        conversion.leave_out(what, verdict, "it never matches in Gemini CLI, for its `^`")
    elif "commandPrefix" in rule:
        for prefix in _listed(rule["commandPrefix"]):
            conversion.add_prefix(prefix.strip(), verdict, reason)
    elif "commandRegex" in rule:
        found = _within_quotes(regexes.from_start(rule["commandRegex"]))
        if verdict == "allow" and "$" in expression:
            conversion.notes.append(
                f"`{what}`: its `$` ends the command here, but not in Gemini CLI"
            )
        conversion.add_expression(what, found, verdict, reason)
    elif "argsPattern" in rule:
        conversion.add_expression(what, _argument(rule["argsPattern"], "command"), verdict, reason)
    else:
        conversion.add("rules", "*", verdict, reason)


def _add_reads(conversion: Conversion, rule: Table, what: str, verdict: Verdict) -> None:
    if verdict == "allow":
        conversion.leave_out(what, verdict, "rosh reads whatever no rule refuses")
    elif "argsPattern" not in rule:
        conversion.add("paths", "*", verdict)
    elif found := _argument(rule["argsPattern"], "file_path"):
        reason = rule.get("denyMessage", "")
        wildcards.add_paths(conversion, "paths", [(text, verdict, reason) for text in found.texts])
    elif '"command"' not in rule["argsPattern"]:
        conversion.leave_out(what, verdict, "its expression cannot be written with wildcards")


def _argument(expression: str, name: str) -> regexes.Patterns | None:
    """An `argsPattern` is searched for in the call's JSON. These are patterns over one value."""
    if not (found := regexes.from_start(expression)):
        return None
    key = rf'"{name}" ?: ?"'
    if all(re.search(key, text) for text in found.texts):
        values = [re.split(key, text, maxsplit=1)[1] for text in found.texts]
        return _within_quotes(regexes.Patterns(values, found.exact))
    if any(re.search('" ?:', text) for text in found.texts):
        return None
    anywhere = ["*" + text.lstrip('*"') for text in found.texts]
    return _within_quotes(regexes.Patterns(anywhere, False))


def _within_quotes(found: regexes.Patterns | None) -> regexes.Patterns | None:
    """In the JSON, a quote ends the value, and a backslash starts an escape."""
    if not found:
        return None
    texts = [re.sub(r"\\.*", "*", text).partition('"')[0] for text in found.texts]
    exact = found.exact and not any("\\" in text for text in found.texts)
    return regexes.Patterns(texts, exact) if all(text.strip("*? ") for text in texts) else None


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
