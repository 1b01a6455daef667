"""What happens to a line after Enter."""

import sys
from contextlib import suppress

from rosh.judge.disk import Disk
from rosh.judge.verdict import Reason, Verdict
from rosh.messages import REFUSED, USAGE, refusal
from rosh.policy.model import PolicyError
from rosh.process import UsageError
from rosh.repl import commands, jobs
from rosh.repl.aliases import expand
from rosh.repl.memory import Memory
from rosh.repl.notices import say
from rosh.repl.plan import Misuse, Own, Plan, fleeting, literal, plan
from rosh.review import has_console
from rosh.run.permit import Call, Permit, Result, RunError, State

_COLOURED = {name: f"{name} --color=auto" for name in ("ls", "grep")}
_CUT_SHORT = (130, jobs.STOPPED)


def enter(memory: Memory, typed: str) -> None:
    """Carry out a line, and leave its status in the state."""
    try:
        text = expand(typed, memory.aliases).text
        _follow(memory, plan(text), typed.strip())
    except Misuse as error:
        reason = Reason("deny", error.message, error.start, error.end)
        memory.refusal = text, Verdict("deny", None, (reason,), syntax="invalid")
        sys.stderr.write(refusal(*memory.refusal, memory.shell.policy.name))
        memory.set_status(USAGE)
    except (PolicyError, UsageError) as error:
        say(f"nothing was run: {error}")
        memory.set_status(USAGE)
    except (RunError, OSError) as error:
        say(str(error))
        memory.set_status(REFUSED)


def _follow(memory: Memory, parts: Plan, title: str) -> None:
    shell = memory.shell
    opening: tuple[Own, ...] = ()
    if parts.text:
        shell.reload()
        if memory.leave_missing_folder():
            raise UsageError("the folder is gone, so rosh has moved to the nearest one above it")
        if parts.before and shell.check(parts.text).verdict != "allow":
            # Of a refused line nothing may run, so its opening waits for an approval.
            opening, parts = parts.before, parts._replace(before=(), condition="")
    else:
        with suppress(PolicyError):  # `exit` and `fg` must work whatever the files hold
            shell.reload()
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
    results = []

    def runner(permit: Permit, call: Call) -> Result:
        _perform_all(memory, opening)
        results.append(jobs.start(memory, title, feed, permit, call))
        return results[0]

    text = _coloured(memory, text)
    shell = memory.shell
    elsewhere = not shell.ask and not shell.policy.locked and has_console(shell.inherited)
    if elsewhere and shell.check(text).verdict == "ask":
        say("asking at `roshctl approve`; Ctrl-C gives up")
    outcome = shell.carry(text, runner)
    if not outcome.ran:
        from rosh.repl.typos import guess

        memory.refusal = text, outcome.verdict
        if advice := guess(outcome.verdict, memory):
            say(advice)
    elif results[0].exited:
        _attempt(memory, ["exit"], [], piped=False)
    elif fleeting(text):
        say("a function or an option of bash holds only for its own line; an alias lasts")
    elif outcome.verdict.verdict == "ask" and (lost := _dropped(results[0].state, memory.state)):
        say(f"{', '.join(lost)} held only for that line; the policy keeps it from later ones")
    return outcome.ran


def _dropped(reported: State | None, kept: State) -> list[str]:
    """The variables that an approved line set, and that no line could have set without approval."""
    return sorted(reported.variables.keys() - kept.variables.keys()) if reported else []


def _coloured(memory: Memory, text: str) -> str:
    """The line with `ls` and `grep` in colour, if that makes no difference to its verdict."""
    with suppress(UsageError):
        if memory.colour and (changed := expand(text, _COLOURED).text) != text:
            plain, coloured = (memory.shell.check(t, Disk(walk=False)) for t in (text, changed))
            if plain.verdict == coloured.verdict == "allow" and plain.basis == coloured.basis:
                return changed
    return text
