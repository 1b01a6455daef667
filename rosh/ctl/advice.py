"""The lines of policy that would allow a refused command. Each is tried before it is offered."""

from typing import NamedTuple

import tomlkit

from rosh.core.decide import decide
from rosh.judge.context import Context
from rosh.judge.judgement import Judgement, Step
from rosh.policy.model import Policy, Rule
from rosh.review.explanation import UNKNOWN, reasons_by_step, step_label


class Advice(NamedTuple):
    note: str
    allow: str | None = None  # TOML for the user's policy.toml


def advise(name: str, line: str, context: Context) -> Advice:
    """How the command `name` in a line could be allowed."""

    def refused(judgement: Judgement) -> list[Step]:
        return [s for s in judgement.steps if s.name == name and s.verdict != "allow"]

    def judged(policy: Policy) -> Judgement:
        return decide(line, context._replace(policy=policy), offline=True).judgement

    policy = context.policy
    judgement = judged(policy)
    if not refused(judgement):
        return Advice("the policy in force here does not refuse it")
    step = refused(judgement)[0]
    reasons = reasons_by_step(judgement.steps, judgement.reasons)[judgement.steps.index(step)]
    if step.kind == "redirect":
        return Advice("no rule allows a redirect to a file; a person can approve the line")
    if not reasons:
        return Advice("it needs no rule of its own; the command inside it was refused")
    writes = bool(step.entry and step.entry.refuse) and step_label(step, reasons) != UNKNOWN
    command = Rule(_pattern(step), "allow", "", not writes, "")
    closed = (reason.subject for reason in reasons if reason.code in ("secret", "path-rule"))
    paths = tuple(Rule(path, "allow", "", True, "") for path in closed)
    for rules, more in (((), paths), ((command,), ()), ((command,), paths)):
        changed = policy._replace(rules=policy.rules + rules, paths=policy.paths + more)
        if not refused(judged(changed)):
            unconfined = ", outside the sandbox" if rules and writes else ""
            return Advice(f"to allow it{unconfined}, add to policy.toml:", _toml(rules, more))
    return Advice(f"no rule allows this form: {reasons[0].message}")


def _pattern(step: Step) -> str:
    """An allow must match the words as written, so options before a subcommand belong to it."""
    words, entry, end = step.words, step.entry, step.named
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
