"""Advice as a command to type, as the end of a refusal, and as lines of policy."""

from __future__ import annotations

from rosh.advice import advise, is_a_change
from rosh.advice.change import Change
from rosh.advice.trial import Trials
from rosh.base.text import shell_word
from rosh.core.decide import Decision


def command(change: Change, trials: Trials) -> str:
    """The shell line with which a person makes the change."""
    steps = []
    if chosen := trials.choice_after(change.names):
        steps.append(f"export ROSH_POLICY={chosen}")
    if set(change.names) - {chosen}:
        steps.append(" ".join(["roshctl policy use", *trials.parents_after(change.names)]))
    for option, patterns in (
        ("", change.rules),
        ("--path ", change.paths),
        ("--unconfined ", change.unconfined),
    ):
        dashed = "-- " if any(pattern.startswith("-") for pattern in patterns) else ""
        steps += [f"roshctl policy allow {option}{dashed}{shell_word(each)}" for each in patterns]
    return " && ".join(steps)


def closing(decision: Decision) -> str:
    """The last words of a refusal: what its reader can ask a person for."""
    judgement = decision.judgement
    if judgement.verdict == "deny":
        return "nobody can approve this; do without it, or tell the user"
    policy = decision.context.policy
    answered = any(reason.code in ("answer", "audit") for reason in judgement.refusals)
    if policy.locked and policy.approvers and not answered:
        return f"it is locked; {asking_the_group(policy.approvers)}"
    if policy.locked:
        return "it is locked, so only an administrator can permit this"
    if answered:
        return "do without it, or tell the user"
    trials = Trials(decision.context)
    change = advise(decision, trials)
    ask = "ask its user"
    if is_a_change(judgement, change):
        ask += " to make the change, or"
    if change is None or change.unconfined:
        return f"{ask} to approve this line in `roshctl approve`"
    if chosen := trials.choice_after(change.names):
        rest = change._replace(names=tuple(name for name in change.names if name != chosen))
        more = f", and to run: {text}" if (text := command(rest, trials)) else ""
        return f"{ask} to start rosh with the policy {chosen}{more}"
    return f"{ask} to run: {command(change, trials)}"


def asking_the_group(group: str) -> str:
    return f"ask a member of the group {group} to open `roshctl approve`, and run the line again"


def as_toml(change: Change, trials: Trials) -> str:
    """The same change as text for the user's policy.toml."""
    import tomlkit

    def row(pattern: str, value: str) -> str:
        return f"{tomlkit.string(pattern).as_string()} = {value}"

    names = list(dict.fromkeys([*trials.parents_after(change.names), *change.names]))
    rows = [tomlkit.dumps({"extends": names}).strip()] if change.names else []
    if change.rules or change.unconfined:
        rows += ["[rules]", *(row(pattern, '"allow"') for pattern in change.rules)]
        rows += [row(p, '{ verdict = "allow", confine = false }') for p in change.unconfined]
    if change.paths:
        rows += ["[paths]", *(row(path, '"allow"') for path in change.paths)]
    return "\n".join(rows)
