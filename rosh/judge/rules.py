"""People's pattern rules, applied to one command."""

from rosh.hints import Sequence
from rosh.judge.scope import UNKNOWN
from rosh.policy.model import Rule
from rosh.policy.patterns import matches_command


def deciding(rules: Sequence[Rule], written: str, canonical: str) -> Rule | None:
    """The last rule that matches.

    An allow must match the words as written. A refusal also matches them without the options before
    a subcommand, and as an `ask` whatever a computed word might turn out to be.
    """
    doubt = None
    for rule in reversed(rules):
        if matches_command(rule.pattern, written):
            return doubt if doubt and rule.verdict == "allow" else rule
        if rule.verdict == "allow":
            continue
        if canonical != written and matches_command(rule.pattern, canonical):
            return rule
        if _might_match(rule.pattern, written) or _might_match(rule.pattern, canonical):
            doubt = doubt or rule._replace(verdict="ask")
    return doubt


def _might_match(pattern: str, text: str) -> bool:
    known, computed, _ = text.partition(UNKNOWN)
    fixed = pattern.replace("?", "*").partition("*")[0]
    return bool(computed) and (
        fixed.startswith(known.rstrip()) or (fixed != pattern and known.startswith(fixed))
    )
