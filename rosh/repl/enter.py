"""What happens to a line after Enter."""

import sys
from contextlib import suppress

from rosh.base.call import State
from rosh.base.errors import REFUSED, USAGE, PolicyError, RunError, UsageError
from rosh.core.messages import refusal
from rosh.judge.judgement import only_for
from rosh.judge.reasons import Reason
from rosh.repl import commands, jobs
from rosh.repl.aliases import expand
from rosh.repl.memory import Memory
from rosh.repl.notices import say
from rosh.repl.pager import paged
from rosh.repl.plan import Misuse, Own, Plan, literal, only_defines, plan
from rosh.review.answer import has_console

_ADVICE = "`why` says what decided, and what could allow it"
_COLOURED = {name: f"{name} --color=auto" for name in ("ls", "grep")}
_CUT_SHORT = (130, jobs.STOPPED)


def enter(memory: Memory, typed: str) -> None:
    """Carry out a line, and leave its status in the state."""
    try:
        text = expand(typed, memory.aliases).text
        _follow(memory, plan(text), typed.strip())
    except Misuse as error:
        reason = Reason("deny", "syntax", error.message, error.start, error.end)
        memory.refusal = text, only_for(reason, "invalid")
        sys.stderr.write(refusal(*memory.refusal, memory.session.policy.name))
        memory.set_status(USAGE)
    except (PolicyError, UsageError) as error:
        say(f"nothing was run: {error}")
        memory.set_status(USAGE)
    except (RunError, OSError) as error:
        say(str(error))
        memory.set_status(REFUSED)


def _follow(memory: Memory, parts: Plan, title: str) -> None:
    """Carry out a planned line: the prompt's own commands, and bash's part between them."""
    session = memory.session
    opening: tuple[Own, ...] = ()
    if parts.text:
        session.reload()
        if memory.leave_missing_folder():
            raise UsageError("the folder is gone, so rosh has moved to the nearest one above it")
        if parts.before and session.decide(parts.text).judgement.verdict != "allow":
            # No part of a refused line may run. So the prompt's own commands before bash's part
            # wait until that part is approved.
            opening, parts = parts.before, parts._replace(before=(), condition="")
    else:
        with suppress(PolicyError):  # `exit` and `fg` must work whatever the files hold
            session.reload()
    _perform_all(memory, parts.before)
    if parts.text and _due(memory, parts.condition):
        feed = _perform(memory, parts.feed, piped=True) if parts.feed else None
        ran = _carry(memory, parts.text, title, feed, opening)
        if not ran or memory.state.status in _CUT_SHORT:
            return
    _perform_all(memory, parts.after)


def _perform_all(memory: Memory, owns: tuple[Own, ...]) -> None:
    for own in owns:
        if _due(memory, own.condition):
            _perform(memory, own, piped=False)


def _due(memory: Memory, condition: str) -> bool:
    """Whether a command runs, given the `&&` or `||` before it and the last status."""
    return not condition or (condition == "&&") == (memory.state.status == 0)


def _perform(memory: Memory, own: Own, piped: bool) -> str:
    words = [literal(word, memory.variables) or "" for word in own.words]
    rows: list[str] = []
    _attempt(memory, words, rows, piped)
    output = "".join(f"{row}\n" for row in rows)
    if not piped:
        print(output, end="", flush=True)
    return output


def _attempt(memory: Memory, words: list[str], rows: list[str], piped: bool) -> None:
    try:
        memory.set_status(commands.perform(memory, words, rows, piped))
    except UsageError as error:
        say(str(error))
        memory.set_status(1)


def _carry(
    memory: Memory, text: str, title: str, feed: str | None, opening: tuple[Own, ...]
) -> bool:
    """Decide and run bash's part of a line. Returns whether it ran.

    `opening` holds the prompt's own commands that have waited for the line's approval.
    """
    text, session = _coloured(memory, text), memory.session
    decision = session.decide(text)
    if decision.approvable and not session.ask and has_console(session.context.inherited):
        say("asking at `roshctl approve`; Ctrl-C gives up")
    clearance = session.clear(decision)
    if permit := clearance.permit:
        _perform_all(memory, opening)
        programs = {step.entry.name for step in clearance.judgement.steps if step.entry}
        environment = paged(permit.environment, programs, memory.dumb)
        clearance = clearance._replace(permit=permit._replace(environment=environment))
    with jobs.terminal_for(memory, title, feed, clearance.logged) as streams:
        outcome = session.follow(decision, clearance, streams, _ADVICE)
    if not outcome.ran:
        from rosh.repl.typos import guess

        memory.refusal = text, outcome.judgement
        if advice := guess(outcome.judgement, memory):
            say(advice)
    elif outcome.result.exited:
        _attempt(memory, ["exit"], [], piped=False)
    elif only_defines(text):
        say("a function or an option of bash holds only for its own line; an alias lasts")
    elif outcome.judgement.verdict == "ask" and (
        lost := _dropped(outcome.result.state, memory.state)
    ):
        say(f"{', '.join(lost)} held only for that line; the policy keeps it from later ones")
    return outcome.ran


def _dropped(reported: State | None, kept: State) -> list[str]:
    """The variables that an approved line set, and that no line could have set without approval."""
    return sorted(reported.variables.keys() - kept.variables.keys()) if reported else []


def _coloured(memory: Memory, text: str) -> str:
    """The line with `ls` and `grep` in colour, if that makes no difference to its verdict."""
    with suppress(UsageError):
        if memory.colour and (changed := expand(text, _COLOURED).text) != text:
            plain, coloured = (memory.session.preview(t) for t in (text, changed))
            if plain.verdict == coloured.verdict == "allow" and plain.basis == coloured.basis:
                return changed
    return text
