"""From the findings on a line to its judgement, given what the line would run under."""

from __future__ import annotations

from rosh.judge.inquiry import Inquiry
from rosh.judge.judgement import Judgement, Step, in_order
from rosh.judge.reasons import Reason, cite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned
    from rosh.judge.codes import Code


def conclude(inquiry: Inquiry, line: Spanned) -> Judgement:
    """Run the checks on the line as a whole, up to the first refusal, and make the judgement."""
    for check in (
        _check_extglob,
        _check_overlay,
        _check_bounds,
        _check_backing,
        _check_hiding,
        _check_second_parser,
    ):
        if _refusals(inquiry):
            break
        check(inquiry, line)
    return _judgement(inquiry)


def _judgement(inquiry: Inquiry) -> Judgement:
    refusals, steps = in_order(_refusals(inquiry)), inquiry.findings.steps
    waived: tuple[Reason, ...] = ()
    if "overlay" in inquiry.needs.openings:
        standing = {(reason.start, reason.end, reason.command) for reason in refusals}
        waived = tuple(r for r in _found(inquiry) if (r.start, r.end, r.command) not in standing)
        steps = [_settled(step, refusals) for step in steps]
    distinct = {(step.start, step.words, step.verdict): step for step in steps}
    return Judgement(
        refusals, _doubts(inquiry), tuple(distinct.values()), inquiry.needs, None, waived
    )


def _settled(step: Step, refusals: tuple[Reason, ...]) -> Step:
    """A step is allowed after all if the overlay has taken back each of its refusals."""
    if step.verdict != "ask" or any(r.start < step.end and step.start < r.end for r in refusals):
        return step
    return step._replace(verdict="allow")


def _found(inquiry: Inquiry) -> tuple[Reason, ...]:
    return _distinct([reason for reason in inquiry.findings.reasons if reason.weight != "doubt"])


def _refusals(inquiry: Inquiry) -> tuple[Reason, ...]:
    """The refusals that no overlay takes back. If one does, the line needs that overlay."""
    found = _found(inquiry)
    if not found and inquiry.policy.writes != "draft":
        return ()
    from rosh.judge import overlay

    overlaid, standing = overlay.settle(inquiry, found)
    if overlaid:
        inquiry.needs.openings.add("overlay")
    return standing


def _doubts(inquiry: Inquiry) -> tuple[Reason, ...]:
    return _distinct([reason for reason in inquiry.findings.reasons if reason.weight == "doubt"])


def _distinct(reasons: list[Reason]) -> tuple[Reason, ...]:
    """The reasons without repeats, which arise because a loop's body is judged several times."""
    return tuple({(r.weight, r.message, r.start, r.end): r for r in reasons}.values())


def _check_extglob(inquiry: Inquiry, line: Spanned) -> None:
    """Under extglob, `!(ls)` is no negation: it runs a command that is named by a file."""
    findings = inquiry.findings
    if any(script.bang_parenthesis for script in findings.scripts.values()) and any(
        step.name == "shopt" and "extglob" in step.words for step in findings.steps
    ):
        message = "beside `shopt -s extglob`, `!(` may be a negation or a pattern"
        inquiry.ask("unreadable", message, line, "write a negation with a space: `! (`")


def _check_overlay(inquiry: Inquiry, line: Spanned) -> None:
    """Check that the line can have its overlay.

    Without one, code can still run with the workspace read-only. A draft cannot.
    """
    if "overlay" not in inquiry.needs.openings:
        return
    context, fix = inquiry.context, "outside rosh, `roshctl doctor` gives a person the fix"
    if inquiry.policy.writes == "draft":
        inquiry.lose_sight("overlay", "it runs in a draft", line)
        if not context.workspace:
            message = "a draft needs a workspace, which the home folder and the root cannot be"
            inquiry.ask("no-overlay", message, line, "start rosh in the project's folder")
        elif obstacle := context.no_overlay():
            inquiry.ask("no-overlay", f"a draft needs an overlay, but {obstacle}", line, fix)
        return
    inquiry.needs.no_overlay = context.no_overlay()
    where = "in a layer that is thrown away"
    if inquiry.needs.no_overlay:
        where = f"with the workspace read-only, since {inquiry.needs.no_overlay}"
    inquiry.lose_sight("overlay", f"it runs the project's code, {where}", line)


def _check_bounds(inquiry: Inquiry, line: Spanned) -> None:
    """Refuse a line that may read any file, if the policy confines reading to the workspace."""
    bounds = [rule for rule in inquiry.policy.outside_workspace if rule.verdict != "allow"]
    if bounds and inquiry.needs.unseen:
        message = "the line may read outside the workspace"
        inquiry.ask("outside-workspace", message, line, rule=cite(bounds[0]))


def _check_backing(inquiry: Inquiry, line: Spanned) -> None:
    """Turn the doubts into refusals where no full sandbox would stand behind them."""
    no_sandbox = inquiry.context.no_sandbox
    if inquiry.context.brokered and not all(c.only_looks for c in inquiry.needs.brokered):
        _refuse_doubts(
            inquiry, "opening", "a command that reaches outside the sandbox must be proved"
        )
    elif inquiry.needs.unconfined:
        need = "a line that runs with no confinement must be proved as a whole"
        _refuse_doubts(inquiry, "opening", need)
    elif no_sandbox:
        _refuse_doubts(inquiry, "no-sandbox", f"that needs the kernel sandbox, but {no_sandbox}")
    if no_sandbox and inquiry.policy.sandbox == "required":
        inquiry.ask("no-sandbox", f"the kernel sandbox is required, but {no_sandbox}", line)


def _check_hiding(inquiry: Inquiry, line: Spanned) -> None:
    """Without a supervisor, the secrets of a line that may open any file must be searched for."""
    needs = inquiry.needs
    beside_git = needs.repositories and needs.secrets and needs.exposed
    if not (needs.unseen or beside_git) or not inquiry.disk.walk:
        return
    if obstacle := inquiry.context.no_supervisor():
        from rosh.judge.files import unsupervised

        if needs.unseen:
            unsupervised.check(inquiry, line, obstacle)
        unsupervised.note_tracked(inquiry, obstacle)


def _refuse_doubts(inquiry: Inquiry, code: Code, need: str) -> None:
    for doubt in _doubts(inquiry):
        inquiry.add(doubt._replace(weight="ask", code=code, message=f"{doubt.message}; {need}"))


def _check_second_parser(inquiry: Inquiry, line: Spanned) -> None:
    if inquiry.context.brokered:
        return  # the broker wrote that text itself, as quoted words
    unbacked = inquiry.context.no_sandbox or inquiry.needs.unconfined
    wanted = unbacked or inquiry.policy.parser == "both"
    if not wanted or not inquiry.disk.walk:  # a preview cannot wait for bashlex
        return
    from rosh.syntax.second import disagreement

    for text, script in inquiry.findings.scripts.items():
        if difference := disagreement(text, script):
            hint = "a plainer way of writing it may pass"
            inquiry.ask("second-parser", f"the second parser {difference}", line, hint)
