"""Giving a line's permit the broker that its commands need."""

from __future__ import annotations

import os

from rosh.base.notes import Note, listing
from rosh.core import grant
from rosh.core.decide import Decision
from rosh.judge.judgement import Judgement
from rosh.judge.needs import Brokered
from rosh.run.permit import Permit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.judge.codes import Code

_ABOUT_VARIABLES: tuple[Code, ...] = ("exported-variable", "protected-variable", "fixed-variable")
# These pass over a process that they may not look into, and report no error.
_SILENT = ("fuser", "lsfd", "lslocks", "lsns", "lsof", "pmap", "smem")


def permit_for(original: Decision) -> tuple[Permit, Judgement]:
    """The permit of an allowed line that has brokered commands, and its judgement with notes."""
    decision = original.copy()
    context, needs = decision.context, decision.judgement.needs
    commands = tuple(needs.brokered)
    views = [command for command in commands if command.only_looks]
    if views and not _can_serve(decision, views):
        commands = tuple(command for command in commands if not command.only_looks)
    elif views:
        context = context._replace(no_supervisor=lambda: None)  # spares each command the probe
    if not commands:
        return grant.allowed(decision), decision.judgement

    from rosh.broker import routing
    from rosh.broker.line import Line
    from rosh.broker.service import Broker

    needs.insertions.update(routing.insertions(commands))
    # The command runs outside the line's overlay or draft, so it is judged as if there were none.
    context = context._replace(policy=context.policy._replace(writes="refused"))
    kept_back = {r.subject for r in decision.judgement.waived if r.code in _ABOUT_VARIABLES}
    line = Line(decision.text, context, commands, needs.overlaid, frozenset(kept_back))
    return grant.allowed(decision)._replace(companion=Broker(line)), decision.judgement


def _can_serve(decision: Decision, views: list[Brokered]) -> bool:
    """Whether these commands can have the process view. If they cannot, a note says why."""
    context, needs = decision.context, decision.judgement.needs
    if context.no_sandbox or needs.unconfined:
        return False
    if needs.overlaid:
        # An overlay numbers its processes anew, so `kill -0 $!` and /proc/$! must stay inside it.
        named = [c for c in views if c.entry.opens and not c.builtin]
        _note(decision, named, "this line runs in an overlay")
        return False
    if obstacle := context.no_supervisor():
        _note(decision, views, obstacle)
        return False
    lost = [command for command in views if command.place is None and "/" in command.words[0]]
    _note(decision, lost, "it is called by its path inside another shell")
    if context.policy.locked and os.geteuid() != 0:
        _note_other_accounts(decision, views)
    return True


def _note_other_accounts(decision: Decision, views: list[Brokered]) -> None:
    """Say that other accounts' processes are left out, since a locked account cannot use sudo."""
    if names := sorted({f"`{c.entry.name}`" for c in views if _skips_other_accounts(c)}):
        message = (
            f"{listing(names)} could not look into other accounts' processes,"
            " which the kernel shows only to root"
        )
        decision.judgement.needs.notes.append(Note("closed-processes", message))


def _skips_other_accounts(command: Brokered) -> bool:
    if command.entry.name == "ss":  # it lists every socket, and only -p asks whose it is
        return _has_option(command, "p", "--processes")
    if command.entry.name == "pidstat":
        return _has_option(command, "dsv")
    return command.entry.name in _SILENT or not command.entry.opens


def _has_option(command: Brokered, letters: str, *long: str) -> bool:
    clusters = [word for word in command.words if word[:1] == "-" and word[1:].isalpha()]
    return any(set(letters) & set(word) for word in clusters) or bool({*long} & {*command.words})


def _note(decision: Decision, commands: list[Brokered], why: str) -> None:
    if names := sorted({f"`{command.entry.name}`" for command in commands}):
        message = f"{listing(names)} could not see outside the line, since {why}"
        decision.judgement.needs.notes.append(Note("closed-processes", message))
