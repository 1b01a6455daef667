"""Paths that a line reads, judged after `cd`, `~`, globs and symbolic links."""

import os

from rosh.judge.account import Account, cite, quoted
from rosh.judge.disk import inside
from rosh.judge.expansion import Argument
from rosh.judge.scope import UNKNOWN
from rosh.policy.model import Rule

_STREAMS = ("", "/dev/null", "/dev/stdin", "/dev/zero", "/dev/urandom", "/dev/fd/0")
PIPE = "/dev/fd/63"  # what a process substitution expands to


def absolute(folder: str, path: str) -> str:
    return path if path.startswith("/") else f"{folder.rstrip('/')}/{path}"


def check(account: Account, folder: str, word: Argument, content: bool) -> str | None:
    """Judge a path whose content, or only whose name, is read. Gives its real place, if allowed."""
    if word.text in _STREAMS or word.text == PIPE:
        return None
    path = absolute(folder, word.text)
    if word.text == "-" and not os.path.lexists(path):
        return None  # standard input to most programs, but a file's name to `<` and a few others
    real = UNKNOWN if UNKNOWN in path else account.disk.resolve(path)
    named = os.path.normpath("/" + path.lstrip("/"))
    for place in (named, real) if real not in (named, UNKNOWN) else (named,):
        rule = account.secrets.rule(place)
        if rule and (content or rule.verdict != "secret"):
            via = "" if place == named else f" leads to {quoted(place)}, which"
            _refuse(account, word, rule, f"{quoted(word.text)}{via}")
            return None
    if not _within_bounds(account, word, real):
        return None
    if real == UNKNOWN:
        if content:
            account.confine(f"which file {account.quote(word)} is can only be told later", word)
            account.unseen = True
        return None
    if content and real.startswith("/dev/") and not real.startswith("/dev/shm/"):
        account.confine(f"{quoted(word.text)} is a device, which may hold any file", word)
    return real


def search(account: Account, word: Argument, real: str, follow: bool) -> dict[str, str]:
    """Judge the reading of a whole tree. Gives the secrets in it, with their names."""
    if not account.disk.walk or not os.path.isdir(real):
        return {}
    if real in ("/", "/dev") or inside(real, "/proc"):
        account.confine(f"{quoted(word.text)} holds processes' variables or devices", word)
    found = account.secrets.search(real, follow)
    for target in found.targets:
        if target == UNKNOWN or target.startswith("/dev/"):
            account.lose_sight(f"a link under {quoted(word.text)} may lead to any file", word)
        if not _within_bounds(account, word, target):
            break
    if found.secrets:
        name = min(found.secrets.values())
        account.confine(f"{quoted(word.text)} holds a secret, {quoted(name)}", word)
        account.found.update(found.secrets)
    return found.secrets


def _within_bounds(account: Account, word: Argument, real: str) -> bool:
    outside = account.secrets.outside
    if not outside:
        return True
    if real == UNKNOWN:
        rules = [rule for rule in account.policy.outside_workspace if rule.verdict != "allow"]
        if rules:
            message = f"{account.quote(word)} may lie outside the workspace"
            account.refuse(message, word, rule=cite(rules[0]))
        return not rules
    context = account.context
    if inside(real, context.workspace or account.disk.resolve(context.folder)):
        return True
    rule = outside.rule(real)
    if rule and rule.verdict != "allow":
        message = f"{quoted(word.text)} is outside the workspace"
        account.note(
            "deny" if rule.verdict == "deny" else "ask", message, word, rule.reason, cite(rule)
        )
        return False
    return True


def _refuse(account: Account, word: Argument, rule: Rule, subject: str) -> None:
    if rule.verdict == "secret":
        hint = rule.reason or "ls -l and stat can show that it exists, but its content stays hidden"
        account.refuse(f"{subject} is a secret", word, hint, cite(rule))
    else:
        why = f": {rule.reason}" if rule.reason else ""
        account.note(rule.verdict, f"{subject} is closed by the policy{why}", word, "", cite(rule))
