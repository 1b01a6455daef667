"""The texts of `help` and `why`."""

import shutil
import textwrap
from collections.abc import Mapping

from rosh.advice import advise, wording
from rosh.advice.trial import Trials
from rosh.base.text import escape
from rosh.core.messages import details
from rosh.judge.judgement import Judgement
from rosh.policy.entry import Entry
from rosh.repl.plan import OWN
from rosh.repl.usable import LIMITED, Probe
from rosh.session import Session

_KEYS = (
    "Tab completes, Ctrl-R searches the history, Right takes a suggestion, and Alt-Enter starts a "
    "new row. `set -o vi` switches to vi's keys."
)


def overview(session: Session, piped: bool) -> list[str]:
    """In a pipe each program has its own row and summary, for `help | grep`."""
    programs = {name: text for name, text in Probe(session).programs().items() if name not in OWN}
    limited = {name: text for name, text in programs.items() if text.endswith(LIMITED)}
    lists = {
        f"The policy {session.policy.name} lets these run, without the options that write:": {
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


def describe(session: Session, words: list[str]) -> list[str]:
    """One command or subcommand: what of it may be used, and what may not."""
    command, probe = " ".join(words), Probe(session)
    if command in OWN:
        return _wrap(f"{command} {OWN[command]}", "")
    entry: Entry | None = session.policy.commands.get(words[0])
    for word in words[1:]:
        entry = entry.subcommands.get(word) if entry else None
    rows = _wrap(f"{command} {entry.summary}", "") if entry else []
    if not probe.leads_somewhere(command, entry):
        reasons = session.preview(command).reasons[:1]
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
    lift = next((name for name, spec in entry.options.items() if spec.lifts and not spec.roles), "")
    options = probe.options(command, entry) | probe.options(f"{command} {lift}", entry)
    specs = dict.fromkeys(options.values())
    refused = {
        ", ".join(spec.names): (spec.refuse or "writes a file")
        + (", given some values" if spec.when or spec.unless else "")
        for name, spec in entry.options.items()
        if name not in options and (spec.refuse or "OUTPUT" in spec.roles)
    }
    sections = {
        "Subcommands": _table(probe.subcommands(command, entry)),
        "Options": _table({", ".join(spec.names): spec.summary for spec in specs if spec.summary}),
        "Further options": _wrap(
            " ".join(n for n, spec in options.items() if not spec.summary), "  "
        ),
        "Refused": _table(refused),
        "Examples": [f"  {escape(line)}" for line in entry.allows if probe.allows(line)][:3],
    }
    for title, body in sections.items():
        rows += ["", f"{title}:", *body] if body else []
    return rows


def explain(text: str, judgement: Judgement, session: Session) -> list[str]:
    """Every reason for a refusal, with the rule behind it and what could change it."""
    rows = []
    for reason in judgement.refusals:
        rows += [escape(reason.message), *details(text, reason)]
        rows += [f"  decided by: {escape(reason.rule.text)}"] if reason.rule else []
    if judgement.syntax:
        outlook = "No policy or approval can make this text run as it is written."
    elif judgement.verdict == "deny":
        outlook = f"The policy {session.policy.name} denies this, so no approval can make it run."
    elif session.policy.locked and session.policy.approvers:
        asking = wording.asking_the_group(session.policy.approvers)
        outlook = f"The policy {session.policy.name} is locked; {asking}."
    elif session.policy.locked:
        outlook = (
            f"The policy {session.policy.name} is locked; only an administrator can change it."
        )
    elif session.ask:
        outlook = f"Under the policy {session.policy.name}, this runs only if you approve it."
    else:
        outlook = (
            f"Under the policy {session.policy.name}, this runs only if a person approves it: "
            "start rosh with --ask, or run `roshctl approve` in another terminal."
        )
    rows += _wrap(outlook, "")
    trials = Trials(session.context)
    if not judgement.syntax and (change := advise(session.decide(text), trials)):
        rows += [
            "To permit it for good, run outside rosh:",
            f"  {escape(wording.command(change, trials))}",
        ]
    return rows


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
