"""Looks for a `deny` in the parts of a line that the judge refuses without following them.

A person can approve an `ask`, and then all of the line runs. So such a part is searched loosely:
any word may start a command or name a file. Only denials are kept from that search. A text with a
piece that rosh cannot read is also judged as usual, with that piece blanked out.
"""

from __future__ import annotations

import re
from itertools import chain

from rosh.base.paths import expand_home
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN, Scope
from rosh.judge.command.invocation import RUNNING_ROLES, Invocation
from rosh.judge.command.options import Parsed, specs_of
from rosh.judge.files import paths
from rosh.judge.files.disk import Disk
from rosh.judge.inquiry import Inquiry
from rosh.judge.reasons import Reason
from rosh.syntax import ParseError, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from rosh.judge.bash.expansion import Origin
    from rosh.judge.command.invocation import CommandCheck
    from rosh.policy.entry import Entry
    from rosh.policy.model import Rule
    from rosh.syntax.nodes import Script

_LONGEST_COMMAND = 32  # words
_MOST_BLANKS = 16  # each costs one more parse
_SEPARATORS = r"[;&|(){}`\n<>]"
_WORD_OR_SEPARATOR = rf"""(?s)(?>(?:"[^"]*+"|'[^']*+'|\\.|(?!{_SEPARATORS})\S)+)|{_SEPARATORS}"""
_QUOTING = r"""\\\n|\$(?=['"])|['"\\]"""


def search_text(inquiry: Inquiry, scope: Scope, text: Argument, check: CommandCheck) -> None:
    """Search a text that bash may run, and that rosh cannot parse."""
    _search(inquiry, scope, text, check, _any)
    if not inquiry.cursor.loose:
        _judge_the_rest(inquiry, scope, text)


def _judge_the_rest(inquiry: Inquiry, scope: Scope, text: Argument) -> None:
    """Judge the readable part of a text, which shows what its variables and globs expand to."""
    if not (readable := _blanked(inquiry, text.text.replace(UNKNOWN, "${_}"))):
        return
    source, script = readable
    aside = _aside(inquiry, text)
    aside.cursor = aside.cursor._replace(source=source)
    for line in script.lines:
        succeeded, failed = aside.walk(aside, line, scope)
        scope = succeeded.join(failed)
    _copy_findings(inquiry, aside, _any)


