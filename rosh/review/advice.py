"""The lines of policy that would allow a refused command. Each is tried before it is offered."""

from collections.abc import Callable
from typing import NamedTuple

import tomlkit

from rosh.audit import command_name
from rosh.judge.verdict import Step, Verdict
from rosh.policy.model import Policy, Rule
from rosh.review.explanation import UNKNOWN, reasons_by_step, step_label
from rosh.review.exposure import is_redirect


class Advice(NamedTuple):
    note: str
    allow: str | None = None  # TOML for the user's policy.toml


def advise(name: str, line: str, policy: Policy, judge: Callable[[str, Policy], Verdict]) -> Advice:
    """How the command `name` in a line could be allowed."""

    def refused(verdict: Verdict) -> list[Step]:
        return [s for s in verdict.steps if command_name(s) == name and s.verdict != "allow"]

    verdict = judge(line, policy)
    if not refused(verdict):
        return Advice("the policy in force here does not refuse it")
    step = refused(verdict)[0]
    reasons = reasons_by_step(verdict.steps, verdict.reasons)[verdict.steps.index(step)]
    if is_redirect(step):
        return Advice("no rule allows a redirect to a file; a person can approve the line")
    if not reasons:
        return Advice("it needs no rule of its own; the command inside it was refused")
    writes = bool(step.entry and step.entry.refuse) and step_label(step, reasons) != UNKNOWN
    command = Rule(_pattern(step), "allow", "", not writes, "")
    # A path rule's reason spans the word that it refuses, and quotes the rule.
    cited = [(line[r.start : r.end], r.rule or "") for r in reasons]
    closed = [word for word, rule in cited if any(f'"{p.pattern}"' in rule for p in policy.paths)]
    paths = tuple(Rule(word.strip("'\""), "allow", "", True, "") for word in closed)
    for rules, more in (((), paths), ((command,), ()), ((command,), paths)):
        changed = policy._replace(rules=policy.rules + rules, paths=policy.paths + more)
        if not refused(judge(line, changed)):
            unconfined = ", outside the sandbox" if rules and writes else ""
            return Advice(f"to allow it{unconfined}, add to policy.toml:", _toml(rules, more))
    return Advice(f"no rule allows this form: {reasons[0].message}")


def _pattern(step: Step) -> str:
    """An allow must match the words as written, so options before a subcommand belong to it."""
    words, entry = step.words, step.entry
    last = entry.name.split()[-1] if entry else words[0]
    end = words.index(last) + 1 if last in words else len(entry.name.split()) if entry else 1
    if entry and entry.subcommands and not entry.refuse:  # one that the catalogue lacks
        end = next((n + 1 for n in range(end, len(words)) if words[n][:1] != "-"), end)
    return " ".join(words[:end]) + " *"


def _toml(rules: tuple[Rule, ...], paths: tuple[Rule, ...]) -> str:
    rows = []
    for table, members in (("rules", rules), ("paths", paths)):
        rows += [f"[{table}]"] if members else []
        for rule in members:
            value = '"allow"' if rule.confine else '{ verdict = "allow", confine = false }'
            rows.append(f"{tomlkit.string(rule.pattern).as_string()} = {value}")
    return "\n".join(rows)
