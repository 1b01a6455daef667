"""rosh's ruling on a call of a client's shell tool. It is never looser than the client's rules."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from rosh import audit
from rosh.base.patterns import matches, matches_command
from rosh.base.text import escape, quoted
from rosh.clients import envelopes, programs
from rosh.clients.hooks import handover
from rosh.clients.hooks.events import PASS, Event, Ruling, ShellCall
from rosh.core import gaps
from rosh.core.decide import Decision, decide
from rosh.judge.files.disk import Disk
from rosh.judge.files.paths import places_named
from rosh.judge.reasons import Reason, weight_of
from rosh.policy.importers.conversion import BEYOND_A_COMMAND, Conversion, verdict_of
from rosh.policy.model import Rule
from rosh.policy.rules import PathRules
from rosh.policy.tightening import tightened
from rosh.review.answer import has_console
from rosh.session import refusal_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from rosh.judge.context import Context
    from rosh.judge.judgement import Judgement

_FOLDER_REMARK = "A `cd` lasts only to the end of its line. The next line starts in {} again."
# Outside rosh, secret variables are still set, and $TMPDIR is no scratch folder.
_READS_VARIABLES = (
    r"\$[{A-Za-z_]|ENV"
    r"|\b(env|printenv|envsubst|set|export|declare|typeset|local|readonly|compgen|ps)\b"
)
_BEFORE_A_COMMAND = (
    r"(?:\A|[\n;|()`]|&(?!>))\s*(?:(?:if|then|elif|else|while|until|do|time|[!{])\s+)*"
)
_AFTER_A_WORD = " \t\n;|&)`<>'\""


def rule(call: ShellCall, own: Conversion, context: Context, policy: str | None) -> Ruling:
    """`own` holds the client's rules, and `policy` is the choice to pass on to rosh."""
    line = call.line
    if call.rewritable and (hooked := envelopes.hooked(line)):  # a second hook of rosh's ran first
        line = hooked.line
    decision = decide(line, context)
    judgement = alone = decision.judgement
    if file := handover.write(own, context.inherited):
        stricter = context._replace(policy=tightened(context.policy, file, context.inherited))
        judgement = decide(line, stricter).judgement
        judgement = judgement.refused_for(*_on_whole_line(line, judgement, own))
    if own.ignores_case and judgement.verdict == "allow":
        judgement = judgement.refused_for(*_in_another_case(line, judgement, own, context))
    if judgement.verdict == "deny":
        return _deny(decision, judgement)
    if alone.verdict == "ask" and line != call.line:  # the client would run the outer line
        return _deny(decision, judgement)
    if alone.verdict == "ask":
        return _for_approval(call, own, decision, judgement, policy)

    if alone.needs.unconfined and (file or own.covers_other_tools):
        if line != call.line:
            return _as_it_stands(call, context, f"{own.origin}'s own rules must see this line")
        audit.record(line, context, alone, None)
        return PASS  # no sandbox would hold the client's rules, so it must see the line itself
    closed = bool(own.sections["outside_workspace"])
    outside = gaps.reads_outside(line, context) if closed or own.opens_outside else None
    if own.opens_outside and outside == "does":
        message = f"{own.origin} asks before a read outside the workspace"
        judgement = judgement.refused_for(Reason("ask", "outside-workspace", message, 0, len(line)))
    client_asks = judgement.verdict == "ask"
    if not call.rewritable:
        return _as_it_stands(call, context, "this hook can only block")
    if own.lost or (closed and outside) or (client_asks and call.dialog == "none"):
        return _as_it_stands(call, context, f"{own.origin}'s own rules must see this line")
    if client_asks:
        audit.record(line, context, judgement, None)
        file = handover.write(own, context.inherited, approved=True)
        question = _question("this needs approval", judgement)
        return Ruling("ask", question, _rewritten(call, line, policy, file))
    moves = any(step.entry and step.entry.effect in ("cd", "pushd") for step in judgement.steps)
    return Ruling(
        "allow",
        f"rosh: allowed by the policy {escape(context.policy.name)}",
        _rewritten(call, line, policy, file),
        _FOLDER_REMARK.format(call.folder) if moves else "",
    )


def _for_approval(
    call: ShellCall, own: Conversion, decision: Decision, judgement: Judgement, policy: str | None
) -> Ruling:
    """A line that rosh's policy leaves to a person: in the client's dialog, or at the console."""
    context = decision.context
    if context.policy.locked:
        return _deny(decision, judgement)
    if call.dialog == "attended":
        return _ask_to_run_unconfined(call, context, judgement)
    if (
        call.dialog == "none"
        and call.rewritable
        and not own.lost
        and has_console(context.inherited)
    ):
        file = handover.write(own, context.inherited)
        reason = "rosh: this waits for an answer at roshctl approve"
        return Ruling("allow", reason, _rewritten(call, call.line, policy, file))
    return _deny(decision, judgement)


