"""The actions of `roshctl policy` that edit the user's own policy file.

Each imports the TOML editor only when it runs, since the other actions have no use for it.
"""

import argparse
import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from rosh.advice import wording
from rosh.advice.change import Change
from rosh.advice.trial import Trials
from rosh.base import process, settings_file
from rosh.base.errors import UsageError
from rosh.core.context import load_context
from rosh.ctl.output import say
from rosh.policy import layers
from rosh.policy.files import present
from rosh.policy.model import Table


def init(_: argparse.Namespace) -> int:
    from rosh.policy.editing import TEMPLATE

    path = _own_file()
    if present(path):
        raise UsageError(f"{path} already exists, and was left as it is")
    settings_file.write(path, TEMPLATE)
    say(f"created {path}")
    return 0


def add(arguments: argparse.Namespace) -> int:
    from rosh.policy.editing import add_rule

    path, pattern, verdict = _own_file(), arguments.pattern.strip(), arguments.action
    if not pattern:
        raise UsageError("a pattern cannot be empty")
    if not (pattern + (arguments.reason or "")).isprintable():
        raise UsageError("a pattern and its reason must be printable text")
    if arguments.unconfined and arguments.path:
        raise UsageError("--unconfined is for a pattern over commands, not over paths")
    details: Table = {"reason": arguments.reason} if arguments.reason else {}
    if arguments.unconfined:
        details["confine"] = False
    with _alone_with(path):
        rule = {"verdict": verdict, **details} if details else verdict
        add_rule(path, "paths" if arguments.path else "rules", pattern, rule)
    say(f'{path}: {json.dumps(pattern, ensure_ascii=False)} = "{verdict}"')
    if arguments.unconfined:
        say("It runs outside the sandbox, with all of your rights.")
    elif verdict == "allow" and not arguments.path:
        say(*_outlook(pattern))
    return 0


def _outlook(pattern: str) -> list[str]:
    """What a command that only a rule allows can do, and what it would take to do more."""
    rows = ["It runs confined: it cannot write, and has no network and no sockets."]
    if "*" not in pattern:
        rows.append(f"The rule matches only these exact words; '{pattern} *' takes any arguments.")
    trials, words = Trials(load_context(process.environment(), process.folder())), pattern.split()
    if opt_ins := trials.opt_ins_for(words[:1]):
        rows.append(f"So {words[0]} will not reach its service. Its reading forms do after:")
        rows.append(f"  {wording.command(Change(opt_ins), trials)}")
    elif trials.reaches_out(words):
        rows.append(f"So {words[0]} will fail. This lifts the sandbox for it, also for changes:")
        rows.append(f"  {wording.command(Change(unconfined=(pattern,)), trials)}")
    return rows


def use(arguments: argparse.Namespace) -> int:
    from rosh.policy import editing

    path, names = _own_file(), list(dict.fromkeys(arguments.names))
    for name in names:
        if layers.is_file(name):
            raise UsageError(f"`{name}` is a file; add it to `extends` in {path}")
        if not layers.shipped(name):
            raise UsageError(layers.unknown(name))
    with _alone_with(path):
        before = editing.use(path, names)
    say(f"{path}: extends = {json.dumps(names)}")
    if dropped := [name for name in before if name not in (*names, "readonly")]:
        both = " ".join(dict.fromkeys([*before, *names]))
        say(f"No longer in use: {', '.join(dropped)}. To add instead: roshctl policy use {both}")
    if chosen := process.environment().get("ROSH_POLICY"):
        say(f"ROSH_POLICY is set, so this shell stays with {chosen}; opt-in files still apply.")
    return 0


def new(arguments: argparse.Namespace) -> int:
    from rosh.ctl import new_entry

    path = _own_file()
    text = new_entry.draft(arguments.program, process.environment(), process.folder())
    with _alone_with(path):
        new_entry.save(arguments.program, text, path)
    return 0


def _own_file() -> str:
    if layers.is_locked():
        raise UsageError(
            "the system policy is locked, so your own file would be ignored; "
            f"an administrator can edit {layers.SYSTEM_FOLDER}"
        )
    return layers.user_file(process.environment())


@contextmanager
def _alone_with(path: str) -> Iterator[None]:
    """Lock the file's folder, so that two edits at once cannot overwrite each other."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
