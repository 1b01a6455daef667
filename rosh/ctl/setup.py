"""`roshctl setup`: point a coding agent or a login account at rosh. See docs/agents.md."""

import argparse
import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from rosh import clients
from rosh.base import process
from rosh.base.errors import UsageError
from rosh.base.text import escape, escape_rows
from rosh.clients import guidance, instructions, plans, programs, records, settings
from rosh.clients.agents import AGENTS, Way
from rosh.clients.plans import Wish
from rosh.ctl import login
from rosh.ctl.changes import Change, apply, edit, read
from rosh.policy.layers import is_file
from rosh.session import Session

Texts = dict[str, str | None]  # what each file is to hold; None stands for no file


_WAYS: dict[Way, tuple[str, str]] = {
    "shell": ("--shell", "make rosh its shell"),
    "hook": ("--hook", "set its hook"),
    "extension": ("--extension", "add the tool bash_readonly, beside its own bash"),
    "steps": ("--login-shell", "print the steps for an account whose shell is rosh"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    targets = parser.add_subparsers(metavar="CLIENT", dest="client")
    for client, agent in AGENTS.items():
        summary = (
            f"point {agent.title} at rosh"
            if agent.is_automatic
            else f"print the steps for {agent.title}"
        )
        target = targets.add_parser(client, help=summary, description=summary)
        target.set_defaults(write=False, undo=False, way=None, plan_only=False)
        action = target.add_mutually_exclusive_group()
        if agent.is_automatic:
            action.add_argument("--write", action="store_true", help="make the changes")
            action.add_argument("--undo", action="store_true", help="take the changes back")
        action.add_argument(
            "--instructions", action="store_true", help="print a few lines for the agent"
        )
        target.add_argument("--policy", metavar="NAME|FILE", help="use this policy for the client")
        for way in agent.ways:
            if way in _WAYS and (len(agent.ways) > 1 or way == "hook"):
                flag, effect = _WAYS[way]
                target.add_argument(flag, dest="way", action="store_const", const=way, help=effect)
        if agent.planning:
            target.add_argument(
                "--plan-only", action="store_true", help="apply rosh only in plan mode"
            )
        # These abbreviations must keep working, though --plan-only and --hook start the same way.
        target.add_argument("--p", dest="policy", help=argparse.SUPPRESS)
        target.add_argument("--h", action="help", help=argparse.SUPPRESS)
    summary = "make rosh an account's login shell"
    login.configure(targets.add_parser("login", help=summary, description=summary))


def run(arguments: argparse.Namespace) -> int:
    client, environment = arguments.client, process.environment()
    if client is None:
        _list(environment)
        return 0
    policy = arguments.policy
    if arguments.undo:
        _undo(client, environment)
        return 0
    if policy and is_file(policy):
        policy = os.path.abspath(policy)
    if arguments.instructions and not policy and (record := records.load(client, environment)):
        policy = record.policy
    session = Session(environment, process.folder(), policy)  # a bad policy stops here
    if arguments.instructions:
        _say(instructions.paragraph(session))
        return 0

    wish = Wish(client, _way(arguments, environment), policy, arguments.plan_only)
    if wish.way != "steps":
        _set_up(wish, environment, arguments.write, _proof(wish, session))
    elif arguments.write:
        raise UsageError("these steps are for you to take, so there is nothing to --write")
    else:
        _say(guidance.steps(client, policy))
    drafts = session.policy.writes == "draft"
    _say(f"\nThe boundary:\n{guidance.boundary(wish, drafts)}")
    if obstacle := session.context.no_sandbox:
        _say(f"There is no kernel sandbox here, since {obstacle}; see roshctl doctor.")
    again = ["roshctl", "setup", client, "--instructions"]
    if policy:
        again += ["--policy", policy]
    _say(f"\nTo tell the agent what to expect: {shlex.join(again)}")
    return 0


def _list(environment: Mapping[str, str]) -> None:
    rows = clients.in_use(environment)
    for client, _, detail in rows:
        _say(f"{client:16}{detail}")
    if not rows:
        _say("No agent that roshctl knows was found on this machine.")
    _say("\n`roshctl setup CLIENT` shows what would change, and --help names every client.")


def _way(arguments: argparse.Namespace, environment: Mapping[str, str]) -> Way:
    agent = AGENTS[arguments.client]
    chosen: Way | None = arguments.way
    if arguments.plan_only and agent.planning:
        if chosen not in (None, agent.planning):
            raise UsageError(
                f"--plan-only works through the {agent.planning}; leave out {_WAYS[chosen][0]}"
            )
        return agent.planning
    if arguments.client == "gemini" and not chosen:
        earlier = records.load("gemini", environment)
        if earlier and not earlier.plan.setting:  # it was set up with --shell, so add no hook
            return "shell"
    return chosen or agent.ways[0]


def _proof(wish: Wish, session: Session) -> str:
    """How a person can see that the agent uses rosh."""
    outcome = "rosh should refuse"
    if session.policy.writes == "draft":
        outcome = "the file should appear only in `roshctl draft diff`"
    how = ""  # in some set-ups, the agent keeps a plain shell, in which `touch x` would run
    if wish.way == "mcp":
        how = " with rosh's tool `run`"
    elif (wish.client, wish.way) == ("pi", "extension"):
        how = " with the tool bash_readonly"
    elif wish.plan_only:
        how = " in plan mode"
    return f"To see that it holds, ask the agent to run `touch x`{how}: {outcome}."


def _set_up(wish: Wish, environment: Mapping[str, str], write: bool, proof: str) -> None:
    """An earlier setup is taken back in the same step, so that the two never pile up."""
    client = wish.client
    plan, earlier = plans.plan(wish, environment), records.load(client, environment)
    texts = _taken_back(earlier) if earlier else {}
    before = None  # the settings file's text without rosh, which --undo restores
    for path, script in plan.scripts.items():
        if path not in texts and (existing := read(path)) and plans.SIGNATURE not in existing:
            raise UsageError(f"{path} is not roshctl's own; move it away first")
        texts[path] = script
    if plan.setting:
        file = os.path.realpath(plan.setting.file)
        now = _read(file)
        same = not earlier or earlier.plan.setting == plan.setting
        before = settings.without(texts.pop(file, now), plan.setting)
        texts[file] = settings.applied(now if same else before, plan.setting)
    changes = _changes(texts, plan.scripts)
    print("\n\n".join(change.shown for change in changes) or "It is already set up.", flush=True)
    if not write:
        if changes:
            _say("\nNothing was changed. To make these changes, add --write.")
        return
    kept = records.file(client, environment)
    folders = sorted({*(earlier.folders if earlier else ()), *_missing_folders([*texts, kept])})
    record = records.Record(
        plan, programs.program("rosh"), wish.policy, before, folders, wish.way, wish.plan_only
    )
    # The record holds a copy of the settings, which may hold keys.
    _apply([*edit(kept, records.dump(record), 0o600), *changes], folders)
    _say(f"\nDone. It applies from the next start of: {plan.start}")
    if fault := records.fault(record):
        _say(f"It does not hold yet: {fault}.")
    _say(proof)


def _undo(client: str, environment: Mapping[str, str]) -> None:
    if not (record := records.load(client, environment)):
        raise UsageError(f"{client} was not set up by roshctl, so there is nothing to undo")
    texts = _taken_back(record)
    changes = _changes(texts, record.plan.scripts)
    print("\n\n".join(change.shown for change in changes), flush=True)
    _apply([*changes, *edit(records.file(client, environment), None, 0o600)], record.folders)
    roshctl = os.path.join(os.path.dirname(record.program), "roshctl")
    if left := [path for path, text in texts.items() if roshctl in (text or "")]:
        _say(f"\n{left[0]} still names {roshctl}, in an entry that you wrote or changed.")
        _say(f"Take that out by hand if {AGENTS[client].title} is no longer to use rosh.")
    else:
        _say(f"\nDone. From its next start, {AGENTS[client].title} no longer uses rosh.")


def _taken_back(record: records.Record) -> Texts:
    """The setting comes first, so that it never names a script that is gone."""
    texts: Texts = {}
    if setting := record.plan.setting:
        file = os.path.realpath(setting.file)
        texts[file] = settings.reverted(_read(file), setting, record.before)
    return texts | dict.fromkeys(record.plan.scripts)


def _read(path: str) -> str | None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file")
    return read(path)


def _changes(texts: Texts, scripts: Mapping[str, str]) -> list[Change]:
    """A new settings file is private, since its client may come to keep keys in it."""
    changes = []
    for path, text in texts.items():
        changes += edit(path, text, 0o755 if path in scripts else 0o600)
        if text and path in scripts and os.path.exists(path) and not os.access(path, os.X_OK):
            changes.append(Change(f"$ chmod 755 {escape(path)}", partial(os.chmod, path, 0o755)))
    return changes


def _missing_folders(paths: Iterable[str]) -> set[str]:
    return {str(above) for path in paths for above in Path(path).parents if not above.exists()}


def _apply(changes: list[Change], folders: list[str]) -> None:
    try:
        apply(changes)
    except OSError as error:
        raise UsageError(f"{error}\nThe changes above were not made.") from None
    finally:
        for folder in reversed(folders):
            with suppress(OSError):  # a folder that is not empty stays
                os.rmdir(folder)


def _say(text: str) -> None:
    print(escape_rows(text))
