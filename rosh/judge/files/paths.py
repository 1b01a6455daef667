"""Paths that a line reads, judged after `cd`, `~`, globs and symbolic links."""

import os

from rosh.base.paths import inside
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import PIPE, UNKNOWN
from rosh.judge.files.disk import Disk
from rosh.judge.inquiry import Inquiry
from rosh.judge.reasons import cite
from rosh.policy.model import Rule

_STREAMS = ("", "/dev/null", "/dev/stdin", "/dev/zero", "/dev/urandom", "/dev/fd/0")


def absolute(folder: str, path: str) -> str:
    return path if path.startswith("/") else f"{folder.rstrip('/')}/{path}"


def check(inquiry: Inquiry, folder: str, word: Argument, content: bool) -> str | None:
    """Judge a path whose content, or only whose name, is read. Gives its real place, if allowed."""
    if word.text in _STREAMS or word.text == PIPE:
        return None
    path = absolute(folder, word.text)
    if word.text == "-" and not os.path.lexists(path):
        return None  # standard input to most programs, but a file's name to `<` and a few others
    real = inquiry.disk.resolve(path)
    named = _normal(path)
    may_be_secret = content and not inquiry.disk.is_drafts_own(real)
    for place in (named, real) if real not in (named, UNKNOWN) else (named,):
        rule = inquiry.secrets.rule(place)
        if rule and (may_be_secret or rule.verdict != "secret"):
            via = "" if place == named else f" leads to {quoted(place)}, which"
            _refuse(inquiry, word, rule, f"{quoted(word.text)}{via}")
            return None
    if not _within_bounds(inquiry, word, real):
        return None
    if real == UNKNOWN:
        if content:
            message = f"the file that {inquiry.quote(word)} names is known only when the line runs"
            doubt = inquiry.doubt if word.origin == "found" else inquiry.doubt_files
            doubt("computed-path", message, word)
        return None
    if content:
        inquiry.needs.opened.add(os.path.dirname(real))
    if content and real.startswith("/dev/") and not real.startswith("/dev/shm/"):
        inquiry.doubt("device", f"{quoted(word.text)} is a device, which may hold any file", word)
    return real


def check_named(inquiry: Inquiry, folder: str, word: Argument) -> None:
    """Apply the path rules to a word of a command that is refused, whose meaning is unknown.

    A `deny` keeps a person from approving the line. The other rules matter only where an overlay
    would take the refusal back.
    """
    overlays = inquiry.policy.overlays
    if not overlays and not inquiry.secrets.denies_any:
        return
    for place in sorted(places_named(inquiry.disk, folder, word.text)):
        rule = inquiry.secrets.rule(place)
        if not rule or (rule.verdict != "deny" and not overlays):
            continue
        # A word such as `a.key` need not be a file, so it is a secret only if that file exists.
        is_real = os.path.lexists(place) and not inquiry.disk.is_drafts_own(place)
        if rule.verdict != "secret" or is_real:
            _refuse(inquiry, word, rule, quoted(word.text))
            return


def places_named(disk: Disk, folder: str, word: str) -> set[str]:
    """The paths that an argument of unknown meaning may name: `x`, `--file=x` or `@x`."""
    names = {word, word.partition("=")[2], word.partition("@")[2]} - {""}
    paths = [absolute(folder, name) for name in names]
    real = {disk.resolve(path) for path in paths} - {UNKNOWN}
    return real | {_normal(path) for path in paths}


def _normal(path: str) -> str:
    return os.path.normpath("/" + path.lstrip("/"))


def search(inquiry: Inquiry, word: Argument, real: str, follow: bool) -> dict[str, str]:
    """Judge the reading of a whole tree. Gives the secrets in it, with their names."""
    if not inquiry.disk.walk or not os.path.isdir(real):
        return {}
    if real in ("/", "/dev") or inside(real, "/proc"):
        inquiry.doubt("device", f"{quoted(word.text)} holds processes' variables or devices", word)
        inquiry.needs.mark_unseen()
    found = inquiry.secrets.search(real, follow)
    inquiry.needs.mark_gathers()
    inquiry.needs.opened.add(real)
    if found.gaps:
        message = f"{quoted(min(found.gaps))} cannot be searched for secrets"
        inquiry.lose_sight("unsearched", message, word)
        inquiry.needs.unsearched.update(found.gaps)
    for target in found.targets:
        if target == UNKNOWN or target.startswith("/dev/"):
            inquiry.lose_sight(
                "computed-path", f"a link under {quoted(word.text)} may lead to any file", word
            )
        if not _within_bounds(inquiry, word, target):
            break
    if found.secrets:
        name = min(found.secrets.values())
        inquiry.doubt("secret-in-tree", f"{quoted(word.text)} holds a secret, {quoted(name)}", word)
        inquiry.needs.secrets.update(found.secrets)
    return found.secrets


def _within_bounds(inquiry: Inquiry, word: Argument, real: str) -> bool:
    outside = inquiry.secrets.outside
    if not outside:
        return True
    if real == UNKNOWN:
        rules = [rule for rule in inquiry.policy.outside_workspace if rule.verdict != "allow"]
        if rules:
            message = f"{inquiry.quote(word)} may lie outside the workspace"
            inquiry.ask("outside-workspace", message, word, rule=cite(rules[0]))
        return not rules
    if inside(real, inquiry.top_folder):
        return True
    rule = outside.rule(real)
    if rule and rule.verdict != "allow":
        message = f"{quoted(word.text)} is outside the workspace"
        inquiry.obey(rule, "outside-workspace", message, word, rule.reason, word.text)
        return False
    return True


def _refuse(inquiry: Inquiry, word: Argument, rule: Rule, subject: str) -> None:
    if rule.verdict == "secret":
        hint = rule.reason or "ls -l and stat can show that it exists, but its content stays hidden"
        inquiry.obey(rule, "secret", f"{subject} is a secret", word, hint, word.text)
    else:
        why = f": {rule.reason}" if rule.reason else ""
        inquiry.obey(
            rule, "path-rule", f"{subject} is closed by the policy{why}", word, "", word.text
        )
