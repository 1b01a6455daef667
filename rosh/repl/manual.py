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
from rosh.repl.usable import Probe

_KEYS = (
    "Tab completes, Ctrl-R searches the history, Right takes a suggestion, and Alt-Enter starts a "
    "new row. `set -o vi` switches to vi's keys."
)


def overview(shell: Shell, piped: bool) -> list[str]:
    """In a pipe each program has its own row and summary, for `help | grep`."""
    programs = Probe(shell).programs()
    return [
        *_wrap(f"The policy {shell.policy.name} lets these run, in forms that only read:", ""),
        *(_table(programs) if piped else _wrap(" ".join(programs), "  ")),
        "",
        "The prompt's own commands:",
        *_table(OWN),
        "",
        *_wrap(_KEYS, ""),
    ]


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
        return rows
    if not entry:
        return _wrap(
            f"{command} is allowed by a rule of the policy, which does not describe it", ""
        )

    options = probe.options(command, entry)
    slots = dict.fromkeys(options.values())
    refused = {
        ", ".join(slot.names): slot.refuse or "writes a file"
        for name, slot in entry.options.items()
        if name not in options and (slot.refuse or "OUTPUT" in slot.roles)
    }
    sections = {
        "Subcommands": _table(probe.subcommands(command, entry)),
        "Options": _table({", ".join(slot.names): slot.summary for slot in slots if slot.summary}),
        "Also allowed": _wrap(" ".join(n for n, slot in options.items() if not slot.summary), "  "),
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
        outlook = "Bash would not accept this text."
    elif verdict.verdict == "deny":
        outlook = f"The policy {shell.policy.name} denies this, so no approval can make it run."
    elif shell.policy.locked:
        outlook = f"The policy {shell.policy.name} is locked; only an administrator can change it."
    else:
        outlook = (
            f"Under the policy {shell.policy.name}, this runs only if a person approves it: start "
            "rosh with --ask, or run `roshctl approve` in another terminal."
        )
    return [*rows, *_wrap(outlook, "")]


def _table(rows: Mapping[str, str]) -> list[str]:
    width = min(24, max(map(len, rows), default=0))
    return [escape(f"  {name:{width}}  {text}".rstrip()) for name, text in rows.items()]


def _wrap(text: str, indent: str) -> list[str]:
    width = min(100, shutil.get_terminal_size().columns - 1)
    return textwrap.wrap(
        escape(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
