"""The pattern rules of a policy's [rules], applied to one command."""

from __future__ import annotations

import os

from rosh.base.paths import expand_home
from rosh.base.patterns import matches_command, pieces
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.options import Parsed
from rosh.judge.inquiry import Inquiry
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def apply(inquiry: Inquiry, name: str, words: list[Argument], levels: list[Parsed]) -> Rule | None:
    """Refuse what the rules refuse. Gives the rule that did, or else the one that allowed."""
    policy = inquiry.policy
    apart = (policy.rules, policy.project_rules, policy.client_rules)
    if not any(apart):
        return None
    written = " ".join([name, *(word.text for word in words[1:])])
    if levels:
        last = levels[-1]
        canonical = " ".join([last.entry.name, *(word.text for word in last.after_name)])
    else:
        canonical = " ".join([os.path.basename(name), *(word.text for word in words[1:])])
    typed, home = " ".join(map(inquiry.written, words)), inquiry.context.home
    own, *others = [deciding(rules, written, canonical, typed, home) for rules in apart]
    refusals = [rule for rule in (own, *others) if rule and rule.verdict != "allow"]
    for rule in refusals:
        what = "is denied by the policy" if rule.verdict == "deny" else "needs a person's approval"
        message = f"{quoted(canonical)} {what}" + (f": {rule.reason}" if rule.reason else "")
        inquiry.obey(rule, "command-rule", message, words[0]._replace(end=words[-1].end))
    return refusals[-1] if refusals else own


def deciding(
    rules: Sequence[Rule], written: str, canonical: str, typed: str = "", home: str | None = None
) -> Rule | None:
    """The last rule that matches.

    An allow must match the `written` words. A refusal may also match the `canonical` ones, which
    lack the options before a subcommand, or the `typed` ones, which still have their quotes and
    variables. If a computed word could make a refusal match, the result is an `ask`.
    """
    doubt = None
    for rule in reversed(rules):
        pattern = _with_home(rule.pattern, home)
        if matches_command(pattern, written):
            return doubt if doubt and rule.verdict == "allow" else rule
        if rule.verdict == "allow":
            continue
        if matches_command(pattern, canonical) or matches_command(rule.pattern, typed):
            return rule
        if _might_match(pattern, written) or _might_match(pattern, canonical):
            doubt = doubt or rule._replace(verdict="ask")
    return doubt


def _with_home(pattern: str, home: str | None) -> str:
    """A line's words have been expanded, so a pattern's must be too."""
    if "~" not in pattern and "$" not in pattern:
        return pattern
    return " ".join(expand_home(word, home) for word in pattern.split(" "))


def _might_match(pattern: str, text: str) -> bool:
    """Whether the pattern could match, once the text's computed part is known."""
    known, computed, _ = text.partition(UNKNOWN)
    fixed = pieces(pattern)[0]
    return bool(computed) and (
        fixed.startswith(known.rstrip()) or (fixed != pattern and known.startswith(fixed))
    )
