"""Commands that need an opening or a credential, and so start through the broker.

Such a command is judged twice. While its line is judged, it is only recorded, with the words that
the line spells out. When it starts, the broker judges it again, alone and with its real arguments.
It gets its opening or credential only if it is proved then.
"""

from __future__ import annotations

import os

from rosh.base.patterns import matches_any
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import PIPE, UNKNOWN
from rosh.judge.command import processes
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.command.processes import VIEWS
from rosh.judge.files.paths import absolute
from rosh.judge.needs import Brokered
from rosh.judge.reasons import Reason
from rosh.policy.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.judge.codes import Code

# These doubts go away once the broker has the real arguments.
_FOR_LATER: tuple[Code, ...] = ("computed-argument", "computed-path", "glob-order")
# Refusals of an option that sends or writes. Inside an overlay, such an option does no harm.
_HARMLESS_IN_OVERLAY: tuple[Code, ...] = ("argument", "output", "opening")
_WILDCARDS = "*?["


def check(
    invocation: Invocation, levels: list[Parsed], first_reason: int, first_brokered: int
) -> None:
    """Record a command for the broker, once its arguments have been judged.

    The two numbers say how many reasons and brokered commands the line had before this command.
    """
    inquiry, entry, word = invocation.inquiry, levels[-1].entry, invocation.words[0]
    needs, findings = inquiry.needs, inquiry.findings
    if inquiry.cursor.loose:
        return  # the judge is only looking for denials here, in text that may not be a command
    privileged = bool(entry.credentials or entry.variables or invocation.openings - VIEWS)
    if not privileged and processes.named_by_paths(invocation, entry):
        invocation.openings.add("processes")
    if not privileged and (not invocation.openings or needs.brokered[first_brokered:]):
        return
    if needs.brokered[first_brokered:]:
        message = f"`{entry.name}` has an opening or a credential, and so has the command inside it"
        inquiry.ask("opening", message, word, "run that command by itself")
    pattern = spelling(invocation)
    command = Brokered(
        pattern,
        _place(invocation, levels[0].entry),
        entry,
        len(pattern) - len(levels[-1].arguments),
        frozenset(invocation.openings),
        tuple(invocation.destinations),
        only_looks=not privileged,
        builtin=levels[0].entry.builtin,
    )
    if inquiry.context.brokered:
        needs.openings.update(invocation.openings)
        needs.credentials.update(entry.credentials)
        needs.environment.update(_variables(invocation, entry.variables))
        needs.brokered.append(command)
        return
    if command.only_looks:
        needs.brokered.append(command)
        return

    lasting = [r for r in findings.reasons[first_reason:] if _lasts(invocation, r)]
    if lasting and not command.openings:
        return  # it runs in the line, without its credential
    for doubt in lasting:
        message = f"{doubt.message}; a command that reaches outside the sandbox must be proved"
        inquiry.add(doubt._replace(weight="ask", code="opening", message=message))
    if command.is_local:
        own = findings.reasons[first_reason:]
        findings.fit_for_overlay.update(
            r for r in own if r.code in _HARMLESS_IN_OVERLAY and r.weight == "ask"
        )
    if command.place is None and "/" in word.text:
        message = f"{inquiry.quote(word)} cannot get its opening or credential by its path here"
        inquiry.ask("opening", message, word, "call the program by its bare name")
    needs.brokered.append(command)


def spelling(invocation: Invocation) -> tuple[str, ...]:
    """The command's words, with UNKNOWN for all that the line's own text does not settle."""
    if not invocation.spelled:
        invocation.spelled = tuple([_spelled(invocation, word) for word in invocation.words])
    return invocation.spelled


def _spelled(invocation: Invocation, word: Argument) -> str:
    text = word.text
    if word.origin == "glob" or (word.origin == "folded" and _is_a_match(invocation, word)):
        return UNKNOWN
    if UNKNOWN in text:
        # Bash has yet to expand any wildcard or tilde that is left in such a word.
        places = [place for sign in _WILDCARDS + "~" if (place := text.find(sign)) >= 0]
        text = text[: min(places)] + UNKNOWN if places else text
    return text.replace(PIPE, "/dev/fd/" + UNKNOWN)


def _is_a_match(invocation: Invocation, word: Argument) -> bool:
    """Whether the word is the only match of a glob, and so may differ when the line runs."""
    written = invocation.inquiry.written(word)
    path = absolute(invocation.folders[0], word.text)
    return any(sign in written for sign in _WILDCARDS) and os.path.lexists(path)


def _place(invocation: Invocation, program: Entry) -> int | None:
    """Where in the line the broker's client can be written before the command, if anywhere."""
    inquiry, word = invocation.inquiry, invocation.words[0]
    if program.builtin and "/" not in word.text:
        return None  # the client cannot be put before it, as in `builtin kill`
    return word.start if inquiry.cursor.in_line and "{" not in inquiry.written(word) else None


def _lasts(invocation: Invocation, reason: Reason) -> bool:
    """Whether this is a doubt that would be there with the real arguments too."""
    if reason.weight != "doubt" or reason.code in _FOR_LATER:
        return False
    if reason.code == "repository" and UNKNOWN in invocation.folders[-1]:
        return False
    open_words = [w for w in invocation.words if UNKNOWN in w.text or w.origin == "glob"]
    return not any(w.start < reason.end and reason.start < w.end for w in open_words)


def _variables(invocation: Invocation, patterns: tuple[str, ...]) -> dict[str, str]:
    """The caller's variables that were kept from the line, and that this program needs."""
    context = invocation.inquiry.context
    given = {**context.environment, **invocation.inquiry.needs.environment}
    return {
        name: value
        for name, value in context.trusted.items()
        if name not in given and matches_any(patterns, name)
    }
