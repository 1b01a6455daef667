"""What a person could change in their policy, so that a refused line runs.

A refusal, `roshctl log --summary` and `roshctl policy allow` all take their advice from here. Each
change is tried on the line before it is offered, and the narrowest one that works is given.
"""

from __future__ import annotations

import os
import re

from rosh.advice.change import Change
from rosh.advice.trial import ISOLATED, Trials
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
_PLAIN_WORD = re.compile(r"[\w@%+=:,./-]+")


def advise(decision: Decision, trials: Trials | None = None) -> Change | None:
    """The narrowest change after which the line is allowed, if there is one."""
    if not decision.approvable:
        return None
    trials = trials or Trials(decision.context)
    changes = _candidates(decision, trials)
    return next((change for change in changes if trials.allows(decision.text, change)), None)


def is_a_change(judgement: Judgement, advice: Change | None) -> bool:
    """Whether the line is refused for changing something, and not just for what it would read."""
    if advice and not advice.unconfined and "draft" not in advice.names:
        return False  # `docker ps` runs once the policy knows docker's reading forms
    return any(
        reason.kind == "only_edit" or reason.code in ("redirect", "output")
        for reason in judgement.refusals
    )


def _candidates(decision: Decision, trials: Trials) -> Iterator[Change]:
    """From the narrowest change to the widest."""
    judgement = decision.judgement
    refused = [step for step in judgement.steps if step.verdict != "allow"]
    commands = [step for step in refused if step.kind == "command"]
    opt_ins = trials.opt_ins_for(step.words[0] for step in commands)
    paths = _paths(decision, refused)
    if opt_ins or paths:
        yield Change(opt_ins, (), paths)

    # A rule that asks, such as each of strict's, holds under a wider policy too.
    asked = [step for step in commands if _has(step, judgement, ("command-rule",))]
    # With an allow rule alone, a service's client would run cut off, and report an outage.
    clients = [step for step in asked if trials.reaches_out(step.words)]
    needed = trials.opt_ins_for(step.words[0] for step in clients)
    cut_off = [step for step in clients if not trials.describes(needed, step.words)]
    if not cut_off:
        choices = dict.fromkeys([needed, opt_ins])
        unknown = [step for step in commands if _has(step, judgement, _UNDESCRIBED)]
        if allowed := [step for step in unknown if step in clients or _runs_confined(step, trials)]:
            yield from (Change(names, _patterns(allowed), paths) for names in choices)
        for wider in ("dev", "draft") if _fits_a_draft(decision, commands) else ("dev",):
            yield from (Change((wider, *names), _patterns(asked), paths) for names in choices)

    changing = [step for step in commands if _has(step, judgement, ("entry", "beyond-overlay"))]
    if outside := [*cut_off, *changing]:
        yield Change(unconfined=tuple(dict.fromkeys(map(_close_pattern, outside))))


def _fits_a_draft(decision: Decision, commands: list[Step]) -> bool:
    """Whether the line would work there. A draft allows any write, but keeps only some."""
    if any(os.path.basename(step.words[0]) in ISOLATED for step in commands):
        return False
    kept = (decision.context.workspace or decision.context.folder, "/tmp", "/dev")
    written = (r.subject for r in decision.judgement.refusals if r.code in ("redirect", "output"))
    return all(
        any(inside(decision.disk.resolve(path), folder) for folder in kept)
        for path in written
        if path.startswith("/") and UNKNOWN not in path
    )


def _own(step: Step, judgement: Judgement) -> Iterator[Reason]:
    return (r for r in judgement.refusals if step.start <= r.start and r.end <= step.end)


def _has(step: Step, judgement: Judgement, codes: tuple[Code, ...]) -> bool:
    return any(r.code in codes and r.command in ("", step.name) for r in _own(step, judgement))


def _runs_confined(step: Step, trials: Trials) -> bool:
    """A project's script wants an overlay, and a service's client would report an outage."""
    return "/" not in step.words[0] and not trials.reaches_out(step.words)


def _patterns(steps: list[Step]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_pattern, steps)))


def _pattern(step: Step) -> str:
    """An allow must match the words as written, so options before a subcommand belong to it."""
    words, entry, end = step.words, step.entry, step.named
    if entry and entry.subcommands and not entry.refuse:  # one that the catalogue lacks
        end = next((n + 1 for n in range(end, len(words)) if words[n][:1] != "-"), end)
    return " ".join(words[:end]) + " *"


def _close_pattern(step: Step) -> str:
    """For lifting the sandbox: `gh pr create *`, where `gh *` would free all that gh can do."""
    if step.named > 1:
        return _pattern(step)
    words, operands = [step.words[0]], 0
    for word in step.words[1:]:
        if operands == 2 or not _PLAIN_WORD.fullmatch(word):
            break
        words.append(word)
        if not word.startswith("-"):
            operands += 1
    return " ".join(words) + " *"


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
