"""One command, with its words expanded: which program it is, and what the policy says of it."""

import os

from rosh.judge import builtins, roles, rules
from rosh.judge.account import Account, LimitError, cite, quoted
from rosh.judge.environment import SYSTEM_PATH
from rosh.judge.expansion import Argument
from rosh.judge.options import Reading
from rosh.judge.scope import UNKNOWN, Outcome, Scope
from rosh.judge.verdict import Step, strictest
from rosh.policy.entry import Entry
from rosh.policy.model import Rule

DEPTH_LIMIT = 16


def check(account: Account, scope: Scope, words: list[Argument]) -> Outcome:
    """Judge a program or builtin. The scope has exactly one folder."""
    account.depth += 1
    if account.depth > DEPTH_LIMIT:
        raise LimitError(f"it nests commands inside commands more than {DEPTH_LIMIT} deep")
    first_reason, place = len(account.reasons), len(account.steps)
    name, entry = _program(account, words[0])
    readings = _read(entry, words[1:]) if entry else []
    rule = _rule(account, name, words, readings) if name else None
    vouched = rule is not None and rule.verdict == "allow"

    use = roles.Use(account, scope, words, check)
    if name and not readings and not rule:
        hint = "an allow rule in the policy can add it: `roshctl policy allow --help`"
        account.refuse(f"{quoted(name)} is not on the allowlist", words[0], hint)
    elif readings and _described(account, words[0], readings, vouched):
        use.check(readings)
    elif vouched:
        use.check_undescribed(readings)
        if rule and rule.confine:
            account.lose_sight(f"only a rule vouches for {quoted(name)}", words[0])
    if rule and vouched and not rule.confine:
        account.opens.add("unconfined")
    elif readings and "overlay" in readings[-1].entry.opens:
        _into_overlay(account, readings, first_reason)
    outcome = use.outcome or (scope, scope)
    if readings and readings[0].entry.effect not in ("", "git"):
        outcome = builtins.apply(account, use, readings[0])
    if readings and not _is_sure(account, use, readings[0]):
        outcome = (scope.join(outcome[0]).join(outcome[1]),) * 2

    entry = readings[-1].entry if readings else None
    at = account.outer or words[0]._replace(end=words[-1].end)
    step = Step(
        tuple([account.written(word) if UNKNOWN in word.text else word.text for word in words]),
        entry,
        (*[slot for reading in readings for _, slot, _ in reading.given], *use.refusing),
        strictest(account.reasons[first_reason:]),
        cite(rule) if rule else entry and cite(entry),
        at.start,
        at.end,
    )
    account.steps.insert(place, step)
    account.depth -= 1
    return outcome


def _is_sure(account: Account, use: roles.Use, reading: Reading) -> bool:
    """Whether a builtin will do to the shell what it does in bash.

    A path names a program, if anything. dash lacks `builtin`, `eval --` and several options.
    """
    plain = use.outcome is None and len(reading.arguments) == len(reading.operands)
    return "/" not in use.words[0].text and (plain or not account.posix)


def _program(account: Account, word: Argument) -> tuple[str, Entry | None]:
    """The name under which the policy knows a command; empty if it has none."""
    text = word.text
    if UNKNOWN in text or word.origin != "literal":
        message = f"{account.quote(word)} computes the name of the program"
        account.refuse(message, word, "write the name out")
        return "", None
    if not text:
        account.refuse("the command's name is empty", word)
    folder, slash, name = text.rpartition("/")
    entry = account.policy.commands.get(name)
    if not slash:
        if entry and entry.local and _supplied_locally(account, name):
            account.opens.add("overlay")
        return name, entry
    trusted = (*account.context.environment["PATH"].split(":"), *SYSTEM_PATH)
    if entry and folder in trusted:
        return name, entry
    if entry and entry.local:
        account.opens.add("overlay")
        return name, entry
    return text, None