def _as_it_stands(call: ShellCall, context: Context, why: str) -> Ruling:
    """The client runs the line in plain bash. So it must be proved, and need nothing from rosh."""
    decision = decide(call.line, context._replace(no_sandbox=why))
    judgement = decision.judgement
    needs = judgement.needs
    prepared = (needs.insertions, needs.environment, needs.repositories, needs.guards, needs.files)
    if judgement.verdict == "allow" and (any(prepared) or _reads_variables(call.line, judgement)):
        message = f"this is safe only with the settings that rosh gives it, but {why}"
        judgement = judgement.refused_for(Reason("ask", "no-sandbox", message, 0, len(call.line)))
    if judgement.verdict == "allow":
        audit.record(call.line, context, judgement, None)
        return PASS
    if call.dialog == "attended" and judgement.verdict == "ask" and not context.policy.locked:
        return _ask_to_run_unconfined(call, context, judgement)
    # No policy and no console can give this line what it lacks here.
    return _deny(decision, judgement, "do without it, or ask the user to run it")


def _ask_to_run_unconfined(call: ShellCall, context: Context, judgement: Judgement) -> Ruling:
    """The line is not rewritten, so the client runs it in plain bash if the person agrees."""
    audit.record(call.line, context, judgement, None)
    return Ruling("ask", _question("this needs approval, and would then run unconfined", judgement))


def _reads_variables(line: str, judgement: Judgement) -> bool:
    """The steps have the words as bash will see them, so quotes and braces hide no name."""
    words = (word for step in judgement.steps for word in step.words)
    return any(re.search(_READS_VARIABLES, text) for text in (line, *words))


def _deny(decision: Decision, judgement: Judgement, advice: str = "") -> Ruling:
    """`judgement` is the decision's, with the client's own refusals."""
    audit.record(decision.text, decision.context, judgement, None)
    return Ruling("deny", refusal_of(decision._replace(judgement=judgement), advice))


def _rewritten(call: ShellCall, line: str, policy: str | None, rules: str | None) -> Event:
    """rosh judges the line again, logs it, and confines it."""
    options = ("--tighten", rules) if rules else ()
    return call.arguments | {"command": programs.rosh(policy, *options, "-c", "--", line)}


def _on_whole_line(line: str, judgement: Judgement, own: Conversion) -> Iterator[Reason]:
    """Clients also match their rules against text that holds pipes and redirects."""
    rules = {pattern: verdict_of(rule) for pattern, rule in own.sections["rules"].items()}
    has_exceptions = "allow" in rules.values()  # an exception covers only one command
    for pattern, verdict in rules.items():
        spans = re.search(BEYOND_A_COMMAND, pattern)
        if verdict == "allow" or (has_exceptions and not spans):
            continue
        if _occurs(pattern, line, judgement) if spans else matches_command(pattern, line.strip()):
            message = f"the line matches `{pattern}` in {own.origin}'s own rules"
            yield Reason(
                "deny" if verdict == "deny" else "ask", "command-rule", message, 0, len(line)
            )


def _occurs(pattern: str, line: str, judgement: Judgement) -> bool:
    """Whether the pattern matches from the start of some command to the end of a word.

    So `> *` does not match `ls 2>/dev/null`, and `* | sh` does not match `ls | shuf`.
    """
    stem = pattern.removesuffix(" *")
    if not matches(f"*{stem}*", line):
        return False
    starts = {found.end() for found in re.finditer(_BEFORE_A_COMMAND, line)}
    starts |= {step.start for step in judgement.steps if step.kind == "command"}
    return any(
        matches(f"{stem}{end}*", f"{line[start:]} ")
        for start in ((0,) if stem.startswith("*") else starts)
        for end in _AFTER_A_WORD
    )


def _in_another_case(
    line: str, judgement: Judgement, own: Conversion, context: Context
) -> Iterator[Reason]:
    """The files that a line names, and that the client's rules match in any case."""
    rules = [
        Rule(pattern.lower(), verdict_of(rule), "", True, own.origin)
        for pattern, rule in own.sections["paths"].items()
    ]
    lowered, disk = PathRules(rules, context.home and context.home.lower()), Disk(walk=False)
    # The judge makes no step for an input redirect, so those are found in the text.
    inputs = [word.strip("'\"") for word in re.findall(r"<\s*([^\s;&|<>()]+)", line)]
    for step in judgement.steps:
        words = (*step.words[1:], *inputs)
        named = (places_named(disk, step.folder or context.folder, word) for word in words)
        for path in filter(os.path.lexists, set().union(*named)):
            if (found := lowered.rule(path.lower())) and found.verdict != "allow":
                message = f"{quoted(path)} is closed by {own.origin}'s own rules"
                yield Reason(weight_of(found), "path-rule", message, step.start, step.end)


def _question(lead: str, judgement: Judgement) -> str:
    causes = dict.fromkeys(reason.message for reason in judgement.refusals)
    return escape(f"rosh: {lead}: {'; '.join(causes)}")
