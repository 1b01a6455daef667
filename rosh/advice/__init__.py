"""What a person could change in their policy, so that a refused line runs.

A refusal, `roshctl log --summary` and `roshctl policy allow` all take their advice from here. Each
change is tried on the line before it is offered, and the narrowest one that works is given.
"""

from __future__ import annotations

import os

from rosh.advice.change import Change
from rosh.advice.trial import Trials
from rosh.base.paths import inside
from rosh.core.decide import Decision
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.files.paths import absolute
from rosh.judge.judgement import Judgement, Step
from rosh.judge.reasons import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from rosh.judge.codes import Code

# The catalogue has nothing against such a command, so a rule that runs it confined is enough.
_UNDESCRIBED: tuple[Code, ...] = ("unknown-program", "unknown-subcommand", "command-rule")
_WIDER = ("dev", "draft")


def advise(decision: Decision, trials: Trials | None = None) -> Change | None:
    """The narrowest change after which the line is allowed, if there is one."""
    if not decision.approvable:
        return None
    trials = trials or Trials(decision.context)
    changes = _candidates(decision, trials)
    return next((change for change in changes if trials.allows(decision.text, change)), None)


def is_a_change(judgement: Judgement) -> bool:
    """Whether the line is refused for changing something, and not just for what it would read."""
    return any(
        reason.kind == "only_edit" or reason.code in ("redirect", "output")
        for reason in judgement.refusals
    )


def _candidates(decision: Decision, trials: Trials) -> Iterator[Change]:
    judgement = decision.judgement
    refused = [step for step in judgement.steps if step.verdict != "allow"]
    commands = [step for step in refused if step.kind == "command"]
    opt_ins = trials.opt_ins_for(step.words[0] for step in commands)
    paths = _paths(decision, refused)
    rules = tuple(
        dict.fromkeys(
            _pattern(step)
            for step in commands
            if _has(step, judgement, _UNDESCRIBED) and _runs_confined(step, trials)
        )
    )
    if opt_ins or paths:
        yield Change(opt_ins, (), paths)
    if rules:
        yield Change((), rules, paths)
        if opt_ins:
            yield Change(opt_ins, rules, paths)
    # A rule of the policy's own, such as each of strict's, holds under a wider policy too.
    asked = tuple(_pattern(step) for step in commands if _has(step, judgement, ("command-rule",)))
    for wider in _WIDER:
        yield Change((wider,), asked, paths)
        if opt_ins:
            yield Change((wider, *opt_ins), asked, paths)
    if outside := [step for step in commands if _has(step, judgement, ("entry", "beyond-overlay"))]:
        yield Change(unconfined=tuple(dict.fromkeys(map(_pattern, outside))))


def _own(step: Step, judgement: Judgement) -> Iterator[Reason]:
    return (r for r in judgement.refusals if step.start <= r.start and r.end <= step.end)


def _has(step: Step, judgement: Judgement, codes: tuple[Code, ...]) -> bool:
    return any(r.code in codes and r.command in ("", step.name) for r in _own(step, judgement))


def _runs_confined(step: Step, trials: Trials) -> bool:
    """A project's script wants an overlay, and a service's client would report an outage."""
    return "/" not in step.words[0] and not trials.reaches_out(step.words)


def _pattern(step: Step) -> str:
    """An allow must match the words as written, so options before a subcommand belong to it."""
    words, entry, end = step.words, step.entry, step.named
    if entry and entry.subcommands and not entry.refuse:  # one that the catalogue lacks
        end = next((n + 1 for n in range(end, len(words)) if words[n][:1] != "-"), end)
    return " ".join(words[:end]) + " *"


def _paths(decision: Decision, refused: list[Step]) -> tuple[str, ...]:
    """The files themselves, by name and by their real place, and no pattern that takes in more."""
    found = []
    for reason in decision.judgement.refusals:
        if reason.code in ("secret", "path-rule") and UNKNOWN not in reason.subject:
            holders = (step.folder for step in refused if step.start <= reason.start < step.end)
            path = absolute(next(holders, decision.context.folder), reason.subject)
            found += [os.path.normpath(path), decision.disk.resolve(path)]
    plain = (path for path in found if not set(path) & {"*", "?", UNKNOWN})
    return tuple(dict.fromkeys(path for path in plain if not inside(path, "/proc")))