def _supplied_locally(account: Account, name: str) -> bool:
    """Whether a folder that was taken out of PATH, such as a virtual environment's, has it."""
    context = account.context
    removed = set(context.callers_path.split(":")) - set(context.environment["PATH"].split(":"))
    return any(os.access(os.path.join(context.folder, f, name), os.X_OK) for f in removed)


def _into_overlay(account: Account, readings: list[Reading], first: int) -> None:
    """What the entry itself refuses may run after all, where its writes are thrown away."""
    own = {cite(reading.entry) for reading in readings}
    kept = [r for r in account.reasons[first:] if r.verdict != "ask" or r.rule not in own]
    if len(kept) < len(account.reasons) - first:
        account.reasons[first:] = kept
        account.opens.add("overlay")
        account.environment.update(readings[-1].entry.environment)


def _read(entry: Entry, arguments: list[Argument]) -> list[Reading]:
    """The readings of a program and of each subcommand that the policy describes."""
    if entry.effect in ("set", "shell"):
        arguments = builtins.plus_as_minus(entry, arguments)
    readings = [Reading(entry, arguments)]
    while (word := readings[-1].subcommand) and word.text in readings[-1].entry.subcommands:
        readings.append(Reading(readings[-1].entry.subcommands[word.text], readings[-1].rest))
    return readings


def _rule(
    account: Account, name: str, words: list[Argument], readings: list[Reading]
) -> Rule | None:
    """Apply the pattern rules. Gives the one that refused, or else the one that allowed."""
    policy = account.policy
    if not policy.rules and not policy.project_rules:
        return None
    written = " ".join([name, *(word.text for word in words[1:])])
    if readings:
        last = readings[-1]
        rest = [last.subcommand, *last.rest] if last.subcommand else last.arguments
        canonical = " ".join([last.entry.name, *(word.text for word in rest)])
    else:
        canonical = " ".join([os.path.basename(name), *(word.text for word in words[1:])])
    own = rules.deciding(policy.rules, written, canonical)
    project = rules.deciding(policy.project_rules, written, canonical)
    refusals = [rule for rule in (own, project) if rule and rule.verdict != "allow"]
    for rule in refusals:
        what = "is denied by the policy" if rule.verdict == "deny" else "needs a person's approval"
        message = f"{quoted(canonical)} {what}" + (f": {rule.reason}" if rule.reason else "")
        account.note(rule.verdict, message, words[0]._replace(end=words[-1].end), "", cite(rule))
    return refusals[-1] if refusals else own


def _described(account: Account, word: Argument, readings: list[Reading], vouched: bool) -> bool:
    """Whether the catalogue has this as a reading form. If not, refuse unless a rule allows it."""
    last = readings[-1]
    entry, unknown = last.entry, last.subcommand
    lifted = any(slot.lifts for _, slot, _ in last.given)
    if not unknown and (lifted or not entry.refuse):
        return True
    rule = cite(entry)
    # The word in `git stash -q` or `kill $pid` is not meant as a subcommand.
    own = not unknown or (entry.refuse and unknown.text.startswith(("-", UNKNOWN)))
    if entry.verdict == "deny" or (own and not vouched):
        if len(readings) > 1 and (chosen := readings[-2].subcommand):
            word = word._replace(end=chosen.end)
        account.note(entry.verdict, f"`{entry.name}` {entry.refuse}", word, entry.hint, rule)
    elif unknown and UNKNOWN in unknown.text:
        message = f"{account.quote(unknown)} computes the subcommand of `{entry.name}`"
        account.refuse(message, unknown, "write the subcommand out", rule)
    elif unknown and not vouched:
        flags = [flag.text for flag, slot, _ in last.given if "SUBCOMMAND" in slot.roles]
        message = f"{quoted(' '.join([entry.name, *flags, unknown.text]))} is not on the allowlist"
        account.refuse(message, unknown, entry.hint, rule)
    return False
