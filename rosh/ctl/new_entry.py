"""roshctl policy new: draft a catalogue entry from a program's --help, for a person to finish."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping

from rosh.advice import wording
from rosh.advice.change import Change
from rosh.advice.trial import Trials
from rosh.base.errors import UsageError
from rosh.ctl.output import say
from rosh.policy import drafting, editing, manuals
from rosh.policy.model import Rule
from rosh.policy.validation import checked_toml
from rosh.run.permit import Streams
from rosh.session import Session

SECONDS = 10  # for one help text; and once they have passed, no further subcommand is asked
_MOST_BYTES = 1 << 20


def draft(name: str, environment: Mapping[str, str], folder: str) -> str:
    """The text of the entry. Raises UsageError."""
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise UsageError(f"`{name}` is not a program's name; give the name alone, with no folder")
    session = Session(environment, folder)
    if entry := session.policy.commands.get(name):
        raise UsageError(f"`{name}` is described already, in {entry.source}")
    trials = Trials(session.context)
    if opt_ins := trials.opt_ins_for([name]):  # a drafted entry would cut it off from its service
        advice = wording.command(Change(opt_ins), trials)
        raise UsageError(f"rosh ships an entry for `{name}`; to use it, run: {advice}")
    if not shutil.which(name, path=session.context.environment["PATH"]):
        raise UsageError(f"`{name}` is not in PATH, of which rosh leaves out the project's folders")
    _confine(session, name)
    text = _help(session, name)
    subcommands = manuals.subcommands(text)
    if not subcommands and not any(manuals.options(text)):
        last = "".join(text.strip().splitlines()[-1:])[:200] or "nothing"
        raise UsageError(f"`{name} --help` lists no options and no subcommands; it printed: {last}")
    inner, end = {}, time.monotonic() + SECONDS
    for (word, *_), summary in subcommands.items():
        if time.monotonic() < end and not drafting.seems_to_change(word, summary):
            inner[word] = _help(session, f"{name} {word}")
    return drafting.entry_text(name, text, inner)


def _confine(session: Session, name: str) -> None:
    """Let the program run, but only in the sandbox: it may take --help for a file's name."""
    rule = Rule(f"{name} *", "allow", "", True, "roshctl policy new")
    policy = session.policy._replace(
        rules=(*session.policy.rules, rule),
        sandbox="required",
        writes="refused",
        limits={**session.policy.limits, "seconds": SECONDS},
    )
    session.context = session.context._replace(policy=policy)


def _help(session: Session, command: str) -> str:
    decision = session.decide(f"{command} --help 2>&1 | head -c {_MOST_BYTES}")
    if refusals := decision.judgement.refusals:
        raise UsageError(f"`{command} --help` cannot be run: {refusals[0].message}")
    clearance = session.clear(decision)
    if not clearance.permit:
        raise UsageError(f"nothing was run: {clearance.judgement.refusals[0].message}")
    with open(os.devnull) as nothing, tempfile.TemporaryFile("w+", errors="replace") as output:
        streams = Streams(nothing.fileno(), output.fileno(), output.fileno(), background=False)
        for note in session.run(clearance, streams).notes:
            if note.code == "limit":
                raise UsageError(f"`{command} --help` did not finish: {note.message}")
        output.seek(0)
        return re.sub(r"\x1b\[[\d;]*m|.\x08", "", output.read())  # colours and overstrikes


def save(name: str, text: str, policy_file: str) -> None:
    """Put the entry into the catalogue of the user's policy, and say what is left to do."""
    table = checked_toml(f"the draft for {name}", text.encode(), "command")
    path = os.path.join(editing.own_catalogue(policy_file), f"{name}.toml")
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(f"{path} already exists, and was left as it is") from None
    options, subcommands = table.get("options", {}), table.get("subcommands", {})
    refused = [
        key.partition("=")[0].rstrip("[").split()[-1]
        for key, value in (options | subcommands).items()
        if "OUTPUT" in key or (isinstance(value, dict) and "refuse" in value)
    ]
    say(
        f"created {path}: {len(options)} options, {len(subcommands)} subcommands",
        f"Refused, since they seem to write: {', '.join(refused) or 'none'}",
        f"The rest of {name} is allowed, in the kernel sandbox. The file says how to finish it.",
    )
