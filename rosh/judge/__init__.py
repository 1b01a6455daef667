"""A line and its context in, a judgement out. The judge reads the disk and changes nothing."""

from __future__ import annotations

from rosh.judge import conclusion
from rosh.judge.bash import flow, redirects, variables
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import DEFAULT_IFS, OPAQUE, SCRATCH, UNKNOWN, Scope, numbered
from rosh.judge.command import commands, nested
from rosh.judge.context import Context
from rosh.judge.cursor import LimitError
from rosh.judge.files.disk import Disk
from rosh.judge.inquiry import Inquiry
from rosh.judge.judgement import Judgement, only_for
from rosh.judge.reasons import Reason
from rosh.syntax import ParseError, parse


def judge(text: str, context: Context, disk: Disk) -> Judgement:
    inquiry, line = Inquiry(text, context, disk, flow.walk), Argument(text, 0, len(text))
    try:
        try:
            script = inquiry.findings.scripts[text] = parse(text)
        except ParseError as error:
            return _unparsed(inquiry, error)
        variables.check_inherited_locale(inquiry, line)
        flow.check_uncalled(inquiry, nested.script(inquiry, script, _first_scope(context)))
    except (LimitError, RecursionError) as error:
        # What was not reached may hold a `deny`, so no person can approve the line either.
        limit = str(error) if isinstance(error, LimitError) else "it is nested too deeply"
        message = f"the line is past a limit: {limit}"
        return only_for(Reason("deny", "limit", message, 0, len(text), "split it up"))
    if inquiry.findings.reopened:
        redirects.check_reopened(inquiry)
    variables.check_overridden(inquiry, line)
    return conclusion.conclude(inquiry, line)


def _unparsed(inquiry: Inquiry, error: ParseError) -> Judgement:
    if error.kind == "limit":
        return only_for(Reason("deny", "limit", error.message, error.start, error.end))
    if error.kind != "unsupported":
        return only_for(Reason("deny", "syntax", error.message, error.start, error.end), error.kind)

    from rosh.judge.command import denials

    inquiry.ask("unreadable", error.message, error)
    scope, text = _first_scope(inquiry.context), inquiry.text
    denials.search_text(inquiry, scope, Argument(text, 0, len(text)), commands.check)
    return conclusion.conclude(inquiry, Argument(text, 0, len(text)))


def _first_scope(context: Context) -> Scope:
    state = context.call.state
    known = {"IFS": DEFAULT_IFS, **numbered(context.call.arguments[1:])}
    if state:
        known |= {**state.variables, **dict.fromkeys(state.arrays, OPAQUE)}
    known["HOME"] = context.environment.get("HOME", UNKNOWN)
    if context.policy.writes != "refused":
        known["TMPDIR"] = SCRATCH
    return Scope((context.folder,), state.stack if state else (), known, {})
