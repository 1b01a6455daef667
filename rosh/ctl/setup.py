"""`roshctl setup`: point a coding agent or a login account at rosh. See docs/agents.md."""

import argparse
import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from rosh.base import process
from rosh.base.errors import UsageError
from rosh.base.text import escape
from rosh.clients import guidance, instructions, plans, records, settings
from rosh.ctl import login
from rosh.ctl.login.changes import Change, apply, edit, read
from rosh.policy.layers import is_file
from rosh.session import Session

Texts = dict[str, str | None]  # what each file is to hold; None stands for no file


def configure(parser: argparse.ArgumentParser) -> None:
    targets = parser.add_subparsers(required=True, metavar="CLIENT", dest="client")
    for client, title in guidance.TITLES.items():
        automatic = client in plans.CLIENTS
        summary = f"point {title} at rosh" if automatic else f"print the steps for {title}"
        target = targets.add_parser(client, help=summary, description=summary)
        target.set_defaults(write=False, undo=False, hook=False)
        action = target.add_mutually_exclusive_group()
        if automatic:
            action.add_argument("--write", action="store_true", help="make the changes")
            action.add_argument("--undo", action="store_true", help="take the changes back")
        action.add_argument(
            "--instructions", action="store_true", help="print a paragraph for the agent"
        )
        target.add_argument("--policy", metavar="NAME|FILE", help="use this policy for the client")
        if client == "claude":
            target.add_argument("--hook", action="store_true", help="set the hook, not the shell")
    summary = "make rosh an account's login shell"
    login.configure(targets.add_parser("login", help=summary, description=summary))


def run(arguments: argparse.Namespace) -> int:
    client, policy, environment = arguments.client, arguments.policy, process.environment()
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

    if client in plans.CLIENTS:
        _set_up(client, environment, policy, arguments.hook, arguments.write)
    else:
        _say(guidance.steps(client, policy))
    _say(f"\nThe boundary:\n{guidance.BOUNDARIES[client]}")
    if obstacle := session.context.no_sandbox:
        _say(f"There is no kernel sandbox here, since {obstacle}; see roshctl doctor.")
    again = [
        "roshctl",
        "setup",
        client,
        "--instructions",
        *(["--policy", policy] if policy else []),
    ]
    _say(f"\nTo tell the agent what to expect: {shlex.join(again)}")
    return 0


def _set_up(
    client: str, environment: Mapping[str, str], policy: str | None, hook: bool, write: bool
) -> None:
    """An earlier setup is taken back in the same step, so that the two never pile up."""
    plan, earlier = plans.plan(client, environment, policy, hook), records.load(client, environment)
    texts, before = _taken_back(earlier) if earlier else {}, None
    for path, script in plan.scripts.items():
        if path not in texts and plans.SIGNATURE not in (read(path) or plans.SIGNATURE):
            raise UsageError(f"{path} is not roshctl's own; move it away first")
        texts[path] = script
    if plan.setting:
        file = os.path.realpath(plan.setting.file)
        now, same = _read(file), not earlier or earlier.plan.setting == plan.setting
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
    record = records.Record(plan, plans.program("rosh"), policy, before, folders)
    # The record holds a copy of the settings, which may hold keys.
    _apply([*edit(kept, records.dump(record), 0o600), *changes], folders)
    _say(f"\nDone. It applies from the next start of: {plan.start}")
    _say("To see that it holds, ask the agent to run `touch x`: rosh should refuse.")


def _undo(client: str, environment: Mapping[str, str]) -> None:
    if not (record := records.load(client, environment)):
        raise UsageError(f"{client} was not set up by roshctl, so there is nothing to undo")
    changes = _changes(_taken_back(record), record.plan.scripts)
    print("\n\n".join(change.shown for change in changes), flush=True)
    _apply([*changes, *edit(records.file(client, environment), None, 0o600)], record.folders)
    _say(f"\nDone. From its next start, {guidance.TITLES[client]} no longer uses rosh.")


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
            with suppress(OSError):  # only an empty one goes
                os.rmdir(folder)


def _say(text: str) -> None:
    print("\n".join(map(escape, text.split("\n"))))
