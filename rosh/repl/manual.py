"""The texts of `help` and `why`."""

import shutil
import textwrap
from collections.abc import Mapping

from rosh.judge.disk import Disk
from rosh.judge.verdict import Verdict
from rosh.line import Shell
from rosh.messages import details, escape
from rosh.policy.entry import Entry
from rosh.repl.plan import OWN
from rosh.repl.usable import LIMITED, Probe

_KEYS = (
    "Tab completes, Ctrl-R searches the history, Right takes a suggestion, and Alt-Enter starts a "
    "new row. `set -o vi` switches to vi's keys."
)


def overview(shell: Shell, piped: bool) -> list[str]:
    """In a pipe each program has its own row and summary, for `help | grep`."""
    programs = {name: text for name, text in Probe(shell).programs().items() if name not in OWN}
    limited = {name: text for name, text in programs.items() if text.endswith(LIMITED)}
    lists = {
        f"The policy {shell.policy.name} lets these run, without the options that write:": {
            name: text for name, text in programs.items() if name not in limited
        },
        "These run only in their reading forms; `help NAME` shows which:": limited,
    }
    rows = []
    for title, names in lists.items():
        if names:
            body = _table(names, wrapped=False) if piped else _wrap(" ".join(names), "  ")
            rows += [*_wrap(title, ""), *body, ""]
    return [*rows, "The prompt's own commands:", *_table(OWN), "", *_wrap(_KEYS, "")]


def describe(shell: Shell, words: list[str]) -> list[str]:
    """One command or subcommand: what of it may be used, and what may not."""
    command, probe = " ".join(words), Probe(shell)
    if command in OWN:
        return _wrap(f"{command} {OWN[command]}", "")
    entry: Entry | None = shell.policy.commands.get(words[0])
    for word in words[1:]:
        entry = entry.subcommands.get(word) if entry else None
    rows = _wrap(f"{command} {entry.summary}", "") if entry else []
    if not probe.leads_somewhere(command, entry):
        reasons = shell.check(command, Disk(walk=False)).reasons[:1]
        for reason in reasons:
            rows += _wrap(f"refused: {reason.message}", "")
            rows += _wrap(f"hint: {reason.hint}", "") if reason.hint else []
        if entry and (queries := probe.queries(command, entry)):
            rows += _wrap(f"allowed: {', '.join(queries)}", "")
        return rows
    if not entry:
        return _wrap(
            f"{command} is allowed by a rule of the policy, which does not describe it", ""
        )

    # The options of `tar` are allowed once one such as -t has made it a reading form.
    lift = next((name for name, slot in entry.options.items() if slot.lifts and not slot.roles), "")
    options = probe.options(command, entry) | probe.options(f"{command} {lift}", entry)
    slots = dict.fromkeys(options.values())
    refused = {
        ", ".join(slot.names): (slot.refuse or "writes a file")
        + (", given some values" if slot.when or slot.unless else "")
        for name, slot in entry.options.items()
        if name not in options and (slot.refuse or "OUTPUT" in slot.roles)
    }
    sections = {
        "Subcommands": _table(probe.subcommands(command, entry)),
        "Options": _table({", ".join(slot.names): slot.summary for slot in slots if slot.summary}),
        "Further options": _wrap(
            " ".join(n for n, slot in options.items() if not slot.summary), "  "
        ),
        "Refused": _table(refused),
        "Examples": [f"  {escape(line)}" for line in entry.allows if probe.allows(line)][:3],
    }
    for title, body in sections.items():
        rows += ["", f"{title}:", *body] if body else []
    return rows


def explain(text: str, verdict: Verdict, shell: Shell) -> list[str]:
    """Every reason for a refusal, with the rule behind it and what could change it."""
    rows = []
    for reason in verdict.reasons:
        if reason.verdict != "allow":
            rows += [escape(reason.message), *details(text, reason)]
            rows += [f"  decided by: {escape(reason.rule)}"] if reason.rule else []
    if verdict.syntax:
        outlook = "No policy or approval can make this text run as it is written."
    elif verdict.verdict == "deny":
        outlook = f"The policy {shell.policy.name} denies this, so no approval can make it run."
    elif shell.policy.locked:
        outlook = f"The policy {shell.policy.name} is locked; only an administrator can change it."
    elif shell.ask:
        outlook = f"Under the policy {shell.policy.name}, this runs only if you approve it."
    else:
        outlook = (
            f"Under the policy {shell.policy.name}, this runs only if a person approves it: start "
            "rosh with --ask, or run `roshctl approve` in another terminal."
        )
    return [*rows, *_wrap(outlook, "")]


def _table(rows: Mapping[str, str], wrapped: bool = True) -> list[str]:
    width = min(24, max(map(len, rows), default=0))
    flat = [f"  {name:{width}}  {text}".rstrip() for name, text in rows.items()]
    if not wrapped:
        return list(map(escape, flat))
    return [row for text in flat for row in _wrap(text, "", " " * (width + 4))]


def _wrap(text: str, indent: str, hanging: str = "") -> list[str]:
    width = min(100, shutil.get_terminal_size().columns - 1)
    hanging = hanging[: width // 2] or indent
    return textwrap.wrap(
        escape(text),
        width,
        initial_indent=indent,
        subsequent_indent=hanging,
        break_on_hyphens=False,
    )