def _blanked(inquiry: Inquiry, source: str) -> tuple[str, Script] | None:
    """The text with a plain word in place of each piece that rosh cannot read, and its tree."""
    for _ in range(_MOST_BLANKS):
        inquiry.budget.spend(len(source) // 64)
        try:
            return source, parse(source)
        except ParseError as error:
            # A syntax error is blanked too: one blank can leave a stray `}` behind, and bash runs
            # the lines that come before a syntax error.
            if error.kind == "limit":
                return None
            source = f"{source[: error.start]}_{source[error.end :]}"
    return None


def search_command(invocation: Invocation, levels: list[Parsed], reasons: list[Reason]) -> None:
    """Search the arguments of a refused command, which the judge may not have read."""
    inquiry, words = invocation.inquiry, invocation.words
    if inquiry.cursor.loose:
        return
    for word in words[1:]:
        for folder in invocation.folders:
            paths.check_named(inquiry, folder, word)
    # A program that is computed, or that rosh does not know, may run its arguments as well.
    unknown = not levels
    if len(words) == 1 or not (unknown or _unfollowed(levels[-1].entry, reasons)):
        return
    text = " ".join(word.text for word in words)
    whole = Argument(text, words[0].start, words[-1].end)
    computed = any(reason.code == "computed-program" for reason in reasons)
    if unknown and not computed:
        # `apt-file search sudo` runs no sudo, so here only a person's own patterns count.
        if any(rule.verdict != "allow" for rule in _patterns(inquiry)):
            _search(inquiry, invocation.scope, whole, invocation.check_command, _by_name, words)
    else:
        _search(inquiry, invocation.scope, whole, invocation.check_command, _any, words)
        for word in words[1:]:
            if " " in word.text:  # it may be a whole line, as trap's is
                _judge_the_rest(inquiry, invocation.scope, word)


def _patterns(inquiry: Inquiry) -> tuple[Rule, ...]:
    policy = inquiry.policy
    return (*policy.rules, *policy.project_rules, *policy.client_rules)


def _any(_: Reason) -> bool:
    return True


def _by_name(reason: Reason) -> bool:
    """Whether the reason comes from a rule that names a program, and is not a catch-all."""
    return reason.code == "command-rule" and reason.rule is not None and reason.rule.name[:1] != "*"


def _unfollowed(entry: Entry, reasons: list[Reason]) -> bool:
    """Whether this runs a command, and the judge did not get to it or may have the wrong word."""
    wraps = entry.effect in ("eval", "watch", "shell") or any(
        role in RUNNING_ROLES for spec in specs_of(entry) for role in spec.roles
    )
    own = (reason.code for reason in reasons if reason.command == entry.name)
    return wraps and any(code in ("entry", "argument", "unknown-argument") for code in own)


def _search(
    inquiry: Inquiry,
    scope: Scope,
    text: Argument,
    check: CommandCheck,
    counts: Callable[[Reason], bool],
    given: Sequence[Argument] = (),
) -> None:
    """`given` are the words that make the text, where known. One of them may hold a space."""
    if inquiry.cursor.loose:
        return
    aside = _aside(inquiry, text)
    for words in chain(_commands(text, inquiry.context.home), _tails(given[1:])):
        inquiry.budget.spend(len(words))
        known = words[0].text.rpartition("/")[2] in inquiry.policy.commands
        for folder in scope.folders:
            paths.check_named(aside, folder, words[0])
            if known or _patterns(inquiry):
                moved = check(aside, scope._replace(folders=(folder,)), words)[0]
                scope = scope.join(scope._replace(folders=moved.folders))
    _copy_findings(inquiry, aside, counts)


def _aside(inquiry: Inquiry, text: Argument) -> Inquiry:
    """A separate inquiry for the loose search, so that its other reasons can be dropped."""
    aside = Inquiry(inquiry.text, inquiry.context, Disk(walk=False), inquiry.walk)
    aside.cursor = aside.cursor._replace(outer=inquiry.cursor.outer or text, loose=True)
    aside.budget = inquiry.budget
    return aside


def _copy_findings(inquiry: Inquiry, aside: Inquiry, counts: Callable[[Reason], bool]) -> None:
    for reason in aside.findings.reasons:
        if _is_kept(inquiry, reason) and counts(reason):
            inquiry.add(reason)
    for key, host in aside.needs.hosts.items():
        inquiry.needs.hosts.setdefault(key, host)


def _is_kept(inquiry: Inquiry, reason: Reason) -> bool:
    """Whether a reason from the loose search counts. A `deny` always does.

    Under `dev` and `draft` the line may run without approval, so a rule's `ask` counts too.
    """
    by_rule = reason.code in ("command-rule", "path-rule")
    return reason.weight == "deny" or (by_rule and inquiry.policy.overlays)


def _commands(text: Argument, home: str | None) -> Iterator[list[Argument]]:
    """The words from each word on, up to the next operator.

    Quotes may hold one word or a whole line, so the text is split both without and with them.
    """
    source = text.text.replace("${HOME}", "$HOME")
    bare = re.sub(_QUOTING, "", source)
    stretches = [stretch.split() for stretch in re.split(_SEPARATORS, bare)]
    for stretch in (*stretches, *_quoted_stretches(source, stretches)):
        # The judge tells words apart by their places. The reasons point at the whole text.
        words = [
            Argument(expand_home(word, home), place, place + 1, _origin(word))
            for place, word in enumerate(stretch)
        ]
        yield from _tails(words)


def _quoted_stretches(source: str, seen: list[list[str]]) -> list[list[str]]:
    """The words between operators, where quotes keep a word whole: `git -C "my dir" push`."""
    stretches: list[list[str]] = [[]]
    for token in re.findall(_WORD_OR_SEPARATOR, source):
        if re.fullmatch(_SEPARATORS, token):
            stretches.append([])
        elif token != "\\\n":
            stretches[-1].append(re.sub(_QUOTING, "", token))
    known = set(map(tuple, seen))
    return [stretch for stretch in stretches if tuple(stretch) not in known]


def _tails(words: Sequence[Argument]) -> Iterator[list[Argument]]:
    for first in range(len(words)):
        yield list(words[first : first + _LONGEST_COMMAND])


def _origin(word: str) -> Origin:
    return "computed" if UNKNOWN in word else "literal"
